load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:above_pipeline"])

cc_library(
    name = "group",
    hdrs = ["group.h"],
    deps = ["//pipeline/train:team"],
)

cc_library(
    name = "symbol",
    hdrs = ["symbol.h"],
    linkopts = ["-ldl"],
)

cc_library(
    name = "shared_memory",
    srcs = ["shared_memory.cc"],
    hdrs = ["shared_memory.h"],
    deps = [
        ":symbol",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "mpi_group",
    srcs = [
        "mpi_group.cc",
        "mpi_library.cc",
        "mpi_library.h",
    ],
    hdrs = ["mpi_group.h"],
    implementation_deps = [":shared_memory"],
    # MPICH is opened on demand, and its header is on the toolchain's path.
    deps = [
        ":group",
        ":symbol",
        "//base:status",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "local_ranks",
    srcs = [
        "local_ranks.cc",
        "pmi_server.cc",
        "pmi_server.h",
    ],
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
