"""The parts that measure. They print their tables, and fail only if a figure cannot be had."""

import os
import shlex
import sys

from workloads import GPU_WORKLOADS

from .kit import ROOT, Kit, Skipped

SCALED = {"nanogpt_12m": 5, "resnet18_10k": 3}  # With the steps of each measurement.


def bench(kit: Kit) -> str:
    """Verbatim's step beside PyTorch's, in one run."""
    on_cpu = kit.options.device == "cpu"
    names = kit.options.benchmarks or [
        name
        for name, work in GPU_WORKLOADS.items()
        if (not on_cpu if work.random_tokens else name in kit.goldens)
    ]
    if not names:
        raise Skipped("the kit lacks the data of every workload")
    flags = ["--device", kit.options.device, *shlex.split(kit.options.bench_flags)]
    script = ROOT / "bench/compare.py"
    table = kit.run(
        sys.executable, script, "--verbatim", ROOT / "bin/verbatim", *flags, *names, show=True
    )
    heads, _, *rows = (line.strip("| ").split(" | ") for line in table.splitlines())
    ratio = next(i for i, head in enumerate(heads) if head.startswith("Speed ratio"))
    return ", ".join(f"{row[0].strip('`')} {row[ratio]}x" for row in rows)


def scaling(kit: Kit) -> str:
    """The step on the CPU, at 1 to 16 threads."""
    counts = [count for count in (1, 2, 4, 8, 16) if count <= len(os.sched_getaffinity(0))]
    gains = []
    for name in filter(kit.goldens.__contains__, SCALED):
        command = ["run", name, "--stop_after", str(SCALED[name]), "--threads"]
        times = {n: kit.verbatim(*command, str(n), device="cpu")["step_ms"] for n in counts}
        print(f"  {name}, ms by threads:", ", ".join(f"{n}: {ms:.0f}" for n, ms in times.items()))
        gains.append(f"{name} {times[1] / times[counts[-1]]:.1f}x")
    if not gains:
        raise Skipped(f"the kit lacks the data of {' and '.join(SCALED)}")
    return f"on {counts[-1]} threads: {', '.join(gains)}"
