"""Schedules Triton's AMD kernels with CoExec: set COEXEC_TRITON=1, or call `enable()` before they compile.

This file imports nothing of Triton's, since under COEXEC_TRITON=1 every Python process runs it.
"""

from contextlib import AbstractContextManager

from . import switch
from .messages import FallbackWarning, ViolationWarning
from .request import Setting
from .toolchain import PathLike, ToolError

__all__ = ["FallbackWarning", "ToolError", "ViolationWarning", "disable", "enable"]


def enable(
    *,
    measure: bool = False,
    only: str = "",
    prefix: PathLike | None = None,
    llc: PathLike | None = None,
    allow_newer: bool = False,
    verbose: bool = False,
    winner_only: bool = False,
    **settings: Setting,
) -> AbstractContextManager[None]:
    """Sends AMD kernels that compile from now on through CoExec, in child processes too. Replaces any earlier call.

    measure: let the GPU choose, on each kernel's first real arguments, as under COEXEC_TRITON=measure.
    only: a regular expression that a kernel's name must contain.
    prefix: where CoExec is installed or built. By default $COEXEC_PREFIX, the wheel, or where PATH has coexec-llc.
    llc: an llc whose release of LLVM has to be the one that generates the code. By default $COEXEC_LLC.
    allow_newer: take IR from a Triton that we have not checked, whose workarounds may be lost.
    verbose: print whose code each kernel has, and why.
    winner_only: let `triton.autotune` time Triton's own code, and schedule only the configuration that wins.
    settings: the scheduler's, so that `register_budget=200` is `-coexec-register-budget=200`.

    Raises ToolError for a bad argument, or if CoExec's programs are not found. With a Triton or PyTorch that it cannot
    work with, it warns and leaves CoExec off.
    """
    switches = {"measure": measure, "allow_newer": allow_newer, "verbose": verbose, "winner_only": winner_only}
    return switch.enable(only=only, prefix=prefix, llc=llc, **switches, **settings)


def disable() -> None:
    """Undoes `enable`, and COEXEC_TRITON."""
    switch.disable()
