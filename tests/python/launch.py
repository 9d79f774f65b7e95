"""Runs scripts as a user would, in processes of their own."""

import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

# glibc changed the spelling in 2.33.
NO_FMA = {
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4,-AVX2_Usable,-FMA_Usable,-FMA4_Usable"
}
SCALAR = {"VERBATIM_ISA": "scalar", "ATEN_CPU_CAPABILITY": "default"}


def threads(count):
    # MKL would otherwise take no more threads than there are cores.
    return {"OMP_NUM_THREADS": str(count), "MKL_NUM_THREADS": str(count), "MKL_DYNAMIC": "false"}


def python(*arguments, env=None, cwd=None):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | (env or {}),
        cwd=cwd,
        capture_output=True,
        text=True,
        check=False,
    )


def launch(*arguments, **options):
    return python("-m", "verbatim_torch", *arguments, **options)


def output(process):
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


class ScriptTest(unittest.TestCase):
    """Each test has a directory for its scripts."""

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name).resolve()

    def write(self, text, name="script.py"):
        path = self.directory / name
        path.write_text(textwrap.dedent(text))
        return path
