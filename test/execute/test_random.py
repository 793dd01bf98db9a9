"""Random kernels give stock's results, and access the same addresses.

With COEXEC_STRESS set, it goes on until CoExec has changed 2,000 of them under LLVM 22, or 1,100 under LLVM 23.
"""

import itertools
import os
import re
import unittest
from collections import Counter
from pathlib import Path

from execution import EAGER, CannotExecute, Verdict
from random_builds import FIRST_SEEDS, RandomKernel
from toolchain import GPUS, LLVM_MAJOR, PLUGIN, STRESS, complaint, in_parallel

WANTED = (2000 if LLVM_MAJOR == 22 else 1100) if STRESS else 60
# Each LLVM gets kernels of its own.
FIRST = 0 if LLVM_MAJOR == 22 else 4800
BATCH = 24
# With RDNA's margin, the guard would keep stock's code for nearly all of its kernels.
GUARDED = [*PLUGIN, f"-coexec-model={Path(__file__).with_name('no-margins.json')}"]
CHANGED, FORCED, REFUSED = "changed", "changed only without the guard", "stock fails"
# LLVM's schedulers swap accesses that conflict only between lanes. CoExec restores their order.
SWAPPED = "only stock departs from the source's order"


def lacks_an_instruction(kernel, stock):
    """With a trap on gfx11, LLVM may leave a pseudo-instruction, which it prints as an empty line."""
    return "\n\t\n" in stock.stdout and kernel.compile_stock("-filetype=obj", "-o", os.devnull).returncode != 0


def only_stock_departs(kernel, stock, ours):
    source = kernel.reference(kernel.compile_stock("-enable-misched=false", "-enable-post-misched=false").stdout)
    verdicts = [source.compare(build.stdout, keeps_waits=False)[0] for build in (stock, ours)]
    return verdicts == [Verdict.DIFFERENT, Verdict.SAME]


def run(seed):
    """Returns what became of the kernel, or else what went wrong."""
    kernel = RandomKernel(seed)
    stock = kernel.compile_stock()
    if stock.returncode != 0 or lacks_an_instruction(kernel, stock):
        return REFUSED
    try:
        reference = kernel.reference(stock.stdout)
    except CannotExecute as error:
        return f"{kernel}: {error}"
    for plugin, outcome in ((GUARDED, CHANGED), (EAGER, FORCED)):
        ours = kernel.compile(plugin)
        if re.search(r"- instruction: .* = V_SWAP_B32", ours.stderr):
            # LLVM drops the flag of an undefined source when it forms a swap, and then rejects its own code.
            ours = kernel.compile([flag for flag in plugin if flag != "-verify-machineinstrs"])
        if ours.returncode != 0:
            return f"{kernel}: {complaint(ours)}"
        if ours.stdout == stock.stdout:
            continue
        if fault := reference.objection(ours.stdout, keeps_waits=plugin != EAGER):
            return SWAPPED if only_stock_departs(kernel, stock, ours) else f"{kernel}, {outcome}: {fault}"
        # A repair alone also changes the code, but does not count.
        if re.search("chose (pre|post)-RA", ours.stderr):
            return outcome
    return FORCED


class RandomKernels(unittest.TestCase):
    def test_a_sunk_copy_kills_no_live_register(self):
        self.assertIn(run(25463), (CHANGED, FORCED))

    def test_a_load_stays_ahead_of_the_next_trips_store_past_one_that_it_does_not_alias(self):
        self.assertIn(run(35053), (CHANGED, FORCED))

    def test_a_load_stays_behind_the_last_trips_fence_in_a_loop_that_copies_into_lds(self):
        self.assertIn(run(35328), (CHANGED, FORCED))

    def test_each_agrees_with_stock(self):
        counts, changed, faults = Counter(), Counter(), []
        for start in itertools.count(FIRST, BATCH):
            seeds = [first + seed for first in FIRST_SEEDS for seed in range(start, start + BATCH)]
            for seed, outcome in zip(seeds, in_parallel(run, seeds), strict=True):
                if outcome in (CHANGED, FORCED, REFUSED, SWAPPED):
                    counts[outcome] += 1
                else:
                    faults.append(outcome)
                    print(outcome, flush=True)
                changed[GPUS[seed % len(GPUS)]] += outcome == CHANGED
            if STRESS:
                print(dict(counts), flush=True)
            has_enough = counts[CHANGED] >= WANTED and min(changed.values()) > WANTED / 50
            if has_enough or counts.total() + len(faults) > 6 * WANTED:
                break
        print(f"LLVM {LLVM_MAJOR}: {dict(counts)}, {len(faults)} faults; changed by GPU: {dict(changed)}")
        self.assertFalse(faults, "\n".join(faults))
        self.assertGreaterEqual(counts[CHANGED], WANTED)
        # RDNA has little to gain, so most of its kernels change only without the guard.
        self.assertGreater(min(changed.values()), WANTED / 50)
        self.assertLess(counts[REFUSED], counts.total() / 21)
        self.assertLess(counts[SWAPPED], counts.total() / 100)


if __name__ == "__main__":
    unittest.main()
