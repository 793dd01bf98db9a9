"""The corpus, property, execution and unsafe suites pass with the wheel's programs, which have another LLVM."""

import os
import subprocess
import sys
import tarfile
import tempfile
import unittest
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LLVM = Path(os.environ["COEXEC_LLVM"])


def newest_wheel():
    wheels = sorted((ROOT / "build/packages").glob("coexec-*.whl"), key=os.path.getmtime)
    assert wheels, "there is no wheel in build/packages; run tools/dev wheel"
    return wheels[-1]


class Suites(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        """Lays the wheel out as the suites expect a build folder and an LLVM to be."""
        build = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for folder in ("bin", "lib", "llvm"):
            (build / folder).mkdir()
        with zipfile.ZipFile(newest_wheel()) as wheel:
            for member in (name for name in wheel.namelist() if "/bin/coexec-" in name):
                program = build / "bin" / Path(member).name
                program.write_bytes(wheel.read(member))
                program.chmod(0o755)
        with tarfile.open(ROOT / "test/corpus/corpus.tar.xz") as corpus:
            corpus.extractall(build / "corpus")
        portable = ROOT / "build/portable"
        subprocess.run(["cmake", "--build", portable, "--target", "CoExecTestPlugin", "coexec-execute"], check=True)
        for built in ("lib/libCoExecTestPlugin.so", "bin/coexec-execute"):
            (build / built).symlink_to(portable / built)
        for tool in (LLVM / "FileCheck", LLVM / "not", *Path(__file__).with_name("stand-ins").iterdir()):
            (build / "llvm" / tool.name).symlink_to(tool)
        cls.environment = os.environ | {
            "COEXEC_BUILD": str(build),
            "COEXEC_LLVM": str(build / "llvm"),
            "COEXEC_LLVM_MAJOR": "23",
            "COEXEC_CLANG": str(LLVM / "clang"),
            "COEXEC_SYSROOT": str(ROOT / "build/sysroots/unstable"),
            "PYTHONPATH": str(ROOT / "test/support"),
            "PYTHONDONTWRITEBYTECODE": "1",
        }

    def check(self, *command):
        self.assertEqual(subprocess.run(command, env=self.environment).returncode, 0)

    def check_scripts(self, folder):
        scripts = sorted((ROOT / "test" / folder).glob("test_*.py"))
        self.assertTrue(scripts)
        for script in scripts:
            with self.subTest(script.name):
                self.check(sys.executable, script)

    def test_corpus(self):
        self.check_scripts("corpus")

    def test_property(self):
        self.check_scripts("property")

    def test_execute_cases(self):
        self.check(sys.executable, ROOT / "test/execute/test_cases.py")

    def test_execute_random(self):
        self.check(sys.executable, ROOT / "test/execute/test_random.py")

    def test_unsafe(self):
        self.check(LLVM / "lit", "-sv", ROOT / "test/lit/unsafe")


if __name__ == "__main__":
    unittest.main()
