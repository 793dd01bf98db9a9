"""What each release of Triton tells its own code generator, and whose IR we may take."""

import os
import re
from typing import Any

import triton
from triton import knobs
from triton.backends.amd import compiler as amd

from .toolchain import ToolError

# The releases whose code we have compared with ours, for each GPU that has a model. A later one may work around a
# GPU's fault in a way that our LLVM does not.
CHECKED_RELEASES = ((3, 6), (3, 7), (3, 8), (3, 9))

# These only steer the register allocator of Triton's LLVM, so the code is right without them.
TUNING_FLAGS = {"amdgpu-anti-hints-for-va-vdst"}

TARGET_LINES = (r"^\s*\.amdgcn_target .*$", r"^amdhsa\.target: .*$")
ENTRY_WORKAROUND = re.compile(r"^\s*s_mov_b64 .*\n\s*v_nop\n\s*global_prefetch_b8 ", re.M)


def check_release() -> None:
    if tuple(map(int, triton.__version__.split(".")[:2])) not in CHECKED_RELEASES:
        raise ToolError(
            f"Triton {triton.__version__} may have workarounds that our LLVM lacks; allow_newer=True accepts that"
        )


def wants_tritons_generator() -> bool:
    """Whether a debugging knob is set that ours would ignore."""
    unoptimised = os.environ.get("DISABLE_LLVM_OPT", "").lower() not in ("", "0", "false", "off")
    return bool(unoptimised or knobs.compilation.enable_asan or getattr(knobs.amd, "swap_mir", None))


def generator_flags(options: Any) -> list[str]:
    """What Triton tells its own code generator outside the IR."""
    flags = [f"-mcpu={options.arch}"]
    if options.enable_fp_fusion:
        flags.append("-fp-contract=fast")
    if options.arch.startswith("gfx11") and not hasattr(amd, "compile_amdgpu"):  # Before Triton 3.9.
        flags.append("-mattr=-real-true16")
    if hasattr(amd, "is_expert_scheduling_enabled") and amd.is_expert_scheduling_enabled(options.arch):
        flags.append("-amdgpu-expert-scheduling-mode")
    if hasattr(amd, "get_llvm_flags") and (unknown := set(amd.get_llvm_flags(options.arch)) - TUNING_FLAGS):
        raise ToolError(f"the effect of Triton's flag '{min(unknown)}' is unknown")
    return flags


def for_tritons_assembler(ours: str, stock: str) -> str:
    """Raises ToolError if Triton's LLVM works around a hardware fault that ours does not know."""
    if ENTRY_WORKAROUND.search(stock) and not ENTRY_WORKAROUND.search(ours):
        raise ToolError("our code lacks the entry sequence that Triton's LLVM requires on this GPU")
    for pattern in TARGET_LINES:  # Each release accepts only its own spelling.
        if (theirs := re.search(pattern, stock, re.M)) and (mine := re.search(pattern, ours, re.M)):
            ours = ours.replace(mine[0], theirs[0])
    return ours
