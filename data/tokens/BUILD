load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:code_digest.bzl", "verbatim_component")
load("//tools:proto.bzl", "verbatim_proto_library")

package(default_visibility = ["//:above_data"])

verbatim_proto_library(
    name = "tokens_proto",
    src = "tokens.proto",
    deps = [
        "//base:rules_proto",
        "//data:data_proto",
    ],
)

cc_library(
    name = "token_windows",
    srcs = ["token_windows.cc"],
    hdrs = ["token_windows.h"],
    deps = [
        "//base:array",
        "//base:status",
        "//data:dataset",
        "//data:new_examples",
    ],
)

verbatim_component(
    name = "tokens",
    srcs = ["tokens.cc"],
    part = "verbatim.tokens",
    deps = [
        ":token_windows",
        ":tokens_proto",
        "//base:registry",
        "//base:status",
        "//data:new_examples",
    ],
)

cc_test(
    name = "tokens_test",
    size = "small",
    srcs = ["tokens_test.cc"],
    deps = [
        ":tokens",
        "//base:registry",
        "//data:character_windows",
        "//third_party:gtest",
    ],
)
