load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:above_pipeline"])

cc_library(
    name = "device",
    srcs = ["device.cc"],
    hdrs = ["device.h"],
    implementation_deps = [
        ":gpus",
        "//base:status",
        "//base/io:file",
        "//numerics:runtime",
        "//numerics/torch:device",
    ],
    deps = [
        "//numerics/cuda:gpu",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "ask_child",
    hdrs = ["ask_child.h"],
    deps = [
        "//pipeline/sweep:processes",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "gpus",
    srcs = ["gpus.cc"],
    hdrs = ["gpus.h"],
    deps = [
        ":ask_child",
        "//base:status",
        "//numerics/cuda:gpu",
        "//third_party:abseil",
    ],
)

cc_test(
    name = "device_test",
    size = "small",
    srcs = ["device_test.cc"],
    deps = [
        ":device",
        "//numerics:runtime",
        "//numerics/cuda/testing:fake_driver",
        "//third_party:gtest",
    ],
)
