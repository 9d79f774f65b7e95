load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//:above_pipeline"])

cc_library(
    name = "score",
    srcs = ["score.cc"],
    hdrs = ["score.h"],
    deps = [
        "//base:status",
        "//data:dataset",
        "//data:new_examples",
        "//models:learner",
        "//pipeline/spec:experiment_proto",
    ],
)

cc_library(
    name = "new_files",
    srcs = ["new_files.cc"],
    hdrs = ["new_files.h"],
    deps = [
        "//base:extension",
        "//base:registry",
        "//base:status",
        "//base/io:file",
        "//data:data_proto",
        "//data:dataset",
        "//data:new_examples",
        "//data:unicode",
        "//data/tokens:token_windows",
        "//pipeline/fetch:file_bytes",
    ],
)
