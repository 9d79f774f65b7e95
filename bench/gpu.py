"""The benchmark on a GPU: Verbatim beside PyTorch in float32 with TF32 off.

Time on such a machine is dear. So all that needs no GPU happens first and side by side, and
Verbatim is stopped before it writes a checkpoint. The contenders have the GPU one at a time.
"""

import argparse
import random
import re
import statistics
import subprocess
import sys
import tempfile
from array import array
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from contenders import OURS, Peer, time_text
from spec import check_recipe, link_source, read_spec
from workloads import GPU_WORKLOADS, TOKEN_VOCABULARY, BenchmarkError


class Contest:
    """One experiment's contenders."""

    def __init__(self, name: str, arguments: argparse.Namespace, cleanup: ExitStack) -> None:
        """Starts the peers, and checks that they match Verbatim's experiment."""
        self.name, self.arguments, self.work = name, arguments, GPU_WORKLOADS[name]
        self.scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        # Verbatim runs there, because a built-in spec's path starts at the working directory.
        self.source = self.scratch / "source"
        self.source.mkdir()
        if self.work.random_tokens:
            tokens = random.Random(0).choices(range(TOKEN_VOCABULARY), k=self.work.random_tokens)
            (self.source / "tokens.bin").write_bytes(array("H", tokens))
        shown = subprocess.run(
            self.command("show", self.scratch / "store", "--spec"),
            cwd=self.source,
            stdout=subprocess.PIPE,
        )
        if shown.returncode != 0:
            raise BenchmarkError(f"failed: {shown.args!r}")
        (self.scratch / "spec").write_bytes(shown.stdout)
        spec = read_spec(self.scratch / "spec")
        check_recipe(spec, self.work)
        if not self.work.random_tokens:
            link_source(name, spec, arguments.data_dir, self.source)

        self.peers = {
            mode: Peer(name, self.source, arguments.threads, arguments.device)
            for mode in filter(self.work.has_mode, arguments.modes)
        }
        for peer in self.peers.values():
            cleanup.callback(peer.stop)
        ours = self.count_parameters()
        for peer in self.peers.values():
            if (parameters := peer.await_parameters()) != ours:
                raise BenchmarkError(f"it has {ours:,} parameters, the peer {parameters:,}")

    def command(self, verb: str, store: str | Path, *flags: str) -> list[str]:
        places = ["--store", str(store), "--data_dir", str(self.arguments.data_dir.resolve())]
        program = str(Path(self.arguments.verbatim).resolve())
        return [program, verb, self.name, "--offline", *places, *flags]

    def read_progress(self, pattern: str, count: int, *flags: str) -> list[str]:
        """Trains from an empty store until `count` lines of progress have matched `pattern`."""
        with tempfile.TemporaryDirectory() as store:
            command = self.command("run", store, "--threads", str(self.arguments.threads), *flags)
            with subprocess.Popen(
                command, cwd=self.source, stdout=sys.stderr, stderr=subprocess.PIPE, text=True
            ) as process:
                assert process.stderr
                matches = []
                try:
                    for line in process.stderr:
                        if match := re.search(pattern, line):
                            matches.append(match[1])
                        else:
                            print(line, end="", file=sys.stderr)
                        if len(matches) == count:
                            return matches
                finally:
                    process.kill()  # SIGTERM would make it write a checkpoint.
        raise BenchmarkError(f"it ended early: {command!r}")

    def count_parameters(self) -> int:
        (count,) = self.read_progress(r": ([\d,]+) parameters;", 1)
        return int(count.replace(",", ""))

    def time_verbatim(self, warm_up: int, steps: int) -> float:
        flags = ["--device", self.arguments.device, "--log_every", "1"]
        times = self.read_progress(r'"step_ms": ([^,}]+)', warm_up + steps, *flags)
        return statistics.median(map(float, times[warm_up:]))

    def measure(self) -> dict[str, float]:
        """The milliseconds of a step, for Verbatim and for each of the peer's modes."""
        steps = self.arguments.steps or self.work.steps
        warm_up = max(1, steps // 3)
        rounds: dict[str, list[float]] = {who: [] for who in (OURS, *self.peers)}
        for _ in range(self.arguments.rounds or self.work.rounds):
            rounds[OURS].append(self.time_verbatim(warm_up, steps))
            for mode, peer in self.peers.items():
                if not rounds[mode]:
                    peer.warm_up(mode, warm_up)
                rounds[mode].append(peer.time_steps(steps))
        for who, times in rounds.items():
            print(f"{self.name}, {who}:", *(f"{ms:.4g}" for ms in times), "ms", file=sys.stderr)
        for peer in self.peers.values():
            peer.stop()
        return {who: statistics.median(times) for who, times in rounds.items()}


def print_table(results: dict[str, dict[str, float]], modes: list[str]) -> None:
    heads = [f"{who}, ms" for who in (OURS, *modes)] + [f"Speed ratio to {m}" for m in modes]
    rows = [["Experiment", *heads], ["---"] + ["---:"] * len(heads)]
    for name, ms in results.items():
        times = [time_text(ms[who]) if who in ms else "" for who in (OURS, *modes)]
        ratios = [f"{ms[mode] / ms[OURS]:.2f}" if mode in ms else "" for mode in modes]
        rows.append([f"`{name}`", *times, *ratios])
    for row in rows:
        print("|", " | ".join(row), "|")


def compare(arguments: argparse.Namespace) -> list[str]:
    """Prints the table, and returns the experiments that are in it."""
    results = {}
    with ExitStack() as cleanup:
        with ThreadPoolExecutor() as pool:
            contests = {
                n: pool.submit(Contest, n, arguments, cleanup) for n in arguments.experiments
            }
        for name, contest in contests.items():
            try:
                results[name] = contest.result().measure()
            except BenchmarkError as failure:  # One failure does not lose the others.
                print(f"{name}: {failure}", file=sys.stderr)
    if results:
        print_table(results, arguments.modes)
    return list(results)
