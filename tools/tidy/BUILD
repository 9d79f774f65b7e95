load("//tools:clang_tidy.bzl", "clang_header")

[clang_header(
    name = name,
    src = src,
    tags = ["manual"],
    visibility = ["//visibility:public"],
) for name, src in {
    "libtorch": "//third_party/toolchain:precompiled_libtorch.h",
    "protobuf": "protobuf.h",
}.items()]
