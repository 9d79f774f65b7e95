"""MNIST and CIFAR. A batch is augmented as a whole."""

import gzip
import math
import re
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from .batches import Batch, Batches, members, shuffled, tensor_of

CIFAR_IMAGES = 10_000
CIFAR_PIXELS = 3 * 32 * 32
CIFAR100_MEAN = 255 * torch.tensor([0.5071, 0.4867, 0.4408]).view(3, 1, 1)
CIFAR100_STD = 255 * torch.tensor([0.2675, 0.2565, 0.2761]).view(3, 1, 1)


def mnist_zeros(directory: Path, size: int) -> Batches:
    with (
        gzip.open(directory / "train-images-idx3-ubyte.gz") as images,
        gzip.open(directory / "train-labels-idx1-ubyte.gz") as labels,
    ):
        images.read(16)
        examples = ((images.read(784), label) for label in labels.read()[8:])
        zeros = b"".join(image for image, label in examples if label == 0)
    return shuffled(size, tensor_of(zeros).view(-1, 784) / 255)


def read_cifar(directory: Path, label_bytes: int) -> tuple[Tensor, Tensor]:
    """As many training images as the subset has: which ones does not change a step's time."""
    record = label_bytes + CIFAR_PIXELS
    data = bytearray()
    for path, file in members(directory):
        if re.fullmatch(r"(train|data_batch_\d)\.bin", path.name):
            data += file.read(CIFAR_IMAGES * record - len(data))
    records = torch.frombuffer(data, dtype=torch.uint8).view(CIFAR_IMAGES, record)
    images = records[:, label_bytes:].view(-1, 3, 32, 32).contiguous()
    return images, records[:, label_bytes - 1].long()


def crop_and_flip(images: Tensor) -> Tensor:
    count = len(images)
    crops = functional.pad(images, (4, 4, 4, 4)).unfold(2, 32, 1).unfold(3, 32, 1)
    top, left = torch.randint(9, (2, count))
    images = crops[torch.arange(count), :, top, left]
    return torch.where(torch.rand(count, 1, 1, 1) < 0.5, images.flip(3), images)


def rotate(images: Tensor, degrees: float) -> Tensor:
    angles = torch.empty(len(images)).uniform_(-1, 1) * math.radians(degrees)
    cos, sin, zero = angles.cos(), angles.sin(), torch.zeros_like(angles)
    matrices = torch.stack([cos, -sin, zero, sin, cos, zero], 1).view(-1, 2, 3)
    grid = functional.affine_grid(matrices, list(images.shape), align_corners=False)
    return functional.grid_sample(images, grid, mode="nearest", align_corners=False)


def cifar100(directory: Path, size: int, degrees: float = 0) -> Batches:
    def augmented(images: Tensor, labels: Tensor) -> Batch:
        images = crop_and_flip(images).float()
        if degrees:
            images = rotate(images, degrees)
        return images.sub_(CIFAR100_MEAN).div_(CIFAR100_STD), labels

    return (augmented(*batch) for batch in shuffled(size, *read_cifar(directory, 2)))


def cifar10(directory: Path, size: int) -> Batches:
    images, _ = read_cifar(directory, 1)
    return ((batch.div(127.5).sub_(1),) for (batch,) in shuffled(size, images))
