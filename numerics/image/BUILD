load("@rules_cc//cc:defs.bzl", "cc_library")

package(
    default_visibility = ["//:above_numerics"],
    features = ["-precompiled_header"],
)

cc_library(
    name = "window",
    hdrs = ["window.h"],
)

cc_library(
    name = "operands",
    hdrs = [
        "convolution.h",
        "pooling.h",
    ],
    deps = [":window"],
)

cc_library(
    name = "convolution",
    srcs = [
        "convolution.cc",
        "depthwise_convolution.cc",
        "patch_convolution.cc",
        "slabs.h",
        "winograd_convolution.cc",
        "winograd_tiles.cc",
        "winograd_tiles.h",
    ],
    hdrs = ["convolution.h"],
    deps = [
        ":window",
        "//numerics:buffer",
        "//numerics:matmul",
        "//numerics:parallel",
        "//numerics:reduce",
        "//numerics:strided_copy",
        "//numerics/isa:routines",
    ],
)

cc_library(
    name = "pooling",
    srcs = ["pooling.cc"],
    hdrs = ["pooling.h"],
    deps = [
        ":window",
        "//numerics:parallel",
        "//numerics/isa:routines",
    ],
)

filegroup(
    name = "sources",
    srcs = glob(
        ["*"],
        exclude = ["BUILD"],
    ),
)
