load("@rules_cc//cc:defs.bzl", "cc_library")
load("//numerics/cuda:cuda.bzl", "cuda_ptx")

package(default_visibility = ["//numerics/cuda:__subpackages__"])

cc_library(
    name = "arguments",
    hdrs = ["arguments.h"],
    deps = [
        "//numerics:kernel_operands",
        "//numerics/cuda:exact_operands",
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
        "//numerics:elementary_formulas",
        "//numerics/isa:formulas",
        "//numerics/isa:philox",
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
