"""What the package does inside one release of Triton. test_wheels.py and ../wheel/test_wheel.py run this."""

import contextlib
import io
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
from coexec_triton import FallbackWarning, ToolError, ViolationWarning
from coexec_triton.fusion import compare_fusion
from coexec_triton.producers import for_tritons_assembler, generator_flags
from coexec_triton.toolchain import find_prefix
from triton import knobs
from triton.backends.amd import compiler as amd
from triton.backends.compiler import GPUTarget
from triton.language.extra import libdevice

PREFIX = find_prefix(None)
GPU = "gfx950"
SMALL = replace(kernels.GEMM, constants={"BM": 128, "BN": 128, "BK": 32}, options={"matrix_instr_nonkdim": 16})
GAINING = kernels.ATTENTION  # Some releases schedule the small GEMM as well as we do.
TENSOR = SimpleNamespace(dtype=tl.float16, data_ptr=lambda: 0)
EDIT_IR = """for last; do :; done; case $last in */kernel.ll) sed -i '{}' "$last" ;; esac; exec "$llc" "$@" """
PRINT_RECORD = """
import json, kernels
print(json.dumps(getattr(kernels.ATTENTION.compile("gfx942").metadata, "coexec", None)))
"""


@triton.jit
def one_product(a, b, c):
    tile = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    tl.store(c + tile, tl.dot(tl.load(a + tile), tl.load(b + tile)))


@triton.jit
def double(a):
    tl.store(a + tl.arange(0, 256), tl.load(a + tl.arange(0, 256)) * 2)


@triton.jit
def log_likelihood(a, b, c, depth):
    tile = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    total = tl.zeros((16, 16), tl.float32)
    for step in range(depth):
        product = tl.dot(tl.load(a + step * 256 + tile), tl.load(b + step * 256 + tile))
        total += libdevice.lgamma(product.to(tl.float64)).to(tl.float32)
    tl.store(c + tile, total)


NO_LOOP = kernels.Variant(one_product, ["*fp16", "*fp16", "*fp32"], {}, {})
SLOWER = (r"^\sv_mfma", r"s_nop 15\n\g<0>")
NO_MATRIX = kernels.Variant(double, ["*fp16"], {}, {})


def analyze(path, *flags):
    command = [PREFIX / "bin/coexec-analyze", "--json", *flags, path]
    return json.loads(subprocess.check_output(command))["kernels"][0]


class Case(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="with space ")))
        self.enterContext(mock.patch.dict(os.environ, TRITON_CACHE_DIR=str(self.directory / "cache")))
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(self.directory / "inductor")
        self.addCleanup(setattr, knobs.runtime, "add_stages_inspection_hook", None)
        self.addCleanup(coexec_triton.disable)
        self.warnings = self.enterContext(warnings.catch_warnings(record=True))
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", FallbackWarning)
        warnings.simplefilter("always", ViolationWarning)

    def wrap_generator(self, script):
        """A prefix whose coexec-llc is a shell script, in which $llc is the real one."""
        programs = Path(tempfile.mkdtemp(dir=self.directory)) / "bin"
        programs.mkdir()
        (programs / "coexec-llc").write_text(f'#!/bin/sh\nllc="{PREFIX}/bin/coexec-llc"\n{script}\n')
        (programs / "coexec-llc").chmod(0o755)
        return programs.parent

    @contextlib.contextmanager
    def our_code_has(self, pattern, replacement):
        """As a faulty back end might make it."""
        shutil.rmtree(self.directory / "cache", ignore_errors=True)

        def edit(ours, stock):
            return re.sub(pattern, replacement, for_tritons_assembler(ours, stock), flags=re.M)

        with mock.patch("coexec_triton.contest.for_tritons_assembler", edit):
            yield

    def mock_driver(self):
        driver = mock.Mock(get_current_device=lambda: 0, get_current_target=lambda: GPUTarget("hip", GPU, 64))
        os.environ["AMDGCN_USE_BUFFER_OPS"] = "0"  # They need PyTorch.
        self.enterContext(mock.patch("triton.runtime.jit.driver", active=driver))

    def in_child(self, code, **variables):
        environment = os.environ | variables
        return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)


class Example(Case):
    def test_gemm_and_attention_become_faster_code_objects(self):
        script = Path(kernels.__file__).with_name("compare.py")
        table = subprocess.check_output([sys.executable, script, "gfx950", "--output", self.directory], text=True)
        print(table)
        for variant in (kernels.GEMM, kernels.ATTENTION):
            stock = variant.compile("gfx950")
            (self.directory / "stock").write_bytes(stock.asm["hsaco"])
            old, new = (
                analyze(self.directory / name, f"--lds={stock.metadata.shared}")["loops"][0]
                for name in ("stock", f"{stock.name}-gfx950.hsaco")
            )
            # For the same matrix work, since a pipeline may unroll the loop.
            old, new = old["cycles"], new["cycles"] * old["matrix_cycles"] / new["matrix_cycles"]
            self.assertLess(new, old)
            self.assertRegex(table, rf"gfx950 {stock.name} \| \d+ -> \d+ \| {old:.0f} -> {new:.0f} \|")


class Hooking(Case):
    def test_cache_keeps_builds_apart(self):
        stock = GAINING.compile(GPU)
        model = self.directory / "model.json"
        model.write_text('{"version": 1}')
        with coexec_triton.enable(model=model):
            ours = GAINING.compile(GPU)
        with coexec_triton.enable(model=model), mock.patch("subprocess.Popen", side_effect=AssertionError("a miss")):
            self.assertEqual(GAINING.compile(GPU).metadata.coexec, ours.metadata.coexec)
        self.assertEqual(ours.metadata.coexec["kept"], "coexec")
        self.assertNotEqual(ours.asm["hsaco"], stock.asm["hsaco"])
        self.assertEqual(GAINING.compile(GPU).hash, stock.hash)
        model.write_text(model.read_text() + "\n")
        hashes = {stock.hash, ours.hash}
        for settings in ({}, {"effort": "fast"}):
            with coexec_triton.enable(model=model, **settings):
                hashes.add(GAINING.compile(GPU).hash)
        self.assertEqual(len(hashes), 4)

    def test_launch_path(self):
        self.mock_driver()
        arguments = (TENSOR, TENSOR, TENSOR, 1024, 1024, *SMALL.constants.values())
        function = triton.jit(kernels.gemm.fn)
        stock = function.warmup(*arguments, grid=(1,))
        self.assertNotIn("coexec", stock.metadata._fields)
        with coexec_triton.enable(effort="fast"):
            self.assertIn("triton", function.warmup(*arguments, grid=(1,)).metadata.coexec)
        self.assertIs(function.warmup(*arguments, grid=(1,)), stock)

    def test_overrides_that_were_dumped_without_us_apply(self):
        def compile_doubling():
            with contextlib.redirect_stdout(io.StringIO()):
                return triton.jit(double.fn).warmup(TENSOR, grid=(1,)).asm["ttir"]

        self.mock_driver()
        folder = self.directory / "overrides"
        with mock.patch.dict(os.environ, TRITON_KERNEL_DUMP="1", TRITON_DUMP_DIR=str(folder)):
            compile_doubling()
        (dumped,) = folder.glob("*/double.ttir")
        dumped.write_text(dumped.read_text().replace("2.000000e+00", "3.000000e+00"))
        os.environ.update(TRITON_KERNEL_OVERRIDE="1", TRITON_OVERRIDE_DIR=str(folder))
        coexec_triton.enable()
        self.assertIn("3.000000e+00", compile_doubling())

    def test_the_generator_is_told_the_launch_and_whether_to_fuse(self):
        prefix = self.wrap_generator('echo "$@" > "$0.arguments"; exec "$llc" "$@"')
        coexec_triton.enable(prefix=prefix, effort="fast")
        for fuse in (True, False):
            metadata = SMALL.compile(GPU, enable_fp_fusion=fuse).metadata
            arguments = (prefix / "bin/coexec-llc.arguments").read_text().split()
            self.assertGreater(metadata.shared, 0)
            self.assertIn(f"-coexec-dynamic-lds={metadata.shared}", arguments)
            self.assertIn("-coexec-block-size=256", arguments)
            self.assertEqual("-fp-contract=fast" in arguments, fuse)

    def test_only_the_winner_of_autotune_is_scheduled(self):
        self.mock_driver()
        compiled = []
        knobs.compilation.listener = lambda metadata, **_: compiled.append(
            (metadata["num_warps"], "coexec" in metadata)
        )
        self.addCleanup(setattr, knobs.compilation, "listener", None)
        times = iter([2.0, 1.0, 3.0])
        function = triton.jit(kernels.gemm.fn)
        configs = [triton.Config(SMALL.constants, num_warps=warps) for warps in (2, 4, 8)]
        tuner = triton.autotune(configs, key=[], do_bench=lambda call, **_: (call(), [next(times)] * 3)[1])(function)
        coexec_triton.enable(effort="fast", winner_only=True)
        tuner.run(TENSOR, TENSOR, TENSOR, 1024, 1024, grid=(1,), warmup=True)
        self.assertEqual(compiled, [(2, False), (4, False), (8, False), (4, True)])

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
            kernel = GAINING.compile(GPU)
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

    def test_a_kernel_with_no_loop_is_judged(self):
        coexec_triton.enable()
        record = NO_LOOP.compile(GPU).metadata.coexec
        self.assertEqual(record["coexec"]["cycles"], 0)
        self.assertGreater(record["coexec"]["kernel_cycles"], record["coexec"]["kernel_matrix_cycles"])
        self.assertGreater(record["gain"], 0)

    def test_a_kernel_with_no_matrix_work_never_fails(self):
        coexec_triton.enable(prefix=self.wrap_generator(EDIT_IR.format("s/@double/@/")))
        record = NO_MATRIX.compile(GPU).metadata.coexec
        self.assertEqual((record["reason"], record["failed"]), ("it has no matrix instructions", False))

    def test_only(self):
        coexec_triton.enable(only="attention")
        self.assertIn("`only`", SMALL.compile(GPU).metadata.coexec["reason"])

    def test_worse_code_is_dropped(self):
        stock = SMALL.compile(GPU)
        edits = {
            "a loop takes": SLOWER,
            "bytes of scratch": (r"(amdhsa_private_segment_fixed_size) .*", r"\1 4"),
            "it fits 1 wave, against": (r"(amdhsa_next_free_vgpr) .*", r"\1 512"),
            "the verifier rejects": ("s_waitcnt .*", ""),
            "has the modes": ("(amdhsa_float_denorm_mode_32) 3", r"\1 0"),
        }
        coexec_triton.enable(effort="fast")
        for reason, edit in edits.items():
            with self.subTest(reason), self.our_code_has(*edit):
                kernel = SMALL.compile(GPU)
                self.assertIn(reason, kernel.metadata.coexec["reason"])
                self.assertEqual(kernel.asm["hsaco"], stock.asm["hsaco"])
        self.assertEqual(self.warnings, [])

    def test_failures_fall_back_with_one_warning_whether_or_not_the_cache_is_warm(self):
        stock = SMALL.compile(GPU)
        future = self.wrap_generator(EDIT_IR.format(r"s/amdgcn\.s\.barrier/amdgcn.future/"))
        self.enterContext(self.our_code_has("s_endpgm", "s_future"))
        for cause, prefix in (("llvm.amdgcn.future", future), ("assembler refused", PREFIX)):
            for cache in ("cold", "warm"):
                with self.subTest(cause, cache=cache):
                    self.warnings.clear()
                    coexec_triton.enable(prefix=prefix, effort="fast")
                    self.assertEqual(SMALL.compile(GPU).asm["hsaco"], stock.asm["hsaco"])
                    self.assertIn(cause, SMALL.compile(GPU, num_stages=1).metadata.coexec["reason"])
                    (warning,) = self.warnings
                    self.assertIn(cause, str(warning.message))

    def test_a_newer_triton_is_opt_in(self):
        self.enterContext(mock.patch.object(amd, "get_amd_codegen_revision", lambda: "0123abcd", create=True))
        with mock.patch("coexec_triton.producers.linked_revision", lambda: "0123abcd"):
            coexec_triton.enable(effort="fast")
            self.assertIn("allow_newer", SMALL.compile(GPU).metadata.coexec["reason"])
            coexec_triton.enable(effort="fast", allow_newer=True)
            self.assertIn("triton", SMALL.compile(GPU).metadata.coexec)

    def listing(self, *arguments):
        return subprocess.check_output([sys.executable, "-m", "coexec_triton", *arguments], text=True)

    def test_users_see_what_was_kept(self):
        coexec_triton.enable(verbose=True)
        with contextlib.redirect_stderr(io.StringIO()) as said:
            kernel = GAINING.compile(GPU)
            GAINING.compile(GPU)
        line = r"attention for gfx950: took CoExec's code: it has a modelled gain of (1\.\d\d) for the whole kernel"
        line += r"; the proof holds(?:; it fuses .*)?\n"
        self.assertRegex(said.getvalue(), f"^(coexec: {line}){{2}}$")
        (self.directory / "cache/other.json").write_bytes(b"\xff")
        with mock.patch.dict(os.environ, TRITON_CACHE_DIR=str(self.directory / "inductor/triton/0")):
            coexec_triton.enable()
            for warps in (2, 4):
                NO_MATRIX.compile(GPU, num_warps=warps, num_stages=1)
        rest = [
            "    BM=128 BN=64 D=128 num_warps=4 num_stages=1 waves_per_eu=2",
            r"double for gfx950: kept Triton's code: it has no matrix instructions \(2 variants\)",
            "    num_warps=2 num_stages=1",
            "    num_warps=4 num_stages=1",
            r"In all, 1 of 3 took CoExec's code, for a modelled gain of \1 as their geometric mean.",
        ]
        self.assertRegex(self.listing(), f"^{line}" + "\n".join(rest) + "$")

        report = json.loads(self.listing("--json", self.directory / "cache", self.directory))
        ours, *_ = report["kernels"]
        self.assertEqual(ours, ours | kernel.metadata.coexec | {"constants": GAINING.constants, "gpu": GPU})
        self.assertEqual([report["total"][count] for count in ("kernels", "coexec", "triton", "failed")], [3, 1, 2, 0])
        self.assertEqual(analyze(Path(ours["path"]).with_suffix(".hsaco"))["lds_bytes"], kernel.metadata.shared)

    def test_users_see_plans_that_spilled(self):
        # No order fits the registers of eight waves, and no other plan can gain by this margin.
        model = self.directory / "margin.json"
        model.write_text(json.dumps({"version": 1, GPU: {"gain_margin": 1000}}))
        coexec_triton.enable(max_scratch=0, model=model)
        with contextlib.redirect_stderr(io.StringIO()) as said:
            record = replace(SMALL, options=SMALL.options | {"waves_per_eu": 8}).compile(GPU).metadata.coexec
        self.assertEqual(said.getvalue(), "")
        self.assertIn(f"dropped for spilling, to {record['spilling_plans'][0]} bytes of scratch", self.listing())

    def test_the_generators_warnings_are_passed_on_but_for_too_much_lds(self):
        too_much = 'case "$*" in *-verdict*) echo other >&2; set -- "$@" -coexec-dynamic-lds=999999 ;; esac'
        coexec_triton.enable(prefix=self.wrap_generator(f'{too_much}; exec "$llc" "$@"'), effort="fast")
        with contextlib.redirect_stderr(io.StringIO()) as said:
            self.assertFalse(NO_LOOP.compile(GPU).metadata.coexec["failed"])
        self.assertEqual(said.getvalue(), "other\n")

    def test_users_see_where_more_is_fused(self):
        coexec_triton.enable()
        self.assertEqual(
            GAINING.compile(GPU, enable_fp_fusion=False).metadata.coexec["fusion"], {"more": [], "fewer": []}
        )
        shutil.rmtree(self.directory / "cache")
        with mock.patch(
            "coexec_triton.stage.generator_flags", lambda given: [*generator_flags(given), "-fp-contract=fast"]
        ):
            fusion = GAINING.compile(GPU, enable_fp_fusion=False).metadata.coexec["fusion"]
        source = Path(kernels.__file__).read_text().splitlines()
        line = next(number for number, text in enumerate(source, 1) if "weight = weight * decay +" in text)
        self.assertIn(f"kernels.py:{line}", fusion["more"])
        self.assertRegex(self.listing(), f"it fuses more multiply-adds at .*kernels.py:{line}")

    def test_copies_and_packing_are_not_taken_for_fusion(self):
        start, fused, plain = '.file 1 "/src" "k.py"\n.loc 1 7 3\n', "v_fmac_f32_e32\n", "v_add_f32_e32\n"
        stock = start + 2 * fused + 2 * plain
        for ours, more, fewer in (
            (6 * fused + 2 * plain, [], []),
            (4 * fused + "v_pk_add_f32\n", [], []),
            ("v_pk_fma_f32\nv_dual_fmaak_f32 :: v_dual_sub_f32\n", ["k.py:7"], []),
            (fused + 3 * plain, [], ["k.py:7"]),
        ):
            self.assertEqual(compare_fusion(start + ours, stock), {"more": more, "fewer": fewer})


class AsTritonWould(Case):
    def test_denormals_are_flushed_on_request(self):
        coexec_triton.enable(effort="fast")
        record = SMALL.compile(GPU, allow_flush_denorm=True).metadata.coexec
        self.assertFalse(record["failed"], record)
        self.assertNotIn("modes", record["reason"])

    def test_library_functions_are_inlined(self):
        coexec_triton.enable(effort="fast")
        variant = kernels.Variant(log_likelihood, ["*fp16", "*fp16", "*fp32", "i32"], {}, {"num_warps": 1})
        with mock.patch("coexec_triton.contest.for_tritons_assembler", wraps=for_tritons_assembler) as respell:
            self.assertIn("coexec", variant.compile("gfx942").metadata.coexec)
        self.assertNotIn("s_swappc", respell.call_args.args[0])

    def test_tritons_assembler_takes_our_code_for_each_family(self):
        coexec_triton.enable(effort="fast")
        has_gfx1250_products = not triton.__version__.startswith("3.6")
        for gpu in ("gfx1100", "gfx1201", *["gfx1250"] * has_gfx1250_products):
            record = SMALL.compile(gpu).metadata.coexec
            self.assertFalse(record["failed"], record)
            self.assertIn("coexec", record)


class Violations(Case):
    def setUp(self):
        super().setUp()
        generate = amd.HIPBackend.make_amdgcn
        forgetful = staticmethod(lambda *arguments: re.sub(r"s_waitcnt .*", "", generate(*arguments)))
        self.enterContext(mock.patch.object(amd.HIPBackend, "make_amdgcn", forgetful))

    def test_code_that_verifies_wins_at_any_speed(self):
        self.enterContext(self.our_code_has(*SLOWER))
        coexec_triton.enable(effort="fast")
        for variant in (NO_LOOP, NO_MATRIX, SMALL):
            with self.subTest(variant.function.__name__):
                kernel = variant.compile(GPU)
                record = kernel.metadata.coexec
                self.assertEqual((record["kept"], record["violation"]), ("coexec", None), record)
                self.assertIn("the verifier rejects the compiler's", record["reason"])
                self.assertIn("s_waitcnt", kernel.asm["amdgcn"])
        self.assertIn("the cost is that", record["reason"])
        self.assertEqual(self.warnings, [])

    def test_each_kernel_without_such_code_is_warned_of(self):
        self.enterContext(self.our_code_has("s_waitcnt .*", ""))
        for prefix in (PREFIX, self.wrap_generator(EDIT_IR.format("s/@double/@/"))):
            for cache in ("cold", "warm"):
                with self.subTest(prefix, cache=cache):
                    self.warnings.clear()
                    coexec_triton.enable(prefix=prefix)
                    for _ in range(2):
                        violation = NO_MATRIX.compile(GPU).metadata.coexec["violation"]
                    (warning,) = (found for found in self.warnings if found.category is ViolationWarning)
                    self.assertIn(violation, str(warning.message))


class PassingFailures(Case):
    def setUp(self):
        super().setUp()
        self.prefix = self.wrap_generator(
            '[ ! -e "$0.fault" ] || [ "$2" = -screen-only ] || . "$0.fault"; exec "$llc" "$@"'
        )
        self.fault = self.prefix / "bin/coexec-llc.fault"
        coexec_triton.enable(prefix=self.prefix, effort="fast")

    def check(self, cause, trouble):
        shutil.rmtree(self.directory / "cache", ignore_errors=True)
        with trouble:
            record = SMALL.compile(GPU).metadata.coexec
        self.assertTrue(record["failed"], record)
        self.assertIn(cause, record["reason"])
        self.assertFalse(SMALL.compile(GPU).metadata.coexec["failed"])
        with mock.patch("subprocess.Popen", side_effect=AssertionError("a miss")):
            self.assertFalse(SMALL.compile(GPU).metadata.coexec["failed"])

    @contextlib.contextmanager
    def generator_does(self, script, seconds=600):
        self.fault.write_text(script)
        with mock.patch("coexec_triton.toolchain.TIME_LIMIT_SECONDS", seconds):
            yield
        self.fault.unlink()

    def test_they_are_tried_again(self):
        full = OSError(28, os.strerror(28))
        for cause, trouble in [
            ("died of signal 9", self.generator_does("kill -KILL $$")),
            ("exited with 127", self.generator_does("exec /nonexistent")),
            ("out of memory", self.generator_does("echo out of memory >&2; exit 75")),
            ("coexec-llc did not finish", self.generator_does("exec sleep 600", seconds=5)),
            (
                "No space left",
                mock.patch("coexec_triton.stage.tempfile", TemporaryDirectory=mock.Mock(side_effect=full)),
            ),
        ]:
            with self.subTest(cause):
                self.check(cause, trouble)

    def test_a_refusal_is_cached(self):
        with self.generator_does("echo too hard >&2; exit 1"):
            SMALL.compile(GPU)
        self.assertIn("too hard", SMALL.compile(GPU).metadata.coexec["reason"])

    def test_an_edit_under_a_running_program_does_not_enter_the_old_key(self):
        model = self.directory / "model.json"
        model.write_text('{"version": 1}')
        coexec_triton.enable(model=model, effort="fast")
        model.write_text("{")
        self.assertTrue(SMALL.compile(GPU).metadata.coexec["failed"])
        model.write_text('{"version": 1}')
        coexec_triton.enable(model=model, effort="fast")
        self.assertFalse(SMALL.compile(GPU).metadata.coexec["failed"])


class Drift(Case):
    """A Triton that nobody has seen yet."""

    def test_a_fault_in_any_step_keeps_tritons_code(self):
        stock = SMALL.compile(GPU).asm["hsaco"]
        steps = ["stage.wants_tritons_generator", "stage.generator_flags", "stage.producer_flags"]
        for step in (*steps, "contest.for_tritons_assembler"):
            with self.subTest(step), mock.patch(f"coexec_triton.{step}", side_effect=KeyError("new")):
                self.warnings.clear()
                coexec_triton.enable(effort="fast", only=f"gemm|{step}")
                self.assertEqual(SMALL.compile(GPU).asm["hsaco"], stock)
                (warning,) = self.warnings
                self.assertIn("KeyError: 'new'", str(warning.message))

    def test_the_hook_is_called_in_another_way(self):
        hook, stages = coexec_triton.enable(), {"amdgcn": None}
        hook(stages)
        hook(None, stages, None, future=1)
        self.assertEqual(stages, {"amdgcn": None})
        self.assertEqual(len(self.warnings), 1)

    def test_what_we_patch_is_gone(self):
        for name in ("knobs.runtime.__class__.add_stages_inspection_hook", "backends.backends['amd']", "JITFunction"):
            code = f"import triton, coexec_triton\ndel triton.{name}\nwith coexec_triton.enable(): print('runs')"
            with self.subTest(name):
                child = self.in_child(code, PYTHONWARNINGS="error::UserWarning")
                self.assertEqual(child.stdout, "runs\n")
                self.assertIn("CoExec is off", child.stderr)

    def test_only_a_filter_that_names_our_warning_makes_it_an_error(self):
        self.enterContext(self.our_code_has("s_endpgm", "s_future"))
        coexec_triton.enable(effort="fast")
        warnings.resetwarnings()
        warnings.simplefilter("error", UserWarning)
        with contextlib.redirect_stderr(io.StringIO()) as said:
            SMALL.compile(GPU)
        self.assertIn("could not compile", said.getvalue())
        coexec_triton.enable(effort="fast")
        warnings.simplefilter("error", FallbackWarning)
        with self.assertRaises(FallbackWarning):
            SMALL.compile(GPU)


class OtherProcesses(Case):
    def test_they_follow_enable_and_disable(self):
        with coexec_triton.enable(only="gemm|it's"):
            self.assertIn("`only`", json.loads(self.in_child(PRINT_RECORD).stdout)["reason"])
        self.assertIsNone(json.loads(self.in_child(PRINT_RECORD).stdout))

    def test_they_share_our_cache_keys(self):
        with coexec_triton.enable(effort="fast", keep_loops=True, register_budget=200, winner_only=True):
            key = knobs.runtime.add_stages_inspection_hook()[0]
            child = self.in_child("import triton; print(triton.knobs.runtime.add_stages_inspection_hook()[0])")
        self.assertEqual(child.stdout.strip(), key)

    def test_inductors_running_workers_are_replaced(self):
        inductor = mock.Mock()
        inductor.shutdown_compile_workers.side_effect = lambda: seen.append(os.environ.get("COEXEC_TRITON"))
        seen = []
        with mock.patch.dict(sys.modules, {"torch._inductor.async_compile": inductor}), coexec_triton.enable():
            pass
        self.assertEqual(seen, ["1", None])

    def test_the_variable_imports_triton_only_with_the_program(self):
        code = """
import importlib.util, sys
importlib.util.find_spec("triton")
assert "triton" not in sys.modules
import triton.language
assert triton.knobs.runtime.add_stages_inspection_hook
"""
        self.assertEqual(self.in_child(code, COEXEC_TRITON="1").stderr, "")

    def test_the_spellings_of_the_switch(self):
        code = "import triton; print(bool(triton.knobs.runtime.add_stages_inspection_hook))"
        for words, is_on in ((("true", "ON", "yes"), True), (("", "0", "false", "Off", "no"), False)):
            for word in words:
                child = self.in_child(code, COEXEC_TRITON=word)
                self.assertEqual((child.stdout, child.stderr), (f"{is_on}\n", ""), word)
        child = self.in_child(code, COEXEC_TRITON="flase")
        self.assertEqual(child.stdout, "False\n")
        self.assertRegex(child.stderr, "^coexec: error: COEXEC_TRITON is 'flase', but must be .* CoExec is off\n$")

    def test_a_call_overrules_the_variable_before_triton_is_imported(self):
        code = "import coexec_triton; coexec_triton.{}" + PRINT_RECORD
        self.assertIsNone(json.loads(self.in_child(code.format("disable()"), COEXEC_TRITON="1").stdout))
        self.assertIn("`only`", self.in_child(code.format("enable(only='gemm')"), COEXEC_TRITON="1").stdout)

    def test_bad_options_warn_and_leave_triton_working(self):
        for options, cause in [
            ("effort=most", "must be one of"),
            ("only='", "closing"),
            ("verbose=2", "true or false"),
        ]:
            with self.subTest(cause):
                child = self.in_child(PRINT_RECORD, COEXEC_TRITON="1", COEXEC_TRITON_OPTIONS=options)
                self.assertRegex(child.stderr, f"CoExec is off.*{cause}")
                self.assertIsNone(json.loads(child.stdout))


class Refusals(Case):
    def test_enable_names_the_cause(self):
        for arguments, cause in [
            ({"prefix": self.directory}, "coexec-llc is missing"),
            ({"only": "("}, "not a regular expression"),
            ({"efort": "max"}, "coexec-efort"),
            ({"effort": "most"}, "must be one of"),
            ({"tuned": self.directory / "absent.json"}, "absent.json"),
            ({"dynamic_lds": 1}, "Triton gives it"),
            ({"block_size": 64}, "Triton gives it"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(ToolError, cause):
                coexec_triton.enable(**arguments)
        self.assertIsNone(knobs.runtime.add_stages_inspection_hook)


class Tuned(Case):
    def assembly(self, **settings):
        with coexec_triton.enable(**settings):
            return GAINING.compile(GPU).asm["amdgcn"]

    def test_a_measured_winner_is_kept_whatever_the_model_says(self):
        tuned = self.tune()
        tuned.write_text(tuned.read_text().replace('"default"', '"iterative-minreg"'))
        with coexec_triton.enable(tuned=tuned):
            record = GAINING.compile(GPU).metadata.coexec
        self.assertEqual(record["kept"], "coexec")
        self.assertIn("won in the tuner", record["reason"])
        self.assertLess(record["gain"], 1)

    def tune(self):
        plain = GAINING.compile(GPU)
        (self.directory / "kernel.ll").write_text(plain.asm["llir"])
        run = ["run", "kernel.ll", f"--arch={GPU}", f"--lds={plain.metadata.shared}", "--backend=model"]
        for arguments in ([*run, "--candidate=stock"], ["export", "tuned.json"]):
            subprocess.run(
                [PREFIX / "bin/coexec-tune", *arguments], cwd=self.directory, check=True, capture_output=True
            )
        return self.directory / "tuned.json"

    def test_an_entry_applies_only_to_the_code_that_was_tuned(self):
        tuned, untuned = self.tune(), self.assembly()
        self.assertNotEqual(self.assembly(tuned=tuned), untuned)
        stale = json.loads(tuned.read_text())
        stale["kernels"][0]["code"] = [digest[::-1] for digest in stale["kernels"][0]["code"]]
        tuned.write_text(json.dumps(stale))
        self.assertEqual(self.assembly(tuned=tuned), untuned)


class OwnBuild(Case):
    """With a CoExec that was not installed by pip."""

    def test_tools_are_found_on_path(self):
        os.environ.update(COEXEC_PREFIX="", PATH=str(self.directory))
        with self.assertRaisesRegex(ToolError, "not on PATH"):
            coexec_triton.enable()
        os.environ["PATH"] += f"{os.pathsep}{PREFIX / 'bin'}"
        self.assertEqual(coexec_triton.enable().request.generator, PREFIX / "bin/coexec-llc")

    def test_the_users_llc_must_have_our_llvm(self):
        coexec_triton.enable()
        ours = SMALL.compile(GPU)
        coexec_triton.enable(llc=Path(os.environ["COEXEC_LLVM"], "llc"))
        theirs = SMALL.compile(GPU)
        self.assertEqual(theirs.metadata.coexec, ours.metadata.coexec)
        for llc, cause in [
            (self.directory / "absent", "no program .*absent"),
            (shutil.which("true"), "is unknown, but CoExec was built with"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(ToolError, cause):
                coexec_triton.enable(llc=llc)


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
        if re.search(
            r"LLVM version 22\.", subprocess.check_output([PREFIX / "bin/coexec-llc", "--version"], text=True)
        ):
            self.assertEqual(len(unread), 2)


class Workarounds(Case):
    def test_a_missing_hardware_workaround_keeps_tritons_code(self):
        stock, ours = (kernels.GEMM.compile(gpu).asm["amdgcn"] for gpu in ("gfx1250", "gfx950"))
        self.assertEqual(for_tritons_assembler(stock, stock), stock)
        with self.assertRaisesRegex(ToolError, "entry sequence"):
            for_tritons_assembler(ours, stock)


if __name__ == "__main__":
    unittest.main()
