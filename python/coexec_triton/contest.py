"""Has coexec-llc compile a kernel, and judge the code object that Triton makes of that against Triton's own."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .fusion import compare_fusion
from .messages import say
from .producers import for_tritons_assembler
from .records import Record, as_recorded
from .request import Request
from .toolchain import REMARK, PassingError, ToolError, run

# The guard drops such a plan without timing it, so the verdict may only say that what is left is no faster.
SPILLING_PLAN = re.compile(rf"^{REMARK}.* rejected .*: it needs (\d+) bytes of scratch, against \d+$", re.M)
# The autotuner compiles configurations that need too much LDS, and drops them when they fail to load.
EXPECTED_WARNING = "no launch can have coexec-dynamic-lds="


@dataclass
class Build:
    """Ours. The record says whether it may be taken, and the code is empty if there was nothing to compile."""

    record: Record
    assembly: str = ""
    code: bytes = b""


@dataclass(frozen=True)
class Contest:
    request: Request
    name: str
    ir: str
    stock: str  # Triton's assembly.
    rival: Path  # Its code object, in a folder that we may write to.
    assemble: Callable[[str], bytes]

    def screen(self) -> dict[str, Any]:
        """What Triton's code alone shows."""
        return dict(json.loads(run([self.request.generator, f"-rival={self.rival}", "-screen-only"])[0]))

    def compete(self, flags: Sequence[str]) -> Build:
        source, exchange = self.rival.with_name("kernel.ll"), self.rival.with_name("ours")
        ours = Build({})

        def assemble() -> None:
            ours.assembly = for_tritons_assembler(exchange.read_text(), self.stock)
            try:
                ours.code = self.assemble(ours.assembly)
            except RuntimeError as error:
                self.check_assembler()
                raise ToolError(f"Triton's assembler refused the code: {error}") from error
            exchange.write_bytes(ours.code)

        source.write_text(self.ir)
        command = [*self.request.command, *flags, f"-rival={self.rival}", f"-assemble-through={exchange}"]
        command += ["-verdict=-", "-o", "/dev/null", "-pass-remarks-analysis=coexec", source]
        verdict, said = run(command, assemble)
        for line in said.splitlines(keepends=True):
            if not line.startswith(REMARK) and EXPECTED_WARNING not in line:
                say(line)
        ours.record = self.record_of(json.loads(verdict), ours.assembly)
        ours.record["spilling_plans"] = sorted(map(int, SPILLING_PLAN.findall(said)))
        return ours

    def record_of(self, report: dict[str, Any], ours: str) -> Record:
        record = {"kept": "triton", "reason": report["reason"], "mended": report["mends"]}
        record["violation"] = report["violation"] or None
        for kernel in report["kernels"]:
            if kernel["name"] == self.name and "ours" in kernel:
                record.update(triton=as_recorded(kernel["theirs"]), coexec=as_recorded(kernel["ours"]))
                record["gain"] = kernel["verdict"].get("gain")
        if report["takes_ours"]:
            record.update(kept="coexec", fusion=compare_fusion(ours, self.stock))
        return record

    def check_assembler(self) -> None:
        """It took Triton's own code before, so if it now refuses that too, the machine is at fault."""
        try:
            self.assemble(self.stock)
        except RuntimeError as error:
            raise PassingError(f"Triton's assembler failed: {error}") from error
