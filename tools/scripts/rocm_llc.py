"""Compiles LLVM IR with one of ROCm's builds of libLLVM, and prints a code object. peer.py runs this.

The options are those that Clang gives its back end for HIP at -O3.
"""

import argparse
import ctypes
import sys
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

TRIPLE = b"amdgcn-amd-amdhsa"

# From llvm-c/TargetMachine.h and llvm-c/Analysis.h.
LEVEL_AGGRESSIVE = 3
RELOCATION_PIC = 2
CODE_MODEL_DEFAULT = 0
FILE_ASSEMBLY, FILE_OBJECT = 0, 1
VERIFIER_RETURNS_STATUS = 2


class Llvm:
    """LLVM's C interface, which is the same in every fork."""

    def __init__(self, library: Path) -> None:
        self.library = ctypes.CDLL(str(library.resolve()))
        for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"):
            self.call(None, f"LLVMInitializeAMDGPU{part}")

    def call(self, result: type | None, name: str, *arguments: object) -> Any:
        function = self.library[name]
        function.restype = result
        return function(*arguments)

    def handle(self, name: str, *arguments: object) -> c_void_p:
        return c_void_p(self.call(c_void_p, name, *arguments))

    def parse(self, ir: str) -> c_void_p:
        """Raises ValueError unless the IR is valid, and all its intrinsics are known."""
        text, module, message = ir.encode(), c_void_p(), c_char_p()
        buffer = self.handle("LLVMCreateMemoryBufferWithMemoryRangeCopy", text, c_size_t(len(text)), b"input")
        context = self.handle("LLVMContextCreate")
        failed = self.call(c_int, "LLVMParseIRInContext", context, buffer, byref(module), byref(message))
        if failed or self.call(c_int, "LLVMVerifyModule", module, VERIFIER_RETURNS_STATUS, byref(message)):
            raise ValueError(first_line(message))
        # LLVM would take an intrinsic that it does not know for a call.
        function = self.handle("LLVMGetFirstFunction", module)
        while function:
            name = self.call(c_char_p, "LLVMGetValueName2", function, byref(c_size_t())).decode()
            if name.startswith("llvm.") and not self.call(c_int, "LLVMGetIntrinsicID", function):
                raise ValueError(f"{name} is unknown")
            function = self.handle("LLVMGetNextFunction", function)
        return module

    def generate(self, module: c_void_p, gpu: str, file_type: int) -> bytes:
        target, output, message = c_void_p(), c_void_p(), c_char_p()
        if self.call(c_int, "LLVMGetTargetFromTriple", TRIPLE, byref(target), byref(message)):
            raise ValueError(first_line(message))
        options = (LEVEL_AGGRESSIVE, RELOCATION_PIC, CODE_MODEL_DEFAULT)
        machine = self.handle("LLVMCreateTargetMachine", target, TRIPLE, gpu.encode(), b"", *options)
        emit = "LLVMTargetMachineEmitToMemoryBuffer"
        if self.call(c_int, emit, machine, module, file_type, byref(message), byref(output)):
            raise ValueError(first_line(message))
        size = self.call(c_size_t, "LLVMGetBufferSize", output)
        return ctypes.string_at(self.handle("LLVMGetBufferStart", output), size)


def first_line(message: c_char_p) -> str:
    return (message.value or b"").decode().partition("\n")[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, required=True)
    parser.add_argument("--mcpu", required=True)
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()

    llvm = Llvm(arguments.library)
    try:
        module = llvm.parse(arguments.file.read_text())
        code = llvm.generate(module, arguments.mcpu, FILE_OBJECT)
    except ValueError as error:
        sys.exit(f"{arguments.file}: {error}")
    sys.stdout.buffer.write(code)


if __name__ == "__main__":
    main()
