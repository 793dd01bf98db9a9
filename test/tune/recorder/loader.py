"""Launches `update` as a program that is not linked with HIP does: loader.py LIBRARY CODE-OBJECT BUNDLE."""

import ctypes
import os
import shutil
import sys
from ctypes import byref, c_int, c_size_t, c_void_p
from pathlib import Path

library, code, bundle = sys.argv[1:]
assert not hasattr(ctypes.CDLL(None), "hipMalloc")
hip = ctypes.CDLL(library)
assert not hasattr(hip, "hipLaunchByPtr")


def ask_for(name):
    """As Triton does."""
    found = c_void_p()
    assert hip.hipGetProcAddress(name.encode(), byref(found), 700, c_size_t(0), None) == 0
    return ctypes.CFUNCTYPE(c_int)(found.value)


def launch(call, function, grid):
    data, amount = c_void_p(), c_int(1)
    assert hip.hipMalloc(byref(data), c_size_t(1024)) == 0
    pointers = (c_void_p * 2)(ctypes.addressof(data), ctypes.addressof(amount))
    assert call(function, grid, 1, 1, 64, 1, 1, 0, None, pointers, None) == 0


module, function = c_void_p(), c_void_p()

image = ctypes.create_string_buffer(Path(code).read_bytes())
assert ask_for("hipModuleLoadDataEx")(byref(module), image, 0, None, None) == 0
ctypes.memset(image, 0, len(image))
assert ask_for("hipModuleGetFunction")(byref(function), module, b"update") == 0
launch(ask_for("hipModuleLaunchKernel"), function, 1)
assert hip.hipModuleUnload(module) == 0

shutil.copy(bundle, "temporary.co")
assert hip.hipModuleLoad(byref(module), b"temporary.co") == 0
os.remove("temporary.co")
assert hip.hipModuleGetFunction(byref(function), module, b"update") == 0
launch(hip.hipModuleLaunchKernel, function, 2)

assert hip.hipLibraryLoadData(byref(module), Path(bundle).read_bytes(), None, None, 0, None, None, 0) == 0
assert hip.hipLibraryGetKernel(byref(function), module, b"update") == 0
launch(hip.hipModuleLaunchKernel, function, 3)
