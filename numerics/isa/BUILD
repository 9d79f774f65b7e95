load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:layers.bzl", "later_packages")

package(
    default_visibility = later_packages(),
    features = ["-precompiled_header"],
)

# Those that a GPU shares.
cc_library(
    name = "formulas",
    textual_hdrs = [
        "batch_norm.inc",
        "formulas.inc",
        "lstm.inc",
        "map.inc",
        "one_float.inc",
        "optimizers.inc",
        "rows.inc",
        "winograd.inc",
    ],
    deps = ["//numerics:distributions"],
)

cc_library(
    name = "tables",
    srcs = [
        "choice.cc",
        "scalar.cc",
        "vector.cc",
    ],
    textual_hdrs = glob(["*.inc"]) + ["vector.cc"],
    visibility = ["//numerics:__pkg__"],
    deps = [
        ":formulas",
        "//numerics:buffer",
        "//numerics:distributions",
        "//numerics:elementary",
        "//numerics:inline",
        "//numerics:mapping",
        "//numerics:matrix",
        "//numerics:philox",
        "//numerics:routines_api",
        "//numerics:runtime_api",
        "//third_party:highway",
    ],
)

filegroup(
    name = "sources",
    srcs = glob(
        ["*"],
        exclude = ["BUILD"],
    ),
    visibility = ["//numerics:__pkg__"],
)
