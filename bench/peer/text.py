"""Windows of a text, and the same shifted by one."""

from pathlib import Path

import torch
from torch import Tensor
from workloads import CONTEXT

from .batches import Batches, members, shuffled, tensor_of


def windows(directory: Path, size: int) -> Batches:
    text = tensor_of(b"".join(file.read() for _, file in members(directory))).long()
    return windows_of(text[: int(0.8 * len(text))], CONTEXT, size)


def windows_of(tokens: Tensor, context: int, size: int) -> Batches:
    rows = tokens.unfold(0, context + 1, 1)
    # index_select would first copy all the overlapping rows.
    batches = (rows[starts] for (starts,) in shuffled(size, torch.arange(len(rows))))
    return ((batch[:, :-1].contiguous(), batch[:, 1:].contiguous()) for batch in batches)
