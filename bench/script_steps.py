"""An ordinary training script, for scripts.py:  script_steps.py MODEL

It takes a step for each line that it reads, and prints the seconds and its peak memory in kB.
"""

import importlib
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from peer.transformers import VOCABULARY, Gpt
from torch import Tensor

Training = tuple[torch.optim.Optimizer, Callable[[], Tensor]]


def gpt() -> Training:
    model = Gpt()

    def loss() -> Any:
        tokens = torch.randint(VOCABULARY, (16, 65))
        return model(tokens[:, :-1], tokens[:, 1:])

    return torch.optim.AdamW(model.parameters(), lr=3e-4), loss


def distilbert() -> Training:
    kind = importlib.import_module("transformers").AutoModelForSequenceClassification
    model = kind.from_pretrained("distilbert/distilbert-base-uncased", num_labels=2).train()

    def loss() -> Any:
        tokens, labels = torch.randint(1000, 30000, (8, 128)), torch.randint(2, (8,))
        padding_mask = torch.arange(128) < torch.randint(64, 129, (8, 1))
        return model(tokens, attention_mask=padding_mask.long(), labels=labels).loss

    return torch.optim.AdamW(model.parameters(), lr=5e-5), loss


def resnet18() -> Training:
    model = importlib.import_module("torchvision.models").resnet18()

    def loss() -> Tensor:
        scores = model(torch.rand(16, 3, 224, 224))
        return torch.nn.functional.cross_entropy(scores, torch.randint(1000, (16,)))

    return torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, weight_decay=1e-4), loss


def main() -> None:
    torch.manual_seed(0)
    optimizer, loss = {"gpt": gpt, "distilbert": distilbert, "resnet18": resnet18}[sys.argv[1]]()
    for _ in sys.stdin:
        start = time.perf_counter()
        optimizer.zero_grad()
        torch.autograd.backward(loss())
        optimizer.step()
        seconds = time.perf_counter() - start
        print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, flush=True)


if __name__ == "__main__":
    main()
