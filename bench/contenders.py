"""The processes that are timed."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workloads import BenchmarkError

OURS = "Verbatim"


def time_text(milliseconds: float) -> str:
    return f"{milliseconds:,.{2 if milliseconds < 10 else 1 if milliseconds < 100 else 0}f}"


def peak_megabytes(process: "subprocess.Popen[str]") -> float:
    """Waits for the process to succeed."""
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise BenchmarkError(f"failed: {process.args!r}")
    return usage.ru_maxrss * 1024 / 1e6


class Verbatim:
    """The real program from an empty store. Its memory includes writing a checkpoint."""

    def __init__(self, experiment: str, arguments: argparse.Namespace, out: Path) -> None:
        self.command = [arguments.verbatim, "run", experiment, "--json", "--offline"]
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
        if report["steps_computed"] != steps:
            raise BenchmarkError(f"it has only {report['steps_computed']} steps; lower --steps")
        self.parameters = report["n_params"]
        return float(report["step_ms"])

    def finish(self) -> float:
        return self.peak


class Peer:
    """One PyTorch process, which waits between rounds so that it compiles only once."""

    def __init__(self, experiment: str, source: Path, threads: int, device: str) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-m", "peer", experiment, str(source), str(threads), device],
            cwd=Path(__file__).parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def read_line(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        if not line:
            raise BenchmarkError(f"failed: {self.process.args!r}")
        return line

    def await_parameters(self) -> int:
        """Call it once, before all else."""
        return int(self.read_line())

    def warm_up(self, mode: str, steps: int) -> None:
        print(mode, file=self.process.stdin)
        self.time_steps(steps)

    def time_steps(self, steps: int) -> float:
        print(steps, file=self.process.stdin, flush=True)
        median = float(statistics.median(json.loads(self.read_line())))
        time.sleep(0.25)  # OpenMP's threads spin for 0.2 s before they sleep.
        return median

    def stop(self) -> None:
        """Frees the processors and the memory after a failure; does nothing after finish()."""
        self.process.kill()
        self.process.wait()

    def finish(self) -> float:
        assert self.process.stdin
        self.process.stdin.close()
        return peak_megabytes(self.process)
