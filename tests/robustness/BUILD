load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools/fuzz:fuzz.bzl", "verbatim_fuzz_test")

verbatim_fuzz_test(
    name = "safetensors_fuzz",
    srcs = ["safetensors_fuzz.cc"],
    deps = [
        "//base:array",
        "//base:safetensors",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "faults",
    testonly = True,
    srcs = ["faults.cc"],
    hdrs = ["faults.h"],
    linkopts = ["-Wl,--wrap=write,--wrap=fsync,--wrap=rename,--wrap=unlink"],
    alwayslink = True,
)

cc_library(
    name = "fixture",
    testonly = True,
    hdrs = ["fixture.h"],
    data = ["//experiments:nanogpt_12m_mini.textproto"],
    deps = [
        "//base:sha256",
        "//base/io:test_support",
        "//data/text:generated_text",
        "//models/families:gpt",
        "//numerics:runtime",
        "//pipeline/run:manifest",
        "//pipeline/run:runner",
        "//pipeline/spec",
        "//pipeline/store",
        "//pipeline/store:maintenance",
        "//third_party:abseil",
    ],
)

cc_test(
    name = "disk_test",
    size = "medium",
    srcs = ["disk_test.cc"],
    linkstatic = True,
    deps = [
        ":faults",
        ":fixture",
        "//pipeline/run:run_records",
        "//third_party:gtest",
    ],
)

cc_test(
    name = "process_test",
    size = "medium",
    srcs = ["process_test.cc"],
    linkopts = ["-lrt"],
    linkstatic = True,
    deps = [
        ":faults",
        ":fixture",
        "//pipeline/run:stored_runs",
        "//third_party:gtest",
    ],
)

cc_test(
    name = "stale_data_test",
    srcs = ["stale_data_test.cc"],
    deps = [
        "//base:sha256",
        "//base/io:test_support",
        "//data:test_support",
        "//experiments:catalogue",
        "//pipeline/fetch:prepare",
        "//pipeline/spec",
        "//pipeline/spec:identity",
        "//pipeline/store",
        "//third_party:gtest",
    ],
)

cc_test(
    name = "mapped_data_test",
    srcs = ["mapped_data_test.cc"],
    deps = [
        ":fixture",
        "//data/text",
        "//pipeline/fetch:prepare",
        "//third_party:gtest",
    ],
)
