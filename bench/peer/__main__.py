"""Usage: python -m peer EXPERIMENT DIRECTORY THREADS DEVICE, with the data in DIRECTORY.

It prints its parameter count and reads a line with its mode, such as "fused" or
"compile channels_last". Then it answers each line "N" with the milliseconds of N more steps.
"""

import json
import math
import sys
import time
from pathlib import Path

import torch
from workloads import GPU_WORKLOADS, WORKLOADS

from .catalogue import PEERS
from .trainer import Trainer


def start_gpu() -> None:
    """Float32 as Verbatim computes it, and otherwise PyTorch at its best."""
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    torch.cuda.synchronize()  # Creates the context now, while the other peers load.


def main() -> None:
    name, directory, threads, device = sys.argv[1:]
    work = (WORKLOADS | GPU_WORKLOADS)[name]
    on_gpu = device != "cpu"
    if on_gpu:
        start_gpu()
    torch.set_num_threads(int(threads))
    torch.manual_seed(0)
    make_model, read_batches = PEERS[name]
    batches = read_batches(Path(directory), work.batch_size)
    model = make_model()
    print(sum(parameter.numel() for parameter in model.parameters()), flush=True)
    mode = input()
    trainer = Trainer(model.to(device), work, mode)

    def time_step() -> float:
        start = time.perf_counter()
        if on_gpu:
            loss = trainer.step(tuple(column.to(device) for column in next(batches)))
            torch.cuda.synchronize()
        else:
            loss = trainer.step(next(batches))
        milliseconds = 1000 * (time.perf_counter() - start)
        if not math.isfinite(loss):
            sys.exit(f"{name}: the peer's loss is {loss}")
        return milliseconds

    for line in sys.stdin:
        times = [time_step() for _ in range(int(line))]
        if on_gpu:
            torch.cuda.empty_cache()  # The next contender may need most of the GPU's memory.
        print(json.dumps(times), flush=True)


if __name__ == "__main__":
    main()
