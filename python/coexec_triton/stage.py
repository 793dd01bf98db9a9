"""Our version of Triton's step from LLVM IR to assembly."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from triton import knobs
from triton.backends.amd import compiler as amd

from .figures import Figures
from .toolchain import Toolchain, ToolError

Metadata = dict[str, Any]

MATRIX_INTRINSIC = re.compile(r"@llvm\.amdgcn\.(mfma|smfmac|wmma|swmmac)\.")
TARGET_LINES = (r"^\s*\.amdgcn_target .*$", r"^amdhsa\.target: .*$")
ENTRY_WORKAROUND = re.compile(r"^\s*s_mov_b64 .*\n\s*v_nop\n\s*global_prefetch_b8 ", re.M)


def for_tritons_assembler(ours: str, stock: str) -> str:
    """Raises ToolError if Triton's LLVM works around a hardware fault that llc's does not know."""
    if ENTRY_WORKAROUND.search(stock) and not ENTRY_WORKAROUND.search(ours):
        raise ToolError("llc omits the entry sequence that Triton's LLVM requires on this GPU")
    for pattern in TARGET_LINES:  # Each release accepts only its own spelling.
        if (theirs := re.search(pattern, stock, re.M)) and (mine := re.search(pattern, ours, re.M)):
            ours = ours.replace(mine[0], theirs[0])
    return ours


def wants_tritons_generator() -> bool:
    """Whether a debugging knob is set that llc would ignore."""
    unoptimised = os.environ.get("DISABLE_LLVM_OPT", "").lower() not in ("", "0", "false", "off")
    return bool(unoptimised or knobs.compilation.enable_asan or getattr(knobs.amd, "swap_mir", None))


def llc_flags(options: Any, lds: int) -> list[str]:
    """What Triton tells its own code generator outside the IR."""
    flags = [f"-mcpu={options.arch}", f"-coexec-dynamic-lds={lds}"]
    if options.enable_fp_fusion:
        flags.append("-fp-contract=fast")
    if options.arch.startswith("gfx11") and not hasattr(amd, "compile_amdgpu"):  # Before Triton 3.9.
        flags.append("-mattr=-real-true16")
    if hasattr(amd, "is_expert_scheduling_enabled") and amd.is_expert_scheduling_enabled(options.arch):
        flags.append("-amdgpu-expert-scheduling-mode")
    return flags


@dataclass(frozen=True)
class Stage:
    """Compiles a kernel both ways, returns the better assembly and records why in `metadata["coexec"]`."""

    tools: Toolchain
    only: re.Pattern[str]
    on_failure: Callable[[str], None]
    options: Any
    generate_stock: Callable[[str, Metadata], str]
    assemble: Callable[[str, Metadata], bytes]

    def __call__(self, ir: str, metadata: Metadata) -> str:
        stock = self.generate_stock(ir, metadata)
        record = metadata["coexec"] = {"kept": "triton", "reason": self.reason_to_skip(ir, metadata["name"])}
        if record["reason"]:
            return stock
        try:
            ours, said = self.tools.generate(ir, llc_flags(self.options, metadata["shared"]))
            sys.stderr.write(said)
            ours = for_tritons_assembler(ours, stock)
            old, new = (self.judge(assembly, metadata) for assembly in (stock, ours))
        except ToolError as error:
            record["reason"] = str(error)
            self.on_failure(f"'{metadata['name']}' for {self.options.arch}: {error}")
            return stock
        objection = new.objection(old)
        metadata["coexec"] = {
            "kept": "triton" if objection else "coexec",
            "reason": objection or "its matrix loops are faster",
            "triton": asdict(old),
            "coexec": asdict(new),
        }
        if objection:
            return stock
        if knobs.amd.dump_amdgcn:
            print(f"// CoExec replaced the assembly above with this:\n{ours}")
        return ours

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

    def judge(self, assembly: str, metadata: Metadata) -> Figures:
        """Judges the code object, since the two LLVMs may not read each other's assembly."""
        try:
            code_object = self.assemble(assembly, dict(metadata))
        except RuntimeError as error:
            raise ToolError(f"Triton's assembler refused the code: {error}") from error
        return self.tools.analyze(code_object, metadata["name"], metadata["shared"])
