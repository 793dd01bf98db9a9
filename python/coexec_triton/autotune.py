"""Lets `triton.autotune` choose among Triton's own builds, so that only its winner pays for scheduling."""

import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

is_searching: ContextVar[bool] = ContextVar("is_searching", default=False)


def watch(method: Callable[..., Any], is_wanted: Callable[[], bool]) -> Callable[..., Any]:
    """Wraps a method of Autotuner that compiles configurations which may lose."""

    @functools.wraps(method)
    def search(*arguments: Any, **keywords: Any) -> Any:
        token = is_searching.set(is_wanted())
        try:
            return method(*arguments, **keywords)
        finally:
            is_searching.reset(token)

    return search
