"""The snippet of docs/pytorch.md gets the validation loss that Verbatim reports."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

SPEC = """seed: 5
model { [verbatim.gpt] { layers: 2 width: 32 heads: 4 positions: 40 dropout: 0.1 } }
data {
  [verbatim.text] { context: 32 }
  source { file { name: "squares.txt" sha256: "%s" } }
}
training { epochs: 2 steps_per_epoch: 40 batch_size: 7 }
optimizer { learning_rate: 5e-3 adamw {} }
"""


def main() -> None:
    program = Path("verbatim").absolute()
    page = Path("docs/pytorch.md").read_text(encoding="utf-8")
    snippet = page.split("```python\n")[1].split("```")[0]
    os.chdir(os.environ["TEST_TMPDIR"])
    text = "".join(f"The square of {n} is {n * n}.\n" for n in range(500)).encode()
    Path("data").mkdir()
    Path("data/squares.txt").write_bytes(text)
    Path("gpt.textproto").write_text(SPEC % hashlib.sha256(text).hexdigest())
    Path("load_gpt.py").write_text(snippet)
    Path("own.txt").write_text(text.decode().replace("is", "\u2192"), encoding="utf-8")
    flags = ["--offline", "--store", "store", "--data_dir", "data"]
    subprocess.run([program, "init", "own.txt", "--spec", "own.textproto", *flags], check=True)

    for text_file, *experiment in [
        ("data/squares.txt", "gpt.textproto"),
        ("own.txt", "own.textproto", "--epochs", "1", "--set", "data.text.test_fraction=0.05"),
    ]:
        subprocess.run([program, "run", *experiment, "--out", "out", *flags], check=True)
        ours = json.loads(Path("out/results.json").read_text())["final_val_loss"]
        theirs = float(subprocess.check_output([sys.executable, "load_gpt.py", "out", text_file]))
        print(f"Verbatim {ours}, PyTorch {theirs}")
        assert ours < 2.5, "the model has learnt too little to tell a wrong one from it"
        assert abs(ours - theirs) < 1e-4


if __name__ == "__main__":
    main()
