load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:layers.bzl", "later_packages")

package(
    default_visibility = later_packages(),
    features = ["light_optimization"],
)

cc_library(
    name = "data_directory",
    srcs = ["data_directory.cc"],
    hdrs = ["data_directory.h"],
    deps = [
        ":file_bytes",
        "//base:sha256",
        "//base:status",
        "//base/io:file",
        "//data:data_proto",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "sources",
    srcs = ["sources.cc"],
    hdrs = ["sources.h"],
    implementation_deps = ["//base/io:url"],
    deps = [
        ":data_directory",
        ":download",
        ":hub_cache",
        ":own_files",
        "//base:extension",
        "//base:registry",
        "//base:sha256",
        "//base:status",
        "//base/io:http",
        "//data:data_proto",
        "//data:dataset",
        "//pipeline/spec:catalogue",
        "//pipeline/spec:experiment_proto",
        "//pipeline/spec:files",
        "//pipeline/store",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "prepare",
    srcs = ["prepare.cc"],
    hdrs = ["prepare.h"],
    deps = [
        ":file_bytes",
        ":mapped_records",
        ":own_files",
        ":sources",
        "//base:array",
        "//base:code_digest",
        "//base:extension",
        "//base:pinned_files",
        "//base:registry",
        "//base:safetensors",
        "//base:sha256",
        "//base:status",
        "//base/io:spill",
        "//data:copies",
        "//data:data_proto",
        "//data:dataset",
        "//data:known_preparation",
        "//pipeline/spec",
        "//pipeline/spec:experiment_proto",
        "//pipeline/spec:files",
        "//pipeline/store",
        "//third_party:abseil",
    ],
)

cc_test(
    name = "fetch_test",
    size = "small",
    srcs = ["fetch_test.cc"],
    deps = [
        ":own_files",
        ":prepare",
        ":sources",
        "//base:code_digest",
        "//base:registry",
        "//base:safetensors",
        "//base:sha256",
        "//base/io:test_server",
        "//base/io:test_support",
        "//data/text:text_proto",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "file_bytes",
    srcs = ["file_bytes.cc"],
    hdrs = ["file_bytes.h"],
    deps = [
        "//base:progress",
        "//base:sha256",
        "//base:status",
        "//base/io:file",
        "//base/io:mapped_file",
        "//data:dataset",
    ],
)

cc_library(
    name = "own_files",
    srcs = ["own_files.cc"],
    hdrs = ["own_files.h"],
    deps = [
        ":file_bytes",
        ":known_hashes",
        "//base:extension",
        "//base:registry",
        "//base:status",
        "//base/io:file",
        "//data:data_proto",
        "//data:dataset",
        "//pipeline/spec:experiment_proto",
        "//pipeline/spec:files",
    ],
)

cc_library(
    name = "hub_cache",
    srcs = ["hub_cache.cc"],
    hdrs = ["hub_cache.h"],
    deps = [
        "//base/io:file",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "known_hashes",
    srcs = ["known_hashes.cc"],
    hdrs = ["known_hashes.h"],
    deps = [
        ":file_bytes",
        "//base:sha256",
        "//base:status",
        "//base/io:file",
        "//third_party:abseil",
    ],
)

cc_test(
    name = "known_hashes_test",
    size = "small",
    srcs = ["known_hashes_test.cc"],
    deps = [
        ":known_hashes",
        "//base/io:file",
        "//third_party:abseil",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "download",
    srcs = ["download.cc"],
    hdrs = ["download.h"],
    deps = [
        "//base:status",
        "//base/io:file",
        "//base/io:http",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "mapped_records",
    srcs = ["mapped_records.cc"],
    hdrs = ["mapped_records.h"],
    deps = [
        "//base:sha256",
        "//base/io:checked_chunks",
        "//base/io:mapped_file",
        "//pipeline/store",
        "//third_party:abseil",
    ],
)
