"""What each transformation and tuned constant is worth: the kernels are compiled with it, and without."""

import json
import re
import resource
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from compiling import ROOT
from corpus import Kernel, print_table

HEADER = ["Change", "Kernels changed", "Loops", "Whole kernels", "Worst", "Best", "Compile time"]


@dataclass(frozen=True)
class Build:
    code: bytes
    seconds: float
    loops: float | None  # Matrix efficiency; None without a matrix loop.
    whole: float


def all_changes() -> list[str]:
    """Other seeds come first, since a change that moves the mean no more than they do has no price."""
    rows = re.findall(
        r"^HEURISTIC\(\w+, (\w+),.* (\S+)\)$", (ROOT / "include/coexec/Schedule/Heuristics.def").read_text(), re.M
    )
    probes = [f"{re.sub(r'(?<!^)(?=[A-Z])', '_', name).lower()}={probe}" for name, probe in rows if name != "Seed"]
    sources = sorted((ROOT / "lib/Plugin/Transforms").rglob("*.cpp"))
    transforms = [name for path in sources for name in re.findall(r'\.Name = "([\w-]+)"', path.read_text())]
    return ["seed=1", "seed=2", "seed=3", *transforms, *probes]


def flags_for(change: str) -> list[str]:
    """A change lists transformations to skip, and constants as name=value."""
    parts = change.split(",") if change else []
    lists = {"heuristics": [p for p in parts if "=" in p], "skip-transforms": [p for p in parts if "=" not in p]}
    return [f"-coexec-{setting}={','.join(items)}" for setting, items in lists.items() if items]


def efficiency(timed: Sequence[dict[str, Any]]) -> float:
    """As the geometric mean over the memory conditions."""
    work = sum(part["matrix_cycles"] for part in timed) or 1  # The likeliest path may have none.
    return geometric_mean(
        work / sum(part["clocks_by_memory"][m] for part in timed) for m in timed[0]["clocks_by_memory"]
    )


def compile_kernel(programs: Path, kernel: Kernel, change: str = "", usual: Build | None = None) -> Build:
    flags = [f"-mcpu={kernel.gpu}", f"-coexec-dynamic-lds={kernel.lds}", *flags_for(change)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    command = [str(programs / "coexec-llc"), "-O3", "-amdgpu-sched-strategy=coexec", *flags, str(kernel.path), "-o=-"]
    code = subprocess.run(command, stdout=subprocess.PIPE).stdout or sys.exit(f"{kernel.name} did not compile")
    seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    if usual and code == usual.code:
        return Build(code, seconds, usual.loops, usual.whole)
    report = subprocess.check_output([programs / "coexec-analyze", "--json", f"--lds={kernel.lds}"], input=code)
    timed = json.loads(report)["kernels"][-1]  # Its callees come first.
    loops = [loop for loop in timed["loops"] + timed["nests"] if loop["outermost"] and loop["matrix_cycles"]]
    return Build(code, seconds, efficiency(loops) if loops else None, efficiency([timed["whole"]]))


def price_row(change: str, pairs: dict[Kernel, tuple[Build, Build]], names_kernels: bool) -> list[str]:
    loops = {kernel: new.loops / old.loops for kernel, (old, new) in pairs.items() if old.loops and new.loops}
    whole = {kernel: new.whole / old.whole for kernel, (old, new) in pairs.items()}
    gains = whole | loops
    extremes = [pick(gains, key=gains.__getitem__) for pick in (min, max)]
    time = sum(new.seconds for _, new in pairs.values()) / sum(old.seconds for old, _ in pairs.values())
    return [
        f"`{change}`",
        f"{sum(old.code != new.code for old, new in pairs.values())} of {len(pairs)}",
        *(f"{geometric_mean(ratios.values()) - 1:+.1%}" if ratios else "-" for ratios in (loops, whole)),
        *(f"{gains[k] - 1:+.0%} {k.name * names_kernels}".strip() if gains[k] != 1 else "-" for k in extremes),
        f"{time - 1:+.0%}",
    ]


def print_prices(programs: Path, kernels: Sequence[Kernel], changes: Sequence[str], names_kernels: bool = True) -> None:
    matrix = [kernel for kernel in kernels if re.search(r"amdgcn\.(s?mfma|s?wmma)", kernel.path.read_text())]
    usual = {kernel: compile_kernel(programs, kernel) for kernel in matrix}
    if not usual:
        sys.exit("none of these kernels has matrix work")
    print("How each change moves the modelled matrix efficiency, and the measured compile time.\n")
    print_table(
        HEADER,
        (
            price_row(
                change, {k: (old, compile_kernel(programs, k, change, old)) for k, old in usual.items()}, names_kernels
            )
            for change in changes or all_changes()
        ),
    )
