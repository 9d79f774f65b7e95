"""An image classifier in the usual style: transforms, loader workers, Adadelta and StepLR."""

import sys

import torch
from PIL import Image, ImageDraw
from torch import nn
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

# The lit bars of a seven-segment display.
BARS = {
    "a": (8, 4, 19, 6),
    "b": (18, 4, 20, 14),
    "c": (18, 13, 20, 23),
    "d": (8, 21, 19, 23),
    "e": (7, 13, 9, 23),
    "f": (7, 4, 9, 14),
    "g": (8, 13, 19, 14),
}
DIGITS = ["abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"]


class Displays(Dataset):
    def __init__(self, count, transform):
        self.count, self.transform = count, transform

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        image = Image.new("L", (28, 28))
        for bar in DIGITS[index % 10]:
            ImageDraw.Draw(image).rectangle(BARS[bar], fill=120 + index % 131)
        return self.transform(image), index % 10


def main():
    torch.manual_seed(1)
    transform = transforms.Compose(
        [
            transforms.RandomCrop(28, padding=2),
            transforms.ToTensor(),
            transforms.RandomRotation(10, transforms.InterpolationMode.BILINEAR),
            transforms.Normalize([0.13], [0.31]),
        ]
    )
    loader = DataLoader(Displays(192, transform), batch_size=32, shuffle=True, num_workers=2)
    model = nn.Sequential(
        nn.Conv2d(1, 16, 3),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Dropout(0.25),
        nn.Flatten(),
        nn.Linear(32 * 12 * 12, 64),
        nn.ReLU(),
        nn.Dropout(0.5),
        nn.Linear(64, 10),
        nn.LogSoftmax(dim=1),
    )
    optimizer = torch.optim.Adadelta(model.parameters())
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, step_size=1, gamma=0.7)
    for epoch in range(2):
        for images, labels in loader:
            optimizer.zero_grad()
            loss = nn.functional.nll_loss(model(images), labels)
            loss.backward()
            optimizer.step()
        schedule.step()
        print(f"epoch {epoch}: loss {loss.item():.6f}")
    torch.save(model.state_dict(), sys.argv[1])


if __name__ == "__main__":
    main()
