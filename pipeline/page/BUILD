load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:above_pipeline"])

cc_library(
    name = "markup",
    hdrs = ["markup.h"],
    deps = [
        "//pipeline/report:text",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "axis",
    srcs = ["axis.cc"],
    hdrs = ["axis.h"],
    deps = [
        "//third_party:abseil",
    ],
)

cc_library(
    name = "figure",
    srcs = ["figure.cc"],
    hdrs = ["figure.h"],
    deps = [
        ":axis",
        ":markup",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "charts",
    srcs = ["charts.cc"],
    hdrs = ["charts.h"],
    deps = [
        ":figure",
        "//pipeline/report:text",
        "//pipeline/sweep:point",
        "//pipeline/sweep:statistics",
        "//pipeline/sweep:sweep_proto",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "baseline",
    srcs = ["baseline.cc"],
    hdrs = ["baseline.h"],
    deps = [
        ":charts",
        ":figure",
        "//pipeline/report:text",
        "//pipeline/run:run_info_proto",
        "//pipeline/spec:differing_fields",
        "//pipeline/spec:schema",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "origins",
    srcs = ["origins.cc"],
    hdrs = ["origins.h"],
    deps = [
        "//pipeline/energy:totals",
        "//pipeline/report:energy_report",
        "//pipeline/report:run_report",
        "//pipeline/report:text",
        "//pipeline/run:run_info_proto",
        "//pipeline/sweep:summary",
        "//pipeline/sweep:table",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "page",
    srcs = [
        "page.cc",
        "style.h",
    ],
    hdrs = ["page.h"],
    deps = [
        ":baseline",
        ":figure",
        ":markup",
        ":origins",
        "//base:sha256",
        "//pipeline/report:run_report",
        "//pipeline/spec",
        "//pipeline/spec:differing_fields",
        "//pipeline/spec:published",
        "//pipeline/sweep:point",
        "//pipeline/sweep:summary",
        "//pipeline/sweep:sweep_proto",
        "//pipeline/sweep:table",
        "//third_party:abseil",
    ],
)

cc_test(
    name = "page_test",
    size = "small",
    srcs = ["page_test.cc"],
    deps = [
        ":axis",
        ":baseline",
        ":charts",
        "//pipeline/sweep:point",
        "//third_party:gtest",
    ],
)
