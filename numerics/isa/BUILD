load("@rules_cc//cc:defs.bzl", "cc_library")

package(
    default_visibility = ["//:above_numerics"],
    features = ["-precompiled_header"],
)

cc_library(
    name = "routines",
    srcs = [
        "choice.cc",
        "scalar.cc",
        "vector.cc",
    ],
    hdrs = [
        "philox.h",
        "routines.h",
    ],
    textual_hdrs = [
        "batch_norm.inc",
        "convolution.inc",
        "formulas.inc",
        "lstm.inc",
        "optimizers.inc",
        "vector_packing.inc",
        "vector_philox.inc",
        "sve512.inc",
        "vector.cc",
        "vector_multiply.inc",
    ],
    deps = [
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
