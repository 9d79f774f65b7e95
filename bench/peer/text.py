"""Windows of a text, and the same shifted by one."""

from pathlib import Path

import torch
from workloads import CONTEXT

from .batches import Batches, members, shuffled, tensor_of


def windows(directory: Path, size: int) -> Batches:
    text = tensor_of(b"".join(file.read() for _, file in members(directory))).long()
    rows = text[: int(0.8 * len(text))].unfold(0, CONTEXT + 1, 1)
    # index_select would first copy all the overlapping rows.
    batches = (rows[starts] for (starts,) in shuffled(size, torch.arange(len(rows))))
    return ((batch[:, :-1].contiguous(), batch[:, 1:].contiguous()) for batch in batches)
