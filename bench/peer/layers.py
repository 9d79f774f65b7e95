"""Runs of layers that several models share."""

from collections.abc import Callable
from itertools import pairwise

from torch import nn


def perceptron(*widths: int) -> nn.Sequential:
    """ReLU follows each layer but the last."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


def conv_norm(
    inputs: int,
    outputs: int,
    kernel: int,
    stride: int = 1,
    *,
    groups: int = 1,
    bias: bool = False,
    activation: Callable[..., nn.Module] | None = nn.ReLU,
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=bias),
        nn.BatchNorm2d(outputs),
        *([activation(inplace=True)] if activation else []),
    )
