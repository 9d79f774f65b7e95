load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("//numerics/cuda:cuda.bzl", "CUDA_PREFIX", "cuda_ptx")
load("//tools:layers.bzl", "later_packages")

package(
    default_testonly = True,
    default_visibility = later_packages(),
    features = ["-precompiled_header"],
)

# A program finds it through LD_LIBRARY_PATH.
cc_binary(
    name = "libcuda.so.1",
    srcs = [
        "fake_driver.cc",
        "fake_driver.h",
        "shim.cc",
        "shim.h",
        "shim_kernels.cc",
    ],
    copts = [
        # Kernels read floats four at a time.
        "-fno-strict-aliasing",
        "-mfma",
    ],
    linkopts = ["-Wl,-soname,libcuda.so.1"],
    linkshared = True,
    deps = [
        "//numerics/cuda:cuda_h",
        "//numerics/cuda/kernels:sources",
    ],
)

# A test that links this has the fake in place of any real driver.
cc_library(
    name = "fake_driver",
    srcs = [
        "libcuda.so.1",
        "linked.cc",
    ],
    hdrs = ["fake_driver.h"],
    alwayslink = True,
)

cc_test(
    name = "gpu_test",
    srcs = ["gpu_test.cc"],
    deps = [
        ":fake_driver",
        "//numerics:kernel_cases",
        "//numerics/cuda:check",
        "//numerics/cuda:gpu",
        "//numerics/cuda:gpu_kernels",
        "//numerics/cuda/kernels:arguments",
        "//third_party:gtest",
    ],
)

PLANTED_FAULTS = {
    "approximate": {"--prec-div": "false"},
    "contracted": {"--fmad": "true"},
    "flushing": {"--ftz": "true"},
    "innocent": {},
    "with_library_calls": {"--define-macro": "WITH_LIBRARY_CALLS"},
}

[cuda_ptx(
    name = name,
    srcs = ["planted_fault.cu"],
    options = options,
) for name, options in PLANTED_FAULTS.items()]

cc_test(
    name = "ptx_test",
    size = "small",
    srcs = ["ptx_test.cc"],
    data = PLANTED_FAULTS.keys(),
    deps = [
        "//numerics/cuda:ptx",
        "//third_party:gtest",
    ],
)

sh_test(
    name = "spills_test",
    srcs = ["spills_test.sh"],
    args = [CUDA_PREFIX + "/bin/ptxas"],
    data = ["//numerics/cuda/kernels:ptx"],
)
