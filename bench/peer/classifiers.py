"""The convolutional classifiers."""

from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import conv_norm


class Classifier(nn.Module):
    def __init__(self, layers: list[nn.Module], width: int, classes: int, dropout: float = 0):
        super().__init__()
        self.features = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, classes))

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(self.head(self.features(images)), labels)


class Residual(nn.Module):
    def __init__(self, branch: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.branch = branch
        self.shortcut = shortcut or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = self.branch(x)
        return out.add_(self.shortcut(x))


def resnet18() -> Classifier:
    layers: list[nn.Module] = [conv_norm(3, 64, 3)]
    for inputs, width in pairwise((64, 64, 64, 128, 128, 256, 256, 512, 512)):
        stride = width // inputs
        branch = conv_norm(inputs, width, 3, stride) + conv_norm(width, width, 3, activation=None)
        shortcut = conv_norm(inputs, width, 1, stride, activation=None) if stride > 1 else None
        layers += [Residual(branch, shortcut), nn.ReLU(inplace=True)]
    return Classifier(layers, 512, 100)


def dscnn() -> Classifier:
    stem = nn.Conv2d(1, 64, (10, 4), 2, (4, 1), bias=False)
    layers: list[nn.Module] = [stem, nn.BatchNorm2d(64), nn.ReLU(inplace=True)]
    for inputs, width in pairwise((64, 64, 64, 48, 48)):
        layers += [conv_norm(inputs, inputs, 3, groups=inputs), conv_norm(inputs, width, 1)]
    return Classifier(layers, 48, 12)


# Expansion, width, units and the first unit's stride.
MOBILENET_STAGES = (
    (1, 16, 1, 1),
    (6, 24, 2, 1),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
)


def mobilenet_v2() -> Classifier:
    conv = partial(conv_norm, activation=nn.ReLU6)
    inputs = 32
    layers: list[nn.Module] = [conv(3, inputs, 3)]
    for expansion, width, units, first_stride in MOBILENET_STAGES:
        for stride in [first_stride] + [1] * (units - 1):
            wide = expansion * inputs
            unit = conv(inputs, wide, 1) if expansion > 1 else nn.Sequential()
            unit += conv(wide, wide, 3, stride, groups=wide)
            unit += conv(wide, width, 1, activation=None)
            layers.append(Residual(unit) if stride == 1 and inputs == width else unit)
            inputs = width
    model = Classifier([*layers, conv(inputs, 1280, 1)], 1280, 100, dropout=0.2)
    for module in model.modules():
        if isinstance(module, nn.Conv2d):
            nn.init.kaiming_normal_(module.weight, mode="fan_out")
        elif isinstance(module, nn.Linear):
            nn.init.normal_(module.weight, std=0.01)
            nn.init.zeros_(module.bias)
    return model


class ShuffleUnit(nn.Module):
    """It halves the image if it widens it."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        conv = partial(conv_norm, bias=True)
        halves = inputs != outputs
        width, stride = (inputs, 2) if halves else (inputs // 2, 1)

        def separable() -> nn.Sequential:
            depthwise = conv(width, width, 3, stride, groups=width, activation=None)
            return depthwise + conv(width, outputs // 2, 1)

        self.left = separable() if halves else None
        self.right = conv(width, width, 1) + separable()

    def forward(self, x: Tensor) -> Tensor:
        left, right = x.chunk(2, 1) if self.left is None else (self.left(x), x)
        # Unlike a view and a transposition, this keeps channels last.
        return functional.channel_shuffle(torch.cat([left, self.right(right)], 1), 2)


def shufflenet_v2() -> Classifier:
    widths = [24] + [116] * 4 + [232] * 8 + [464] * 4
    layers: list[nn.Module] = [conv_norm(3, 24, 3, bias=True, activation=None)]
    layers += [ShuffleUnit(inputs, outputs) for inputs, outputs in pairwise(widths)]
    return Classifier([*layers, conv_norm(464, 1024, 1, bias=True)], 1024, 100)
