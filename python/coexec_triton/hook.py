"""Enters Triton's pipeline and its cache keys."""

import functools
import hashlib
import re
import sys
import warnings
from typing import Any

import triton
from triton import knobs
from triton.backends.amd.compiler import HIPBackend
from triton.runtime import Autotuner

from . import FallbackWarning, autotune, environment
from .records import describe
from .stage import Stage
from .toolchain import PathLike, Setting, Toolchain, ToolError


class Hook:
    """Triton's stages hook. As a context manager, it calls `disable` on leaving."""

    def __init__(self, tools: Toolchain, only: str, allow_newer: bool, verbose: bool, winner_only: bool) -> None:
        self.tools = tools
        try:
            self.only = re.compile(only)
        except re.error as error:
            raise ToolError(f"only='{only}' is not a regular expression: {error}") from error
        self.allow_newer, self.verbose, self.winner_only = allow_newer, verbose, winner_only
        self.key = "coexec" + hashlib.sha256(f"{tools.fingerprint()}{allow_newer}{only}".encode()).hexdigest()
        self.previous: Any = None
        self.has_warned = False

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        if not arguments:  # From Triton 3.7, every launch asks this way for a key and a hash.
            key, digest = self.previous() if self.previous else ("", "")
            suffix = self.key if self is scheduling() else ""
            return f"{key}{suffix}", f"{digest}{suffix}"
        _, stages, options, *_ = arguments
        if self is scheduling() and "amdgcn" in stages:
            stock = stages["amdgcn"], stages["hsaco"]
            stages["amdgcn"] = Stage(self.tools, self.only, self.allow_newer, options, *stock)
        if self.previous:  # Last, so that it finds our stage where it expects Triton's.
            self.previous(*arguments)
        return None

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        disable()

    def announce(self, metadata: Any) -> None:
        line = describe(metadata.name, metadata.arch, metadata.coexec)
        if self.verbose:
            print(f"coexec: {line}", file=sys.stderr)
        if metadata.coexec["failed"] and not self.has_warned:
            self.has_warned = True
            advice = "This warning is given once; `python -m coexec_triton` lists every kernel, with its reason."
            warnings.warn(f"CoExec could not compile {line}\n{advice}", FallbackWarning, stacklevel=2)

    def as_options(self) -> dict[str, object]:
        own = {"only": self.only.pattern, "prefix": self.tools.prefix, "llc": self.tools.plugin and self.tools.llc}
        switches = {"allow_newer": self.allow_newer, "verbose": self.verbose, "winner_only": self.winner_only}
        return {**own, **switches, **self.tools.settings}


active: Hook | None = None


def scheduling() -> Hook | None:
    return None if autotune.is_searching.get() else active


@functools.cache
def patch_triton() -> None:
    """For what no hook reaches. Each patch only passes calls on while we are disabled."""
    stock_hash, stock_pack = HIPBackend.hash, HIPBackend.pack_metadata

    def backend_hash(backend: HIPBackend) -> str:
        """Enters the keys of the autotuner's cache, of Inductor's, and of Triton 3.6's kernels."""
        hook = scheduling()
        return f"{stock_hash(backend)}{hook.key if hook else ''}{'winner' if hook and hook.winner_only else ''}"

    def pack_metadata(backend: HIPBackend, metadata: Any) -> Any:
        """Triton calls this for each kernel that it has compiled or found in its cache."""
        if active and hasattr(metadata, "coexec"):
            active.announce(metadata)
        return stock_pack(backend, metadata)

    HIPBackend.hash, HIPBackend.pack_metadata = backend_hash, pack_metadata
    for name in ("_bench", "warmup"):
        setattr(Autotuner, name, autotune.watch(getattr(Autotuner, name), lambda: bool(active and active.winner_only)))


def make_hook(
    *,
    only: str = "",
    prefix: PathLike | None = None,
    llc: PathLike | None = None,
    allow_newer: bool = False,
    verbose: bool = False,
    winner_only: bool = False,
    **settings: Setting,
) -> Hook:
    if not hasattr(knobs.runtime, "add_stages_inspection_hook"):
        raise ToolError(f"CoExec needs Triton 3.6 or later, but this is {triton.__version__}")
    return Hook(Toolchain.find(prefix, llc, settings), only, allow_newer, verbose, winner_only)


def activate(hook: Hook | None) -> None:
    """If a later hook has chained ours, ours stays and only passes calls on."""
    global active
    if active and knobs.runtime.add_stages_inspection_hook is active:
        knobs.runtime.add_stages_inspection_hook = active.previous
    active = hook
    if hook:
        patch_triton()
        hook.previous = knobs.runtime.add_stages_inspection_hook
        knobs.runtime.add_stages_inspection_hook = hook


def enable_from_environment() -> None:
    activate(make_hook(**environment.read_options()))


def enable(**options: Any) -> Hook:
    hook = make_hook(**options)
    activate(hook)
    environment.export(hook.as_options())
    environment.restart_compile_workers()
    return hook


def disable() -> None:
    if active:
        activate(None)
        environment.withdraw()
        environment.restart_compile_workers()
