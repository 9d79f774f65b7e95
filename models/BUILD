load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:code_digest.bzl", "verbatim_component")
load("//tools:proto.bzl", "verbatim_proto_library")

package(
    default_visibility = ["//:above_models"],
    features = ["libtorch_headers"],
)

verbatim_proto_library(
    name = "model_proto",
    src = "model.proto",
)

verbatim_proto_library(
    name = "gpt_proto",
    src = "gpt.proto",
    deps = [
        ":model_proto",
        "//base:rules_proto",
    ],
)

cc_library(
    name = "metrics",
    srcs = ["metrics.cc"],
    hdrs = ["metrics.h"],
    features = ["-libtorch_headers"],
)

cc_library(
    name = "learner",
    srcs = ["learner.cc"],
    hdrs = [
        "learner.h",
        "network.h",
    ],
    deps = [
        ":metrics",
        ":model_proto",
        "//base:array",
        "//base:extension",
        "//base:registry",
        "//base:status",
        "//data:dataset",
        "//numerics:buffer",
        "//numerics:random",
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

verbatim_component(
    name = "gpt",
    srcs = ["gpt.cc"],
    part = "verbatim.gpt",
    deps = [
        ":gpt_proto",
        ":language_model",
        "//base:registry",
        "//base:status",
    ],
)

cc_library(
    name = "perceptron",
    hdrs = ["perceptron.h"],
    deps = [
        "//third_party:abseil",
        "//third_party:libtorch",
    ],
)

verbatim_proto_library(
    name = "autoencoder_proto",
    src = "autoencoder.proto",
    deps = [
        ":model_proto",
        "//base:rules_proto",
    ],
)

verbatim_component(
    name = "autoencoder",
    srcs = ["autoencoder.cc"],
    part = "verbatim.autoencoder",
    deps = [
        ":autoencoder_proto",
        ":learner",
        ":perceptron",
        "//base:registry",
        "//base:status",
    ],
)

verbatim_proto_library(
    name = "dlrm_proto",
    src = "dlrm.proto",
    deps = [
        ":model_proto",
        "//base:rules_proto",
    ],
)

verbatim_component(
    name = "dlrm",
    srcs = ["dlrm.cc"],
    part = "verbatim.dlrm",
    deps = [
        ":dlrm_proto",
        ":learner",
        ":perceptron",
        "//base:registry",
        "//base:status",
    ],
)

cc_test(
    name = "metrics_test",
    srcs = ["metrics_test.cc"],
    deps = [
        ":metrics",
        "//third_party:gtest",
    ],
)
