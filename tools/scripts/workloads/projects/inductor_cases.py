"""Has Inductor lower PyTorch's operators to its Triton templates, as `torch.compile(mode="max-autotune")` does."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import torch
from cases import WITH_FP8, Case, Configuration, autotune
from gpus import Gpu
from interception import leave_with
from tensors import (
    BF16,
    CONTEXT,
    DECODE_SEQUENCES,
    HEAD_SIZE,
    HEADS,
    HIDDEN,
    I32,
    INNER,
    KV_HEADS,
    PREFILL_TOKENS,
    empty,
    fp8,
)
from torch.fx.experimental.proxy_tensor import make_fx

MASK_BLOCK = 128


def prepare(gpu: Gpu) -> None:
    # Inductor reads the GPU as it is imported.
    from torch._inductor import config, select_algorithm
    from torch._inductor.codecache import PyCodeCache
    from torch._inductor.runtime import triton_helpers

    def build(request: Any) -> None:
        kernel = getattr(
            PyCodeCache.load_by_key_path(request.module_cache_key, request.module_path), request.kernel_name
        )
        leave_with(lambda: kernel._precompile_config(kernel.configs[0]).kernel, gpu)

    def choose(selector: object, name: str, choices: list[Any], *arguments: object, **keywords: object) -> None:
        autotune(
            Configuration(
                one.bmreq.num_warps, one.bmreq.num_stages, tile_of(one.description), partial(build, one.bmreq)
            )
            for one in choices
            if isinstance(one, select_algorithm.TritonTemplateCaller)
        )

    select_algorithm.AlgorithmSelectorCache.__call__ = choose
    triton_helpers.set_driver_to_gpu = lambda: None
    config.max_autotune = config.force_disable_caches = True
    config.max_autotune_gemm_backends = config.max_autotune_conv_backends = "TRITON"
    config.shape_padding = config.use_static_cuda_launcher = False  # Both need a GPU.
    config.pattern_matcher = False  # It takes seconds to set up, and a graph here has one operator.
    config.compile_threads = 1
    import_module("torch._inductor.compile_fx")  # Once, and not for each case.


def tile_of(description: str) -> dict[str, int]:
    """A choice describes itself as "BLOCK_K=32, EVEN_K=True"."""
    pairs = (word.partition("=") for word in description.split(", "))
    return {name: int(value) for name, _, value in pairs if value.isdigit()}


def lower(function: Callable[..., Any], *inputs: Any) -> None:
    from torch._inductor.compile_fx import compile_fx

    compile_fx(make_fx(lambda *tensors: (function(*tensors),))(*inputs), list(inputs))


def linear(gpu: Gpu, *, tokens: int) -> None:
    lower(torch.nn.functional.linear, empty(tokens, INNER, dtype=BF16), empty(HIDDEN, INNER, dtype=BF16))


def scaled_linear(gpu: Gpu) -> None:
    """With a scale for each token and channel."""
    a, b = empty(PREFILL_TOKENS, INNER, dtype=fp8(gpu)), empty(HIDDEN, INNER, dtype=fp8(gpu)).T
    lower(partial(torch._scaled_mm, out_dtype=BF16), a, b, empty(PREFILL_TOKENS, 1), empty(1, HIDDEN))


def convolution(gpu: Gpu) -> None:
    """A layer of ResNet-50's third stage."""
    images, weights = (empty(*shape, 256, dtype=BF16).permute(0, 3, 1, 2) for shape in ((64, 14, 14), (256, 3, 3)))
    lower(partial(torch.conv2d, padding=1), images, weights)


def flex_attention(gpu: Gpu, *, batch: int, queries: int, keys: int, backward: bool = False) -> None:
    """With a causal block mask."""
    from torch._higher_order_ops.flex_attention import flex_attention, flex_attention_backward
    from torch.nn.attention.flex_attention import _apply_kernel_options, _identity

    q, k, v = (empty(batch, *shape, HEAD_SIZE, dtype=BF16) for shape in ((HEADS, queries), *[(KV_HEADS, keys)] * 2))
    rows, columns = -(-queries // MASK_BLOCK), keys // MASK_BLOCK
    # Counts and indices, of partial and of full blocks, by row and then by column.
    shapes = [(rows,), (rows, columns)] * 2 + [(columns,), (columns, rows)] * 2
    options = _apply_kernel_options(q, k, v, backward, None)

    def is_visible(batch: Any, head: Any, row: Any, column: Any) -> Any:
        return row + (keys - queries) >= column

    def mask(tables: tuple[Any, ...]) -> tuple[Any, ...]:
        backward_orders = [None] * 4
        return queries, keys, *tables, *backward_orders, MASK_BLOCK, MASK_BLOCK, is_visible

    def forward(q: Any, k: Any, v: Any, *tables: Any) -> Any:
        return flex_attention(q, k, v, _identity, mask(tables), HEAD_SIZE**-0.5, options)[0]

    def gradients(q: Any, k: Any, v: Any, out: Any, sums: Any, gradient: Any, *tables: Any) -> Any:
        return flex_attention_backward(
            q, k, v, out, sums, gradient, None, *graphs, mask(tables), HEAD_SIZE**-0.5, options
        )[0]

    tables = [empty(1, 1, *shape, dtype=I32) for shape in shapes]
    if not backward:
        return lower(forward, q, k, v, *tables)
    # The score's function and its derivative. Autograd would write them, but needs a GPU.
    score, indices = empty(dtype=BF16), [empty(dtype=I32) for _ in range(4)]
    derivative = make_fx(lambda score, b, h, row, column, gradient: [gradient, None, None, None, None])
    graphs = make_fx(_identity)(score, *indices), derivative(score, *indices, torch.empty_like(score))
    return lower(gradients, q, k, v, torch.empty_like(q), empty(batch, HEADS, queries), torch.empty_like(q), *tables)


PREFILL = partial(flex_attention, batch=1, queries=PREFILL_TOKENS, keys=PREFILL_TOKENS)

# Inductor builds its kernels without a launch, so their names do not matter.
CASES = [
    Case("gemm", "", partial(linear, tokens=PREFILL_TOKENS)),
    Case("gemm_decode", "", partial(linear, tokens=DECODE_SEQUENCES)),
    Case("gemm_fp8", "", scaled_linear, WITH_FP8),
    Case("convolution", "", convolution),
    Case("flex_prefill", "", PREFILL),
    Case("flex_decode", "", partial(flex_attention, batch=DECODE_SEQUENCES, queries=1, keys=CONTEXT)),
    Case("flex_backward", "", partial(PREFILL, backward=True)),
]
