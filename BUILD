load("@rules_cc//cc:defs.bzl", "cc_binary")

exports_files([".clang-tidy"])

cc_binary(
    name = "verbatim",
    visibility = ["//visibility:public"],
    deps = [
        "//data:readers",
        "//data/table",
        "//data/tokens",
        "//experiments:catalogue",
        "//experiments:pins",
        "//pipeline/cli:main",
        "//tools:stamp",
    ],
)

# Dependencies point one way: base <- numerics <- data <- models <- pipeline <- experiments.
# Each layer is visible to its own packages and to the layers above it.

package_group(
    name = "above_experiments",
    packages = [
        "//",
        "//bench/...",
        "//experiments/...",
        "//golden/...",
        "//tests/...",
        "//tools/...",
    ],
)

package_group(
    name = "above_pipeline",
    includes = [":above_experiments"],
    packages = ["//pipeline/..."],
)

package_group(
    name = "above_models",
    includes = [":above_pipeline"],
    packages = ["//models/..."],
)

package_group(
    name = "above_data",
    includes = [":above_models"],
    packages = ["//data/..."],
)

package_group(
    name = "above_numerics",
    includes = [":above_data"],
    packages = ["//numerics/..."],
)
