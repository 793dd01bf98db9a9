"""Calls the Triton kernels of AMD's aiter, with its tuned configurations, and builds its HIP paged attention."""

import os
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import triton
from cases import CDNA, Case
from gpus import Gpu
from hip import leave_with
from placeholders import replace_package
from tensors import (
    BF16,
    CONTEXT,
    DECODE_SEQUENCES,
    HEAD_SIZE,
    HEADS,
    HIDDEN,
    I8,
    I32,
    INNER,
    KV_HEADS,
    PREFILL_SEQUENCES,
    PREFILL_TOKENS,
    PROMPT,
    U8,
    empty,
    fp8,
)

# Those of aiter's flags that affect device code, and that Clang takes too.
HIP_FLAGS = ["-std=c++20", "-DUSE_ROCM", "-DENABLE_FP8", "-fgpu-flush-denormals-to-zero", "-fno-offload-uniform-block"]
LLVM_FLAGS = ["amdgpu-kernarg-preload-count=16", "lsr-drop-solution=1", "enable-post-misched=0"]


def prepare(gpu: Gpu) -> None:
    # Its copy of FlashAttention's own back end cannot be imported under Triton 3.9.
    replace_package("aiter", r"aiter\.ops\.triton\b(?!.*flash_attn_triton_amd).*", {})


def operator(module: str, name: str = "") -> Any:
    return getattr(import_module(f"aiter.ops.triton.{module}"), name or module)


def gemm(gpu: Gpu, *, tokens: int) -> None:
    operator("gemm_a16w16")(empty(tokens, INNER, dtype=BF16), empty(HIDDEN, INNER, dtype=BF16))


def int8_gemm(gpu: Gpu) -> None:
    x, w = empty(PREFILL_TOKENS, INNER, dtype=I8), empty(HIDDEN, INNER, dtype=I8)
    operator("gemm_a8w8")(x, w, empty(PREFILL_TOKENS, 1), empty(1, HIDDEN))


def block_scaled_gemm(gpu: Gpu, *, tokens: int) -> None:
    """DeepSeek-V3's output projection, on one of eight GPUs."""
    n, k = 7168, 2048
    x, w = empty(tokens, k, dtype=fp8(gpu)), empty(n, k, dtype=fp8(gpu))
    operator("gemm_a8w8_blockscale")(x, w, empty(tokens, k // 128), empty(n // 128, k // 128))


def fp4_gemm(gpu: Gpu) -> None:
    """Two values share a byte, and 32 a scale."""
    operator("gemm_afp4wfp4")(
        *(empty(rows, INNER // n, dtype=U8) for n in (2, 32) for rows in (PREFILL_TOKENS, HIDDEN))
    )


def experts(gpu: Gpu, *, tokens: int) -> None:
    """The first product of Mixtral's layer, on one of two GPUs."""
    count, top = 8, 2
    config = operator("utils.moe_config_utils", "get_optimal_moe_config")(BF16, M=tokens)
    padded = tokens * top + count * (config["BLOCK_SIZE_M"] - 1)
    operator("moe_op", "fused_moe")(
        A=empty(tokens, HIDDEN, dtype=BF16),
        B=empty(count, INNER, HIDDEN, dtype=BF16),
        C=empty(tokens, top, INNER, dtype=BF16),
        **dict.fromkeys(["A_scale", "B_scale", "B_zp"]),
        topk_weights=empty(tokens, top),
        topk_ids=empty(tokens, top, dtype=I32),
        sorted_token_ids=empty(padded, dtype=I32),
        expert_ids=empty(triton.cdiv(padded, config["BLOCK_SIZE_M"]), dtype=I32),
        num_tokens_post_padded=empty(1, dtype=I32),
        top_k=top,
        compute_type=triton.language.bfloat16,
        **dict.fromkeys(["mul_routed_weight", "use_fp8_w8a8", "use_int8_w8a16", "use_int4_w4a16"], False),
        config=config,
    )


def grouped_gemm(gpu: Gpu) -> None:
    """Mixtral's, as in training."""
    vars(import_module("aiter.ops.triton.gmm"))["_gmm_grid"] = lambda *arguments: (1,)  # It reads the data.
    operator("gmm")(
        empty(2 * PREFILL_TOKENS, HIDDEN, dtype=BF16), empty(8, HIDDEN, INNER, dtype=BF16), empty(8, dtype=I32)
    )


def attention_inputs() -> list[Any]:
    return [empty(PREFILL_SEQUENCES, PROMPT, count, HEAD_SIZE, dtype=BF16) for count in (HEADS, KV_HEADS, KV_HEADS)]


def attention(gpu: Gpu) -> None:
    operator("mha", "flash_attn_func")(*attention_inputs(), causal=True)


def attention_backward(gpu: Gpu) -> None:
    q, k, v = attention_inputs()
    operator("mha_onekernel_bwd", "flash_attn_onekernel_backward")(
        *(q, q, k, v, q, empty(PREFILL_SEQUENCES, HEADS, PROMPT), q, k, v),
        **dict.fromkeys(["dbias", "alibi_slopes", "cu_seqlens_q", "cu_seqlens_k"]),
        sm_scale=HEAD_SIZE**-0.5,
        causal=True,
        max_seqlen_q=PROMPT,
        max_seqlen_k=PROMPT,
        dropout_p=0.0,
    )


def indexer(gpu: Gpu) -> None:
    """DeepSeek-V3.2's, which scores the keys for its sparse attention."""
    q, keys = empty(PREFILL_TOKENS, 64, HEAD_SIZE, dtype=fp8(gpu)), empty(CONTEXT, HEAD_SIZE, dtype=fp8(gpu))
    bounds = empty(PREFILL_TOKENS, dtype=I32)
    operator("fp8_mqa_logits")(q, keys, empty(CONTEXT), empty(PREFILL_TOKENS, 64), bounds, bounds)


def paged_decode(gpu: Gpu, *, quantised: bool) -> None:
    from jinja2 import Template

    root = Path(os.environ["PROJECT_SOURCES"], "aiter_meta")
    source = Template((root / "csrc/cpp_itfs/pa/pa_ragged.cpp.jinja").read_text()).render(
        func_name="launch",
        gqa_ratio=HEADS // KV_HEADS,
        head_size=HEAD_SIZE,
        npar_loops=1,
        dtype="__hip_bfloat16",
        out_dtype="__hip_bfloat16",
        kv_dtype="uint8_t" if quantised else "__hip_bfloat16",
        fp8_kv_dtype="fp8" if quantised else "auto",
        block_size=16,
        partition_size=256,
        mtp=1,
    )
    folders = ["csrc/cpp_itfs/pa", "csrc/include", "csrc/include/ck_tile", "3rdparty/composable_kernel/include"]
    flags = [*HIP_FLAGS, *(f"-I{root / folder}" for folder in folders), *(f"-mllvm=-{flag}" for flag in LLVM_FLAGS)]
    leave_with(source, flags, "QKV_mfma16_kernel", gpu)


CASES = [
    Case("gemm", "_gemm_a16_w16_kernel", partial(gemm, tokens=PREFILL_TOKENS), CDNA),
    Case("gemm_decode", "_gemm_a16_w16_kernel", partial(gemm, tokens=DECODE_SEQUENCES), CDNA),
    Case("gemm_int8", "_gemm_a8w8_kernel", int8_gemm, CDNA),
    Case("gemm_fp8_block", "_gemm_a8w8_blockscale_kernel", partial(block_scaled_gemm, tokens=PREFILL_TOKENS), CDNA),
    Case("gemm_fp4", "_gemm_afp4_?wfp4_kernel", fp4_gemm, ("gfx950",)),
    Case("moe", "_fused_moe_kernel", partial(experts, tokens=PREFILL_TOKENS), CDNA),
    Case("moe_decode", "_fused_moe_kernel", partial(experts, tokens=DECODE_SEQUENCES), CDNA),
    Case("grouped_gemm", "gmm_kernel", grouped_gemm, CDNA),
    Case("attention", "_attn_fwd", attention, CDNA),
    Case("attention_backward", "bwd_kernel_causal", attention_backward, CDNA),
    Case("indexer", "_fp8_mqa_logits_kernel", indexer, CDNA),
    Case("paged_decode", "", partial(paged_decode, quantised=False), CDNA),
    Case("paged_decode_fp8", "", partial(paged_decode, quantised=True), CDNA),
]
