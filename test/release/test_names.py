"""The remarks and JSON of release 0.1.0 keep their names and types. test_interface.py has the tuner's."""

import json
import tempfile
import unittest
from pathlib import Path

from manual import MFMA, NAMES, STORED, report

WMMA = "v_wmma_f32_16x16x32_f16 v[16:23], v[0:7], v[8:15], v[16:23]\n"
SCALED = "v_mfma_scale_f32_16x16x128_f8f6f4 v[4:7], v[16:23], v[16:23], v[4:7], v8, v8\n"
# A pasted loop for each cause of idle cycles.
STALLS = {
    "memory_wait": MFMA + "global_load_dword v9, v8, s[0:1]\ns_waitcnt vmcnt(0)\n",
    "lds_wait": MFMA + "ds_read_b32 v9, v8\ns_waitcnt lgkmcnt(0)\n",
    "scalar_wait": MFMA + "s_load_dword s4, s[0:1], 0\ns_waitcnt lgkmcnt(0)\n",
    "barrier": MFMA + 4 * "s_barrier\n",
    "memory_queue": MFMA + 40 * "global_load_dwordx4 v[12:15], v8, s[0:1]\n",
    "lds_queue": MFMA + 40 * "ds_read_b128 v[12:15], v8\n",
    "hazard_padding": MFMA + "s_nop 15\n",
    "dependence": WMMA + 8 * "v_mul_f32 v30, v30, v30\n",
    "interlock": WMMA + "ds_load_b32 v30, v31\n",
    "branch": "again:\n" + MFMA + 4 * "s_add_u32 s0, s0, 1\n" + "s_cbranch_scc1 again\n",
    "vector": MFMA + 8 * "v_add_f32 v9, v8, v8\n",
    "transcendental": MFMA + 8 * "v_exp_f32 v9, v8\n",
    "packed_math": MFMA + 8 * "v_pk_mul_f32 v[10:11], v[8:9], v[8:9]\n",
    "copy": MFMA + 8 * "v_accvgpr_read_b32 v9, a0\n",
    "spill": MFMA + "scratch_load_dword v9, off, off\ns_waitcnt vmcnt(0)\n",
    "memory_issue": MFMA + 4 * "ds_write_b128 v8, v[12:15]\n",
    "scalar_issue": MFMA + 8 * "s_add_u32 s0, s0, 1\n",
    "matrix_issue": 4 * SCALED + 4 * MFMA + "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], v[4:7]\n",
}
# The changelog says why.
REMOVED = {"Analysis SourcesHeld Sources"}


class Names(unittest.TestCase):
    maxDiff = None

    def test_each_is_still_written(self):
        recorded = json.loads((STORED / "names.json").read_text())
        self.assertEqual(list(recorded), [find.__name__ for find in NAMES])
        for find in NAMES:
            with self.subTest(find.__name__), tempfile.TemporaryDirectory() as folder:
                self.assertEqual(sorted(set(recorded[find.__name__]) - REMOVED - find(Path(folder))), [])

    def test_each_cause_is_still_charged(self):
        for cause, loop in STALLS.items():
            with self.subTest(cause):
                gpu = "gfx1250" if WMMA in loop else "gfx950"
                stalls = report(f"--mcpu={gpu}", text=loop)["kernels"][0]["loops"][0]["stalls"]
                self.assertIn(cause, [stall["cause"] for stall in stalls])


if __name__ == "__main__":
    unittest.main()
