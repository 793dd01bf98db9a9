"""Each rule of `coexec-analyze --verify`, on the smallest code that needs it.

The part in braces makes a case safe. Without it, the verifier must name the rule.
"""

import json
import re
import unittest

from verifying import findings, verify

MFMA = "v_mfma_f32_32x32x8_f16 v[0:15], v[16:17], v[18:19], v[0:15]"
WMMA = "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]"
EXPERT = "s_setreg_imm32_b32 hwreg(26, 0, 2), 2"
REPLAY = "s_setreg_imm32_b32 hwreg(1, 25, 1), 1"
LOAD_WAITS = {"gfx1100": "s_waitcnt vmcnt(0)", "gfx1201": "s_wait_loadcnt 0", "gfx1250": "s_wait_loadcnt 0"}
DRAIN = "s_waitcnt_depctr 0xfff"

WAITS = [
    ("gfx942", "ds_read_b32 v0, v1; {s_waitcnt lgkmcnt(0);} v_mov_b32 v2, v0"),
    ("gfx942", "global_load_dword v0, v[2:3], off; {s_waitcnt vmcnt(0);} v_mov_b32 v0, 0"),
    # A load into LDS is not on the LDS counter.
    ("gfx950", "ds_read_b32 v0, v1; global_load_lds_dword v[2:3], off; s_waitcnt lgkmcnt(1); "
               "{s_waitcnt lgkmcnt(0);} v_mov_b32 v4, v0"),
    # Scalar and flat loads return in any order.
    ("gfx942", "s_load_dword s4, s[0:1], 0; s_load_dword s5, s[0:1], 4; s_waitcnt lgkmcnt(1); "
               "{s_waitcnt lgkmcnt(0);} s_mov_b32 s6, s4"),
    ("gfx942", "flat_load_dword v0, v[2:3]; s_waitcnt vmcnt(0); {s_waitcnt lgkmcnt(0);} v_mov_b32 v1, v0"),
    # Round a back edge, and past a wait that a branch skips.
    ("gfx942", "top:; {s_waitcnt lgkmcnt(0);} v_mov_b32 v2, v0; ds_read_b32 v0, v1; s_cbranch_scc1 top"),
    ("gfx942", "ds_read_b32 v0, v1; s_cbranch_scc1 on; s_waitcnt lgkmcnt(0); on:; "
               "{s_waitcnt lgkmcnt(0);} v_mov_b32 v2, v0"),
    # Since gfx10, a store does not push a load off its counter.
    ("gfx1100", "global_load_b32 v0, v[2:3], off; global_store_b32 v[2:3], v4, off; s_waitcnt vmcnt(1); "
                "{s_waitcnt vmcnt(0);} v_mov_b32 v1, v0"),
    ("gfx1201", "s_load_b32 s4, s[0:1], 0; s_wait_dscnt 0; {s_wait_kmcnt 0;} s_mov_b32 s6, s4"),
    # Either half of a register waits for a load of the whole, and the vector unit for one of the other half.
    *((gpu, f"{load} v1, v[4:5], off; {{{wait};}} {use}")
      for gpu, wait in LOAD_WAITS.items()
      for load in ("global_load_b32", "global_load_d16_b16", "global_load_d16_hi_b16")
      for use in ("v_add_f16_e32 v2.l, v1.h, v3.l", "v_mov_b16_e32 v1.h, v97.h", "v_add_f16_e32 v2, v1, v3")),
    ("gfx1250", f"{EXPERT}; v_mov_b32 v1, 0; {{s_wait_alu depctr_va_vdst(0);}} ds_load_b32 v0, v1"),
    ("gfx1250", f"{EXPERT}; ds_store_b32 v0, v1; {{s_wait_alu depctr_vm_vsrc(0);}} v_mov_b32 v1, 0"),
    ("gfx1250", f"{REPLAY}; global_load_b32 v0, v[2:3], off; {{s_wait_xcnt 0;}} v_mov_b32 v2, 0"),
    ("gfx1250", f"{EXPERT}; ds_store_b32 v0, v1; {{s_wait_alu depctr_vm_vsrc(0);}} s_set_pc_i64 s[30:31]"),
    # The mode can come from an SGPR.
    ("gfx1250", "s_mov_b32 s9, 2; s_setreg_b32 hwreg(26, 0, 2), s9; ds_store_b32 v0, v1; "
                "{s_wait_alu depctr_vm_vsrc(0);} v_mov_b32 v1, 0"),
    # A barrier's answer in SCC comes late.
    ("gfx1201", "s_barrier_signal_isfirst -1; {s_wait_kmcnt 0;} s_cselect_b32 s0, 1, 0"),
    ("gfx1250", "s_barrier_signal_isfirst -1; {s_barrier_wait -1;} s_cmp_eq_u32 s0, 0"),
    ("gfx1250", "ds_store_b32 v0, v1; {s_wait_alu depctr_vm_vsrc(0);} ds_atomic_async_barrier_arrive_b64 v2"),
    ("gfx1250", "ds_atomic_async_barrier_arrive_b64 v2; {s_wait_alu depctr_vm_vsrc(0);} ds_store_b32 v0, v1"),
]  # fmt: skip

CASES = {
    "wait": WAITS,
    "matrix_hazard": [
        ("gfx942", f"{MFMA}; {{s_nop 10;}} v_mov_b32 v20, v0"),
        ("gfx942", f"{MFMA}; s_cbranch_scc1 on; s_nop 15; on:; {{s_nop 9;}} v_mov_b32 v20, v0"),
        ("gfx950", f"top:; {{s_nop 15;}} ds_write_b32 v20, v0; {MFMA}; s_cbranch_scc1 top"),
        ("gfx1250", f"{WMMA}; s_nop 7; {{v_nop; v_nop; v_nop; v_nop;}} v_exp_f32 v30, v0"),
    ],
    "hazard": [
        ("gfx942", f"v_mov_b32 v16, 0; {{s_nop 1;}} {MFMA}"),
        ("gfx942", "v_exp_f32 v0, v1; {s_nop 0;} v_add_f32 v2, v0, v0"),
        ("gfx942", "v_readfirstlane_b32 s4, v0; {s_nop 4;} global_load_dword v1, v2, s[4:5]"),
        ("gfx950", "buffer_store_dwordx4 v[0:3], v4, s[0:3], s4 offen; {s_nop 0;} v_mov_b32 v1, 0"),
        ("gfx1250", f"v_exp_f32 v8, v30; {{v_nop;}} {WMMA}"),
        ("gfx1250-strict", "v_exp_f32 v0, v1; {v_nop;} v_mov_b32 v1, 0"),
        ("gfx1250-strict", "v_sqrt_f16 v1.h, v2.l; {v_nop;} v_add_f32 v3, v1, v1"),
        ("gfx1100", f"v_sqrt_f16 v1.h, v2.l; {{{DRAIN};}} v_add_f16 v3.l, v1.h, v2.l"),
        ("gfx1100", f"v_sqrt_f16 v1.h, v2.l; {{{DRAIN};}} v_add_f32 v3, v1, v1"),
        ("gfx1100", f"v_sqrt_f32 v1, v2; {{{DRAIN};}} v_add_f16 v3.l, v1.h, v2.l"),
        ("gfx1250-strict", "v_mov_b32 v0, 0; v_nop; {v_nop;} s_setreg_imm32_b32 hwreg(1, 0, 4), 0"),
        ("gfx1200", "v_add_f32 v0, s2, v0; s_mov_b32 s2, 1; {s_wait_alu 0xfffe;} s_add_u32 s3, s2, s2"),
        # A scalar read waits for the vector unit's results, even if it reads a workgroup's number.
        *(
            (
                "gfx1200",
                f"v_add_f32 v0, s2, v0; v_cmp_o_f32 s2, v1, v1; {{s_lshl_b32 s5, {source}, 1;}} "
                "v_cndmask_b32 v2, 0, v1, s2",
            )
            for source in ("s9", "ttmp9")
        ),
    ],
    "bank": [("gfx1250", "s_setreg_imm32_b32 hwreg(1, 0, 4), 0; {s_nop 0;} s_set_vgpr_msb 1; v_mov_b32 v0, v1")],
    "reuse": [("gfx1250", f"{WMMA} matrix_a_reuse; {{{WMMA};}} {WMMA.replace('8:15', '24:31')}")],
}


class Rules(unittest.TestCase):
    def test_each_case_is_wrong_until_it_is_mended(self):
        for rule, cases in CASES.items():
            for gpu, code in cases:
                with self.subTest(gpu=gpu, code=code):
                    safe = verify(gpu, re.sub("[{}]", "", code))
                    self.assertEqual(safe.returncode, 0, safe.stdout + safe.stderr)
                    unsafe = verify(gpu, re.sub("{.*}", "", code))
                    self.assertEqual(unsafe.returncode, 2, unsafe.stdout + unsafe.stderr)
                    self.assertRegex(unsafe.stdout, rf": error: .*\[{rule}\]")

    def test_a_transcendental_endangers_only_its_own_half(self):
        for gpu in ("gfx1100", "gfx1250-strict"):
            for mine, other in ("lh", "hl"):
                with self.subTest(gpu=gpu, half=mine):
                    result = verify(gpu, f"v_sqrt_f16 v1.{mine}, v1.{mine}; v_add_f16 v1.{other}, 2.0, v1.{other}")
                    self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_a_constant_is_no_modifier_that_shifts_the_result(self):
        use = "v_add_f32 v3, v2, v2"
        self.assertEqual(verify("gfx942", f"v_fmamk_f32 v2, v1, 0xb3a22168, v2; {use}").returncode, 0)
        self.assertEqual(verify("gfx942", f"v_fma_f16 v2, v1, v1, v2 op_sel:[0,0,0,1]; {use}").returncode, 2)

    def test_a_narrow_store_reads_only_its_own_half(self):
        stores = {
            "ds_store_b16 v0, v1": "l",
            "ds_store_b8_d16_hi v0, v1": "h",
            "global_store_b8 v0, v1, s[0:1]": "l",
            "scratch_store_d16_hi_b16 v0, v1, off": "h",
            "buffer_store_b16 v1, v0, s[0:3], null offen": "l",
        }
        for store, read in stores.items():
            for written in "lh":
                with self.subTest(store=store, written=written):
                    result = verify("gfx1201", f"{EXPERT}; {store}; v_mov_b16 v1.{written}, 0")
                    self.assertEqual(result.returncode, 2 if written == read else 0, result.stdout + result.stderr)

    def test_a_pair_of_one_parity_is_wrong_on_all_of_gfx11(self):
        code = "v_mov_b32 v0, 0; v_dual_mov_b32 v4, v0 :: v_dual_mov_b32 v5, v2"
        for gpu in ("gfx1102", "gfx11-generic", "gfx1150", "gfx1154"):
            self.assertEqual(findings(gpu, code), (["hazard"], []), gpu)
        self.assertEqual(findings("gfx1200", code), ([], []))

    def test_a_long_branch_must_not_add_to_the_program_counter(self):
        self.assertEqual(findings("gfx1250", "s_add_pc_i64 4; s_nop 0"), (["hazard"], []))

    def test_products_that_stall_issue_make_a_note_and_no_violation(self):
        busy = "v_mfma_f32_32x32x8_f16 v[32:47], v[16:17], v[18:19], v[32:47]"
        result = verify("gfx942", f"{MFMA}; {busy}; {busy}; v_mov_b32 v20, v0", "--json")
        (kernel,) = json.loads(result.stdout)["kernels"]
        self.assertEqual((result.returncode, kernel["violations"]), (0, []))
        self.assertEqual([note["rule"] for note in kernel["notes"]], ["matrix_hazard"])

    def test_json_names_the_instruction_and_its_cause(self):
        result = verify("gfx942", "ds_read_b32 v0, v1; s_nop 0; v_mov_b32 v2, v0", "--json")
        (found,) = json.loads(result.stdout)["kernels"][0]["violations"]
        self.assertEqual((found["instruction"]["offset"], found["cause"]["offset"]), (12, 0))
        self.assertIn("lgkmcnt(0)", found["message"])


if __name__ == "__main__":
    unittest.main()
