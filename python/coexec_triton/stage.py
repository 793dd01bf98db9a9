"""Our version of Triton's step from LLVM IR to assembly."""

import re
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from triton import knobs

from .producers import check_release, for_tritons_assembler, generator_flags, wants_tritons_generator
from .records import Record
from .toolchain import Toolchain, ToolError

Metadata = dict[str, Any]

MATRIX_INTRINSIC = re.compile(r"@llvm\.amdgcn\.(mfma|smfmac|wmma|swmmac)\.")


@dataclass(frozen=True)
class Stage:
    """Compiles a kernel both ways, returns the better assembly and records why in `metadata["coexec"]`."""

    tools: Toolchain
    only: re.Pattern[str]
    allow_newer: bool
    options: Any
    generate_stock: Callable[[str, Metadata], str]
    assemble: Callable[[str, Metadata], bytes]

    def __call__(self, ir: str, metadata: Metadata) -> str:
        stock = self.generate_stock(ir, metadata)
        record: Record = {"kept": "triton", "reason": self.reason_to_skip(ir, metadata["name"]), "failed": False}
        metadata["coexec"] = record
        if record["reason"]:
            return stock
        try:
            return self.choose(ir, stock, metadata, record)
        except ToolError as error:
            record.update(reason=str(error), failed=True)
            return stock

    def reason_to_skip(self, ir: str, name: str) -> str | None:
        if not self.only.search(name):
            return "its name does not match `only`"
        if not MATRIX_INTRINSIC.search(ir):
            return "it has no matrix instructions"
        if re.search(r'"amdgpu-sched-strategy"="(?!coexec")', ir):
            return "it asks for another strategy"
        if wants_tritons_generator():
            return "a debugging knob needs Triton's code generator"
        return None

    def choose(self, ir: str, stock: str, metadata: Metadata, record: Record) -> str:
        """Judges code objects, since the two LLVMs may not read each other's assembly."""
        if not self.allow_newer:
            check_release()
        name, lds = metadata["name"], metadata["shared"]
        theirs = self.code_object(stock, metadata)
        old = self.tools.analyze(theirs, name, lds)
        if not old.cycles:
            record["reason"] = "it has no matrix loop"
            return stock
        limits = {"dynamic-lds": lds, "max-scratch": old.scratch_bytes, "min-waves": old.waves}
        flags = generator_flags(self.options) + [f"-coexec-{limit}={value}" for limit, value in limits.items()]
        ours, said = self.tools.generate(ir, flags)
        sys.stderr.write(said)
        ours = for_tritons_assembler(ours, stock)
        verdict = self.tools.judge(self.code_object(ours, metadata), theirs, name, lds)
        record.update(triton=asdict(old), coexec=asdict(verdict.ours.for_matrix_work_of(old)))
        if verdict.objection:
            record["reason"] = verdict.objection
            return stock
        record.update(kept="coexec", reason="its matrix loops are faster")
        if knobs.amd.dump_amdgcn:
            print(f"// CoExec replaced the assembly above with this:\n{ours}")
        return ours

    def code_object(self, assembly: str, metadata: Metadata) -> bytes:
        try:
            return self.assemble(assembly, dict(metadata))
        except RuntimeError as error:
            raise ToolError(f"Triton's assembler refused the code: {error}") from error
