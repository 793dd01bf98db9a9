"""Under ROCm's -g, whose bitcode LLVM cannot read, the launcher's kernels still win, and keep their line tables."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from toolchain import BUILD, LLVM, LLVM_MAJOR

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "tools/scripts"
sys.path.insert(0, str(SCRIPTS))

from compiling import Toolchain  # noqa: E402
from rocm_wheel import rocm_library  # noqa: E402

# It has a callee, whose code ROCm's -g changes.
SOURCE = ROOT / "test/corpus/styles/call.hip"
FLAGS = ["-xhip", "-O3", "-g", "-nogpuinc", "-nogpulib", "--offload-device-only", "--no-gpu-bundle-output"]


@unittest.skipIf(LLVM_MAJOR != 22, "ROCm 7.2 cannot read a later Clang's IR")
class DebugInfo(unittest.TestCase):
    def test_the_winner_has_line_tables(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ("clang", "ld.lld"):
            (folder / name).write_text(f"#!{sys.executable}\nimport rocm_stand_in\nrocm_stand_in.main()\n")
            (folder / name).chmod(0o755)
        environment = {
            "ROCM_LIBRARY": str(rocm_library(Toolchain(LLVM, BUILD), "7.2")),
            "PYTHONPATH": f"{ROOT}/test/audit:{ROOT}/test/support:{SCRIPTS}",
        }
        output = folder / "kernel.hsaco"
        command = [BUILD / "bin/coexec-cc", "--verbose", folder / "clang", *FLAGS, "--offload-arch=gfx942", "-c"]
        result = subprocess.run(
            [*command, SOURCE, "-o", output], env=os.environ | environment, capture_output=True, text=True
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("took CoExec's code: it has a modelled gain", result.stderr)

        subprocess.run([BUILD / "bin/coexec-analyze", "--verify", output], check=True, stdout=subprocess.DEVNULL)
        listing = [LLVM / "llvm-objdump", "-dl", "--disassemble-symbols=attentionWithCall", output]
        lines = SOURCE.read_text().splitlines()
        product = next(number for number, line in enumerate(lines, 1) if "amdgcn_mfma" in line)
        self.assertRegex(subprocess.check_output(listing, text=True), rf"call\.hip:{product}\n\s*v_mfma")


if __name__ == "__main__":
    unittest.main()
