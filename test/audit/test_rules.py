"""Each rule of the audit finds a workaround that no account or probe was written for."""

import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools/scripts"))
from auditing.accounts import read_accounts  # noqa: E402
from auditing.differences import Compiled, compare_code, compare_features  # noqa: E402
from auditing.summaries import summarise  # noqa: E402


def differences(theirs, ours, gpu="gfx1250"):
    def summary(code):
        text = "\t.type\tprobe,@function\nprobe:\n" + "".join(f"\t{line}\n" for line in code.split("; "))
        return summarise([text], gpu, are_probes=True)["probe"]

    return set(compare_code([Compiled("a probe", "probe", True, True, summary(theirs), summary(ours))]))


class Rules(unittest.TestCase):
    def test_registers_offsets_and_order_are_no_difference(self):
        theirs = "v_add_f32_e32 v0, 1.0, v1; v_mul_f32_e32 v2, s0, v3; ds_load_b32 v4, v5 offset:16"
        ours = "ds_load_b32 v9, v8; v_mul_f32_e64 v7, v3, s5; v_add_f32_e32 v6, 2.0, v1"
        self.assertEqual(differences(theirs, ours), set())

    def test_forms(self):
        cases = {
            "v_pk_mul_f16 of a constant's low and low half": (
                "v_pk_mul_f16 v0, v1, 0.5 op_sel:[0,1]; v_pk_mul_f16 v0, v1, v2 op_sel_hi:[1,0]",
                "v_pk_mul_f16 v0, v1, 0.5 op_sel_hi:[1,0]",
            ),
            "v_pk_add_f32 op_sel:[0,1]": (
                "v_pk_add_f32 v[0:1], v[2:3], v[4:5] op_sel:[1,0]",
                "v_pk_add_f32 v[0:1], v[4:5], v[2:3] op_sel:[0,1]",
            ),
            "v_exp_f32 of an SGPR": ("v_exp_f32_e32 v0, v1", "v_exp_f32_e32 v0, s1"),
            "v_mul_f32 of a literal": (
                "v_dual_mul_f32 v0, v1, v2 :: v_dual_mov_b32 v3, v4",
                "v_dual_mul_f32 v0, 0x40400000, v2 :: v_dual_mov_b32 v3, v4",
            ),
            "v_fma_mixlo_f16 adding 0": ("v_fma_mixlo_f16 v0, v1, v2, neg(0)", "v_fma_mixlo_f16 v0, v1, v2, 0"),
            "s_load_b32 with no modifier": ("s_load_b32 s0, s[2:3], 0x0 nv", "s_load_b32 s0, s[2:3], 0x0"),
            "s_clause of more than 32": ("s_clause 0x1f", "s_clause 0x20"),
        }
        for form, (theirs, ours) in cases.items():
            self.assertEqual(differences(theirs, ours), {f"form: only we use {form}"})

    def test_an_instruction_that_only_they_add(self):
        self.assertIn("form: only they use s_ttracedata", differences("s_ttracedata; s_endpgm", "s_endpgm"))

    def test_scopes_and_caches(self):
        load = "global_load_b32 v0, v[2:3], off"
        found = differences(f"{load} scope:SCOPE_DEV; {load}; global_inv; global_inv", f"{load}; global_inv")
        lost = {
            "access: they have a global_load scope:SCOPE_DEV, in a probe",
            "access: they have more global_inv, in a probe",
        }
        self.assertEqual(found, lost)

    def test_waits(self):
        store, lost = (
            "global_store_b32 v[0:1], v2, off",
            "wait: we have more {} accesses in flight at s_barrier, in a probe",
        )
        for gpu, wait, counter in (
            ("gfx942", "s_waitcnt vmcnt({})", "load"),
            ("gfx1100", "s_waitcnt_vscnt null, {}", "store"),
            ("gfx1250", "s_wait_storecnt_dscnt 0x{}00", "store"),
        ):
            strict, loose = (f"{store}; {store}; {wait.format(count)}; s_barrier" for count in (0, 1))
            self.assertEqual(differences(strict, loose, gpu), {lost.format(counter)})
            self.assertEqual(differences(loose, strict, gpu), set())
        self.assertEqual(differences("s_waitcnt vmcnt(0); s_barrier", "s_barrier", "gfx942"), set())

    def test_guards(self):
        first, second = "v_exp_f32_e32 v0, v1", "v_add_f32_e32 v2, v0, v0"
        for theirs, ours, amounts in (
            ("s_nop 2; ", "s_nop 0; ", "s_nop for 3 and we s_nop for 1"),
            ("v_nop; v_nop; ", "", "v_nop for 2 and we none"),
            ("s_waitcnt_depctr 0xfff; ", "s_wait_alu depctr_va_vdst(1); ", "va_vdst(0) and we va_vdst(1)"),
            ("s_wait_futurecnt 0x0; ", "", "s_wait_futurecnt(0) and we none"),
            ("v_mov_b32_e32 v9, v9; ", "", "idle copy for 1 and we none"),
        ):
            padded, bare = (f"v_mov_b32_e32 v1, v3; {first}; {guard}{second}" for guard in (theirs, ours))
            lost = f"guard: they have {amounts}, from v_exp_f32 to v_add_f32 that reads its result"
            self.assertEqual(differences(padded, bare), {lost})
            self.assertEqual(differences(bare, padded), set())

    def test_features(self):
        found = compare_features(["dpp", "new-bug"], ["dpp", "old-insts"])
        self.assertEqual(set(found), {"feature: only they have new-bug", "feature: only we have old-insts"})


class Accounts(unittest.TestCase):
    ENTRY = """[[account]]
verdict = "harmless"
why = "A reason."
producers = ["Triton 3.{8|9}.0"]
gpus = ["gfx11*"]
ours = [23]
differences = ["form: only we use v_*_f16 of a high half"]
"""

    def read(self, text):
        with tempfile.NamedTemporaryFile("w") as file:
            print(text, file=file, flush=True)
            return read_accounts(Path(file.name))

    def test_one_covers_only_what_it_names(self):
        (account,) = self.read(self.ENTRY)
        named = ["Triton 3.9.0", "gfx1100", 23, "form: only we use v_add_f16 of a high half"]
        self.assertTrue(account.covers(*named))
        others = ["Triton 3.9.01", "gfx1201", 22, "form: only we use v_add_f16 clamp_f16 of a high half"]
        for at, other in enumerate(others):
            self.assertFalse(account.covers(*named[:at], other, *named[at + 1 :]))

    def test_a_loose_one_is_refused(self):
        for old, new in (("3.{8|9}.0", "*"), ("harmless", "repaired"), ("harmless", "fine"), ("why", "because")):
            with self.assertRaisesRegex(ValueError, "account 1"):
                self.read(self.ENTRY.replace(old, new))


if __name__ == "__main__":
    unittest.main()
