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
        "//pipeline/spec:experiment_proto",
    ],
)

cc_library(
    name = "name_pattern",
    hdrs = ["name_pattern.h"],
)

cc_library(
    name = "wire",
    hdrs = ["wire.h"],
)

cc_library(
    name = "phase",
    hdrs = ["phase.h"],
)

cc_library(
    name = "team",
    hdrs = ["team.h"],
)

cc_library(
    name = "shares",
    hdrs = ["shares.h"],
)

cc_library(
    name = "stop_rule",
    hdrs = ["stop_rule.h"],
    deps = [
        "//pipeline/spec:experiment_proto",
        "//pipeline/trace:curve_proto",
        "//pipeline/trace:validated",
    ],
)

cc_library(
    name = "update_rule",
    srcs = ["update_rule.cc"],
    hdrs = ["update_rule.h"],
    deps = [
        ":name_pattern",
        "//base:status",
        "//models:gradient",
        "//numerics:buffer",
        "//numerics:elementary",
        "//numerics:kernels",
        "//numerics:parallel",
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
        "//models:gradient",
        "//numerics:kernels",
        "//numerics:parallel",
    ],
)

cc_library(
    name = "model_state",
    srcs = ["model_state.cc"],
    hdrs = ["model_state.h"],
    deps = [
        ":state",
        "//base:status",
        "//models:learner",
    ],
)

cc_library(
    name = "trained_model",
    srcs = ["trained_model.cc"],
    hdrs = ["trained_model.h"],
    implementation_deps = [":arithmetic"],
    deps = [
        ":model_state",
        "//base:status",
        "//models:learner",
        "//pipeline/spec:experiment_proto",
    ],
)

cc_library(
    name = "shard_sum",
    srcs = ["shard_sum.cc"],
    hdrs = ["shard_sum.h"],
    deps = [
        ":phase",
        ":shares",
        ":team",
        ":wire",
        "//base:status",
        "//models:gradient",
        "//numerics:kernels",
    ],
)

cc_library(
    name = "example_shuffle",
    srcs = ["example_shuffle.cc"],
    hdrs = ["example_shuffle.h"],
    deps = [
        ":plan",
        "//numerics:random",
    ],
)

cc_library(
    name = "example_balancer",
    srcs = ["example_balancer.cc"],
    hdrs = ["example_balancer.h"],
    deps = [
        ":state",
        "//base:status",
        "//numerics:reduce",
        "//numerics/isa:routines",
        "//pipeline/spec:experiment_proto",
    ],
)

cc_library(
    name = "best_validation",
    srcs = ["best_validation.cc"],
    hdrs = ["best_validation.h"],
    deps = [
        "//pipeline/spec:experiment_proto",
        "//pipeline/trace:curve_proto",
    ],
)

cc_library(
    name = "validation",
    srcs = ["validation.cc"],
    hdrs = ["validation.h"],
    deps = [
        ":best_validation",
        ":plan",
        ":shares",
        ":team",
        ":wire",
        "//base:status",
        "//models:learner",
    ],
)

cc_library(
    name = "arithmetic",
    hdrs = ["arithmetic.h"],
    deps = [
        "//models:learner",
        "//pipeline/spec:native",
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

# The interface alone, which needs no LibTorch.
cc_library(
    name = "trainer_api",
    hdrs = ["trainer.h"],
    deps = [
        ":phase",
        ":plan",
        ":stop_rule",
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
    implementation_deps = [":arithmetic"],
    deps = [
        ":best_validation",
        ":example_balancer",
        ":example_shuffle",
        ":metrics_csv",
        ":model_state",
        ":name_pattern",
        ":shard_sum",
        ":state",
        ":trainer_api",
        ":update_rule",
        ":validation",
        "//base:status",
        "//models:learner",
        "//numerics:buffer",
        "//numerics:parallel",
    ],
)

cc_library(
    name = "sample",
    srcs = ["sample.cc"],
    hdrs = ["sample.h"],
    deps = [
        ":trained_model",
        "//base:png",
        "//base:status",
        "//models:learner",
        "//numerics:elementary",
        "//numerics:random",
        "//pipeline/spec:experiment_proto",
    ],
)

cc_test(
    name = "trainer_test",
    srcs = [
        "example_balancer_test.cc",
        "shard_sum_test.cc",
        "trainer_test.cc",
    ],
    deps = [
        ":example_balancer",
        ":example_shuffle",
        ":sample",
        ":shard_sum",
        ":state",
        ":trainer",
        "//base:registry",
        "//data:generated_text",
        "//models:gpt",
        "//numerics:random",
        "//pipeline/spec",
        "//third_party:gtest",
    ],
)
