load("@rules_cc//cc:defs.bzl", "cc_library")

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
        "vector_philox.inc",
        "vector.cc",
        "vector_multiply.inc",
    ],
    visibility = ["//:above_numerics"],
    deps = [
        "//numerics:buffer",
        "//numerics:elementary",
        "//numerics:matrix",
        "//numerics:runtime_api",
        "//third_party:highway",
    ],
)
