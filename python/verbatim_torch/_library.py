"""Loads the compiled part. PyTorch is imported only then, since the commands do without it."""

import functools
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).absolute().parent


def require_torch(version: str) -> None:
    """LibTorch keeps no binary interface from one version to the next."""
    built_for = (PACKAGE / "torch_version.txt").read_text().strip()
    if version.partition("+")[0] != built_for:
        raise ImportError(
            f"verbatim_torch was built for PyTorch {built_for}, but this is {version}. Build it "
            "again with: pip install --force-reinstall --no-deps --no-cache-dir SOURCE, where "
            "SOURCE is Verbatim's git URL or checkout"
        )


@functools.cache
def native() -> Any:
    """The calls of python/binding.cc."""
    import torch

    require_torch(torch.__version__)
    ops: Any = torch.ops
    ops.load_library(str(PACKAGE / "bin" / "libverbatim_torch.so"))
    return ops.verbatim
