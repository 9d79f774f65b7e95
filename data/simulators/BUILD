load("@rules_cc//cc:defs.bzl", "cc_test")
load("//data:reader.bzl", "data_reader")

package(default_visibility = ["//:above_data"])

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
