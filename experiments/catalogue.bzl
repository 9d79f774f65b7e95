"""The shipped experiments. An entry here enrols NAME and NAME_mini in every generic test."""

def _experiment(model, reader, mini_reader, subset = None, variant = None, golden = True):
    """One entry.

    Args:
      model: the library of its model.
      reader: that of its reader.
      mini_reader: that of its twin's reader.
      subset: the suffix of its variant on part of the data, which shares the twin and has the golden.
      variant: the suffix of another variant, which shares the twin and has a golden of its own.
      golden: False if its data is the user's own.
    """
    return struct(deps = [model, reader], mini_deps = [model, mini_reader], suffixes = [suffix for suffix in [subset, variant] if suffix], golden = golden and not subset)

_CATALOGUE = {
    "agent_codegen": _experiment("//models:agent", "//data/agents:code_problems", "//data/agents:generated_agent_tasks"),
    "agent_rag": _experiment("//models:agent", "//data/agents:react_traces", "//data/agents:generated_agent_tasks"),
    "agent_react": _experiment("//models:agent", "//data/agents:react_traces", "//data/agents:generated_agent_tasks"),
    "agent_toolcall": _experiment("//models:agent", "//data/agents:function_calls", "//data/agents:generated_agent_tasks"),
    "anomaly_ae": _experiment("//models:autoencoder", "//data:idx", "//data:generated_images"),
    "dscnn_kws": _experiment("//models:dscnn", "//data:speech_commands", "//data:generated_speech", subset = "_subset"),
    "gpt_base": _experiment("//models:gpt", "//data/tokens", "//data:generated_text", golden = False),
    "gpt_base_small": _experiment("//models:gpt", "//data:text", "//data:generated_text"),
    "hmda_cdgrab": _experiment("//models:linear", "//data/table", "//data/table:generated_table"),
    "hmda_drr": _experiment("//models:linear", "//data/table", "//data/table:generated_table"),
    "landmark_gpt_small": _experiment("//models:gpt", "//data:text", "//data:generated_text"),
    "micro_bert": _experiment("//models:bert", "//data/sentences", "//data/sentences:generated_sentences"),
    "micro_diffusion_32px": _experiment("//models:diffusion", "//data:cifar", "//data:generated_images", subset = "_10k"),
    "micro_dlrm_1m": _experiment("//models:dlrm", "//data:movielens", "//data:generated_ratings"),
    "micro_dlrm_dram_1m": _experiment("//models:dlrm", "//data:movielens", "//data:generated_ratings"),
    "micro_gnn": _experiment("//models:gcn", "//data/graphs:citation_graph", "//data/graphs:generated_graph", variant = "_planetoid"),
    "micro_lstm": _experiment("//models:lstm", "//data/series:time_series", "//data/series:generated_series"),
    "micro_rl": _experiment("//models:reinforce", "//data/simulators:cartpole", "//data/simulators:cartpole"),
    "mobilenetv2": _experiment("//models:mobilenet_v2", "//data:cifar", "//data:generated_images", subset = "_10k"),
    "nano_moe_12m": _experiment("//models:moe", "//data:text", "//data:generated_text"),
    "nanogpt_12m": _experiment("//models:gpt", "//data:text", "//data:generated_text"),
    "quickstart": _experiment("//models:gpt", "//data:generated_text", "//data:generated_text"),
    "resnet18": _experiment("//models:resnet", "//data:cifar", "//data:generated_images", subset = "_10k"),
    "shufflenetv2": _experiment("//models:shufflenet_v2", "//data:cifar", "//data:generated_images", subset = "_10k"),
    "wake_vision_vww": _experiment("//models:dscnn", "//data:image_folder", "//data:generated_images", subset = "_standin"),
}

# Each experiment's name, twins and variants included, with the libraries that it needs.
EXPERIMENTS = {name: entry.deps for name, entry in _CATALOGUE.items()} | {
    name + "_mini": entry.mini_deps
    for name, entry in _CATALOGUE.items()
} | {
    name + suffix: entry.deps
    for name, entry in _CATALOGUE.items()
    for suffix in entry.suffixes
}

WITHOUT_GOLDEN = [name for name, entry in _CATALOGUE.items() if not entry.golden]

# Models and readers that no shipped experiment uses.
FOR_OWN_SPECS = ["//data:numpy", "//models:mlp"]
