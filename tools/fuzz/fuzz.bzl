"""Fuzz targets as quick, repeatable tests."""

load("@rules_cc//cc:defs.bzl", "cc_test")

def verbatim_fuzz_test(name, srcs, deps, runs = 20000, **kwargs):
    """A test that feeds mutated inputs to the functions of tools/fuzz/fuzz.h.

    For a longer run: ./bazel test --config=asan TARGET --test_arg=--runs=1000000

    Args:
      name: the test.
      srcs: define LLVMFuzzerTestOneInput and FuzzSeeds.
      deps: of `srcs`.
      runs: the number of mutated inputs; about a second's worth.
      **kwargs: as for cc_test.
    """
    cc_test(
        name = name,
        srcs = srcs,
        args = ["--runs=%d" % runs],
        tags = ["fuzz"] + kwargs.pop("tags", []),
        deps = deps + [Label("//tools/fuzz:driver")],
        **kwargs
    )
