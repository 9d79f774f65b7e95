load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "upgrade_test",
    srcs = ["upgrade_test.cc"],
    data = glob(["f10ca14/*"]) + ["//experiments:pin_files"],
    deps = [
        "//tests/cli:program",
        "//third_party:gtest",
    ],
)
