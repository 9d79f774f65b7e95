load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//data:reader.bzl", "data_reader")
load("//tools:layers.bzl", "later_packages")
load("//tools:proto.bzl", "verbatim_proto_library")

package(default_visibility = later_packages())

verbatim_proto_library(
    name = "framing_proto",
    src = "framing.proto",
    deps = ["//base:rules_proto"],
)

cc_library(
    name = "exercises",
    srcs = ["exercises.cc"],
    hdrs = ["exercises.h"],
    deps = [
        ":framing_proto",
        "//base:status",
        "//data:dataset",
        "//data:splits",
        "//data/text:character_windows",
    ],
)

cc_library(
    name = "tasks",
    srcs = ["tasks.cc"],
    hdrs = ["tasks.h"],
    deps = [
        ":exercises",
        ":framing_proto",
        "//base:status",
        "//data:dataset",
        "//data:passages",
        "//data/formats:string_table",
        "//numerics:random",
    ],
)

cc_library(
    name = "json_lines",
    srcs = ["json_lines.cc"],
    hdrs = ["json_lines.h"],
    deps = [
        "//base:status",
        "//data:dataset",
        "//data/formats:text_lines",
        "//third_party:protobuf",
    ],
)

data_reader(
    name = "code_problems",
    proto_deps = [":framing_proto"],
    deps = [
        ":json_lines",
        ":tasks",
    ],
)

data_reader(
    name = "react_traces",
    proto_deps = [":framing_proto"],
    deps = [
        ":tasks",
        "//data/formats:text_lines",
    ],
)

data_reader(
    name = "function_calls",
    proto_deps = [":framing_proto"],
    deps = [
        ":json_lines",
        ":tasks",
        "//data/formats:text_lines",
    ],
)

data_reader(
    name = "generated_agent_tasks",
    proto_deps = [":framing_proto"],
    deps = [
        ":tasks",
        "//numerics:random",
    ],
)

cc_test(
    name = "agents_test",
    srcs = ["agents_test.cc"],
    deps = [
        ":code_problems",
        ":function_calls",
        ":react_traces",
        "//data:passages",
        "//data:test_support",
        "//third_party:gtest",
    ],
)
