load("@bazel_skylib//rules:common_settings.bzl", "bool_flag")
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("@verbatim_data//:index.bzl", "DATA_DIR", "WITHOUT_DATA")
load("//:defs.bzl", "verbatim_golden_test")
load("//experiments:catalogue.bzl", "EXPERIMENTS", "WITHOUT_GOLDEN")
load("//tools:proto.bzl", "verbatim_proto_library")

bool_flag(
    name = "nightly",
    build_setting_default = False,
)

config_setting(
    name = "is_nightly",
    flag_values = {":nightly": "true"},
)

# No platform has this, so Bazel skips what asks for it.
constraint_setting(name = "data_files")

constraint_value(
    name = "needs_data_files",
    constraint_setting = ":data_files",
)

DATA_ENV = {"VERBATIM_DATA_DIR": DATA_DIR.replace("$", "$$")}

GOLDEN_ENV = {"VERBATIM_WITHOUT_GOLDEN": " %s " % " ".join(WITHOUT_GOLDEN)}

# Without its data a golden is reported as SKIPPED, except that at night it runs and fails.
NEEDS = {name: select({
    ":is_nightly": [],
    "//conditions:default": [":needs_data_files"] if name in WITHOUT_DATA else [],
}) for name in EXPERIMENTS}

[verbatim_golden_test(
    name = name,
    data_dir = DATA_DIR,
    experiment = "//experiments:" + name,
    target_compatible_with = NEEDS[name],
) for name in EXPERIMENTS if name not in WITHOUT_GOLDEN]

filegroup(
    name = "goldens",
    srcs = glob(["*.textproto"]),
    visibility = ["//:above_experiments"],
)

# A file in native/ enrols its experiment.
[cc_test(
    name = name + "_native",
    data = [
        name + ".textproto",
        "native/%s.textproto" % name,
    ],
    env = DATA_ENV,
    target_compatible_with = NEEDS[name],
    deps = [
        ":native_golden_test",
        "//experiments:%s_spec" % name,
    ],
) for name in EXPERIMENTS if glob(
    ["native/%s.textproto" % name],
    allow_empty = True,
)]

cc_library(
    name = "fresh_run",
    srcs = ["fresh_run.cc"],
    hdrs = ["fresh_run.h"],
    visibility = ["//:above_experiments"],
    deps = [
        "//base:safetensors",
        "//base:sha256",
        "//base:status",
        "//base/io:file",
        "//pipeline/catalogue",
        "//pipeline/fetch:prepare",
        "//pipeline/result:manifest",
        "//pipeline/spec",
        "//pipeline/store",
        "//pipeline/train:trainer",
    ],
)

cc_library(
    name = "check",
    srcs = ["check.cc"],
    hdrs = ["check.h"],
    visibility = ["//:above_experiments"],
    deps = [
        ":fresh_run",
        "//pipeline/spec:identity",
        "//pipeline/trace",
        "//pipeline/trace:compare",
        "//pipeline/trace:replay",
    ],
)

cc_library(
    name = "golden_test",
    testonly = True,
    srcs = ["golden_test.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":check",
        "//third_party:gtest",
    ],
    alwayslink = True,
)

cc_test(
    name = "pins",
    srcs = ["pins_test.cc"],
    env = select({
        ":is_nightly": DATA_ENV | {"VERBATIM_NIGHTLY": "1"},
        "//conditions:default": DATA_ENV | {"VERBATIM_WITHOUT_DATA": " %s " % " ".join(WITHOUT_DATA)},
    }),
    deps = [
        ":check",
        "//experiments:catalogue",
        "//experiments:pins",
        "//third_party:gtest",
    ],
)

cc_test(
    name = "invariance",
    timeout = "long",
    srcs = ["invariance_test.cc"],
    data = [
        ":goldens",
        "//experiments:specs",
    ],
    env = GOLDEN_ENV,
    shard_count = 2,
    deps = [
        ":check",
        "//experiments:catalogue",
        "//numerics:buffer",
        "//numerics:runtime",
        "//pipeline/data_summary:baselines",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "recorder",
    srcs = ["record.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":fresh_run",
        "//pipeline/trace",
        "//pipeline/trace:compare",
    ],
    alwayslink = True,
)

cc_binary(
    name = "record",
    env = DATA_ENV | GOLDEN_ENV,
    deps = [
        ":recorder",
        "//experiments:catalogue",
    ],
)

verbatim_proto_library(
    name = "native_golden_proto",
    src = "native_golden.proto",
)

cc_library(
    name = "native_golden",
    srcs = ["native_golden.cc"],
    hdrs = ["native_golden.h"],
    deps = [
        ":fresh_run",
        ":native_golden_proto",
        "//base:status",
        "//base/io:file",
        "//pipeline/device",
        "//pipeline/spec:identity",
        "//pipeline/spec:textproto",
        "//pipeline/trace",
    ],
)

cc_library(
    name = "native_golden_test",
    testonly = True,
    srcs = ["native_golden_test.cc"],
    deps = [
        ":check",
        ":native_golden",
        "//third_party:gtest",
    ],
    alwayslink = True,
)

cc_test(
    name = "native_minis",
    srcs = ["native_minis_test.cc"],
    data = [":goldens"],
    deps = [
        ":check",
        ":native_golden",
        "//experiments:catalogue",
        "//numerics:runtime",
        "//numerics/torch:simulated_gpu",
        "//third_party:gtest",
    ],
)

cc_test(
    name = "gpu_minis",
    timeout = "long",
    srcs = ["gpu_minis_test.cc"],
    data = [":goldens"],
    features = ["libtorch_headers"],
    shard_count = 2,
    deps = [
        ":check",
        "//experiments:catalogue",
        "//numerics/cuda/testing:fake_driver",
        "//numerics/torch:placement",
        "//third_party:gtest",
    ],
)

cc_binary(
    name = "record_native",
    srcs = ["record_native.cc"],
    env = DATA_ENV,
    deps = [
        ":check",
        ":native_golden",
        "//experiments:catalogue",
        "//numerics:runtime",
        "//pipeline/device:ask_child",
    ],
)
