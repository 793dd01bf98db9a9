"""The form in which a project's kernels are listed."""

from collections.abc import Callable
from dataclasses import dataclass

from gpus import Gpu

CDNA = ("gfx942", "gfx950")
EVERY_GPU = (*CDNA, "gfx1250")


@dataclass(frozen=True)
class Case:
    name: str
    kernel: str  # A regular expression. The first kernel launched whose whole name matches is the one compiled.
    launch: Callable[[Gpu], object]  # Calls the project's own launch function.
    gpus: tuple[str, ...] = CDNA
