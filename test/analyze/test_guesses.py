"""A figure that rests on a guess says so, and a launch that Triton has stored is not guessed."""

import json
import re
import tempfile
import unittest
from pathlib import Path

from toolchain import analyze, llc

PRODUCT = "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], v[4:7]\n"
WORK = "v_add_f32 v9, v8, v8\n"
KERNEL = """
@tile = external addrspace(3) global [0 x i32]
define amdgpu_kernel void @k(i32 %x) "amdgpu-flat-work-group-size"="SIZES" {
  store volatile i32 %x, ptr addrspace(3) @tile
  ret void
}
"""
STORED = {"name": "k", "arch": "gfx942", "shared": 40000, "num_warps": 8, "warp_size": 64}


def kernels(*arguments, text=None):
    result = analyze("--json", "--mcpu=gfx942", *arguments, text=text)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["kernels"]


def skipped(work, branch="s_cbranch_execz", name="skip"):
    return f"{branch} {name}\n{work}{name}:\n"


class Odds(unittest.TestCase):
    def loop(self, body, *flags):
        return kernels(*flags, text=f"again:\n{body}{PRODUCT * 8}s_cbranch_vccnz again\n")[0]["loops"][0]

    def test_the_caveat_has_the_figure_that_other_odds_give(self):
        for branch in ("s_cbranch_execz", "s_cbranch_scc0"):
            with self.subTest(branch):
                body = skipped(WORK * 40, branch)
                (caveat,) = self.loop(body)["caveats"]
                told = self.loop(body, "--taken=2=1")
                self.assertIn(f"the branch at line 2 always jumped, it would take {told['cycles']:.1f} cycles", caveat)
                self.assertEqual(told["caveats"], [])

    def test_small_guesses_add_up(self):
        body = "".join(skipped(WORK * 8, name=f"skip{n}") for n in range(16))
        self.assertIn("if 16 branches, such as that at line 2, all took", self.loop(body)["caveats"][0])

    def test_there_is_none_where_odds_are_known_or_do_not_matter(self):
        known = "s_cmp_eq_u32 1, 0\n" + skipped(WORK * 40, "s_cbranch_scc1")
        for body in (known, skipped(WORK), skipped(PRODUCT * 8)):
            self.assertEqual(self.loop(body)["caveats"], [])

    def test_every_view_has_it_for_a_kernel_with_no_loop(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        code = folder / "k.s"
        code.write_text(f".type k,@function\nk:\n{skipped(WORK * 80)}{PRODUCT * 8}s_endpgm\n")
        self.assertIn("guessed odds", kernels(code)[0]["whole"]["caveats"][0])
        for files in ([code], [code, code]):
            self.assertEqual(analyze("--mcpu=gfx942", *files).stdout.count("guessed odds"), len(files))


class Launch(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def compile(self, name, sizes="1,1024"):
        flags = [f"-filetype={'asm' if name.endswith('.amdgcn') else 'obj'}", f"-o={self.folder / name}"]
        self.assertEqual(llc("gfx942", flags, KERNEL.replace("SIZES", sizes)).stderr, "")
        return self.folder / name

    def test_a_block_size_that_matters(self):
        unbounded, bounded = self.compile("any.o"), self.compile("bounded.o", "1,256")
        (caveat,) = kernels(unbounded, "--lds=65536")[0]["caveats"]
        self.assertIn("block size is guessed, and others would put from 1 to 4 waves", caveat)
        for arguments in ([bounded], [unbounded, "--block-size=1024"], [unbounded, "--waves=4"]):
            self.assertEqual(kernels(*arguments, "--lds=65536")[0]["caveats"], [])
        self.assertRegex(kernels(bounded)[0]["caveats"][0], "LDS is dynamic.*--lds")

    def test_tritons_cache_has_the_launch(self):
        (self.folder / "k.json").write_text(json.dumps(STORED))
        for name in ("k.hsaco", "k.amdgcn"):
            (kernel,) = kernels(self.compile(name))
            self.assertEqual((kernel["lds_bytes"], kernel["waves"]), (40000, 2))
            self.assertRegex(
                " ".join(kernel["caveats"]), f"^the size of its LDS is from {re.escape(str(self.folder))}/k.json$"
            )
        (kernel,) = kernels(self.folder / "k.hsaco", "--lds=20000", "--block-size=256")
        self.assertEqual((kernel["lds_bytes"], kernel["waves"], kernel["caveats"]), (20000, 3, []))
        both = kernels(self.compile("saved.hsaco"), self.folder / "k.hsaco")
        self.assertEqual([kernel["lds_bytes"] for kernel in both], [40000, 40000])

    def test_any_other_json_is_passed_over(self):
        code = self.compile("k.hsaco")
        changes = [{"name": "other"}, {"arch": "gfx950"}, {"shared": -1}, {"shared": "many"}, {"num_warps": 1 << 40}]
        for text in ["{", "[]", *(json.dumps(STORED | change) for change in changes)]:
            with self.subTest(text):
                (self.folder / "k.json").write_text(text)
                self.assertEqual(kernels(code)[0]["lds_bytes"], 0)


if __name__ == "__main__":
    unittest.main()
