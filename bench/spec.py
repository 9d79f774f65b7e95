"""Reads the resolved spec that a run writes: what the peer must match, and where its data lies."""

import hashlib
import re
from collections import defaultdict
from pathlib import Path

from workloads import BenchmarkError, Workload


class Message:
    """A message in the text format as Verbatim prints it, with a field to a line."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        self.messages: dict[str, list[Message]] = defaultdict(list)

    def __getitem__(self, name: str) -> "Message":
        return self.messages[name][0]


def read_spec(path: Path) -> Message:
    stack = [Message()]
    for line in map(str.strip, path.read_text(encoding="utf-8").splitlines()):
        if field := re.fullmatch(r"(\w+): (.*)", line):
            stack[-1].values[field[1]] = field[2].strip('"')
        elif opening := re.fullmatch(r"(\S+) \{", line):
            stack[-1].messages[opening[1]].append(Message())
            stack.append(stack[-1].messages[opening[1]][-1])
        elif line == "}":
            stack.pop()
    return stack[0]


def check_recipe(spec: Message, work: Workload) -> None:
    expected: list[tuple[Message, str, float]] = [
        (spec["training"], "batch_size", work.batch_size),
        (spec["training"], "shards", work.shards),
        (spec["optimizer"], "learning_rate", work.learning_rate),
        (spec["optimizer"], "clip_norm", work.clip_norm),
        *(
            (reader, "context", work.context)
            for kind in ("[verbatim.text]", "[verbatim.tokens]")
            for reader in spec["data"].messages[kind]
        ),
    ]
    remedy = "; make bench/workloads.py agree with the spec"
    for message, field, value in expected:
        if float(message.values[field]) != value:
            raise BenchmarkError(f"{field} is {message.values[field]}, the peer's {value}{remedy}")
    if not spec["optimizer"].messages[work.optimizer]:
        raise BenchmarkError(f"the optimiser is not the peer's {work.optimizer}{remedy}")


def find_file(file: Message, directory: Path) -> Path | None:
    for path in sorted(directory.rglob("*")):
        if path.is_file() and path.stat().st_size == int(file.values["size"]):
            with path.open("rb") as stream:
                if hashlib.file_digest(stream, "sha256").hexdigest() == file.values["sha256"]:
                    return path
    return None


def link_source(name: str, spec: Message, data_dir: Path, links: Path) -> None:
    """Puts the first source that is at hand into `links`, under its files' usual names."""
    for source in spec["data"].messages["source"]:
        files = source.messages["file"]
        found = {f.values["name"]: path for f in files if (path := find_file(f, data_dir))}
        if len(found) == len(files):
            for usual_name, path in found.items():
                (links / usual_name).symlink_to(path.resolve())
            return
    raise BenchmarkError(f"the data is not in {data_dir}; run `verbatim data fetch {name}` first")
