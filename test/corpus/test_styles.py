"""Kernels with assembly, hints, calls, branches and nests gain, verify, and need no more than stock does."""

import json
import os
import re
import subprocess
import unittest
from pathlib import Path

from toolchain import LLVM, LLVM_MAJOR, PLUGIN, SANITIZER, analyze, complaint, in_parallel, llc

# In modelled cycles of the outermost loop. These lie about 5% under what the search gives with LLVM 22.
LEAST_GAIN = {
    "asm_alu": 1.58,
    "asm_dma": 1.36,
    "asm_lds": 1.9,
    "branchy": 1.0,
    "call": 1.52,
    "good_hints": 1.0,
    "nested": 1.5,
    "stale_hints": 1.67,
}
# From LLVM 23's code for this one, the default search ends in a worse order. The highest effort gains 1.63.
if LLVM_MAJOR >= 23:
    LEAST_GAIN["nested"] = 1.3


def compile_both(name):
    path = Path(__file__).parent / "styles" / f"{name}.hip"
    gpu = re.search(r"gfx\w+", path.read_text())[0]
    front_end = [LLVM / "clang", "-xhip", "-O3", "-nogpuinc", "-nogpulib", "--offload-device-only", "-S", "-emit-llvm"]
    ir = subprocess.check_output([*front_end, f"--offload-arch={gpu}", "-o", "-", path], env=os.environ | SANITIZER)
    return llc(gpu, [], ir.decode()), llc(gpu, PLUGIN, ir.decode())


def report(result):
    return json.loads(analyze("--json", text=result.stdout).stdout)["kernels"][-1]


def outer_cycles(kernel):
    """For the same matrix work, since a pipeline may unroll the loop."""
    loop = (kernel["nests"] or kernel["loops"])[0]
    return loop["cycles"] / loop["matrix_cycles"]


class Styles(unittest.TestCase):
    def test_each_gains_and_is_no_worse(self):
        for (name, least), (stock, ours) in zip(LEAST_GAIN.items(), in_parallel(compile_both, LEAST_GAIN), strict=True):
            with self.subTest(name):
                self.assertEqual((ours.returncode, complaint(ours)), (0, ""))
                self.assertNotIn("the verifier rejects", ours.stderr)
                self.assertEqual(analyze("--verify", text=ours.stdout).returncode, 0)
                before, after = report(stock), report(ours)
                self.assertLessEqual(after["scratch_bytes"], before["scratch_bytes"])
                self.assertGreaterEqual(after["waves"], before["waves"])
                gain = outer_cycles(before) / outer_cycles(after)
                self.assertGreaterEqual(gain, least)


if __name__ == "__main__":
    unittest.main()
