"""MovieLens-100K as 16 numbers, three ids and a label for each rating."""

from pathlib import Path

import torch
from torch import Tensor

from .batches import Batches, members, shuffled

HASH_KEYS = (0xA5A5A5A5, 0x5A5A5A5A, 0xC3C3C3C3)


def hashed(ids: Tensor, rows: int) -> Tensor:
    """SplitMix64's finaliser on signed values."""
    x = ids ^ torch.tensor(HASH_KEYS)
    x = (x ^ (x >> 30)) * (0xBF58476D1CE4E5B9 - 2**64)
    x = (x ^ (x >> 27)) * (0x94D049BB133111EB - 2**64)
    return (x ^ (x >> 31)).abs() % rows


def movielens(directory: Path, size: int, hashed_rows: int = 0) -> Batches:
    """With `hashed_rows`, the ids are rows of one table, hashed once and not in each step."""
    lines = {
        path.name: file.read().decode("latin-1").strip().split("\n")
        for path, file in members(directory)
        if path.name in ("u.data", "u.user", "u.item")
    }
    users = [line.split("|") for line in lines["u.user"]]
    ages = torch.tensor([float(user[1]) for user in users])
    ages = (ages - ages.mean()) / (ages.std(correction=0) + 1e-8)
    males = torch.tensor([float(user[2] == "M") for user in users])
    names = sorted({user[3] for user in users})
    occupations = torch.tensor([names.index(user[3]) for user in users])
    genres = torch.tensor([list(map(float, line.split("|")[5:17])) for line in lines["u.item"]])

    rows = torch.tensor([int(field) for line in lines["u.data"] for field in line.split()[:3]])
    rows = rows.view(-1, 3)
    rows = rows[torch.randperm(len(rows))[: int(0.8 * len(rows))]]
    user, item, stars = rows[:, 0] - 1, rows[:, 1] - 1, rows[:, 2].float()
    counts = user.bincount()[user]
    # A rating is left out of its own user's mean.
    offsets = (user.bincount(stars - 3)[user] - (stars - 3)) / (counts - 1).clamp(min=1)
    of_user = torch.stack([ages[user], males[user], offsets / 2, counts / counts.max()], 1)
    numbers = torch.cat([of_user, genres[item]], 1)
    ids = torch.stack([user, item, occupations[user]], 1)
    if hashed_rows:
        ids = hashed(ids, hashed_rows)
    return shuffled(size, numbers, ids, (stars >= 4).float())
