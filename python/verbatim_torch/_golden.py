"""A script's golden: the digest of the weights after each optimiser step (docs/python.md)."""

import re
import sys
from pathlib import Path

from ._script import EnoughSteps, Script, after_each_step, prepare, run

_HEADER = "verbatim script golden 1"
_ENDED, _STOPPED = "ended", "stopped"


def record(script: Script, path: Path, most_steps: int | None) -> None:
    if path.exists():
        raise ValueError(f"{path} exists. If the script was meant to change, delete it first")
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: make the directory {path.parent}")
    lines: list[str] = []

    def observe(step: int, digest: str) -> None:
        if len(lines) != most_steps:
            lines.append(f"{step} {digest}")
        if len(lines) == most_steps:
            raise EnoughSteps

    prepare(script.seed)
    after_each_step(observe)
    run(script)
    if not lines:
        raise ValueError(f"{script.name} took no step of a torch.optim optimiser to record")
    ending = _STOPPED if len(lines) == most_steps else _ENDED
    path.write_text("\n".join([_HEADER, *lines, ending, ""]))
    print(f"verbatim_torch: recorded {len(lines)} steps in {path}", file=sys.stderr)


def _read(path: Path) -> tuple[list[str], bool]:
    """The digests, and whether the script ended after the last."""
    if not path.is_file():
        raise ValueError(f"there is no golden {path}; make it with --record")
    lines = [line.strip() for line in path.read_text("utf-8-sig", "replace").rstrip().splitlines()]
    if lines[:1] != [_HEADER]:
        raise ValueError(f"{path}:1: expected `{_HEADER}`; give a file that --record wrote")
    for step, line in enumerate(lines[1:-1], 1):
        if not re.fullmatch(rf"{step} [0-9a-f]{{64}}", line):
            raise ValueError(f"{path}:{step + 1}: expected step {step} and a digest; restore it")
    if len(lines) < 3 or lines[-1] not in (_ENDED, _STOPPED):
        raise ValueError(f"{path}:{len(lines)}: the golden is cut short; restore it")
    return [line[-64:] for line in lines[1:-1]], lines[-1] == _ENDED


def replay(script: Script, path: Path) -> bool:
    recorded, ended = _read(path)
    taken: list[str] = []

    def observe(step: int, digest: str) -> None:
        taken.append(digest)
        if recorded[step - 1 : step] != [digest] or (step == len(recorded) and not ended):
            raise EnoughSteps

    prepare(script.seed)
    after_each_step(observe)
    run(script)
    pairs = enumerate(zip(taken, recorded, strict=False), 1)
    if step := next((step for step, (ours, theirs) in pairs if ours != theirs), None):
        print(f"NOT REPRODUCED: the weights after step {step} differ from those of {path}")
    elif len(taken) != len(recorded):
        count = "more" if len(taken) > len(recorded) else f"only {len(taken)}"
        print(f"NOT REPRODUCED: the script takes {count} steps, and {path} has {len(recorded)}")
    else:
        print(f"VERIFIED: the weights after each of {len(recorded)} steps are those of {path}")
    return taken == recorded
