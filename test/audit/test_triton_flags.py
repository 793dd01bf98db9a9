"""The Triton package reads each release's way of setting up its back end, and raises only ToolError for another."""

import importlib
import sys
import unittest
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))
from coexec_triton import ToolError  # noqa: E402

TRITON = {name: mock.Mock(__version__="3.99.0") for name in ("triton", "triton._C", "triton.backends.amd")}
with mock.patch.dict(sys.modules, TRITON):
    producers = importlib.import_module("coexec_triton.producers")


def flags(gpu, **back_end):
    with mock.patch.object(producers, "amd", SimpleNamespace(**back_end)):
        return producers.generator_flags(SimpleNamespace(arch=gpu, enable_fp_fusion=False, own=["unroll-threshold=1"]))


class Flags(unittest.TestCase):
    def test_register_halves_follow_the_release(self):
        for back_end, without in (({}, "gfx1100 gfx1201"), ({"disable_real_true16_feature": None}, "gfx1100")):
            found = [gpu for gpu in ("gfx942", "gfx1100", "gfx1201") if "-mattr=-real-true16" in flags(gpu, **back_end)]
            self.assertEqual(found, without.split())
        self.assertEqual(flags("gfx1100", compile_amdgpu=None), ["-mcpu=gfx1100"])

    def test_both_forms_of_its_own_flags(self):
        def by_name(arch):
            return ["amdgpu-anti-hints-for-va-vdst"] * arch.startswith("gfx")

        def by_options(options):
            return ["instcombine-simplify-vector-elts-depth=32"] * options.arch.startswith("gfx")

        for get in (by_name, by_options):
            self.assertEqual(flags("gfx942", get_llvm_flags=get), ["-mcpu=gfx942"])

    def test_anything_else_is_a_tool_error(self):
        with self.assertRaisesRegex(ToolError, "'unroll-threshold=1' is unknown"):
            flags("gfx942", get_llvm_flags=lambda options: options.own)
        with self.assertRaisesRegex(ToolError, "in an unknown way: TypeError"):
            flags("gfx942", get_llvm_flags=lambda options, more: [])


class Spelling(unittest.TestCase):
    def test_only_what_is_too_new_becomes_bytes(self):
        shared = "v_dual_mul_f32 v0, v2, v9 :: v_dual_mul_f32 v1, v3, v9"
        apart = "v_dual_mul_f32 v0, v2, v9 :: v_dual_mul_f32 v1, v3, v0"
        ours = f"\t{shared} ; encoding: [0x02,0x13]\n\t{apart} ; encoding: [0x02,0x01]\n"
        ours += "\ts_branch .L1   ; encoding: [A,A,0xa0,0xbf]\n     ;   fixup A - offset: 0\n.L1:\n"
        wanted = f"\t.byte 0x02,0x13 ; {shared}\n\t{apart}\n\ts_branch .L1\n.L1:\n"
        self.assertEqual(producers.for_tritons_assembler(ours, ""), wanted)


if __name__ == "__main__":
    unittest.main()
