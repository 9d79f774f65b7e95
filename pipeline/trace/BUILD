load("//tools:proto.bzl", "verbatim_proto_library")

package(default_visibility = ["//:above_pipeline"])

verbatim_proto_library(
    name = "curve_proto",
    src = "curve.proto",
)
