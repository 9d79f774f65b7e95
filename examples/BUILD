load("@verbatim//:defs.bzl", "verbatim_experiment", "verbatim_goldens", "verbatim_model", "verbatim_program")

package(default_visibility = ["//visibility:public"])

verbatim_model(
    name = "energy",
    srcs = [
        "energy.cc",
        "hypot.cc",
    ],
    extension = "my_models.energy",
    features = ["libtorch_headers"],
    proto = "energy.proto",
)

# bazel run :energy_shapes
verbatim_experiment(
    name = "energy_shapes",
    deps = [
        ":energy",
        "@verbatim//:generated_images",
    ],
)

# bazel test :energy_shapes_golden; bazel run :record
verbatim_goldens(
    name = "record",
    experiments = [":energy_shapes"],
)

# Every command, for these experiments. "@verbatim//:shipped" in `deps` adds Verbatim's own.
verbatim_program(
    name = "verbatim",
    experiments = [":energy_shapes"],
)
