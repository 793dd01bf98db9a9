"""Turns CoExec on and off. Triton is imported only to turn it on, and if anything is amiss then, we stay off."""

import contextlib
import functools
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import environment, inductor
from .imports import Step, after_import
from .messages import explain, say, warn
from .request import Request
from .toolchain import PassingError, ToolError

if TYPE_CHECKING:
    from .hook import Hook

active: "Hook | None" = None
program_has_chosen = False  # A call of `enable` or `disable` overrules the variable, even before Triton is imported.
pytorch_obstacle: Exception | None = None


def change_to(hook: "Hook | None") -> None:
    global active
    if active:
        active.leave()
    active = None
    if hook:
        hook.enter()
    active = hook
    environment.tell_workers(bool(hook))
    inductor.key = hook.request.key if hook else ""


def refresh_pytorch(old_key: str) -> None:
    try:
        inductor.forget(compiled_code=inductor.key != old_key)
    except Exception as error:
        warn(f"what PyTorch has already compiled may not follow CoExec's switch: {explain(error)}")


@functools.cache
def watch_pytorch() -> None:
    def attempt(patch: Step, module: ModuleType) -> None:
        global pytorch_obstacle
        try:
            patch(module)
        except Exception as error:  # Our code would enter its caches as Triton's.
            pytorch_obstacle = error
            if active:
                change_to(None)
                warn(f"CoExec is off: {explain(error)}")

    for name, patch in inductor.PATCHES.items():
        after_import(name, functools.partial(attempt, patch))


def turn_on(request: Request) -> "Hook":
    watch_pytorch()
    if pytorch_obstacle:
        raise pytorch_obstacle
    import triton

    if not hasattr(getattr(getattr(triton, "knobs", None), "runtime", None), "add_stages_inspection_hook"):
        raise ToolError(f"CoExec needs the stages hook of Triton 3.6 or later, but this is {triton.__version__}")
    from .hook import Hook

    hook = Hook(request, on_exit=disable)
    change_to(hook)
    return hook


def enable_from_environment() -> None:
    """Nothing can have been compiled yet, since Triton has only now been imported."""
    if program_has_chosen:
        return
    try:
        turn_on(Request(**environment.read_options()))
    except Exception as error:
        change_to(None)
        warn(f"CoExec is off, in spite of COEXEC_TRITON: {explain(error)}")


@functools.cache  # Python may read a .pth file twice.
def start() -> None:
    """If COEXEC_TRITON is set, coexec_triton.pth runs this as Python starts."""
    try:
        is_on = environment.is_switched_on()
    except ToolError as error:
        say(f"coexec: error: {error}, so CoExec is off\n")
        is_on = False
    environment.tell_workers(is_on)
    if is_on:
        watch_pytorch()
        after_import("triton", lambda _: enable_from_environment())


def enable(**options: Any) -> contextlib.AbstractContextManager[None]:
    global program_has_chosen
    old_key, request = inductor.key, None
    try:
        request = Request(**options)
        program_has_chosen = True
        hook = turn_on(request)
    except Exception as error:
        if not request and not isinstance(error, PassingError | OSError):
            raise  # The arguments are at fault.
        disable()
        warn(f"CoExec is off: {explain(error)}")
        return contextlib.nullcontext()
    environment.export(request.options)
    refresh_pytorch(old_key)
    return hook


def disable() -> None:
    global program_has_chosen
    program_has_chosen = True
    environment.withdraw()
    old_key = inductor.key
    change_to(None)
    if old_key:
        refresh_pytorch(old_key)
