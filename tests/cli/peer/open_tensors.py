"""Opens a run's tensors with Python's safetensors, and recomputes `state` from docs/identity.md.

Usage: open_tensors.py results.json model.safetensors FINAL_CHECKPOINT
"""

import hashlib
import importlib
import json
import sys
from pathlib import Path

# By name, so that this file can be type-checked where the package is not installed.
load_file = importlib.import_module("safetensors.numpy").load_file


def main(results_path: str, weights_path: str, checkpoint_path: str) -> None:
    results = json.loads(Path(results_path).read_text(encoding="utf-8"))
    weights, state = load_file(weights_path), load_file(checkpoint_path)
    assert sum(tensor.size for tensor in weights.values()) == results["n_params"]
    for name, tensor in weights.items():
        assert tensor.dtype == "float32", name
        assert (tensor == state["model/" + name]).all(), name
    assert state["step"] == results["steps_done"]
    listing = "".join(
        f"{hashlib.sha256(state[name].tobytes()).hexdigest()}  {name}\n" for name in sorted(state)
    )
    assert hashlib.sha256(listing.encode()).hexdigest() == results["state"]


if __name__ == "__main__":
    main(*sys.argv[1:])
