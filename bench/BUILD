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
