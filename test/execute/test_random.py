"""Random kernels give stock's results, and access the same addresses.

With COEXEC_STRESS set, it goes on until CoExec has changed 2,000 of them under LLVM 22, or 1,000 under LLVM 23.
"""

import itertools
import re
import unittest
from collections import Counter

from execution import EAGER, CannotExecute
from random_builds import FIRST_SEEDS, RandomKernel
from toolchain import GPUS, LLVM_MAJOR, PLUGIN, STRESS, complaint, in_parallel

WANTED = (2000 if LLVM_MAJOR == 22 else 1000) if STRESS else 60
# Each LLVM gets kernels of its own.
FIRST = 0 if LLVM_MAJOR == 22 else 4800
BATCH = 24
CHANGED, FORCED, REFUSED = "changed", "changed only without the guard", "stock fails"


def run(seed):
    """Returns what became of the kernel, or else what went wrong."""
    kernel = RandomKernel(seed)
    stock = kernel.compile_stock()
    if stock.returncode != 0:
        return REFUSED
    try:
        reference = kernel.reference(stock.stdout)
    except CannotExecute as error:
        return f"{kernel}: {error}"
    for plugin, outcome in ((PLUGIN, CHANGED), (EAGER, FORCED)):
        ours = kernel.compile(plugin)
        if ours.returncode != 0:
            return f"{kernel}: {complaint(ours)}"
        if ours.stdout != stock.stdout and (fault := reference.objection(ours.stdout, keeps_waits=plugin != EAGER)):
            return f"{kernel}, {outcome}: {fault}"
        # A repair alone also changes the code, but does not count.
        if plugin == PLUGIN and ours.stdout != stock.stdout and re.search("chose (pre|post)-RA", ours.stderr):
            return CHANGED
    return FORCED


class RandomKernels(unittest.TestCase):
    def test_each_agrees_with_stock(self):
        counts, changed, faults = Counter(), Counter(), []
        for start in itertools.count(FIRST, BATCH):
            seeds = [first + seed for first in FIRST_SEEDS for seed in range(start, start + BATCH)]
            for seed, outcome in zip(seeds, in_parallel(run, seeds), strict=True):
                if outcome in (CHANGED, FORCED, REFUSED):
                    counts[outcome] += 1
                else:
                    faults.append(outcome)
                    print(outcome, flush=True)
                changed[GPUS[seed % len(GPUS)]] += outcome == CHANGED
            if counts[CHANGED] >= WANTED or counts.total() + len(faults) > 4 * WANTED:
                break
        print(f"LLVM {LLVM_MAJOR}: {dict(counts)}, {len(faults)} faults; changed by GPU: {dict(changed)}")
        self.assertFalse(faults, "\n".join(faults))
        self.assertGreaterEqual(counts[CHANGED], WANTED)
        # RDNA has little to gain, so most of its kernels change only without the guard.
        self.assertGreater(min(changed.values()), WANTED / 50)
        self.assertLess(counts[REFUSED], counts.total() / 21)


if __name__ == "__main__":
    unittest.main()
