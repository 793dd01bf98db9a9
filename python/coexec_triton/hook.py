"""Enters Triton's pipeline and its caches."""

import contextlib
import functools
import sys
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

import triton
from triton import knobs

from .messages import ViolationWarning, explain, say, warn
from .records import KEY_FIELD, Record, describe, read_metadata
from .request import Request
from .stage import Stage

if TYPE_CHECKING:
    from .measure.gate import Measuring


class Hook:
    """Triton's stages hook. As a context manager, it turns CoExec off on leaving."""

    def __init__(self, request: Request, on_exit: Callable[[], None]) -> None:
        self.request, self.on_exit = request, on_exit
        self.previous: Any = None
        self.measuring: Measuring | None = None
        self.has_warned = False
        self.violations: set[str] = set()

    def enter(self) -> None:
        global active
        patch_triton()
        if self.request.winner_only:
            patch_autotuner()
        if self.request.measure:
            from .measure import launchers  # It relies on more of Triton than the other modes do.

            self.measuring = launchers.start(self.request, self.report)
        self.previous = knobs.runtime.add_stages_inspection_hook
        active = knobs.runtime.add_stages_inspection_hook = self

    def leave(self) -> None:
        """If a later hook has chained ours, ours stays and only passes calls on."""
        global active
        if knobs.runtime.add_stages_inspection_hook is self:
            knobs.runtime.add_stages_inspection_hook = self.previous
        active = None
        if self.measuring:
            self.measuring.is_on = False

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if not arguments and not keywords:  # From Triton 3.7, every launch asks this way for a key and a hash.
            key, digest = self.previous() if self.previous else ("", "")
            suffix = self.request.key if self is scheduling() else ""
            return f"{key}{suffix}", f"{digest}{suffix}"
        if self is scheduling():
            try:
                self.add_stage(*arguments, **keywords)
            except Exception as error:
                self.warn_once(f"CoExec cannot enter Triton's pipeline: {explain(error)}")
        # Last, so that it finds our stage where it expects Triton's.
        return self.previous(*arguments, **keywords) if self.previous else None

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        self.on_exit()

    def add_stage(self, backend: object, stages: dict[str, Any], options: object, *_: object, **__: object) -> None:
        if "amdgcn" in stages:
            stages["amdgcn"] = Stage(
                self.request, options, constants_of(source.get()), stages["amdgcn"], stages["hsaco"]
            )

    def warn_once(self, message: str) -> None:
        if not self.has_warned:
            self.has_warned = True
            advice = "This warning is given once; `python -m coexec_triton` lists every kernel, with its reason."
            warn(f"{message}\n{advice}")

    def announce(self, metadata: Any) -> None:
        self.report(getattr(metadata, "name", "a kernel"), getattr(metadata, "arch", "its GPU"), metadata.coexec)

    def report(self, name: str, gpu: str, record: Record) -> None:
        line = describe(name, gpu, record)
        if self.request.verbose:
            say(f"coexec: {line}\n")
        if record["failed"]:
            self.warn_once(f"CoExec could not compile {line}")
        elif record.get("alarming"):
            warn(f"Measuring went wrong for {line}")
        if record["violation"] and line not in self.violations:
            self.violations.add(line)
            warn(f"Results may be wrong in {line}", ViolationWarning)


active: Hook | None = None
is_searching: ContextVar[bool] = ContextVar("is_searching", default=False)
source: ContextVar[Any] = ContextVar("source", default=None)  # Of the compile that is under way.


def scheduling() -> Hook | None:
    return None if is_searching.get() else active


def constants_of(compiled: Any) -> Record:
    """A kernel's constant arguments, such as its tile sizes, which Triton's metadata lacks."""
    constants: Record = {}
    with contextlib.suppress(AttributeError, LookupError, TypeError):  # It is IR, or has a form that we do not know.
        for (position, *within), wrapped in compiled.constants.items():
            name = compiled.fn.arg_names[position] + "".join(f"[{index}]" for index in within)
            value = wrapped.value if isinstance(wrapped, triton.language.constexpr) else wrapped
            constants[name] = value if value is None or type(value) in (bool, int, str) else str(value)[:80]
    return constants


def restore_hash(compiled: Any) -> None:
    """From Triton 3.7, any stages hook adds an empty attribute after a launch's last argument. That changes the hash
    by which Triton finds the kernel's overrides, so those that were dumped without CoExec would be passed over."""
    with contextlib.suppress(AttributeError, KeyError):
        if not compiled.attrs[extra := (len(compiled.fn.arg_names),)]:
            del compiled.attrs[extra]


def watch_sources(compiler: Any) -> None:
    """Triton gives the stages hook no source, but has just asked for that source's key."""
    stock = compiler.get_cache_key

    def get_cache_key(*arguments: Any, **keywords: Any) -> Any:
        source.set(arguments[0] if active and arguments else None)
        if active and knobs.runtime.add_stages_inspection_hook is active and not active.previous:
            restore_hash(source.get())
        return stock(*arguments, **keywords)

    compiler.get_cache_key = get_cache_key


def with_key(key: Any) -> Any:
    hook = scheduling()
    return f"{key}{hook.request.key}{'winner' if hook.request.winner_only else ''}" if hook else key


def unless_by_chance(group: Any) -> Any:
    """A miss, in place of a cached kernel's files, if the inputs alone did not decide its code."""
    with contextlib.suppress(AttributeError, TypeError):  # There is none, or it has a form that we do not know.
        for metadata in (read_metadata(Path(path)) for name, path in group.items() if name.endswith(".json")):
            if "coexec" in metadata and KEY_FIELD not in metadata:
                return None
    return group


def pass_result(owner: Any, name: str, change: Callable[[Any], Any]) -> None:
    stock = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **keywords: change(stock(*arguments, **keywords)))


def watch_cache(manager: Any) -> Any:
    if active:
        with contextlib.suppress(AttributeError):
            pass_result(manager, "get_group", unless_by_chance)
    return manager


@functools.cache
def patch_triton() -> None:
    """For what no hook reaches. Each patch only passes calls on while we are disabled."""
    # Where a fork is installed under Triton's name, importing these by that name could make copies of them.
    compiler, jit = sys.modules[triton.compile.__module__], sys.modules[triton.JITFunction.__module__]
    hip_backend = triton.backends.backends["amd"].compiler
    stock_pack, launch = hip_backend.pack_metadata, jit.JITFunction.run

    def pack_metadata(backend: object, *arguments: Any, **keywords: Any) -> Any:
        """Triton calls this for each kernel that it has compiled or found in its cache."""
        if active and arguments and hasattr(arguments[0], "coexec"):
            active.announce(arguments[0])
        return stock_pack(backend, *arguments, **keywords)

    # The keys of the autotuner's cache, of the sources that Inductor writes, and of Triton 3.6's kernels.
    pass_result(hip_backend, "hash", with_key)
    pass_result(compiler, "get_cache_manager", watch_cache)
    with contextlib.suppress(AttributeError):
        watch_sources(compiler)
    if "add_stages_inspection_hook" not in launch.__code__.co_names:  # Triton 3.6 launches without asking the hook.
        pass_result(jit, "compute_cache_key", with_key)
    hip_backend.pack_metadata = pack_metadata


def as_search(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a method of Autotuner that compiles configurations which may lose."""

    @functools.wraps(method)
    def search(*arguments: Any, **keywords: Any) -> Any:
        token = is_searching.set(bool(active and active.request.winner_only))
        try:
            return method(*arguments, **keywords)
        finally:
            is_searching.reset(token)

    return search


@functools.cache
def patch_autotuner() -> None:
    """Lets `triton.autotune` choose among Triton's own builds, so that only its winner pays for scheduling."""
    tuner = triton.runtime.Autotuner
    for name in ("_bench", "warmup"):
        setattr(tuner, name, as_search(getattr(tuner, name)))
