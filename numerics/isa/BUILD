load("@rules_cc//cc:defs.bzl", "cc_library")

package(
    default_visibility = ["//:above_numerics"],
    features = ["-precompiled_header"],
)

cc_library(
    name = "routines",
    hdrs = ["routines.h"],
    # So that tuning a loop compiles nothing else again.
    implementation_deps = [":tables"],
    deps = [
        "//numerics:mapping",
        "//numerics:matrix",
    ],
)

cc_library(
    name = "inline",
    hdrs = ["inline.h"],
)

cc_library(
    name = "distributions",
    textual_hdrs = ["distributions.inc"],
    deps = [":inline"],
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
    deps = [":distributions"],
)

cc_library(
    name = "routines_api",
    hdrs = ["routines.h"],
    deps = [
        "//numerics:mapping",
        "//numerics:matrix",
    ],
)

cc_library(
    name = "philox",
    hdrs = ["philox.h"],
)

cc_library(
    name = "tables",
    srcs = [
        "choice.cc",
        "routines.h",
        "scalar.cc",
        "vector.cc",
    ],
    textual_hdrs = glob(["*.inc"]) + ["vector.cc"],
    visibility = ["//visibility:private"],
    deps = [
        ":inline",
        ":philox",
        "//numerics:buffer",
        "//numerics:elementary",
        "//numerics:mapping",
        "//numerics:matrix",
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
)
