"""TensorBoard's own reader returns a run's losses: live, after a kill, and from the cache."""

import csv
import importlib
import os
import struct
import subprocess
import time
from pathlib import Path

# By name, so that this file can be type-checked where the package is not installed.
accumulator = importlib.import_module("tensorboard.backend.event_processing.event_accumulator")

SCRATCH = Path(os.environ["TEST_TMPDIR"])
RUN = ["./verbatim", "run", "quickstart_mini", "--offline", "--store", str(SCRATCH / "store")]


def scalars(logs: str, tag: str) -> list[tuple[int, float]]:
    found: list[tuple[int, float]] = []
    for run in (SCRATCH / logs).glob("quickstart_mini-*"):
        reader = accumulator.EventAccumulator(str(run), size_guidance={"scalars": 0}).Reload()
        if tag in reader.Tags()["scalars"]:
            found += [(event.step, event.value) for event in reader.Scalars(tag)]
    return found


def check(logs: str, flags: list[str]) -> None:
    out = SCRATCH / f"{logs}_out"
    subprocess.run([*RUN, *flags, "--tensorboard", SCRATCH / logs, "--out", out], check=True)
    rows = list(csv.DictReader((out / "metrics.csv").read_text().splitlines()))
    for tag, column in [
        ("train/loss", "train_loss"),
        ("train/grad_norm", "grad_norm"),
        ("validation/loss", "val_loss"),
    ]:
        wanted = [
            (int(row["step"]), struct.unpack("f", struct.pack("f", float(row[column])))[0])
            for row in rows
            if row[column]
        ]
        assert wanted and scalars(logs, tag) == wanted, (logs, tag)


def main() -> None:
    check("fresh", [])
    check("hit", [])

    endless = ["--epochs", "100000", "--checkpoint_every", "50"]
    with subprocess.Popen([*RUN, *endless, "--tensorboard", SCRATCH / "killed"]) as process:
        try:
            while len(scalars("killed", "train/loss")) < 75:
                assert process.poll() is None
                time.sleep(0.05)
        finally:
            process.kill()
    end = ["--stop_after", str(len(scalars("killed", "train/loss")) + 60)]
    check("killed", endless + end)
    check("elsewhere", endless + [end[0], str(int(end[1]) + 10)])


if __name__ == "__main__":
    main()
