"""The checker and the verifier catch every illegal change to the code of real and random kernels."""

import re
import unittest
from collections import Counter

import random_kernels
import random_modules
import random_regions
from test_regions import FROM_MIR
from toolchain import BUILD, GPUS, STRESS, UNGUARDED, complaint, in_parallel, llc

KINDS = {"lost", "doubled", "register", "scc", "vcc", "m0", "exec", "mode", "alias", "barrier", "wait"}
KINDS |= {"volatile", "priority", "hint", "assembly", "counted", "narrowed"}
KINDS |= {"cut", "carried", "iteration", "terminator", "refill"}
KINDS |= {"statement", "assembled", "side", "overtaken"}
# These are the verifier's, and change final code.
KINDS |= {"drain", "invalidation", "bank", "unlanded"}
MUTATE = [*UNGUARDED, f"-test-mutations={20 if STRESS else 2}"]


def jobs():
    fast = [*MUTATE, "-coexec-effort=fast", "-test-allow-unproven"]
    for path in sorted(BUILD.glob("corpus/*/*.ll" if STRESS else "corpus/*/attn_fwd.ll")):
        yield path.parent.name, fast, path.read_text()
    for gpu in GPUS:
        styled = range(random_kernels.FIRST_STYLED, random_kernels.FIRST_STYLED + 24)
        yield gpu, fast, random_modules.module(gpu, [*range(24), *styled])
        yield (
            gpu,
            fast,
            random_modules.module(gpu, range(random_kernels.FIRST_STREAMING, random_kernels.FIRST_STREAMING + 6)),
        )
    for gpu in ("gfx950", "gfx1250"):
        yield gpu, MUTATE + FROM_MIR, random_regions.module(gpu, range(2))


class Mutations(unittest.TestCase):
    def test_all_are_caught(self):
        verdicts = {"caught": Counter(), "missed": Counter()}
        for result in in_parallel(lambda job: llc(*job), jobs()):
            self.assertEqual(result.returncode, 0, complaint(result))
            for verdict, kind in re.findall(r"^(caught|missed) (\w+)$", result.stderr, re.M):
                verdicts[verdict][kind] += 1
        print(f"{verdicts['caught'].total()} caught: {dict(verdicts['caught'])}")
        self.assertEqual(verdicts["missed"], {})
        self.assertEqual(set(verdicts["caught"]), KINDS)
        self.assertGreaterEqual(verdicts["caught"].total(), 1000)


if __name__ == "__main__":
    unittest.main()
