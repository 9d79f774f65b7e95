"""What `python -m verbatim_torch` does beyond opening the scope."""

import unittest

from launch import NO_FMA, ScriptTest, launch, output, python

TRAINING = """
    import sys, torch
    weight = torch.randn(3, requires_grad=True)
    optimizer = torch.optim.SGD([weight], lr=0.1)
    for step in range(int(sys.argv[1])):
        (weight.sin().sum() * (float(sys.argv[2]) if step == 1 else 1)).backward()
        optimizer.step()
"""


class LauncherTest(ScriptTest):
    def test_a_script_sees_and_ends_what_python_would(self):
        self.write("VALUE = 5", "beside.py")
        script = self.write("""
            import sys, beside
            print(__name__, __file__, sys.argv, beside.VALUE)
            sys.exit(7)
        """)
        ours, stock = (run(script, "--check", "-m", "a b") for run in (launch, python))
        self.assertEqual((ours.returncode, ours.stdout), (7, stock.stdout))

    def test_an_error_shows_the_scripts_lines_alone(self):
        script = self.write("raise ValueError('mine')")
        ours, stock = launch(script), python(script)
        self.assertEqual((ours.returncode, ours.stderr), (stock.returncode, stock.stderr))

    def test_everything_unseeded_follows_the_seed(self):
        script = self.write("""
            import random, numpy, torch
            print(random.random(), random.Random().random(), numpy.random.rand(),
                  numpy.random.default_rng().random(), torch.rand(1).item(), hash("text"))
        """)
        first, again, other = (
            output(launch(*seed, script)).split() for seed in ([], [], ["--seed=1"])
        )
        self.assertEqual(first, again)
        self.assertEqual([a == b for a, b in zip(first, other, strict=True)], [False] * 5 + [True])

    def test_workers_are_covered_however_they_start(self):
        script = self.write("""
            import sys, torch, verbatim_torch
            class Rows(torch.utils.data.Dataset):
                def __len__(self):
                    return 2
                def __getitem__(self, index):
                    torch.manual_seed(index)
                    return torch.randn(300, 300).tanh().sum(0)
            if __name__ == "__main__":
                print(verbatim_torch.digest([Rows()[0], Rows()[1]]))
                for method in ("fork", "spawn", "forkserver"):
                    rows = torch.utils.data.DataLoader(
                        Rows(), None, num_workers=1, multiprocessing_context=method)
                    print(verbatim_torch.digest(list(rows)))
        """)
        lines = output(launch(script)).split()
        self.assertEqual(lines, lines[:1] * 4)

    def test_the_hosts_arithmetic_ignores_glibcs_routines(self):
        script = self.write("""
            import math
            xs = [i / 997 for i in range(1, 30000)]
            for f in (math.cos, math.exp, math.log, math.tan, lambda x: 0.999 ** x):
                print(hash(tuple(map(f, xs))))
        """)
        self.assertEqual(output(launch(script)), output(launch(script, env=NO_FMA)))
        self.assertNotEqual(output(launch(script)), output(python(script)))

    def test_a_golden_names_the_first_step_that_differs(self):
        script, golden = self.write(TRAINING), self.directory / "golden"
        output(launch("--record", golden, script, 3, 1))
        self.assertIn("VERIFIED", output(launch("--golden", golden, script, 3, 1)))
        for steps, factor, words in [(3, 1.001, "after step 2"), (2, 1, "only 2"), (4, 1, "more")]:
            process = launch("--golden", golden, script, steps, factor)
            self.assertEqual(process.returncode, 1)
            self.assertIn(words, process.stdout)
        self.assertIn("delete it first", launch("--record", golden, script, 3, 1).stderr)

    def test_bad_usage_is_named(self):
        script = self.write(TRAINING)
        cut = self.write(f"verbatim script golden 1\n1 {'0' * 64}\n", "cut")
        for arguments, words in [
            (["absent.py"], "there is no script absent.py"),
            (["--seed=-1", script], "--seed is a number"),
            (["--golden", cut, script], "cut short"),
        ]:
            process = launch(*arguments)
            self.assertEqual(process.returncode, 2)
            self.assertIn(words, process.stderr)
        self.assertIn("this processor has only", launch(script, env={"VERBATIM_ISA": "mmx"}).stderr)


unittest.main()
