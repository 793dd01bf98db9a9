"""Runs the examples in TileLang's source release, and takes the HIP that they generate."""

import os
import runpy
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from cases import CDNA, DEFAULT_STAGES, RDNA, Case, Configuration, autotune
from gpus import Gpu
from hip import leave_with


def prepare(gpu: Gpu) -> None:
    import tilelang

    target = tilelang.tvm.target.Target({"kind": "hip", "mcpu": gpu.arch})

    def build(function: Any, *, pass_configs: dict[str, Any] | None = None, **options: object) -> None:
        with tilelang.tvm.transform.PassContext(opt_level=3, config=pass_configs), target:
            lowered = tilelang.lower(function, target=target)
        # Where there are two kernels, the second only adds up the first one's parts.
        name, kernel = min((symbol.name_hint, kernel) for symbol, kernel in lowered.device_mod.functions.items())
        flags = ["-std=c++17", "-gline-tables-only", f"-I{tilelang.env.TILELANG_TEMPLATE_PATH}"]
        lds = int(kernel.attrs.get("dyn_shared_memory_buf", 0))
        leave_with(lowered.kernel_source, flags, name, gpu, lds=lds)

    def tune(configs: list[dict[str, Any]], jit: Any, *arguments: object, **keywords: object) -> None:
        run = partial(jit, *arguments, **keywords)
        if configs[0].keys() & jit.signature.bind_partial(*arguments, **keywords).arguments.keys():
            run()  # The example has chosen.
        autotune(
            Configuration(
                (config.get("threads") or config["num_threads"]) // gpu.wave_size,
                config.get("num_stages", DEFAULT_STAGES),
                config,
                partial(run, **config),
            )
            for config in configs
        )

    vars(import_module("tilelang.jit"))["compile"] = build
    tilelang.autotune = lambda configs, **options: lambda jit: partial(tune, configs, jit)


def example(path: str) -> Callable[[Gpu], None]:
    def run(gpu: Gpu) -> None:
        sys.argv = [os.path.join(os.environ["PROJECT_SOURCES"], "examples", path)]
        runpy.run_path(sys.argv[0], run_name="__main__")

    return run


CASES = [
    Case("gemm", "", example("gemm/example_gemm.py"), CDNA + RDNA),
    Case("attention", "", example("amd/example_amd_flash_attn_fwd.py"), CDNA + RDNA),
    Case("grouped_gemm", "", example("grouped_gemm/example_grouped_gemm_fwd.py"), CDNA + RDNA),
    Case("convolution", "", example("convolution/example_convolution.py"), CDNA + RDNA),
    Case("gemm_fp8", "", example("gemm_fp8/example_tilelang_gemm_amd.py"), CDNA),
    Case("mla_decode", "", example("deepseek_mla/amd/benchmark_mla_decode_amd_tilelang.py"), CDNA),
]
