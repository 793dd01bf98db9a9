"""Matches the arguments of a launch with the parameters of the kernel's IR, and finds the memory that they name."""

import bisect
import copy
import functools
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from . import NotNow
from .helper import ParameterUse

FLOAT_TYPES = {
    "torch.float64": "f64",
    "torch.float32": "f32",
    "torch.float16": "f16",
    "torch.bfloat16": "bf16",
    "torch.float8_e4m3fn": "e4m3",
    "torch.float8_e5m2": "e5m2",
    "torch.float8_e4m3fnuz": "e4m3fnuz",
    "torch.float8_e5m2fnuz": "e5m2fnuz",
}
SCRATCH_PARAMETERS = 2  # Triton adds them after the kernel's own.
MISMATCH = "its arguments do not fit the parameters of its IR"


class Address(int):
    """Launchers take an integer for a pointer, but ask a descriptor's base for its `data_ptr`."""

    def data_ptr(self) -> int:
        return int(self)


def is_descriptor(value: Any) -> bool:
    return hasattr(value, "block_shape") and hasattr(value, "base")


@dataclass(frozen=True)
class Argument:
    name: str
    value: Any  # For a descriptor, its base.
    use: ParameterUse

    @property
    def address(self) -> int:
        return int(self.value.data_ptr() if hasattr(self.value, "data_ptr") else self.value or 0)

    @property
    def tensor(self) -> Any:
        """None for a bare address. `triton.reinterpret` wraps a tensor as its `base`."""
        return next((v for v in (self.value, getattr(self.value, "base", None)) if hasattr(v, "untyped_storage")), None)

    @property
    def float_type(self) -> str | None:
        return FLOAT_TYPES.get(str(getattr(self.value, "dtype", None)))

    def storage(self) -> range | None:
        if self.tensor is None:
            return None
        storage = self.tensor.untyped_storage()
        return range(storage.data_ptr(), storage.data_ptr() + storage.nbytes())


@dataclass(frozen=True)
class Arguments:
    """What a launcher is given. Types nest as tuples do, and "constexpr" marks what the kernel is not passed."""

    names: Sequence[str]
    types: Sequence[Any]
    values: Sequence[Any]

    def changed(self, change: Callable[[str, Any], Any]) -> list[Any]:
        """The values, once `change` has had each that the kernel is passed, with its name, in the kernel's order."""

        def visit(name: str, kind: Any, value: Any) -> Any:
            if isinstance(kind, tuple | list):
                members = enumerate(zip(kind, value, strict=True))
                return tuple(visit(f"{name}[{index}]", *member) for index, member in members)
            return value if kind == "constexpr" else change(name, value)

        return [visit(*argument) for argument in zip(self.names, self.types, self.values, strict=True)]

    def match(self, uses: Sequence[ParameterUse]) -> list[Argument]:
        """An Argument for each of the kernel's own parameters."""
        values: list[tuple[str, Any]] = []
        self.changed(lambda name, value: values.append((name, value)))
        matched: list[Argument] = []
        for name, value in values:
            for part in parts_of(value, uses[len(matched) :]):
                if len(matched) == len(uses):
                    raise NotNow(MISMATCH)
                matched.append(Argument(name, part, uses[len(matched)]))
        scratch = uses[len(matched) :]
        if len(scratch) != SCRATCH_PARAMETERS or not all(map(fits, matched)):
            raise NotNow(MISMATCH)
        if any(use.is_written for use in scratch):
            raise NotNow("it writes to scratch memory that its launcher allocates")
        return matched

    def redirected(self, addresses: dict[str, int]) -> list[Any]:
        def redirect(name: str, value: Any) -> Any:
            if name not in addresses:
                return value
            if not is_descriptor(value):
                return addresses[name]
            descriptor = copy.copy(value)
            descriptor.base = Address(addresses[name])
            return descriptor

        return self.changed(redirect)


def parts_of(value: Any, uses: Sequence[ParameterUse]) -> Iterator[Any]:
    """A descriptor is a structure, or a pointer with its extents and some flags. Either has the extents after it."""
    if not is_descriptor(value):
        yield value
        return
    extents = [*value.shape, *value.strides]
    yield value.base
    if uses and uses[0].kind == "pointer":
        yield from extents
        flags = uses[1 + len(extents) :]
        yield from [False] * next((count for count, use in enumerate(flags) if use.kind != "flag"), 0)
    yield from extents


def fits(argument: Argument) -> bool:
    return argument.use.kind in ("pointer", "structure") or not hasattr(argument.value, "data_ptr")


class Allocations:
    """The blocks that PyTorch has given out. HIP knows only the segments that hold them, and of those only parts."""

    @functools.cached_property
    def blocks(self) -> list[range]:
        torch = sys.modules.get("torch")
        segments: Iterable[Any] = torch.cuda.memory_snapshot() if torch else []
        live = (block for segment in segments for block in segment["blocks"] if block["state"] == "active_allocated")
        spans = (range(block["address"], block["address"] + block["requested_size"]) for block in live)
        return sorted(spans, key=lambda span: span.start)

    def around(self, address: int) -> range | None:
        index = bisect.bisect(self.blocks, address, key=lambda span: span.start) - 1
        return self.blocks[index] if index >= 0 and address in self.blocks[index] else None
