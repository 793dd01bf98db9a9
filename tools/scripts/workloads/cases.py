"""The form in which a project's kernels are listed, and the rules that choose their GPUs and configurations."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from typing import Any

from gpus import Gpu

CDNA = ("gfx942", "gfx950")
RDNA = ("gfx1100", "gfx1201")
EVERY_GPU = (*CDNA, *RDNA, "gfx1250")
WITH_FP8 = (*CDNA, "gfx1201", "gfx1250")

DEFAULT_WARPS, DEFAULT_STAGES = 4, 2  # Triton's, on AMD GPUs.
MOST_SPILLING_CONFIGURATIONS = 4


@dataclass(frozen=True)
class Case:
    name: str
    kernel: str  # A regular expression. The first kernel launched whose whole name matches is the one compiled.
    launch: Callable[[Gpu], object]  # Calls the project's own launch function.
    gpus: tuple[str, ...] = EVERY_GPU  # Those for which the project has this kernel.


def chosen_gpus(case: Case, position: int) -> list[str]:
    """Both of CDNA, and one other. A project's cases take the others in turn."""
    others = [gpu for gpu in case.gpus if gpu not in CDNA]
    return [gpu for gpu in case.gpus if gpu in CDNA or gpu == others[position % len(others)]]


@dataclass(eq=False)
class Compiled(BaseException):
    """Leaves the launch function, past any handler of its own, since what follows may read the kernel's results."""

    files: Mapping[str, bytes]  # By suffix.
    facts: Mapping[str, Any]
    spills: bool


class DoesNotFit(Exception):
    """The kernel needs more LDS than the GPU has."""


def check_lds(needed: int, gpu: Gpu) -> None:
    if needed > gpu.lds_bytes:
        raise DoesNotFit(f"it needs {needed} bytes of LDS, and {gpu.arch} has {gpu.lds_bytes}")


@dataclass(frozen=True)
class Configuration:
    warps: int
    stages: int
    parameters: Mapping[str, object]
    launch: Callable[[], object]

    @property
    def tile(self) -> tuple[int, ...]:
        """Projects name its sides BLOCK_M, block_M or BM."""
        return tuple(size for name, size in self.parameters.items() if name[0] in "Bb" and isinstance(size, int))

    @property
    def rank(self) -> tuple[int, int, int]:
        return abs(self.warps - DEFAULT_WARPS), abs(self.stages - DEFAULT_STAGES), -prod(self.tile)


def ranked(configurations: Iterable[Configuration]) -> Sequence[Configuration]:
    """Of those that differ only in lesser parameters, the project's first stands for all."""
    distinct: dict[object, Configuration] = {}
    for one in configurations:
        distinct.setdefault((one.warps, one.stages, one.tile), one)
    return sorted(distinct.values(), key=lambda one: one.rank)


def autotune(configurations: Iterable[Configuration]) -> None:
    """Stands in for an autotuner, where nothing can be timed. It returns if the kernel is not the one wanted."""
    spilling: list[Compiled] = []
    for configuration in ranked(configurations):
        try:
            with suppress(DoesNotFit):
                configuration.launch()
                return
        except Compiled as compiled:
            if not compiled.spills:
                raise
            spilling.append(compiled)
        if len(spilling) == MOST_SPILLING_CONFIGURATIONS:
            break
    raise spilling[0] if spilling else DoesNotFit("no configuration fits the LDS")
