load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("@verbatim_cpu//:environment.bzl", "PREFIX")
load("//tools:layers.bzl", "later_packages")
load("//tools:proto.bzl", "verbatim_proto_library")
load("//tools/fuzz:fuzz.bzl", "verbatim_fuzz_test")

package(default_visibility = later_packages())

cc_library(
    name = "record",
    srcs = ["record.cc"],
    hdrs = ["record.h"],
    deps = [
        "//base:sha256",
        "//base:status",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "cache",
    hdrs = ["cache.h"],
    deps = [
        ":record",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "blob",
    srcs = ["blob.cc"],
    hdrs = ["blob.h"],
    deps = [
        ":record",
        "//base:sha256",
        "//base:status",
        "//base/io:file",
        "//third_party:abseil",
        "//third_party:zstd",
    ],
)

cc_library(
    name = "local_store",
    srcs = ["local_store.cc"],
    hdrs = ["local_store.h"],
    deps = [
        ":blob",
        ":cache",
        ":record",
        "//base:sha256",
        "//base:status",
        "//base/io:file",
        "//base/io:lock",
        "//base/io:mapped_file",
        "//third_party:abseil",
    ],
)

verbatim_proto_library(
    name = "action_result_proto",
    src = "action_result.proto",
)

cc_library(
    name = "remote_cache",
    srcs = ["remote_cache.cc"],
    hdrs = ["remote_cache.h"],
    deps = [
        ":action_result_proto",
        ":cache",
        ":record",
        "//base:sha256",
        "//base:status",
        "//base/io:http",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "store",
    srcs = ["store.cc"],
    hdrs = ["store.h"],
    deps = [
        ":cache",
        ":local_store",
        ":record",
        ":remote_cache",
        "//base:status",
        "//base/io:file",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "ledger",
    srcs = ["ledger.cc"],
    hdrs = ["ledger.h"],
    deps = [
        ":local_store",
        "//base:sha256",
        "//base:status",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "maintenance",
    srcs = ["maintenance.cc"],
    hdrs = ["maintenance.h"],
    deps = [
        ":ledger",
        ":local_store",
        ":record",
        "//base:status",
        "//base/io:file",
        "//base/io:lock",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "cache_conformance",
    testonly = True,
    srcs = ["cache_conformance.cc"],
    hdrs = ["cache_conformance.h"],
    deps = [
        ":cache",
        "//base:sha256",
        "//base/io:file",
        "//base/io:test_support",
        "//third_party:gtest",
    ],
    alwayslink = True,
)

cc_test(
    name = "local_store_test",
    size = "small",
    srcs = ["local_store_test.cc"],
    deps = [
        ":cache_conformance",
        ":ledger",
        ":local_store",
        ":maintenance",
        "//base:sha256",
        "//base/io:test_support",
        "//third_party:gtest",
    ],
)

cc_test(
    name = "remote_cache_test",
    size = "small",
    srcs = ["remote_cache_test.cc"],
    deps = [
        ":cache_conformance",
        ":remote_cache",
        ":store",
        "//base:sha256",
        "//base/io:test_server",
        "//base/io:test_support",
        "//third_party:gtest",
    ],
)

verbatim_fuzz_test(
    name = "record_fuzz",
    srcs = ["record_fuzz.cc"],
    deps = [
        ":record",
        "//base:sha256",
        "//third_party:abseil",
    ],
)

verbatim_fuzz_test(
    name = "action_result_fuzz",
    srcs = ["action_result_fuzz.cc"],
    deps = [
        ":record",
        ":remote_cache",
        "//base:sha256",
        "//third_party:abseil",
    ],
)

verbatim_fuzz_test(
    name = "blob_fuzz",
    srcs = ["blob_fuzz.cc"],
    runs = 5000,
    deps = [
        ":blob",
        "//base:sha256",
        "//base:status",
        "//third_party:abseil",
    ],
)

cc_test(
    name = "nginx_test",
    size = "small",
    srcs = ["nginx_test.cc"],
    env = {"OPENSSL": PREFIX + "/bin/openssl"},
    env_inherit = ["VERBATIM_NGINX"],
    tags = ["manual"],
    deps = [
        ":cache_conformance",
        ":remote_cache",
        "//base/io:http",
        "//base/io:test_server",
        "//base/io:test_support",
        "//third_party:gtest",
    ],
)
