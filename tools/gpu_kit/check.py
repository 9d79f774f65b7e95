"""Checks and times Verbatim on this machine's GPU, and ends with a table.

A failure does not stop the later parts; it makes the exit status 1.
"""

import argparse
import importlib.util
import json
import os
import runpy
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from . import bits, hardware, packs, speed
from .kit import ROOT, Failed, Kit, Skipped

PARTS: dict[str, Callable[[Kit], str]] = {
    part.__name__: part
    for part in (
        bits.digests,
        bits.goldens,
        bits.verify,
        bits.resume,
        hardware.energy,
        hardware.native,
        hardware.sanitizer,
        speed.bench,
        speed.scaling,
    )
}
DEFAULT_PARTS = [name for name in PARTS if name != "scaling"]


def find_pytorch(built_for: str) -> Path:
    """The `torch` package of this Python, found without importing it, which takes seconds."""
    found = importlib.util.find_spec("torch")
    if found is None or found.origin is None:
        sys.exit(f"check: {sys.executable} has no PyTorch; the kit needs version {built_for}")
    package = Path(found.origin).parent
    version = runpy.run_path(str(package / "version.py"))["__version__"].partition("+")[0]
    if version.split(".")[:2] != built_for.split(".")[:2]:
        sys.exit(
            f"check: the kit was built for PyTorch {built_for}, and {sys.executable} has "
            f"{version}. Build it again with: tools/gpu_check --pytorch {version} --out KIT"
        )
    return package


def enter_environment(pytorch: Path) -> None:
    """Makes child processes find PyTorch's libraries and the kit's programs and data."""
    for name, first in ("LD_LIBRARY_PATH", pytorch / "lib"), ("PATH", ROOT / "bin"):
        os.environ[name] = ":".join(filter(None, [str(first), os.environ.get(name)]))
    os.environ.update(VERBATIM_OFFLINE="1", VERBATIM_DATA_DIR=str(ROOT / "data"))


def run_part(name: str, kit: Kit) -> tuple[str, str]:
    """Its verdict and the detail."""
    try:
        return "PASSED", PARTS[name](kit)
    except Skipped as reason:
        return "SKIPPED", str(reason)
    except Failed as failure:
        return "FAILED", str(failure)
    except Exception as surprise:  # Time on the machine is dear, so the other parts still run.
        traceback.print_exc()
        return "FAILED", repr(surprise)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="check",
        description=__doc__,
        epilog="parts:\n" + "".join(f"  {n:10} {part.__doc__}\n" for n, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )

    def names(text: str) -> list[str]:
        return text.split(",")

    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="default: all but scaling")
    add("--device", choices=["cuda", "cpu"], default="cuda", help="cpu tries the kit itself")
    add("--logs", type=Path, default=ROOT / "logs", metavar="DIR", help="gets check.log")
    add("--jobs", type=int, default=min(8, len(os.sched_getaffinity(0))), help="runs at a time")
    add("--timeout", type=float, default=240, metavar="SECONDS", help="of each command: 240")
    add("--sanitizer_timeout", type=float, default=60, metavar="SECONDS", help="default: 60")
    add("--goldens", type=names, default="*", metavar="A,B", help="names or patterns for goldens")
    add("--pinned", type=names, default="nanogpt_12m", metavar="A,B", help="for verify")
    add("--benchmarks", type=names, metavar="A,B", help="for bench; default: all that can run")
    add("--bench_flags", default="", metavar="FLAGS", help="as in --bench_flags='--rounds 1'")
    add("--exec", nargs=argparse.REMAINDER, help="run this command, such as verbatim, instead")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.parts if name not in PARTS]:
        parser.error(f"no part {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    contents = json.loads((ROOT / "kit.json").read_text())
    pytorch = find_pytorch(contents["pytorch"])
    packs.unpack_all(ROOT)
    enter_environment(pytorch)
    if arguments.exec:
        os.execvp(arguments.exec[0], arguments.exec)

    arguments.logs.mkdir(parents=True, exist_ok=True)
    log = arguments.logs / "check.log"
    kit = Kit(arguments, pytorch, contents["goldens"], log)
    table = [f"{'Part':10} {'Verdict':8} {'Seconds':>7}  Detail"]
    failed = False
    for name in arguments.parts or DEFAULT_PARTS:
        start = time.monotonic()
        verdict, detail = run_part(name, kit)
        failed |= verdict == "FAILED"
        table.append(f"{name:10} {verdict:8} {time.monotonic() - start:7.1f}  {detail}")
        print(table[-1], flush=True)  # In case the whole check is cut short.
        kit.write_log(f"{table[-1]}\n\n")
    print("", *table, f"The full output is in {log}.", sep="\n")
    sys.exit(failed)


if __name__ == "__main__":
    main()
