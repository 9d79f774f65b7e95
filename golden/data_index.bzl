"""Finds out which shipped experiments have their files in the data directory."""

def _sources(spec):
    """Each source of a spec as a list of its files' texts, but for those that the user supplies."""
    return [source.split("file {")[1:] for source in spec.split("source {")[1:] if " sha256: " in source]

def _field(file, name):
    return file.split(" %s: " % name)[1].split("\n")[0].split(" ")[0].strip('"')

def _data_index_impl(ctx):
    cache = ctx.getenv("XDG_CACHE_HOME") or ctx.getenv("HOME", "") + "/.cache"
    name = ctx.getenv("VERBATIM_DATA_DIR") or cache + "/verbatim/data"
    directory = ctx.path(name) if name.startswith("/") else ctx.workspace_root.get_child(name)
    ctx.watch(directory)
    if directory.is_dir:
        ctx.watch_tree(directory)

    def present(file):
        if " size: " not in file:
            return directory.get_child(_field(file, "path")).is_dir

        # Only files of the right size are hashed.
        found = ctx.execute(["find", "-L", directory, "-type", "f", "-size", _field(file, "size") + "c", "-exec", "sha256sum", "{}", "+"])
        return _field(file, "sha256") in found.stdout

    missing = []
    for spec in ctx.path(Label("//experiments:BUILD")).dirname.readdir():
        sources = _sources(ctx.read(spec)) if spec.basename.endswith(".textproto") else []
        if sources and not any([all([present(file) for file in source]) for source in sources]):
            missing.append(spec.basename.removesuffix(".textproto"))
    ctx.file("index.bzl", "DATA_DIR = %r\nWITHOUT_DATA = %r\n" % (str(directory), sorted(missing)))
    ctx.file("BUILD", "")

data_index = repository_rule(implementation = _data_index_impl)
