load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:code_digest.bzl", "verbatim_component")
load("//tools:proto.bzl", "verbatim_proto_library")

package(default_visibility = ["//:above_pipeline"])

verbatim_proto_library(
    name = "run_info_proto",
    src = "run_info.proto",
    deps = [
        "//pipeline/measure:energy_proto",
        "//pipeline/measure:profile_proto",
        "//pipeline/spec:experiment_proto",
        "//pipeline/trace:curve_proto",
    ],
)

cc_library(
    name = "run_records",
    srcs = ["run_records.cc"],
    hdrs = ["run_records.h"],
    implementation_deps = ["//pipeline/spec:published"],
    visibility = ["//tests/robustness:__pkg__"],
    deps = [
        ":run_info_proto",
        "//base:sha256",
        "//base:status",
        "//pipeline/result:manifest",
        "//pipeline/store",
        "//pipeline/store:local_store",
        "//pipeline/train:stop_rule",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "stored_runs",
    srcs = ["stored_runs.cc"],
    hdrs = ["stored_runs.h"],
    deps = [
        ":run_info_proto",
        ":run_records",
        "//base:status",
        "//pipeline/result:manifest",
        "//pipeline/store",
        "//pipeline/store:ledger",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "checkpointer",
    srcs = ["checkpointer.cc"],
    hdrs = ["checkpointer.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":run_info_proto",
        ":run_records",
        "//base:safetensors",
        "//base:status",
        "//pipeline/result:manifest",
        "//pipeline/store",
        "//pipeline/train:trainer_api",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "meter",
    hdrs = ["meter.h"],
    deps = [
        ":run_info_proto",
        "//pipeline/train:phase",
        "//pipeline/train:team",
    ],
)

cc_library(
    name = "orders",
    srcs = ["orders.cc"],
    hdrs = ["orders.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//base:array",
        "//base:safetensors",
        "//pipeline/train:team",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "own_sources",
    srcs = ["own_sources.cc"],
    hdrs = ["own_sources.h"],
    deps = [
        "//base:code_digest",
        "//base:extension",
        "//base:status",
        "//pipeline/spec:experiment_proto",
        "//third_party:abseil",
    ],
)

verbatim_component(
    name = "runner",
    srcs = [
        "device_use.h",
        "follower.cc",
        "leader.cc",
        "leader.h",
        "leg.cc",
        "leg.h",
        "runner.cc",
        "sound_choice.cc",
        "sound_choice.h",
        "start_from.cc",
        "start_from.h",
    ],
    hdrs = [
        "follower.h",
        "runner.h",
    ],
    part = "core",
    deps = [
        ":checkpointer",
        ":meter",
        ":orders",
        ":own_sources",
        ":run_info_proto",
        ":run_records",
        ":stored_runs",
        "//base:code_digest",
        "//base:extension",
        "//base:safetensors",
        "//base:sha256",
        "//base:status",
        "//data:chance",
        "//data:copies",
        "//data:dataset",
        "//data:splits",
        "//models:learner",
        "//numerics/cuda:gpu",
        "//numerics/torch:device",
        "//pipeline/device",
        "//pipeline/fetch:prepare",
        "//pipeline/fetch:sources",
        "//pipeline/measure:phase_timer",
        "//pipeline/measure:profile_proto",
        "//pipeline/result:manifest",
        "//pipeline/spec:experiment_proto",
        "//pipeline/spec:identity",
        "//pipeline/spec:native",
        "//pipeline/store",
        "//pipeline/store:ledger",
        "//pipeline/team:group",
        "//pipeline/train:best_validation",
        "//pipeline/train:name_pattern",
        "//pipeline/train:shares",
        "//pipeline/train:trainer",
        "//third_party:abseil",
    ],
)

cc_test(
    name = "runner_test",
    size = "small",
    srcs = ["runner_test.cc"],
    deps = [
        ":run_records",
        ":runner",
        ":stored_runs",
        "//base:code_digest",
        "//base:registry",
        "//base:safetensors",
        "//base:sha256",
        "//base/io:test_server",
        "//base/io:test_support",
        "//data:generated_text",
        "//data:generated_text_proto",
        "//data:text_proto",
        "//models:gpt",
        "//pipeline/result:manifest",
        "//pipeline/spec:test_spec",
        "//pipeline/store:maintenance",
        "//third_party:gtest",
    ],
)
