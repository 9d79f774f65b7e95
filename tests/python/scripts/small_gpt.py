"""A character GPT in the usual style: torch.compile, AdamW in two groups, its own cosine."""

import math
import sys

import numpy as np
import torch
from sentences import sentences
from torch import nn
from torch.nn import functional

WIDTH, HEADS, CONTEXT, STEPS, WARM_UP, ACCUMULATED = 96, 4, 48, 6, 2, 2


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, 4 * WIDTH),
            nn.GELU(),
            nn.Linear(4 * WIDTH, WIDTH),
            nn.Dropout(0.1),
        )

    def forward(self, x):
        parts = self.qkv(self.norm(x)).split(WIDTH, dim=2)
        q, k, v = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in parts)
        dropout = 0.1 if self.training else 0.0
        attended = functional.scaled_dot_product_attention(q, k, v, None, dropout, is_causal=True)
        x = x + self.mix(attended.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class Gpt(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.places = nn.Embedding(128, WIDTH), nn.Embedding(CONTEXT, WIDTH)
        self.body = nn.Sequential(Block(), Block(), nn.LayerNorm(WIDTH))
        for parameter in self.parameters():
            if parameter.dim() == 2:
                nn.init.normal_(parameter, std=0.04 / math.sqrt(2))

    def forward(self, tokens):
        x = self.tokens(tokens) + self.places(torch.arange(tokens.size(1)))
        return functional.linear(self.body(x), self.tokens.weight)


def learning_rate(step):
    if step < WARM_UP:
        return 1e-3 * (step + 1) / (WARM_UP + 1)
    return 1e-4 + 4.5e-4 * (1 + math.cos(math.pi * (step - WARM_UP) / (STEPS - WARM_UP)))


def batch():
    starts = torch.randint(len(text) - CONTEXT - 1, (8,))
    rows = torch.stack(
        [torch.from_numpy(text[i : i + CONTEXT + 1].astype(np.int64)) for i in starts]
    )
    return rows[:, :-1], rows[:, 1:]


torch.manual_seed(1337)
text = np.frombuffer("\n".join(sentences(300)).encode(), dtype=np.uint8)
gpt = Gpt()
groups = [
    {"params": [p for p in gpt.parameters() if p.dim() == 2], "weight_decay": 0.1},
    {"params": [p for p in gpt.parameters() if p.dim() == 1], "weight_decay": 0.0},
]
optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.95))
model = torch.compile(gpt, backend="eager")

for step in range(STEPS):
    for group in optimizer.param_groups:
        group["lr"] = learning_rate(step)
    for _ in range(ACCUMULATED):
        inputs, targets = batch()
        loss = functional.cross_entropy(model(inputs).flatten(0, 1), targets.flatten())
        (loss / ACCUMULATED).backward()
    nn.utils.clip_grad_norm_(gpt.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad(set_to_none=True)
    print(f"step {step}: loss {loss.item():.4f}")

gpt.eval()
sampled = torch.tensor([[ord("t")]])
with torch.no_grad():
    for _ in range(16):
        logits = gpt(sampled)[:, -1]
        logits[logits < logits.topk(10).values[:, -1:]] = -math.inf
        sampled = torch.cat([sampled, torch.multinomial(logits.softmax(dim=-1), 1)], dim=1)
moments = optimizer.state_dict()["state"]
torch.save({"model": gpt.state_dict(), "moments": moments, "sampled": sampled}, sys.argv[1])
