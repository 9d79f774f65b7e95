load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "float64_test",
    srcs = [
        "definitions_test.cc",
        "float64_test.cc",
        "stock_model.cc",
        "stock_model.h",
    ],
    features = ["libtorch_headers"],
    deps = [
        "//base:extension",
        "//base:registry",
        "//experiments:catalogue",
        "//golden:fresh_run",
        "//models:dlrm_proto",
        "//models:episodes",
        "//models:gpt_proto",
        "//models:hashed_row",
        "//models:landmarks",
        "//models:learner",
        "//models:self_attention",
        "//models:sinusoids",
        "//numerics/torch:dispatch",
        "//pipeline/train:example_shuffle",
        "//third_party:gtest",
    ],
)

cc_test(
    name = "kernel_identity_test",
    srcs = ["kernel_identity_test.cc"],
    features = ["libtorch_headers"],
    deps = [
        "//base:code_digest",
        "//base:registry",
        "//base:sha256",
        "//base/io:test_support",
        "//data:generated_text",
        "//models:learner",
        "//numerics:corrections",
        "//numerics/torch:dispatch",
        "//pipeline/run:runner",
        "//pipeline/spec:test_spec",
        "//third_party:gtest",
    ],
)
