load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:layers.bzl", "later_packages")
load("//tools:proto.bzl", "verbatim_proto_library")
load("//tools/fuzz:fuzz.bzl", "verbatim_fuzz_test")

package(
    default_visibility = later_packages(),
    features = ["light_optimization"],
)

verbatim_proto_library(
    name = "trace_proto",
    src = "trace.proto",
    deps = [
        "//pipeline/spec:experiment_proto",
        "//pipeline/train:curve_proto",
    ],
)

cc_library(
    name = "thin",
    srcs = ["thin.cc"],
    hdrs = ["thin.h"],
    deps = ["//pipeline/train:curve_proto"],
)

cc_library(
    name = "trace",
    srcs = ["trace.cc"],
    hdrs = ["trace.h"],
    deps = [
        ":thin",
        ":trace_proto",
        "//base:sha256",
        "//base:status",
        "//pipeline/spec",
        "//pipeline/spec:identity",
        "//pipeline/spec:native",
        "//pipeline/spec:published",
        "//pipeline/spec:schema",
        "//pipeline/spec:textproto",
        "//pipeline/train:stop_rule",
    ],
)

cc_library(
    name = "compare",
    srcs = ["compare.cc"],
    hdrs = ["compare.h"],
    deps = [
        ":thin",
        "//pipeline/spec:schema",
        "//pipeline/train:curve_proto",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "closeness",
    srcs = ["closeness.cc"],
    hdrs = ["closeness.h"],
    deps = [
        ":thin",
        "//pipeline/train:best_validation",
        "//pipeline/train:curve_proto",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "replay",
    hdrs = ["replay.h"],
    deps = [
        "//base:status",
        "//pipeline/train:curve_proto",
        "//pipeline/train:trainer",
        "//pipeline/train:trainer_api",
    ],
)

cc_test(
    name = "trace_test",
    size = "small",
    srcs = [
        "closeness_test.cc",
        "trace_test.cc",
    ],
    deps = [
        ":closeness",
        ":compare",
        ":thin",
        ":trace",
        "//pipeline/spec:test_spec",
        "//third_party:gtest",
    ],
)

verbatim_fuzz_test(
    name = "trace_fuzz",
    size = "small",
    srcs = ["trace_fuzz.cc"],
    runs = 20000,
    deps = [
        ":compare",
        ":trace",
        "//pipeline/spec:identity",
        "//pipeline/spec:test_spec",
    ],
)
