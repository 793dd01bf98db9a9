"""Prints what CoExec did for production kernels, from the records that it leaves in Triton's metadata."""

from dataclasses import dataclass
from statistics import geometric_mean, median
from typing import Any

from compiling import MAIN_GPUS
from corpus import print_table

COLUMNS = {
    "Kernel cycles": "{kernel_cycles:.0f}",
    "Matrix unit busy in loops": "{matrix_efficiency:.0%}",
    "Registers": "{vector_registers}",
    "Scratch": "{scratch_bytes}",
    "Waves": "{waves}",
}


@dataclass(frozen=True)
class Outcome:
    name: str
    project: str
    gpu: str
    record: dict[str, Any]

    @property
    def is_ours(self) -> bool:
        return bool(self.record["kept"] == "coexec")

    @property
    def fell_back(self) -> bool:
        return bool(self.record["failed"])

    @property
    def counts(self) -> bool:
        """A kernel is left out of the means only if it is known to have no matrix work."""
        return bool(self.record["reason"] != "it has no matrix instructions")

    @property
    def gain(self) -> float:
        return float(self.is_ours and self.record["gain"] or 1)


def kernel_row(outcome: Outcome) -> list[str]:
    builds = [outcome.record[side] for side in ("triton", "coexec") if side in outcome.record]
    figures = [" → ".join(form.format(**build) for build in builds) or "-" for form in COLUMNS.values()]
    reason = outcome.record["reason"].partition("\n")[0].replace("|", "\\|")
    kept = "coexec" if outcome.is_ours else f"triton: {reason}"
    return [outcome.name, *figures, f"{outcome.gain:.2f}" if outcome.counts else "no matrix work", kept]


def summary_row(title: str, outcomes: list[Outcome]) -> list[str]:
    gains = [outcome.gain for outcome in outcomes]
    counts = (len(outcomes), sum(o.is_ours for o in outcomes), sum(o.fell_back for o in outcomes))
    return [title, *map(str, counts), f"{geometric_mean(gains):.2f}", f"{median(gains):.2f}"]


def print_report(outcomes: list[Outcome]) -> None:
    print("All figures are modelled. Each cell is Triton's and then ours.\n")
    print_table(["Kernel", *COLUMNS, "Gain", "Kept"], [kernel_row(outcome) for outcome in outcomes])
    counted = [outcome for outcome in outcomes if outcome.counts]
    groups = {"All": counted}
    groups |= {project: [o for o in counted if o.project == project] for project in (o.project for o in counted)}
    groups |= {gpu: [o for o in counted if o.gpu == gpu] for gpu in MAIN_GPUS}
    print("\nThe modelled gain of the whole kernel, which is 1 where Triton's code is kept.")
    print("A kernel fell back if our code could not be made.\n")
    header = ["Kernels", "With matrix work", "Ours kept", "Fell back", "Geometric mean", "Median"]
    print_table(header, [summary_row(title, group) for title, group in groups.items() if group])
