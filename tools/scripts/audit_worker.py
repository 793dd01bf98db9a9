"""Serves the audit with another compiler's back end: a Triton package that can be imported, or a libLLVM.

It prints a line of JSON that describes the back end, and then one for each line of JSON that it reads.
"""

import ctypes
import importlib
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from auditing.features import features_by_gpu
from compiling import ROOT
from rocm_llc import FILE_ASSEMBLY, Llvm


class Library:
    def __init__(self, path: Path) -> None:
        self.path, self.llvm = path, Llvm(path)

    def producer(self) -> str:
        if fork := re.search(rb"\0(\d+\.0\.0git) ([0-9a-f]{40})\0", self.path.read_bytes()):
            return f"AMD clang version {fork[1].decode()} ({fork[2].decode()})"
        numbers = [ctypes.c_uint() for _ in range(3)]
        self.llvm.call(None, "LLVMGetVersion", *map(ctypes.byref, numbers))
        return "clang version " + ".".join(str(number.value) for number in numbers)

    def flags(self, gpu: str) -> list[str]:
        return [f"-mcpu={gpu}"]

    def compile(self, ir: str, gpu: str) -> str:
        return self.llvm.generate(self.llvm.parse(ir), gpu, FILE_ASSEMBLY).decode()


class Triton:
    """It is identified, and its flags are translated, by the code that does so for users."""

    def __init__(self, package: str) -> None:
        self.amd: Any = importlib.import_module(f"{package}.backends.amd.compiler")
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] == package:
                sys.modules[name.replace(package, "triton", 1)] = module
        sys.path.append(str(ROOT / "python"))
        self.producers: Any = importlib.import_module("coexec_triton.producers")
        is_apart = hasattr(self.amd, "get_amd_codegen_path")
        self.path = Path(self.amd.get_amd_codegen_path() if is_apart else self.producers.libtriton.__file__)
        self.amd.llvm.init_targets()

    def options(self, gpu: str) -> Any:
        """The IR says where to fuse."""
        return self.amd.HIPOptions(arch=gpu, enable_fp_fusion=False)

    def producer(self) -> str:
        return str(self.producers.producer_flags(False)[0].removeprefix("-producer="))

    def flags(self, gpu: str) -> list[str]:
        try:
            return list(self.producers.generator_flags(self.options(gpu)))
        except (AssertionError, ValueError):  # Its options take only some forms of name.
            return []

    def compile(self, ir: str, gpu: str) -> str:
        """Expert mode is left to each function's attribute, so that both modes are compared."""
        self.amd.knobs.amd.use_expert_scheduling = False
        own_kernel = "define amdgpu_kernel void @for_triton() {\n  ret void\n}\n"
        return str(self.amd.HIPBackend.make_amdgcn(ir + own_kernel, {}, self.options(gpu)))


def compile_apart(back_end: Library | Triton, ir: str, gpu: str) -> dict[str, str]:
    """LLVM ends the process when it has no instruction for something."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+", errors="replace") as errors:
        if (child := os.fork()) == 0:
            os.dup2(errors.fileno(), 2)
            try:
                output.write(back_end.compile(ir, gpu))
                output.flush()
            except Exception as error:
                os.write(2, str(error).encode())
                os._exit(1)
            os._exit(0)
        failed = os.waitpid(child, 0)[1] != 0
        result = errors if failed else output
        result.seek(0)
        return {"error" if failed else "assembly": result.read()}


def main() -> None:
    (name,) = sys.argv[1:]
    back_end = Library(Path(name)) if "/" in name else Triton(name)
    producer = back_end.producer()  # Triton loads its library for this.
    features = features_by_gpu(back_end.path)
    flags = {gpu: back_end.flags(gpu) for gpu in features if gpu.startswith("gfx")}
    print(json.dumps({"producer": producer, "features": features, "flags": flags}), flush=True)
    for line in sys.stdin:
        print(json.dumps(compile_apart(back_end, **json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
