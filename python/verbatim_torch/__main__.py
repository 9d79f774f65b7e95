"""Runs a PyTorch script with the same bits on every machine."""

import argparse
import os
import sys
from pathlib import Path

from . import _check, _golden
from ._script import Script, prepare, run


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m verbatim_torch",
        usage="%(prog)s [OPTION...] [-m] SCRIPT [ARGUMENT...]",
        description=__doc__,
        epilog="Exit status of the checks: 0 equal; 1 different; 2 nothing could be compared.",
        allow_abbrev=False,
    )
    add, add_mode = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("--seed", type=int, default=0, help="for what the script leaves unseeded (default: 0)")
    add_mode("--check", action="store_true", help="run it twice, and name the first difference")
    add("--check_steps", type=int, metavar="N", help="check or record only N optimiser steps")
    add_mode("--record", type=Path, metavar="FILE", help="write a golden of each step's weights")
    add_mode("--golden", type=Path, metavar="FILE", help="compare each step with a golden")
    add_mode("--trace", type=Path, help=argparse.SUPPRESS)
    add("-m", action="store_true", help="SCRIPT is the name of a module")
    add("script", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    if not options.script:
        parser.error("name a script")
    script = Script(options.script[0], options.m, options.script[1:], options.seed)
    steps = options.check_steps
    if not script.is_module and not os.path.exists(script.name):
        parser.error(f"there is no script {script.name}")
    if not 0 <= script.seed < 2**32:
        parser.error("--seed is a number from 0 to 4294967295")
    if steps is not None and (steps < 1 or options.golden):
        parser.error("--check_steps is at least 1, and a golden knows its own steps")

    # The order of a set of strings follows this seed, which Python reads only as it starts.
    if sys.flags.ignore_environment:
        parser.error("the hash seed cannot be fixed under python -E or -I; leave that flag out")
    if not os.environ.get("PYTHONHASHSEED", "").isdigit():
        again = [sys.executable, *sys.orig_argv[1:]]
        os.execve(sys.executable, again, os.environ | {"PYTHONHASHSEED": "0"})

    try:
        if options.trace:
            _check.run_traced(script, options.trace, steps)
        elif options.record:
            _golden.record(script, options.record.absolute(), steps)
        elif options.golden:
            sys.exit(not _golden.replay(script, options.golden))
        elif options.check or steps:
            sys.exit(not _check.check(script, steps))
        else:
            prepare(script.seed)
            run(script)
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        parser.exit(2, f"verbatim_torch: {error}\n")


if __name__ == "__main__":
    main()
