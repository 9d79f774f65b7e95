"""Recomputes an id and a result from docs/identity.md and docs/fields.md, with no Verbatim code.

Usage: recompute.py docs/fields.md DIR, where DIR is the --out of a finished run.
"""

import codecs
import hashlib
import re
import struct
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|#.*|[{}]|[^\s:{}]+')


class Field(NamedTuple):
    kind: str
    default: str
    in_id: bool


def read_fields(page: str) -> dict[str, Field]:
    rows = (line.split(" | ") for line in page.splitlines() if line.startswith("| `"))
    return {row[0].strip("|` "): Field(row[1], row[2], row[4] == "yes") for row in rows}


def encode(kind: str, token: str) -> str:
    if kind == "double":
        return "0x" + struct.pack(">d", float(token) + 0.0).hex()
    if kind == "string":
        raw = codecs.decode(token[1:-1].encode(), "unicode_escape").encode("latin-1")
        text = re.sub(rb"[^A-Za-z0-9]", lambda match: b"%%%02X" % match[0][0], raw)
        return f'"{text.decode()}"'
    return token


def lines(tokens: Iterator[str], fields: dict[str, Field], row: str, path: str) -> Iterator[str]:
    """The lines of one block, whose rows in the tables start with `row`."""
    seen: Counter[str] = Counter()
    for name in tokens:
        if name == "}":
            return
        repeated = f"{row}{name}[]" in fields
        key = row + name + ("[]" if repeated else "")
        place = path + name + (f"[{seen[name]}]" if repeated else "")
        seen[name] += 1
        field, value = fields[key], next(tokens)
        if value == "{":
            if field.in_id and (repeated or field.default == "choice"):
                yield place + "={}"
            yield from lines(tokens, fields, key + ".", place + ".")
        elif field.in_id:
            has_default = field.default not in ("required", "choice", "none")
            if not has_default or encode(field.kind, value) != encode(field.kind, field.default):
                yield f"{place}={encode(field.kind, value)}"


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def main(page: Path, out: Path) -> None:
    spec = (out / "spec.textproto").read_text(encoding="utf-8")
    tokens = (token for token in TOKEN.findall(spec) if not token.startswith("#"))
    fields = read_fields(page.read_text(encoding="utf-8"))
    encoding = ["verbatim id 1", *sorted(lines(tokens, fields, "", ""))]
    print(sha256("".join(line + "\n" for line in encoding).encode()))
    files = ["metrics.csv", "model.safetensors"]
    print(sha256("".join(f"{sha256((out / f).read_bytes())}  {f}\n" for f in files).encode()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
