"""Times a Verbatim step beside the same model in PyTorch, alternating, on the same threads."""

import argparse
import hashlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODES = ("eager", "fused", "compile")
WARM_UP_STEPS = 2


def peak_megabytes(process: "subprocess.Popen[str]") -> float:
    """Waits for the process to succeed."""
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {process.args!r}")
    return usage.ru_maxrss * 1024 / 1e6


class Verbatim:
    """The real program from an empty store. Its memory includes writing a checkpoint."""

    def __init__(self, arguments: argparse.Namespace, out: Path) -> None:
        self.command = [arguments.verbatim, "run", arguments.experiment, "--json", "--offline"]
        self.command += ["--threads", str(arguments.threads), "--out", str(out)]
        self.command += ["--data_dir", str(arguments.data_dir)]
        self.parameters = 0
        self.peak = 0.0

    def time_steps(self, steps: int) -> float:
        with tempfile.TemporaryDirectory() as store:
            command = [*self.command, "--store", store, "--stop_after", str(steps)]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            assert process.stdout
            output = process.stdout.read()
            self.peak = max(self.peak, peak_megabytes(process))
        report = json.loads(output)
        assert report["steps_computed"] == steps
        self.parameters = report["n_params"]
        return float(report["step_ms"])


class Peer:
    """One PyTorch process, which waits between rounds so that it compiles only once."""

    def __init__(self, spec: Path, data: Path, mode: str, threads: int) -> None:
        script = Path(__file__).with_name("peer.py")
        self.process = subprocess.Popen(
            [sys.executable, str(script), str(spec), str(data), mode, str(threads)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.parameters = int(self.read_line())
        self.time_steps(WARM_UP_STEPS)

    def read_line(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        return line or sys.exit(f"failed: {self.process.args!r}")

    def time_steps(self, steps: int) -> float:
        print(steps, file=self.process.stdin, flush=True)
        median = float(statistics.median(json.loads(self.read_line())))
        time.sleep(0.5)  # OpenMP's threads spin for a while before they sleep.
        return median

    def finish(self) -> float:
        assert self.process.stdin
        self.process.stdin.close()
        return peak_megabytes(self.process)


def find_source(spec: Path, directory: Path) -> Path:
    source = re.search(r'\ssha256: "(\w+)"\s+size: (\d+)', spec.read_text(encoding="utf-8"))
    if not source:
        sys.exit("the peer needs an experiment that reads a file")
    for path in sorted(directory.rglob("*")):
        is_candidate = path.is_file() and path.stat().st_size == int(source[2])
        if is_candidate and hashlib.sha256(path.read_bytes()).hexdigest() == source[1]:
            return path
    sys.exit(f"the data is not in {directory}; run `verbatim data fetch` first")


def parse_arguments() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("experiment", nargs="?", default="nanogpt_12m")
    parser.add_argument("--verbatim", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=7, help="of each contender in each round")
    parser.add_argument(
        "--data_dir",
        type=Path,
        default=os.environ.get("VERBATIM_DATA_DIR") or cache / "verbatim" / "data",
    )
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as out:
        ours = Verbatim(arguments, Path(out))
        ours.time_steps(1)
        spec = Path(out) / "spec.textproto"
        data = find_source(spec, arguments.data_dir)
        peers = {f"PyTorch {mode}": Peer(spec, data, mode, arguments.threads) for mode in MODES}
        if any(peer.parameters != ours.parameters for peer in peers.values()):
            sys.exit("the peer's model has another number of parameters")
        contenders: dict[str, Verbatim | Peer] = {"Verbatim": ours, **peers}
        rounds: dict[str, list[float]] = {name: [] for name in contenders}
        for _ in range(arguments.rounds):
            for name, contender in contenders.items():
                rounds[name].append(contender.time_steps(arguments.steps))

    peaks = {"Verbatim": ours.peak} | {name: peer.finish() for name, peer in peers.items()}
    medians = {name: statistics.median(times) for name, times in rounds.items()}
    print(f"{arguments.experiment}: {ours.parameters:,} parameters, {arguments.threads} threads")
    print(f"{'':16}{'ms/step':>9}{'peak MB':>9}  rounds")
    for name, times in rounds.items():
        each = " ".join(f"{milliseconds:.0f}" for milliseconds in times)
        print(f"{name:16}{medians[name]:9.1f}{peaks[name]:9.0f}  {each}")
    best = min(peers, key=lambda name: medians[name])
    print(
        f"Against {best}, the fastest peer: {medians[best] / medians['Verbatim']:.2f}x the speed"
        f" at {peaks['Verbatim'] / peaks[best]:.2f}x the memory"
    )


if __name__ == "__main__":
    main()
