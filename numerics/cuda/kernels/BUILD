load("@rules_cc//cc:defs.bzl", "cc_library")
load("//numerics/cuda:cuda.bzl", "cuda_ptx")
load("//tools:layers.bzl", "later_packages")

package(default_visibility = later_packages())

cc_library(
    name = "arguments",
    hdrs = [
        "arguments.h",
        "exact_operands.h",
    ],
    deps = [
        "//numerics:kernel_operands",
        "//numerics:mapping",
        "//numerics:matrix",
    ],
)

cc_library(
    name = "headers",
    hdrs = [
        "pixel.h",
        "prelude.h",
        "product_tile.h",
    ],
    deps = [
        ":arguments",
        "//numerics:distributions",
        "//numerics:divide_up",
        "//numerics:elementary_formulas",
        "//numerics:inline",
        "//numerics:philox",
        "//numerics/isa:formulas",
    ],
)

cuda_ptx(
    name = "ptx",
    srcs = glob(["*.cu"]),
    deps = [":headers"],
)

# For the shim, which includes them.
cc_library(
    name = "sources",
    testonly = True,
    textual_hdrs = glob(["*.cu"]),
    deps = [":headers"],
)
