load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "driver",
    testonly = True,
    srcs = ["driver.cc"],
    hdrs = ["fuzz.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//base/io:file",
        "//third_party:abseil",
    ],
)
