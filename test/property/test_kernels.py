"""Random kernels go through llc with the verifier and a fatal checker, on every GPU and both selectors."""

import re
import unittest

import random_kernels
from toolchain import GPUS, PLUGIN, STRESS, UNGUARDED, complaint, in_parallel, llc

KERNELS = 2100 if STRESS else 96


def figures(result):
    return [int(re.search(rf"^; {name}: (\d+)", result.stdout, re.M)[1]) for name in ("ScratchSize", "Occupancy")]


def run(seed):
    """Returns what became of the kernel, or else what went wrong."""
    gpu = GPUS[seed % len(GPUS)]
    selector = ["-global-isel"] if seed // len(GPUS) % 4 == 0 else []
    source = random_kernels.module(gpu, [seed])
    stock = llc(gpu, ["-verify-machineinstrs", *selector], source)
    if stock.returncode != 0:
        return "stock fails"
    guarded = llc(gpu, PLUGIN + selector, source)
    for result in (guarded, llc(gpu, [*UNGUARDED, "-coexec-effort=fast", *selector], source)):
        if result.returncode != 0 or complaint(result) != complaint(stock):
            return f"{gpu} {selector} seed {seed}: {complaint(result)}"
    if "@callee(float %" not in source:
        (scratch, waves), (stock_scratch, stock_waves) = figures(guarded), figures(stock)
        if scratch > stock_scratch or waves < stock_waves:
            return f"{gpu} {selector} seed {seed}: {figures(guarded)} against stock's {figures(stock)}"
    return "reordered" if ": ordering " in guarded.stderr else "kept"


class RandomKernels(unittest.TestCase):
    def test_every_kernel_compiles_no_worse_than_stock(self):
        outcomes = in_parallel(run, range(KERNELS))
        counts = {name: outcomes.count(name) for name in ("reordered", "kept", "stock fails")}
        print(counts)
        self.assertEqual([outcome for outcome in outcomes if outcome not in counts], [])
        self.assertLess(counts["stock fails"], KERNELS / 21)
        self.assertGreater(counts["reordered"], KERNELS / 3)


if __name__ == "__main__":
    unittest.main()
