load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:proto.bzl", "verbatim_proto_library")
load(":family.bzl", "model_family")

package(
    default_visibility = ["//:above_models"],
    features = ["libtorch_headers"],
)

verbatim_proto_library(
    name = "model_proto",
    src = "model.proto",
)

cc_library(
    name = "metrics",
    srcs = ["metrics.cc"],
    hdrs = ["metrics.h"],
    features = ["-libtorch_headers"],
)

cc_library(
    name = "gradient",
    srcs = ["gradient.cc"],
    hdrs = ["gradient.h"],
    features = ["-libtorch_headers"],
    implementation_deps = [
        "//numerics:kernels",
        "//numerics:parallel",
        "//numerics:reduce",
        "//numerics/isa:routines",
    ],
)

cc_library(
    name = "device_copy",
    srcs = ["device_copy.cc"],
    hdrs = ["device_copy.h"],
    deps = ["//third_party:libtorch"],
)

cc_library(
    name = "gpu_weights",
    srcs = ["gpu_weights.cc"],
    hdrs = ["gpu_weights.h"],
    deps = [
        ":gradient",
        "//numerics/torch:layout",
    ],
)

cc_library(
    name = "learner",
    srcs = [
        "learner.cc",
        "network_parts.cc",
        "network_parts.h",
    ],
    hdrs = [
        "learner.h",
        "network.h",
    ],
    implementation_deps = [
        ":device_copy",
        ":gpu_weights",
        "//numerics:corrections",
        "//numerics/cuda:gpu",
        "//numerics/torch:backward",
        "//numerics/torch:device",
        "//numerics/torch:gpu_device",
        "//numerics/torch:layout",
        "//numerics/torch:native_scope",
    ],
    deps = [
        ":gradient",
        ":metrics",
        ":model_proto",
        "//base:array",
        "//base:extension",
        "//base:registry",
        "//base:status",
        "//data:dataset",
        "//numerics:buffer",
        "//numerics:random",
        "//numerics/isa:routines",
        "//numerics/torch:dispatch",
        "//numerics/torch:portable_ops",
    ],
)

cc_library(
    name = "language_model",
    hdrs = ["language_model.h"],
    deps = [
        ":learner",
        "//numerics:elementary",
    ],
)

cc_library(
    name = "dense",
    hdrs = ["dense.h"],
    deps = ["//third_party:libtorch"],
)

cc_library(
    name = "perceptron",
    hdrs = ["perceptron.h"],
    deps = [
        ":dense",
        "//third_party:abseil",
        "//third_party:libtorch",
    ],
)

cc_library(
    name = "classifier",
    hdrs = ["classifier.h"],
    deps = [
        ":learner",
    ],
)

cc_library(
    name = "layer_list",
    hdrs = ["layer_list.h"],
    deps = [
        "//third_party:libtorch",
    ],
)

cc_library(
    name = "conv_norm",
    srcs = ["conv_norm.cc"],
    hdrs = ["conv_norm.h"],
    deps = [
        ":learner",
        "//numerics/torch:portable_ops",
    ],
)

cc_library(
    name = "sinusoids",
    hdrs = ["sinusoids.h"],
    deps = [
        "//numerics:elementary",
        "//third_party:libtorch",
    ],
)

cc_library(
    name = "self_attention",
    hdrs = ["self_attention.h"],
    deps = [
        "//base:status",
        "//data:dataset",
        "//third_party:libtorch",
    ],
)

cc_library(
    name = "hashed_row",
    hdrs = ["hashed_row.h"],
)

model_family(
    name = "autoencoder",
    deps = [
        ":perceptron",
    ],
)

model_family(
    name = "diffusion",
    deps = [
        ":conv_norm",
        ":layer_list",
        ":perceptron",
        ":sinusoids",
    ],
)

model_family(
    name = "dlrm",
    deps = [
        ":classifier",
        ":hashed_row",
        ":layer_list",
        ":perceptron",
    ],
)

model_family(
    name = "dscnn",
    deps = [
        ":classifier",
        ":conv_norm",
        ":layer_list",
    ],
)

model_family(
    name = "gpt",
    deps = [
        ":gpt_block",
        ":landmarks",
        ":language_model",
        ":layer_list",
        ":self_attention",
        ":sinusoids",
    ],
)

model_family(
    name = "linear",
    deps = [
        ":classifier",
        "//numerics:elementary",
        "//numerics/isa:routines",
        "//numerics/isa:routines_api",
    ],
)

model_family(
    name = "mlp",
    deps = [
        ":classifier",
        ":layer_list",
        ":perceptron",
    ],
)

model_family(
    name = "mobilenet_v2",
    deps = [
        ":classifier",
        ":conv_norm",
        ":layer_list",
    ],
)

model_family(
    name = "moe",
    deps = [
        ":dense",
        ":language_model",
        ":layer_list",
        ":self_attention",
    ],
)

model_family(
    name = "resnet",
    deps = [
        ":classifier",
        ":conv_norm",
        ":layer_list",
    ],
)

model_family(
    name = "shufflenet_v2",
    deps = [
        ":classifier",
        ":conv_norm",
        ":layer_list",
    ],
)

cc_test(
    name = "metrics_test",
    srcs = ["metrics_test.cc"],
    features = ["-libtorch_headers"],
    deps = [
        ":metrics",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "landmarks",
    hdrs = ["landmarks.h"],
    deps = ["//third_party:libtorch"],
)

cc_library(
    name = "sparse_product",
    hdrs = ["sparse_product.h"],
    deps = ["//third_party:libtorch"],
)

cc_library(
    name = "retriever",
    hdrs = ["retriever.h"],
    deps = [
        ":sparse_product",
        "//third_party:libtorch",
    ],
)

cc_library(
    name = "gpt_block",
    srcs = ["gpt_block.cc"],
    hdrs = ["gpt_block.h"],
    deps = [
        ":dense",
        ":landmarks",
        ":layer_list",
        ":self_attention",
        "//third_party:libtorch",
    ],
)

cc_library(
    name = "episodes",
    srcs = ["episodes.cc"],
    hdrs = ["episodes.h"],
    features = ["-libtorch_headers"],
    deps = [
        "//data:simulator",
        "//third_party:abseil",
    ],
)

model_family(
    name = "gcn",
    deps = [
        ":classifier",
        ":layer_list",
        ":sparse_product",
        "//data:graph",
    ],
)

model_family(
    name = "lstm",
    deps = [
        ":layer_list",
        "//numerics/torch:fused_lstm",
    ],
)

model_family(
    name = "bert",
    deps = [
        ":classifier",
        ":dense",
        ":layer_list",
        ":self_attention",
    ],
)

model_family(
    name = "reinforce",
    deps = [
        ":episodes",
        ":layer_list",
        ":perceptron",
    ],
)

model_family(
    name = "agent",
    deps = [
        ":gpt_block",
        ":language_model",
        ":layer_list",
        ":retriever",
        ":self_attention",
        "//data:passages",
    ],
)
