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
    deps = [
        "//numerics:parallel",
        "//numerics:reduce",
        "//numerics/isa:routines",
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
    name = "perceptron",
    hdrs = ["perceptron.h"],
    deps = [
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

model_family(
    name = "autoencoder",
    deps = [
        ":perceptron",
    ],
)

model_family(
    name = "dlrm",
    deps = [
        ":perceptron",
    ],
)

model_family(
    name = "gpt",
    deps = [
        ":language_model",
    ],
)

model_family(
    name = "linear",
    deps = [
        ":classifier",
        "//numerics:elementary",
        "//numerics/isa:routines",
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
