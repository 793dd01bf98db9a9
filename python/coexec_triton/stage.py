"""Our version of Triton's step from LLVM IR to assembly."""

import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from triton import knobs

from .figures import Verdict
from .messages import explain, say
from .producers import for_tritons_assembler, generator_flags, producer_flags, wants_tritons_generator
from .records import KEY_FIELD, Record
from .request import Request
from .toolchain import PassingError, ToolError, error_for

Metadata = dict[str, Any]

MATRIX_INTRINSIC = re.compile(r"@llvm\.amdgcn\.(mfma|smfmac|wmma|swmmac)\.")


@dataclass(frozen=True)
class Stage:
    """Compiles a kernel both ways, returns the better assembly and records why in `metadata["coexec"]`."""

    request: Request
    options: Any
    generate_stock: Callable[..., str]
    assemble: Callable[[str, Metadata], bytes]

    def __call__(self, *arguments: Any, **keywords: Any) -> str:
        assembly = self.generate_stock(*arguments, **keywords)
        metadata: Metadata = next((given for given in (*arguments, *keywords.values()) if isinstance(given, dict)), {})
        record: Record = {"kept": "triton", "reason": None, "failed": False, "mended": False, "violation": None}
        metadata["coexec"] = record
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
        """Judges code objects, since the two LLVMs may not read each other's assembly."""
        if not self.request.only.search(metadata["name"]):
            record["reason"] = "its name does not match `only`"
            return stock
        if wants_tritons_generator():
            record["reason"] = "a debugging knob needs Triton's code generator"
            return stock
        has_matrix_work = bool(MATRIX_INTRINSIC.search(ir))
        theirs = self.code_object(stock, metadata)
        try:
            alone = self.judge(theirs, theirs, metadata)
        except ToolError as error:
            if has_matrix_work or isinstance(error, PassingError):
                raise
            record["reason"] = "it has no matrix instructions"  # So code that we cannot read loses nothing.
            return stock
        record["violation"] = alone.violation
        if re.search(r'"amdgpu-sched-strategy"="(?!coexec")', ir):
            record["reason"] = "it asks for another strategy"
        elif not alone.violation and not alone.ours.cycles:
            record["reason"] = "it has no matrix loop" if has_matrix_work else "it has no matrix instructions"
        if record["reason"]:
            return stock

        ours = self.generate(ir, stock, metadata, alone)
        verdict = self.judge(self.code_object(ours, metadata), theirs, metadata)
        record.update(triton=asdict(alone.ours), coexec=asdict(verdict.ours.for_matrix_work_of(alone.ours)))
        if verdict.objection:
            record["reason"] = verdict.objection
            return stock
        if knobs.amd.dump_amdgcn:
            print(f"// CoExec replaced the assembly above with this:\n{ours}")
        record.update(kept="coexec", reason=reason_for(verdict), mended=bool(verdict.mended))
        record["violation"] = verdict.violation
        return ours

    def generate(self, ir: str, stock: str, metadata: Metadata, alone: Verdict) -> str:
        theirs = alone.ours
        limits = {"dynamic-lds": metadata["shared"], "max-scratch": theirs.scratch_bytes, "min-waves": theirs.waves}
        limits["block-size"] = block_size(metadata)
        flags = generator_flags(self.options) + [f"-coexec-{limit}={value}" for limit, value in limits.items()]
        ours, said = self.request.tools.generate(ir, flags, producer_flags(self.request.allow_newer))
        say(said)
        return for_tritons_assembler(ours, stock)

    def judge(self, ours: bytes, theirs: bytes, metadata: Metadata) -> Verdict:
        return self.request.tools.judge(ours, theirs, metadata["name"], metadata["shared"], block_size(metadata))

    def code_object(self, assembly: str, metadata: Metadata) -> bytes:
        try:
            return self.assemble(assembly, dict(metadata))
        except RuntimeError as error:
            raise error_for(f"Triton's assembler refused the code: {error}") from error


def block_size(metadata: Metadata) -> int:
    """As Triton launches it. Under warp specialisation it has more warps than the options say."""
    return int(metadata["num_warps"] * metadata["warp_size"])


def reason_for(verdict: Verdict) -> str:
    if not verdict.mended:
        return "its matrix loops are faster"
    cost = f"; the cost is that {verdict.cost}" if verdict.cost else ""
    return f"the verifier rejects Triton's: {verdict.mended}{cost}"
