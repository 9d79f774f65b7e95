load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:proto.bzl", "verbatim_proto_library")

package(default_visibility = ["//:above_data"])

verbatim_proto_library(
    name = "data_proto",
    src = "data.proto",
    deps = ["//base:rules_proto"],
)

cc_library(
    name = "dataset",
    hdrs = ["dataset.h"],
    deps = [
        "//base:array",
        "//third_party:abseil",
    ],
)

verbatim_proto_library(
    name = "text_proto",
    src = "text.proto",
    deps = [
        ":data_proto",
        "//base:rules_proto",
    ],
)

verbatim_proto_library(
    name = "generated_text_proto",
    src = "generated_text.proto",
    deps = [
        ":data_proto",
        "//base:rules_proto",
    ],
)
