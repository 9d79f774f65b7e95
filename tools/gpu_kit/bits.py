"""The parts that demand the CPU's bits. Each returns its line of the table, or raises."""

import fnmatch
import os
import tempfile

from spec import read_spec

from .kit import ROOT, Failed, Kit, Skipped, golden_path, last_line

# Between them they carry dropout, batch norm's statistics, a sparse table and several shards.
RESUMED = ["nanogpt_12m_mini", "resnet18_mini", "micro_dlrm_dram_1m_mini"]
SHARDED = "gpt_base_mini"


def threads_of_a_job(kit: Kit) -> list[str]:
    return ["--threads", str(max(1, len(os.sched_getaffinity(0)) // kit.options.jobs))]


def digests(kit: Kit) -> str:
    """The kernels' digests on GPU 0 are the recorded ones."""
    kit.need_gpu()
    return last_line(kit.run(ROOT / "bin/gpu_digests"))


def goldens(kit: Kit) -> str:
    """Each golden whose data is in the kit holds bit for bit."""
    everything = sorted(path.stem for path in ROOT.glob("golden/*.textproto"))
    chosen: set[str] = set()
    for pattern in kit.options.goldens:
        if not (matches := fnmatch.filter(everything, pattern)):
            raise Failed(f"no golden matches {pattern}")
        chosen.update(matches)
    # The real ones take longest, so they start first.
    names = sorted(chosen.intersection(kit.goldens), key=lambda n: (n.endswith("_mini"), n))
    if not names:
        raise Skipped("the kit lacks their data")

    def check(name: str) -> None:
        golden = read_spec(golden_path(name)).values
        report = kit.verbatim("verify", golden_path(name), *threads_of_a_job(kit))
        if report["steps_computed"] != int(golden["steps"]):
            raise Failed(f"it computed {report['steps_computed']} of {golden['steps']} steps")

    kit.check_each(check, names)
    minis = sum(name.endswith("_mini") for name in names)
    lacking = len(chosen) - len(names)
    return f"{minis} small and {len(names) - minis} real ones hold; {lacking} lack their data"


def verify(kit: Kit) -> str:
    """Whole pinned experiments, from an empty store, give their pins' results."""
    results = []
    for name in kit.options.pinned:
        kit.need_data(name)

    def check(name: str) -> None:
        report = kit.verbatim("verify", name)
        if report["verdict"] != "verified":
            raise Failed(f"the verdict is {report['verdict']}")
        results.append(f"{name}: {report['steps_computed']} steps, {report['result'][:12]}")

    kit.check_each(check, kit.options.pinned)
    return "; ".join(sorted(results))


def resume(kit: Kit) -> str:
    """A run stopped on one device ends on the other, or on 2 workers, with the golden's result."""
    device = kit.options.device
    # The experiment, the devices before and after the stop, and the workers after it.
    cases = {
        f"{name}:{first}>{second}": (name, first, second, 1)
        for name in RESUMED
        for first, second in [(device, "cpu"), ("cpu", device)]
    }
    cases[f"{SHARDED}:2-workers"] = (SHARDED, "cpu", device, 2)

    def check(case: str) -> None:
        name, first, second, workers = cases[case]
        golden = read_spec(golden_path(name)).values
        stop = int(golden["steps"]) // 3
        command = ["run", name, "--threads", "1"]
        with tempfile.TemporaryDirectory() as store:
            kit.verbatim(*command, "--stop_after", str(stop), device=first, store=store)
            report = kit.verbatim(*command, "--workers", str(workers), device=second, store=store)
        if report["resumed_from"] != stop:
            raise Failed(f"it resumed from step {report['resumed_from']}, not {stop}")
        if report["result"] != golden["result"]:
            raise Failed(f"the result is {report['result']}, not {golden['result']}")

    kit.check_each(check, cases)
    return f"{len(RESUMED)} small runs in both directions, and {SHARDED} on 2 workers"
