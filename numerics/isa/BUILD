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
    deps = ["//numerics:matrix"],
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
        ":philox",
        "//numerics:buffer",
        "//numerics:elementary",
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
