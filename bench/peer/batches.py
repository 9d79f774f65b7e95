"""What the readers share: a source's files, and shuffled batches of tensors in memory."""

import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import torch
from torch import Tensor

Batch = tuple[Tensor, ...]
Batches = Iterator[Batch]


def members(directory: Path) -> Iterator[tuple[Path, IO[bytes]]]:
    """The directory's files, with archives opened. Read each before asking for the next."""
    for path in sorted(directory.iterdir()):
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as zipped:
                for name in zipped.namelist():
                    yield Path(name), zipped.open(name)
        elif ".tar" in path.suffixes:
            with tarfile.open(path) as archive:
                for member in archive:
                    if file := archive.extractfile(member):
                        yield Path(member.name), file
        else:
            with path.open("rb") as file:
                yield Path(path.name), file


def tensor_of(data: bytes, dtype: torch.dtype = torch.uint8) -> Tensor:
    return torch.frombuffer(bytearray(data), dtype=dtype)


def shuffled(size: int, *columns: Tensor) -> Batches:
    """Whole batches without end, in a new order each epoch."""
    rows = len(columns[0])
    while True:
        order = torch.randperm(rows)
        for start in range(0, rows - size + 1, size):
            chosen = order[start : start + size]
            yield tuple(column.index_select(0, chosen) for column in columns)
