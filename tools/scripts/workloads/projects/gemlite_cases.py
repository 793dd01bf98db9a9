"""Calls GemLite's quantised layers as Llama 3 8B's down projection."""

from functools import partial
from importlib import import_module
from typing import Any

from cases import Case
from gpus import Gpu
from tensors import F16, HIDDEN, I8, INNER, PREFILL_TOKENS, U8, empty

GROUP = 64
SMALL_BATCH = 16  # From 64 tokens, GemLite uses the kernel of prefill.


def prepare(gpu: Gpu) -> None:
    pass


def run(layer: Any, tokens: int) -> None:
    """Past the dispatcher, which would call the operator's shape function for tensors without data."""
    forward = import_module("gemlite.core").forward_functional._init_fn
    forward(empty(tokens, INNER, dtype=F16), None, layer.get_tensor_args(), layer.get_meta_args())


def int4_weights(gpu: Gpu, *, tokens: int) -> None:
    scales, zeros = (empty(HIDDEN * INNER // GROUP, 1, dtype=F16) for _ in range(2))
    helper = import_module("gemlite.helper").A16Wn(dtype=F16)
    run(helper.from_weights(empty(HIDDEN, INNER, dtype=U8), scales, zeros, W_nbits=4, group_size=GROUP), tokens)


def int8(gpu: Gpu, *, tokens: int) -> None:
    helper = import_module("gemlite.helper").A8W8_int8_dynamic(dtype=F16)
    run(helper.from_weights(empty(HIDDEN, INNER, dtype=I8), scales=empty(HIDDEN, 1)), tokens)


CASES = [
    Case("gemm_int4", "gemm_.*kernel", partial(int4_weights, tokens=PREFILL_TOKENS)),
    Case("gemm_int4_decode", "gemm_.*kernel", partial(int4_weights, tokens=SMALL_BATCH)),
    Case("gemm_int8", "gemm_.*kernel", partial(int8, tokens=PREFILL_TOKENS)),
    Case("gemm_int8_decode", "gemm_.*kernel", partial(int8, tokens=SMALL_BATCH)),
]
