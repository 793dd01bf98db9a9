"""A kernel's figure from entry to exit, on code that is small enough to time by hand."""

import json
import math
import re
import tempfile
import unittest
from pathlib import Path

from toolchain import analyze

PRODUCT = "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], v[4:7]"
PRODUCT_CYCLES = 4
# The product's issue, 16 cycles of s_nop and a taken branch.
TRIP = 1 + 16 + 5
LOOP = f"top: {PRODUCT}; s_nop 15; s_cbranch_vccz top"


def function(text, name="kernel"):
    return f".type {name},@function; {name}:; {text}".replace(";", "\n")


def run(text, *options):
    result = analyze("--mcpu=gfx942", "--waves=1", *options, text=function(text))
    assert result.returncode == 0, result.stderr
    return result.stdout


def report(text, *options):
    return json.loads(run(text, "--json", *options))["kernels"][0]


def cycles(text, *options):
    return report(text, *options)["whole"]["cycles"]


def counted(trips, test="s_cmp_lt_i32 s0, {}; s_cbranch_scc1 top"):
    return f"s_mov_b32 s0, 0; top: {PRODUCT}; s_add_i32 s0, s0, 1; {test.format(trips)}; out: s_endpgm"


class Trips(unittest.TestCase):
    def test_a_loop_has_32_unless_they_are_stated(self):
        text = f"s_nop 9; {LOOP}; s_nop 4; s_endpgm"
        # The last branch falls through, which saves 4 cycles.
        around = 10 + 5 + 1 - 4
        for options, trips in (([], 32), (["--trips=1"], 1), (["--trips=1000"], 1000), (["--trips=4-64"], 16)):
            with self.subTest(options):
                kernel = report(text, *options)
                self.assertEqual((kernel["loops"][0]["trips"], kernel["loops"][0]["trips_known"]), (trips, False))
                self.assertEqual(kernel["whole"]["cycles"], trips * TRIP + around)
                self.assertEqual(kernel["whole"]["matrix_cycles"], trips * PRODUCT_CYCLES)
                self.assertEqual(kernel["whole"]["cycles_outside_loops"], around)

    def test_the_code_prevails(self):
        for trips in (1, 2, 100, 5000):
            with self.subTest(trips):
                (loop,) = report(counted(trips), "--trips=7")["loops"]
                self.assertEqual((loop["trips"], loop["trips_known"]), (trips, True))

    def test_a_break_leaves_them_unknown(self):
        (loop,) = report(counted(100, "s_cbranch_vccz out; s_cmp_lt_i32 s0, {}; s_cbranch_scc1 top"))["loops"]
        self.assertEqual((loop["trips"], loop["trips_known"]), (32, False))

    def test_the_odds_of_its_exit_state_them(self):
        (loop,) = report(f"{LOOP}; s_endpgm", "--taken=+0xc=0.9")["loops"]
        self.assertEqual((loop["trips"], loop["trips_known"]), (10, True))

    def test_a_nest_works_on_four_tiles(self):
        kernel = report(f"outer: s_nop 0; {LOOP}; s_cbranch_scc1 outer; s_endpgm", "--trips=10")
        self.assertEqual((kernel["nests"][0]["trips"], kernel["loops"][0]["trips"]), (4, 10))
        self.assertEqual(kernel["whole"]["matrix_cycles"], 4 * 10 * PRODUCT_CYCLES)

    def test_an_inner_loop_does_not_hide_the_outer_count(self):
        text = (
            f"s_mov_b32 s0, 0; outer: s_add_i32 s0, s0, 1; {LOOP}; s_cmp_lt_i32 s0, 6; s_cbranch_scc1 outer; s_endpgm"
        )
        self.assertEqual(report(text)["nests"][0]["trips"], 6)

    def test_a_count_that_takes_too_long_is_not_called_known(self):
        loops = "; ".join(counted(10**6).replace("top", f"top{n}").replace("out: s_endpgm", "") for n in range(6))
        found = {(loop["trips"], loop["trips_known"]) for loop in report(f"{loops}; s_endpgm")["loops"]}
        self.assertEqual(found, {(10**6, True), (32, False)})

    def test_a_nest_has_all_its_trips_however_short_its_walk(self):
        def loop(register, trips, body):
            start, label = f"s_mov_b32 {register}, s9", f"top_{register}"
            step = f"s_add_i32 {register}, {register}, 1; s_cmp_lt_i32 {register}, {trips}"
            return f"{start}; {label}: {body}; {step}; s_cbranch_scc1 {label}"

        for counts in ((3, 1000), (10, 20, 30)):
            with self.subTest(counts):
                text = PRODUCT
                for level, trips in enumerate(reversed(counts)):
                    text = loop(f"s{level}", trips, text)
                kernel = report(f"s_mov_b32 s9, 0; {text}; s_endpgm")
                self.assertEqual(kernel["whole"]["matrix_cycles"], math.prod(counts) * PRODUCT_CYCLES)
                self.assertEqual(kernel["loops"][0]["trips"], counts[-1])
                self.assertLess(kernel["whole"]["cycles_outside_loops"], 10)

    def test_a_call_does_not_hide_the_count(self):
        text = counted(100, "s_swappc_b64 s[30:31], s[4:5]; s_cmp_lt_i32 s0, {}; s_cbranch_scc1 top")
        self.assertEqual(report(text)["loops"][0]["trips"], 100)

    def test_work_of_the_first_trip_counts_once(self):
        first = f"s_cmp_lg_u32 s0, 1; s_cbranch_scc1 skip; {PRODUCT}; skip: "
        text = counted(100, first + "s_cmp_lt_i32 s0, {}; s_cbranch_scc1 top")
        self.assertEqual(report(text)["whole"]["matrix_cycles"], 101 * PRODUCT_CYCLES)

    def test_an_endless_loop_ends_the_path(self):
        self.assertEqual(cycles(f"top: {PRODUCT}; s_nop 15; s_branch top"), 32 * TRIP)


class Paths(unittest.TestCase):
    def test_an_early_return_is_passed_whichever_way_it_branches(self):
        self.assertEqual(cycles("s_nop 0; s_cbranch_scc1 out; s_nop 15; out: s_endpgm"), 1 + 1 + 16 + 1)
        self.assertEqual(cycles("s_nop 0; s_cbranch_scc0 work; s_endpgm; work: s_nop 15; s_endpgm"), 1 + 5 + 16 + 1)

    def test_an_early_return_is_passed_where_it_is_a_flag(self):
        sets_flag = "s_mov_b64 s[0:1], 0; s_cbranch_scc1 flow; s_nop 0; s_mov_b64 s[0:1], -1"
        text = f"{sets_flag}; flow: s_and_b64 vcc, exec, s[0:1]; s_cbranch_vccnz out; {LOOP}; out: s_endpgm"
        text = text.replace("s_cbranch_vccz top", "s_cmp_lt_i32 s2, s3; s_cbranch_scc1 top")
        self.assertEqual(report(text)["loops"][0]["trips"], 32)

    def test_a_loop_behind_a_branch_that_never_skips_is_reached(self):
        text = f"s_cbranch_scc1 top; s_nop 0; s_cbranch_execz top; s_branch out; {LOOP}; s_nop 15; out: s_endpgm"
        self.assertEqual(cycles(f"s_nop 0; {text}"), 1 + 5 + 32 * TRIP - 4 + 16 + 1)

    def test_of_two_alternative_loops_the_larger_counts(self):
        text = f"s_cbranch_scc1 other; {LOOP}; s_endpgm; other: {PRODUCT}; {PRODUCT}; s_cbranch_vccz other; s_endpgm"
        self.assertEqual([loop["trips"] for loop in report(text)["loops"]], [32, 0])
        self.assertIn("which this path does not reach", run(text))

    def test_the_larger_is_the_one_with_more_work_in_all_its_trips(self):
        other = f"other: {PRODUCT}; {PRODUCT}; s_cbranch_vccz other; s_endpgm"
        loops = report(f"s_cbranch_scc1 other; {counted(1000)}; {other}")["loops"]
        self.assertEqual([loop["trips"] for loop in loops], [0, 1000])

    def test_a_callee_counts(self):
        call = "s_getpc_b64 s[4:5]; s_add_u32 s4, s4, callee@rel32@lo+4; s_addc_u32 s5, s5, callee@rel32@hi+12"
        text = f"{call}; s_swappc_b64 s[30:31], s[4:5]; s_endpgm; " + function("{}; s_setpc_b64 s[30:31]", "callee")
        short, long = (cycles(text.format(f"s_nop {count}"), "--kernel=kernel") for count in (0, 10))
        self.assertEqual(long - short, 10)

    def test_pasted_code_is_no_kernel(self):
        self.assertNotIn("whole", json.loads(analyze("--json", "--mcpu=gfx942", text=PRODUCT).stdout)["kernels"][0])


class Views(unittest.TestCase):
    NO_LOOP = f"global_load_dwordx2 v[0:1], v[2:3], off; s_waitcnt vmcnt(0); {PRODUCT}; s_nop 7; s_endpgm"

    def test_the_causes_add_up(self):
        for text in (self.NO_LOOP, f"{self.NO_LOOP.removesuffix('s_endpgm')} {LOOP}; s_endpgm"):
            whole = report(text)["whole"]
            self.assertEqual(sum(stall["cycles"] for stall in whole["stalls"]), whole["idle_cycles"])
            self.assertEqual(whole["matrix_cycles"] + whole["idle_cycles"], whole["cycles"])

    def test_a_kernel_with_no_loop_is_explained(self):
        text = run(self.NO_LOOP, "--timeline")
        self.assertIn("Whole kernel: 5 instructions, and no loop", text)
        self.assertRegex(text, r"wait for global memory\n.*s_waitcnt vmcnt\(0\) at line \d+, for global_load_dwordx2")
        self.assertIn("1. Issue global loads earlier", text)
        self.assertRegex(text, r"timeline of the whole kernel(.*\n)*.*s_waitcnt vmcnt\(0\) +<- \d+: wait for global")

    def test_two_builds_are_compared_for_the_same_work(self):
        with tempfile.TemporaryDirectory() as folder:
            plain, unrolled = Path(folder, "a.s"), Path(folder, "b.s")
            plain.write_text(function(f"{LOOP}; s_endpgm"))
            unrolled.write_text(
                function(f"top: {PRODUCT}; s_nop 15; {PRODUCT}; s_nop 15; s_cbranch_vccz top; s_endpgm")
            )
            text = analyze("--mcpu=gfx942", "--waves=1", plain, unrolled).stdout
        figures = re.search(r"cycles of the whole kernel +(\d+) +(\d+)", text).groups()
        self.assertEqual(tuple(map(int, figures)), (32 * TRIP - 3, 16 * (2 * 17 + 5) - 3))


if __name__ == "__main__":
    unittest.main()
