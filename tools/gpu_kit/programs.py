"""Builds the kit's programs against a PyTorch from PyPI, and gathers the libraries they load."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

PROGRAMS = ["//:verbatim", "//numerics/cuda:gpu_digests"]

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "verbatim"
TOOL = "bin/x86_64-conda-linux-gnu-"


def output_of(*command: str | Path, **environment: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | environment, text=True)


def fetch_pytorch(version: str) -> Path:
    """The `torch` package of that version, with only what compiling and linking need."""
    package = CACHE / "pytorch" / version / "torch"
    if package.exists():
        return package
    package.parent.mkdir(parents=True, exist_ok=True)
    print(f"gpu_check: downloading PyTorch {version}, once", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=package.parent) as work:
        download = ["download", "--no-deps", "--only-binary=:all:", f"--dest={work}"]
        output_of(sys.executable, "-m", "pip", *download, f"torch=={version}")
        wanted = re.compile(r"torch/(include/.*|version\.py|lib/lib(torch_cpu|c10)\.so)")
        with zipfile.ZipFile(next(Path(work).glob("*.whl"))) as wheel:
            wheel.extractall(work, [name for name in wheel.namelist() if wanted.fullmatch(name)])
        Path(work, "torch").rename(package)
    return package


def build(pytorch: Path, prefix: Path) -> list[Path]:
    """Builds PROGRAMS and returns their files."""
    # With an output base of its own, bazel-bin and the analysis of ordinary builds stay as they
    # are. What does not use LibTorch still comes from the disk cache.
    base = CACHE / "gpu_kit" / f"bazel-{hashlib.sha256(bytes(ROOT)).hexdigest()[:16]}"
    flags = [
        f"--repo_env=VERBATIM_PYTORCH={pytorch}",
        "--experimental_convenience_symlinks=ignore",
        # These keep the lists of included headers on the disk.
        "--noexperimental_inmemory_dotd_files",
        "--remote_download_all",
    ]

    def bazel(command: str, *arguments: str) -> str:
        start = ["./bazel", f"--output_base={base}", "--max_idle_secs=1800"]
        return output_of(*start, command, *flags, *arguments)

    bazel("build", *PROGRAMS)
    outputs = Path(bazel("info", "bazel-bin").strip())
    query = f"mnemonic(CppCompile, deps({' + '.join(PROGRAMS)}))"
    compilations = bazel("aquery", "--noshow_progress", "--ui_event_filters=-info", query)
    # Those of other configurations build tools, which do not travel.
    lists = re.findall(rf"bazel-out/{outputs.parent.name}/bin/([^\s,]+\.d)\b", compilations)
    refuse_locked_libtorch([outputs / name for name in set(lists)], prefix)
    return [outputs / label.replace(":", "/").lstrip("/") for label in PROGRAMS]


def refuse_locked_libtorch(dependency_lists: list[Path], prefix: Path) -> None:
    """The lock's headers stay on the search path, and mixing the two would corrupt memory."""
    if not dependency_lists:
        sys.exit("gpu_check: Bazel names no list of included headers")
    locked = re.compile(rf"{re.escape(str(prefix))}/include/(ATen|c10|caffe2|torch)/\S+")
    for path in dependency_lists:
        if header := locked.search(path.read_text()):
            sys.exit(
                f"gpu_check: {path.stem} was compiled with {header[0]} of the locked LibTorch. "
                'Either its target lacks features = ["libtorch_headers"], or this PyTorch lacks '
                "that header."
            )


def gather(programs: list[Path], prefix: Path, stage: Path) -> None:
    """Fills bin/ and lib/ of `stage`, stripped, with all but PyTorch's libraries and glibc."""
    output_of("tools/relocate.sh", stage, prefix, *programs, LEAVE_OUT=r"^lib(torch|c10)")
    files = [path for path in stage.rglob("*") if path.is_file() and not path.is_symlink()]
    output_of(prefix / f"{TOOL}strip", "--strip-unneeded", *files)
    # ICU's tables would take a sixth of the kit. Other libraries load them for XML and for hosts'
    # names, which no check meets. Verbatim uses only NFC, whose table lies in ICU's code.
    for tables in stage.glob("lib/libicudata.so.*"):
        source = f"const char icudt{tables.suffix[1:]}_dat[64] = {{0}};"
        flags = ["-xc", "-shared", "-fPIC", "-nostdlib", f"-Wl,-soname,{tables.name}"]
        command: list[str | Path] = [prefix / f"{TOOL}g++", *flags, "-", "-o", tables]
        subprocess.run(command, input=source, text=True, check=True)
