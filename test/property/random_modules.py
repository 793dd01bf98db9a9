"""Modules of seeded random kernels. The seed picks the family.

Usage: random_modules.py GPU SEED
"""

import sys

from paged_kernels import PagedKernel
from random_kernels import CALLEE, DEFINED_CALLEE, FIRST_PAGED, PRELUDE, Kernel


def module(gpu, seeds, selects_halves=True, executable=False):
    families = {seed: PagedKernel if seed >= FIRST_PAGED else Kernel for seed in seeds}
    kernels = "".join(families[seed](gpu, seed, selects_halves, executable).text() + "\n" for seed in seeds)
    return PRELUDE + (DEFINED_CALLEE if executable and "@callee(" in kernels else CALLEE) + kernels


if __name__ == "__main__":
    print(module(sys.argv[1], [int(sys.argv[2])]))
