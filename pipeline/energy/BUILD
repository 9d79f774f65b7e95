load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("//tools:layers.bzl", "later_packages")
load("//tools:proto.bzl", "verbatim_proto_library")
load("//tools/fuzz:fuzz.bzl", "verbatim_fuzz_test")

package(
    default_visibility = later_packages(),
    features = ["light_optimization"],
)

verbatim_proto_library(
    name = "offer_proto",
    src = "offer.proto",
)

cc_library(
    name = "counter",
    hdrs = ["counter.h"],
    deps = [
        "//pipeline/run:energy_proto",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "rapl",
    srcs = ["rapl.cc"],
    hdrs = ["rapl.h"],
    deps = [
        ":counter",
        "//base:status",
        "//base/io:file",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "nvml_header",
    hdrs = ["nvml_header.h"],
)

cc_library(
    name = "gpu",
    srcs = ["gpu.cc"],
    hdrs = ["gpu.h"],
    deps = [
        ":counter",
        ":nvml_header",
        "//base:status",
        "//base:symbol",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "windows",
    srcs = ["windows.cc"],
    hdrs = ["windows.h"],
    deps = [
        ":counter",
        "//base:status",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "phase_meter",
    srcs = ["phase_meter.cc"],
    hdrs = ["phase_meter.h"],
    deps = [
        ":windows",
        "//pipeline/run:energy_proto",
        "//pipeline/train:phase",
    ],
)

cc_library(
    name = "power_profile",
    srcs = ["power_profile.cc"],
    hdrs = ["power_profile.h"],
    deps = [
        "//base:json",
        "//base:status",
        "//base:unicode",
        "//pipeline/run:energy_proto",
        "//third_party:protobuf",
    ],
)

cc_library(
    name = "power_limits",
    srcs = ["power_limits.cc"],
    hdrs = ["power_limits.h"],
    deps = [
        ":gpu",
        "//base:status",
        "//base/io:file",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "power_optimizer",
    srcs = ["power_optimizer.cc"],
    hdrs = ["power_optimizer.h"],
    deps = [
        ":power_limits",
        ":power_profile",
        ":windows",
        "//base:status",
        "//base/io:file",
        "//base/io:partial_files",
        "//pipeline/run:energy_proto",
    ],
)

cc_library(
    name = "totals",
    srcs = ["totals.cc"],
    hdrs = ["totals.h"],
    deps = [
        ":power_profile",
        "//pipeline/run:run_info_proto",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "budget",
    srcs = ["budget.cc"],
    hdrs = ["budget.h"],
    deps = [
        ":power_profile",
        ":totals",
        "//base:status",
        "//pipeline/run:run_info_proto",
    ],
)

cc_library(
    name = "energy_meter",
    srcs = ["energy_meter.cc"],
    hdrs = ["energy_meter.h"],
    deps = [
        ":budget",
        ":counter",
        ":gpu",
        ":offer_proto",
        ":phase_meter",
        ":power_limits",
        ":power_optimizer",
        ":rapl",
        ":windows",
        "//base:status",
        "//pipeline/run:meter",
        "//pipeline/run:phase_timer",
        "//third_party:abseil",
    ],
)

cc_binary(
    name = "libnvidia-ml.so.1",
    testonly = True,
    srcs = ["fake_nvml.cc"],
    features = ["-precompiled_header"],
    linkshared = True,
    deps = [":nvml_header"],
)

cc_library(
    name = "fake_machine",
    testonly = True,
    hdrs = ["fake_machine.h"],
    data = [":libnvidia-ml.so.1"],
    deps = ["//base/io:test_support"],
)

cc_test(
    name = "energy_test",
    size = "small",
    srcs = [
        "counters_test.cc",
        "energy_meter_test.cc",
    ],
    deps = [
        ":energy_meter",
        ":fake_machine",
        ":gpu",
        ":phase_meter",
        ":power_profile",
        ":rapl",
        ":totals",
        ":windows",
        "//base:status",
        "//base/io:test_support",
        "//third_party:gtest",
    ],
)

verbatim_fuzz_test(
    name = "power_profile_fuzz",
    srcs = ["power_profile_fuzz.cc"],
    deps = [":power_profile"],
)
