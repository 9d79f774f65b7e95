"""A training step in one of the modes."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn, optim
from workloads import Workload

from .batches import Batch
from .gpt_base import GptBase


class RowwiseAdagrad:
    """Adagrad with one sum of mean squares for each row of a table with sparse gradients."""

    def __init__(self, table: Tensor, learning_rate: float) -> None:
        self.table = table
        self.learning_rate = learning_rate
        self.sums = torch.zeros(len(table))

    def take_gradient(self) -> tuple[Tensor, Tensor]:
        """The rows that were looked up, each once, and their gradients."""
        assert self.table.grad is not None
        gradient = self.table.grad.coalesce()
        self.table.grad = None
        return gradient.indices()[0], gradient.values()

    def step(self, rows: Tensor, gradients: Tensor) -> None:
        sums = self.sums[rows] + gradients.square().mean(1)
        self.sums[rows] = sums
        gradients *= (-self.learning_rate / (sums.sqrt() + 1e-8)).unsqueeze(1)
        self.table.detach().index_add_(0, rows, gradients)


def make_optimizer(
    parameters: list[nn.Parameter] | list[dict[str, Any]], work: Workload, tuned: bool
) -> optim.Optimizer:
    if work.optimizer == "adadelta":
        return optim.Adadelta(parameters, work.learning_rate, foreach=tuned or None)
    if work.optimizer == "adamw":
        return optim.AdamW(parameters, work.learning_rate, fused=tuned or None)
    return optim.Adam(
        parameters, work.learning_rate, weight_decay=work.l2_decay, fused=tuned or None
    )


class Trainer:
    def __init__(self, model: nn.Module, work: Workload, mode: str) -> None:
        self.work = work
        self.foreach = mode != "eager" or None
        channels_last = mode.endswith("channels_last")
        self.layout = torch.channels_last if channels_last else torch.contiguous_format
        if channels_last:
            model.to(memory_format=self.layout)

        tables = [m.weight for m in model.modules() if isinstance(m, nn.Embedding) and m.sparse]
        self.sparse = RowwiseAdagrad(tables[0], work.learning_rate) if tables else None
        self.dense = [p for p in model.parameters() if all(p is not table for table in tables)]
        groups = model.parameter_groups() if isinstance(model, GptBase) else self.dense
        self.optimizer = make_optimizer(groups, work, tuned=mode != "eager")

        self.loss_of: Callable[..., Tensor] = model
        if mode.startswith("compile"):
            # Left alone, the compiler turns every convolution channels-last.
            keeps_layout = work.convolutional and not channels_last
            # One graph, the experts' varying loads included; only what the compiler
            # cannot take stays outside.
            self.loss_of = torch.compile(
                model,
                fullgraph=not tables and getattr(model, "ONE_GRAPH", True),
                options={"layout_optimization": False} if keeps_layout else None,
            )

    def step(self, batch: Batch) -> float:
        if self.work.convolutional:
            batch = (batch[0].to(memory_format=self.layout), *batch[1:])
        self.optimizer.zero_grad()
        loss = self.backward(batch)
        if self.sparse:
            rows, gradients = self.sparse.take_gradient()
            self.clip_with(gradients)
            self.sparse.step(rows, gradients)
        elif self.work.clip_norm:
            nn.utils.clip_grad_norm_(self.dense, self.work.clip_norm, foreach=self.foreach)
        self.optimizer.step()
        return loss.item()

    def backward(self, batch: Batch) -> Tensor:
        """Adds up the shards' gradients, and returns the batch's loss."""
        shards = self.work.shards
        if shards == 1:
            loss = self.loss_of(*batch)
            torch.autograd.backward(loss)
            return loss
        losses = []
        for shard in zip(*(column.chunk(shards) for column in batch), strict=True):
            loss = self.loss_of(*shard) / shards
            torch.autograd.backward(loss)
            losses.append(loss.detach())
        return torch.stack(losses).sum()

    def clip_with(self, row_gradients: Tensor) -> None:
        """Clips the dense gradients and a table's together, which clip_grad_norm_ cannot."""
        dense = [parameter.grad for parameter in self.dense if parameter.grad is not None]
        norm = nn.utils.get_total_norm([*dense, row_gradients], foreach=self.foreach)
        if norm > self.work.clip_norm:
            nn.utils.clip_grads_with_norm_(self.dense, self.work.clip_norm, norm, self.foreach)
            row_gradients *= self.work.clip_norm / (norm + 1e-6)
