"""Prints what CoExec did for production kernels. Of the checking half it gives only sums."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import geometric_mean, median

from corpus import print_table

from .capture import GPUS
from .outcomes import Outcome
from .projects import HALVES, TUNING

IMPROVED = 1.05  # Less is within the model's error.
SUMMARY = ["Kernels", "Gain", "Median", "Ours kept", "Improved", "Worst", "Mended", "Plan dropped", "Fell back", "Time"]


def summary(outcomes: Sequence[Outcome]) -> list[str]:
    gains, count = [outcome.gain for outcome in outcomes], len(outcomes)
    return [
        str(count),
        f"{geometric_mean(gains):.3f}",
        f"{median(gains):.3f}",
        f"{sum(outcome.kept for outcome in outcomes) / count:.0%}",
        f"{sum(gain >= IMPROVED for gain in gains) / count:.0%}",
        f"{min(gains):.2f}",
        str(sum(outcome.mended for outcome in outcomes)),
        str(sum(outcome.dropped_plan for outcome in outcomes)),
        str(sum(outcome.failed for outcome in outcomes)),
        f"{median(1 + outcome.seconds / outcome.kernel.launch['seconds'] for outcome in outcomes):.1f}",
    ]


def grouped(outcomes: Sequence[Outcome], key: Callable[[Outcome], str]) -> dict[str, list[Outcome]]:
    return {name: [outcome for outcome in outcomes if key(outcome) == name] for name in map(key, outcomes)}


def cause_rows(halves: dict[str, list[Outcome]]) -> list[list[str]]:
    shares = [Counter[str]() for _ in halves]
    for share, outcomes in zip(shares, halves.values(), strict=True):
        for outcome in outcomes:
            share.update({cause: part / len(outcomes) for cause, part in outcome.lost.items()})
    total = sum(shares, Counter[str]())
    rows = [[f"`{cause}`", *(f"{share[cause]:.1%}" for share in shares)] for cause, _ in total.most_common()]
    return [*rows, ["All", *(f"{share.total():.1%}" for share in shares)]]


def kernel_row(outcome: Outcome) -> list[str]:
    causes = ", ".join(f"{cause} {share:.0%}" for cause, share in Counter(outcome.lost).most_common(3))
    reason = outcome.reason.partition("\n")[0].replace("|", "\\|")
    return [outcome.kernel.name, f"{outcome.gain:.2f}", str(outcome.waves), causes, f"{outcome.seconds:.1f}", reason]


def print_report(outcomes: Sequence[Outcome], with_kernels: bool) -> None:
    by_half = grouped(outcomes, lambda outcome: outcome.kernel.project.half)
    halves = {half: by_half[half] for half in HALVES if half in by_half}
    print("Gains are modelled, of the whole kernel, and 1 where the compiler's own code is kept.")
    print(f"Improved is a gain of {IMPROVED} or more. Ours is kept at any speed where it mends a violation.")
    print("A plan is dropped if it is faster but not proven, and a kernel falls back if our code cannot be made.")
    print("Time is measured: the median CPU time of a compile, as a multiple of that without CoExec.\n")
    print_table(["Half", *SUMMARY], [[half, *summary(members)] for half, members in halves.items()])
    for half, members in halves.items():
        groups = grouped(members, lambda outcome: outcome.kernel.project.requirement)
        groups |= grouped(sorted(members, key=lambda one: GPUS.index(one.kernel.gpu)), lambda one: one.kernel.gpu)
        groups |= grouped(members, lambda outcome: "HIP" if outcome.kernel.is_hip else "Triton")
        print()
        print_table([f"The {half} half", *SUMMARY], [[name, *summary(group)] for name, group in groups.items()])
    print(
        "\nCycles in which the matrix unit still idles, as a mean share of the whole kernel's, under typical memory.\n"
    )
    print_table(["Cause", *halves], cause_rows(halves))
    if with_kernels and TUNING in halves:
        print()
        print_table(
            ["Kernel", "Gain", "Waves", "Largest causes", "Seconds", "Verdict"], map(kernel_row, halves[TUNING])
        )
