"""Opens the portable scope, and closes the ways around it that PyTorch's Python side has."""

import contextlib
import multiprocessing
import multiprocessing.spawn
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from ._library import native

_lock = threading.RLock()
_users = 0
_undo = contextlib.ExitStack()
_compile_noted = False


def _not_compiled(model: Any = None, **options: Any) -> Any:
    global _compile_noted
    if not _compile_noted:
        _compile_noted = True
        print(
            "verbatim_torch: torch.compile leaves the model as it is, since compiled code differs "
            "between processors",
            file=sys.stderr,
        )
    return _not_compiled if model is None else model


def _replace(undo: contextlib.ExitStack, owner: object, name: str, value: object) -> None:
    undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


def _stop_compilers(undo: contextlib.ExitStack) -> None:
    """What they generate never passes through the dispatcher."""
    import torch

    _replace(undo, torch, "compile", _not_compiled)
    # For whoever already holds the real torch.compile, or a model that it has compiled.
    if "TORCHDYNAMO_DISABLE" not in os.environ:
        undo.callback(os.environ.pop, "TORCHDYNAMO_DISABLE", None)
        os.environ["TORCHDYNAMO_DISABLE"] = "1"
    if "torch._dynamo" in sys.modules:
        undo.enter_context(torch.compiler.set_stance("force_eager"))
    undo.callback(torch._C._jit_set_texpr_fuser_enabled, torch._C._jit_texpr_fuser_enabled())
    torch._C._jit_set_texpr_fuser_enabled(False)


Call = tuple[Callable[..., object], tuple[object, ...]]


class _CalledWhenUnpickled:
    def __init__(self, call: Call) -> None:
        self._call = call

    def __reduce__(self) -> Call:
        return self._call


def in_spawned_processes(next_call: Callable[[], Call]) -> Callable[[], None]:
    """Has each process that multiprocessing spawns make a call first. Returns how to stop that."""
    stock = multiprocessing.spawn.get_preparation_data

    def prepare(name: str) -> dict[str, Any]:
        data = stock(name)
        data.setdefault("verbatim_torch", []).append(_CalledWhenUnpickled(next_call()))
        return data

    undo = contextlib.ExitStack()
    _replace(undo, multiprocessing.spawn, "get_preparation_data", prepare)
    return undo.close


def enable() -> None:
    """Gives every PyTorch op portable bits from now on, in all threads and worker processes.

    An op that cannot have them raises a RuntimeError. Call it before any tensor is computed.
    """
    global _users, _undo
    with _lock:
        if _users == 0:
            with contextlib.ExitStack() as undo:
                native().open_scope()
                undo.callback(native().close_scope)
                _stop_compilers(undo)
                undo.callback(in_spawned_processes(lambda: (enable, ())))
                # The fork server would otherwise run the script's top level outside the scope.
                multiprocessing.set_forkserver_preload(["torch"])
                _undo = undo.pop_all()
        _users += 1


@contextlib.contextmanager
def portable() -> Iterator[None]:
    """As `enable()`, but only within a `with` block or a decorated function. Uses may nest."""
    global _users
    enable()
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _undo.close()
