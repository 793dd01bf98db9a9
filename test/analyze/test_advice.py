"""Advice is only what can help, never beyond the bound, and at the user's own line."""

import json
import subprocess
import unittest
from pathlib import Path

from toolchain import LLVM, analyze, llc

GEMM = Path(__file__).parents[2] / "hip-kernels/gemm.hip"
PRODUCTS = "".join(f"v_mfma_f32_16x16x16_f16 a[{n}:{n + 3}], v[4:5], v[6:7], a[{n}:{n + 3}]\n" for n in (0, 4))
READ = "ds_read_b32 v20, v0\n" + PRODUCTS
WRITE = "ds_write_b32 v1, v8\n"
BARRIER = "s_barrier\n"
# Each trip waits for one load, so that the loop is as fast as it has waves.
WAITING = """
@tile = addrspace(3) global [LDS x i8] poison
define amdgpu_kernel void @k(ptr addrspace(1) %in, i32 %n) "amdgpu-flat-work-group-size"="256,256" ATTRIBUTE {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  store volatile i32 %id, ptr addrspace(3) @tile
  br label %loop
loop:
  %i = phi i32 [ %id, %entry ], [ %next, %loop ]
  %sum = phi <4 x float> [ zeroinitializer, %entry ], [ %new, %loop ]
  %at = getelementptr float, ptr addrspace(1) %in, i32 %i
  %x = load float, ptr addrspace(1) %at
  %new = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %x, float %x, <4 x float> %sum, i32 0, i32 0, i32 0)
  %next = add i32 %i, 256
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store <4 x float> %new, ptr addrspace(1) %at
  ret void
}
"""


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

    def test_what_costs_a_wave_comes_before_prefetching(self):
        for lds, attribute, cause in (
            (4, '"amdgpu-waves-per-eu"="1,1"', "without its maximum of waves"),
            (32768 + 240, "", "with 240 bytes less of LDS, 2 waves"),
            (32768, "", None),
        ):
            assembly = llc("gfx942", [], WAITING.replace("LDS", str(lds)).replace("ATTRIBUTE", attribute)).stdout
            for flags in ([], [f"--lds={lds}"]):
                with self.subTest(cause, flags=flags):
                    advice = advice_on("memory_wait", assembly, *flags)
                    self.assertRegex(advice, f"^Fit more waves.*{cause}" if cause else "^Issue global loads earlier")
                    self.assertEqual("if it has no dynamic LDS" in advice, bool(cause) and not flags)

    def test_guarded_loads_are_told_to_go_together(self):
        load = "global_load_dword v1, v0, s[0:1]\ns_waitcnt vmcnt(0)\nv_add_f32 v2, v2, v1\n"
        guarded = "".join(f"s_cbranch_execz skip{n}\n{load}skip{n}:\n" for n in range(4))
        for work in ("", PRODUCTS):
            self.assertIn("Each guarded load", advice_on("memory_wait", guarded + work + "s_nop 0\n"))
            self.assertIn("Issue global loads earlier", advice_on("memory_wait", load * 4 + work))

    def test_a_loop_without_matrix_work_hears_nothing_of_it(self):
        waits = "ds_read_b32 v20, v0\ns_waitcnt lgkmcnt(0)\ns_barrier\nv_exp_f32 v1, v1\nv_add_f32 v1, v1, v1\n"
        stream = "global_load_dwordx4 v[4:7], v0, s[0:1]\n" * 8
        for text, advice in ((waits, "Put other work between"), (stream, "Only moving less data")):
            summary = analyze("--mcpu=gfx942", text=text).stdout
            self.assertIn(advice, summary)
            self.assertNotRegex(summary, "matrix (unit|efficiency|instruction)|product")

    def test_inlined_code_names_the_users_line(self):
        command = [LLVM / "clang", "-xhip", "-O3", "-gline-tables-only", "-nogpuinc", "-nogpulib", "-S", "-o-", GEMM]
        assembly = subprocess.check_output([*command, "--offload-device-only", "--offload-arch=gfx942"], text=True)
        place = loop_of(assembly)["advice"][0]["instruction"]
        self.assertEqual((place["file"][-15:], place["inlined_at"]["file"]), ("coexec_device.h", "gemm.hip"))
        self.assertRegex(GEMM.read_text().splitlines()[place["inlined_at"]["line"] - 1], r"runPipeline|\.accumulate")
        self.assertRegex(analyze(text=assembly).stdout, r"Start at gemm.hip:\d+ \(in coexec_device.h:\d+\)")


if __name__ == "__main__":
    unittest.main()
