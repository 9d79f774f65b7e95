load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:proto.bzl", "verbatim_proto_library")

package(default_visibility = ["//:above_pipeline"])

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
        "//base/io:file",
        "//pipeline/trace:curve_proto",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "logged_run",
    srcs = ["logged_run.cc"],
    hdrs = ["logged_run.h"],
    deps = [
        ":event_log",
        "//base:status",
        "//pipeline/report:text",
        "//pipeline/run:runner",
        "//pipeline/spec:identity",
        "//third_party:abseil",
    ],
)
