"""Installs the package beside real Triton wheels, and runs in_triton.py there."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

from toolchain import BUILD, STRESS

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.append(str(ROOT / "tools/scripts"))
from triton_wheel import NEWEST, pip_install, python_with_triton  # noqa: E402


class Wheels(unittest.TestCase):
    def check(self, version, *cases):
        python = python_with_triton(BUILD, version)
        pip_install(python, "--force-reinstall", ROOT / "python")
        environment = os.environ | {"COEXEC_PREFIX": str(BUILD), "PYTHONPATH": str(ROOT / "examples/triton")}
        self.assertEqual(subprocess.run([python, HERE / "in_triton.py", *cases], env=environment).returncode, 0)

    def test_newest_that_llvm_22_reads(self):
        self.check("3.7.1", "Example", "Hooking", "OtherProcesses", "Refusals", "OwnBuild")

    def test_newest(self):
        self.check(NEWEST, "NewerIr", "Workarounds")

    @unittest.skipUnless(STRESS, "each wheel takes most of a gigabyte")
    def test_others(self):
        self.check("3.6.0", "Hooking", "Refusals")
        self.check("3.8.0", "NewerIr")


if __name__ == "__main__":
    unittest.main()
