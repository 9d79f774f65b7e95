"""The graph network, and Cora with sparse features and links."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .batches import Batches, members, shuffled

# The graph's matrices, each with its transpose, which cora() fills in. That is faster than
# embedding_bag, and than autograd, which would transpose them in every step.
MATRICES: dict[str, tuple[Tensor, Tensor]] = {}


class SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, name: str, dense: Tensor) -> Tensor:
        context.matrix_name = name
        return MATRICES[name][0] @ dense

    @staticmethod
    def backward(context: Any, *grads: Tensor) -> tuple[None, Tensor]:
        return None, MATRICES[context.matrix_name][1] @ grads[0]


# torch.compile takes no sparse tensors.
product = torch.compiler.disable(SparseProduct.apply)  # type: ignore[no-untyped-call]


def cora(directory: Path, size: int) -> Batches:
    lines = {path.suffix: file.read().decode().splitlines() for path, file in members(directory)}
    papers = [line.split() for line in lines[".content"]]
    number = {paper[0]: i for i, paper in enumerate(papers)}
    names = sorted({paper[-1] for paper in papers})
    labels = torch.tensor([names.index(paper[-1]) for paper in papers])
    features = torch.stack([torch.tensor(list(map(float, paper[1:-1]))) for paper in papers])
    links = torch.eye(len(papers))
    for line in lines[".cites"]:
        a, b = (number[paper] for paper in line.split())
        links[a, b] = links[b, a] = 1
    scale = links.sum(1).rsqrt()
    for name, matrix in ("features", features), ("links", links.mul_(scale).mul_(scale[:, None])):
        MATRICES[name] = matrix.to_sparse_csr(), matrix.t().to_sparse_csr()
    nodes = torch.cat([(labels == i).nonzero()[:20, 0] for i in range(len(names))])
    return shuffled(size, nodes, labels[nodes])


class Gcn(nn.Module):
    ONE_GRAPH = False

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Parameter(nn.init.xavier_uniform_(torch.empty(1433, 64)))
        self.second = nn.Parameter(nn.init.xavier_uniform_(torch.empty(64, 32)))
        self.biases = nn.ParameterList([torch.zeros(64), torch.zeros(32)])
        self.head = nn.Linear(32, 7)

    def forward(self, nodes: Tensor, labels: Tensor) -> Tensor:
        x = product("links", product("features", self.first)) + self.biases[0]
        x = functional.dropout(x.relu_(), 0.5)
        x = product("links", x @ self.second) + self.biases[1]
        x = functional.dropout(x.relu_(), 0.5)
        return functional.cross_entropy(self.head(x.index_select(0, nodes)), labels)
