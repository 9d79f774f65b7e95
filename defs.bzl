"""The macros that turn a spec into a target to run and a test to guard it."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_test")
load("//tools:embed.bzl", "default_experiment_library", "spec_library")
load("//tools:sweep.bzl", _verbatim_sweep = "verbatim_sweep")

verbatim_sweep = _verbatim_sweep

def verbatim_experiment(name, deps, spec = None, pins = None, visibility = None):
    """An experiment: `bazel run :NAME` trains it, and `:NAME_spec` puts it into other programs.

    Args:
      name: the experiment.
      deps: the libraries of its model and its reader.
      spec: its .textproto; NAME.textproto by default.
      pins: a pins_library for `bazel run :NAME -- verify`.
      visibility: of the targets.
    """
    spec_library(
        name = name + "_spec",
        experiment = name,
        spec = spec or name + ".textproto",
        deps = deps,
        visibility = visibility,
    )
    default_experiment_library(name = name + "_default", experiment = name)
    cc_binary(
        name = name,
        deps = [name + "_spec", name + "_default", Label("//pipeline/cli:main"), Label("//tools:stamp")] + ([pins] if pins else []),
        visibility = visibility,
    )

def verbatim_golden_test(name, experiment, golden = None, data_dir = "", **kwargs):
    """Replays an experiment from an empty store and compares every bit with a recorded curve.

    Args:
      name: the test.
      experiment: a verbatim_experiment().
      golden: the recorded curve; NAME.textproto by default. The test fails if it is missing.
      data_dir: the absolute path of a directory with the experiment's data, if it needs any.
      **kwargs: as for cc_test.
    """
    label = native.package_relative_label(experiment)
    golden = golden or name + ".textproto"
    cc_test(
        name = name,
        data = native.glob([golden], allow_empty = True),
        env = {
            "VERBATIM_DATA_DIR": data_dir.replace("$", "$$"),
            "VERBATIM_GOLDEN": "/".join([part for part in (native.package_name(), golden) if part]),
        },
        deps = [label.same_package_label(label.name + "_spec"), Label("//golden:golden_test")],
        **kwargs
    )
