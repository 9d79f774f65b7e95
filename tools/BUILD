load(":clang_flags.bzl", "CLANG_FLAGS")
load(":embed.bzl", "stamp_library")

exports_files([
    "dist.sh",
    "licences.sh",
    "relocate.sh",
])

stamp_library(
    name = "stamp",
    visibility = ["//visibility:public"],
)

sh_binary(
    name = "compile_commands",
    srcs = ["compile_commands.sh"],
    args = CLANG_FLAGS,
    # Building the program generates the protos' headers.
    data = ["//:verbatim"],
)
