"""The table of producers says what the audit found, and the audit's accounts name repairs that exist."""

import ctypes
import json
import subprocess
import sys
import unittest
from pathlib import Path

from toolchain import BUILD, LLVM

SCRIPTS = Path(__file__).resolve().parents[2] / "tools/scripts"
sys.path.insert(0, str(SCRIPTS))
from auditing.accounts import read_accounts  # noqa: E402
from auditing.differences import compare_features  # noqa: E402
from auditing.features import features_by_gpu  # noqa: E402

RECORD = json.loads((SCRIPTS / "auditing/record.json").read_text())
KERNEL = "define amdgpu_kernel void @k() {\n  ret void\n}\n"


def generator(*flags):
    return subprocess.run([BUILD / "bin/coexec-llc", *flags], input=KERNEL, capture_output=True, text=True)


class Record(unittest.TestCase):
    def test_the_table_has_exactly_the_gpus_that_passed(self):
        rows = (line.split("\t") for line in generator("-list-audited").stdout.splitlines())
        table = {(ours, name, revision, gpu) for ours, name, revision, gpus in rows for gpu in gpus.split()}
        passed = {
            (ours, name, entry["revision"], gpu)
            for ours, entries in RECORD.items()
            for name, entry in entries.items()
            for gpu in entry["gpus"].split()
        }
        self.assertTrue(passed)
        self.assertEqual(table, passed)

    def test_each_repair_exists(self):
        repairs = {account.repair for account in read_accounts()} - {""}
        self.assertIn("tensor-copies", repairs)
        for repair in repairs:
            self.assertEqual(
                generator("-mcpu=gfx942", "-coexec-repair", f"-coexec-skip-repairs={repair}").returncode, 0, repair
            )
        self.assertNotEqual(generator("-mcpu=gfx942", "-coexec-repair", "-coexec-skip-repairs=nothing").returncode, 0)

    @unittest.skipUnless((LLVM.parent / "lib/libLLVM.so").exists(), "our LLVM is not a shared library")
    def test_the_features_that_it_reads_from_a_library_are_the_ones_that_llvm_reports(self):
        library = LLVM.parent / "lib/libLLVM.so"
        ctypes.CDLL(str(library))
        read = features_by_gpu(library)
        reported = {gpu: names for gpu, *names in map(str.split, generator("-list-features").stdout.splitlines())}
        self.assertIn("mai-insts", reported["gfx942"])
        for gpu, names in reported.items():
            self.assertEqual(compare_features(read[gpu], names), {}, gpu)


if __name__ == "__main__":
    unittest.main()
