"""The compressed tar files inside the kit.

There are several so that a new build compresses only what changed, and so that they unpack side by
side. They use xz, which is the strongest format that every Python can read.
"""

import hashlib
import io
import lzma
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Filters = list[dict[str, int]]

PLAIN: Filters = [{"id": lzma.FILTER_LZMA2, "preset": 6}]
LIBRARIES: Filters = [{"id": lzma.FILTER_X86}, *PLAIN]
# Programs change with each build, so time counts for more than size.
PROGRAMS: Filters = [{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 2}]
# A pixel of a CIFAR image is close to those at its left and above it. This saves a third.
CIFAR: Filters = [
    {"id": lzma.FILTER_DELTA, "dist": 1},
    {"id": lzma.FILTER_DELTA, "dist": 32},
    {"id": lzma.FILTER_LZMA2, "preset": 6, "lc": 4, "pb": 0},
]


def without_owner_and_time(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    member.mode |= 0o200  # So that a kit can be unpacked over another.
    return member


def pack(files: dict[str, Path], filters: Filters, cache: Path) -> bytes:
    """Compresses files and folders under the given names, unless `cache` has the answer."""
    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w") as archive:
        for name, path in sorted(files.items()):
            archive.add(path, name, filter=without_owner_and_time)
    digest = hashlib.sha256(repr(filters).encode() + plain.getvalue()).hexdigest()
    cached = cache / f"{digest}.tar.xz"
    if not cached.exists():
        cache.mkdir(parents=True, exist_ok=True)
        partial = cached.with_suffix(".partial")
        partial.write_bytes(lzma.compress(plain.getvalue(), filters=filters))
        partial.rename(cached)
    return cached.read_bytes()


def unpack_all(root: Path) -> None:
    """Unpacks and removes each pack in `root`, so that a second call has nothing to do."""

    def decompress(path: Path) -> bytes:
        return lzma.decompress(path.read_bytes())

    paths = sorted(root.glob("*.tar.xz"))
    with ThreadPoolExecutor() as pool:
        for path, plain in zip(paths, pool.map(decompress, paths), strict=True):
            with tarfile.open(fileobj=io.BytesIO(plain)) as archive:
                archive.extractall(root, filter="tar")
            path.unlink()
