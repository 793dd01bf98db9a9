"""The proof holds for no miscompile that changes what a random kernel does."""

import re
import unittest
from collections import Counter

from execution import Verdict
from random_builds import FIRST_SEEDS, RandomKernel
from toolchain import BUILD, STRESS, complaint, in_parallel

KINDS = ("register", "copy", "spill", "access", "trips", "mask", "order", "block")
WANTED = 10_000 if STRESS else 120
KERNELS = 1100 if STRESS else 16  # Of each style.
# In 120 and 20270 a wrong register lies in the tuple that a copy claims to write. In 10309 and 10837 a skip is lost.
ONCE_MISSED = {120, 20270, 10309, 10837}
# Copy propagation ignores lanes. After a harmless move of a copy to a join, it would delete the other lanes' copy.
FLAGS = [
    f"-load={BUILD}/lib/libCoExecTestPlugin.so",
    "-coexec-effort=fast",
    "-test-allow-unproven",
    "-disable-copyprop",
]


def build(kernel, kind, *flags):
    # LLVM's own passes hang on some loops that a mistake has left without an exit.
    return kernel.compile([*FLAGS, f"-test-miscompile={kind}", *flags], under=["prlimit", "--cpu=10"])


def outcomes_of(seed):
    """Returns pairs of a kind of mistake and what came of it."""
    kernel = RandomKernel(seed)
    if seed // 6 % 2 == 1:  # So that it spills.
        kernel.source = re.sub(
            r'"amdgpu-waves-per-eu"="\d"', '"amdgpu-num-vgpr"="40" "amdgpu-num-sgpr"="28"', kernel.source
        )
    right = build(kernel, "none")
    if right.returncode != 0:
        return []
    if "not proven" in right.stderr:
        return [("none", "not proven")]
    reference = kernel.reference(right.stdout)
    outcomes = [("none", "proven")]
    for turn, kind in enumerate(KINDS):
        late = ["-test-miscompile-late"] if (seed + turn) % 5 == 0 else []
        wrong = build(kernel, kind, f"-test-miscompile-seed={seed}", *late)
        if wrong.returncode != 0 or "miscompiled" not in wrong.stderr:
            continue
        verdict, why = reference.compare(wrong.stdout, keeps_waits=False)
        if verdict in (Verdict.DIFFERENT, Verdict.TRAPS):
            missed = f"missed in {kernel} {late}: {why}; {complaint(wrong)}"
            outcomes.append((kind, "caught" if "not proven" in wrong.stderr else missed))
    return outcomes


class Proof(unittest.TestCase):
    def test_it_catches_each_miscompile_that_changes_a_result(self):
        seeds = sorted({first + seed for first in FIRST_SEEDS for seed in range(KERNELS)} | ONCE_MISSED)
        found = Counter(outcome for outcomes in in_parallel(outcomes_of, seeds) for outcome in outcomes)
        caught = {kind: found[kind, "caught"] for kind in KINDS}
        proven, unproven = found["none", "proven"], found["none", "not proven"]
        print(f"{sum(caught.values())} caught: {caught}; {proven} right builds proven, and {unproven} not")
        missed = [f"{kind} {outcome}" for kind, outcome in found if outcome.startswith("missed")]
        self.assertFalse(missed, "\n".join(missed))
        self.assertNotIn(0, caught.values())
        self.assertGreaterEqual(sum(caught.values()), WANTED)


if __name__ == "__main__":
    unittest.main()
