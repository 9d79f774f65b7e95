"""The peer: an experiment's model and training step in stock PyTorch.

Usage: peer.py SPEC DATA_FILE MODE THREADS, where SPEC is a resolved spec.textproto. It prints its
parameter count, then answers each line "N" with the milliseconds of N more steps.
"""

import json
import re
import sys
import time
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional


class Spec:
    """The fields of a resolved spec, by their last name."""

    def __init__(self, text: str) -> None:
        self.fields = dict(re.findall(r"(\w+): ([\w.+-]+)", text))

    def count(self, name: str) -> int:
        return int(self.fields[name])

    def number(self, name: str) -> float:
        return float(self.fields[name])


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.attention_out = nn.Linear(width, width)
        self.mlp_norm = nn.LayerNorm(width)
        self.mlp_in = nn.Linear(width, 4 * width)
        self.mlp_out = nn.Linear(4 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for part in self.qkv(self.attention_norm(x)).chunk(3, -1)
        )
        mixed = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.attention_out(mixed.transpose(1, 2).flatten(2))
        update: Tensor = self.mlp_out(functional.gelu(self.mlp_in(self.mlp_norm(x))))
        return x + update


class Gpt(nn.Module):
    """Its forward pass returns the loss, so that torch.compile sees all of it."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        if spec.number("dropout") != 0 or spec.count("shards") != 1:
            sys.exit("the peer has neither dropout nor shards")
        width = spec.count("width")
        self.tokens = nn.Embedding(128, width)
        self.positions = nn.Embedding(spec.count("positions"), width)
        for table in (self.tokens, self.positions):
            nn.init.normal_(table.weight, std=spec.number("embedding_std"))
        self.blocks = nn.Sequential(
            *(Block(width, spec.count("heads")) for _ in range(spec.count("layers")))
        )
        self.final_norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor, targets: Tensor) -> Tensor:
        x = self.tokens(tokens) + self.positions(torch.arange(tokens.size(1)))
        scores = functional.linear(self.final_norm(self.blocks(x)), self.tokens.weight)
        return functional.cross_entropy(scores.flatten(0, 1), targets.flatten())


def main() -> None:
    spec_path, data_path, mode, threads = sys.argv[1:]
    torch.set_num_threads(int(threads))
    torch.manual_seed(0)
    spec = Spec(Path(spec_path).read_text(encoding="utf-8"))
    text = torch.frombuffer(bytearray(Path(data_path).read_bytes()), dtype=torch.uint8).long()
    train = text[: int(spec.number("train_fraction") * len(text))]
    windows = train.unfold(0, spec.count("context") + 1, 1)

    model = Gpt(spec)
    parameters = list(model.parameters())
    tuned = mode != "eager"
    # Channels-last, the other half of the fused mode, applies only to convolutions.
    optimizer = torch.optim.AdamW(
        parameters,
        lr=spec.number("learning_rate"),
        weight_decay=spec.number("weight_decay"),
        fused=tuned or None,
    )
    loss_of = torch.compile(model) if mode == "compile" else model

    def step() -> float:
        start = time.perf_counter()
        batch = windows[torch.randint(len(windows), (spec.count("batch_size"),))]
        optimizer.zero_grad()
        loss = loss_of(batch[:, :-1], batch[:, 1:])
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, spec.number("clip_norm"), foreach=tuned or None)
        optimizer.step()
        loss.item()
        return 1000 * (time.perf_counter() - start)

    print(sum(parameter.numel() for parameter in parameters), flush=True)
    for line in sys.stdin:
        print(json.dumps([step() for _ in range(int(line))]), flush=True)


if __name__ == "__main__":
    main()
