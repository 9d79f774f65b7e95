"""The parts that meet NVIDIA's own software: NVML, stock CUDA kernels and compute-sanitizer."""

import csv
import ctypes
import json
import re
import shutil
import tempfile
import time
from pathlib import Path

from spec import read_spec

from .kit import ROOT, Failed, Kit, Skipped, golden_path, last_line

EXPERIMENT = "nanogpt_12m"
# Seconds of training, for a counter that moves about ten times a second.
ENERGY_STEPS = 400
# No GPU for data centres or desktops draws less while it computes.
LEAST_WATTS = 10
# The rule of golden/harness/native_golden.cc, which docs/native.md explains.
MARGIN, LEAST_SPREAD = 10, 1e-5


def joules_so_far() -> float:
    """The sum of all GPUs' energy counters, read here as a witness. It changes no setting."""
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        raise Skipped("the machine has no libnvidia-ml.so.1") from None

    def call(name: str, *arguments: object) -> None:
        if error := getattr(nvml, name)(*arguments):
            raise Skipped(f"NVML answers {name} with error {error}")

    count, gpu, millijoules = ctypes.c_uint(), ctypes.c_void_p(), ctypes.c_ulonglong()
    call("nvmlInit_v2")
    call("nvmlDeviceGetCount_v2", ctypes.byref(count))
    total = 0
    for index in range(count.value):
        call("nvmlDeviceGetHandleByIndex_v2", index, ctypes.byref(gpu))
        call("nvmlDeviceGetTotalEnergyConsumption", gpu, ctypes.byref(millijoules))
        total += millijoules.value
    return total / 1000


def energy(kit: Kit) -> str:
    """A run reports the GPU's energy: more than nothing, and no more than NVML saw around it."""
    kit.need_gpu()
    kit.need_data(EXPERIMENT)
    before, start = joules_so_far(), time.monotonic()
    with tempfile.TemporaryDirectory() as out:
        kit.verbatim("run", EXPERIMENT, "--stop_after", str(ENERGY_STEPS), "--out", out)
        around, seconds = joules_so_far() - before, time.monotonic() - start
        results = json.loads(Path(out, "results.json").read_text())
    counters = [each for each in results["energy_counters"] or [] if each["kind"] == "gpu"]
    if not counters:
        reason = results["energy_unavailable"] or results["energy_left_out"]
        raise Failed(f"the run read no GPU's counter: {reason}")
    joules, trained = sum(each["energy_j"] or 0 for each in counters), results["total_time_s"]
    detail = f"{joules:.0f} J in {trained:.1f} s; NVML saw {around:.0f} J in {seconds:.1f} s"
    if not LEAST_WATTS * trained <= joules <= around:
        raise Failed(detail)
    return detail


def tolerances(field: str) -> list[float]:
    """Of `loss` or `grad_norm` at each step, around the portable golden."""
    profiles = read_spec(ROOT / "golden/native" / f"{EXPERIMENT}.textproto").messages["profile"]
    on_record = [json.loads(profile["from_portable"].values[field]) for profile in profiles]
    spreads = [max(step) for step in zip(*on_record, strict=True)]
    return [MARGIN * max(LEAST_SPREAD, *spreads[: i + 1]) for i in range(len(spreads))]


def native(kit: Kit) -> str:
    """NATIVE steps on PyTorch's stock kernels stay within the tolerance of the portable golden."""
    kit.need_data(EXPERIMENT)
    environment = {}
    if kit.options.device != "cpu":
        kernels = kit.pytorch / "lib/libtorch_cuda.so"
        if not kernels.exists():
            raise Skipped("this PyTorch was built without CUDA")
        environment["LD_PRELOAD"] = str(kernels)  # Its kernels register themselves.
    pattern = r"step \{ number: \d+ loss: (\S+) grad_norm: (\S+) .*state: \"(\w+)\""
    golden = re.findall(pattern, golden_path(EXPERIMENT).read_text())
    with tempfile.TemporaryDirectory() as out:
        flags = ["--set", "numerics=NATIVE", "--stop_after", str(len(golden)), "--out", out]
        report = kit.verbatim("run", EXPERIMENT, *flags, environment=environment)
        steps = list(csv.DictReader(Path(out, "metrics.csv").read_text().splitlines()))
        device = json.loads(Path(out, "results.json").read_text())["device"]
    if not device.startswith(kit.options.device):
        raise Failed(f"it ran on {device}")
    if report["state"] == golden[-1][2]:
        raise Failed("it has the portable bits, so the stock kernels have not run")
    largest = 0.0
    for index, (field, column) in enumerate([("loss", "train_loss"), ("grad_norm", "grad_norm")]):
        for step, record, most in zip(steps, golden, tolerances(field), strict=True):
            recorded = float(record[index])
            deviation = abs(float(step[column]) - recorded) / max(1, abs(recorded))
            if not deviation <= most:
                raise Failed(f"step {step['step']}: {field} is off by {deviation:.2g} > {most:.2g}")
            largest = max(largest, deviation)
    return f"{len(steps)} steps on {device} deviate by at most {largest:.2g}"


def sanitizer(kit: Kit) -> str:
    """compute-sanitizer finds no race and no bad access while the digests are computed."""
    kit.need_gpu()
    if not (program := shutil.which("compute-sanitizer")):
        raise Skipped("compute-sanitizer is not on PATH")
    summaries = []

    def check(tool: str) -> None:
        command = [program, "--tool", tool, "--error-exitcode", "1", "--print-limit", "20"]
        out = kit.run(*command, ROOT / "bin/gpu_digests", seconds=kit.options.sanitizer_timeout)
        summaries.append(f"{tool}: {last_line(out).lstrip('= ')}")

    kit.check_each(check, ["memcheck", "racecheck"])
    return "; ".join(sorted(summaries))
