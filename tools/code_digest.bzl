"""Digests of the code behind a target, for cache keys."""

load("@rules_cc//cc:defs.bzl", "cc_library")

_CodeInfo = provider("All that decides a library's machine code.", fields = ["files", "flags"])

def _code_aspect_impl(target, ctx):
    attrs = ctx.rule.attr
    flags = [
        "%s:%s %s %s" % (target.label.package, target.label.name, name, " ".join(getattr(attrs, name)))
        for name in ["copts", "defines", "local_defines"]
        if getattr(attrs, name, [])
    ]
    deps = [dep[_CodeInfo] for dep in getattr(attrs, "deps", []) if _CodeInfo in dep]
    files = [file for name in ["srcs", "hdrs", "textual_hdrs"] for file in getattr(ctx.rule.files, name, [])]
    return [_CodeInfo(
        files = depset(files, transitive = [dep.files for dep in deps]),
        flags = depset(flags, transitive = [dep.flags for dep in deps]),
    )]

_code_aspect = aspect(implementation = _code_aspect_impl, attr_aspects = ["deps"])

# Only contents are hashed, never paths, so a moved or vendored checkout keeps its digest.
_SCRIPT = """
set -euo pipefail
out=$1 part=$2 flags=$3
shift 3
digest=$({ echo "$flags"; sha256sum "$@" | cut -c1-64; } | sha256sum | cut -c1-64)
cat >"$out" <<END
#include <string_view>
namespace verbatim {
bool RegisterCodeDigest(std::string_view part, std::string_view sha256);
static const bool registered = RegisterCodeDigest("$part", "$digest");
}
END
"""

def _digest_source_impl(ctx):
    code = ctx.attr.library[_CodeInfo]
    files = code.files.to_list() + ctx.files._toolchain
    cpp = ctx.fragments.cpp
    flags = code.flags.to_list() + cpp.copts + cpp.cxxopts + cpp.linkopts + ctx.features
    out = ctx.actions.declare_file(ctx.label.name + ".cc")
    ctx.actions.run_shell(
        command = _SCRIPT,
        arguments = [out.path, ctx.attr.part, "\n".join(flags)] + [file.path for file in files],
        inputs = files,
        outputs = [out],
        mnemonic = "CodeDigest",
    )
    return [DefaultInfo(files = depset([out]))]

_digest_source = rule(
    implementation = _digest_source_impl,
    attrs = {
        "library": attr.label(aspects = [_code_aspect]),
        "part": attr.string(),
        "_toolchain": attr.label_list(
            allow_files = True,
            default = ["//third_party:locks/cpu.lock", "//third_party/toolchain:config.bzl"],
        ),
    },
    fragments = ["cpp"],
)

def verbatim_component(name, part, visibility = None, **kwargs):
    """A cc_library linked together with the digest of its sources, flags and dependencies.

    Args:
      name: the library.
      part: the name of the digest: "core", or a model's or reader's extension ("verbatim.gpt").
      visibility: of the library.
      **kwargs: as for cc_library.
    """
    cc_library(name = name + "_code", alwayslink = True, **kwargs)
    _digest_source(name = name + "_digest", library = name + "_code", part = part)
    cc_library(
        name = name,
        srcs = [name + "_digest"],
        features = ["-libtorch_headers"],
        deps = [name + "_code", Label("//base:code_digest")],
        alwayslink = True,
        visibility = visibility,
    )
