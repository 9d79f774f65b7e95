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
    deps = ["//third_party:abseil"],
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
    linkopts = ["-ldl"],
    deps = [
        ":ask_child",
        "//base:status",
        "//third_party:abseil",
    ],
)

cc_test(
    name = "device_test",
    size = "small",
    srcs = ["device_test.cc"],
    # The test is its own driver.
    linkopts = ["-rdynamic"],
    deps = [
        ":device",
        ":gpus",
        "//numerics:runtime",
        "//third_party:gtest",
    ],
)
