"""Turns a project's launch into a compile, so that Triton's JIT specialises the kernel as it would on a GPU."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, NoReturn

import torch
import triton
from cases import Compiled, Configuration, autotune, check_lds
from gpus import Gpu
from triton.backends.compiler import GPUTarget
from triton.runtime import Autotuner, JITFunction


@dataclass(frozen=True)
class Pointer:
    """What the JIT reads of a tensor. Its storage is taken to be aligned."""

    tensor: Any

    @property
    def dtype(self) -> Any:
        return self.tensor.dtype

    def data_ptr(self) -> int:
        return int(self.tensor.storage_offset() * self.tensor.element_size())

    def ptr_range(self) -> int:
        """Triton uses buffer instructions only if this is under 2 GiB."""
        return int(self.tensor.untyped_storage().nbytes())


def as_argument(value: object) -> object:
    return Pointer(value) if isinstance(value, torch.Tensor) else value


def install_driver(gpu: Gpu) -> None:
    properties = {"max_shared_mem": gpu.lds_bytes, "multiprocessor_count": gpu.compute_units}
    driver = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("hip", gpu.arch, gpu.wave_size),
        get_active_torch_device=lambda: torch.device("cuda:0"),
        get_benchmarker=lambda: None,
        utils=SimpleNamespace(get_device_properties=lambda device: properties),
    )
    triton.runtime.driver.set_active(driver)


def leave_with(build: Callable[[], Any], gpu: Gpu) -> NoReturn:
    """`build` returns Triton's CompiledKernel."""
    start = time.process_time()
    kernel = build()
    seconds = time.process_time() - start
    check_lds(kernel.metadata.shared, gpu)
    files = {".ll": kernel.asm["llir"].encode(), ".s": kernel.asm["amdgcn"].encode(), ".hsaco": kernel.asm["hsaco"]}
    facts = {name: value for name, value in kernel.metadata._asdict().items() if isinstance(value, int | str)}
    raise Compiled(files, facts | {"seconds": seconds}, spills="; ScratchSize: 0\n" not in kernel.asm["amdgcn"])


def intercept(wanted: str, gpu: Gpu) -> None:
    """From now on a kernel whose name matches raises Compiled, and any other launch does nothing."""
    jit_run = JITFunction.run

    def compile_only(function: Any, *arguments: Any, **keywords: Any) -> None:
        if re.fullmatch(wanted, function.__name__):
            keywords = {name: as_argument(value) for name, value in keywords.items()} | {"warmup": True}
            leave_with(partial(jit_run, function, *map(as_argument, arguments), **keywords), gpu)

    def run_preferred(tuner: Any, *arguments: Any, **keywords: Any) -> None:
        tuner.nargs = dict(zip(tuner.arg_names, arguments, strict=False))
        run = partial(tuner.fn.run, *arguments, **keywords)
        autotune(
            Configuration(config.num_warps, config.num_stages, config.kwargs, partial(run, **config.all_kwargs()))
            for config in tuner.prune_configs(keywords)
        )

    JITFunction.run, Autotuner.run = compile_only, run_preferred
