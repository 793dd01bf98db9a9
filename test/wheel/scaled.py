"""A GEMM with scales. For gfx1250, Triton 3.6 makes matrix instructions of `dot_scaled`, but not of `dot`."""

import triton
import triton.language as tl
from kernels import Variant


@triton.jit
def scaled_gemm(a_ptr, b_ptr, scales_ptr, c_ptr, tiles, SIZE: tl.constexpr):
    lines = tl.arange(0, SIZE)
    square = lines[:, None] * SIZE + lines[None, :]
    groups = lines[:, None] * (SIZE // 32) + tl.arange(0, SIZE // 32)[None, :]
    total = tl.zeros((SIZE, SIZE), tl.float32)
    for tile in range(tiles):
        start = tile * SIZE * SIZE
        a, b = tl.load(a_ptr + start + square), tl.load(b_ptr + start + square)
        scales = tl.load(scales_ptr + start + groups)
        total = tl.dot_scaled(a, scales, "e4m3", b, scales, "e4m3", total)
    tl.store(c_ptr + square, total.to(tl.float16))


# With two warps it needs several banks of registers.
GEMM = Variant(scaled_gemm, ["*u8"] * 3 + ["*fp16", "i32"], {"SIZE": 128}, {"num_warps": 2})
