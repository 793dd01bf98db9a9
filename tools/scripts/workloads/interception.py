"""Turns a project's launch into a compile, so that Triton's JIT specialises the kernel as it would on a GPU."""

import re
from math import prod
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import triton
from cases import Case
from gpus import Gpu
from triton.backends.compiler import GPUTarget
from triton.runtime import Autotuner, JITFunction, OutOfResources

DEFAULT_WARPS, DEFAULT_STAGES = 4, 2  # Triton's, on AMD GPUs.


class Compiled(BaseException):
    """Leaves the launch function, past any handler of its own, since what follows may read the kernel's results."""


def install_driver(gpu: Gpu) -> None:
    properties = {"max_shared_mem": gpu.lds_bytes, "multiprocessor_count": gpu.compute_units}
    driver = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("hip", gpu.arch, gpu.wave_size),
        get_benchmarker=lambda: None,
        utils=SimpleNamespace(get_device_properties=lambda device: properties),
    )
    triton.runtime.driver.set_active(driver)


def preference(config: Any) -> tuple[int, int, int]:
    """Nothing can be timed, so take what is nearest Triton's defaults, and then the largest tile."""
    tile = prod(value for value in config.kwargs.values() if isinstance(value, int) and value > 0)
    return abs(config.num_warps - DEFAULT_WARPS), abs(config.num_stages - DEFAULT_STAGES), -tile


def compile_case(case: Case, gpu: Gpu) -> Any:
    """Returns Triton's CompiledKernel."""
    jit_run = JITFunction.run

    def compile_only(function: Any, *arguments: Any, **keywords: Any) -> None:
        if re.fullmatch(case.kernel, function.__name__):
            kernel = jit_run(function, *arguments, **keywords | {"warmup": True})
            if kernel.metadata.shared > gpu.lds_bytes:
                raise OutOfResources(kernel.metadata.shared, gpu.lds_bytes, "shared memory")
            raise Compiled(kernel)

    def run_preferred(tuner: Any, *arguments: Any, **keywords: Any) -> None:
        tuner.nargs = dict(zip(tuner.arg_names, arguments, strict=False))
        configs = sorted(tuner.prune_configs(keywords), key=preference)
        for config in configs:
            try:
                tuner.fn.run(*arguments, **keywords, **config.all_kwargs())
                return
            except OutOfResources:
                if config is configs[-1]:
                    raise

    with patch.object(JITFunction, "run", compile_only), patch.object(Autotuner, "run", run_preferred):
        try:
            case.launch(gpu)
        except Compiled as compiled:
            return compiled.args[0]
    raise LookupError(f"no kernel named {case.kernel} was launched")
