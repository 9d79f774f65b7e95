load("@rules_cc//cc:defs.bzl", "cc_test")
load("//data:reader.bzl", "data_reader")
load("//tools:layers.bzl", "later_packages")

package(default_visibility = later_packages())

data_reader(
    name = "cartpole",
    deps = [
        "//data:simulator",
        "//numerics:elementary",
        "//numerics:random",
    ],
)

cc_test(
    name = "cartpole_test",
    srcs = ["cartpole_test.cc"],
    deps = [
        ":cartpole",
        "//data:simulator",
        "//data:test_support",
        "//third_party:gtest",
    ],
)
