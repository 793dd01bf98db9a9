"""Every kernel of the corpus gives stock's results, and accesses the same addresses."""

import json
import unittest

from execution import Launch, Reference, compile_stock
from toolchain import BUILD, EXPERT, PLUGIN, STRESS, complaint, in_parallel, llc

MANIFEST = json.loads((BUILD / "corpus/manifest.json").read_text())
# The deepest pipeline has four stages, and CoExec may add two more.
TRIPS = range(10) if STRESS else (0, 1, 2, 3, 7)
HALF = 0x3F000000


def launch(entry, trips):
    constants = entry["constants"]
    # The edges of the matrices cut through the tiles.
    values = {"M": 208, "N": 240, "K": trips * constants.get("BK", 0), "sm_scale": HALF, "eps": HALF}
    values["seq"] = trips * constants.get("BM" if entry["kernel"] == "attn_bwd_dkdv" else "BN")
    # A causal kernel's trips grow with its workgroup's number.
    group = (min(trips, 3), 1) if constants.get("CAUSAL") else (0, 0)
    if not entry["matrix_instructions"]:
        values["M"] = 4 * trips
    names = [name for name, kind in entry["signature"].items() if not kind.startswith("*")]
    stride = 2560
    values = tuple(values.get(name, stride) for name in names)
    threads = entry["num_warps"] * entry["wave_size"]
    return Launch(
        values, seed=trips, threads=threads, group=group, lds=entry["dynamic_lds_bytes"], buffer_bytes=1 << 23
    )


def check(entry, flags):
    source = (BUILD / "corpus" / entry["file"]).read_text()
    ours = llc(entry["arch"], PLUGIN + flags, source)
    if ours.returncode != 0:
        return complaint(ours)
    # The source of gemm assumes two trips or more.
    launches = [launch(entry, trips) for trips in TRIPS if trips >= 2 or entry["kernel"] != "gemm"]
    return Reference(compile_stock(entry["arch"], flags, source).stdout, launches).objection(ours.stdout)


class Corpus(unittest.TestCase):
    def test_each_agrees_with_stock(self):
        cases = [(entry, []) for entry in MANIFEST]
        cases += [
            (entry, EXPERT) for entry in MANIFEST if entry["arch"] == "gfx1250" and (STRESS or "tdm" in entry["name"])
        ]
        for (entry, flags), fault in zip(cases, in_parallel(lambda case: check(*case), cases), strict=True):
            with self.subTest(entry["file"], flags=flags):
                self.assertIsNone(fault)


if __name__ == "__main__":
    unittest.main()
