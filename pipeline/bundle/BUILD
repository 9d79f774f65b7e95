load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//:above_pipeline"])

cc_library(
    name = "tar",
    srcs = ["tar.cc"],
    hdrs = ["tar.h"],
    deps = [
        "//base:status",
        "//base/io:file",
        "//third_party:archive",
    ],
)

cc_library(
    name = "bundle",
    srcs = ["bundle.cc"],
    hdrs = ["bundle.h"],
    deps = [
        ":tar",
        "//base:sha256",
        "//base:status",
        "//base/io:file",
        "//pipeline/result:manifest",
        "//pipeline/run:run_info_proto",
        "//pipeline/spec",
        "//pipeline/spec:identity",
        "//pipeline/spec:textproto",
        "//pipeline/trace",
    ],
)
