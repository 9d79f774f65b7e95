"""The dense autoencoder."""

from torch import Tensor, nn
from torch.nn import functional

from .layers import perceptron


class Autoencoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = perceptron(784, 128, 128, 128, 128, 8)
        self.decoder = perceptron(8, 128, 128, 128, 128, 784)

    def forward(self, pixels: Tensor) -> Tensor:
        return functional.mse_loss(self.decoder(self.encoder(pixels)), pixels)
