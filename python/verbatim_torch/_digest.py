"""Names the tensors and plain values within an object, for the compiled part to hash."""

from collections.abc import Iterator, Mapping

from ._library import native


def _leaves(value: object, name: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, Mapping | list | tuple) and value:
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _leaves(item, f"{name}.{key}" if name else str(key))
    else:
        yield name or "tensor", value


def _text(name: str, value: object) -> str:
    if value is None:
        return "None"
    if isinstance(value, Mapping | list | tuple):
        return "empty"
    # A subclass, such as NumPy's float64, has a repr of its own.
    for kind in (bool, int, float, str):
        if isinstance(value, kind):
            return repr(kind(value))
    raise TypeError(
        f"cannot digest {name}, a {type(value).__name__}: give tensors, numbers and strings, "
        "or dicts and lists of them"
    )


def digest(x: object) -> str:
    """The SHA-256 of a tensor, a state dict, or what has one, such as a module or an optimiser.

    It covers names, types, shapes and values, and not the order of names or the layout in memory.
    """
    import torch

    tensors: dict[str, torch.Tensor] = {}
    texts: dict[str, str] = {}
    for name, value in _leaves(x.state_dict() if hasattr(x, "state_dict") else x, ""):
        if name in tensors or name in texts:
            raise ValueError(f"cannot digest two values that are both named {name}: rename one")
        if isinstance(value, torch.Tensor):
            tensors[name] = value
        else:
            texts[name] = _text(name, value)
    return str(native().digest([*tensors], [*tensors.values()], [*texts], [*texts.values()]))
