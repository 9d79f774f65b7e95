"""Builds one archive that checks and times Verbatim on a GPU machine without a network.

The programs in it load the PyTorch of that machine's python3, whose minor version must be that of
--pytorch. There, run:  tar -xf KIT && gpu_kit/check --help
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from spec import Message, find_file, read_spec

from . import packs, programs
from .programs import CACHE, ROOT

MAX_BYTES = 50_000_000
# The headers and padding of the archive's members, at most.
OVERHEAD_BYTES = 100_000
# These come first when no experiment is named, because the benchmark needs them.
PREFERRED = ["nanogpt_12m", "resnet18_10k"]

Members = dict[str, bytes]


def locate(file: Message, data_dir: Path) -> Path | None:
    """A file is known by its hash, and a folder by its name."""
    if "size" in file.values:
        return find_file(file, data_dir)
    folder = data_dir / file.values["name"]
    return folder if folder.is_dir() else None


def data_of(golden: Path, data_dir: Path) -> list[Path] | None:
    """The files of the first source at hand. Empty for generated data, None for missing data."""
    sources = read_spec(golden)["spec"]["data"].messages["source"]
    for source in sources:
        files = source.messages["file"]
        found = [path for file in files if (path := locate(file, data_dir))]
        if len(found) == len(files):
            return found
    return None if sources else []


def pack_data(paths: list[Path], data_dir: Path) -> Members:
    """A pack for each file, since experiments share files."""

    def pack(path: Path) -> tuple[str, bytes]:
        name = f"data/{path.relative_to(data_dir)}"
        filters = packs.CIFAR if path.suffix == ".bin" else packs.PLAIN
        packed = packs.pack({name: path.resolve()}, filters, CACHE / "gpu_kit" / "packs")
        return name.replace("/", "-") + ".tar.xz", packed

    with ThreadPoolExecutor() as pool:
        return dict(pool.map(pack, paths))


def pack_code(pytorch_version: str) -> Members:
    """All of the kit but its data."""
    prefix = Path(programs.output_of("third_party/provision.sh", "cpu").strip())
    built = programs.build(programs.fetch_pytorch(pytorch_version), prefix)
    with tempfile.TemporaryDirectory() as work:
        stage, once = Path(work, "stage"), Path(work, "packs")
        programs.gather(built, prefix, stage)
        goldens = {str(p.relative_to(ROOT)): p for p in ROOT.glob("golden/**/*.textproto")}
        members = {
            "bin.tar.xz": packs.pack({"bin": stage / "bin"}, packs.PROGRAMS, once),
            "lib.tar.xz": packs.pack(
                {"lib": stage / "lib"}, packs.LIBRARIES, CACHE / "gpu_kit" / "packs"
            ),
            "golden.tar.xz": packs.pack(goldens, packs.PLAIN, CACHE / "gpu_kit" / "packs"),
            "check": (ROOT / "tools/gpu_kit/check.sh").read_bytes(),
        }
    for parent, pattern in (ROOT, "bench/**/*.py"), (ROOT / "tools", "gpu_kit/*.py"):
        members |= {str(p.relative_to(parent)): p.read_bytes() for p in parent.glob(pattern)}
    return members


def size_of(members: Members) -> int:
    return OVERHEAD_BYTES + sum(map(len, members.values()))


def write(members: Members, out: Path) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(out, "w") as archive:
        for name, content in sorted(members.items()):
            member = tarfile.TarInfo(f"gpu_kit/{name}")
            member.size, member.mode = len(content), 0o755 if name == "check" else 0o644
            archive.addfile(member, io.BytesIO(content))


def build(arguments: argparse.Namespace, goldens: dict[str, Path]) -> None:
    data_dir, named = arguments.data_dir.resolve(), arguments.experiments
    data = {name: data_of(golden, data_dir) for name, golden in goldens.items()}
    if missing := [name for name in named if data[name] is None]:
        sys.exit(f"gpu_check: {data_dir} lacks the data of {', '.join(missing)}")
    at_hand = {name: paths for name, paths in data.items() if paths is not None}

    def raw_bytes(name: str) -> int:
        return sum(path.stat().st_size for path in at_hand[name])

    members = pack_code(arguments.pytorch)
    packed: set[Path] = set()
    for name in named or [*filter(at_hand.get, PREFERRED), *sorted(at_hand, key=raw_bytes)]:
        new = [path for path in at_hand[name] if path not in packed]
        larger = members | pack_data(new, data_dir)
        if named or size_of(larger) < MAX_BYTES:
            members = larger
            packed.update(new)
        elif name not in PREFERRED:
            break  # The rest are larger still.
    held = sorted(name for name, paths in at_hand.items() if packed.issuperset(paths))
    members["kit.json"] = json.dumps({"pytorch": arguments.pytorch, "goldens": held}).encode()
    if size_of(members) >= MAX_BYTES:
        sys.exit(
            f"gpu_check: the kit would take {size_of(members) / 1e6:.1f} MB, and the limit is "
            f"{MAX_BYTES / 1e6:.0f} MB; name fewer experiments"
        )
    write(members, arguments.out)
    megabytes = arguments.out.stat().st_size / 1e6
    print(f"{arguments.out}: {megabytes:.1f} MB, for PyTorch {arguments.pytorch}")
    print("With the data of:", " ".join(name for name in held if at_hand[name]) or "none")
    print("Without the data of:", " ".join(sorted(goldens.keys() - held)) or "none")


def main() -> None:
    goldens = {path.stem: path for path in sorted(ROOT.glob("golden/*.textproto"))}
    parser = argparse.ArgumentParser(prog="tools/gpu_check", description=__doc__)
    parser.add_argument(
        "experiments",
        nargs="*",
        metavar="EXPERIMENT",
        help=f"whose data to pack; default: {', '.join(PREFERRED)}, then the smallest that fit",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="KIT", help="a .tar file")
    parser.add_argument("--pytorch", default="2.11.0", metavar="VERSION", help="default: 2.11.0")
    parser.add_argument(
        "--data_dir", type=Path, default=os.environ.get("VERBATIM_DATA_DIR") or CACHE / "data"
    )
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.experiments if name not in goldens]:
        parser.error(f"golden/ has no {', '.join(unknown)}")
    try:
        build(arguments, goldens)
    except subprocess.CalledProcessError as failure:
        sys.exit(f"gpu_check: failed: {' '.join(map(str, failure.cmd))}")


if __name__ == "__main__":
    main()
