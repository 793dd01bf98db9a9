"""How often each block of a loop counts, and that the plugin and the analyser agree."""

import json
import re
import tempfile
import unittest
from pathlib import Path

from toolchain import EXPERT, PLUGIN, analyze, llc

PRODUCT = "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], v[4:7]"
PRODUCT_CYCLES = 4


def report(text, *options, gpu="gfx942"):
    result = analyze("--json", f"--mcpu={gpu}", *options, text=text.replace(";", "\n"))
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["kernels"][0]


def cycles(text, *options):
    return report(text, *options)["loops"][0]["cycles"]


def guarded(branch, work="s_nop 15"):
    return f"top: s_nop 0; {branch} skip; {work}; skip: s_nop 0; s_cbranch_scc1 top; s_endpgm"


def nest(before, inner):
    return f"outer: {before}; inner: {PRODUCT}; {inner}; s_cbranch_vccz outer; s_endpgm"


def inner_trips(text, *options):
    return report(text, *options)["nests"][0]["matrix_cycles"] / PRODUCT_CYCLES


class Branches(unittest.TestCase):
    # Two s_nop and the back edge, and then the jump or else the branch and the 16 cycles behind it.
    SKIPPED, RUN = 2 + 5 + 5, 2 + 5 + 1 + 16

    def test_a_guess_goes_each_way_in_turn(self):
        self.assertEqual(cycles(guarded("s_cbranch_vccz")), (self.SKIPPED + self.RUN) / 2)

    def test_given_odds_decide(self):
        text = guarded("s_cbranch_vccz")
        self.assertEqual(cycles(text, "--taken=2=1"), self.SKIPPED)
        self.assertEqual(cycles(text, "--taken=+0x4=0"), self.RUN)
        self.assertEqual(cycles(text, "--taken=2=0.75"), 0.75 * self.SKIPPED + 0.25 * self.RUN)

    def test_some_lane_is_always_active(self):
        self.assertEqual(cycles(guarded("s_cbranch_execz")), self.RUN)

    def test_matrix_work_is_not_skipped(self):
        self.assertEqual(report(guarded("s_cbranch_vccz", PRODUCT))["loops"][0]["matrix_cycles"], PRODUCT_CYCLES)

    def test_constants_decide(self):
        for mask, skips in ((0, True), (-1, False)):
            with self.subTest(mask):
                text = guarded(f"s_mov_b64 s[0:1], {mask}; s_and_b64 vcc, exec, s[0:1]; s_cbranch_vccz")
                self.assertEqual(cycles(text), 3 + (self.SKIPPED if skips else self.RUN))

    def test_a_break_through_a_flag_is_not_taken(self):
        text = """top: s_mov_b64 s[0:1], -1; s_cmp_lt_i32 s2, s3; s_cbranch_scc0 flow; s_nop 15; s_mov_b64 s[0:1], 0
            flow: s_and_b64 vcc, exec, s[0:1]; s_cbranch_vccz top; s_endpgm"""
        self.assertEqual(cycles(text), cycles(text, "--taken=3=0"))

    def test_bad_assumptions_are_named(self):
        for option, said in (
            ("--taken=1=0.5", "names no conditional branch"),
            ("--taken=2=1.5", "odds from 0 to 1"),
            ("--taken=2=nan", "odds from 0 to 1"),
            ("--taken=skip", "must be a line or +offset"),
            ("--trips=0", "--trips must be a count from 1 to 1000000"),
        ):
            with self.subTest(option):
                result = analyze("--mcpu=gfx942", option, text=guarded("s_cbranch_vccz").replace(";", "\n"))
                self.assertEqual(result.returncode, 1)
                self.assertIn(said, result.stderr)


class Nests(unittest.TestCase):
    def test_the_code_may_state_the_trips(self):
        for before, test, trips in (
            ("s_mov_b32 s0, 0", "s_add_i32 s0, s0, 16; s_cmp_lt_i32 s0, 64", 4),
            ("s_movk_i32 s0, 0xff00", "s_addk_i32 s0, 0x80; s_cmpk_lg_i32 s0, 0x80", 3),
            ("s_mov_b32 s0, 5", "s_add_i32 s0, -1, s0; s_cmp_lg_u32 s0, 0", 5),
            ("s_mov_b32 s0, 0", "s_add_i32 s0, s0, 1; s_cmp_lt_u32 s0, 0x7fffffff", 256),
        ):
            with self.subTest(test):
                self.assertEqual(inner_trips(nest(before, f"{test}; s_cbranch_scc1 inner"), "--trips=7"), trips)

    def test_other_trips_are_assumed(self):
        text = nest("s_mov_b32 s0, 0", "s_add_i32 s0, s0, 1; s_cmp_lt_i32 s0, s1; s_cbranch_scc1 inner")
        self.assertEqual(inner_trips(text), 32)
        self.assertEqual(inner_trips(text, "--trips=7"), 7)
        self.assertEqual(inner_trips(text, "--taken=5=0.9"), 10)

    def test_a_deep_nest_is_walked_in_proportion_to_its_code(self):
        middle = nest("s_nop 0", "s_cbranch_scc1 inner").removesuffix("s_endpgm")
        text = f"top: s_nop 0; {middle} s_cbranch_vccnz top; s_endpgm"
        self.assertEqual(inner_trips(text, "--trips=4"), 4 * 4)
        self.assertEqual(inner_trips(text, "--trips=200"), 16 * 16)

    def test_the_outer_loop_waits_for_what_the_inner_one_does_not_cover(self):
        text = nest("global_load_dword v9, v8, s[0:1]", "s_cbranch_scc1 inner; s_waitcnt vmcnt(0)")
        causes = {
            trips: {stall["cause"] for stall in report(text, f"--trips={trips}")["nests"][0]["stalls"]}
            for trips in (2, 200)
        }
        self.assertIn("memory_wait", causes[2])
        self.assertNotIn("memory_wait", causes[200])

    def test_a_waterfall_or_a_spin_runs_once_as_part_of_its_matrix_loop(self):
        for inner in (
            "v_readfirstlane_b32 s0, v8; s_xor_b64 exec, exec, s[2:3]; s_cbranch_execnz",
            "s_sleep 1; s_cbranch_scc1",
            "ds_read_b32 v8, v9; s_waitcnt lgkmcnt(0); v_cmp_eq_u32 vcc, 0, v8; s_cbranch_vccnz",
        ):
            with self.subTest(inner):
                text = f"outer: {PRODUCT}; inner: {inner} {{}}; on: s_cbranch_scc0 outer; s_endpgm"
                kernel = report(text.format("inner"))
                self.assertEqual((len(kernel["loops"]), kernel["nests"]), (1, []))
                self.assertEqual(kernel["loops"][0]["cycles"], cycles(text.format("on")))


class Range(unittest.TestCase):
    def test_only_a_global_access_gives_a_width(self):
        loop = report("ds_read_b32 v0, v1; s_waitcnt lgkmcnt(0)")["loops"][0]
        self.assertEqual(loop["clocks_range"], [loop["clocks"]] * 2)
        loop = report("global_load_dwordx4 v[0:3], v8, s[0:1]; " * 8 + "s_waitcnt vmcnt(0)")["loops"][0]
        named = loop["clocks_by_memory"]
        self.assertEqual(loop["clocks_range"], [named["cached"], named["hbm"]])
        self.assertTrue(named["cached"] < named["typical"] == loop["clocks"] < named["hbm"])


class Modes(unittest.TestCase):
    def test_the_code_says_which_mode(self):
        loop = "top: v_add_f32 v0, v1, v1; {} ds_load_b32 v2, v3; s_cbranch_scc1 top; s_endpgm"
        switch = "s_setreg_imm32_b32 hwreg(26, 0, 2), {};"
        for text, expert, waits in (
            (loop.format(""), False, True),
            (switch.format(2) + loop.format(""), True, False),
            (switch.format(2) + switch.format(0) + loop.format(""), False, True),
            (loop.format("s_wait_alu depctr_va_vdst(0);"), True, True),
        ):
            with self.subTest(text):
                found = report(text, gpu="gfx1250")["loops"][0]
                self.assertEqual(found["expert_mode"], expert)
                self.assertEqual("interlock" in {stall["cause"] for stall in found["stalls"]}, waits)


KERNEL = """
define amdgpu_kernel void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %n, i32 %m) #0 {{
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %latch]
  %sum = phi <{width} x float> [zeroinitializer, %entry], [%product, %latch]
  %index = add i32 %lane, %i
  %from = getelementptr {factor}, ptr addrspace(1) %in, i32 %index
  %a = load {factor}, ptr addrspace(1) %from
  %product = call <{width} x float> {product}
  {middle}
latch:
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  store <{width} x float> %product, ptr addrspace(1) %out
  ret void
}}
attributes #0 = {{ "amdgpu-flat-work-group-size"="128,128" "amdgpu-waves-per-eu"="1,1" }}
!0 = !{{!"branch_weights", i32 1, i32 2000}}
"""
MFMA = {
    "width": 4,
    "factor": "<4 x half>",
    "product": "@llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> %sum, i32 0, i32 0, i32 0)",
}
WMMA = {
    "width": 8,
    "factor": "<8 x half>",
    "product": "@llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half> %a, <8 x half> %a, <8 x float> %sum)",
}
BRANCH = """%odd = icmp slt i32 %i, %m
  br i1 %odd, label %extra, label %latch{}
extra:
  %seen = load volatile i32, ptr addrspace(1) %out
  br label %latch"""
WATERFALL = """%own = getelementptr i32, ptr addrspace(1) %out, i32 %index
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %own, i16 0, i64 4, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store(i32 %i, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  br label %latch"""


class Agreement(unittest.TestCase):
    def compile(self, middle, gpu="gfx942", flags=()):
        result = llc(gpu, [*PLUGIN, *flags], KERNEL.format(middle=middle, **(MFMA if gpu == "gfx942" else WMMA)))
        self.assertEqual(result.returncode, 0, result.stderr)
        return result, int(re.search(r"modelled loop cycles \d+ -> (\d+)", result.stderr)[1])

    def analyse(self, assembly, *options):
        return json.loads(analyze("--json", "--waves=1", *options, text=assembly).stdout)["kernels"][0]["loops"][0]

    def test_under_the_same_rules(self):
        for middle, gpu, flags, blocks in (
            ("br label %latch", "gfx942", [], 1),
            (BRANCH.format(""), "gfx942", [], 3),
            (WATERFALL, "gfx942", [], 3),
            ("br label %latch", "gfx1201", [], 1),
            ("br label %latch", "gfx1201", EXPERT, 1),
        ):
            with self.subTest(middle=middle, gpu=gpu, flags=flags):
                result, remarked = self.compile(middle, gpu, flags)
                loop = self.analyse(result.stdout)
                self.assertGreaterEqual(loop["blocks"], blocks)
                self.assertEqual(loop["expert_mode"], flags == EXPERT)
                # The remark is for one of stock's trips, and the loop may have been unrolled.
                trips = loop["matrix_cycles"] / int(re.search(r"matrix unit busy for (\d+)", result.stderr)[1])
                self.assertAlmostEqual(loop["cycles"] / trips, remarked, delta=1)

    def test_a_loop_with_a_waterfall_is_one_region(self):
        with tempfile.TemporaryDirectory() as folder:
            # A partial pipeline has no guard, which would keep stock's code and save no region.
            flags = [*PLUGIN, f"-coexec-dump-regions={folder}", "-stop-before=si-memory-legalizer"]
            llc("gfx942", flags, KERNEL.format(middle=WATERFALL, **MFMA))
            regions = [json.loads(path.read_text()) for path in Path(folder).glob("*.post-ra.json")]
        (loop,) = (region for region in regions if region["loop"])
        opcodes = " ".join(instruction["opcode"] for instruction in loop["code"])
        self.assertRegex(opcodes, "V_READFIRSTLANE")
        self.assertRegex(opcodes, "V_MFMA")

    def test_the_plugin_weighs_blocks_by_llvms_probabilities(self):
        result, remarked = self.compile(BRANCH.format(", !prof !0"))
        self.assertLess(remarked, 0.8 * self.analyse(result.stdout)["cycles"])
        lines = [number for number, line in enumerate(result.stdout.splitlines(), 1) if "s_cbranch" in line]
        told = [self.analyse(result.stdout, f"--taken={line}={odds}")["cycles"] for line in lines for odds in (0, 1)]
        self.assertAlmostEqual(min(told), remarked, delta=1)


if __name__ == "__main__":
    unittest.main()
