"""What coexec-analyze says of a kernel, and which of two builds is the better."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Figures:
    cycles: float  # Modelled, for one iteration of each matrix loop.
    matrix_efficiency: float
    vector_registers: int
    scratch_bytes: int
    waves: int
    hazards: int
    minimum_gain: float = 1.0  # By which another build has to beat this one. The analyser sets it.

    @classmethod
    def from_report(cls, report: dict[str, Any], name: str) -> "Figures":
        (kernel,) = (kernel for kernel in report["kernels"] if kernel["name"] == name)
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

    def objection(self, stock: "Figures") -> str | None:
        """Why this build should not replace Triton's."""
        if self.hazards > stock.hazards:
            return "it has more unpadded hazards"
        if self.scratch_bytes > stock.scratch_bytes:
            return "it spills more"
        if self.waves < stock.waves:
            return "it fits fewer waves"
        if self.matrix_efficiency <= stock.matrix_efficiency * stock.minimum_gain:
            return "its matrix loops are no faster"
        return None
