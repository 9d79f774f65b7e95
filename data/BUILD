load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load("//tools:code_digest.bzl", "verbatim_component")
load("//tools:proto.bzl", "verbatim_proto_library")
load("//tools/fuzz:fuzz.bzl", "verbatim_fuzz_test")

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

verbatim_proto_library(
    name = "text_proto",
    src = "text.proto",
    deps = [
        ":data_proto",
        "//base:rules_proto",
    ],
)

verbatim_proto_library(
    name = "generated_text_proto",
    src = "generated_text.proto",
    deps = [
        ":data_proto",
        "//base:rules_proto",
    ],
)

cc_library(
    name = "character_windows",
    srcs = ["character_windows.cc"],
    hdrs = ["character_windows.h"],
    deps = [
        ":dataset",
        ":splits",
        ":unicode",
        "//base:array",
        "//base:status",
    ],
)

verbatim_component(
    name = "text",
    srcs = ["text.cc"],
    part = "verbatim.text",
    deps = [
        ":character_windows",
        ":dataset",
        ":text_proto",
        ":unicode",
        "//base:registry",
        "//base:status",
    ],
)

verbatim_component(
    name = "generated_text",
    srcs = ["generated_text.cc"],
    part = "verbatim.generated_text",
    deps = [
        ":character_windows",
        ":dataset",
        ":generated_text_proto",
        "//base:registry",
        "//base:status",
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
    name = "unpack",
    srcs = ["unpack.cc"],
    hdrs = ["unpack.h"],
    deps = [
        ":dataset",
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

verbatim_proto_library(
    name = "idx_proto",
    src = "idx.proto",
    deps = [
        ":augmentation_proto",
        ":data_proto",
        "//base:rules_proto",
    ],
)

verbatim_component(
    name = "idx",
    srcs = ["idx.cc"],
    part = "verbatim.idx",
    deps = [
        ":idx_proto",
        ":images",
        ":unpack",
        "//base:registry",
        "//base:status",
    ],
)

verbatim_proto_library(
    name = "generated_images_proto",
    src = "generated_images.proto",
    deps = [
        ":augmentation_proto",
        ":data_proto",
        "//base:rules_proto",
    ],
)

verbatim_component(
    name = "generated_images",
    srcs = ["generated_images.cc"],
    part = "verbatim.generated_images",
    deps = [
        ":generated_images_proto",
        ":images",
        "//base:registry",
        "//numerics:elementary",
        "//numerics:random",
    ],
)

verbatim_proto_library(
    name = "movielens_proto",
    src = "movielens.proto",
    deps = [
        ":data_proto",
        "//base:rules_proto",
    ],
)

verbatim_component(
    name = "movielens",
    srcs = ["movielens.cc"],
    part = "verbatim.movielens",
    deps = [
        ":movielens_proto",
        ":ratings",
        ":unpack",
        "//base:registry",
        "//base:status",
    ],
)

verbatim_proto_library(
    name = "generated_ratings_proto",
    src = "generated_ratings.proto",
    deps = [
        ":data_proto",
        "//base:rules_proto",
    ],
)

verbatim_component(
    name = "generated_ratings",
    srcs = ["generated_ratings.cc"],
    part = "verbatim.generated_ratings",
    deps = [
        ":generated_ratings_proto",
        ":ratings",
        "//base:registry",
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
    ],
    deps = [
        ":augment",
        ":cifar",
        ":dataset",
        ":generated_images",
        ":generated_speech",
        ":idx",
        ":image_folder",
        ":movielens",
        ":npy",
        ":numpy",
        ":picture",
        ":speech_commands",
        ":test_support",
        "//base:sha256",
        "//numerics:log_mel",
        "//numerics:random",
        "//numerics:runtime",
        "//third_party:archive",
        "//third_party:gtest",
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

verbatim_proto_library(
    name = "cifar_proto",
    src = "cifar.proto",
    deps = [
        ":augmentation_proto",
        ":data_proto",
        "//base:rules_proto",
    ],
)

verbatim_component(
    name = "cifar",
    srcs = ["cifar.cc"],
    part = "verbatim.cifar",
    deps = [
        ":cifar_proto",
        ":images",
        ":unpack",
        "//base:registry",
        "//base:sha256",
        "//base:status",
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

verbatim_proto_library(
    name = "speech_commands_proto",
    src = "speech_commands.proto",
    deps = [
        ":data_proto",
        "//base:rules_proto",
    ],
)

verbatim_component(
    name = "speech_commands",
    srcs = ["speech_commands.cc"],
    part = "verbatim.speech_commands",
    deps = [
        ":spectrograms",
        ":speech_commands_proto",
        ":unpack",
        ":wav",
        "//base:registry",
        "//base:sha256",
        "//base:status",
        "//numerics:random",
    ],
)

verbatim_proto_library(
    name = "generated_speech_proto",
    src = "generated_speech.proto",
    deps = [
        ":data_proto",
        "//base:rules_proto",
    ],
)

verbatim_component(
    name = "generated_speech",
    srcs = ["generated_speech.cc"],
    part = "verbatim.generated_speech",
    deps = [
        ":generated_speech_proto",
        ":spectrograms",
        "//base:registry",
        "//base:status",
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

verbatim_proto_library(
    name = "image_folder_proto",
    src = "image_folder.proto",
    deps = [
        ":augmentation_proto",
        ":data_proto",
        "//base:rules_proto",
    ],
)

verbatim_component(
    name = "image_folder",
    srcs = ["image_folder.cc"],
    part = "verbatim.image_folder",
    deps = [
        ":image_folder_proto",
        ":images",
        ":picture",
        "//base:registry",
        "//base:sha256",
        "//base:status",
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

verbatim_proto_library(
    name = "numpy_proto",
    src = "numpy.proto",
    deps = [
        ":augmentation_proto",
        ":data_proto",
        "//base:rules_proto",
    ],
)

verbatim_component(
    name = "numpy",
    srcs = ["numpy.cc"],
    part = "verbatim.numpy",
    deps = [
        ":images",
        ":npy",
        ":numpy_proto",
        "//base:registry",
        "//base:status",
        "//data/table:records",
        "//data/table:table_dataset",
    ],
)
