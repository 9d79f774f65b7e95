load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools:layers.bzl", "later_packages")
load(":cuda.bzl", "CUDA_PREFIX", "string_literals")

package(
    default_visibility = later_packages(),
    features = ["-precompiled_header"],
)

# Only this header of the CUDA toolkit reaches the host's code.
genrule(
    name = "copy_cuda_h",
    outs = ["cuda.h"],
    cmd = "{ echo '#pragma GCC system_header'; cat '%s/targets/x86_64-linux/include/cuda.h'; } >$@" % CUDA_PREFIX,
)

cc_library(
    name = "cuda_h",
    hdrs = ["cuda.h"],
    visibility = [":__subpackages__"],
)

string_literals(
    name = "embed_ptx",
    srcs = ["//numerics/cuda/kernels:ptx"],
    out = "ptx.cc",
    after = "}; std::span<const char* const> verbatim::numerics::cuda::PtxModules() { return kModules; }",
    before = '#include "numerics/cuda/ptx.h"\nconstexpr const char* kModules[] = {',
)

cc_library(
    name = "ptx",
    srcs = ["ptx.cc"],
    hdrs = ["ptx.h"],
)

cc_library(
    name = "gpu",
    srcs = [
        "driver.cc",
        "driver.h",
        "gpu.cc",
    ],
    hdrs = ["gpu.h"],
    implementation_deps = [
        ":cuda_h",
        ":ptx",
    ],
    linkopts = ["-ldl"],
)

cc_library(
    name = "exact",
    srcs = ["exact.cc"],
    hdrs = ["exact.h"],
    implementation_deps = [":gpu"],
    deps = [
        "//numerics:divide_up",
        "//numerics/cuda/kernels:arguments",
    ],
)

cc_library(
    name = "gpu_kernels",
    srcs = [
        "columns.cc",
        "columns.h",
        "convolutions.cc",
        "convolutions.h",
        "gpu_kernels.cc",
        "products.cc",
    ],
    hdrs = [
        "gpu_kernels.h",
        "products.h",
    ],
    implementation_deps = [
        ":exact",
        ":gpu",
        "//numerics/cuda/kernels:arguments",
    ],
    deps = [
        "//numerics:divide_up",
        "//numerics:kernel_operands",
        "//numerics:kernels",
        "//numerics:matrix",
        "//numerics:strided_copy",
    ],
)

string_literals(
    name = "embed_digests",
    srcs = ["//numerics:kernel_digests.txt"],
    out = "recorded_digests.cc",
    after = "}; std::string_view verbatim::numerics::cuda::RecordedDigests() { return kText[0]; }",
    before = '#include "numerics/cuda/check.h"\nconstexpr std::string_view kText[] = {',
)

cc_library(
    name = "check",
    srcs = [
        "check.cc",
        "recorded_digests.cc",
    ],
    hdrs = ["check.h"],
    implementation_deps = [
        ":gpu",
        ":gpu_kernels",
        "//numerics:kernel_cases",
        "//third_party:abseil",
    ],
)

cc_binary(
    name = "gpu_digests",
    srcs = ["gpu_digests.cc"],
    deps = [
        ":check",
        ":gpu",
    ],
)
