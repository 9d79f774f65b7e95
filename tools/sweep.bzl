"""The macro that turns a sweep's file into a target to run."""

load("@rules_cc//cc:defs.bzl", "cc_binary")

_LAUNCHER = """#!/usr/bin/env bash
set -eu
root=$0.runfiles
[[ -d $root ]] || root=$RUNFILES_DIR
root=$(cd "$root/{workspace}" && pwd)
command=sweep
case ${{1-}} in
  sweep | report | cite | export) command=$1 && shift ;;
  verify) exec "$root/{program}" "$@" ;;
esac
exec "$root/{program}" "$command" "$root/{sweep}" "$@"
"""

def _launcher_impl(ctx):
    script = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.write(script, is_executable = True, content = _LAUNCHER.format(
        program = ctx.executable.program.short_path,
        sweep = ctx.file.sweep.short_path,
        workspace = ctx.workspace_name,
    ))
    runfiles = ctx.runfiles([ctx.file.sweep] + ctx.files.data)
    return [DefaultInfo(
        executable = script,
        runfiles = runfiles.merge(ctx.attr.program[DefaultInfo].default_runfiles),
    )]

_launcher = rule(
    implementation = _launcher_impl,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "program": attr.label(executable = True, cfg = "target"),
        "sweep": attr.label(allow_single_file = True),
    },
    executable = True,
)

def verbatim_sweep(name, experiments, sweep = None, data = [], **kwargs):
    """A sweep: `bazel run :NAME` trains it, and `-- report`, `cite` or `export` publishes it.

    Args:
      name: the target.
      experiments: the verbatim_experiment() targets that are its bases, or have their models and
        readers.
      sweep: its .textproto; NAME.textproto by default.
      data: the specs that it names by their paths, and their files.
      **kwargs: common attributes, such as visibility.
    """
    labels = [native.package_relative_label(experiment) for experiment in experiments]
    cc_binary(
        name = name + "_program",
        deps = [label.same_package_label(label.name + "_spec") for label in labels] +
               [Label("//cli:main"), Label("//tools:stamp")],
        **kwargs
    )
    _launcher(
        name = name,
        data = data,
        program = name + "_program",
        sweep = sweep or name + ".textproto",
        **kwargs
    )
