"""Usage: python -m peer EXPERIMENT DIRECTORY THREADS, with the source's files in DIRECTORY.

It prints its parameter count and reads a line with its mode, such as "fused" or
"compile channels_last". Then it answers each line "N" with the milliseconds of N more steps.
"""

import json
import math
import sys
import time
from pathlib import Path

import torch
from workloads import WORKLOADS

from .catalogue import PEERS
from .trainer import Trainer


def main() -> None:
    name, directory, threads = sys.argv[1:]
    torch.set_num_threads(int(threads))
    torch.manual_seed(0)
    make_model, read_batches = PEERS[name]
    batches = read_batches(Path(directory), WORKLOADS[name].batch_size)
    model = make_model()
    print(sum(parameter.numel() for parameter in model.parameters()), flush=True)
    trainer = Trainer(model, WORKLOADS[name], mode=input())

    def time_step() -> float:
        start = time.perf_counter()
        loss = trainer.step(next(batches))
        milliseconds = 1000 * (time.perf_counter() - start)
        if not math.isfinite(loss):
            sys.exit(f"{name}: the peer's loss is {loss}")
        return milliseconds

    for line in sys.stdin:
        print(json.dumps([time_step() for _ in range(int(line))]), flush=True)


if __name__ == "__main__":
    main()
