"""Enters Triton's pipeline and its cache keys."""

import hashlib
import re
import warnings
from typing import Any

import triton
from triton import knobs
from triton.backends.amd.compiler import HIPBackend

from .stage import Stage
from .toolchain import PathLike, Setting, Toolchain, ToolError


class FallbackWarning(UserWarning):
    """A kernel kept Triton's code because ours could not be made."""


class Hook:
    """Triton's stages hook. As a context manager, it calls `disable` on leaving."""

    def __init__(self, tools: Toolchain, only: str) -> None:
        self.tools = tools
        self.only = re.compile(only)
        self.key = "coexec" + hashlib.sha256((tools.fingerprint() + only).encode()).hexdigest()
        self.previous: Any = None
        self.has_warned = False

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        if not arguments:  # From Triton 3.7, every launch asks this way for a key and a hash.
            key, digest = self.previous() if self.previous else ("", "")
            suffix = self.key if self is active else ""
            return f"{key}{suffix}", f"{digest}{suffix}"
        _, stages, options, *_ = arguments
        if self is active and "amdgcn" in stages:
            stages["amdgcn"] = Stage(self.tools, self.only, self.warn, options, stages["amdgcn"], stages["hsaco"])
        if self.previous:  # Last, so that it finds our stage where it expects Triton's.
            self.previous(*arguments)
        return None

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        disable()

    def warn(self, failure: str) -> None:
        if not self.has_warned:
            self.has_warned = True
            message = (
                f"CoExec is keeping Triton's code for {failure}\n"
                f"Triton {triton.__version__} may use a newer LLVM than {self.tools.llc}. "
                "This warning is given once; each kernel's metadata.coexec has its own reason."
            )
            warnings.warn(message, FallbackWarning, stacklevel=2)


active: Hook | None = None
stock_backend_hash = HIPBackend.hash


def backend_hash(backend: HIPBackend) -> str:
    """Reaches the caches that ask no hook: the autotuner's, and the kernels of Triton 3.6."""
    return f"{stock_backend_hash(backend)}{active.key if active else ''}"


def enable(*, only: str = "", prefix: PathLike | None = None, llc: PathLike | None = None, **settings: Setting) -> Hook:
    """Sends AMD kernels that compile from now on through CoExec. Replaces any earlier call.

    only: a regular expression that a kernel's name must contain.
    prefix: where CoExec is installed or built. By default $COEXEC_PREFIX, or where PATH has coexec-analyze.
    llc: the llc of the plugin's LLVM. By default $COEXEC_LLC, or the first on PATH that loads the plugin.
    settings: the scheduler's, so that `register_budget=200` is `-coexec-register-budget=200`.
    """
    global active
    if not hasattr(knobs.runtime, "add_stages_inspection_hook"):
        raise ToolError(f"CoExec needs Triton 3.6 or later, but this is {triton.__version__}")
    hook = Hook(Toolchain.find(prefix, llc, settings), only)
    disable()
    hook.previous = knobs.runtime.add_stages_inspection_hook
    knobs.runtime.add_stages_inspection_hook = active = hook
    HIPBackend.hash = backend_hash
    return hook


def disable() -> None:
    """Undoes `enable`. If a later hook has chained ours, ours stays and only passes calls on."""
    global active
    if active and knobs.runtime.add_stages_inspection_hook is active:
        knobs.runtime.add_stages_inspection_hook = active.previous
    active = None
