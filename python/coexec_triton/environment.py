"""Carries `enable`'s arguments to other processes, such as compile workers.

COEXEC_TRITON=1 COEXEC_TRITON_OPTIONS="effort=max only='attn|gemm' verbose"
"""

import os
import shlex
import sys
from collections.abc import Mapping
from typing import Any

from .toolchain import ToolError

SWITCH, OPTIONS = "COEXEC_TRITON", "COEXEC_TRITON_OPTIONS"
BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def read_options() -> dict[str, Any]:
    try:
        words = shlex.split(os.environ.get(OPTIONS, ""))
    except ValueError as error:
        raise ToolError(f"{OPTIONS} is not a list of name=value: {error}") from error
    options: dict[str, Any] = {}
    for word in words:
        name, has_value, value = word.partition("=")
        options[name.replace("-", "_")] = value if has_value else "true"
    for name in options.keys() & {"allow_newer", "verbose", "winner_only"}:
        if options[name].lower() not in BOOLEANS:
            raise ToolError(f"{name} is '{options[name]}' in {OPTIONS}, but must be true or false")
        options[name] = BOOLEANS[options[name].lower()]
    return options


def export(options: Mapping[str, object]) -> None:
    os.environ[SWITCH] = "1"
    os.environ[OPTIONS] = shlex.join(f"{name}={value}" for name, value in options.items() if value)


def withdraw() -> None:
    for name in (SWITCH, OPTIONS):
        os.environ.pop(name, None)


def restart_compile_workers() -> None:
    """Those that Inductor has started still have the old environment. It starts new ones when it next compiles."""
    if inductor := sys.modules.get("torch._inductor.async_compile"):
        inductor.shutdown_compile_workers()
