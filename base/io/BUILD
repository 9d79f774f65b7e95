load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    deps = [
        "//base:status",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "lock",
    srcs = ["lock.cc"],
    hdrs = ["lock.h"],
    deps = [
        ":file",
        "//base:sha256",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "http",
    srcs = ["http.cc"],
    hdrs = ["http.h"],
    deps = [
        "//third_party:abseil",
        "//third_party:curl",
    ],
)
