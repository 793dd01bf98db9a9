"""Our version of Triton's step from LLVM IR to assembly."""

import json
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from triton import knobs

from .fusion import compare_fusion
from .messages import explain, say
from .producers import for_tritons_assembler, generator_flags, producer_flags, wants_tritons_generator
from .records import KEY_FIELD, Record, as_recorded
from .request import Request
from .toolchain import REMARK, PassingError, ToolError, run

Metadata = dict[str, Any]

TARGET_FLAGS = ("-O3", "-mtriple=amdgcn-amd-amdhsa", "-relocation-model=pic", "-trap-unreachable")
# The guard drops such a plan without timing it, so the verdict may only say that what is left is no faster.
SPILLING_PLAN = re.compile(rf"^{REMARK}.* rejected .*: it needs (\d+) bytes of scratch, against \d+$", re.M)
# The autotuner compiles configurations that need too much LDS, and drops them when they fail to load.
EXPECTED_WARNING = "no launch can have coexec-dynamic-lds="


@dataclass(frozen=True)
class Stage:
    """Returns the assembly that coexec-llc prefers, and records why in `metadata["coexec"]`."""

    request: Request
    options: Any
    constants: Record
    generate_stock: Callable[..., str]
    assemble: Callable[[str, Metadata], bytes]

    def __call__(self, *arguments: Any, **keywords: Any) -> str:
        assembly = self.generate_stock(*arguments, **keywords)
        metadata: Metadata = next((given for given in (*arguments, *keywords.values()) if isinstance(given, dict)), {})
        record: Record = {"kept": "triton", "reason": None, "failed": False, "mended": False, "violation": None}
        metadata["coexec"] = record
        record["constants"] = self.constants
        try:
            assembly = self.choose(arguments[0], assembly, metadata, record)
        except Exception as error:  # The program would work without us.
            record.update(kept="triton", reason=explain(error), failed=True)
            if isinstance(error, PassingError | OSError | MemoryError):
                return assembly
        if self.request.is_current():
            metadata[KEY_FIELD] = self.request.key
        return assembly

    def choose(self, ir: str, stock: str, metadata: Metadata, record: Record) -> str:
        if not self.request.only.search(metadata["name"]):
            record["reason"] = "its name does not match `only`"
            return stock
        if wants_tritons_generator():
            record["reason"] = "a debugging knob needs Triton's code generator"
            return stock
        with tempfile.TemporaryDirectory() as folder:
            rival = Path(folder, "triton.hsaco")
            rival.write_bytes(self.assemble(stock, dict(metadata)))
            try:
                report, ours = self.compete(ir, stock, rival, metadata, record)
            except Exception:  # It is no failure if there was nothing to gain.
                report = json.loads(run([self.request.generator, f"-rival={rival}", "-screen-only"])[0])
                record["violation"] = report["violation"] or None
                if report["worth_compiling"]:
                    raise
        record.update(reason=report["reason"], mended=report["mends"], violation=report["violation"] or None)
        for kernel in report["kernels"]:
            if kernel["name"] == metadata["name"] and "ours" in kernel:
                record.update(triton=as_recorded(kernel["theirs"]), coexec=as_recorded(kernel["ours"]))
                record["gain"] = kernel["verdict"].get("gain")
        if not report["takes_ours"]:
            return stock
        if knobs.amd.dump_amdgcn:
            print(f"// CoExec replaced the assembly above with this:\n{ours}")
        record.update(kept="coexec", fusion=compare_fusion(ours, stock))
        return ours

    def compete(
        self, ir: str, stock: str, rival: Path, metadata: Metadata, record: Record
    ) -> tuple[dict[str, Any], str]:
        """Returns the verdict and our assembly. What is judged is the code object that Triton makes of that."""
        source, exchange, ours = rival.with_name("kernel.ll"), rival.with_name("ours"), ""

        def assemble() -> None:
            nonlocal ours
            ours = for_tritons_assembler(exchange.read_text(), stock)
            try:
                exchange.write_bytes(self.assemble(ours, dict(metadata)))
            except RuntimeError as error:
                self.check_assembler(stock, metadata)
                raise ToolError(f"Triton's assembler refused the code: {error}") from error

        source.write_text(ir)
        # Under warp specialisation a kernel has more warps than the options say.
        block_size = metadata["num_warps"] * metadata["warp_size"]
        flags = [*TARGET_FLAGS, *generator_flags(self.options), *producer_flags(self.request.allow_newer)]
        flags += [f"-coexec-dynamic-lds={metadata['shared']}", f"-coexec-block-size={block_size}"]
        flags += [f"-rival={rival}", f"-assemble-through={exchange}", "-verdict=-", "-o", "/dev/null"]
        verdict, said = run([*self.request.command, *flags, "-pass-remarks-analysis=coexec", source], assemble)
        record["spilling_plans"] = sorted(map(int, SPILLING_PLAN.findall(said)))
        for line in said.splitlines(keepends=True):
            if not line.startswith(REMARK) and EXPECTED_WARNING not in line:
                say(line)
        return json.loads(verdict), ours

    def check_assembler(self, stock: str, metadata: Metadata) -> None:
        """It took Triton's own code before, so if it now refuses that too, the machine is at fault."""
        try:
            self.assemble(stock, dict(metadata))
        except RuntimeError as error:
            raise PassingError(f"Triton's assembler failed: {error}") from error
