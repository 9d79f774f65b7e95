load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:above_pipeline"])

cc_library(
    name = "plan",
    srcs = ["plan.cc"],
    hdrs = ["plan.h"],
    deps = [
        "//base:status",
        "//data:dataset",
        "//numerics:elementary",
        "//numerics:random",
        "//pipeline/spec:experiment_proto",
    ],
)

cc_library(
    name = "update_rule",
    srcs = ["update_rule.cc"],
    hdrs = ["update_rule.h"],
    deps = [
        "//models:learner",
        "//numerics:buffer",
        "//numerics:elementary",
        "//numerics:parallel",
        "//numerics:reduce",
        "//numerics/isa:routines",
        "//pipeline/spec:experiment_proto",
    ],
)

cc_library(
    name = "state",
    srcs = ["state.cc"],
    hdrs = ["state.h"],
    deps = [
        "//base:array",
        "//base:sha256",
        "//base:status",
        "//models:learner",
        "//numerics:parallel",
    ],
)

cc_library(
    name = "metrics_csv",
    srcs = ["metrics_csv.cc"],
    hdrs = ["metrics_csv.h"],
    deps = [
        ":plan",
        "//pipeline/trace:curve_proto",
    ],
)

cc_library(
    name = "phase",
    hdrs = ["phase.h"],
)

cc_library(
    name = "team",
    hdrs = ["team.h"],
)

# The interface alone, which needs no LibTorch.
cc_library(
    name = "trainer_api",
    hdrs = ["trainer.h"],
    deps = [
        ":phase",
        ":plan",
        ":team",
        "//base:array",
        "//data:dataset",
        "//pipeline/spec:experiment_proto",
        "//pipeline/trace:curve_proto",
    ],
)

cc_library(
    name = "trainer",
    srcs = ["trainer.cc"],
    hdrs = ["trainer.h"],
    deps = [
        ":metrics_csv",
        ":state",
        ":trainer_api",
        ":update_rule",
        "//base:status",
        "//models:learner",
        "//numerics:parallel",
        "//numerics/isa:routines",
    ],
)

cc_library(
    name = "sample",
    srcs = ["sample.cc"],
    hdrs = ["sample.h"],
    deps = [
        ":state",
        "//base:status",
        "//models:learner",
        "//numerics:elementary",
        "//numerics:random",
        "//pipeline/spec:experiment_proto",
    ],
)

cc_test(
    name = "trainer_test",
    srcs = ["trainer_test.cc"],
    deps = [
        ":sample",
        ":trainer",
        "//base:registry",
        "//data:generated_text",
        "//models:gpt",
        "//pipeline/spec",
        "//third_party:gtest",
    ],
)
