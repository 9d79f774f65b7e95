load("//tools/fuzz:fuzz.bzl", "verbatim_fuzz_test")

verbatim_fuzz_test(
    name = "safetensors_fuzz",
    srcs = ["safetensors_fuzz.cc"],
    deps = [
        "//base:array",
        "//base:safetensors",
        "//third_party:abseil",
    ],
)
