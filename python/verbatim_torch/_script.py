"""Runs a script in this process as `python` would, within the portable scope."""

import dataclasses
import os
import random
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._digest import digest
from ._library import PACKAGE
from ._scope import enable, in_spawned_processes
from ._seeds import seed_everything


@dataclasses.dataclass(frozen=True)
class Script:
    name: str
    is_module: bool
    arguments: list[str]
    seed: int

    def directory(self) -> str:
        """Where its own imports are found."""
        return os.getcwd() if self.is_module else os.path.dirname(os.path.realpath(self.name))

    def command(self, *options: str) -> list[str]:
        """What runs it in another process."""
        launcher = [sys.executable, "-m", "verbatim_torch", f"--seed={self.seed}", *options]
        return [*launcher, *["-m"] * self.is_module, self.name, *self.arguments]


class EnoughSteps(SystemExit):
    """Ends a script early. Few catch a SystemExit."""


def after_each_step(observe: Callable[[int, str], None]) -> None:
    """Calls `observe` with the number of each optimiser step and the digest of the weights."""
    from torch.optim.optimizer import register_optimizer_step_post_hook

    process = os.getpid()
    steps = 0

    def hook(optimizer: Any, arguments: object, keywords: object) -> None:
        nonlocal steps
        if os.getpid() == process:
            steps += 1
            observe(steps, digest([p for group in optimizer.param_groups for p in group["params"]]))

    register_optimizer_step_post_hook(hook)


def prepare(seed: int) -> None:
    enable()
    seed_everything(seed)
    children = random.Random(f"{seed} spawn")
    in_spawned_processes(lambda: (prepare, (children.getrandbits(32),)))
    # Python computes a constant such as 2 ** -0.3 as it compiles, so bytecode that was cached
    # outside the scope holds the C library's answer.
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    sys.pycache_prefix = str(cache / "verbatim" / "bytecode")


def run(script: Script) -> None:
    """Returns if the script succeeds or is ended by EnoughSteps, and otherwise exits as it does."""
    sys.argv = [script.name, *script.arguments]
    # `python -m` has put the current directory first, unless it was told not to.
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = script.directory()
    try:
        if script.is_module:
            runpy.run_module(script.name, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(os.path.abspath(script.name), run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            raise
    except Exception as error:
        ours = (str(PACKAGE), runpy.run_path.__code__.co_filename)
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename.startswith(ours):
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        sys.exit(1)
