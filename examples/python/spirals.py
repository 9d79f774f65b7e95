"""Tells three spirals apart. It is an ordinary PyTorch script, which knows nothing of Verbatim.

python -m verbatim_torch spirals.py --epochs 20
"""

import argparse
import math

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

ARMS = 3


def spirals(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Noisy points, and the arm that each lies on."""
    arms, radii = torch.randint(ARMS, (count,)), torch.rand(count)
    angles = 2 * math.pi * (arms / ARMS + radii) + 0.2 * torch.randn(count)
    return radii[:, None] * torch.stack([angles.cos(), angles.sin()], dim=1), arms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=20)
    epochs = parser.parse_args().epochs

    batches = DataLoader(TensorDataset(*spirals(1024)), batch_size=128, shuffle=True)
    test_points, test_arms = spirals(512)
    model = nn.Sequential(
        nn.Linear(2, 64),
        nn.GELU(),
        nn.Linear(64, 64),
        nn.GELU(),
        nn.Dropout(0.1),
        nn.Linear(64, ARMS),
    )
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.03)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * len(batches))

    for epoch in range(1, epochs + 1):
        model.train()
        for points, arms in batches:
            loss = nn.functional.cross_entropy(model(points), arms)
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            schedule.step()
        model.eval()
        accuracy = (model(test_points).argmax(dim=1) == test_arms).float().mean()
        print(f"epoch {epoch}: loss {loss.item():.9f}, test accuracy {accuracy:.3f}")


if __name__ == "__main__":
    main()
