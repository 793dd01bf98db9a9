"""What coexec-analyze says of a code object, and whether coexec-cc would prefer it to another."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

ELF_ABI_VERSION = slice(8, 9)
ELF_FLAGS = slice(48, 52)
VERIFIER_FOUND_VIOLATION = 2


@dataclass(frozen=True)
class Loop:
    cycles: float  # Modelled, under typical memory.
    matrix_cycles: float
    clocks_by_memory: dict[str, float]


@dataclass(frozen=True)
class Code:
    loops: list[Loop]  # The outermost: those with matrix work and then the others, each in layout order.
    scratch: int
    waves: int
    minimum_gain: float  # A smaller gain over this code is within the model's noise.
    verified: bool
    elf_flags: bytes

    @property
    def efficiency(self) -> float:
        cycles = sum(loop.cycles for loop in self.loops if loop.matrix_cycles)
        return sum(loop.matrix_cycles for loop in self.loops) / cycles if cycles else 0.0


def read_code(analyser: Path, path: Path, lds: int) -> Code:
    kernel = json.loads(subprocess.check_output([analyser, "--json", f"--lds={lds}", path]))["kernels"][-1]
    loops = [loop for loop in kernel["loops"] + kernel["nests"] if loop["outermost"]]
    loops.sort(key=lambda loop: (not loop["matrix_cycles"], loop["start"]["offset"]))
    verifier = subprocess.run([analyser, "--verify", path], stdout=subprocess.DEVNULL)
    if verifier.returncode != VERIFIER_FOUND_VIOLATION:
        verifier.check_returncode()
    contents = path.read_bytes()
    return Code(
        loops=[Loop(loop["cycles"], loop["matrix_cycles"], loop["clocks_by_memory"]) for loop in loops],
        scratch=kernel["scratch_bytes"],
        waves=kernel["waves"],
        minimum_gain=kernel["minimum_gain"],
        verified=verifier.returncode == 0,
        elf_flags=contents[ELF_ABI_VERSION] + contents[ELF_FLAGS],
    )


def objection_to_loops(ours: Code, theirs: Code) -> str | None:
    if [bool(loop.matrix_cycles) for loop in ours.loops] != [bool(loop.matrix_cycles) for loop in theirs.loops]:
        return "other loops"
    before = after = 0.0
    for mine, other in zip(ours.loops, theirs.loops, strict=True):
        # Either may have unrolled, so they are compared for the same matrix work.
        scale = other.matrix_cycles / mine.matrix_cycles if mine.matrix_cycles else 1
        for memory, clocks in other.clocks_by_memory.items():
            if scale * mine.clocks_by_memory[memory] >= theirs.minimum_gain * clocks:
                return f"slower under {memory} memory"
        if mine.matrix_cycles:
            before += geometric_mean(other.clocks_by_memory.values())
            after += scale * geometric_mean(mine.clocks_by_memory.values())
    return None if before >= theirs.minimum_gain * after else "not clearly faster"


def objection(ours: Code, theirs: Code) -> str | None:
    """Why their code would be kept. This follows lib/Launch/Judge.cpp, but takes arguments and symbols for equal."""
    faults = {
        "other ELF flags": ours.elf_flags != theirs.elf_flags,
        "not verified": not ours.verified,
        "more scratch": ours.scratch > theirs.scratch,
        "fewer waves": ours.waves < theirs.waves,
    }
    return next((fault for fault, found in faults.items() if found), None) or objection_to_loops(ours, theirs)
