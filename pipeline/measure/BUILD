load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:proto.bzl", "verbatim_proto_library")

package(default_visibility = ["//:above_pipeline"])

verbatim_proto_library(
    name = "profile_proto",
    src = "profile.proto",
)

verbatim_proto_library(
    name = "energy_proto",
    src = "energy.proto",
)

cc_library(
    name = "phase_timer",
    srcs = [
        "memory_gauge.cc",
        "phase_timer.cc",
    ],
    hdrs = [
        "memory_gauge.h",
        "phase_timer.h",
    ],
    deps = [
        ":profile_proto",
        "//base/io:file",
        "//pipeline/train:phase",
    ],
)

cc_library(
    name = "timeline",
    srcs = ["timeline.cc"],
    hdrs = ["timeline.h"],
    deps = [
        ":profile_proto",
        "//pipeline/report:text",
        "//third_party:abseil",
    ],
)

cc_test(
    name = "phase_timer_test",
    size = "small",
    srcs = ["phase_timer_test.cc"],
    deps = [
        ":phase_timer",
        "//third_party:gtest",
    ],
)
