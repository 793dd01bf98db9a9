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
# Tells Inductor's compile workers that their parent's keys are ours. A program that sets the switch itself, once Python
# has started, would otherwise get our code from them, and cache it as Triton's.
FOR_WORKERS = "COEXEC_TRITON_IN_PARENT"
TRUE, FALSE = ("1", "true", "on", "yes"), ("0", "false", "off", "no")
MEASURE = "measure"  # A value of the switch, and the option that it stands for.


def read_boolean(name: str, text: str) -> bool:
    if (word := text.strip().lower()) not in TRUE + FALSE:
        raise ToolError(f"{name} is '{text}', but must be true or false ({', '.join(TRUE)}; {', '.join(FALSE)})")
    return word in TRUE


def asks_to_measure() -> bool:
    return os.environ.get(SWITCH, "").strip().lower() == MEASURE


def is_switched_on() -> bool:
    is_worker = any("_inductor/compile_worker" in word for word in sys.orig_argv[:2])
    try:
        is_on = asks_to_measure() or read_boolean(SWITCH, os.environ.get(SWITCH) or "0")
    except ToolError as error:
        raise ToolError(f"{error}, or '{MEASURE}'") from None
    return is_on and (FOR_WORKERS in os.environ or not is_worker)


def read_options() -> dict[str, Any]:
    try:
        words = shlex.split(os.environ.get(OPTIONS, ""))
    except ValueError as error:
        raise ToolError(f"{OPTIONS} is not a list of name=value: {error}") from error
    options: dict[str, Any] = {}
    for word in words:
        name, has_value, value = word.partition("=")
        options[name.replace("-", "_")] = value if has_value else "true"
    for name in options.keys() & {MEASURE, "allow_newer", "verbose", "winner_only"}:
        options[name] = read_boolean(f"{name} in {OPTIONS}", options[name])
    return options | {MEASURE: True} if asks_to_measure() else options


def export(options: Mapping[str, object]) -> None:
    os.environ[SWITCH] = "1"
    os.environ[OPTIONS] = shlex.join(f"{name}={value}" for name, value in options.items() if value)


def withdraw() -> None:
    for name in (SWITCH, OPTIONS):
        os.environ.pop(name, None)


def tell_workers(is_on: bool) -> None:
    if is_on:
        os.environ[FOR_WORKERS] = "1"
    else:
        os.environ.pop(FOR_WORKERS, None)
