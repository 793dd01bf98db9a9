"""Vector work above the instruction that restores EXEC, which LLVM's allocator puts there by mistake."""

import unittest

from verifying import findings

WRONG, DOUBTFUL, RIGHT = (["mask"], []), ([], ["mask"]), ([], [])
NARROW = "s_and_saveexec_b64 s[6:7], vcc"
RESTORE = "s_or_b64 exec, exec, s[6:7]"
USE = "s_waitcnt vmcnt(0); v_add_u32 v9, v3, v3"
RELOAD = "scratch_load_dword v3, off, off offset:8"
SPILL = "scratch_store_dword off, v2, off offset:8"
WHOLE_WAVE = f"s_or_saveexec_b64 s[8:9], -1; {RELOAD}; s_mov_b64 exec, s[8:9]"


def join(top, before="", inside="v_add_u32 v1, 1, v1", restore=RESTORE, after=USE):
    return f"{before}; {NARROW}; s_cbranch_execz join; {inside}; join:; {top}; s_mov_b32 s9, 7; {restore}; {after}"


def loop(top, ending="s_cbranch_execnz again"):
    return f"again:; v_add_u32 v2, 1, v2; s_andn2_b64 exec, exec, s[6:7]; {ending}; {top}; {RESTORE}; {USE}"


CASES = {
    "a copy": (join("v_mov_b32 v3, v2"), WRONG),
    "a copy into an AGPR": (join("v_accvgpr_write_b32 a3, v2", after="v_accvgpr_read_b32 v4, a3"), WRONG),
    "a copy over a value that is done with": (
        join("v_mov_b32 v3, v2", before="v_add_u32 v3, v0, v0; v_add_u32 v4, v3, v0"), WRONG),
    "a spill": (join(SPILL), WRONG),
    "a spill through a buffer": (join("buffer_store_dword v2, off, s[0:3], 0 offset:8"), WRONG),
    "a reload": (join(RELOAD), WRONG),
    "a constant": (join("v_mov_b32 v3, 5"), WRONG),
    "before the other side": (join(SPILL, restore="s_andn2_saveexec_b64 s[6:7], s[6:7]"), WRONG),
    "before both sides": (join(SPILL, restore="s_or_saveexec_b64 s[6:7], s[6:7]"), WRONG),
    "after a whole-wave reload": (join(f"{WHOLE_WAVE}; {SPILL}"), WRONG),
    "where a loop falls out": (loop(SPILL), WRONG),
    "where a loop jumps out": (loop("v_mov_b32 v3, v2", "s_cbranch_execz out; s_branch again; out:"), WRONG),
    "with the conditional block out of line": (
        f"{NARROW}; s_cbranch_execnz side; join:; {SPILL}; {RESTORE}; s_endpgm; side:; v_mov_b32 v1, 0; s_branch join",
        WRONG),
    "the other lanes may still hold the value": (join("v_mov_b32 v3, v2", before="v_mov_b32 v2, v3"), DOUBTFUL),
    "the other lanes may have a default": (join("v_mov_b32 v3, 5", before="v_add_u32 v3, v0, v0"), DOUBTFUL),
    "the other lanes may have no value": (join(SPILL, inside="v_add_u32 v2, v0, v0"), DOUBTFUL),
    "arithmetic": (join("v_add_u32 v3, 1, v2"), DOUBTFUL),
    "below the restore": (join("", after=f"v_mov_b32 v3, v2; {SPILL}; {USE}"), RIGHT),
    "SGPRs in lanes": (join("v_writelane_b32 v3, s4, 0; v_readlane_b32 s6, v5, 1"), RIGHT),
    "a whole-wave reload": (join(WHOLE_WAVE), RIGHT),
    "a result that is not used later": (join("v_mov_b32 v3, v2", after=f"v_mov_b32 v3, 0; {USE}"), RIGHT),
    "a store that is meant for some lanes": (join("global_store_dword v0, v2, s[2:3]"), RIGHT),
    "the conditional block has no branch round it": (f"{NARROW}; v_mov_b32 v3, v2; {RESTORE}; {USE}", RIGHT),
    "the conditional block's tail": (join("", inside="v_mov_b32 v3, v2"), RIGHT),
}  # fmt: skip


class Joins(unittest.TestCase):
    def test_each_case(self):
        for name, (code, expected) in CASES.items():
            with self.subTest(name):
                self.assertEqual(findings("gfx942:xnack-", code), expected)

    def test_waves_of_32(self):
        for gpu in ("gfx1100", "gfx1201", "gfx1250"):
            for restore in ("s_or_b32 exec_lo, exec_lo, s6", "s_and_not1_saveexec_b32 s6, s6"):
                code = f"s_cbranch_execz join; v_mov_b32 v1, 0; join:; v_mov_b32 v3, v2; {restore}; v_mov_b32 v9, v3"
                self.assertEqual(findings(gpu, code), WRONG, gpu)


if __name__ == "__main__":
    unittest.main()
