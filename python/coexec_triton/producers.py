"""Which back end this Triton has, and what it is told. coexec-llc decides whether we may stand in for it."""

import functools
import inspect
import mmap
import os
import re
from typing import Any

import triton
from triton import knobs
from triton._C import libtriton
from triton.backends.amd import compiler as amd

from .toolchain import ToolError

# The code is right without these. One steers the register allocator of Triton's LLVM, and the other its optimiser,
# which has already run.
TUNING_FLAGS = {"amdgpu-anti-hints-for-va-vdst", "instcombine-simplify-vector-elts-depth"}

REVISION = re.compile(rb"LLVM version [\w.]+ \(([^()\0]+)\)")
TARGET_LINES = (r"^\s*\.amdgcn_target .*$", r"^amdhsa\.target: .*$")
ENTRY_WORKAROUND = re.compile(r"^\s*s_mov_b64 .*\n\s*v_nop\n\s*global_prefetch_b8 ", re.M)
PREFETCH_SIZE = re.compile(r"\(\(instprefsize\((?P<bytes>.+)\)<<(?P<shift>\d+)\)&(?P<mask>\d+)\)>>(?P=shift)$", re.M)
XNACK_MASK = re.compile(r"^\s*\.amdhsa_reserve_xnack_mask .*$", re.M)
ENCODED = re.compile(r"^\t(?P<instruction>\S.*?)\s*; encoding: \[(?P<bytes>.*)\]$(\n\s*;\s+fixup .*)*", re.M)
VGPR = re.compile(r"\bv\d+\b")
CACHE_LINE_BYTES = 128


@functools.cache
def linked_revision() -> str:
    """Before Triton 3.9 the back end is linked into libtriton, and only its banner for crashes names the commit."""
    with open(libtriton.__file__, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as library:
        at = -1
        while (at := library.find(b"LLVM version ", at + 1)) >= 0:
            if found := REVISION.match(library[at : at + 200]):
                return found[1].decode()
    return "unknown LLVM"


def producer_flags(allow_newer: bool) -> list[str]:
    """Names the back end to coexec-llc. Triton's own version is only for messages, since a fork may choose any."""
    try:
        revision = amd.get_amd_codegen_revision() if hasattr(amd, "compile_amdgpu") else linked_revision()
    except Exception:
        revision = "unknown LLVM"
    version = re.sub(r"[()]", "", triton.__version__)
    return [f"-producer=Triton {version} ({revision})", *(["-allow-unaudited"] if allow_newer else [])]


def wants_tritons_generator() -> bool:
    """Whether a debugging knob is set that ours would ignore."""
    unoptimised = os.environ.get("DISABLE_LLVM_OPT", "").lower() not in ("", "0", "false", "off")
    return bool(unoptimised or getattr(knobs.compilation, "enable_asan", None) or getattr(knobs.amd, "swap_mir", None))


def llvm_flags(options: Any) -> list[str]:
    """Triton 3.9 takes the GPU's name, and later ones the options."""
    if not hasattr(amd, "get_llvm_flags"):
        return []
    takes_name = "arch" in inspect.signature(amd.get_llvm_flags).parameters
    return list(amd.get_llvm_flags(options.arch if takes_name else options))


def gpus_without_register_halves() -> tuple[str, ...]:
    """Those for which Triton's back end does not use operands such as v0.h, and its assembler may refuse them."""
    if hasattr(amd, "compile_amdgpu"):  # From Triton 3.9.
        return ()
    is_triton_38 = hasattr(amd, "disable_real_true16_feature")
    return ("gfx11",) if is_triton_38 else ("gfx11", "gfx12")


def gpus_with_old_assembler() -> tuple[str, ...]:
    """Those for which Triton's assembler refuses some instructions of ours, and has to be given their bytes."""
    if hasattr(amd, "compile_amdgpu"):
        return ()
    return ("gfx12",) if triton.__version__.startswith("3.6") else ("gfx120",)


def generator_flags(options: Any) -> list[str]:
    """What Triton tells its own code generator outside the IR."""
    try:
        flags = [f"-mcpu={options.arch}"]
        if options.enable_fp_fusion:
            flags.append("-fp-contract=fast")
        if options.arch.startswith(gpus_without_register_halves()):
            flags.append("-mattr=-real-true16")
        if options.arch.startswith(gpus_with_old_assembler()):
            flags.append("-show-mc-encoding")
        if hasattr(amd, "is_expert_scheduling_enabled") and amd.is_expert_scheduling_enabled(options.arch):
            flags.append("-amdgpu-expert-scheduling-mode")
        unknown = [flag for flag in llvm_flags(options) if flag.partition("=")[0] not in TUNING_FLAGS]
    except Exception as error:
        raise ToolError(f"Triton {triton.__version__} sets up its back end in an unknown way: {error!r}") from error
    if unknown:
        raise ToolError(f"the effect of Triton's flag '{unknown[0]}' is unknown")
    return flags


def spell_prefetch_size(found: re.Match[str]) -> str:
    """LLVM 23's `instprefsize`, for assemblers that lack it. They lack `min` too."""
    lines = f"(({found['bytes']}+{CACHE_LINE_BYTES - 1})/{CACHE_LINE_BYTES})"
    most = int(found["mask"]) >> int(found["shift"])
    return f"{lines}+{most}-max({lines}, {most})"


def is_too_new(instruction: str) -> bool:
    """The hardware takes these, but older assemblers do not."""
    if instruction.startswith("s_set_vgpr_msb"):  # Its high byte records the banks before it.
        return True
    first, _, second = (set(VGPR.findall(half.partition(",")[2])) for half in instruction.partition("::"))
    return bool(first & second)  # Both halves of a VOPD pair read one VGPR (llvm-project 196198).


def spell_instruction(found: re.Match[str]) -> str:
    text = found["instruction"]
    return f"\t.byte {found['bytes']} ; {text}" if is_too_new(text) else f"\t{text}"


def for_tritons_assembler(ours: str, stock: str) -> str:
    """Raises ToolError if Triton's LLVM works around a hardware fault that ours does not know."""
    ours = ENCODED.sub(spell_instruction, ours)
    if ENTRY_WORKAROUND.search(stock) and not ENTRY_WORKAROUND.search(ours):
        raise ToolError("our code lacks the entry sequence that Triton's LLVM requires on this GPU")
    for pattern in TARGET_LINES:  # Each release accepts only its own spelling.
        if (theirs := re.search(pattern, stock, re.M)) and (mine := re.search(pattern, ours, re.M)):
            ours = ours.replace(mine[0], theirs[0])
    if not XNACK_MASK.search(stock):  # It only restates the target, and Triton 3.6 knows of no XNACK on gfx1250.
        ours = XNACK_MASK.sub("", ours)
    return ours if "instprefsize(" in stock else PREFETCH_SIZE.sub(spell_prefetch_size, ours)
