load("@rules_cc//cc:defs.bzl", "cc_test")
load("@verbatim_cpu//:environment.bzl", "PREFIX")

# The first steps of every mini's golden, or with VERBATIM_WHOLE_GOLDENS=1 all.
cc_test(
    name = "minis_test",
    srcs = ["minis_test.cc"],
    data = ["//golden:goldens"],
    deps = [
        "//experiments:catalogue",
        "//golden:fresh_run",
        "//pipeline/spec:catalogue",
        "//third_party:gtest",
    ],
)

# These need Debian's qemu-user and g++-aarch64-linux-gnu, so they run only when named.

[sh_test(
    name = model.lower(),
    timeout = "eternal",
    srcs = ["x86_test.sh"],
    args = [
        model,
        isa,
    ],
    data = [
        ":minis_test",
        "//numerics:kernel_digests",
        "//numerics:kernel_digests.txt",
    ],
    tags = ["manual"],
) for model, isa in {
    "EPYC": "avx2",
    "Haswell": "avx2",
    "Nehalem": "scalar",
}.items()]

sh_test(
    name = "aarch64",
    timeout = "long",
    srcs = ["aarch64_test.sh"],
    args = [PREFIX + "/include"],
    data = [
        "//numerics:kernel_digests.txt",
        "//numerics:sources",
    ],
    tags = ["manual"],
)
