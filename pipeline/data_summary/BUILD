load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//:above_pipeline"])

cc_library(
    name = "drawing",
    srcs = ["drawing.cc"],
    hdrs = ["drawing.h"],
    deps = ["//base:array"],
)

cc_library(
    name = "data_summary",
    srcs = ["data_summary.cc"],
    hdrs = ["data_summary.h"],
    deps = [
        ":baselines",
        ":drawing",
        "//data:chance",
        "//data:copies",
        "//data:dataset",
        "//data:splits",
        "//pipeline/report:text",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "baselines",
    srcs = ["baselines.cc"],
    hdrs = ["baselines.h"],
    deps = [
        "//data:dataset",
        "//data:passages",
        "//models:episodes",
        "//numerics:elementary",
        "//third_party:abseil",
    ],
)
