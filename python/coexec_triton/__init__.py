"""Schedules Triton's AMD kernels with CoExec: call `enable()` before they compile."""

from .hook import FallbackWarning, disable, enable
from .toolchain import ToolError

__all__ = ["FallbackWarning", "ToolError", "disable", "enable"]
