"""Calls Conch's attention and quantised GEMMs, with the shapes of Llama 3 8B."""

from functools import partial
from importlib import import_module
from typing import Any

from cases import WITH_FP8, Case
from gpus import Gpu
from tensors import (
    BF16,
    CONTEXT,
    DECODE_SEQUENCES,
    F16,
    HEAD_SIZE,
    HEADS,
    HIDDEN,
    I32,
    INNER,
    KV_HEADS,
    PAGE,
    PREFILL_SEQUENCES,
    PREFILL_TOKENS,
    PROMPT,
    empty,
    fp8,
    heads,
    page_table,
)

GROUP = 128


def prepare(gpu: Gpu) -> None:
    pass


def caches() -> list[Any]:
    return [empty(DECODE_SEQUENCES * CONTEXT // PAGE, PAGE, KV_HEADS, HEAD_SIZE, dtype=BF16) for _ in "kv"]


def decode(gpu: Gpu) -> None:
    import_module("conch.ops.attention.paged_attention").paged_attention(
        heads(DECODE_SEQUENCES, HEADS), *caches(), page_table(DECODE_SEQUENCES), empty(DECODE_SEQUENCES, dtype=I32)
    )


def prefill(gpu: Gpu) -> None:
    import_module("conch.ops.attention.varlen_attention").varlen_attention(
        heads(PREFILL_TOKENS, HEADS),
        *caches(),
        cu_seqlens_q=empty(PREFILL_SEQUENCES + 1, dtype=I32),
        max_seqlen_q=PROMPT,
        seq_lens=empty(PREFILL_SEQUENCES, dtype=I32),
        max_seqlen_k=CONTEXT,
        block_table=page_table(PREFILL_SEQUENCES),
        causal=True,
    )


def int4_gemm(gpu: Gpu, *, tokens: int) -> None:
    x, packed = empty(tokens, INNER, dtype=F16), empty(INNER // 8, HIDDEN, dtype=I32)
    import_module("conch.ops.quantization.gemm").mixed_precision_gemm(
        x, packed, empty(INNER // GROUP, HIDDEN, dtype=F16), None, weight_size_bits=4, weight_bias=8, group_size=GROUP
    )


def fp8_gemm(gpu: Gpu) -> None:
    a, b = empty(PREFILL_TOKENS, INNER, dtype=fp8(gpu)), empty(HIDDEN, INNER, dtype=fp8(gpu)).T
    import_module("conch.ops.quantization.gemm").scaled_gemm(a, b, empty(PREFILL_TOKENS, 1), empty(HIDDEN, 1), BF16)


CASES = [
    Case("paged_decode", ".*compute_splits_kernel", decode),
    Case("paged_prefill", ".*compute_splits_kernel", prefill),
    Case("gemm_int4", "_gemm_kernel", partial(int4_gemm, tokens=PREFILL_TOKENS)),
    Case("gemm_fp8", "_gemm_kernel", fp8_gemm, WITH_FP8),
]
