"""What a user gets for a production kernel, by the judge's figures."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from auditing.cache import digest

from .capture import Captured
from .environment import once
from .product import Compiler, Installed

DROPPED_PLAN, MENDED = "a faster plan was dropped", "the verifier rejects the compiler's"


@dataclass(frozen=True)
class Outcome:
    kernel: Captured
    code: Path  # The object that would run. For Triton, its assembly is beside it.
    kept: bool  # Whether that is ours.
    failed: bool  # Whether ours could not be made.
    reason: str
    seconds: float  # Measured CPU time that CoExec adds.
    gain: float
    waves: int
    lost: dict[str, float]  # For each cause, the share of the whole kernel's cycles in which it idles the matrix unit.

    @property
    def dropped_plan(self) -> bool:
        return DROPPED_PLAN in self.reason

    @property
    def mended(self) -> bool:
        """Ours is then kept at any speed."""
        return self.kept and MENDED in self.reason


def whole_gain(kernel: Captured, code: Path, judge: Installed) -> float:
    """Over the rival, in the kernel's own launch, whichever CoExec chose the code."""
    launch = kernel.launch
    command = [str(judge.program("coexec-llc")), f"-rival={kernel.file('.hsaco')}", f"-built={code}"]
    command += [f"-coexec-dynamic-lds={launch['shared']}", f"-coexec-block-size={kernel.block_size}"]
    report = json.loads(subprocess.check_output([*command, kernel.file(".ll")]))
    judged = next(one for one in report["kernels"] if one["name"] == launch["name"])
    # The judge gives no gain if it cannot pair the loops.
    return float(judged["verdict"].get("gain") or judged["theirs"]["kernel_cycles"] / judged["ours"]["kernel_cycles"])


def figures(kernel: Captured, code: Path, kept: bool, judge: Installed) -> dict[str, Any]:
    flags = [f"--kernel={kernel.launch['name']}", f"--lds={kernel.lds}", f"--block-size={kernel.block_size}"]
    timed = json.loads(subprocess.check_output([judge.program("coexec-analyze"), "--json", *flags, code]))["kernels"][
        -1
    ]
    lost = {stall["cause"]: stall["cycles"] / timed["whole"]["cycles"] for stall in timed["whole"]["stalls"]}
    return {"kept": kept, "gain": whole_gain(kernel, code, judge) if kept else 1, "waves": timed["waves"], "lost": lost}


def outcome_of(kernel: Captured, compiler: Compiler, judge: Installed) -> Outcome:
    """Both steps are kept, by all that they depend on, so that a run can be resumed or judged again."""

    def build(folder: Path) -> None:
        (folder / "record.json").write_text(json.dumps(compiler.compile(kernel, folder / "code")))

    def assess(folder: Path) -> None:
        (folder / "figures.json").write_text(json.dumps(figures(kernel, code, record["kept"] == "coexec", judge)))

    key = digest(compiler.key, *(kernel.file(suffix).read_bytes() for suffix in (".ll", ".hsaco", ".json")))
    folder = once(compiler.folder / key[:16], build)
    code, record = folder / "code.hsaco", json.loads((folder / "record.json").read_text())
    judged = json.loads(
        (once(folder / digest(judge.key, Path(__file__).read_bytes())[:12], assess) / "figures.json").read_text()
    )
    return Outcome(kernel, code, failed=record["failed"], reason=record["reason"], seconds=record["seconds"], **judged)
