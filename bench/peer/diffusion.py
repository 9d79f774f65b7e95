"""A U-Net that predicts the noise in an image."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import conv_norm, perceptron

TIMESTEPS = 1000


def double_conv(inputs: int, outputs: int) -> nn.Sequential:
    return conv_norm(inputs, outputs, 3, bias=True) + conv_norm(outputs, outputs, 3, bias=True)


class Diffusion(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([double_conv(3, 64), double_conv(64, 128)])
        self.bottleneck = double_conv(128, 256)
        self.time = perceptron(128, 256, 256)
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(2 * w, w, 2, 2) for w in (128, 64))
        self.up = nn.ModuleList(double_conv(2 * w, w) for w in (128, 64))
        self.out = nn.Conv2d(64, 3, 1)

        angles = torch.arange(TIMESTEPS).outer(10_000 ** (-torch.arange(64) / 64))
        self.time_features = torch.cat([angles.sin(), angles.cos()], 1)
        self.signal = (1 - torch.linspace(1e-4, 0.02, TIMESTEPS)).cumprod(0)

    def forward(self, images: Tensor) -> Tensor:
        steps = torch.randint(TIMESTEPS, (len(images),))
        noise = torch.randn_like(images)
        signal = self.signal[steps].view(-1, 1, 1, 1)
        x = images * signal.sqrt() + noise * (1 - signal).sqrt()
        skips = []
        for level in self.down:
            skips.append(level(x))
            x = functional.max_pool2d(skips[-1], 2)
        x = self.bottleneck(x) + self.time(self.time_features[steps])[:, :, None, None]
        for enlarge, level in zip(self.enlarge, self.up, strict=True):
            x = level(torch.cat([skips.pop(), enlarge(x)], 1))
        return functional.mse_loss(self.out(x), noise)
