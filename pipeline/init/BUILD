load("@rules_cc//cc:defs.bzl", "cc_library")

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
        "//pipeline/fetch:prepare",
        "//pipeline/fetch:sources",
        "//pipeline/report:text",
        "//pipeline/spec",
        "//pipeline/spec:textproto",
        "//pipeline/store",
    ],
)
