"""Stands in for the clang and ld.lld of ROCm 7.2, by the name of the script that calls `main`.

Clang 22 makes the IR, and its variables are described again in the operations that ROCm's Clang uses. AMD's own
libLLVM, which $ROCM_LIBRARY names, then writes and reads all bitcode, runs lld's passes and generates the code.
"""

import os
import re
import shlex
import subprocess
import sys
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

from rocm_llc import FILE_OBJECT, Llvm
from toolchain import LLVM

VERSION = "AMD clang version 22.0.0git (roc-7.2.2 f58b06dce1f9c15707c5f808fd002e18c2accf7e)"
# What ROCm's driver adds under -g, by its test clang/test/Driver/amdgpu-debug.cl.
FOR_DEBUGGING = ["-mllvm", "-amdgpu-spill-cfi-saved-regs", "-gheterogeneous-dwarf=diexpression"]
# ROCm 7.2 branched before LLVM 22 gained these.
TOO_NEW = re.compile(r" nocreateundeforpoison|, target_mem\d: \w+|,\+(cube|cvt-pknorm-vop2|lerp|qsad|sad)-insts?")
VARIABLE = re.compile(r"(#dbg_value\((i32|float|ptr) %[\w.]+, !\d+, !DIExpression)\([^)]*\)")


def value_of(arguments, flag):
    return arguments[arguments.index(flag) + 1]


def read_bitcode(llvm, path):
    code, module = Path(path).read_bytes(), c_void_p()
    buffer = llvm.handle("LLVMCreateMemoryBufferWithMemoryRangeCopy", code, c_size_t(len(code)), b"input")
    assert not llvm.call(c_int, "LLVMParseBitcode2", buffer, byref(module))
    return module


def print_plan(arguments):
    print(VERSION, file=sys.stderr)
    for line in subprocess.run([LLVM / "clang", *arguments], stderr=subprocess.PIPE, text=True).stderr.splitlines():
        if line.startswith(' "'):
            job = shlex.split(line)
            if job[1] == "-cc1":
                job[:2] = [sys.argv[0], "-cc1", *FOR_DEBUGGING]
            print("".join(f' "{word}"' for word in job), file=sys.stderr)


def run_front_end(llvm, arguments):
    as_text = ["-cc1", *(word.removesuffix("-bc") for word in arguments[1 + len(FOR_DEBUGGING) :])]
    ir = subprocess.check_output([LLVM / "clang", *as_text, "-o", "-"], text=True)
    ir = TOO_NEW.sub("", ir).replace("dwarfAddressSpace:", "addressSpace:")
    ir, described = VARIABLE.subn(r"\1(DIOpArg(0, \2))", ir)
    assert described
    llvm.call(c_int, "LLVMWriteBitcodeToFile", llvm.parse(ir), value_of(arguments, "-o").encode())


def run_back_end(llvm, arguments):
    flags = [b"clang", *(word.encode() for word in arguments if word.startswith("-amdgpu-"))]
    llvm.call(None, "LLVMParseCommandLineOptions", len(flags), (c_char_p * len(flags))(*flags), None)
    code = llvm.generate(read_bitcode(llvm, arguments[-1]), value_of(arguments, "-target-cpu"), FILE_OBJECT)
    Path(value_of(arguments, "-o")).write_bytes(code)


def run_linker(llvm, arguments):
    """LLVM's lld can read the file once AMD's passes have run, and does the rest of what ROCm's would."""
    path = next(word for word in arguments if word.endswith(".bc"))
    passes = next(word for word in arguments if word.startswith("--lto-newpm-passes=")).partition("=")[2]
    module, options = read_bitcode(llvm, path), llvm.handle("LLVMCreatePassBuilderOptions")
    assert not llvm.handle("LLVMRunPasses", module, passes.encode(), None, options)
    llvm.call(c_int, "LLVMWriteBitcodeToFile", module, f"{path}.amd".encode())
    subprocess.check_call([LLVM / "ld.lld", *(f"{path}.amd" if word == path else word for word in arguments)])


def main():
    arguments = sys.argv[1:]
    if "-###" in arguments:
        return print_plan(arguments)
    llvm = Llvm(Path(os.environ["ROCM_LIBRARY"]))
    if Path(sys.argv[0]).name == "ld.lld":
        return run_linker(llvm, arguments)
    return (run_front_end if "-emit-llvm-bc" in arguments else run_back_end)(llvm, arguments)
