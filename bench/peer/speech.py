"""Speech Commands as log-mel spectrograms, computed before the first step."""

import math
import wave
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from .batches import Batches, members, shuffled, tensor_of

KEYWORDS = ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go")
UNKNOWN, SILENCE = 10, 11
RATE, WINDOW, HOP, BANDS = 16_000, 480, 160, 40


def mel_filters() -> Tensor:
    mels = torch.linspace(0, math.log10(1 + RATE / 2 / 700), BANDS + 2)
    edges = (700 * (10**mels - 1)).unsqueeze(1)
    hertz = torch.linspace(0, RATE / 2, WINDOW // 2 + 1)
    rising = (hertz - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - hertz) / (edges[2:] - edges[1:-1])
    return torch.minimum(rising, falling).clamp(min=0)


def spectrograms(directory: Path, size: int) -> Batches:
    filters, window = mel_filters(), torch.hann_window(WINDOW)

    def log_mel(samples: Tensor) -> Tensor:
        second = functional.pad(samples / 32768, (0, RATE - len(samples)))
        power = torch.stft(second, WINDOW, HOP, window=window, return_complex=True).abs().square()
        return (filters @ power + 1e-9).log().unsqueeze(0)

    held_out: set[str] = set()
    examples: list[tuple[str, Tensor, int]] = []
    for path, file in members(directory):
        if path.name in ("validation_list.txt", "testing_list.txt"):
            held_out.update(file.read().decode().split())
        elif path.suffix == ".wav":
            with wave.open(file, "rb") as sound:
                samples = tensor_of(sound.readframes(sound.getnframes()), torch.int16)
            word = path.parent.name
            label = KEYWORDS.index(word) if word in KEYWORDS else UNKNOWN
            clips = samples.unsqueeze(0)
            if word == "_background_noise_":
                label, clips = SILENCE, samples.unfold(0, RATE, 2 * RATE)
            examples += [(f"{word}/{path.name}", log_mel(clip), label) for clip in clips]
    _, features, labels = zip(*(e for e in examples if e[0] not in held_out), strict=True)
    return shuffled(size, torch.stack(features), torch.tensor(labels))
