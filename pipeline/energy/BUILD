load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("//tools:proto.bzl", "verbatim_proto_library")
load("//tools/fuzz:fuzz.bzl", "verbatim_fuzz_test")

package(default_visibility = ["//:above_pipeline"])

verbatim_proto_library(
    name = "offer_proto",
    src = "offer.proto",
)

cc_library(
    name = "counter",
    hdrs = ["counter.h"],
    deps = [
        "//pipeline/measure:energy_proto",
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
        ":nvml_header",
        "//base:status",
        "//pipeline/team:symbol",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "gpu_counter",
    srcs = ["gpu_counter.cc"],
    hdrs = ["gpu_counter.h"],
    deps = [
        ":counter",
        ":gpu",
        "//base:status",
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
        "//pipeline/measure:energy_proto",
        "//pipeline/train:phase",
    ],
)

cc_library(
    name = "power_goal",
    srcs = ["power_goal.cc"],
    hdrs = ["power_goal.h"],
    deps = [
        "//pipeline/measure:energy_proto",
    ],
)

cc_library(
    name = "power_profile",
    srcs = ["power_profile.cc"],
    hdrs = ["power_profile.h"],
    deps = [
        "//base:status",
        "//data:unicode",
        "//pipeline/measure:energy_proto",
        "//pipeline/report:text",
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
        ":power_goal",
        ":power_limits",
        ":power_profile",
        ":windows",
        "//base:status",
        "//base/io:file",
        "//pipeline/measure:energy_proto",
    ],
)

cc_library(
    name = "totals",
    srcs = ["totals.cc"],
    hdrs = ["totals.h"],
    deps = [
        ":power_goal",
        "//pipeline/run:run_info_proto",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "budget",
    srcs = ["budget.cc"],
    hdrs = ["budget.h"],
    deps = [
        ":power_goal",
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
        ":gpu_counter",
        ":offer_proto",
        ":phase_meter",
        ":power_limits",
        ":power_optimizer",
        ":rapl",
        ":windows",
        "//base:status",
        "//pipeline/measure:phase_timer",
        "//pipeline/run:meter",
        "//third_party:abseil",
    ],
)

cc_binary(
    name = "libnvidia-ml.so.1",
    testonly = True,
    srcs = ["fake_nvml.cc"],
    copts = ["-fPIC"],
    features = ["-precompiled_header"],
    linkshared = True,
    deps = [":nvml_header"],
)

cc_library(
    name = "fake_machine",
    testonly = True,
    hdrs = ["fake_machine.h"],
    data = [":libnvidia-ml.so.1"],
    deps = [
        "//base/io:file",
        "//base/io:test_support",
    ],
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
        ":gpu_counter",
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
    deps = [
        ":power_goal",
        ":power_profile",
    ],
)
