"""Lets `triton.autotune` choose among Triton's own builds, so that only its winner pays for scheduling."""

import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from triton.runtime import Autotuner, JITFunction

is_searching: ContextVar[bool] = ContextVar("is_searching", default=False)


def kernel_caches(tuner: Autotuner) -> list[dict[str, Any]]:
    function = tuner.fn
    while not isinstance(function, JITFunction) and hasattr(function, "fn"):
        function = function.fn
    return [caches[0] for caches in getattr(function, "device_caches", {}).values()]


def watch(method: Callable[..., Any], is_wanted: Callable[[], bool]) -> Callable[..., Any]:
    """Wraps a method of Autotuner that compiles configurations which may lose."""

    @functools.wraps(method)
    def search(tuner: Autotuner, *arguments: Any, **keywords: Any) -> Any:
        if not is_wanted():
            return method(tuner, *arguments, **keywords)
        earlier = {id(cache): set(cache) for cache in kernel_caches(tuner)}
        token = is_searching.set(True)
        try:
            return method(tuner, *arguments, **keywords)
        finally:
            is_searching.reset(token)
            # Triton 3.6 leaves the hook out of these keys, and would launch the winner as it was timed.
            for cache in kernel_caches(tuner):
                for key in cache.keys() - earlier.get(id(cache), set()):
                    del cache[key]

    return search
