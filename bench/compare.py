"""Times Verbatim's steps beside the same models in PyTorch, alternating, on the same threads."""

import argparse
import os
import statistics
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import gpu
from contenders import OURS, Peer, Verbatim, time_text
from spec import check_recipe, link_source, read_spec
from workloads import GPU_WORKLOADS, MODES, WORKLOADS, BenchmarkError, Workload


@dataclass(frozen=True)
class Figures:
    milliseconds: float
    megabytes: float


def mode_to_compile(work: Workload, rounds: dict[str, list[float]]) -> str:
    if not work.convolutional:
        return "fused"
    if "fused" in rounds and "channels_last" in rounds:
        return min("fused", "channels_last", key=lambda mode: rounds[mode][0])
    return "channels_last"


def measure(name: str, arguments: argparse.Namespace, cleanup: ExitStack) -> dict[str, Figures]:
    """The figures of Verbatim and of each of the peer's modes."""
    work = WORKLOADS[name]
    steps = arguments.steps or work.steps
    scratch = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    out, source = scratch / "out", scratch / "source"
    ours = Verbatim(name, arguments, out)
    # Its first round also writes the spec.
    rounds = {OURS: [ours.time_steps(steps)]}
    spec = read_spec(out / "spec.textproto")
    check_recipe(spec, work)
    source.mkdir()
    link_source(name, spec, arguments.data_dir, source)

    # The peers load side by side, and all have finished before any is timed.
    modes = filter(work.has_mode, arguments.modes)
    peers = {mode: Peer(name, source, arguments.threads, "cpu") for mode in modes}
    for peer in peers.values():
        cleanup.callback(peer.stop)
    for peer in peers.values():
        if (parameters := peer.await_parameters()) != ours.parameters:
            raise BenchmarkError(f"it has {ours.parameters:,} parameters, the peer {parameters:,}")
    for mode, peer in peers.items():
        in_full = f"compile {mode_to_compile(work, rounds)}" if mode == "compile" else mode
        print(f"{name}: warming up {in_full}", file=sys.stderr)
        peer.warm_up(in_full, max(1, steps // 3))
        rounds[mode] = [peer.time_steps(steps)]
    contenders: dict[str, Verbatim | Peer] = {OURS: ours, **peers}
    for _ in range((arguments.rounds or work.rounds) - 1):
        for who, contender in contenders.items():
            rounds[who].append(contender.time_steps(steps))

    figures = {}
    for who, times in rounds.items():
        figures[who] = Figures(statistics.median(times), contenders[who].finish())
        each = " ".join(f"{milliseconds:.4g}" for milliseconds in times)
        print(f"{name}, {who}: {each} ms, {figures[who].megabytes:.0f} MB", file=sys.stderr)
    return figures


def print_table(results: dict[str, dict[str, Figures]], modes: list[str]) -> None:
    """The peer's memory and both ratios are those of its fastest mode, which is bold."""
    heads = [f"{who}, ms" for who in (OURS, *modes)]
    heads += ["Speed ratio", f"{OURS}, peak MB", "PyTorch, peak MB", "Memory ratio"]
    rows = [["Experiment", *heads], ["---"] + ["---:"] * len(heads)]
    for name, figures in results.items():
        ours = figures[OURS]
        _, best = min((figures[mode].milliseconds, mode) for mode in modes if mode in figures)
        times = {who: time_text(each.milliseconds) for who, each in figures.items()}
        times[best] = f"**{times[best]}**"
        rows.append(
            [
                f"`{name}`",
                *(times.get(who, "") for who in (OURS, *modes)),
                f"{figures[best].milliseconds / ours.milliseconds:.2f}",
                f"{ours.megabytes:,.0f}",
                f"{figures[best].megabytes:,.0f}",
                f"{ours.megabytes / figures[best].megabytes:.2f}",
            ]
        )
    for row in rows:
        print("|", " | ".join(row), "|")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument(
        "experiments",
        nargs="*",
        metavar="EXPERIMENT",
        help=f"default: {', '.join(WORKLOADS)}; on a GPU: {', '.join(GPU_WORKLOADS)}",
    )
    parser.add_argument("--verbatim", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=positive, help="default: 2; with a GPU, all processors")
    parser.add_argument("--rounds", type=positive, help="default: 3; for gpt_base, 1")
    parser.add_argument(
        "--steps", type=positive, help="of each contender in each round; default: by experiment"
    )
    parser.add_argument("--modes", help=f"the peer's; default: {','.join(MODES)}; on a GPU, eager")
    parser.add_argument(
        "--data_dir",
        type=Path,
        default=os.environ.get("VERBATIM_DATA_DIR") or cache / "verbatim" / "data",
    )
    arguments = parser.parse_intermixed_args()
    on_cpu = arguments.device == "cpu"
    workloads = WORKLOADS if on_cpu else GPU_WORKLOADS
    arguments.threads = arguments.threads or (2 if on_cpu else len(os.sched_getaffinity(0)))
    arguments.experiments = list(dict.fromkeys(arguments.experiments or workloads))
    chosen = arguments.modes.split(",") if arguments.modes else MODES if on_cpu else ["eager"]
    arguments.modes = [mode for mode in MODES if mode in chosen]
    for mode in chosen:
        if mode not in MODES:
            parser.error(f"no mode {mode!r}; choose from {', '.join(MODES)}")
    for name in arguments.experiments:
        if name not in workloads:
            parser.error(f"the peer has no {name!r}; choose from {', '.join(workloads)}")
        if not any(map(workloads[name].has_mode, arguments.modes)):
            parser.error(f"{name} has no convolutions; add fused to --modes")
    return arguments


def compare(arguments: argparse.Namespace) -> list[str]:
    """Prints the table, and returns the experiments that are in it."""
    results = {}
    for name in arguments.experiments:
        with ExitStack() as cleanup:
            try:
                results[name] = measure(name, arguments, cleanup)
            except BenchmarkError as failure:  # One failure does not lose the others.
                print(f"{name}: {failure}", file=sys.stderr)
    if results:
        print_table(results, arguments.modes)
    return list(results)


def main() -> None:
    arguments = parse_arguments()
    measured = compare(arguments) if arguments.device == "cpu" else gpu.compare(arguments)
    if missing := [name for name in arguments.experiments if name not in measured]:
        sys.exit(f"not measured: {', '.join(missing)}")


if __name__ == "__main__":
    main()
