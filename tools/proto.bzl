"""C++ from .proto files, with the locked protoc."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("@verbatim_cpu//:environment.bzl", "PREFIX")

ProtoSourcesInfo = provider("A .proto file and all that it imports.", fields = ["files"])

def _protoc_impl(ctx):
    files = depset([ctx.file.src], transitive = [dep[ProtoSourcesInfo].files for dep in ctx.attr.deps])
    roots = {file.owner.workspace_root or ".": None for file in files.to_list()}
    own_root = ctx.label.workspace_root or "."
    ctx.actions.run(
        executable = PREFIX + "/bin/protoc",
        arguments = ["-I" + root for root in sorted(roots, key = len, reverse = True)] + [
            "-I" + PREFIX + "/include",
            "--cpp_out=%s/%s" % (ctx.bin_dir.path, own_root),
            ctx.file.src.path,
        ],
        inputs = files,
        outputs = ctx.outputs.outs,
        mnemonic = "Protoc",
    )
    return [ProtoSourcesInfo(files = files)]

_protoc = rule(
    implementation = _protoc_impl,
    attrs = {
        "deps": attr.label_list(providers = [ProtoSourcesInfo]),
        "outs": attr.output_list(),
        "src": attr.label(allow_single_file = [".proto"]),
    },
)

def verbatim_proto_library(name, src, deps = [], **kwargs):
    """A C++ library for one .proto file.

    Args:
      name: the library.
      src: the .proto file.
      deps: the verbatim_proto_library targets that it imports.
      **kwargs: common attributes, such as visibility.
    """
    stem = src.removesuffix(".proto")
    sources = [native.package_relative_label(dep) for dep in deps]
    _protoc(
        name = name + "_protoc",
        src = src,
        outs = [stem + ".pb.cc", stem + ".pb.h"],
        deps = [source.same_package_label(source.name + "_protoc") for source in sources],
        **kwargs
    )
    cc_library(
        name = name,
        srcs = [stem + ".pb.cc"],
        hdrs = [stem + ".pb.h"],
        # The warnings of generated code are not ours to fix.
        copts = ["-w"],
        deps = deps + [Label("//third_party:protobuf")],
        features = ["-libtorch_headers"],
        # An extension registers itself; nothing else may refer to it.
        alwayslink = True,
        **kwargs
    )
