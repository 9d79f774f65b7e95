"""Digests of the code behind a target, for cache keys."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("@verbatim_pytorch//:package.bzl", "PYTORCH_VERSION")
load(":proto.bzl", "ProtoSourcesInfo")

_CodeInfo = provider("All that decides a library's machine code.", fields = ["files", "flags"])

_DEPS = ["deps", "implementation_deps"]

def _code_aspect_impl(target, ctx):
    attrs = ctx.rule.attr
    flags = [
        "%s:%s %s %s" % (target.label.package, target.label.name, name, " ".join(getattr(attrs, name)))
        for name in ["copts", "defines", "local_defines"]
        if getattr(attrs, name, [])
    ]
    deps = [dep[_CodeInfo] for name in _DEPS for dep in getattr(attrs, name, []) if _CodeInfo in dep]
    files = [file for name in ["srcs", "hdrs", "textual_hdrs"] for file in getattr(ctx.rule.files, name, [])]
    return [_CodeInfo(
        files = depset(files, transitive = [dep.files for dep in deps]),
        flags = depset(flags, transitive = [dep.flags for dep in deps]),
    )]

_code_aspect = aspect(implementation = _code_aspect_impl, attr_aspects = _DEPS)

_REGISTER = """cat >"$out" <<END
#include <string_view>
namespace verbatim {
bool RegisterCodeDigest(std::string_view part, std::string_view sha256);
static const bool registered = RegisterCodeDigest("$part", "$digest");
}
END
"""

# Only contents are hashed, never paths, so a moved or vendored checkout keeps its digest. Of the
# lock, only the compiler counts, and the libraries that compute or decode.
_SCRIPT = """
set -euo pipefail
out=$1 part=$2 flags=$3 lock=$4
shift 4
packages='gcc_impl_linux-64|libstdcxx|sysroot_linux-64|libtorch|mkl|libhwy|icu|libjpeg-turbo|libpng|libarchive'
digest=$({ echo "$flags"; grep -E "^($packages) " "$lock"; sha256sum "$@" | cut -c1-64; } | sha256sum | cut -c1-64)
""" + _REGISTER

def _digest_source_impl(ctx):
    code = ctx.attr.library[_CodeInfo]
    files = code.files.to_list() + ctx.files._toolchain
    cpp = ctx.fragments.cpp
    flags = code.flags.to_list() + cpp.copts + cpp.cxxopts + cpp.linkopts + ctx.features
    if PYTORCH_VERSION:
        flags.append("PyTorch " + PYTORCH_VERSION)
    out = ctx.actions.declare_file(ctx.label.name + ".cc")
    ctx.actions.run_shell(
        command = _SCRIPT,
        arguments = [out.path, ctx.attr.part, "\n".join(flags), ctx.file._lock.path] + [file.path for file in files],
        inputs = files + [ctx.file._lock],
        outputs = [out],
        mnemonic = "CodeDigest",
    )
    return [DefaultInfo(files = depset([out]))]

_digest_source = rule(
    implementation = _digest_source_impl,
    attrs = {
        "library": attr.label(aspects = [_code_aspect]),
        "part": attr.string(),
        "_lock": attr.label(allow_single_file = True, default = "@verbatim_cpu//:lock"),
        "_toolchain": attr.label_list(
            allow_files = True,
            default = ["//third_party/toolchain:config.bzl", "//third_party/toolchain:flags.bzl"],
        ),
    },
    fragments = ["cpp"],
)

# Each file counts by its content alone, whatever line ends a checkout gave it.
_SOURCES_SCRIPT = """
set -euo pipefail
out=$1 part="sources of $2" extension=$2
shift 2
digest=$(for file; do sed 's/\\r$//' "$file" | sha256sum | cut -c1-64; done | LC_ALL=C sort | sha256sum | cut -c1-64)
""" + _REGISTER + """
{
  echo 'namespace verbatim {'
  echo 'bool RegisterSource(std::string_view part, std::string_view path);'
  echo '[[maybe_unused]] static const bool sources[] = {'
  for file; do echo "RegisterSource(\\"$extension\\", R\\"path($file)path\\"),"; done
  echo '}; }'
} >>"$out"
"""

def _sources_digest_impl(ctx):
    files = depset(transitive = [ctx.attr.library[_CodeInfo].files, ctx.attr.config[ProtoSourcesInfo].files])
    ours = Label("//:BUILD").workspace_name

    # What protoc writes changes with its version, so the .proto files count instead.
    own = [
        file
        for file in files.to_list()
        if (file.owner.workspace_name != ours or (ctx.label.workspace_name == ours and file.owner.package == ctx.label.package)) and
           not file.basename.endswith((".pb.cc", ".pb.h", "_digest.cc"))
    ]
    out = ctx.actions.declare_file(ctx.label.name + ".cc")
    ctx.actions.run_shell(
        command = _SOURCES_SCRIPT,
        arguments = [out.path, ctx.attr.part] + [file.path for file in own],
        inputs = own,
        outputs = [out],
        mnemonic = "SourcesDigest",
    )
    return [DefaultInfo(files = depset([out]))]

_sources_digest = rule(
    implementation = _sources_digest_impl,
    attrs = {
        "config": attr.label(providers = [ProtoSourcesInfo]),
        "library": attr.label(aspects = [_code_aspect]),
        "part": attr.string(),
    },
)

def verbatim_component(name, part, own_config = None, visibility = None, **kwargs):
    """A cc_library linked together with the digest of its sources, flags and dependencies.

    Args:
      name: the library.
      part: the name of the digest: "core", or a model's or reader's extension ("verbatim.gpt").
      own_config: for code that is not Verbatim's, the verbatim_proto_library of its config. A second
        digest, for the id, then covers just the sources that are not Verbatim's.
      visibility: of the library.
      **kwargs: as for cc_library.
    """
    cc_library(name = name + "_code", alwayslink = True, **kwargs)
    _digest_source(name = name + "_digest", library = name + "_code", part = part)
    digests = [name + "_digest"]
    if own_config:
        _sources_digest(name = name + "_sources_digest", config = own_config + "_protoc", library = name + "_code", part = part)
        digests.append(name + "_sources_digest")
    cc_library(
        name = name,
        srcs = digests,
        features = ["-precompiled_header"],
        deps = [name + "_code", Label("//:code_digest" if own_config else "//base:code_digest")],
        alwayslink = True,
        visibility = visibility,
    )
