load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//:above_pipeline"])

cc_library(
    name = "manifest",
    hdrs = ["manifest.h"],
    deps = [
        "//base:sha256",
        "//third_party:abseil",
    ],
)
