"""Makes PyPI's PyTorch pass for ROCm's on a GPU that is not there. Its tensors have a layout and no data."""

from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

import torch
from gpus import Gpu
from torch._subclasses import fake_tensor

BF16, F16, F32 = torch.bfloat16, torch.float16, torch.float32
I8, U8, I32, I64 = torch.int8, torch.uint8, torch.int32, torch.int64

PREFILL_TOKENS, PREFILL_SEQUENCES, DECODE_SEQUENCES, CONTEXT = 4096, 4, 64, 8192
PROMPT = PREFILL_TOKENS // PREFILL_SEQUENCES
HEADS, KV_HEADS, HEAD_SIZE, HIDDEN, INNER = 32, 8, 128, 4096, 14336  # Llama 3 8B.
PAGE = 16  # vLLM's default.


def empty(*sizes: int, dtype: Any = F32) -> Any:
    return torch.empty(sizes, dtype=dtype, device="cuda:0")


def fp8(gpu: Gpu) -> Any:
    return getattr(torch, gpu.fp8)


def heads(tokens: int, count: int) -> Any:
    return empty(tokens, count, HEAD_SIZE, dtype=BF16)


def page_table(sequences: int) -> Any:
    return empty(sequences, CONTEXT // PAGE, dtype=I32)


def without_data() -> Any:
    """A context in which tensors can be made."""
    return fake_tensor.FakeTensorMode(allow_non_fake_inputs=True)


def pretend_to_have(gpu: Gpu) -> None:
    properties = SimpleNamespace(
        name=gpu.product,
        gcnArchName=gpu.arch,
        major=gpu.capability[0],
        minor=gpu.capability[1],
        multi_processor_count=gpu.compute_units,
        warp_size=gpu.wave_size,
        shared_memory_per_block=gpu.lds_bytes,
        max_threads_per_multi_processor=2048,
        regs_per_multiprocessor=65536,
        total_memory=32 << 30,
    )
    answers = {
        "is_available": True,
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "device_count": 1,
        "current_device": 0,
        "get_device_name": gpu.product,
        "get_device_capability": gpu.capability,
        "get_device_properties": properties,
        "device": nullcontext(),
        **dict.fromkeys(["_lazy_init", "set_device", "synchronize", "set_rng_state"]),
        "get_rng_state": torch.get_rng_state(),
    }
    for name, value in answers.items():
        setattr(torch.cuda, name, lambda *arguments, value=value, **keywords: value)
    torch.version.cuda, torch.version.hip = None, "7.2.0"
    fake_tensor._avoid_device_init = lambda: True
    fake_tensor.init_gpu_context = lambda device: None
