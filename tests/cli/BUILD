load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "program",
    testonly = True,
    srcs = ["program.cc"],
    hdrs = ["program.h"],
    data = ["//:verbatim"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//third_party:gtest",
        "//third_party:protobuf",
    ],
)

cc_test(
    name = "run_test",
    srcs = ["run_test.cc"],
    data = ["//experiments:quickstart_mini"],
    deps = [
        ":program",
        "//base:sha256",
        "//third_party:gtest",
    ],
)

cc_test(
    name = "evidence_test",
    srcs = ["evidence_test.cc"],
    deps = [
        ":program",
        "//third_party:gtest",
    ],
)
