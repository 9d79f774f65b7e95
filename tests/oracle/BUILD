load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "float64_test",
    srcs = ["float64_test.cc"],
    deps = [
        "//base:extension",
        "//base:registry",
        "//experiments:catalogue",
        "//golden:fresh_run",
        "//models:learner",
        "//third_party:gtest",
    ],
)
