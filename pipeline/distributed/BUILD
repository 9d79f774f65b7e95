load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:layers.bzl", "later_packages")

package(default_visibility = later_packages())

cc_library(
    name = "process_group",
    hdrs = ["process_group.h"],
    deps = ["//pipeline/train:communicator"],
)

cc_library(
    name = "shared_memory",
    srcs = ["shared_memory.cc"],
    hdrs = ["shared_memory.h"],
    deps = [
        "//base:symbol",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "mpi_group",
    srcs = ["mpi_group.cc"],
    hdrs = ["mpi_group.h"],
    implementation_deps = [":shared_memory"],
    # MPICH is opened on demand, and its header is on the toolchain's path.
    deps = [
        ":process_group",
        "//base:status",
        "//base:symbol",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "local_ranks",
    srcs = ["local_ranks.cc"],
    hdrs = ["local_ranks.h"],
    deps = [
        ":mpi_group",
        "//base:status",
        "//base/io:file",
        "//third_party:abseil",
    ],
)

cc_test(
    name = "mpi_group_test",
    size = "small",
    srcs = ["mpi_group_test.cc"],
    deps = [
        ":local_ranks",
        ":mpi_group",
        "//third_party:gtest",
    ],
)
