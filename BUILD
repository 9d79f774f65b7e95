# Dependencies point one way: base <- numerics <- data <- models <- pipeline <- experiments.
# Each layer is visible to its own packages and to the layers above it.

package_group(
    name = "above_pipeline",
    packages = [
        "//",
        "//bench/...",
        "//experiments/...",
        "//golden/...",
        "//pipeline/...",
        "//tests/...",
        "//tools/...",
    ],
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
