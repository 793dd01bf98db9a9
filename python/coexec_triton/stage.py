"""Our version of Triton's step from LLVM IR to assembly."""

import hashlib
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from triton import knobs

from .contest import Contest
from .messages import explain
from .producers import generator_flags, producer_flags, wants_tritons_generator
from .records import KEY_FIELD, TRIAL_FIELD, Record
from .request import Request
from .toolchain import PassingError

Metadata = dict[str, Any]

TARGET_FLAGS = ("-O3", "-mtriple=amdgcn-amd-amdhsa", "-relocation-model=pic", "-trap-unreachable")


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
            contest = Contest(
                self.request, metadata["name"], ir, stock, rival, lambda text: self.assemble(text, dict(metadata))
            )
            rival.write_bytes(contest.assemble(stock))
            decide = self.leave_to_gpu if self.request.measure else self.leave_to_model
            assembly = decide(contest, metadata, record)
        if record["kept"] == "coexec" and knobs.amd.dump_amdgcn:
            print(f"// CoExec replaced the assembly above with this:\n{assembly}")
        return assembly

    def flags(self, metadata: Metadata) -> list[str]:
        # Under warp specialisation a kernel has more warps than the options say.
        block_size = metadata["num_warps"] * metadata["warp_size"]
        flags = [*TARGET_FLAGS, *generator_flags(self.options), *producer_flags(self.request.allow_newer)]
        return [*flags, f"-coexec-dynamic-lds={metadata['shared']}", f"-coexec-block-size={block_size}"]

    def leave_to_model(self, contest: Contest, metadata: Metadata, record: Record) -> str:
        try:
            ours = contest.compete(self.flags(metadata))
        except Exception:  # It is no failure if there was nothing to gain.
            if is_worth_compiling(contest, record):
                raise
            return contest.stock
        record.update(ours.record)
        return ours.assembly if record["kept"] == "coexec" else contest.stock

    def leave_to_gpu(self, contest: Contest, metadata: Metadata, record: Record) -> str:
        """The cache gets Triton's code. Ours is compiled at the first real launch, which most autotuned ones lack."""
        if not is_worth_compiling(contest, record):
            return contest.stock
        flags = self.flags(metadata)
        # Code that may be wrong is no reference for results, and no speed is a reason to keep it.
        if record["violation"] and (ours := contest.compete(flags)).record["mended"]:
            record.update(ours.record)
            return ours.assembly
        record["reason"] = "no launch has measured it"
        metadata[TRIAL_FIELD] = {"flags": flags, "digest": hashlib.sha256(contest.rival.read_bytes()).hexdigest()}
        if knobs.compilation.store_binary_only:
            metadata[TRIAL_FIELD].update(llir=contest.ir, amdgcn=contest.stock)
        return contest.stock


def is_worth_compiling(contest: Contest, record: Record) -> bool:
    report = contest.screen()
    record.update(reason=report["reason"], violation=report["violation"] or None)
    return bool(report["worth_compiling"])
