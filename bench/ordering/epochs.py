"""Times an epoch of hmda_cdgrab beside one of hmda_drr, and beside the same in PyTorch."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from cdgrab_peer import CdGrab, read_table

EPOCHS = 6
# Its epochs are short, so a slow moment of the machine must be outvoted.
VERBATIM_TURNS = 3


def time_verbatim(arguments: argparse.Namespace, experiment: str, out: Path) -> float:
    """The median epoch of a run from its start. Only the last validates, and it is not counted."""
    command = [arguments.verbatim, "run", experiment, "--rerun", "--offline", "--threads", "1"]
    command += ["--epochs", str(EPOCHS), "--set", f"validation.every_epochs={EPOCHS}"]
    command += ["--data_dir", arguments.data_dir, "--store", out / "store", "--out", out / "run"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    results = json.loads((out / "run" / "results.json").read_text(encoding="utf-8"))
    return float(statistics.median(results["epoch_times"][:-1]))


def time_peer(peer: CdGrab) -> float:
    start = time.perf_counter()
    peer.epoch()
    return time.perf_counter() - start


def make_peers(run: Path, data_dir: Path) -> dict[str, CdGrab]:
    spec = (run / "spec.textproto").read_text(encoding="utf-8")
    paths = [next(data_dir.rglob(name), None) for name in re.findall(r'name: "(.*\.zip)"', spec)]
    if None in paths:
        sys.exit(f"the data is not in {data_dir}; run `verbatim data fetch hmda_cdgrab` first")
    inputs, labels = read_table(spec, [path for path in paths if path])
    results = json.loads((run / "results.json").read_text(encoding="utf-8"))
    if inputs.shape != (results["total_steps"] // EPOCHS * 16, results["n_params"]):
        sys.exit("the peer's table has another size")
    return {
        "PyTorch, vmap": CdGrab(inputs, labels, use_vmap=True),
        "PyTorch, closed form": CdGrab(inputs, labels, use_vmap=False),
    }


def main() -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    data = os.environ.get("VERBATIM_DATA_DIR") or cache / "verbatim" / "data"
    parser = argparse.ArgumentParser(prog="bench/ordering/run", description=__doc__)
    parser.add_argument("--verbatim", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--data_dir", type=Path, default=data)
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    rounds: dict[str, list[float]] = {}
    peers: dict[str, CdGrab] = {}
    with tempfile.TemporaryDirectory() as out:
        for _ in range(arguments.rounds):
            for name in ("hmda_drr", "hmda_cdgrab") * VERBATIM_TURNS:
                rounds.setdefault(name, []).append(time_verbatim(arguments, name, Path(out)))
            peers = peers or make_peers(Path(out) / "run", arguments.data_dir)
            for name, peer in peers.items():
                rounds.setdefault(name, []).append(time_peer(peer))

    medians = {name: statistics.median(seconds) for name, seconds in rounds.items()}
    print(f"{'':22}{'ms/epoch':>9}  rounds")
    for name, seconds in rounds.items():
        print(f"{name:22}{1e3 * medians[name]:9.1f} ", *(f"{1e3 * each:.1f}" for each in seconds))
    ours = medians["hmda_cdgrab"]
    turns = zip(rounds["hmda_cdgrab"], rounds["hmda_drr"], strict=True)
    ratio = statistics.median(balanced / shuffled for balanced, shuffled in turns)
    print(f"CD-GraB takes {ratio:.2f}x the time of D-RR, as the median of the turns' ratios")
    for name, peer in peers.items():
        print(f"{name}: {medians[name] / ours:.1f}x the time, at a loss of {peer.loss():.4f}")


if __name__ == "__main__":
    main()
