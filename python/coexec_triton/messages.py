"""What we tell a program's user. None of it may stop the program."""

import contextlib
import sys
import warnings

from .toolchain import ToolError


class FallbackWarning(UserWarning):
    """A kernel kept Triton's code because ours could not be made."""


class ViolationWarning(UserWarning):
    """The verifier rejects a kernel's code, and there is none that it passes."""


def say(text: str) -> None:
    with contextlib.suppress(AttributeError, OSError, ValueError):  # A daemon may have no standard error.
        sys.stderr.write(text)


def warn(message: str, category: type[Warning] = FallbackWarning) -> None:
    """Raises only under a filter that names the category, and not under one for all warnings, such as `-W error`."""
    try:
        warnings.warn(message, category, stacklevel=2)
    except category:
        if any(action == "error" and named is category for action, _, named, *_ in warnings.filters):
            raise
        say(f"coexec: warning: {message}\n")


def explain(error: Exception) -> str:
    if isinstance(error, ToolError | OSError):
        return str(error)
    return f"this Triton or PyTorch is not as CoExec expects ({type(error).__name__}: {error})"
