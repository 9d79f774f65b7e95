"""Holds the bits of every op of op_db, forward and backward, to their recorded digests.

digests_test.py THREADS [ISA]   compares with op_digests.txt
digests_test.py released        compares with released_digests.txt, under the pipeline's scope
digests_test.py record          first adds the lines that op_digests.txt lacks
"""

import os
import sys
from pathlib import Path

import torch
from portable import configure, digest, portable
from samples import ops_for, passes, samples_of

HERE = Path(os.environ.get("BUILD_WORKSPACE_DIRECTORY", ".")) / "tests/ops"


def calls_of(op, dtype, scope):
    """The results of each sample's forward and backward pass, or None where it is refused."""
    samples, repeatable = samples_of(op, dtype)
    results = []
    for sample in samples:
        torch.manual_seed(2)
        results += [None if isinstance(x, Exception) else x for x in passes(op, sample, scope)]
    assert repeatable or not any(results), f"{op.full_name} has samples that vary"
    return results


def digest_of(results):
    return digest(value for result in results if result is not None for value in result)


def recorded(name):
    lines = (HERE / name).read_text().splitlines()
    return {(w[0], w[1]): w[2:] for w in map(str.split, lines) if w[0] != "#"}


def every_op():
    for dtype in ["float32", "float64"]:
        for op in ops_for(getattr(torch, dtype)):
            yield (op.full_name, dtype), op, getattr(torch, dtype)


def present_digests():
    found = {}
    for key, op, dtype in every_op():
        results = calls_of(op, dtype, portable)
        if any(result is not None for result in results):
            found[key] = [digest_of(results)]
    return found


def released_digests(expected):
    """Only the calls that the release accepted, which the bits of a number name."""
    found = {}
    for key, op, dtype in every_op():
        if key in expected:
            accepted = int(expected[key][1], 16)
            results = calls_of(op, dtype, lambda: portable(revision=1))
            kept = [result for i, result in enumerate(results) if accepted >> i & 1]
            found[key] = [digest_of(kept), expected[key][1]]
    return found


def main(what, isa=""):
    configure(int(what) if what.isdigit() else 3, isa)
    expected = recorded("released_digests.txt" if what == "released" else "op_digests.txt")
    found = released_digests(expected) if what == "released" else present_digests()
    if what == "record":
        with (HERE / "op_digests.txt").open("a") as file:
            for key in sorted(found.keys() - expected.keys()):
                print(*key, *expected.setdefault(key, found[key]), file=file)
    moved = [key for key in sorted(found | expected) if found.get(key) != expected.get(key)]
    for key in moved:
        print(*key, "gives", found.get(key, ["nothing"])[0], "for", expected.get(key, ["none"])[0])
    print(f"{len(moved)} of {len(expected)} digests differ")
    return not moved


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
