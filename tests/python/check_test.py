"""--check finds what lies outside PyTorch, at its line."""

import platform
import unittest

from launch import ScriptTest, launch, output

SCRIPT = """\
import os, pathlib, time
import numpy as np
import torch

class Rows(torch.utils.data.Dataset):
    def __len__(self):
        return 8
    def __getitem__(self, index):
        return {row}

model = torch.nn.Linear(4, 1)
optimizer = torch.optim.Adam(model.parameters())
loader = torch.utils.data.DataLoader(Rows(), 2, shuffle=True, num_workers={workers})
for step, x in enumerate(loader):
    {line}
    model(x).square().mean().backward()
    optimizer.step()
"""
ROW_LINE, LOOP_LINE = 9, 15
CLEAN = "x = x + torch.from_numpy(np.random.default_rng().integers(9, size=4))"


class CheckTest(ScriptTest):
    def check(self, *flags, line=CLEAN, row="torch.randn(4)", workers=0):
        script = self.write(SCRIPT.format(line=line, row=row, workers=workers))
        return launch("--check", *flags, script, cwd=self.directory)

    def assert_found(self, process, line, *words):
        self.assertEqual(process.returncode, 1, process.stdout + process.stderr)
        for expected in ("NOT REPRODUCED", f"at {self.directory}/script.py:{line}:", *words):
            self.assertIn(expected, process.stdout)

    def test_a_clean_script_with_workers_passes(self):
        self.assertIn("equal in both runs, over 4 optimiser steps", output(self.check(workers=2)))

    def test_memory_that_is_only_overwritten_may_hold_anything(self):
        storage = "torch.UntypedStorage.from_buffer(os.urandom(32), dtype=torch.uint8)"
        new = f"torch.empty(0).set_({storage}, 0, (2, 4))"
        line = f"x = {new}.copy_(x) + {new}.zero_() + {new}.fill_(1) + torch.neg(x, out={new})"
        self.assertIn("REPRODUCED: every op", output(self.check(line=line)))

    def test_the_clock(self):
        self.assert_found(self.check(line="x = x * (time.time() % 1)"), LOOP_LINE, "aten::mul")

    def test_the_order_of_a_directory(self):
        for name in "123":
            (self.directory / "data" / name).mkdir(parents=True)
        line = "x = x + torch.tensor([int(p.name) for p in pathlib.Path('data').iterdir()] + [0])"
        self.assert_found(self.check(line=line), LOOP_LINE, "shape [4]")

    @unittest.skipUnless(platform.machine() == "x86_64", "elsewhere NumPy has a single routine")
    def test_numpys_vector_routines(self):
        line = "x = x + torch.from_numpy(np.exp(np.linspace(0, 1, 999, dtype='f'))).mean()"
        self.assert_found(self.check(line=line), LOOP_LINE, "shape [999]")

    def test_a_sum_split_by_the_number_of_threads(self):
        line = "x = x + sum(part.sum() for part in torch.rand(600).chunk(torch.get_num_threads()))"
        self.assert_found(self.check(line=line), LOOP_LINE, "`chunks`")

    def test_a_seed_from_the_system(self):
        self.assert_found(self.check(line="torch.seed(); x = x + torch.rand(4)"), LOOP_LINE, "seed")

    def test_a_fault_in_a_worker(self):
        process = self.check(row="torch.full((4,), float(os.getpid()))", workers=2)
        self.assert_found(process, ROW_LINE, "worker")

    def test_check_steps_stops_before_a_later_fault(self):
        line = "x = x * (time.time() % 1 if step == 2 else 1.0)"
        self.assertIn(
            "the first 2 optimiser steps", output(self.check("--check_steps=2", line=line))
        )
        self.assert_found(self.check("--check_steps=3", line=line), LOOP_LINE)

    def test_a_failing_or_empty_script_proves_nothing(self):
        for process in (self.check(line="1 / 0"), launch("--check", self.write("pass"))):
            self.assertEqual(process.returncode, 2)
            self.assertIn("nothing was compared", process.stderr)


unittest.main()
