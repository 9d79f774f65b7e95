"""Times a script under `python -m verbatim_torch` and on stock PyTorch, step by step in turns."""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

MODELS = ["gpt", "distilbert", "resnet18"]
WARM_UP = 2


class Contender:
    def __init__(self, model: str, *launcher: str) -> None:
        command = [
            sys.executable,
            *launcher,
            str(Path(__file__).with_name("script_steps.py")),
            model,
        ]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.milliseconds: list[float] = []
        self.megabytes = 0.0

    def step(self) -> None:
        assert self.process.stdin and self.process.stdout
        time.sleep(0.1)  # Until the other's threads have stopped spinning.
        print(file=self.process.stdin, flush=True)
        seconds, kilobytes = self.process.stdout.readline().split() or sys.exit("the script failed")
        self.milliseconds.append(1000 * float(seconds))
        self.megabytes = int(kilobytes) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(prog="bazel run //bench:scripts --", description=__doc__)
    parser.add_argument("models", nargs="*", choices=MODELS, help="default: all")
    parser.add_argument("--steps", type=int, default=15)
    arguments = parser.parse_args()
    print("| Model | Verbatim, ms | Stock, ms | Speed ratio | Verbatim, peak MB | Stock, peak MB |")
    print("|---|---:|---:|---:|---:|---:|")
    for model in arguments.models or MODELS:
        pair = Contender(model, "-m", "verbatim_torch"), Contender(model)
        for _ in range(WARM_UP + arguments.steps):
            for contender in pair:
                contender.step()
        for contender in pair:
            contender.process.communicate()
        ours, stock = (statistics.median(each.milliseconds[WARM_UP:]) for each in pair)
        memory = " | ".join(f"{each.megabytes:,.0f}" for each in pair)
        print(
            f"| `{model}` | {ours:,.0f} | {stock:,.0f} | {stock / ours:.2f} | {memory} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
