load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//:above_pipeline"])

cc_library(
    name = "sources",
    srcs = ["sources.cc"],
    hdrs = ["sources.h"],
    deps = [
        "//base:sha256",
        "//base:status",
        "//base/io:file",
        "//base/io:http",
        "//data:data_proto",
        "//data:dataset",
        "//pipeline/store",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "prepare",
    srcs = ["prepare.cc"],
    hdrs = ["prepare.h"],
    deps = [
        ":sources",
        "//base:array",
        "//base:code_digest",
        "//base:extension",
        "//base:registry",
        "//base:safetensors",
        "//base:sha256",
        "//base:status",
        "//data:data_proto",
        "//data:dataset",
        "//pipeline/spec:experiment_proto",
        "//pipeline/store",
        "//third_party:abseil",
    ],
)
