"""The shipped experiments. An entry here enrols NAME and NAME_mini in every generic test."""

def _experiment(model, reader, mini_reader):
    return struct(deps = [model, reader], mini_deps = [model, mini_reader])

_CATALOGUE = {
    "anomaly_ae": _experiment("//models:autoencoder", "//data:idx", "//data:generated_images"),
    "hmda_cdgrab": _experiment("//models:linear", "//data/table", "//data/table:generated_table"),
    "hmda_drr": _experiment("//models:linear", "//data/table", "//data/table:generated_table"),
    "micro_dlrm_1m": _experiment("//models:dlrm", "//data:movielens", "//data:generated_ratings"),
    "nanogpt_12m": _experiment("//models:gpt", "//data:text", "//data:generated_text"),
    "quickstart": _experiment("//models:gpt", "//data:generated_text", "//data:generated_text"),
}

# Each experiment's name, the mini twins included, with the libraries that it needs.
EXPERIMENTS = {name: entry.deps for name, entry in _CATALOGUE.items()} | {
    name + "_mini": entry.mini_deps
    for name, entry in _CATALOGUE.items()
}
