"""Calls fla-core's gated delta rule as a training step of Qwen3-Next does: 32 heads of 128, in chunks of 64."""

from importlib import import_module
from typing import Any

from cases import Case
from gpus import Gpu
from placeholders import replace_package
from tensors import BF16, F32, empty

BATCH, TOKENS, HEADS, HEAD_SIZE, CHUNK = 4, 4096, 32, 128, 64


def inputs() -> dict[str, Any]:
    return {
        **dict.fromkeys("qkv", empty(BATCH, TOKENS, HEADS, HEAD_SIZE, dtype=BF16)),
        "g": empty(BATCH, TOKENS, HEADS, dtype=F32),
        "beta": empty(BATCH, TOKENS, HEADS, dtype=BF16),
        "scale": HEAD_SIZE**-0.5,
        "initial_state": None,
    }


def prepare(gpu: Gpu) -> None:
    real = r"fla\.(utils.*|backends|ops\.(utils(?!\.padding|\.sinkhorn).*|common\..*|gated_delta_rule\..*))"
    replace_package("fla", real, {})


def forward(gpu: Gpu) -> None:
    module = import_module("fla.ops.gated_delta_rule.chunk_fwd")
    module.chunk_gated_delta_rule_fwd(**inputs(), output_final_state=False)


def backward(gpu: Gpu) -> None:
    module = import_module("fla.ops.gated_delta_rule.chunk_bwd")
    inverses = empty(BATCH, TOKENS, HEADS, CHUNK, dtype=BF16)
    module.chunk_gated_delta_rule_bwd(**inputs(), A=inverses, do=inputs()["v"], dht=None)


CASES = [
    Case("delta_wy", ".*fwd_kernel_wy", backward),  # The backward pass makes it again.
    Case("delta_state", ".*fwd_kernel_h_blockdim64", forward),
    Case("delta_output", "chunk_fwd_kernel_o", forward),
    Case("delta_state_backward", ".*bwd_kernel_dhu_blockdim64", backward),
    Case("delta_inputs_backward", ".*dqkg.*", backward),
]
