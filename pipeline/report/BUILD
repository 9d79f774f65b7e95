load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:above_pipeline"])

cc_library(
    name = "text",
    srcs = ["text.cc"],
    hdrs = ["text.h"],
    deps = [
        "//pipeline/spec:schema",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "curve",
    srcs = ["curve.cc"],
    hdrs = ["curve.h"],
    deps = [
        "//pipeline/spec:experiment_proto",
        "//pipeline/spec:schema",
        "//pipeline/trace:curve_proto",
        "//pipeline/trace:thin",
        "//pipeline/trace:validated",
        "//pipeline/train:stop_rule",
    ],
)

cc_library(
    name = "energy_report",
    srcs = ["energy_report.cc"],
    hdrs = ["energy_report.h"],
    deps = [
        ":text",
        "//pipeline/energy:power_profile",
        "//pipeline/energy:totals",
        "//pipeline/run:run_info_proto",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "run_report",
    srcs = ["run_report.cc"],
    hdrs = ["run_report.h"],
    deps = [
        ":curve",
        ":energy_report",
        ":text",
        "//pipeline/energy:totals",
        "//pipeline/run:run_info_proto",
        "//pipeline/spec:native",
        "//pipeline/trace:thin",
        "//pipeline/trace:validated",
        "//pipeline/train:best_validation",
    ],
)

cc_library(
    name = "citation",
    srcs = ["citation.cc"],
    hdrs = ["citation.h"],
    implementation_deps = ["//base/io:url"],
    deps = [
        ":text",
        "//base:status",
        "//pipeline/spec:experiment_proto",
    ],
)

cc_library(
    name = "difference",
    srcs = ["difference.cc"],
    hdrs = ["difference.h"],
    implementation_deps = ["//pipeline/spec:published"],
    deps = [
        ":text",
        "//base:array",
        "//pipeline/spec",
        "//pipeline/spec:schema",
    ],
)

cc_test(
    name = "report_test",
    size = "small",
    srcs = ["report_test.cc"],
    deps = [
        ":citation",
        ":curve",
        ":difference",
        ":run_report",
        ":text",
        "//base:array",
        "//pipeline/spec:test_spec",
        "//third_party:gtest",
    ],
)
