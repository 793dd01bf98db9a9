"""Tells which launches are the program's real work, and may be measured unnoticed."""

import os
import sys
from types import FrameType

from . import hip

# A launch within one of these compares configurations, most of which will lose, often on made-up data.
SEARCHING_MODULES = {
    "torch._inductor.autotune_process",
    "torch._inductor.graph",  # It runs kernels while it compiles.
    "torch._inductor.runtime.benchmarking",
}
SEARCHING_FUNCTIONS = {("triton.runtime.autotuner", "_bench"), ("torch._inductor.runtime.triton_heuristics", "bench")}


def is_search() -> bool:
    """Patches of those functions would slow some launches for ever. The stack is read only before a decision."""
    frame: FrameType | None = sys._getframe()
    while frame:
        module = frame.f_globals.get("__name__")
        if module in SEARCHING_MODULES or (module, frame.f_code.co_name) in SEARCHING_FUNCTIONS:
            return True
        frame = frame.f_back
    return False


def is_profiled() -> bool:
    """These see every dispatch, and so would report the trial's as the program's."""
    pytorch, proton = sys.modules.get("torch.autograd.profiler"), sys.modules.get("triton.profiler.flags")
    return bool(
        getattr(pytorch, "_is_profiler_enabled", False)
        or getattr(getattr(proton, "flags", None), "profiling_on", False)
        # This is rocprofv3's. The variable may also name PyTorch's own library, which is idle.
        or "librocprofiler-sdk-tool" in os.environ.get("ROCP_TOOL_LIBRARIES", "")
    )


def is_fit(grid: tuple[int, int, int], stream: int) -> bool:
    return all(grid) and not (is_profiled() or is_search() or hip.is_capturing(stream))
