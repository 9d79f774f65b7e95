load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//data:reader.bzl", "data_reader")
load("//tools:layers.bzl", "later_packages")

package(default_visibility = later_packages())

cc_library(
    name = "nodes",
    srcs = ["nodes.cc"],
    hdrs = ["nodes.h"],
    deps = [
        "//base:status",
        "//data:dataset",
        "//data:graph",
        "//data:splits",
        "//data/formats:string_table",
        "//numerics:random",
    ],
)

data_reader(
    name = "citation_graph",
    deps = [
        ":nodes",
        "//data:splits",
        "//data/formats:text_lines",
        "//data/formats:unpack",
        "//data/table:cell",
        "//data/table:sheet",
    ],
)

data_reader(
    name = "generated_graph",
    deps = [
        ":nodes",
        "//numerics:random",
    ],
)

cc_test(
    name = "graphs_test",
    srcs = ["graphs_test.cc"],
    deps = [
        ":citation_graph",
        "//data:graph",
        "//data:test_support",
        "//third_party:gtest",
    ],
)
