"""What the package does inside one release of Triton. test_wheels.py runs this."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import warnings
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import coexec_triton
import kernels
import triton
import triton.language as tl
from coexec_triton import FallbackWarning, ToolError
from coexec_triton.figures import Figures
from coexec_triton.stage import for_tritons_assembler
from triton import knobs
from triton.backends.compiler import GPUTarget

PREFIX = Path(os.environ["COEXEC_PREFIX"])
LLC = Path(os.environ["COEXEC_LLC"])
GPU = "gfx950"
SMALL = replace(kernels.GEMM, constants={"BM": 128, "BN": 128, "BK": 32}, options={"matrix_instr_nonkdim": 16})


def analyze(path, lds):
    command = [PREFIX / "bin/coexec-analyze", "--json", f"--lds={lds}", path]
    return json.loads(subprocess.check_output(command))["kernels"][0]


class Case(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="with space ")))
        self.enterContext(mock.patch.dict(os.environ, TRITON_CACHE_DIR=str(self.directory / "cache")))
        self.addCleanup(setattr, knobs.runtime, "add_stages_inspection_hook", None)
        self.addCleanup(coexec_triton.disable)
        self.warnings = self.enterContext(warnings.catch_warnings(record=True))
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", FallbackWarning)

    def wrap_llc(self, script):
        """An llc that is a shell script, in which $llc is the real one."""
        path = self.directory / "llc"
        path.write_text(f'#!/bin/sh\nllc="$COEXEC_LLC"\n{script}\n')
        path.chmod(0o755)
        return path


class Example(Case):
    def test_gemm_and_attention_become_faster_code_objects(self):
        script = Path(kernels.__file__).with_name("compare.py")
        table = subprocess.check_output([sys.executable, script, "gfx950", "--output", self.directory], text=True)
        print(table)
        for variant in (kernels.GEMM, kernels.ATTENTION):
            stock = variant.compile("gfx950")
            (self.directory / "stock").write_bytes(stock.asm["hsaco"])
            old, new = (
                analyze(self.directory / name, stock.metadata.shared)["loops"][0]["cycles"]
                for name in ("stock", f"{stock.name}-gfx950.hsaco")
            )
            self.assertLess(new, old)
            self.assertIn(f"| gfx950 {stock.name} | {old:.0f} -> {new:.0f} |", table)


class Hooking(Case):
    def test_cache_keeps_builds_apart(self):
        stock = SMALL.compile(GPU)
        model = self.directory / "model.json"
        model.write_text('{"version": 1}')
        with coexec_triton.enable(model=model):
            ours = SMALL.compile(GPU)
        with coexec_triton.enable(model=model), mock.patch("subprocess.run", side_effect=AssertionError("a miss")):
            self.assertEqual(SMALL.compile(GPU).metadata.coexec, ours.metadata.coexec)
        self.assertEqual(ours.metadata.coexec["kept"], "coexec")
        self.assertNotEqual(ours.asm["hsaco"], stock.asm["hsaco"])
        self.assertEqual(SMALL.compile(GPU).hash, stock.hash)
        model.write_text(model.read_text() + "\n")
        hashes = {stock.hash, ours.hash}
        for settings in ({}, {"effort": "fast"}):
            with coexec_triton.enable(model=model, **settings):
                hashes.add(SMALL.compile(GPU).hash)
        self.assertEqual(len(hashes), 4)

    def test_launch_path(self):
        tensor = SimpleNamespace(dtype=tl.float16, data_ptr=lambda: 0)
        driver = mock.Mock(get_current_device=lambda: 0, get_current_target=lambda: GPUTarget("hip", GPU, 64))
        arguments = (tensor, tensor, tensor, 1024, 1024, *SMALL.constants.values())
        os.environ["AMDGCN_USE_BUFFER_OPS"] = "0"  # They need PyTorch.
        with mock.patch("triton.runtime.jit.driver", active=driver):
            if not triton.__version__.startswith("3.6"):  # Which keeps what this process has compiled.
                self.assertNotIn("coexec", kernels.gemm.warmup(*arguments, grid=(1,)).metadata._fields)
            coexec_triton.enable(effort="fast")
            self.assertIn("triton", kernels.gemm.warmup(*arguments, grid=(1,)).metadata.coexec)

    def test_llc_is_told_the_lds_size_and_whether_to_fuse(self):
        llc = self.wrap_llc('echo "$@" > "$0.arguments"; exec "$llc" "$@"')
        coexec_triton.enable(llc=llc, effort="fast")
        for fuse in (True, False):
            lds = SMALL.compile(GPU, enable_fp_fusion=fuse).metadata.shared
            arguments = llc.with_suffix(".arguments").read_text().split()
            self.assertGreater(lds, 0)
            self.assertIn(f"-coexec-dynamic-lds={lds}", arguments)
            self.assertEqual("-fp-contract=fast" in arguments, fuse)

    def test_existing_hook_sees_our_code_and_is_restored(self):
        seen = []

        def theirs(backend=None, stages=None, *_):
            if stages is None:
                return "their key", "their hash"
            generate = stages["amdgcn"]
            stages["amdgcn"] = lambda *arguments: seen.append(generate(*arguments)) or seen[-1]

        knobs.runtime.add_stages_inspection_hook = theirs
        with coexec_triton.enable():
            coexec_triton.enable()
            kernel = SMALL.compile(GPU)
            self.assertRegex(knobs.runtime.add_stages_inspection_hook()[0], r"^their key\w+$")
        self.assertEqual(kernel.metadata.coexec["kept"], "coexec")
        self.assertEqual(seen, [kernel.asm["amdgcn"]])
        self.assertIs(knobs.runtime.add_stages_inspection_hook, theirs)

    def test_disabling_under_a_later_hook(self):
        ours = coexec_triton.enable()
        later = knobs.runtime.add_stages_inspection_hook = lambda *arguments: ours(*arguments)
        coexec_triton.disable()
        self.assertIs(knobs.runtime.add_stages_inspection_hook, later)
        self.assertNotIn("coexec", SMALL.compile(GPU).metadata._fields)

    def test_only(self):
        coexec_triton.enable(only="attention")
        self.assertIn("`only`", SMALL.compile(GPU).metadata.coexec["reason"])

    def test_worse_code_is_dropped(self):
        stock = SMALL.compile(GPU)
        coexec_triton.enable(llc=self.wrap_llc(r""""$llc" "$@" | sed 's/^\sv_mfma/s_nop 15\n&/' """), effort="fast")
        kernel = SMALL.compile(GPU)
        self.assertEqual(kernel.metadata.coexec["reason"], "its matrix loops are no faster")
        self.assertEqual(kernel.asm["hsaco"], stock.asm["hsaco"])
        self.assertEqual(self.warnings, [])

    def test_speed_excuses_nothing(self):
        stock = Figures(cycles=200, matrix_efficiency=0.4, vector_registers=100, scratch_bytes=0, waves=2, hazards=0)
        faster = replace(stock, cycles=100, matrix_efficiency=0.8, vector_registers=200)
        self.assertIsNone(faster.objection(stock))
        self.assertIn("spills", replace(faster, scratch_bytes=4).objection(stock))
        self.assertIn("waves", replace(faster, waves=1).objection(stock))
        self.assertIn("hazards", replace(faster, hazards=1).objection(stock))

    def test_the_analyser_says_which_gain_counts(self):
        with coexec_triton.enable(effort="fast"):
            stock = Figures(**SMALL.compile(GPU).metadata.coexec["triton"])
        self.assertGreater(stock.minimum_gain, 1.01)
        needed = stock.matrix_efficiency * stock.minimum_gain
        self.assertIn("no faster", replace(stock, matrix_efficiency=needed * 0.999).objection(stock))
        self.assertIsNone(replace(stock, matrix_efficiency=needed * 1.001).objection(stock))

    def test_failures_fall_back_with_one_warning(self):
        stock = SMALL.compile(GPU)
        scripts = {
            "does not know llvm.amdgcn.future": r"""sed 's/amdgcn\.s\.barrier/amdgcn.future/' | "$llc" "$@" """,
            "assembler refused": """"$llc" "$@" | sed 's/s_endpgm/s_future/'""",
        }
        for cause, script in scripts.items():
            with self.subTest(cause):
                self.warnings.clear()
                coexec_triton.enable(llc=self.wrap_llc(script), effort="fast")
                self.assertEqual(SMALL.compile(GPU).asm["hsaco"], stock.asm["hsaco"])
                self.assertIn(cause, SMALL.compile(GPU, num_stages=1).metadata.coexec["reason"])
                (warning,) = self.warnings
                self.assertIn(cause, str(warning.message))


class Refusals(Case):
    def test_enable_names_the_cause(self):
        for arguments, cause in [
            ({"prefix": self.directory}, "libCoExec.so is missing"),
            ({"llc": self.directory / "absent"}, "absent: No such file"),
            ({"llc": self.wrap_llc("echo another LLVM >&2; exit 1")}, "(?s)no llc loads.*another LLVM"),
            ({"efort": "max"}, "coexec-efort"),
            ({"effort": "most"}, "must be one of"),
            ({"tuned": self.directory / "absent.json"}, "absent.json"),
            ({"dynamic_lds": 1}, "Triton gives it"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(ToolError, cause):
                coexec_triton.enable(**arguments)
        self.assertIsNone(knobs.runtime.add_stages_inspection_hook)

    def test_tools_are_found_on_path(self):
        shutil.copy(shutil.which("false"), self.directory / "llc")
        (self.directory / "llc-99").symlink_to(LLC)
        os.environ.update(COEXEC_PREFIX="", COEXEC_LLC="", PATH=str(self.directory))
        with self.assertRaisesRegex(ToolError, "not on PATH"):
            coexec_triton.enable()
        os.environ["PATH"] += f"{os.pathsep}{PREFIX / 'bin'}"
        self.assertEqual(coexec_triton.enable().tools.llc.name, "llc-99")


class NewerIr(Case):
    def test_what_llc_cannot_read_stays_stock(self):
        work = [(SMALL, "gfx942"), (SMALL, "gfx950"), (kernels.ATTENTION, "gfx942")]
        with coexec_triton.enable():
            results = [variant.compile(gpu) for variant, gpu in work]
        self.assertIn("coexec", results[0].metadata.coexec)
        unread = [
            (job, kernel) for job, kernel in zip(work, results, strict=True) if "triton" not in kernel.metadata.coexec
        ]
        for (variant, gpu), kernel in unread:
            self.assertEqual(kernel.asm["hsaco"], variant.compile(gpu).asm["hsaco"])
        self.assertEqual(len(self.warnings), min(1, len(unread)))
        if re.search(r"LLVM version 22\.", subprocess.check_output([LLC, "--version"], text=True)):
            self.assertEqual(len(unread), 2)


class Workarounds(Case):
    def test_a_missing_hardware_workaround_keeps_tritons_code(self):
        stock, ours = (kernels.GEMM.compile(gpu).asm["amdgcn"] for gpu in ("gfx1250", "gfx950"))
        self.assertEqual(for_tritons_assembler(stock, stock), stock)
        with self.assertRaisesRegex(ToolError, "entry sequence"):
            for_tritons_assembler(ours, stock)


if __name__ == "__main__":
    unittest.main()
