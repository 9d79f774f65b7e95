load("@rules_cc//cc:defs.bzl", "cc_library")
load("//:defs.bzl", "verbatim_experiment")
load("//tools:embed.bzl", "pins_library")
load(":catalogue.bzl", "EXPERIMENTS", "FOR_OWN_SPECS")

package(default_visibility = ["//:above_experiments"])

exports_files(glob(["*.textproto"]))

filegroup(
    name = "specs",
    srcs = glob(["*.textproto"]),
)

pins_library(
    name = "pins",
    pins = glob(
        ["pins/*.textproto"],
        allow_empty = True,
    ),
)

[verbatim_experiment(
    name = name,
    pins = ":pins",
    deps = deps,
) for name, deps in EXPERIMENTS.items()]

cc_library(
    name = "catalogue",
    deps = [name + "_spec" for name in EXPERIMENTS] + FOR_OWN_SPECS,
)
