load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(
    default_visibility = ["//:above_numerics"],
    features = ["libtorch_headers"],
)

cc_library(
    name = "dispatch",
    srcs = ["dispatch.cc"],
    hdrs = [
        "op_call.h",
        "portable_scope.h",
    ],
    deps = [
        "//numerics:buffer",
        "//numerics:parallel",
        "//numerics:random",
        "//third_party:abseil",
        "//third_party:libtorch",
    ],
)

# The scope with all of Verbatim's kernels.
cc_library(
    name = "portable_ops",
    srcs = [
        "exact_ops.cc",
        "layer_ops.cc",
        "product_ops.cc",
        "sum_ops.cc",
    ],
    deps = [
        ":dispatch",
        "//numerics:attention",
        "//numerics:elementary",
        "//numerics:layer_norm",
        "//numerics:matmul",
        "//numerics:parallel",
        "//numerics:reduce",
        "//numerics/isa:routines",
        "//third_party:abseil",
    ],
    alwayslink = True,
)

cc_test(
    name = "portable_ops_test",
    srcs = ["portable_ops_test.cc"],
    data = ["//docs:numerics.md"],
    deps = [
        ":dispatch",
        ":portable_ops",
        "//numerics:buffer",
        "//numerics:runtime",
        "//numerics/isa:routines",
        "//third_party:gtest",
    ],
)
