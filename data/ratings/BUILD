load("@rules_cc//cc:defs.bzl", "cc_library")
load("//data:reader.bzl", "data_reader")
load("//tools:layers.bzl", "later_packages")

package(default_visibility = later_packages())

cc_library(
    name = "ratings",
    srcs = ["ratings.cc"],
    hdrs = ["ratings.h"],
    deps = [
        "//base:array",
        "//base:status",
        "//data:dataset",
        "//data:splits",
        "//numerics:random",
    ],
)

data_reader(
    name = "movielens",
    deps = [
        ":ratings",
        "//data/formats:unpack",
    ],
)

data_reader(
    name = "generated_ratings",
    deps = [
        ":ratings",
        "//numerics:random",
    ],
)
