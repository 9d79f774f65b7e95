load(":embed.bzl", "stamp_library")

stamp_library(
    name = "stamp",
    visibility = ["//visibility:public"],
)
