"""Compiles hip-kernels/ for each GPU with stock clang and no ROCm."""

import itertools
import re
import subprocess
import unittest
from pathlib import Path

from toolchain import LLVM, in_parallel

SOURCES = sorted((Path(__file__).parents[2] / "hip-kernels").glob("*.hip"))
GPUS = ("gfx942", "gfx950", "gfx1250")


def clang(source, gpu):
    command = [LLVM / "clang", "-x", "hip", "-O3", "-Wall", "-Wextra", "-Werror", "-nogpuinc", "-nogpulib"]
    command += ["--offload-device-only", f"--offload-arch={gpu}", "-S", "-o", "-", source]
    return subprocess.run(command, capture_output=True, text=True)


class Compile(unittest.TestCase):
    def test_stock_code_is_a_fair_baseline(self):
        cases = list(itertools.product(SOURCES, GPUS))
        self.assertTrue(cases)
        for (source, gpu), result in zip(cases, in_parallel(lambda case: clang(*case), cases), strict=True):
            with self.subTest(kernel=source.stem, gpu=gpu):
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertEqual(re.findall(r"; ScratchSize: (\d+)", result.stdout), ["0"])
                self.assertEqual(re.findall(r"sched_\w*barrier|iglp_opt|s_setprio|ASMSTART", result.stdout), [])
                self.assertEqual(bool(re.search("v_mfma|v_wmma", result.stdout)), source.stem != "rmsnorm")

    def test_another_gpu_is_refused_by_name(self):
        result = clang(SOURCES[0], "gfx90a")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("these kernels are for gfx942, gfx950 and gfx1250", result.stderr)


if __name__ == "__main__":
    unittest.main()
