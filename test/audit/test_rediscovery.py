"""With two repairs left out, the audit finds what they mend in Triton 3.9's code. With them, it finds neither."""

import subprocess
import sys
import unittest
from pathlib import Path

from toolchain import BUILD, LLVM, SANITIZER

SCRIPTS = Path(__file__).resolve().parents[2] / "tools/scripts"
LOST = (
    "feature: only they have bf16-from-upper-fp32",
    "form: only we use v_pk_add_bf16 of a constant's low and low half",
    "feature: only they have needs-tdm-drain",
    "wait: we have more tensor accesses in flight at tensor_load_to_lds",
)


def audit(*arguments):
    command = [sys.executable, SCRIPTS / "audit.py", f"--llvm={LLVM}", f"--build={BUILD}", f"--cache={BUILD}"]
    command += [f"--generator={BUILD}/bin/coexec-llc", "--gpu=gfx1250", "--part=arithmetic", "--part=memory"]
    return subprocess.run([*command, *arguments, "Triton 3.9.0"], capture_output=True, text=True)


@unittest.skipIf(SANITIZER, "it takes minutes under the sanitizers")
class Rediscovery(unittest.TestCase):
    def test_without_the_repairs(self):
        result = audit("--skip-repairs=bf16-constants,tensor-copies")
        self.assertIn("the audit failed for Triton 3.9.0", result.stderr)
        for difference in LOST:
            self.assertIn(f"no account for {difference}", result.stdout)

    def test_with_them(self):
        result = audit()
        self.assertRegex(result.stdout, r"on gfx1250: \w+ \(\d{3,} functions")
        for difference in LOST:
            self.assertNotIn(difference, result.stdout)


if __name__ == "__main__":
    unittest.main()
