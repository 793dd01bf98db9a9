"""Installs the package beside real Triton wheels, and runs in_triton.py there."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from conda import from_conda_forge
from toolchain import BUILD, LLVM_MAJOR, STRESS

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.append(str(ROOT / "tools/scripts"))
from triton_wheel import NEWEST, pip_install, python_with_triton  # noqa: E402

ENVIRONMENT = os.environ | {"COEXEC_PREFIX": str(BUILD), "PYTHONPATH": str(ROOT / "examples/triton")}


def with_package(version):
    python = python_with_triton(BUILD, version)
    pip_install(python, "--force-reinstall", ROOT / "python")
    return python


def with_pytorch(triton):
    """PyPI's PyTorch does not load without gigabytes of CUDA's libraries."""
    version = "{}.{}".format(*sys.version_info)
    conda = from_conda_forge("pytorch", f"python={version}", "pytorch>=2.10=cpu*")
    packages = f"lib/python{version}/site-packages"
    ours = with_package(triton).parents[1] / packages
    (conda / packages / "triton.pth").write_text(f"import site; site.addsitedir({str(ours)!r})\n")
    return conda / "bin/python"


class Wheels(unittest.TestCase):
    def check(self, version, *cases):
        command = [with_package(version), HERE / "in_triton.py", *cases]
        self.assertEqual(subprocess.run(command, env=ENVIRONMENT).returncode, 0)

    def test_newest_that_llvm_22_reads(self):
        cases = ["Example", "Hooking", "AsTritonWould", "Violations", "PassingFailures", "Drift", "OtherProcesses"]
        self.check("3.7.1", *cases, "Refusals", "Tuned", "OwnBuild")

    def test_every_route_gives_the_same_verdict(self):
        self.assertEqual(subprocess.run([with_package("3.7.1"), HERE / "in_routes.py"], env=ENVIRONMENT).returncode, 0)

    def test_pytorch(self):
        self.assertEqual(subprocess.run([with_pytorch("3.7.1"), HERE / "in_pytorch.py"], env=ENVIRONMENT).returncode, 0)

    def check_measuring(self, version):
        environment = ENVIRONMENT | {"PYTHONPATH": f"{ENVIRONMENT['PYTHONPATH']}:{HERE}:{HERE / 'measure'}"}
        command = [with_pytorch(version), "-m", "unittest", "in_measure", "in_effects", "in_inductor"]
        self.assertEqual(subprocess.run(command, env=environment).returncode, 0)

    def test_measuring(self):
        self.check_measuring("3.7.1")

    def check_too_old(self, python, **variables):
        for code, switch in (("import triton", "1"), ("import coexec_triton\nwith coexec_triton.enable(): pass", "")):
            environment = ENVIRONMENT | variables | {"COEXEC_TRITON": switch}
            result = subprocess.run([python, "-c", code], env=environment, capture_output=True, text=True)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertRegex(result.stderr, "CoExec is off.*Triton 3.6 or later")

    def test_a_triton_without_knobs(self):
        directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (directory / "triton.py").write_text('__version__ = "3.3.1"\n')
        self.check_too_old(with_package("3.7.1"), PYTHONPATH=str(directory))

    def test_newest(self):
        self.check(NEWEST, "NewerIr", "Workarounds")

    @unittest.skipUnless(STRESS, "each wheel takes most of a gigabyte")
    def test_others(self):
        self.check("3.6.0", "Hooking", "AsTritonWould", "PassingFailures", "Refusals")
        self.check("3.8.0", "NewerIr")
        for version in ("3.3.1", "3.5.1"):
            self.check_too_old(with_package(version))
        for version in ("3.6.0", "3.8.0", NEWEST) if LLVM_MAJOR >= 23 else ("3.6.0",):
            self.check_measuring(version)


if __name__ == "__main__":
    unittest.main()
