"""Scripts in the usual styles give their recorded digests on very different settings.

With --table it tries each setting by itself, stock PyTorch too, and --check on each script.
"""

import sys
import tempfile
from pathlib import Path

import torch
import verbatim_torch
from launch import NO_FMA, SCALAR, launch, output, python, threads

HERE = Path(__file__).parent.absolute()
SCRIPTS = HERE / "scripts"
QUICK = {"2 threads": threads(2), "all changed": threads(5) | SCALAR | NO_FMA}
EACH = {
    "1 thread": threads(1),
    "2 threads": threads(2),
    "5 threads": threads(5),
    "scalar": threads(2) | SCALAR,
    "no FMA": threads(2) | NO_FMA,
}


def digests(run, script, settings):
    found = []
    for env in settings.values():
        with tempfile.TemporaryDirectory() as directory:
            saved = Path(directory, "saved.pt")
            output(run(SCRIPTS / script, saved, env=env, cwd=directory))
            found.append(verbatim_torch.digest(torch.load(saved)))
    return found


def show(script, runner, cells):
    print(f"{script:16}{runner:10}", *(f"{cell[:11]:11}" for cell in cells), flush=True)


def main():
    is_table = "--table" in sys.argv
    settings = EACH if is_table else QUICK
    show(f"torch {torch.__version__}"[:15], "", settings)
    faults = []
    for line in (HERE / "script_digests.txt").read_text().splitlines():
        script, recorded = line.split()
        found = digests(launch, script, settings)
        show(script, "Verbatim", found)
        if set(found) != {recorded}:
            faults.append(f"{script} gives {set(found)}, not {recorded}")
        if is_table:
            show(script, "stock", digests(python, script, settings))
            with tempfile.TemporaryDirectory() as directory:
                check = launch("--check", SCRIPTS / script, "saved.pt", cwd=directory)
            if check.returncode != 0:
                faults.append(f"--check rejects {script}: {check.stdout}{check.stderr}")
    sys.exit("\n".join(faults) or 0)


main()
