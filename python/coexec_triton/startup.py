"""If COEXEC_TRITON is set, coexec_triton.pth runs this as Python starts. It does not import Triton itself."""

import functools

from . import environment, switch
from .imports import after_import
from .messages import say
from .toolchain import ToolError


@functools.cache  # Python may read a .pth file twice.
def start() -> None:
    try:
        is_on = environment.is_switched_on()
    except ToolError as error:
        say(f"coexec: error: {error}, so CoExec is off\n")
        is_on = False
    environment.tell_workers(is_on)
    if is_on:
        switch.watch_pytorch()
        after_import("triton", lambda _: switch.enable_from_environment())
