"""Calls torchao's quantised GEMMs as Llama 3 8B's down projection.

`_init_fn` is an operator's body. For tensors without data, the dispatcher would only work out the result's shape.
"""

from functools import partial
from importlib import import_module

from cases import WITH_FP8, Case
from gpus import Gpu
from placeholders import replace_package
from tensors import BF16, DECODE_SEQUENCES, F16, HIDDEN, I8, INNER, PREFILL_TOKENS, U8, empty, fp8

BLOCK = 128
REAL_MODULES = (
    r"torchao\.(utils|kernel\.blockwise_quantization|float8\.config)",
    r"torchao\.prototype\.(blockwise_fp8_training\.kernels|quantized_training\.int8_mm|hqq\.(kernels|mixed_mm))",
)


def prepare(gpu: Gpu) -> None:
    replace_package("torchao", "|".join(REAL_MODULES), {})


def int8_gemm(gpu: Gpu) -> None:
    a, b = empty(PREFILL_TOKENS, INNER, dtype=I8), empty(HIDDEN, INNER, dtype=I8).T
    module = import_module("torchao.prototype.quantized_training.int8_mm")
    module.scaled_int8_mm_cuda(a, b, empty(PREFILL_TOKENS, 1, dtype=BF16), empty(1, HIDDEN, dtype=BF16))


def int4_gemm(gpu: Gpu, *, tokens: int) -> None:
    a, packed = empty(tokens, INNER, dtype=F16), empty(INNER // 2, HIDDEN, dtype=U8)
    scales = empty(INNER // BLOCK, HIDDEN, dtype=F16)
    import_module("torchao.prototype.hqq.mixed_mm").triton_mixed_mm(a, packed, scales, scales, BLOCK)


def fp8_inference(gpu: Gpu) -> None:
    a, b = empty(PREFILL_TOKENS, INNER, dtype=fp8(gpu)), empty(HIDDEN, INNER, dtype=fp8(gpu))
    gemm = import_module("torchao.kernel.blockwise_quantization")._get_triton_impls().gemm._init_fn
    gemm(a, empty(PREFILL_TOKENS, INNER // BLOCK), b, empty(HIDDEN // BLOCK, INNER // BLOCK))


def fp8_training(gpu: Gpu) -> None:
    a, b = empty(PREFILL_TOKENS, INNER, dtype=fp8(gpu)), empty(HIDDEN, INNER, dtype=fp8(gpu)).T
    gemm = import_module("torchao.prototype.blockwise_fp8_training.kernels").triton_fp8_gemm_1x128_128x128._init_fn
    gemm(a, b, empty(INNER // BLOCK, PREFILL_TOKENS).T, empty(HIDDEN // BLOCK, INNER // BLOCK).T, out_dtype=BF16)


CASES = [
    Case("gemm_int8", "_scaled_int8_mm_kernel", int8_gemm),
    Case("gemm_int4", "_mixed_mm_kernel", partial(int4_gemm, tokens=PREFILL_TOKENS)),
    Case("gemm_int4_decode", "_mixed_mm_kernel", partial(int4_gemm, tokens=DECODE_SEQUENCES)),
    Case("gemm_fp8_block", "blockwise_fp8_gemm_kernel", fp8_inference, WITH_FP8),
    Case("gemm_fp8_training", "triton_fp8_gemm_1x128_128x128_kernel", fp8_training, WITH_FP8),
]
