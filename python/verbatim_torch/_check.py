"""--check: runs a script twice, as if on two machines, and compares every op.

The runs leave their findings as files in a directory, beside the trace of python/op_trace.h.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from . import _accidents
from ._library import PACKAGE, native
from ._scope import in_spawned_processes, portable
from ._script import EnoughSteps, Script, after_each_step, prepare, run

_Callback = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_bool)
_callbacks: list[object] = []  # The trace holds only the address.


def _place(script: Script) -> str:
    """The lines of the script's own files that this thread is at, the innermost first."""
    frames = [
        frame
        for frame in reversed(traceback.extract_stack())
        if not frame.filename.startswith((str(PACKAGE), "<"))
    ]
    own = [
        frame
        for frame in frames
        if os.path.realpath(frame.filename).startswith(script.directory() + os.sep)
        and "-packages" not in frame.filename
    ]
    # If a library made the call, its line says what for.
    shown = own if own[:1] == frames[:1] else [frames[0], *own]
    return "".join(
        f"  {'from' if depth else 'at'} {frame.filename}:{frame.lineno}: {frame.line}\n"
        for depth, frame in enumerate(shown)
    )


def _trace(script: Script, directory: Path, is_second: bool, is_main: bool) -> None:
    import torch.utils.data

    def report(what: bytes, on_main_thread: bool) -> None:
        # Workers run ahead by chance, so what they alone compute proves nothing.
        is_worker = torch.utils.data.get_worker_info() is not None
        kind = "main" if on_main_thread else "worker" if is_worker else "other"
        (directory / f"difference.{kind}").write_text(f"{what.decode()}\n{_place(script)}")
        if on_main_thread:
            os._exit(1)

    address = None
    if is_second:
        _accidents.change_this_process()
        _callbacks.append(callback := _Callback(report))
        address = ctypes.cast(callback, ctypes.c_void_p).value
    native().start_trace(str(directory), is_main, address or 0)
    in_spawned_processes(lambda: (_trace, (script, directory, is_second, False)))


def run_traced(script: Script, directory: Path, most_steps: int | None) -> None:
    """One of the two runs."""
    is_second = (directory / "first.steps").exists()
    digests: list[str] = []

    def observe(step: int, digest: str) -> None:
        digests.append(digest)
        if most_steps is not None and step >= most_steps:
            native().end_trace()
            raise EnoughSteps

    prepare(script.seed)
    after_each_step(observe)
    _trace(script, directory, is_second, is_main=True)
    run(script)
    native().end_trace()
    (directory / ("second.steps" if is_second else "first.steps")).write_text("\n".join(digests))


def _difference(directory: Path, stopped_early: bool) -> str | None:
    found = {path.suffix: path.read_text() for path in directory.glob("difference.*")}
    elsewhere = found.get(".worker") or found.get(".other")
    if ".main" in found and elsewhere:
        where = "a DataLoader's worker" if ".worker" in found else "another thread or process"
        return f"{found['.main']}It may come from {where}, where {elsewhere}"
    # When a run is cut short, its threads are caught at any point.
    if ".other" in found and not stopped_early:
        return found.get(".main") or f"in another thread or process, {found['.other']}"
    return found.get(".main")


def check(script: Script, most_steps: int | None) -> bool:
    with portable():
        variables, summary = _accidents.other_environment()
    with tempfile.TemporaryDirectory(prefix="verbatim-check-") as name:
        directory = Path(name)
        limit = [f"--check_steps={most_steps}"] if most_steps else []
        command = script.command(f"--trace={directory}", *limit)
        print("verbatim_torch: the first run", file=sys.stderr)
        subprocess.run(command, stdin=subprocess.DEVNULL, check=False)
        if not (directory / "first.steps").exists():
            raise ValueError(f"the first run of {script.name} failed, so nothing was compared")
        if not any((directory / part).stat().st_size for part in ("main", "others")):
            raise ValueError(f"{script.name} ran no op of PyTorch, so nothing was compared")
        steps = (directory / "first.steps").read_text().split()

        print(f"verbatim_torch: the second run, with {summary}", file=sys.stderr)
        # Through a file, since a pipe would stay open for as long as any worker lives.
        with (directory / "log").open("wb") as log:
            subprocess.run(
                command,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                check=False,
            )
        difference = _difference(directory, stopped_early=len(steps) == most_steps)
        if difference is None and not (directory / "second.steps").exists():
            sys.stderr.buffer.write((directory / "log").read_bytes()[-10_000:])
            difference = "only the second run failed, with the output above\n"
        if difference is None and (directory / "second.steps").read_text().split() != steps:
            difference = "another thread has trained other weights\n"

    if difference is not None:
        print(f"NOT REPRODUCED: {difference}", end="")
        return False
    extent = "the first " if len(steps) == most_steps else ""
    print(f"REPRODUCED: every op is equal in both runs, over {extent}{len(steps)} optimiser steps")
    return True
