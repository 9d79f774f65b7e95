"""What --check changes for its second run: the things in which two machines may differ."""

import importlib.util
import os
import platform
import time

from ._library import native

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def other_environment() -> tuple[dict[str, str], str]:
    """The second run's variables, and what they amount to."""
    threads = 2 if native().threads() == 3 else 3
    isa = next((isa for isa in native().available_isas() if isa != native().isa()), "scalar")
    variables = dict.fromkeys(_THREAD_VARIABLES, str(threads)) | {
        "MKL_DYNAMIC": "false",
        "VERBATIM_ISA": isa,
        "ATEN_CPU_CAPABILITY": "default",
        "TZ": "UTC" if time.timezone else "<+0545>-5:45",
    }
    if platform.machine() == "x86_64":
        # glibc changed the spelling in 2.33.
        masks = ",".join(f"-{name},-{name}_Usable" for name in ("AVX2", "FMA", "FMA4", "AVX512F"))
        variables["GLIBC_TUNABLES"] = f"glibc.cpu.hwcaps={masks}"
        variables["OPENBLAS_CORETYPE"] = "Nehalem"
        variables["MKL_CBWR"] = "COMPATIBLE"
    if importlib.util.find_spec("numpy"):
        core = importlib.import_module("numpy._core._multiarray_umath")
        variables["NPY_DISABLE_CPU_FEATURES"] = " ".join(core.__cpu_dispatch__)
    return variables, (
        f"{threads} threads, {isa} kernels, the plainest routines of PyTorch, NumPy and glibc, "
        "another time zone and number of processors, and directories listed backwards"
    )


def change_this_process() -> None:
    """What no variable can change."""
    native().reverse_directories()
    count, allowed = os.cpu_count() or 1, os.sched_getaffinity
    setattr(os, "cpu_count", lambda: count + 1)  # noqa: B010
    setattr(os, "sched_getaffinity", lambda pid: {*allowed(pid), max(allowed(pid)) + 1})  # noqa: B010
