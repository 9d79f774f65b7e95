"""The flags with which clang's tools read a source file as the locked GCC does."""

load("@verbatim_cpu//:environment.bzl", "PREFIX")
load("//third_party/toolchain:config.bzl", "COMPILE_FLAGS")
load("//third_party/toolchain:flags.bzl", "TRIPLE")

CLANG_FLAGS = COMPILE_FLAGS + [
    "--no-default-config",
    "--target=" + TRIPLE,
    "--gcc-toolchain=" + PREFIX,
    "--sysroot=%s/%s/sysroot" % (PREFIX, TRIPLE),
]
