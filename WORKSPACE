workspace(name = "verbatim")

load("//:deps.bzl", "verbatim_deps", "verbatim_toolchains")
load("//golden:data_index.bzl", "data_index")

verbatim_deps()

verbatim_toolchains()

data_index(name = "verbatim_data")
