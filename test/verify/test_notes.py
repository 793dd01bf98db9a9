"""What is no violation: what only gfx1250's A0 stepping needs, and what the verifier cannot know."""

import unittest

from verifying import report, verify

EXPERT = "s_setreg_imm32_b32 hwreg(26, 0, 2), 2"
REPLAY = "s_setreg_imm32_b32 hwreg(1, 25, 1), 1"
WMMA = "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]"
NARROW_WMMA = "v_wmma_f16_16x16x32_f16 v[0:3], v[8:15], v[16:23], v[0:3]"
FP8_WMMA = "v_wmma_f32_16x16x64_fp8_fp8 v[0:7], v[8:15], v[16:23], v[0:7]"
SCALED = "v_wmma_scale_f32_16x16x128_f8f6f4 v[40:47], v[48:63], v[64:79], v[40:47], v80, v81"
MOVE = "v_mov_b32 v30, 0; "
OVERWRITE = "ds_load_b128 v[8:11], v32"
STORE = "ds_store_b32 v32, v0"


def wait(count):
    return f"s_wait_alu depctr_va_vdst({count})"


def kinds(gpu, code):
    kernel = report(gpu, code)
    return ["violation"] * len(kernel["violations"]) + [note["kind"] for note in kernel["notes"]]


ONLY_ON_A0 = {
    "plain instructions follow a WMMA out of the counter": f"{EXPERT}; {WMMA}; {MOVE * 2} {wait(2)}; {OVERWRITE}",
    "a WMMA follows all else out of it": f"{EXPERT}; v_exp_f32 v33, v34; {WMMA}; {wait(1)}; ds_load_b32 v35, v33",
    "a short WMMA has one slot": f"{FP8_WMMA}; v_nop; v_mov_b32 v30, v0",
    "a scale is overwritten": f"{SCALED}; v_mov_b32 v80, 0",
    "a transcendental's result is used at once": "v_exp_f32 v0, v1; v_mov_b32 v2, v0",
    "MODE is written under a vector instruction": f"{MOVE} s_setreg_imm32_b32 hwreg(1, 0, 4), 0",
}  # fmt: skip

ON_EVERY_STEPPING = {
    "a wait that is one too loose": (f"{EXPERT}; {WMMA}; {MOVE * 2} {wait(3)}; {OVERWRITE}", ["violation"]),
    "a narrow WMMA keeps no order": (f"{EXPERT}; {NARROW_WMMA}; {MOVE * 2} {wait(2)}; {OVERWRITE}", ["violation"]),
    "nor does a transcendental": (f"{EXPERT}; v_exp_f32 v0, v1; {MOVE} {wait(1)}; {STORE}", ["violation"]),
    "a scaled WMMA counts twice": (f"{EXPERT}; {WMMA}; {SCALED}; {wait(2)}; {STORE}", []),
    "a source, too near": (f"{EXPERT}; {WMMA}; {MOVE * 8} {OVERWRITE}", ["violation"]),
    "a source, far enough by measurement": (f"{EXPERT}; {WMMA}; {MOVE * 9} {OVERWRITE}", ["close"]),
    "a result, too near": (f"{EXPERT}; v_exp_f32 v0, v1; {MOVE * 20} {STORE}", ["violation"]),
    "a result, far enough by measurement": (f"{EXPERT}; v_exp_f32 v0, v1; {MOVE * 21} {STORE}", ["close"]),
    "the mode is an argument": (f"s_setreg_b32 hwreg(26, 0, 2), s9; {STORE}; v_mov_b32 v0, 0", ["unknown"]),
    "the same, with the wait": (f"s_setreg_b32 hwreg(26, 0, 2), s9; {MOVE} {wait(0)}; ds_load_b32 v1, v30", []),
    "the mode is a known 0": (f"s_mov_b32 s9, 0; s_setreg_b32 hwreg(26, 0, 2), s9; {STORE}; v_mov_b32 v0, 0", []),
    "a load that LLVM takes for a wait": (
        f"{REPLAY}; global_load_b32 v0, v[2:3], off; global_load_b32 v1, v[4:5], off; "
        "global_load_b32 v4, v[6:7], off; v_mov_b32 v2, 0", ["unknown"]),
    "an f64 conversion counts as plain": (f"{EXPERT}; v_mov_b32 v0, 0; v_cvt_f64_f32 v[2:3], v4; {wait(1)}; {STORE}",
                                          ["unknown"]),
    "f64 arithmetic does not": (f"{EXPERT}; v_add_f64 v[0:1], v[2:3], v[2:3]; {MOVE} {wait(1)}; {STORE}",
                                ["violation"]),
}  # fmt: skip


class Notes(unittest.TestCase):
    def test_what_only_a0_needs_is_a_violation_only_there(self):
        for name, code in ONLY_ON_A0.items():
            with self.subTest(name):
                self.assertEqual(kinds("gfx1250", code), ["first_stepping"])
                self.assertEqual(kinds("gfx1250-strict", code), ["violation"])

    def test_the_rest_is_the_same_on_both(self):
        for name, (code, expected) in ON_EVERY_STEPPING.items():
            for gpu in ("gfx1250", "gfx1250-strict"):
                with self.subTest(name, gpu=gpu):
                    self.assertEqual(kinds(gpu, code), expected)

    def test_rdna4_has_neither_the_order_nor_the_measured_distances(self):
        product = "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[16:19], v[0:7]"
        self.assertEqual(kinds("gfx1201", f"{EXPERT}; {product}; {MOVE * 12} {wait(12)}; {OVERWRITE}"), ["violation"])

    def test_the_text_counts_each_kind(self):
        text = verify("gfx1250", "v_exp_f32 v0, v1; v_mov_b32 v2, v0; v_pk_mul_bf16 v3, v4, 0.5").stdout
        self.assertIn("no violations, 1 place unsafe on the A0 stepping only, 1 place that cannot be judged", text)
        self.assertIn("note: on the A0 stepping, 'v_mov_b32", text)


if __name__ == "__main__":
    unittest.main()
