load("//tools:proto.bzl", "verbatim_proto_library")

package(default_visibility = ["//:above_models"])

verbatim_proto_library(
    name = "model_proto",
    src = "model.proto",
)

verbatim_proto_library(
    name = "gpt_proto",
    src = "gpt.proto",
    deps = [
        ":model_proto",
        "//base:rules_proto",
    ],
)
