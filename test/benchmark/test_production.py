"""The production benchmark's rules and figures, on kernels of our own. No other project is installed."""

import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from toolchain import BUILD, LLVM, SANITIZER

ROOT = Path(__file__).resolve().parents[2]
SCRATCH = tempfile.TemporaryDirectory()
os.environ["XDG_CACHE_HOME"] = SCRATCH.name
sys.path[:0] = [str(ROOT / "tools/scripts"), str(ROOT / "tools/scripts/workloads")]
import hip  # noqa: E402
from benchmarks.capture import AMDS_STRATEGY, Captured, sift  # noqa: E402
from benchmarks.environment import once  # noqa: E402
from benchmarks.outcomes import Outcome, outcome_of  # noqa: E402
from benchmarks.product import Compiler, install  # noqa: E402
from benchmarks.projects import PROJECTS  # noqa: E402
from benchmarks.report import print_report  # noqa: E402
from cases import CDNA, Case, Compiled, Configuration, DoesNotFit, autotune, chosen_gpus  # noqa: E402
from corpus import read_folder  # noqa: E402
from gpus import GPUS  # noqa: E402

LAUNCH = {"name": "k", "shared": 4096, "num_warps": 4, "warp_size": 32, "enable_fp_fusion": True, "seconds": 1}
IR = f"""define amdgpu_kernel void @k(float %a) #0 {{
  %b = fadd float %a, %a
  ret void
}}
declare void @llvm.amdgcn.wmma.some.shape()
attributes #0 = {{ nounwind{AMDS_STRATEGY} }}
"""


def saved(project, name, gpu="gfx1250", launch=LAUNCH, files=None):
    kernel = Captured(PROJECTS[project], gpu, Path(tempfile.mkdtemp(dir=SCRATCH.name), name))
    for suffix, contents in {".json": json.dumps(launch).encode(), ".ll": IR.encode(), **(files or {})}.items():
        kernel.file(suffix).write_bytes(contents)
    return kernel


def winner(*rows):
    """Each row has warps, stages, the side of the tile, and what compiling it gives."""

    def configuration(number, warps, stages, side, result):
        def launch():
            raise DoesNotFit if result == "too large" else Compiled({}, {"row": number}, result == "spills")

        return Configuration(warps, stages, {"BLOCK_M": side, "GROUP_M": 1000 * number}, launch)

    try:
        autotune(configuration(number, *row) for number, row in enumerate(rows))
    except Compiled as compiled:
        return compiled.facts["row"]


class Rules(unittest.TestCase):
    def test_cases_take_the_other_gpus_in_turn(self):
        others = [chosen_gpus(Case("", "", print), position)[2:] for position in range(4)]
        self.assertEqual(others, [["gfx1100"], ["gfx1201"], ["gfx1250"], ["gfx1100"]])
        self.assertEqual(chosen_gpus(Case("", "", print, CDNA), 1), list(CDNA))

    def test_warps_and_stages_come_before_the_tile(self):
        self.assertEqual(winner((8, 2, 256, ""), (4, 1, 256, ""), (4, 2, 64, ""), (4, 2, 32, "")), 2)

    def test_what_overflows_or_spills_is_passed_over(self):
        self.assertEqual(winner((4, 2, 256, "too large"), (4, 2, 128, "spills"), (4, 2, 64, "")), 2)
        self.assertEqual(winner(*((4, 2, 256 >> n, "spills") for n in range(4)), (4, 2, 1, "")), 0)
        self.assertRaises(DoesNotFit, winner, (4, 2, 256, "too large"))

    def test_only_distinct_matrix_kernels_count(self):
        first, elsewhere, twin = saved("vllm", "a"), saved("vllm", "a", "gfx950"), saved("vllm", "b")
        plain, broken = saved("vllm", "c", files={".ll": b""}), saved("vllm", "d", files={".failed": b""})
        kernels, left_out = sift([first, elsewhere, twin, plain, broken])
        self.assertEqual(kernels, [first, elsewhere])
        self.assertEqual(list(left_out), [twin, plain, broken])


class Files(unittest.TestCase):
    def test_an_interrupted_step_starts_again_and_a_finished_one_does_not(self):
        def interrupted(folder):
            (folder / "part").touch()
            raise KeyboardInterrupt

        folder = Path(SCRATCH.name, "step")
        self.assertRaises(KeyboardInterrupt, once, folder, interrupted)
        once(folder, lambda folder: self.assertEqual(list(folder.iterdir()), []))
        once(folder, interrupted)

    def test_exported_ir_says_what_tritons_flags_did(self):
        folder = Path(SCRATCH.name, "exported")
        exported = saved("vllm", "a", files={".s": b"hwreg(HW_REG_WAVE_SCHED_MODE)"}).export(folder)
        self.assertEqual(read_folder(folder, None, folder, ""), [exported])
        self.assertEqual(exported.lds, 4096)
        ir = exported.path.read_text()
        for part in ("fadd contract", '"target-cpu"="gfx1250"', '"amdgpu-expert-scheduling-mode"="true"'):
            self.assertIn(part, ir)
        self.assertNotIn("coexec", ir)


class Report(unittest.TestCase):
    def test_sums_for_both_halves_and_kernels_for_one(self):
        def outcome(project, name, gain, reason=""):
            return Outcome(saved(project, name), Path(), gain != 1, False, reason, 2, gain, 2, {"barrier": gain / 10})

        dropped = "a faster plan was dropped, since it could not be proven"
        mended = "the verifier rejects the compiler's: in 'k', a wait is missing"
        outcomes = [
            outcome("vllm", "shown", 4, mended),
            outcome("fla", "b", 1),
            outcome("aiter", "hidden", 1.02, dropped),
        ]
        with contextlib.redirect_stdout(io.StringIO()) as output:
            print_report(outcomes, with_kernels=True)
        lines = output.getvalue().splitlines()
        self.assertIn("| tuning | 2 | 2.000 | 2.500 | 50% | 50% | 1.00 | 1 | 0 | 0 | 3.0 |", lines)
        self.assertIn("| checking | 1 | 1.020 | 1.020 | 100% | 0% | 1.02 | 0 | 1 | 0 | 3.0 |", lines)
        self.assertIn("| `barrier` | 25.0% | 10.2% |", lines)
        self.assertIn("shown", output.getvalue())
        self.assertNotIn("hidden", output.getvalue())


@unittest.skipIf(SANITIZER, "it takes minutes under the sanitizers")
class ThroughTheLauncher(unittest.TestCase):
    def test_the_gain_is_the_one_that_the_launcher_reports(self):
        os.environ["HIP_COMPILER"] = f"{LLVM}/clang++ -nogpuinc -nogpulib"
        source = (ROOT / "hip-kernels/gemm.hip").read_text()
        with self.assertRaises(Compiled) as left:
            hip.leave_with(source, ["-std=c++17", f"-I{ROOT}/hip-kernels"], "gemm", GPUS["gfx950"])
        kernel = saved("tilelang", "gemm", "gfx950", left.exception.facts, left.exception.files)
        product = install(BUILD, Path(sys.executable))
        with Compiler(product, {}, Path(sys.executable)) as compiler:
            outcome = outcome_of(kernel, compiler, product)
        self.assertTrue(outcome.kept, outcome.reason)
        self.assertIn(f"gain of {outcome.gain:.2f}", outcome.reason)
        self.assertTrue(0 < sum(outcome.lost.values()) < 1)


class Options(unittest.TestCase):
    def test_bad_ones_are_named(self):
        for arguments, message in (
            (["--half=tuning"], "--half needs --production"),
            (["--production", "--effort=max"], "do not go with --production"),
            (["--production", "--price", "--setting=effort=max"], "--price takes only"),
        ):
            command = [sys.executable, ROOT / "tools/scripts/bench.py", f"--llvm={LLVM}", f"--build={BUILD}"]
            self.assertIn(message, subprocess.run([*command, *arguments], capture_output=True, text=True).stderr)


if __name__ == "__main__":
    unittest.main()
