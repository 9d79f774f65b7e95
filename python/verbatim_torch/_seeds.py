"""Seeds the generators that a script leaves unseeded."""

import collections
import importlib.util
import itertools
import os
import random
import sys
from typing import Any


def _caller() -> str:
    """The module that wants a generator."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__") in (__name__, "random"):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))


def seed_everything(seed: int) -> None:
    import torch

    # Each module counts its own generators, so that a library's cannot shift the script's.
    made: dict[str, itertools.count[int]] = collections.defaultdict(itertools.count)
    lineage = [str(seed)]
    forks = 0

    def next_seed(module: str) -> str:
        return f"{'.'.join(lineage)} {module} {next(made[module])}"

    stock_seed = random.Random.seed

    def seed_if_unseeded(self: random.Random, a: Any = None, version: int = 2) -> None:
        # The names of temporary files must stay hard to guess.
        if a is None and (module := _caller()) != "tempfile":
            a = next_seed(module)
        stock_seed(self, a, version)

    def before_fork() -> None:
        nonlocal forks
        forks += 1

    def in_child() -> None:
        lineage.append(str(forks))
        random.seed(next_seed("fork"))

    setattr(random.Random, "seed", seed_if_unseeded)  # noqa: B010
    random.seed(seed)
    os.register_at_fork(before=before_fork, after_in_child=in_child)
    torch.manual_seed(seed)
    if importlib.util.find_spec("numpy"):
        numpy_random = importlib.import_module("numpy.random")
        numpy_random.seed(seed)
        # Where default_rng() and SeedSequence() take their entropy.
        numpy_random.bit_generator.randbits = lambda bits: random.Random(
            next_seed(_caller())
        ).getrandbits(bits)
