load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:proto.bzl", "verbatim_proto_library")
load("//tools/fuzz:fuzz.bzl", "verbatim_fuzz_test")
load(":reader.bzl", "data_reader")

package(default_visibility = ["//:above_data"])

verbatim_proto_library(
    name = "data_proto",
    src = "data.proto",
    deps = ["//base:rules_proto"],
)

cc_library(
    name = "dataset",
    hdrs = ["dataset.h"],
    deps = [
        "//base:array",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "new_examples",
    hdrs = ["new_examples.h"],
    deps = [
        ":dataset",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "character_windows",
    srcs = ["character_windows.cc"],
    hdrs = ["character_windows.h"],
    deps = [
        ":character_tokenizer",
        ":dataset",
        ":splits",
        ":unicode",
        "//base:array",
        "//base:status",
    ],
)

data_reader(
    name = "text",
    deps = [
        ":character_windows",
        ":unicode",
    ],
)

data_reader(
    name = "generated_text",
    deps = [
        ":character_windows",
        "//numerics:random",
    ],
)

cc_test(
    name = "text_test",
    srcs = ["text_test.cc"],
    deps = [
        ":dataset",
        ":generated_text",
        ":text",
        "//base:registry",
        "//third_party:gtest",
    ],
)

cc_library(
    name = "gunzip",
    srcs = ["gunzip.cc"],
    hdrs = ["gunzip.h"],
    deps = [
        "//base:status",
        "//third_party:zlib",
    ],
)

cc_library(
    name = "unpack",
    srcs = ["unpack.cc"],
    hdrs = ["unpack.h"],
    deps = [
        ":dataset",
        ":gunzip",
        "//base:status",
        "//third_party:archive",
    ],
)

cc_library(
    name = "images",
    srcs = ["images.cc"],
    hdrs = ["images.h"],
    deps = [
        ":augment",
        ":augmentation_proto",
        ":copies",
        ":data_proto",
        ":dataset",
        ":new_examples",
        ":splits",
        ":standardize",
        "//base:array",
        "//base:status",
        "//numerics:buffer",
        "//numerics:parallel",
    ],
)

cc_library(
    name = "ratings",
    srcs = ["ratings.cc"],
    hdrs = ["ratings.h"],
    deps = [
        ":dataset",
        ":splits",
        "//base:array",
        "//base:status",
        "//numerics:random",
    ],
)

data_reader(
    name = "idx",
    proto_deps = [":augmentation_proto"],
    deps = [
        ":images",
        ":unpack",
    ],
)

data_reader(
    name = "generated_images",
    proto_deps = [":augmentation_proto"],
    deps = [
        ":images",
        "//numerics:elementary",
        "//numerics:random",
    ],
)

data_reader(
    name = "movielens",
    deps = [
        ":ratings",
        ":unpack",
    ],
)

data_reader(
    name = "generated_ratings",
    deps = [
        ":ratings",
        "//numerics:random",
    ],
)

cc_test(
    name = "readers_test",
    srcs = [
        "images_test.cc",
        "own_data_test.cc",
        "readers_test.cc",
        "speech_test.cc",
        "unpack_test.cc",
    ],
    deps = [
        ":augment",
        ":cifar",
        ":cifar_proto",
        ":dataset",
        ":generated_images",
        ":generated_images_proto",
        ":generated_speech",
        ":generated_speech_proto",
        ":idx",
        ":idx_proto",
        ":image_folder",
        ":image_folder_proto",
        ":movielens",
        ":movielens_proto",
        ":new_examples",
        ":npy",
        ":numpy",
        ":numpy_proto",
        ":picture",
        ":speech_commands",
        ":speech_commands_proto",
        ":test_support",
        ":unpack",
        "//base:sha256",
        "//numerics:log_mel",
        "//numerics:random",
        "//numerics:runtime",
        "//third_party:archive",
        "//third_party:gtest",
        "//third_party:png",
    ],
)

verbatim_fuzz_test(
    name = "readers_fuzz",
    srcs = ["readers_fuzz.cc"],
    runs = 5000,
    deps = [
        ":cifar",
        ":dataset",
        ":idx",
        ":image_folder",
        ":movielens",
        ":numpy",
        ":speech_commands",
        ":test_support",
        ":text",
        "//data/agents:code_problems",
        "//data/agents:function_calls",
        "//data/agents:react_traces",
        "//data/graphs:citation_graph",
        "//data/sentences",
        "//data/series:time_series",
        "//third_party:archive",
    ],
)

verbatim_proto_library(
    name = "augmentation_proto",
    src = "augmentation.proto",
    deps = ["//base:rules_proto"],
)

cc_library(
    name = "augment",
    srcs = ["augment.cc"],
    hdrs = ["augment.h"],
    deps = [
        ":augmentation_proto",
        "//numerics:elementary",
        "//numerics:random",
    ],
)

cc_library(
    name = "splits",
    srcs = ["splits.cc"],
    hdrs = ["splits.h"],
    deps = [
        ":dataset",
        "//base:status",
        "//numerics:random",
    ],
)

cc_library(
    name = "standardize",
    srcs = ["standardize.cc"],
    hdrs = ["standardize.h"],
    deps = [
        "//base:array",
        "//numerics:parallel",
    ],
)

data_reader(
    name = "cifar",
    proto_deps = [":augmentation_proto"],
    deps = [
        ":images",
        ":unpack",
        "//base:sha256",
    ],
)

cc_library(
    name = "wav",
    srcs = ["wav.cc"],
    hdrs = ["wav.h"],
    deps = [
        ":dataset",
        "//base:status",
    ],
)

cc_library(
    name = "spectrograms",
    srcs = ["spectrograms.cc"],
    hdrs = ["spectrograms.h"],
    deps = [
        ":images",
        "//numerics:log_mel",
    ],
)

data_reader(
    name = "speech_commands",
    deps = [
        ":spectrograms",
        ":unpack",
        ":wav",
        "//base:sha256",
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

cc_library(
    name = "test_support",
    testonly = True,
    srcs = ["test_support.cc"],
    hdrs = ["test_support.h"],
    deps = [
        ":data_proto",
        ":dataset",
        "//base:extension",
        "//base:registry",
        "//base:safetensors",
        "//base:status",
        "//third_party:archive",
        "//third_party:jpeg",
        "//third_party:png",
    ],
)

cc_library(
    name = "unicode",
    srcs = ["unicode.cc"],
    hdrs = ["unicode.h"],
    deps = ["//third_party:abseil"],
)

cc_library(
    name = "picture",
    srcs = [
        "jpeg.cc",
        "jpeg.h",
        "picture.cc",
        "png.cc",
        "png.h",
    ],
    hdrs = ["picture.h"],
    deps = [
        "//base:status",
        "//third_party:jpeg",
        "//third_party:png",
    ],
)

data_reader(
    name = "image_folder",
    proto_deps = [":augmentation_proto"],
    deps = [
        ":images",
        ":picture",
        "//base:sha256",
        "//numerics:parallel",
    ],
)

cc_library(
    name = "npy",
    srcs = ["npy.cc"],
    hdrs = ["npy.h"],
    deps = [
        ":dataset",
        ":unpack",
        "//base:status",
    ],
)

data_reader(
    name = "numpy",
    proto_deps = [":augmentation_proto"],
    deps = [
        ":images",
        ":npy",
        "//data/table:cell",
        "//data/table:records",
        "//data/table:table_dataset",
    ],
)

cc_library(
    name = "character_tokenizer",
    srcs = ["character_tokenizer.cc"],
    hdrs = ["character_tokenizer.h"],
    deps = [
        ":dataset",
        ":unicode",
        "//base:status",
    ],
)

cc_library(
    name = "text_lines",
    srcs = ["text_lines.cc"],
    hdrs = ["text_lines.h"],
    deps = [
        ":dataset",
        ":unicode",
        "//base:status",
    ],
)

cc_library(
    name = "string_table",
    srcs = ["string_table.cc"],
    hdrs = ["string_table.h"],
    deps = [
        ":dataset",
        "//base:status",
    ],
)

cc_library(
    name = "graph",
    hdrs = ["graph.h"],
    deps = [":dataset"],
)

cc_library(
    name = "passages",
    hdrs = ["passages.h"],
    deps = [":dataset"],
)

cc_library(
    name = "simulator",
    hdrs = ["simulator.h"],
)

cc_library(
    name = "copies",
    srcs = ["copies.cc"],
    hdrs = ["copies.h"],
    deps = [
        ":dataset",
        ":new_examples",
        ":splits",
        "//base:status",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "chance",
    srcs = ["chance.cc"],
    hdrs = ["chance.h"],
    deps = [
        ":dataset",
        ":splits",
        "//third_party:abseil",
    ],
)
