load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:code_digest.bzl", "verbatim_component")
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

cc_library(
    name = "character_windows",
    srcs = ["character_windows.cc"],
    hdrs = ["character_windows.h"],
    deps = [
        ":dataset",
        "//base:array",
        "//base:status",
    ],
)

verbatim_component(
    name = "text",
    srcs = ["text.cc"],
    part = "verbatim.text",
    deps = [
        ":character_windows",
        ":dataset",
        ":text_proto",
        "//base:registry",
        "//base:status",
    ],
)

verbatim_component(
    name = "generated_text",
    srcs = ["generated_text.cc"],
    part = "verbatim.generated_text",
    deps = [
        ":character_windows",
        ":dataset",
        ":generated_text_proto",
        "//base:registry",
        "//base:status",
        "//numerics:random",
    ],
)

cc_test(
    name = "text_test",
    srcs = ["text_test.cc"],
    deps = [
        ":dataset",
        ":generated_text",
        ":text",
        "//base:registry",
        "//third_party:gtest",
    ],
)
