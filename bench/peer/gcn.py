"""The graph network, and Cora with sparse features and links."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from .batches import Batches, members, shuffled


def sparse_rows(matrix: Tensor) -> tuple[Tensor, ...]:
    rows = matrix.to_sparse_csr()
    return rows.col_indices(), rows.crow_indices(), rows.values()


def product(sparse: tuple[Tensor, ...], dense: Tensor) -> Tensor:
    columns, starts, values = sparse
    return functional.embedding_bag(
        columns, dense, starts, mode="sum", per_sample_weights=values, include_last_offset=True
    )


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
    graph = (*sparse_rows(features), *sparse_rows(links.mul_(scale).mul_(scale.unsqueeze(1))))
    nodes = torch.cat([(labels == i).nonzero()[:20, 0] for i in range(len(names))])
    return ((*batch, *graph) for batch in shuffled(size, nodes, labels[nodes]))


class Gcn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Parameter(nn.init.xavier_uniform_(torch.empty(1433, 64)))
        self.second = nn.Parameter(nn.init.xavier_uniform_(torch.empty(64, 32)))
        self.biases = nn.ParameterList([torch.zeros(64), torch.zeros(32)])
        self.head = nn.Linear(32, 7)

    def forward(self, nodes: Tensor, labels: Tensor, *graph: Tensor) -> Tensor:
        features, propagation = graph[:3], graph[3:]
        x = product(propagation, product(features, self.first)) + self.biases[0]
        x = functional.dropout(x.relu_(), 0.5)
        x = product(propagation, x @ self.second) + self.biases[1]
        x = functional.dropout(x.relu_(), 0.5)
        return functional.cross_entropy(self.head(x.index_select(0, nodes)), labels)
