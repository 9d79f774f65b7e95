"""The wheel, installed into a virtual environment:  wheel_test.py DIRECTORY_OF_THE_WHEEL"""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

from launch import ScriptTest, output, python

(WHEEL,) = Path(sys.argv.pop(1)).absolute().glob("*.whl")

CALLS = """
    import json, verbatim_torch as vt
    first = vt.run("quickstart_mini", set={"seed": 7}, store="store")
    sweep = vt.sweep("quickstart_mini", seeds=range(2), store="store")
    try:
        vt.run("quickstart_mini", set={"sede": 7}, store="store")
    except vt.VerbatimError as error:
        refusal = [error.status, str(error)]
    verified = vt.verify("quickstart_mini", store="store")
    print(json.dumps([first, verified, sweep, refusal]))
"""


class WheelTest(ScriptTest):
    def installed(self, program, *arguments):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [self.directory / "venv/bin" / program, *arguments]
        options = {"cwd": self.directory, "capture_output": True, "text": True}
        return output(subprocess.run(command, env=env, check=False, **options))

    def test_it_runs_scripts_commands_and_calls(self):
        output(
            python("-m", "venv", "--system-site-packages", "--without-pip", self.directory / "venv")
        )
        self.installed("python", "-m", "pip", "install", "--no-index", "--no-deps", WHEEL)

        script = self.write("import torch; print(torch.randn(99).exp().sum().item())")
        from_checkout = output(python("-m", "verbatim_torch", script))
        self.assertEqual(self.installed("python", "-m", "verbatim_torch", script), from_checkout)

        command = ["run", "quickstart_mini", "--set=seed=7", "--store=other", "--json"]
        by_command = json.loads(self.installed("verbatim", *command))
        first, verified, sweep, refusal = json.loads(self.installed("python", self.write(CALLS)))
        self.assertEqual(first["result"], by_command["result"])
        self.assertEqual(verified["verdict"], "verified")
        self.assertIn("quickstart_mini", json.dumps(sweep))
        self.assertEqual(refusal[0], 2)
        self.assertIn("sede", refusal[1])


unittest.main()
