"""Tensors with a layout and no data, which is all that Triton's JIT and the projects' launch functions read."""

from dataclasses import dataclass, replace
from math import prod
from types import SimpleNamespace
from typing import Any

DEVICE = SimpleNamespace(type="cuda", index=0)  # PyTorch's name for an AMD GPU too.


@dataclass(frozen=True)
class DType:
    name: str
    itemsize: int

    def __str__(self) -> str:
        return f"torch.{self.name}"

    @property
    def is_floating_point(self) -> bool:
        return "float" in self.name


BF16, F32, I8, I32 = DType("bfloat16", 2), DType("float32", 4), DType("int8", 1), DType("int32", 4)


def flatten(sizes: tuple[Any, ...]) -> tuple[int, ...]:
    """PyTorch takes a shape as one sequence or as separate arguments."""
    return tuple(sizes[0]) if len(sizes) == 1 and not isinstance(sizes[0], int) else sizes


def dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


def empty(*sizes: Any, dtype: DType | None = None, **placement: object) -> "Tensor":
    shape, dtype = flatten(sizes), dtype or F32
    return Tensor(shape, dense_strides(shape), dtype, prod(shape) * dtype.itemsize)


def empty_like(tensor: "Tensor", dtype: DType | None = None, **placement: object) -> "Tensor":
    return tensor.new_empty(tensor.shape, dtype=dtype)


@dataclass(frozen=True, eq=False)
class Tensor:
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: DType
    storage_bytes: int
    offset: int = 0  # In elements, from the start of the storage, which is aligned.

    device = DEVICE
    is_cuda = True

    def data_ptr(self) -> int:
        return self.offset * self.dtype.itemsize

    def ptr_range(self) -> int:
        """Triton uses buffer instructions only if this is under 2 GiB."""
        return self.storage_bytes

    def size(self, axis: int | None = None) -> Any:
        return self.shape if axis is None else self.shape[axis]

    def stride(self, axis: int | None = None) -> Any:
        return self.strides if axis is None else self.strides[axis]

    def dim(self) -> int:
        return len(self.shape)

    ndim = property(dim)

    def __len__(self) -> int:
        return self.shape[0]

    def numel(self) -> int:
        return prod(self.shape)

    def element_size(self) -> int:
        return self.dtype.itemsize

    def is_floating_point(self) -> bool:
        return self.dtype.is_floating_point

    def is_contiguous(self) -> bool:
        return self.strides == dense_strides(self.shape)

    def contiguous(self) -> "Tensor":
        return self if self.is_contiguous() else empty_like(self)

    def to(self, dtype: DType) -> "Tensor":
        return self if dtype == self.dtype else empty_like(self, dtype)

    def new_empty(self, *sizes: Any, dtype: DType | None = None) -> "Tensor":
        return empty(*sizes, dtype=dtype or self.dtype)

    new_zeros = new_empty

    def transpose(self, first: int, second: int) -> "Tensor":
        axes = list(range(self.dim()))
        axes[first], axes[second] = axes[second], axes[first]
        return replace(self, shape=tuple(self.shape[a] for a in axes), strides=tuple(self.strides[a] for a in axes))

    @property
    def T(self) -> "Tensor":
        return self.transpose(0, 1)

    def reshape(self, *sizes: Any) -> "Tensor":
        known = prod(size for size in flatten(sizes) if size != -1)
        shape = tuple(self.numel() // known if size == -1 else size for size in flatten(sizes))
        return replace(self.contiguous(), shape=shape, strides=dense_strides(shape))

    view = reshape

    def __getitem__(self, key: int | slice | tuple[int | slice, ...]) -> "Tensor":
        keys = key if isinstance(key, tuple) else (key,)
        shape, strides, offset = [], [], self.offset
        for axis, (size, stride) in enumerate(zip(self.shape, self.strides, strict=True)):
            chosen = range(size)[keys[axis] if axis < len(keys) else slice(None)]
            if isinstance(chosen, range):
                shape.append(len(chosen))
                strides.append(stride * chosen.step)
            offset += stride * (chosen.start if isinstance(chosen, range) else chosen)
        return replace(self, shape=tuple(shape), strides=tuple(strides), offset=offset)
