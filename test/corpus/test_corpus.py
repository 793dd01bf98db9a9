"""Every corpus kernel passes every check, is scheduled as its trial was, and needs no more than stock does.

After a change of speed, run this with COEXEC_RECORD=1 under each LLVM, and review the difference in cycles.json.
"""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from statistics import geometric_mean

from toolchain import BUILD, EXPERT, LLVM, LLVM_MAJOR, PLUGIN, analyze, complaint, in_parallel, llc

MANIFEST = json.loads((BUILD / "corpus/manifest.json").read_text())

# The geometric mean of modelled matrix efficiency, whichever LLVM makes the code. These are 1.40, 1.42 and 2.11 times
# that of stock LLVM 22, and about 2% under what the search gives there. It is deterministic.
LEAST_EFFICIENCY = {"gfx942": 0.753, "gfx950": 0.648, "gfx1250": 0.478}

# For each LLVM, the modelled cycles of each whole kernel.
RECORD = Path(__file__).with_name("cycles.json")
# Another patch release of LLVM may start the search from other code, and so end in another local optimum.
SLACK, SLACK_FOR_OTHER_RELEASE = 1.01, 1.15


def compile_with(flags, entry):
    return llc(entry["arch"], flags, (BUILD / "corpus" / entry["file"]).read_text())


def figure(result, name):
    return int(re.search(rf"^; {name}: (\d+)", result.stdout, re.M)[1])


def efficiency(result):
    """Under the analyser, which reads the emitted code and so does not rely on what the plugin says of itself."""
    (kernel,) = json.loads(analyze("--json", text=result.stdout).stdout)["kernels"]
    loops = [loop for loop in kernel["loops"] if loop["matrix_cycles"]]
    assert all(loop["trips"] for loop in loops), "the path from entry to exit misses a loop"
    return sum(loop["matrix_cycles"] for loop in loops) / sum(loop["cycles"] for loop in loops)


def whole_cycles(build):
    """Stock's and ours, for the same matrix work. Both have the repairs of errata, which are needed at any cost."""
    entry, _, ours = build
    stock = compile_with([PLUGIN[0], "-coexec-repair"], entry)
    with tempfile.NamedTemporaryFile("w", suffix=".s") as file:
        Path(file.name).write_text(stock.stdout)
        comparison = analyze(file.name, "-", text=ours.stdout).stdout
    return tuple(map(int, re.search(r"cycles of the whole kernel +(\d+) +(\d+)", comparison).groups()))


class Corpus(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        stock = in_parallel(lambda entry: compile_with([], entry), MANIFEST)
        ours = in_parallel(lambda entry: compile_with(PLUGIN, entry), MANIFEST)
        cls.builds = list(zip(MANIFEST, stock, ours, strict=True))

    def check_verifies(self, ours):
        self.assertEqual((ours.returncode, complaint(ours)), (0, ""))
        self.assertNotIn("the verifier rejects", ours.stderr)
        verified = analyze("--verify", text=ours.stdout)
        self.assertEqual(verified.returncode, 0, verified.stdout + verified.stderr)

    def test_every_kernel_verifies_and_needs_no_more_than_stock(self):
        self.assertEqual(len(MANIFEST), 64)
        for entry, stock, ours in self.builds:
            with self.subTest(entry["file"]):
                self.assertLessEqual(figure(ours, "ScratchSize"), figure(stock, "ScratchSize"))
                waves_per_group = max(1, entry["num_warps"] // 4)
                groups, stock_groups = (figure(result, "Occupancy") // waves_per_group for result in (ours, stock))
                self.assertGreaterEqual(groups, stock_groups)
                if entry["matrix_instructions"] == 0:
                    self.assertEqual(ours.stdout, stock.stdout)
                else:
                    # With fatal checks, code that differs from its trial's is an error.
                    self.check_verifies(ours)

    def test_expert_mode_verifies(self):
        entries = [entry for entry in MANIFEST if entry["arch"] == "gfx1250" and entry["matrix_instructions"]]
        for entry, ours in zip(entries, in_parallel(lambda e: compile_with(PLUGIN + EXPERT, e), entries), strict=True):
            with self.subTest(entry["file"]):
                self.assertIn("HW_REG_WAVE_SCHED_MODE", ours.stdout)
                self.check_verifies(ours)

    def test_each_kernel_keeps_its_cycles(self):
        builds = [build for build in self.builds if build[0]["matrix_instructions"]]
        cycles = dict(zip((entry["file"] for entry, *_ in builds), in_parallel(whole_cycles, builds), strict=True))
        version = subprocess.check_output([LLVM / "llc", "--version"], text=True)
        release = re.search(r"LLVM version ([\d.]+)", version)[1]
        records = json.loads(RECORD.read_text())
        if os.environ.get("COEXEC_RECORD"):
            records[str(LLVM_MAJOR)] = {
                "release": release,
                "cycles": {name: ours for name, (_, ours) in cycles.items()},
            }
            RECORD.write_text(json.dumps(records, indent=1, sort_keys=True) + "\n")
        record = records[str(LLVM_MAJOR)]
        slack = SLACK if release == record["release"] else SLACK_FOR_OTHER_RELEASE
        self.assertEqual(cycles.keys(), record["cycles"].keys())
        for name, (stock, ours) in cycles.items():
            with self.subTest(name):
                self.assertLessEqual(ours, stock)
                self.assertLessEqual(ours, slack * record["cycles"][name])

    def test_the_modelled_gain_holds(self):
        for gpu, least in LEAST_EFFICIENCY.items():
            builds = [build for build in self.builds if build[0]["arch"] == gpu and build[0]["matrix_instructions"]]
            stock, ours = (in_parallel(efficiency, [build[side] for build in builds]) for side in (1, 2))
            print(f"{gpu}: {geometric_mean(ours):.4f}, a gain of {geometric_mean(ours) / geometric_mean(stock):.3f}")
            with self.subTest(gpu):
                self.assertGreaterEqual(geometric_mean(ours), least)
            for (entry, *_), before, after in zip(builds, stock, ours, strict=True):
                with self.subTest(entry["file"]):
                    self.assertGreaterEqual(after / before, 0.98)


if __name__ == "__main__":
    unittest.main()
