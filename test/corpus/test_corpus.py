"""Every corpus kernel passes the verifier and the checker, and needs no more than stock does."""

import json
import re
import unittest

from toolchain import BUILD, LLVM_MAJOR, PLUGIN, complaint, in_parallel, llc

MANIFEST = json.loads((BUILD / "corpus/manifest.json").read_text())


def compile_both(entry):
    source = (BUILD / "corpus" / entry["file"]).read_text()
    return llc(entry["arch"], [], source), llc(entry["arch"], PLUGIN, source)


def figure(result, name):
    return int(re.search(rf"^; {name}: (\d+)", result.stdout, re.M)[1])


class Corpus(unittest.TestCase):
    def test_no_kernel_is_worse_than_stock(self):
        self.assertEqual(len(MANIFEST), 64)
        # LLVM 23 renamed the tensor copies' intrinsics.
        entries = [entry for entry in MANIFEST if LLVM_MAJOR == 22 or "tdm" not in entry["name"]]
        for entry, (stock, ours) in zip(entries, in_parallel(compile_both, entries), strict=True):
            with self.subTest(entry["file"]):
                self.assertEqual((ours.returncode, complaint(ours)), (0, ""))
                self.assertLessEqual(figure(ours, "ScratchSize"), figure(stock, "ScratchSize"))
                waves_per_group = max(1, entry["num_warps"] // 4)
                groups, stock_groups = (figure(result, "Occupancy") // waves_per_group for result in (ours, stock))
                self.assertGreaterEqual(groups, stock_groups)
                if entry["matrix_instructions"] == 0:
                    self.assertEqual(ours.stdout, stock.stdout)
                else:
                    # The real compile came out as its trial did.
                    promised = re.search(r"chose .*scratch \d+ -> (\d+)", ours.stderr)
                    self.assertEqual(figure(ours, "ScratchSize"), int(promised[1]))


if __name__ == "__main__":
    unittest.main()
