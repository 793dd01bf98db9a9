"""Calls vLLM's Triton kernels as it does on ROCm, with the shapes of widely served models."""

from functools import partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import triton
from cases import CDNA, RDNA, WITH_FP8, Case
from gpus import GPUS, Gpu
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
    PAGE,
    PREFILL_SEQUENCES,
    PREFILL_TOKENS,
    PROMPT,
    empty,
    fp8,
    heads,
    page_table,
)

ATTENTION = "vllm.v1.attention.ops"
LAYERS = "vllm.model_executor.layers"
REAL_MODULES = (
    rf"{ATTENTION}\.(triton_\w+|prefix_prefill|chunked_prefill_paged_decode)",
    rf"{LAYERS}\.fused_moe\.(fused_moe|utils)",
    rf"{LAYERS}\.quantization\.(utils\.fp8_utils|compressed_tensors\.triton_scaled_mm)",
    r"vllm\.(envs|v1\.kv_cache_interface|utils\.math_utils|triton_utils(\.tensor_descriptor)?)",
    r"vllm\.model_executor\.warmup\.jit_warmup\w*",
)

SMALL_CACHE, LARGE_CACHE = 1 << 30, 4 << 30  # Bytes for one layer, on each side of the buffer instructions' reach.


def prepare(gpu: Gpu) -> None:
    def answer(value: object) -> Any:
        return lambda *arguments: value

    platform = SimpleNamespace(
        **dict.fromkeys(["is_rocm", "is_cuda_alike"], answer(True)),
        **dict.fromkeys(["is_cuda", "is_xpu", "is_cpu"], answer(False)),
        **dict.fromkeys(["is_device_capability", "is_device_capability_family"], answer(False)),
        has_device_capability=lambda wanted: divmod(wanted, 10) <= gpu.capability,
        get_device_capability=answer(gpu.capability),
        fp8_dtype=answer(fp8(gpu)),
        simple_compile_backend="inductor",
    )
    rocm = {f"on_{arch}": answer(gpu.arch == arch) for arch in (*GPUS, "gfx1151")}
    rocm |= dict.fromkeys(["on_gfx1x", "on_rdna"], answer(gpu.arch in RDNA))
    given: dict[str, dict[str, Any]] = {
        f"{LAYERS}.fused_moe": {"get_config": answer(None)},  # No override by the user.
        "vllm.platforms": {"current_platform": platform},
        "vllm.platforms.rocm": rocm,
        "vllm.triton_utils.importing": {"HAS_TRITON": True},
        "vllm.utils.platform_utils": {"get_device_name_as_file_name": answer(gpu.product)},
    }
    replace_package("vllm", "|".join(REAL_MODULES), given)
    replace_package("regex", "", {})


def experts(gpu: Gpu, *, tokens: int, count: int, top: int, hidden: int, inner: int, quantised: bool) -> None:
    """The first of a layer's two products. If it is quantised, each block of 128 by 128 weights has a scale."""
    module = import_module(f"{LAYERS}.fused_moe.fused_moe")
    dtype, block = (fp8(gpu), [128, 128]) if quantised else (BF16, None)
    up = empty(count, 2 * inner, hidden, dtype=dtype)
    config = module.try_get_optimal_moe_config(
        up.shape, (count, hidden, inner), top, "fp8_w8a8" if quantised else None, tokens, block
    )
    padded = tokens * top + count * (config["BLOCK_SIZE_M"] - 1)
    module.invoke_fused_moe_triton_kernel(
        A=empty(tokens, hidden, dtype=dtype),
        B=up,
        C=empty(tokens, top, 2 * inner, dtype=BF16),
        A_scale=empty(tokens, hidden // 128) if quantised else None,
        B_scale=empty(count, 2 * inner // 128, hidden // 128) if quantised else None,
        topk_weights=empty(tokens, top),
        sorted_token_ids=empty(padded, dtype=I32),
        expert_ids=empty(triton.cdiv(padded, config["BLOCK_SIZE_M"]), dtype=I32),
        num_tokens_post_padded=empty(1, dtype=I32),
        mul_routed_weight=False,
        top_k=top,
        config=config,
        compute_type=triton.language.bfloat16,
        use_fp8_w8a8=quantised,
        use_int8_w8a8=False,
        use_int8_w8a16=False,
        use_int4_w4a16=False,
        per_channel_quant=False,
        block_shape=block,
    )


def block_scaled_gemm(gpu: Gpu) -> None:
    """DeepSeek-V3's output projection, on one of eight GPUs."""
    m, n, k = PREFILL_TOKENS, 7168, 2048
    module = import_module(f"{LAYERS}.quantization.utils.fp8_utils")
    a, b = empty(m, k, dtype=fp8(gpu)), empty(n, k, dtype=fp8(gpu))
    module.w8a8_triton_block_scaled_mm(a, b, empty(m, k // 128), empty(n // 128, k // 128), [128, 128], BF16)


def int8_gemm(gpu: Gpu) -> None:
    """Llama 3 8B's down projection, with a scale for each token and channel."""
    m, n, k = PREFILL_TOKENS, HIDDEN, INNER
    module = import_module(f"{LAYERS}.quantization.compressed_tensors.triton_scaled_mm")
    a, b = empty(m, k, dtype=I8), empty(n, k, dtype=I8).T
    module.triton_scaled_mm(a, b, empty(m, 1), empty(n, 1), BF16)


def cache_pages(cache_bytes: int) -> int:
    return int(cache_bytes // (2 * KV_HEADS * PAGE * HEAD_SIZE * BF16.itemsize))


def prefill_attention(gpu: Gpu) -> None:
    q, kv = heads(PREFILL_TOKENS, HEADS), heads(PREFILL_TOKENS, KV_HEADS)
    lengths = empty(PREFILL_SEQUENCES, dtype=I32)
    module = import_module(f"{ATTENTION}.triton_prefill_attention")
    module.context_attention_fwd(q, kv, kv, q, lengths, lengths, PROMPT)


def prefix_attention(gpu: Gpu) -> None:
    """The prefill of the ROCM_ATTN back end, which also reads the cached prefix."""
    q, kv = heads(PREFILL_TOKENS, HEADS), heads(PREFILL_TOKENS, KV_HEADS)
    pages = cache_pages(LARGE_CACHE)
    keys, values = (empty(2, pages, KV_HEADS * HEAD_SIZE * PAGE, dtype=BF16)[half] for half in (0, 1))
    import_module(f"{ATTENTION}.prefix_prefill").context_attention_fwd(
        q=q,
        k=kv,
        v=kv,
        o=q,
        kv_cache_dtype="auto",
        k_cache=keys.view(pages, KV_HEADS, HEAD_SIZE // 8, PAGE, 8),
        v_cache=values.view(pages, KV_HEADS, HEAD_SIZE, PAGE),
        b_loc=page_table(PREFILL_SEQUENCES),
        b_start_loc=empty(PREFILL_SEQUENCES + 1, dtype=I32),
        b_seq_len=empty(PREFILL_SEQUENCES, dtype=I32),
        max_seq_len=CONTEXT,
        max_input_len=PROMPT,
        k_scale=empty(1),
        v_scale=empty(1),
        skip_decode=True,
    )


def unified_attention(gpu: Gpu, *, cache_bytes: int) -> None:
    """The TRITON_ATTN back end. A batch of prefills and a large batch of decodes get the same tiles."""
    q = heads(PREFILL_TOKENS, HEADS)
    cache = empty(cache_pages(cache_bytes), KV_HEADS, PAGE, 2 * HEAD_SIZE, dtype=BF16).transpose(1, 2)
    import_module(f"{ATTENTION}.triton_unified_attention").unified_attention(
        q=q,
        k=cache[:, :, :, :HEAD_SIZE],
        v=cache[:, :, :, HEAD_SIZE:],
        out=q,
        cu_seqlens_q=empty(PREFILL_SEQUENCES + 1, dtype=I32),
        max_seqlen_q=PROMPT,
        seqused_k=empty(PREFILL_SEQUENCES, dtype=I32),
        max_seqlen_k=CONTEXT,
        softmax_scale=HEAD_SIZE**-0.5,
        causal=True,
        window_size=(-1, -1),
        block_table=page_table(PREFILL_SEQUENCES),
        softcap=0,
        q_descale=None,
        k_descale=empty(1),
        v_descale=empty(1),
    )


def latent_decode(gpu: Gpu) -> None:
    """DeepSeek-V3's attention, on one of eight GPUs."""
    head_count, latent, rotary, splits = 16, 512, 64, 4
    cache = empty(SMALL_CACHE // (PAGE * (latent + rotary) * BF16.itemsize), PAGE, 1, latent + rotary, dtype=BF16)
    import_module(f"{ATTENTION}.triton_decode_attention").decode_attention_fwd(
        q=empty(DECODE_SEQUENCES, head_count, latent + rotary, dtype=BF16),
        k_buffer=cache,
        v_buffer=cache[:, :, :, :latent],
        o=empty(DECODE_SEQUENCES, head_count, latent, dtype=BF16),
        lse=empty(DECODE_SEQUENCES, head_count, dtype=BF16),
        req_to_token=page_table(DECODE_SEQUENCES),
        b_seq_len=empty(DECODE_SEQUENCES, dtype=I32),
        attn_logits=empty(DECODE_SEQUENCES, head_count, splits, latent + 1),
        num_kv_splits=splits,
        sm_scale=192**-0.5,
        page_size=PAGE,
        k_scale=empty(1),
        v_scale=empty(1),
        is_mla=True,
    )


MIXTRAL = partial(experts, count=8, top=2, hidden=4096, inner=7168, quantised=False)  # On one of two GPUs.
DEEPSEEK = partial(experts, count=256, top=8, hidden=7168, inner=256, quantised=True)  # On one of eight.

CASES = [
    Case("moe_bf16", "fused_moe_kernel", partial(MIXTRAL, tokens=PREFILL_TOKENS)),
    Case("moe_fp8", "fused_moe_kernel", partial(DEEPSEEK, tokens=PREFILL_TOKENS), WITH_FP8),
    Case("moe_fp8_decode", "fused_moe_kernel", partial(DEEPSEEK, tokens=DECODE_SEQUENCES), WITH_FP8),
    Case("gemm_fp8_block", "_w8a8_triton_block_scaled_mm", block_scaled_gemm, (*CDNA, "gfx1201")),
    Case("gemm_int8", "scaled_mm_kernel", int8_gemm),
    Case("prefill_attention", "_fwd_kernel", prefill_attention),
    Case("prefix_attention", "_fwd_kernel", prefix_attention),
    Case("unified_attention_1gib", "kernel_unified_attention", partial(unified_attention, cache_bytes=SMALL_CACHE)),
    Case("unified_attention_4gib", "kernel_unified_attention", partial(unified_attention, cache_bytes=LARGE_CACHE)),
    Case("mla_decode", "_fwd_grouped_kernel_stage1", latent_decode),
]
