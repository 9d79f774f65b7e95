load("//tools:proto.bzl", "verbatim_proto_library")

package(default_visibility = ["//:above_pipeline"])

verbatim_proto_library(
    name = "experiment_proto",
    src = "experiment.proto",
    deps = [
        "//base:rules_proto",
        "//data:data_proto",
        "//models:model_proto",
    ],
)
