"""What the projects ask of a GPU before they choose a configuration."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Gpu:
    arch: str
    product: str  # As it appears in the names of vLLM's tuned configurations.
    capability: tuple[int, int]
    compute_units: int
    lds_bytes: int
    wave_size: int
    fp8: str = "float8_e4m3fn"  # PyTorch's name for the type.


GPUS = {
    gpu.arch: gpu
    for gpu in (
        Gpu("gfx942", "AMD_Instinct_MI300X", (9, 4), 304, 64 << 10, 64, "float8_e4m3fnuz"),
        Gpu("gfx950", "AMD_Instinct_MI355X", (9, 5), 256, 160 << 10, 64),
        Gpu("gfx90a", "AMD_Instinct_MI250X", (9, 0), 110, 64 << 10, 64),
        Gpu("gfx1100", "AMD_Radeon_RX_7900_XTX", (11, 0), 48, 64 << 10, 32),
        Gpu("gfx1201", "AMD_Radeon_AI_PRO_R9700", (12, 0), 32, 64 << 10, 32),
        # The product and its compute units are guesses. They choose only how a launch splits its work.
        Gpu("gfx1250", "AMD_Instinct_MI450", (12, 5), 256, 320 << 10, 32),
    )
}
