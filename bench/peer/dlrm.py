"""The recommendation model, with three small tables or one of 2 GB."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import perceptron


def table(rows: int, width: int, sparse: bool = False) -> nn.Embedding:
    weight = torch.empty(rows, width).normal_(std=0.02)
    return nn.Embedding(rows, width, sparse=sparse, _weight=weight)


class Perceptrons(nn.Module):
    def __init__(self, embedding_width: int) -> None:
        super().__init__()
        self.bottom = perceptron(16, 8, 8)
        self.top = perceptron(8 + 3 * embedding_width, 32, 16, 1)

    def loss(self, numbers: Tensor, embeddings: list[Tensor], labels: Tensor) -> Tensor:
        scores = self.top(torch.cat([self.bottom(numbers).relu(), *embeddings], 1))
        return functional.binary_cross_entropy_with_logits(scores.squeeze(1), labels)


class Dlrm(Perceptrons):
    def __init__(self) -> None:
        super().__init__(8)
        self.tables = nn.ModuleList(table(rows, 8) for rows in (943, 1682, 21))

    def forward(self, numbers: Tensor, ids: Tensor, labels: Tensor) -> Tensor:
        embeddings = [lookup(ids[:, i]) for i, lookup in enumerate(self.tables)]
        return self.loss(numbers, embeddings, labels)


class HashedDlrm(Perceptrons):
    ROWS = 2_000_000

    def __init__(self) -> None:
        super().__init__(256)
        self.table = table(self.ROWS, 256, sparse=True)
        # torch.compile has no sparse gradients.
        self.lookup = torch.compiler.disable(self.table.forward)  # type: ignore[no-untyped-call]

    def forward(self, numbers: Tensor, rows: Tensor, labels: Tensor) -> Tensor:
        return self.loss(numbers, [self.lookup(rows).flatten(1)], labels)
