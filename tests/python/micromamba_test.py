"""Without an installer on PATH, provision.sh fetches one, and runs only the pinned one."""

import os
import shutil
import subprocess
import unittest

from launch import ScriptTest


class MicromambaTest(ScriptTest):
    def provision(self, url):
        tools = self.directory / "bin"
        tools.mkdir()
        for name in ["bash", "curl", "cut", "dirname", "flock", "mkdir", "python3", "sha256sum"]:
            if found := shutil.which(name):
                os.symlink(found, tools / name)
        env = {"PATH": tools, "XDG_CACHE_HOME": self.directory, "VERBATIM_MICROMAMBA_URL": url}
        command = ["third_party/provision.sh", "bazel"]
        process = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        self.assertEqual(process.returncode, 1)
        return process.stderr

    def test_another_file_is_never_run(self):
        other = self.write(f"#!/bin/sh\necho >{self.directory}/ran", "other")
        self.assertIn("lacks the SHA-256", self.provision(other.as_uri()))
        self.assertFalse((self.directory / "ran").exists())

    def test_a_failed_download_names_the_remedy(self):
        self.assertIn("put micromamba, mamba or conda on PATH", self.provision("file:///absent"))


unittest.main()
