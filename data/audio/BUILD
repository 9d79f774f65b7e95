load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//data:reader.bzl", "data_reader")
load("//tools:layers.bzl", "later_packages")

package(default_visibility = later_packages())

cc_library(
    name = "spectrograms",
    srcs = ["spectrograms.cc"],
    hdrs = ["spectrograms.h"],
    deps = [
        "//base:status",
        "//base/io:spill",
        "//data/image:images",
        "//numerics:log_mel",
    ],
)

data_reader(
    name = "speech_commands",
    deps = [
        ":spectrograms",
        "//base:sha256",
        "//data/formats:unpack",
        "//data/formats:wav",
        "//numerics:random",
    ],
)

data_reader(
    name = "generated_speech",
    deps = [
        ":spectrograms",
        "//numerics:elementary",
        "//numerics:random",
    ],
)

cc_test(
    name = "speech_test",
    srcs = ["speech_test.cc"],
    deps = [
        ":generated_speech",
        ":generated_speech_proto",
        ":speech_commands",
        ":speech_commands_proto",
        "//data:test_support",
        "//numerics:log_mel",
        "//numerics:random",
        "//numerics:runtime",
        "//third_party:archive",
        "//third_party:gtest",
    ],
)
