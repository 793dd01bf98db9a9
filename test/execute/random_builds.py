"""Random kernels that can be executed, and how to launch them."""

import sys
from pathlib import Path

from execution import Launch, Reference, compile_stock
from toolchain import EXPERT, GPUS, LLVM_MAJOR, llc

sys.path.append(str(Path(__file__).parents[1] / "property"))
import random_kernels  # noqa: E402
import random_modules  # noqa: E402

FIRST_SEEDS = (0, random_kernels.FIRST_STYLED, random_kernels.FIRST_STREAMING, random_kernels.FIRST_PAGED)
# The values of %n. A loop runs at least once, and some kernels take a branch in its fourth, sixth or eighth trip.
TRIPS = (0, 1, 2, 3, 4, 5, 9)


class RandomKernel:
    """The seed also picks the GPU, the instruction selector and the scheduling mode."""

    def __init__(self, seed):
        self.seed, self.gpu, turn = seed, GPUS[seed % len(GPUS)], seed // len(GPUS)
        self.flags = ["-global-isel"] if turn % 4 == 0 else []
        self.source = random_modules.module(self.gpu, [seed], LLVM_MAJOR == 22 or not self.flags, executable=True)
        if self.gpu.startswith("gfx12") and turn % 3 == 0:
            self.flags += EXPERT
        self.launches = [Launch((trips,), seed + trips, undefined=(3,), limit=200_000) for trips in TRIPS]

    def __str__(self):
        return f"{self.gpu} {self.flags} seed {self.seed}"

    def compile(self, flags, under=()):
        return llc(self.gpu, [*flags, *self.flags], self.source, under)

    def compile_stock(self, *flags):
        """Stock is told of each write of SCC in assembly, without which its own code may be wrong."""
        return compile_stock(
            self.gpu, ["-verify-machineinstrs", *self.flags, *flags], self.source.replace('"=s,s"', '"=s,s,~{scc}"')
        )

    def reference(self, build):
        """Its compare() takes another build of this kernel."""
        return Reference(build, self.launches)
