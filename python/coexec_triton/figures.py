"""What coexec-analyze says of two builds of a kernel."""

from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Figures:
    cycles: float  # Modelled, for one iteration of each matrix loop.
    matrix_efficiency: float
    vector_registers: int
    scratch_bytes: int
    waves: int
    hazards: int
    minimum_gain: float  # By which another build has to beat this one.

    @classmethod
    def from_report(cls, kernel: dict[str, Any]) -> "Figures":
        loops = [loop for loop in kernel["loops"] + kernel["nests"] if loop["outermost"] and loop["matrix_cycles"]]
        cycles = sum(loop["cycles"] for loop in loops)
        return cls(
            cycles=cycles,
            matrix_efficiency=sum(loop["matrix_cycles"] for loop in loops) / cycles if loops else 0.0,
            vector_registers=kernel["vector_registers"],
            scratch_bytes=kernel["scratch_bytes"],
            waves=kernel["waves"],
            hazards=len(kernel["hazards"]),
            minimum_gain=kernel["minimum_gain"],
        )

    def for_matrix_work_of(self, other: "Figures") -> "Figures":
        """One build may have written a loop out twice."""
        if not self.matrix_efficiency:
            return self
        return replace(self, cycles=other.cycles * other.matrix_efficiency / self.matrix_efficiency)


@dataclass(frozen=True)
class Verdict:
    ours: Figures
    objection: str | None  # Why ours may not replace Triton's.
    mended: str | None  # The violation in Triton's code for which ours replaces it, at any speed.
    cost: str | None  # How ours is then worse.
    violation: str | None  # One in the code that stays.
