load("@rules_cc//cc:defs.bzl", "cc_library")

# Public, since verbatim_experiment() links it in any workspace.
cc_library(
    name = "catalogue",
    srcs = ["catalogue.cc"],
    hdrs = ["catalogue.h"],
    visibility = ["//visibility:public"],
)
