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
    implementation_deps = ["//base/io:url"],
    deps = [
        "//pipeline/report:text",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "outputs",
    srcs = ["outputs.cc"],
    hdrs = ["outputs.h"],
    deps = [
        "//base:status",
        "//base/io:file",
        "//base/io:partial_files",
        "//pipeline/result:manifest",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "workers",
    srcs = ["workers.cc"],
    hdrs = ["workers.h"],
    implementation_deps = ["//pipeline/team:shared_memory"],
    deps = [
        ":arguments",
        ":console",
        "//base:status",
        "//numerics:runtime",
        "//pipeline/run:runner",
        "//pipeline/team:local_ranks",
        "//pipeline/team:mpi_group",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "model_summary",
    hdrs = ["model_summary.h"],
    visibility = ["//visibility:public"],
    deps = ["//base:registry"],
)

cc_library(
    name = "energy_flags",
    srcs = ["energy_flags.cc"],
    hdrs = ["energy_flags.h"],
    implementation_deps = ["//base/io:partial_files"],
    deps = [
        ":arguments",
        ":console",
        "//base:status",
        "//base/io:file",
        "//pipeline/energy:energy_meter",
        "//pipeline/energy:power_profile",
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
        ":energy_flags",
        ":workers",
        "//base:status",
        "//base/io:file",
        "//numerics:runtime",
        "//pipeline/catalogue",
        "//pipeline/device",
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
        "//pipeline/trace:validated",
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
        "//pipeline/spec:native",
        "//pipeline/trace",
        "//pipeline/trace:closeness",
        "//pipeline/trace:compare",
        "//pipeline/trace:trace_proto",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "subject",
    srcs = ["subject.cc"],
    hdrs = ["subject.h"],
    implementation_deps = [
        "//base/io:url",
        "//pipeline/sweep:design",
    ],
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
        "//pipeline/run:own_sources",
        "//pipeline/run:run_info_proto",
        "//pipeline/run:runner",
        "//pipeline/run:stored_runs",
        "//pipeline/spec",
        "//pipeline/spec:experiment_proto",
        "//pipeline/spec:identity",
        "//pipeline/trace",
        "//pipeline/trace:closeness",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "sweep_subject",
    srcs = ["sweep_subject.cc"],
    hdrs = ["sweep_subject.h"],
    deps = [
        ":console",
        ":invocation",
        ":subject",
        "//base:status",
        "//base/io:file",
        "//pipeline/catalogue",
        "//pipeline/fetch:own_files",
        "//pipeline/spec",
        "//pipeline/spec:identity",
        "//pipeline/spec:native",
        "//pipeline/sweep:design",
        "//pipeline/sweep:point",
        "//pipeline/sweep:results",
        "//pipeline/sweep:sweep_proto",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "sweep_training",
    srcs = ["sweep_training.cc"],
    hdrs = ["sweep_training.h"],
    implementation_deps = ["//pipeline/team:shared_memory"],
    deps = [
        ":console",
        ":energy_flags",
        ":invocation",
        ":progress",
        ":sweep_subject",
        "//base:status",
        "//numerics:runtime",
        "//pipeline/spec:native",
        "//pipeline/sweep:point",
        "//pipeline/sweep:processes",
        "//pipeline/sweep:sweep_proto",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "report_samples",
    srcs = ["report_samples.cc"],
    hdrs = ["report_samples.h"],
    deps = [
        ":invocation",
        ":subject",
        "//base:safetensors",
        "//base:status",
        "//pipeline/fetch:prepare",
        "//pipeline/page",
        "//pipeline/train:sample",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "report_content",
    srcs = ["report_content.cc"],
    hdrs = ["report_content.h"],
    deps = [
        ":invocation",
        ":report_samples",
        ":sweep_subject",
        "//base:status",
        "//base/io:file",
        "//pipeline/catalogue",
        "//pipeline/page",
        "//pipeline/page:charts",
        "//pipeline/report:text",
        "//pipeline/sweep:point",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "commands",
    srcs = [
        "data_show.cc",
        "diff.cc",
        "eval.cc",
        "follow.cc",
        "init.cc",
        "inspect.cc",
        "parents.cc",
        "parents.h",
        "publish.cc",
        "report.cc",
        "run.cc",
        "sample.cc",
        "sweep.cc",
        "sweep_verify.cc",
        "upkeep.cc",
        "verify.cc",
    ],
    hdrs = ["commands.h"],
    deps = [
        ":console",
        ":energy_flags",
        ":invocation",
        ":model_summary",
        ":outputs",
        ":pins",
        ":progress",
        ":report_content",
        ":subject",
        ":sweep_subject",
        ":sweep_training",
        "//base:extension",
        "//base:safetensors",
        "//base:sha256",
        "//base:status",
        "//base/io:file",
        "//base/io:url",
        "//data:new_examples",
        "//pipeline/bundle",
        "//pipeline/catalogue",
        "//pipeline/data_summary",
        "//pipeline/eval:new_files",
        "//pipeline/eval:score",
        "//pipeline/fetch:prepare",
        "//pipeline/fetch:sources",
        "//pipeline/init",
        "//pipeline/measure:timeline",
        "//pipeline/page",
        "//pipeline/page:charts",
        "//pipeline/report:citation",
        "//pipeline/report:difference",
        "//pipeline/report:run_report",
        "//pipeline/report:text",
        "//pipeline/result:manifest",
        "//pipeline/run:runner",
        "//pipeline/spec",
        "//pipeline/spec:native",
        "//pipeline/spec:published",
        "//pipeline/spec:schema",
        "//pipeline/store:maintenance",
        "//pipeline/sweep:design",
        "//pipeline/sweep:point",
        "//pipeline/sweep:results",
        "//pipeline/sweep:summary",
        "//pipeline/team:local_ranks",
        "//pipeline/tensorboard:logged_run",
        "//pipeline/trace",
        "//pipeline/trace:closeness",
        "//pipeline/trace:compare",
        "//pipeline/trace:replay",
        "//pipeline/trace:thin",
        "//pipeline/train:sample",
        "//pipeline/train:shares",
        "//pipeline/train:trained_model",
        "//third_party:abseil",
    ],
)

# Linked with experiments, it is the program.
cc_library(
    name = "main",
    srcs = ["main.cc"],
    implementation_deps = ["//pipeline/team:shared_memory"],
    visibility = ["//visibility:public"],
    deps = [
        ":arguments",
        ":commands",
        ":console",
        ":invocation",
        ":workers",
        "//base:status",
        "//base/io:file",
        "//numerics:runtime",
        "//pipeline/catalogue",
        "//pipeline/energy:power_limits",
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
