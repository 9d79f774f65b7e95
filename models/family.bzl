"""The targets of one family of models."""

load("//tools:code_digest.bzl", "verbatim_component")
load("//tools:proto.bzl", "verbatim_proto_library")

def model_family(name, deps):
    """The library NAME from NAME.cc, which registers the config in NAME.proto as verbatim.NAME.

    Args:
      name: the family.
      deps: what it needs besides its config, the registry and the network's interface.
    """
    verbatim_proto_library(
        name = name + "_proto",
        src = name + ".proto",
        deps = ["//models:model_proto", "//base:rules_proto"],
    )
    verbatim_component(
        name = name,
        srcs = [name + ".cc"],
        part = "verbatim." + name,
        deps = deps + [name + "_proto", "//models:learner", "//base:registry", "//base:status"],
    )
