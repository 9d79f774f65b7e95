"""What every part of the check uses: the unpacked kit, and a way to run and log its programs."""

import argparse
import contextlib
import json
import os
import shlex
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]

Environment = dict[str, str] | None  # What a command gets besides this process's variables.


class Failed(Exception):
    """The part ran, and found a fault."""


class Skipped(Exception):
    """The part cannot run on this machine or with this kit."""


def golden_path(name: str) -> Path:
    return ROOT / "golden" / f"{name}.textproto"


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


@dataclass(frozen=True)
class Kit:
    options: argparse.Namespace
    pytorch: Path  # The directory of the `torch` package.
    goldens: list[str]  # Those whose data is in the kit, or is generated.
    log: Path

    def need_gpu(self) -> None:
        if self.options.device == "cpu":
            raise Skipped("it needs a GPU, and --device is cpu")

    def need_data(self, name: str) -> None:
        if name not in self.goldens:
            raise Skipped(f"the kit lacks the data of {name}")

    def write_log(self, text: str) -> None:
        with self.log.open("a") as log:
            log.write(text)

    def run(
        self,
        *command: str | Path,
        seconds: float = 0,
        show: bool = False,
        environment: Environment = None,
    ) -> str:
        """Returns the command's stdout, and logs all. Raises Failed unless it succeeds in time."""
        words, start = list(map(str, command)), time.monotonic()
        seconds = seconds or self.options.timeout
        process = subprocess.Popen(
            words,
            env=os.environ | (environment or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            process_group=0,
        )
        problem = ""
        try:
            process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            problem = f"stopped after {seconds:g} s"
        finally:
            # The whole group, since a child left behind would keep the GPU and the pipes.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        out, errors = process.communicate()
        ending = f"exit {process.returncode} after {time.monotonic() - start:.1f} s"
        self.write_log(f"$ {shlex.join(words)}\n{errors}{out}[{ending}]\n\n")
        if show:  # Also after a failure, since it may hold the other figures.
            print(out, end="")
        if problem or process.returncode != 0:
            raise Failed(problem or f"exit {process.returncode}: {last_line(errors or out)}")
        return out

    def verbatim(
        self, *words: str | Path, device: str = "", store: str = "", environment: Environment = None
    ) -> dict[str, Any]:
        """A command's JSON. It uses the checked device and an empty store, unless given others."""
        with tempfile.TemporaryDirectory() as empty:
            flags = ["--json", "--device", device or self.options.device, "--store", store or empty]
            out = self.run(ROOT / "bin/verbatim", *words, *flags, environment=environment)
        report: dict[str, Any] = json.loads(out)
        return report

    def check_each(self, check: Callable[[str], None], names: Iterable[str]) -> None:
        """Runs --jobs checks at a time, and raises Failed with all that failed."""

        def problem_of(name: str) -> str:
            try:
                check(name)
            except Failed as failure:
                print(f"  {name}: {failure}", flush=True)
                return name
            return ""

        with ThreadPoolExecutor(self.options.jobs) as pool:
            problems = list(pool.map(problem_of, names))
        if failed := list(filter(None, problems)):
            raise Failed(f"{len(failed)} of {len(problems)} failed: {' '.join(failed)}")
