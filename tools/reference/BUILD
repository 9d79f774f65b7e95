load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

cc_library(
    name = "spec_fields",
    srcs = ["spec_fields.cc"],
    hdrs = ["spec_fields.h"],
    deps = [
        "//experiments:catalogue",
        "//pipeline/spec:experiment_proto",
        "//pipeline/spec:schema",
    ],
)

cc_binary(
    name = "write",
    srcs = ["write.cc"],
    features = ["libtorch_headers"],
    deps = [
        ":spec_fields",
        "//base:code_digest",
        "//base:status",
        "//base/io:file",
        "//numerics/torch:dispatch",
        "//numerics/torch:portable_ops",
        "//pipeline/run:code_key",
    ],
)

cc_test(
    name = "schema_test",
    size = "small",
    srcs = ["schema_test.cc"],
    data = [
        "//docs:fields.md",
        "//pipeline/spec:frozen_fields.txt",
    ],
    deps = [
        ":spec_fields",
        "//base:code_digest",
        "//base/io:file",
        "//pipeline/run:code_key",
        "//third_party:gtest",
    ],
)
