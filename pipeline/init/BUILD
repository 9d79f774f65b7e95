load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:above_pipeline"])

cc_library(
    name = "guess",
    srcs = [
        "guess.cc",
        "guess_arrays.cc",
    ],
    hdrs = ["guess.h"],
    deps = [
        "//base:registry",
        "//base:status",
        "//data:dataset",
        "//data:npy",
        "//data:picture",
        "//data:splits",
        "//data:unicode",
        "//data:unpack",
        "//data/table:cell",
        "//data/table:propose",
        "//pipeline/fetch:file_bytes",
        "//pipeline/report:text",
        "//pipeline/spec:textproto",
    ],
)

cc_library(
    name = "init",
    srcs = ["init.cc"],
    hdrs = ["init.h"],
    deps = [
        ":guess",
        "//base:status",
        "//data:chance",
        "//numerics:corrections",
        "//pipeline/fetch:prepare",
        "//pipeline/fetch:sources",
        "//pipeline/report:text",
        "//pipeline/spec",
        "//pipeline/spec:textproto",
        "//pipeline/store",
    ],
)

cc_test(
    name = "init_test",
    srcs = ["init_test.cc"],
    deps = [
        ":init",
        "//base/io:test_support",
        "//data:idx",
        "//data:image_folder",
        "//data:numpy",
        "//data:test_support",
        "//data:text",
        "//data/table",
        "//data/tokens",
        "//models:gpt_proto",
        "//models:mlp_proto",
        "//models:resnet_proto",
        "//pipeline/data_summary",
        "//pipeline/fetch:own_files",
        "//pipeline/fetch:prepare",
        "//pipeline/spec",
        "//third_party:gtest",
    ],
)
