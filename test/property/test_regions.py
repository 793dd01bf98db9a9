"""Random regions go through the scheduler, the checker and the machine verifier, at both stages."""

import re
import unittest

import random_regions
from toolchain import STRESS, UNGUARDED, complaint, in_parallel, llc

FROM_MIR = ["-x=mir", "-start-before=twoaddressinstruction", "-enable-misched=0", "-test-split"]
FROM_MIR += ["-join-liveintervals=0", "-coexec-effort=fast"]
# LLVM hoists these writes of EXEC out of their loops, and the proof rightly objects.
FROM_MIR += ["-test-allow-unproven"]
FUNCTIONS, PER_RUN = (2200, 20) if STRESS else (40, 10)


def run(first):
    gpu = ("gfx950", "gfx1250")[first // PER_RUN % 2]
    return gpu, first, llc(gpu, UNGUARDED + FROM_MIR, random_regions.module(gpu, range(first, first + PER_RUN)))


class RandomRegions(unittest.TestCase):
    def test_every_order_passes(self):
        searched = reordered = 0
        for gpu, first, result in in_parallel(run, range(0, FUNCTIONS, PER_RUN)):
            self.assertEqual((result.returncode, complaint(result)), (0, ""), f"{gpu}, seeds from {first}")
            reordered += len(re.findall(": ordering ", result.stderr))
            searched += len(re.findall(": ordering |no order that we found", result.stderr))
        print(f"{searched} regions searched, {reordered} reordered")
        self.assertGreater(searched, FUNCTIONS * random_regions.BLOCKS * 1.8)
        self.assertGreater(reordered, searched / 3)


if __name__ == "__main__":
    unittest.main()
