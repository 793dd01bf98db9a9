"""A library of many kernels takes the memory of a few, and gives a page of bounded size."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from toolchain import BUILD, LLVM, MEMORY_CAP, SANITIZER, analyze

PRODUCT = "v_mfma_f32_16x16x16_f16 a[0:3], v[4:5], v[6:7], a[0:3]\n"
STEP = "ds_read_b64 v[4:5], v0\ns_waitcnt lgkmcnt(0)\nv_add_f32 v1, 1.0, v1\n"
FEW, MANY = 180, 450


def function(name, body):
    return f".type {name},@function\n{name}:\n{body}s_cbranch_scc1 {name}\ns_endpgm\n"


class Library(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.few, cls.many = map(cls.library, (FEW, MANY))

    @classmethod
    def library(cls, count):
        """Only its last kernel has matrix work, and only that one a violation."""
        text = "".join(function(f"k{n}", STEP * 100) for n in range(count - 1))
        text += function("last", f"ds_read_b64 v[4:5], v0\n{PRODUCT}")
        path = cls.folder / f"{count}.o"
        command = [LLVM / "llvm-mc", "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj", f"-o={path}"]
        subprocess.run(command, input=text, text=True, check=True)
        return path

    def peak_kibibytes(self, *arguments):
        command = [*MEMORY_CAP, BUILD / "bin/coexec-analyze", *arguments]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
        self.assertEqual(os.waitstatus_to_exitcode(status), 2 if "--verify" in arguments else 0)
        return usage.ru_maxrss

    @unittest.skipIf(SANITIZER, "a sanitizer holds on to what is freed")
    def test_memory_does_not_grow_with_the_kernels(self):
        for flags in (["--verify", "--json"], ["--waves=1", "--json", "--html=/dev/null", "--trace=/dev/null"]):
            few, many = (self.peak_kibibytes(*flags, library) for library in (self.few, self.many))
            self.assertLess(many - few, 20_000)

    def test_the_text_has_every_kernel_and_the_page_those_that_matter(self):
        page = self.folder / "page.html"
        summary = analyze("--waves=2", f"--html={page}", self.many).stdout
        self.assertEqual(len(re.findall(r"^\w+ on gfx942", summary, re.M)), MANY)
        self.assertTrue(summary.endswith(analyze("--waves=2", "--kernel=last", self.many).stdout))
        self.assertLess(page.stat().st_size, 17 << 20)
        (build,) = json.loads(re.search(r'type="application/json">(.*)</script>', page.read_text())[1])
        self.assertEqual((build["count"], build["kernels"][0]["name"]), (MANY, "last"))
        self.assertIn(len(build["kernels"]), range(50, MANY))


if __name__ == "__main__":
    unittest.main()
