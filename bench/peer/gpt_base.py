"""The GPT of gpt_base: rotary positions, no biases, and a head that is the token table."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from workloads import GPU_WORKLOADS, TOKEN_VOCABULARY

from .batches import Batches, tensor_of
from .text import windows_of
from .transformers import mlp

LAYERS, WIDTH, HEADS = 12, 1024, 8
CONTEXT = GPU_WORKLOADS["gpt_base"].context


def rotate(x: Tensor, turns: Tensor) -> Tensor:
    """Turns pairs of neighbouring features. As a complex product, that takes one kernel."""
    pairs = torch.view_as_complex(torch.unflatten(x, -1, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(-2)


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(WIDTH, bias=False)
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH, bias=False)
        self.attention_out = nn.Linear(WIDTH, WIDTH, bias=False)
        self.mlp_norm = nn.LayerNorm(WIDTH, bias=False)
        self.mlp = mlp(WIDTH, nn.GELU(), bias=False)

    def forward(self, x: Tensor, turns: Tensor) -> Tensor:
        parts = self.qkv(self.attention_norm(x)).chunk(3, -1)
        q, k, v = (part.unflatten(-1, (HEADS, -1)) for part in parts)
        q, k, v = (part.transpose(1, 2) for part in (rotate(q, turns), rotate(k, turns), v))
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.attention_out(mixed.transpose(1, 2).flatten(2))
        update: Tensor = self.mlp(self.mlp_norm(x))
        return x + update


class GptBase(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Embedding(TOKEN_VOCABULARY, WIDTH)
        nn.init.normal_(self.tokens.weight, std=0.02)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.final_norm = nn.LayerNorm(WIDTH, bias=False)
        pairs = WIDTH // HEADS // 2
        angles = torch.arange(CONTEXT).outer(10_000 ** (-torch.arange(pairs) / pairs)).unsqueeze(1)
        self.turns = nn.Buffer(torch.polar(torch.ones_like(angles), angles))

    def forward(self, tokens: Tensor, targets: Tensor) -> Tensor:
        x = self.tokens(tokens)
        for block in self.blocks:
            x = block(x, self.turns)
        scores = functional.linear(self.final_norm(x), self.tokens.weight)
        return functional.cross_entropy(scores.flatten(0, 1), targets.flatten())

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Only the blocks' matrices decay."""
        matrices = [p for p in self.blocks.parameters() if p.dim() == 2]
        others = [self.tokens.weight, *(p for p in self.parameters() if p.dim() == 1)]
        return [
            {"params": parameters, "weight_decay": decay, "betas": (0.9, 0.95)}
            for parameters, decay in [(matrices, 1e-3), (others, 0)]
        ]


def windows(directory: Path, size: int) -> Batches:
    tokens = tensor_of((directory / "tokens.bin").read_bytes(), torch.uint16).long()
    return windows_of(tokens[: int(0.99 * len(tokens))], CONTEXT, size)
