"""Advice is only what can help, never beyond the bound, and at the user's own line."""

import json
import subprocess
import unittest
from pathlib import Path

from toolchain import LLVM, analyze

GEMM = Path(__file__).parents[2] / "hip-kernels/gemm.hip"
PRODUCTS = "".join(f"v_mfma_f32_16x16x16_f16 a[{n}:{n + 3}], v[4:5], v[6:7], a[{n}:{n + 3}]\n" for n in (0, 4))
READ = "ds_read_b32 v20, v0\n" + PRODUCTS
WRITE = "ds_write_b32 v1, v8\n"
BARRIER = "s_barrier\n"


def loop_of(text, *flags):
    return json.loads(analyze("--json", *flags, text=text).stdout)["kernels"][0]["loops"][0]


def advice_on(cause, text, *flags):
    (advice,) = (item["text"] for item in loop_of(text, "--mcpu=gfx942", *flags)["advice"] if item["cause"] == cause)
    return advice


class Advice(unittest.TestCase):
    def test_a_loop_at_its_bound_is_told_to_do_less(self):
        text = PRODUCTS + "".join(f"v_add_f32 v{n}, 1.0, v{n}\n" for n in range(10, 250))
        loop = loop_of(text, "--mcpu=gfx942", "--waves=4")
        self.assertGreater(loop["idle_cycles"], 200)
        self.assertEqual(loop["advice"], [])
        self.assertIn("Only less vector work", analyze("--mcpu=gfx942", "--waves=4", text=text).stdout)

    def test_only_a_single_buffer_with_room_is_told_to_double(self):
        single, double = READ + BARRIER + WRITE + BARRIER, READ + WRITE + BARRIER
        self.assertIn("Double-buffering", advice_on("barrier", single))
        self.assertNotIn("Double-buffering", advice_on("barrier", single, "--lds=40000"))
        for text in (double, double * 2):
            self.assertNotIn("Double-buffering", advice_on("barrier", text))

    def test_only_narrow_accesses_are_told_to_widen(self):
        for access, widens in (("ds_write_b32 v1, v8\n", True), ("ds_write_b128 v1, v[8:11]\n", False)):
            self.assertEqual("Wider" in advice_on("memory_issue", PRODUCTS * 12 + access * 8), widens)

    def test_inlined_code_names_the_users_line(self):
        command = [LLVM / "clang", "-xhip", "-O3", "-gline-tables-only", "-nogpuinc", "-nogpulib", "-S", "-o-", GEMM]
        assembly = subprocess.check_output([*command, "--offload-device-only", "--offload-arch=gfx942"], text=True)
        place = loop_of(assembly)["advice"][0]["instruction"]
        self.assertEqual((place["file"][-15:], place["inlined_at"]["file"]), ("coexec_device.h", "gemm.hip"))
        self.assertRegex(GEMM.read_text().splitlines()[place["inlined_at"]["line"] - 1], r"runPipeline|\.accumulate")
        self.assertRegex(analyze(text=assembly).stdout, r"Start at gemm.hip:\d+ \(in coexec_device.h:\d+\)")


if __name__ == "__main__":
    unittest.main()
