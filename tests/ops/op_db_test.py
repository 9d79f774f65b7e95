"""Runs op_db within the scope against stock PyTorch. Names of ops may be given as arguments."""

import collections
import contextlib
import math
import re
import sys
from unittest import mock

import torch
from portable import configure, digest, is_refusal, portable
from samples import UP_TO_SIGN, arguments_of, ops_for, passes, samples_of
from torch.testing._internal.opinfo.core import BinaryUfuncInfo, UnaryUfuncInfo
from torch.utils._pytree import tree_leaves, tree_map

# The later outputs of these private ops are only for their backward ops, and ours need others.
# Their first output is checked, but they do not count as whole.
FIRST_OUTPUT_ONLY = {
    "native_batch_norm",
    "_native_batch_norm_legit",
    "torch.ops.aten._scaled_dot_product_flash_attention_for_cpu",
}
# These read their input's memory as it lies.
BY_STRIDES = {"as_strided", "as_strided_copy", "as_strided_scatter", "resize_", "resize_as_"}
# In float64, cov has samples with float32 weights, and stock's hardsigmoid a float32 sixth.
PARTLY_FLOAT32 = {"cov", "nn.functional.hardsigmoid"}
SEEDS = 40


def is_close(ours, stock, each_alone, tolerance):
    if not isinstance(stock, torch.Tensor):
        return ours == stock or (ours != ours and stock != stock)
    if not isinstance(ours, torch.Tensor) or ours.shape != stock.shape:
        return False
    ours, stock = ours.detach().to_dense(), stock.detach().to_dense()
    if not (stock.is_floating_point() or stock.is_complex()) or stock.numel() == 0:
        return ours.equal(stock)
    # A sum may cancel, so its error is set against its neighbours' size too.
    scale = 0.1 if each_alone else max(1, float(stock.abs().nan_to_num(0, 0, 0).max()))
    close = torch.isclose(ours.to(stock.dtype), stock, tolerance, tolerance * scale / 10, True)
    return bool(close.all())


def is_as_good(ours, stock, exact):
    """Where float32 loses digits, ours may lose a few times as many as stock does."""
    if not (isinstance(ours, torch.Tensor) and ours.is_floating_point()):
        return False
    errors = [(x - exact).detach().abs().max() for x in (ours, stock)]
    return bool(errors[0] <= 4 * errors[1])


def form(values):
    return [(x.shape, x.dtype) if isinstance(x, torch.Tensor) else type(x) for x in values]


def as_double(tensor):
    return tensor.double() if tensor.dtype == torch.float32 else tensor


@contextlib.contextmanager
def seeded(seed, scope):
    """op_db seeds its random ops itself, always alike."""
    torch.manual_seed(seed)
    with mock.patch("torch.manual_seed"), scope():
        yield


def statistics(op, sample, scope):
    """For each of many seeds, two bounded sums of the first output."""
    rows = []
    for seed in range(SEEDS):
        args, kwargs = arguments_of(sample)
        with seeded(seed, scope), torch.no_grad():
            first = tree_leaves(op(*args, **kwargs))[0]
        bounded = first.double().nan_to_num().atan()
        rows.append([round(float(bounded.sum()), 3), round(float(bounded.square().sum()), 3)])
    return torch.tensor(rows).T


def is_random(op, sample):
    seen = {
        digest(passes(op, sample, lambda s=s: seeded(s, contextlib.nullcontext))[0])
        for s in range(SEEDS)
    }
    return len(seen) > 1


def same_distribution(op, sample):
    """Kolmogorov and Smirnov's test, which equal distributions fail once in ten million."""
    stock = statistics(op, sample, contextlib.nullcontext)
    for ours, theirs in zip(statistics(op, sample, portable), stock, strict=True):
        points = torch.cat([ours, theirs])[:, None]
        distance = ((ours <= points).sum(1) - (theirs <= points).sum(1)).abs().max() / SEEDS
        if distance > math.sqrt(math.log(2e7) / SEEDS):
            return False
    return True


def strided(tensor):
    if tensor.layout != torch.strided or tensor.dim() == 0:
        return tensor
    spread = tensor.new_empty((*reversed(tensor.shape), 2))[..., 1]
    return spread.permute(*reversed(range(tensor.dim()))).copy_(tensor)


def other_forms(op, sample, outputs):
    """What is wrong with the in-place and `out` forms, which must give the same bits."""
    tensors = all(isinstance(x, torch.Tensor) and x.layout == torch.strided for x in outputs)

    def into(scope):
        args, kwargs = arguments_of(sample)
        with scope(), torch.no_grad():
            out = tree_map(lambda x: x.new_empty(0), op(*args, **kwargs))
            args, kwargs = arguments_of(sample)
            op(*args, **kwargs, out=out if isinstance(out, torch.Tensor) else tuple(out))
        return tree_leaves(out)

    def in_place(scope):
        args, kwargs = arguments_of(sample)
        with scope(), torch.no_grad():
            op.inplace_variant(*args, **kwargs)
        return args[:1]

    has_in_place = op.inplace_variant is not None and not sample.broadcasts_input
    for call in [into] * op.supports_out + [in_place] * has_in_place:
        try:
            if not tensors or form(call(contextlib.nullcontext)) != form(outputs):
                continue
        except Exception:
            continue
        try:
            if digest(call(portable)) != digest(outputs):
                return f"{call.__name__} gives other bits"
        except Exception as error:
            return f"{call.__name__} fails: {error}"
    return None


def judge(op, sample, dtype, thorough):
    """None if the sample passes, the exception if it is refused, or else what is wrong."""
    tolerance = 1e-4 if dtype == torch.float32 else 1e-6 if op.name in PARTLY_FLOAT32 else 1e-9
    alone = isinstance(op, UnaryUfuncInfo | BinaryUfuncInfo)
    stock, ours = passes(op, sample), passes(op, sample, portable)
    for phase, name in enumerate(["forward", "backward"]):
        mine, theirs = ours[phase], stock[phase]
        if isinstance(theirs, Exception):
            return None
        if isinstance(mine, Exception):
            return mine if is_refusal(mine) else f"{name} fails: {mine}"
        if op.name in FIRST_OUTPUT_ONLY and phase == 0:
            mine, theirs = mine[:1], theirs[:1]
        if form(mine) != form(theirs):
            return f"{name} gives {form(mine)}, not {form(theirs)}"
        wrong = [i for i, x in enumerate(theirs) if not is_close(mine[i], x, alone, tolerance)]
        if wrong and is_random(op, sample):
            if isinstance(ours[1], Exception) and not isinstance(stock[1], Exception):
                return ours[1] if is_refusal(ours[1]) else f"backward fails: {ours[1]}"
            return None if same_distribution(op, sample) else "has another distribution"
        exact = passes(op, sample, change=as_double)[phase] if wrong else None
        for i in wrong:
            if isinstance(exact, Exception) or not is_as_good(mine[i], theirs[i], exact[i]):
                return f"{name} result {i} is {mine[i]}, not {theirs[i]}"
    # These draw without a seed of op_db's.
    if not thorough or op.name in BY_STRIDES | {
        "bernoulli",
        "normal",
        "multinomial",
        "randn",
        "randint",
    }:
        return None
    again = passes(op, sample, portable, strided)
    for phase, (mine, first) in enumerate(zip(again, ours, strict=True)):
        if isinstance(mine, Exception):
            if not isinstance(passes(op, sample, change=strided)[phase], Exception):
                return f"other strides fail: {mine}"
        elif digest(mine) != digest(first):
            return "other strides give other bits"
    return None if op.name in UP_TO_SIGN else other_forms(op, sample, ours[0])


def main(dtype, only):
    configure(1)
    whole, wrong, refused = [], [], collections.defaultdict(list)
    ops = ops_for(dtype, only)
    for op in ops:
        samples, _ = samples_of(op, dtype)
        runs = any(not isinstance(passes(op, s)[0], Exception) for s in samples)
        verdicts = [
            judge(op, s, dtype, dtype == torch.float32 and i % 3 == 0)
            for i, s in enumerate(samples)
        ]
        faults = [(i, v) for i, v in enumerate(verdicts) if isinstance(v, str)]
        for i, fault in faults[:2]:
            print(f"WRONG {op.full_name} {i} ({len(faults)} of {len(samples)}): {fault[:400]}")
            print(f"      {samples[i].summary()[:400]}", flush=True)
        wrong += faults
        for name in {
            re.search(r"\w+::[\w.]+", str(v))[0] for v in verdicts if isinstance(v, Exception)
        }:
            refused[name].append(op.full_name)
        if runs and not any(verdicts) and op.name not in FIRST_OUTPUT_ONLY:
            whole.append(op.full_name)
    for name, users in sorted(refused.items()):
        print(f"refused {name}: {', '.join(users)}")
    functional = [op.full_name for op in ops if op.name.startswith("nn.functional.")]
    passing = set(functional) & set(whole)
    print(f"{dtype}: {len(whole)} of {len(ops)} ops pass whole, and {len(passing)} of the")
    print(f"{len(functional)} in nn.functional. {len(wrong)} samples are wrong.")
    enough = set(only) <= set(whole) if only else len(whole) >= 520 and len(passing) >= 108
    return enough and not wrong


if __name__ == "__main__":
    sys.exit(0 if main(getattr(torch, sys.argv[1]), sys.argv[2:]) else 1)
