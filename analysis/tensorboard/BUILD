load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:layers.bzl", "later_packages")
load("//tools:proto.bzl", "verbatim_proto_library")

package(
    default_visibility = later_packages(),
    features = ["light_optimization"],
)

verbatim_proto_library(
    name = "event_proto",
    src = "event.proto",
)

cc_library(
    name = "event_log",
    srcs = ["event_log.cc"],
    hdrs = ["event_log.h"],
    deps = [
        ":event_proto",
        "//base:status",
        "//base:text",
        "//base/io:file",
        "//evidence:run",
        "//pipeline/train:curve_proto",
        "//third_party:abseil",
    ],
)
