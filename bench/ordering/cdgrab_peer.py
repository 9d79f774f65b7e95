"""hmda_cdgrab in PyTorch: all four workers in one process, with the table in memory."""

import csv
import io
import re
import zipfile
from pathlib import Path

import torch
from torch import Tensor
from torch.func import grad, vmap
from torch.nn.functional import binary_cross_entropy_with_logits

WORKERS = 4
BATCH = 16
RATE = 5e-3
MOMENTUM = 0.9


def read_columns(paths: list[Path]) -> dict[str, tuple[str, ...]]:
    columns: dict[str, tuple[str, ...]] = {}
    for path in paths:
        with zipfile.ZipFile(path) as archive, archive.open(archive.namelist()[0]) as member:
            header, *rows = csv.reader(io.TextIOWrapper(member, encoding="utf-8"))
        columns |= zip(header, zip(*rows, strict=True), strict=True)
    return columns


def read_table(spec: str, paths: list[Path]) -> tuple[Tensor, Tensor]:
    """The training rows, prepared as the resolved spec says, with a last column of ones."""

    def field(name: str) -> list[str]:
        lists = re.findall(rf"\b{name}: (\[[^]]*\]|\S+)", spec)
        return re.findall(r'"([^"]*)"', " ".join(lists))

    columns = read_columns(paths)
    classes, answers = field("classes"), columns[field("label")[0]]
    kept = [row for row, answer in enumerate(answers) if answer in classes]
    count = int(0.8 * len(kept)) // (2 * BATCH) * (2 * BATCH)
    shuffled = torch.randperm(len(kept), generator=torch.Generator().manual_seed(42))
    rows = [kept[index] for index in shuffled[:count].tolist()]
    parts = []
    for name in field("numbers"):
        values = torch.tensor([float(columns[name][row]) for row in rows])
        parts.append(((values - values.mean()) / values.std())[:, None])
    for name in field("categories"):
        cells = [columns[name][row] for row in rows]
        codes = {value: code for code, value in enumerate(sorted(set(cells)))}
        parts.append(torch.eye(len(codes))[[codes[cell] for cell in cells]])
    labels = torch.tensor([float(classes.index(answers[row])) for row in rows])
    return torch.cat([*parts, torch.ones(count, 1)], dim=1), labels


def example_loss(weights: Tensor, inputs: Tensor, label: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(inputs @ weights, label)


def by_hand(weights: Tensor, inputs: Tensor, labels: Tensor) -> Tensor:
    return (torch.sigmoid(inputs @ weights) - labels)[:, None] * inputs


class CdGrab:
    """`use_vmap` chooses between automatic gradients of single examples and their closed form."""

    def __init__(self, inputs: Tensor, labels: Tensor, use_vmap: bool) -> None:
        self.inputs, self.labels = inputs, labels
        self.gradients = vmap(grad(example_loss), (None, 0, 0)) if use_vmap else by_hand
        self.weights = torch.zeros(inputs.shape[1])
        self.velocity = torch.zeros_like(self.weights)
        self.order = torch.arange(len(labels)).view(WORKERS, -1)

    def epoch(self) -> None:
        # [pair, worker, 2]: the order in which pairs are balanced. One gather serves the epoch.
        pairs = self.order.view(WORKERS, -1, 2).transpose(0, 1)
        batches = pairs.reshape(-1, BATCH)
        total = torch.zeros_like(self.weights)
        adds = []
        for inputs, labels in zip(self.inputs[batches], self.labels[batches], strict=True):
            gradients = self.gradients(self.weights, inputs, labels)
            for difference in gradients[0::2] - gradients[1::2]:
                adds.append(total.dot(difference).item() <= 0)
                total.add_(difference, alpha=1 if adds[-1] else -1)
            self.velocity.mul_(MOMENTUM).add_(gradients.mean(0))
            self.weights.sub_(self.velocity, alpha=RATE)
        keeps = torch.tensor(adds).view(-1, WORKERS, 1)
        front, back = torch.where(keeps, pairs, pairs.flip(2)).unbind(2)
        self.order = torch.cat([front, back.flip(0)]).T.contiguous()

    def loss(self) -> float:
        return float(example_loss(self.weights, self.inputs, self.labels))
