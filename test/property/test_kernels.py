"""Random kernels go through llc with every check fatal, on every GPU and both selectors, and their code verifies."""

import math
import re
import unittest
from typing import ClassVar

import random_kernels
import random_modules
from toolchain import EXPERT, GPUS, LLVM_MAJOR, PLUGIN, STRESS, UNGUARDED, analyze, complaint, in_parallel, llc

KERNELS = 2100 if STRESS else 96
# In 1390, a load crosses a narrowed barrier that follows a whole one. 1601's blocks are placed by the order of their
# predecessors, which a trial's copy must keep.
# Restoring the source's order must not lift a barrier over its fence in 86, or a product over a write of MODE in 370.
SEEDS = sorted({*range(KERNELS), 86, 370, 1390, 1601})
STYLED = range(random_kernels.FIRST_STYLED, random_kernels.FIRST_STYLED + KERNELS)
# 21446 spills a register that only a dead copy reads.
STREAMING = sorted({*range(random_kernels.FIRST_STREAMING, random_kernels.FIRST_STREAMING + KERNELS), 21446})
PAGED = range(random_kernels.FIRST_PAGED, random_kernels.FIRST_PAGED + KERNELS)
# What the remarks say of each way in which production kernels are changed.
FREEDOMS = ("assembly statements", "only skips plain work", "without a branch", "unrolled ")
UNPROVEN = "not proven"
# Only the verifier knows this rule, so a plan can break it and be dropped, even one of LLVM's strategies.
LOST_CACHE_OPERATION = "that stock's code has between them"


def figures(result, gpu):
    """Scratch, and how many workgroups of 256 fit."""
    scratch, waves = (int(re.search(rf"^; {n}: (\d+)", result.stdout, re.M)[1]) for n in ("ScratchSize", "Occupancy"))
    # LLVM 22 does not know that gfx950 gives out its LDS in steps of 1,280 bytes.
    if gpu == "gfx950" and (lds := int(re.search(r"^; LDSByteSize: (\d+)", result.stdout, re.M)[1])):
        waves = min(waves, 128 // math.ceil(lds / 1280))
    return scratch, waves // (1 if gpu.startswith("gfx9") else 2)


def run(seed, remarks):
    """Returns what became of the kernel, or else what went wrong."""
    gpu = GPUS[seed % len(GPUS)]
    selector = ["-global-isel"] if seed // len(GPUS) % 4 == 0 else []
    # LLVM 23's GlobalISel cannot select the insertion of a half, or a buffer load of halves.
    source = random_modules.module(gpu, [seed], selects_halves=LLVM_MAJOR == 22 or not selector)
    if gpu.startswith("gfx12") and seed // len(GPUS) % 3 == 0:
        selector += EXPERT
    stock = llc(gpu, ["-verify-machineinstrs", *selector], source)
    if stock.returncode != 0:
        return "stock fails"
    guarded = llc(gpu, PLUGIN + selector, source)
    eager = llc(gpu, [*UNGUARDED, "-coexec-effort=fast", "-test-allow-unproven", *selector], source)
    for result in (guarded, eager):
        if result.returncode != 0 or complaint(result) != complaint(stock):
            return f"{gpu} {selector} seed {seed}: {complaint(result)}"
        remarks.append(result.stderr)
        if (verified := analyze("--verify", text=result.stdout)).returncode != 0:
            return f"{gpu} {selector} seed {seed}: {verified.stdout}{verified.stderr}"
    # A value may be too hard to follow, but an order that the proof objects to is our fault.
    if passed := re.search("not proven.* passes the source's.*", guarded.stderr + eager.stderr):
        return f"{gpu} {selector} seed {seed}: {passed[0]}"
    drops = re.findall("the verifier rejects.*", guarded.stderr)
    if unexpected := [reason for reason in drops if not reason.endswith(LOST_CACHE_OPERATION)]:
        return f"{gpu} {selector} seed {seed}: {unexpected[0]}"
    # With a callee, LLVM may leave the occupancy as an expression.
    if not re.search(r"call .* @callee\(", source) and "Occupancy: occupancy(" not in stock.stdout:
        ours, theirs = figures(guarded, gpu), figures(stock, gpu)
        if ours[0] > theirs[0] or ours[1] < theirs[1]:
            return f"{gpu} {selector} seed {seed}: {ours} against stock's {theirs}"
    if drops:
        return "a plan dropped"
    if "rotated by" in guarded.stderr:
        return "rotated"
    return "reordered" if ": ordering " in guarded.stderr else "kept"


class RandomKernels(unittest.TestCase):
    outcomes: ClassVar = []
    remarks: ClassVar = []

    @classmethod
    def tearDownClass(cls):
        """One family may drop a plan in 1% of its kernels, but all together only in half as many."""
        dropped = cls.outcomes.count("a plan dropped")
        assert dropped <= len(cls.outcomes) / 200, f"a plan was dropped in {dropped} of {len(cls.outcomes)} kernels"
        # With the guard, the proof sees only a plan that would win. Without it, it sees every kernel changed.
        tried = [said for said in cls.remarks if ": ordering " in said or UNPROVEN in said]
        unproven = sum(UNPROVEN in said for said in tried)
        print(f"{unproven} of {len(tried)} changed builds are not proven")
        assert unproven <= len(tried) / 50

    def compile_all(self, seeds):
        remarks = []
        outcomes = in_parallel(lambda seed: run(seed, remarks), seeds)
        self.outcomes.extend(outcomes)
        self.remarks.extend(remarks)
        counts = {
            name: outcomes.count(name) for name in ("rotated", "reordered", "kept", "a plan dropped", "stock fails")
        }
        print(counts)
        failures = [outcome for outcome in outcomes if outcome not in counts]
        self.assertFalse(failures, "\n".join(failures))
        self.assertLess(counts["stock fails"], KERNELS / 21)
        self.assertLess(counts["a plan dropped"], KERNELS / 100)
        return counts, remarks

    def test_kernels_with_assembly_guards_and_nests_compile_no_worse_than_stock(self):
        _, remarks = self.compile_all(STYLED)
        for freedom in FREEDOMS:
            self.assertGreater(sum(freedom in said for said in remarks), KERNELS / 24, freedom)

    def test_kernels_that_stream_from_memory_compile_no_worse_than_stock(self):
        _, remarks = self.compile_all(STREAMING)
        for change in ("software-pipelined", "instructions out of loops"):
            self.assertGreater(sum(change in said for said in remarks), KERNELS / 12, change)

    def test_kernels_that_load_through_tables_compile_no_worse_than_stock(self):
        _, remarks = self.compile_all(PAGED)
        for change in ("in 3 stages", "in 4 stages", "loads scalar, since", "values in AGPRs", "only skips plain work"):
            self.assertGreater(sum(change in said for said in remarks), KERNELS / 48, change)

    def test_every_kernel_compiles_no_worse_than_stock(self):
        counts, _ = self.compile_all(SEEDS)
        self.assertGreater(counts["reordered"] + counts["rotated"], KERNELS / 4)
        self.assertGreater(counts["rotated"], KERNELS / 24)


if __name__ == "__main__":
    unittest.main()
