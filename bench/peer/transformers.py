"""The GPT and the mixture of experts."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

VOCABULARY = 128


class Block(nn.Module):
    def __init__(self, width: int, heads: int, mlp: nn.Module) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.attention_out = nn.Linear(width, width)
        self.mlp_norm = nn.LayerNorm(width)
        self.mlp = mlp

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for part in self.qkv(self.attention_norm(x)).chunk(3, -1)
        )
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.attention_out(mixed.transpose(1, 2).flatten(2))
        update: Tensor = self.mlp(self.mlp_norm(x))
        return x + update


def mlp(width: int, activation: nn.Module, bias: bool) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(width, 4 * width, bias), activation, nn.Linear(4 * width, width, bias)
    )


class Experts(nn.Module):
    """Sorts the tokens by expert, so that each expert sees only its own, in one product."""

    def __init__(self, width: int, experts: int, per_token: int) -> None:
        super().__init__()
        self.per_token = per_token
        self.gate = nn.Linear(width, experts, bias=False)
        self.experts = nn.ModuleList(mlp(width, nn.SiLU(), bias=False) for _ in range(experts))

    def forward(self, x: Tensor) -> Tensor:
        tokens = x.flatten(0, 1)
        scores, choices = self.gate(tokens).topk(self.per_token)
        order = choices.flatten().argsort()
        owners = order // self.per_token
        loads = (choices.view(-1, 1) == torch.arange(len(self.experts))).sum(0).tolist()
        shares = tokens.index_select(0, owners).split_with_sizes(loads)
        outputs = torch.cat([f(share) for f, share in zip(self.experts, shares, strict=True)])
        weights = scores.softmax(1).view(-1, 1).index_select(0, order)
        return torch.zeros_like(tokens).index_add_(0, owners, outputs * weights).view_as(x)


class LanguageModel(nn.Module):
    def __init__(
        self, layers: int, width: int, heads: int, positions: int, make_mlp: Callable[[], nn.Module]
    ) -> None:
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, width)
        self.positions = nn.Embedding(positions, width)
        for table in (self.tokens, self.positions):
            nn.init.normal_(table.weight, std=0.02)
        self.blocks = nn.Sequential(*(Block(width, heads, make_mlp()) for _ in range(layers)))
        self.final_norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, VOCABULARY, bias=False)

    def forward(self, tokens: Tensor, targets: Tensor) -> Tensor:
        x = self.tokens(tokens) + self.positions(torch.arange(tokens.size(1), device=tokens.device))
        scores = self.head(self.final_norm(self.blocks(x)))
        return functional.cross_entropy(scores.flatten(0, 1), targets.flatten())


class Gpt(LanguageModel):
    def __init__(self) -> None:
        super().__init__(6, 384, 6, 1024, lambda: mlp(384, nn.GELU(), bias=True))
        self.head.weight = self.tokens.weight


class Moe(LanguageModel):
    def __init__(self) -> None:
        super().__init__(4, 128, 4, 256, lambda: Experts(128, experts=8, per_token=2))
