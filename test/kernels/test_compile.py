"""Compiles hip-kernels/ for each GPU with clang and no ROCm."""

import itertools
import os
import re
import subprocess
import unittest
from pathlib import Path

from toolchain import BUILD, LLVM, SANITIZER, analyze, in_parallel

SOURCES = sorted((Path(__file__).parents[2] / "hip-kernels").glob("*.hip"))
GPUS = ("gfx942", "gfx950", "gfx1250")
OTHER_GPUS = ("gfx90a", "gfx1100", "gfx1102", "gfx1201")
PORTABLE = [source for source in SOURCES if source.stem in ("gated_mlp", "gemm", "rmsnorm")]


def clang(source, gpu, flags=()):
    command = [LLVM / "clang", "-x", "hip", "-O3", "-Wall", "-Wextra", "-Werror", "-nogpuinc", "-nogpulib"]
    command += ["--offload-device-only", f"--offload-arch={gpu}", "-S", "-o", "-", source, *flags]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | SANITIZER)


class Compile(unittest.TestCase):
    def test_stock_code_is_a_fair_baseline(self):
        cases = [*itertools.product(SOURCES, GPUS), *itertools.product(PORTABLE, OTHER_GPUS)]
        self.assertTrue(cases)
        for (source, gpu), result in zip(cases, in_parallel(lambda case: clang(*case), cases), strict=True):
            with self.subTest(kernel=source.stem, gpu=gpu):
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertEqual(re.findall(r"; ScratchSize: (\d+)", result.stdout), ["0"])
                self.assertEqual(re.findall(r"sched_\w*barrier|iglp_opt|s_setprio|ASMSTART", result.stdout), [])
                self.assertEqual(bool(re.search("v_mfma|v_wmma", result.stdout)), source.stem != "rmsnorm")

    def test_our_code_wins_and_verifies(self):
        plugin = [f"-fpass-plugin={BUILD}/lib/libCoExec.so", "-Rpass=coexec"]
        plugin += ["-mllvm", "-amdgpu-sched-strategy=coexec", "-mllvm", "-coexec-fatal-checks"]
        sources = [source for source in SOURCES if source.stem != "rmsnorm"]
        cases = [(source, gpu, plugin) for source in sources for gpu in GPUS]
        cases += [(source, "gfx1250", [*plugin, "-mllvm", "-amdgpu-expert-scheduling-mode"]) for source in sources]
        for (source, gpu, flags), result in zip(cases, in_parallel(lambda case: clang(*case), cases), strict=True):
            with self.subTest(kernel=source.stem, gpu=gpu, last_flag=flags[-1]):
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertGreater(float(re.search(r"a modelled gain of ([\d.]+)", result.stderr)[1]), 1)
                self.assertNotIn("the verifier rejects", result.stderr)
                verified = analyze("--verify", text=result.stdout)
                self.assertEqual(verified.returncode, 0, verified.stdout + verified.stderr)

    def test_another_gpu_is_refused_by_name(self):
        self.assertIn('error: "these kernels are for gfx90a, gfx942', clang(PORTABLE[0], "gfx1030").stderr)
        for source in set(SOURCES) - set(PORTABLE):
            self.assertIn('error: "this kernel is for gfx942, gfx950 and gfx1250', clang(source, "gfx1201").stderr)


if __name__ == "__main__":
    unittest.main()
