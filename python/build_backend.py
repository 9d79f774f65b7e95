"""Lets pip build the wheel (PEP 517), against the PyTorch that it will be installed beside."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_OLDEST = (2, 11)
_FIND = """
import importlib.metadata
torch = importlib.metadata.distribution("torch")
print(torch.version, torch.locate_file("torch"))
"""


def _torch(environment: dict[str, str]) -> str | None:
    """The directory of the `torch` package that Python finds with these variables."""
    command = [sys.executable, "-c", _FIND]
    found = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if found.returncode != 0:
        return None
    version, directory = found.stdout.strip().split(" ", 1)
    if tuple(map(int, version.split(".")[:2])) < _OLDEST:
        sys.exit(f"verbatim-torch needs PyTorch 2.11 or later, not {version}; upgrade it first")
    return directory


def _users_torch() -> str | None:
    # These two are how pip hides the user's packages from a build.
    hiding = ("PYTHONPATH", "PYTHONNOUSERSITE")
    return _torch({name: value for name, value in os.environ.items() if name not in hiding})


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    return [] if _users_torch() else ["torch>=2.11"]


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    torch = _users_torch() or _torch(dict(os.environ))
    if torch is None:
        sys.exit("verbatim-torch is built against your PyTorch; install that first")
    # pip's copy of the sources does not last, so neither should Bazel's server or its outputs.
    with tempfile.TemporaryDirectory() as work:
        bazel = ["./bazel", f"--output_base={work}/base"]
        flags = [f"--repo_env=VERBATIM_PYTORCH={torch}", f"--symlink_prefix={work}/"]
        try:
            subprocess.run([*bazel, "build", *flags, "//python:wheel"], check=True)
            (wheel,) = Path(work, "bin/python/wheel").glob("*.whl")
            shutil.copyfile(wheel, Path(wheel_directory, wheel.name))
        finally:
            subprocess.run([*bazel, "clean", "--expunge", *flags], check=False)
    return wheel.name
