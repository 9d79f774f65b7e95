"""Compiles the GPU's kernels to PTX with the locked nvcc, and puts text into the program."""

load("@verbatim_nvcc//:environment.bzl", "PREFIX")

CUDA_PREFIX = PREFIX

# Bits depend on --fmad=false, which also marks each sum and product so that the driver cannot fuse
# them. The other three are the defaults.
_OPTIONS = {
    "--fmad": "false",
    "--ftz": "false",
    "--prec-div": "true",
    "--prec-sqrt": "true",
}

# gpu.cc states the architecture to users.
_FLAGS = [
    "-std=c++20",
    "-arch=compute_80",
    "--expt-relaxed-constexpr",
    "--Werror=all-warnings",
    "-ccbin=%s/bin/x86_64-conda-linux-gnu-g++" % PREFIX,
    "-I%s/targets/x86_64-linux/include" % PREFIX,
]

def _cuda_ptx_impl(ctx):
    context = cc_common.merge_compilation_contexts(compilation_contexts = [dep[CcInfo].compilation_context for dep in ctx.attr.deps])
    options = ["%s=%s" % option for option in (_OPTIONS | ctx.attr.options).items()]
    outputs = []
    for source in ctx.files.srcs:
        outputs.append(ctx.actions.declare_file("%s/%s.ptx" % (ctx.label.name, source.basename.removesuffix(".cu"))))
        ctx.actions.run(
            executable = PREFIX + "/bin/nvcc",
            arguments = _FLAGS + options + ["-I" + path for path in context.quote_includes.to_list()] + ["-ptx", source.path, "-o", outputs[-1].path],
            inputs = depset([source], transitive = [context.headers]),
            outputs = [outputs[-1]],
            mnemonic = "CudaToPtx",
            use_default_shell_env = True,
        )
    return [DefaultInfo(files = depset(outputs))]

cuda_ptx = rule(
    doc = "A .ptx file for each .cu file.",
    implementation = _cuda_ptx_impl,
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "options": attr.string_dict(doc = "Others for nvcc, with which tests plant faults."),
        "srcs": attr.label_list(allow_files = [".cu"]),
    },
)

def string_literals(name, srcs, out, before, after):
    """Writes a C++ file with the text of each of `srcs` as a literal, followed by a comma.

    Args:
      name: the target.
      srcs: text files.
      out: the C++ file.
      before: the code before the literals.
      after: the code after them.
    """
    native.genrule(
        name = name,
        srcs = srcs,
        outs = [out],
        cmd = """{ echo '%s'; for f in $(SRCS); do printf 'R"text('; cat $$f; echo ')text",'; done; echo '%s'; } >$@""" % (before, after),
    )
