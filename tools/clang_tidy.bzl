"""clang-tidy as a cached action on each source file:  ./bazel build --config=tidy //..."""

load("@verbatim_lint//:environment.bzl", LINT = "PREFIX")
load(":clang_flags.bzl", "CLANG_FLAGS")

def _clang_tidy_impl(target, ctx):
    if CcInfo not in target or ctx.label.workspace_name:
        return []
    context = target[CcInfo].compilation_context
    files = getattr(ctx.rule.files, "srcs", [])
    flags = CLANG_FLAGS + ["-iquote" + path for path in context.quote_includes.to_list()]
    reports = []
    for source in files:
        if not source.is_source or source.extension != "cc":
            continue
        report = ctx.actions.declare_file("%s.tidy/%s.txt" % (ctx.label.name, source.basename))
        ctx.actions.run_shell(
            command = 'report=$1; shift; "$@" >"$report" 2>&1 || { cat "$report"; exit 1; }',
            arguments = [report.path, LINT + "/bin/clang-tidy", "--quiet", "--config-file=" + ctx.file._config.path, source.path, "--"] + flags,
            inputs = depset(files + [ctx.file._config], transitive = [context.headers]),
            outputs = [report],
            mnemonic = "ClangTidy",
            progress_message = "clang-tidy " + source.short_path,
        )
        reports.append(report)
    return [OutputGroupInfo(clang_tidy = depset(reports))]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {"_config": attr.label(allow_single_file = True, default = "//:.clang-tidy")},
)
