load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "arguments",
    srcs = ["arguments.cc"],
    hdrs = ["arguments.h"],
    deps = [
        "//base:status",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "console",
    srcs = ["console.cc"],
    hdrs = ["console.h"],
    deps = [
        "//pipeline/report:text",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "invocation",
    srcs = ["invocation.cc"],
    hdrs = ["invocation.h"],
    deps = [
        ":arguments",
        ":console",
        "//base:status",
        "//base/io:file",
        "//numerics:runtime",
        "//pipeline/catalogue",
        "//pipeline/fetch:sources",
        "//pipeline/report:text",
        "//pipeline/run:runner",
        "//pipeline/store",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "progress",
    srcs = ["progress.cc"],
    hdrs = ["progress.h"],
    deps = [
        ":console",
        "//pipeline/report:curve",
        "//pipeline/report:text",
        "//pipeline/run:runner",
        "//pipeline/train:trainer_api",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "pins",
    srcs = ["pins.cc"],
    hdrs = ["pins.h"],
    deps = [
        "//base:sha256",
        "//base:status",
        "//base/io:file",
        "//pipeline/catalogue",
        "//pipeline/report:text",
        "//pipeline/trace",
        "//pipeline/trace:compare",
        "//pipeline/trace:trace_proto",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "subject",
    srcs = ["subject.cc"],
    hdrs = ["subject.h"],
    deps = [
        ":invocation",
        ":pins",
        "//base:status",
        "//base/io:file",
        "//pipeline/bundle",
        "//pipeline/catalogue",
        "//pipeline/fetch:own_files",
        "//pipeline/fetch:prepare",
        "//pipeline/report:text",
        "//pipeline/run:run_info_proto",
        "//pipeline/run:runner",
        "//pipeline/run:stored_runs",
        "//pipeline/spec",
        "//pipeline/spec:experiment_proto",
        "//pipeline/spec:identity",
        "//pipeline/trace",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "commands",
    srcs = [
        "data_show.cc",
        "diff.cc",
        "inspect.cc",
        "publish.cc",
        "run.cc",
        "sample.cc",
        "upkeep.cc",
        "verify.cc",
    ],
    hdrs = ["commands.h"],
    deps = [
        ":console",
        ":invocation",
        ":pins",
        ":progress",
        ":subject",
        "//base:extension",
        "//base:safetensors",
        "//base:sha256",
        "//base:status",
        "//base/io:file",
        "//pipeline/bundle",
        "//pipeline/catalogue",
        "//pipeline/data_summary",
        "//pipeline/fetch:prepare",
        "//pipeline/fetch:sources",
        "//pipeline/report:citation",
        "//pipeline/report:difference",
        "//pipeline/report:run_report",
        "//pipeline/report:text",
        "//pipeline/result:manifest",
        "//pipeline/run:runner",
        "//pipeline/spec",
        "//pipeline/store:maintenance",
        "//pipeline/trace",
        "//pipeline/trace:compare",
        "//pipeline/trace:replay",
        "//pipeline/trace:thin",
        "//pipeline/train:sample",
        "//third_party:abseil",
    ],
)

# Linked with experiments, it is the program.
cc_library(
    name = "main",
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":arguments",
        ":commands",
        ":console",
        ":invocation",
        "//base:status",
        "//base/io:file",
        "//numerics:runtime",
        "//pipeline/catalogue",
        "//pipeline/report:text",
        "//third_party:abseil",
    ],
    alwayslink = True,
)

cc_test(
    name = "arguments_test",
    size = "small",
    srcs = ["arguments_test.cc"],
    deps = [
        ":arguments",
        "//third_party:gtest",
    ],
)
