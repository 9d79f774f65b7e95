load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "kernels",
    srcs = ["kernels.cc"],
    deps = [
        "//numerics:buffer",
        "//numerics:matmul",
        "//numerics:random",
        "//numerics:runtime",
        "//third_party:benchmark",
    ],
)

cc_binary(
    name = "lookups",
    srcs = ["lookups.cc"],
    features = ["libtorch_headers"],
    deps = [
        "//numerics:random",
        "//numerics:runtime",
        "//numerics/torch:dispatch",
        "//numerics/torch:portable_ops",
        "//third_party:benchmark",
        "//third_party:libtorch",
    ],
)
