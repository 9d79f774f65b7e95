workspace(name = "verbatim")

load("//:deps.bzl", "verbatim_deps", "verbatim_toolchains")

verbatim_deps()

verbatim_toolchains()
