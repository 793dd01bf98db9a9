"""As much of PyTorch for ROCm as the launch functions use. PyPI's build would bring gigabytes of CUDA."""

from contextlib import nullcontext
from types import SimpleNamespace
from typing import Any

from gpus import Gpu
from placeholders import replace_package
from tensors import DType, Tensor, empty, empty_like

TYPES_BY_SIZE = {
    1: "bool int8 uint8 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu",
    2: "int16 uint16 float16 bfloat16",
    4: "int32 uint32 float32",
    8: "int64 uint64 float64",
}
LARGEST = {
    "float8_e4m3fn": 448.0,
    "float8_e4m3fnuz": 240.0,
    "bfloat16": (2 - 2**-7) * 2.0**127,
    "float32": (2 - 2**-23) * 2.0**127,
}


def finfo(dtype: DType) -> SimpleNamespace:
    return SimpleNamespace(min=-LARGEST[dtype.name], max=LARGEST[dtype.name])


def install_torch(gpu: Gpu) -> None:
    types = {name: DType(name, size) for size, names in TYPES_BY_SIZE.items() for name in names.split()}
    torch: dict[str, Any] = {
        "__version__": "2.14.0",
        **types,
        "float": types["float32"],
        "long": types["int64"],
        "dtype": DType,
        "Tensor": Tensor,
        "finfo": finfo,
        "empty": empty,
        "zeros": empty,
        "empty_like": empty_like,
        "zeros_like": empty_like,
        "full": lambda size, fill_value, **options: empty(size, **options),
    }
    properties = SimpleNamespace(multi_processor_count=gpu.compute_units, gcnArchName=gpu.arch)
    cuda = {
        "is_available": lambda: True,
        "device_count": lambda: 1,
        "device": nullcontext,
        "current_device": lambda: 0,
        "get_device_name": lambda device=0: gpu.product,
        "get_device_capability": lambda device=0: gpu.capability,
        "get_device_properties": lambda device=0: properties,
    }
    compiler = {"is_compiling": lambda: False}
    replace_package("torch", "", {"torch": torch, "torch.cuda": cuda, "torch.compiler": compiler})
