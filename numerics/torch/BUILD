load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:layers.bzl", "later_packages")

package(
    default_visibility = later_packages(),
    features = ["libtorch_headers"],
)

cc_library(
    name = "dispatch",
    srcs = [
        "all_dispatch.cc",
        "contents.h",
    ],
    hdrs = [
        "dispatch.h",
        "op_call.h",
        "op_table.h",
        "placement.h",
        "portable_scope.h",
        "typed_op.h",
    ],
    implementation_deps = [
        ":map_tensors",
        "//base:code_digest",
        "//numerics:runtime_api",
    ],
    linkopts = ["-ldl"],
    textual_hdrs = [
        "dispatch.cc",
        "op_call.cc",
        "op_table.cc",
        "placement.cc",
        "portable_scope.cc",
    ],
    deps = [
        "//numerics:buffer",
        "//numerics:parallel",
        "//numerics:random",
        "//third_party:abseil",
        "//third_party:libtorch",
    ],
)

cc_library(
    name = "backward",
    srcs = ["backward.cc"],
    hdrs = ["backward.h"],
    deps = [
        ":dispatch",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "layout",
    srcs = ["layout.cc"],
    hdrs = [
        "layout.h",
        "reduced.h",
    ],
    implementation_deps = ["//numerics/cuda:gpu_kernels"],
    deps = [
        ":dispatch",
        "//numerics:kernels",
    ],
)

cc_library(
    name = "gpu_device",
    srcs = [
        "all_gpu.cc",
        "gpu_exact_ops.h",
    ],
    hdrs = ["gpu_device.h"],
    implementation_deps = [
        ":layout",
        ":portable_ops",
        "//numerics/cuda:check",
        "//numerics/cuda:exact",
        "//numerics/cuda:gpu",
    ],
    textual_hdrs = [
        "gpu_device.cc",
        "gpu_exact_ops.cc",
    ],
    deps = [
        ":dispatch",
        "//third_party:libtorch",
    ],
)

cc_library(
    name = "general_ops",
    srcs = [
        "general/all.cc",
        "general/tools.h",
    ],
    features = ["light_optimization"],
    textual_hdrs = glob(
        ["general/*.cc"],
        exclude = ["general/all.cc"],
    ),
    visibility = ["//visibility:private"],
    deps = [
        ":dispatch",
        ":layout",
        "//numerics:divide_up",
        "//numerics:elementary",
        "//numerics:fourier",
        "//numerics:functions",
        "//numerics:linear_algebra",
        "//numerics:parallel",
        "//numerics:sampler",
        "//numerics:special_functions",
    ],
    alwayslink = True,
)

# The scope with all of Verbatim's kernels.
cc_library(
    name = "portable_ops",
    srcs = [
        "all_ops.cc",
        "backward_node.h",
        "batch_norm_ops.h",
        "indices.h",
    ],
    hdrs = [
        "attention_route.h",
        "fused_batch_norm.h",
        "fused_linear.h",
        "logits_gradient.h",
        "recurrences.h",
    ],
    implementation_deps = [
        ":general_ops",
        ":layout",
        "//numerics:convolution",
        "//numerics:corrections",
        "//numerics:parallel",
    ],
    textual_hdrs = [
        "attention_ops.cc",
        "bag_ops.cc",
        "batch_norm_ops.cc",
        "convolution_ops.cc",
        "copy_ops.cc",
        "defined_ops.cc",
        "exact_ops.cc",
        "function_ops.cc",
        "fused_batch_norm.cc",
        "fused_linear.cc",
        "index_ops.cc",
        "layer_ops.cc",
        "logits_gradient.cc",
        "loss_ops.cc",
        "pooling_ops.cc",
        "product_ops.cc",
        "random_ops.cc",
        "recurrences.cc",
        "sum_ops.cc",
        "update_ops.cc",
    ],
    deps = [
        ":dispatch",
        ":map_tensors",
        "//numerics:batch_norm",
        "//numerics:divide_up",
        "//third_party:abseil",
    ],
    alwayslink = True,
)

cc_library(
    name = "fused_lstm",
    srcs = ["fused_lstm.cc"],
    hdrs = ["fused_lstm.h"],
    deps = [
        ":dispatch",
        ":layout",
    ],
)

cc_library(
    name = "device",
    srcs = ["device.cc"],
    hdrs = ["device.h"],
    deps = [
        "//numerics/cuda:gpu",
        "//third_party:libtorch",
    ],
)

cc_library(
    name = "map_tensors",
    hdrs = ["map_tensors.h"],
    deps = ["//third_party:libtorch"],
)

cc_library(
    name = "native_scope",
    srcs = ["native_scope.cc"],
    hdrs = ["native_scope.h"],
    linkopts = ["-ldl"],
    deps = [
        ":device",
        ":dispatch",
        ":map_tensors",
        ":portable_ops",
        "//numerics:random",
        "//numerics:runtime",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "simulated_gpu",
    testonly = True,
    srcs = ["simulated_gpu.cc"],
    hdrs = ["simulated_gpu.h"],
    deps = [":map_tensors"],
)

cc_test(
    name = "native_scope_test",
    size = "small",
    srcs = ["native_scope_test.cc"],
    deps = [
        ":device",
        ":dispatch",
        ":native_scope",
        ":simulated_gpu",
        "//numerics:runtime",
        "//third_party:gtest",
    ],
)

cc_test(
    name = "portable_ops_test",
    srcs = [
        "backward_test.cc",
        "common_ops_test.cc",
        "gpu_ops_test.cc",
        "image_ops_test.cc",
        "op_check.h",
        "portable_ops_test.cc",
        "random_sizes_test.cc",
    ],
    data = ["//docs:ops.md"],
    deps = [
        ":backward",
        ":dispatch",
        ":fused_lstm",
        ":gpu_device",
        ":portable_ops",
        "//numerics:buffer",
        "//numerics:corrections",
        "//numerics:routines",
        "//numerics:routines_api",
        "//numerics:runtime",
        "//numerics/cuda/testing:fake_driver",
        "//third_party:gtest",
    ],
)
