"""Under --exec, the real PyTorch and TileLang get our code. They take 5 GB, so this runs only under stress."""

import shutil
import sys
import unittest
from pathlib import Path

from executing import CLANG, EXEC, HERE, NO_COMPILE, ONE_KERNEL, PROGRAM, Case, hip_runtime
from toolchain import HIP_DECLARATIONS, LLVM, STRESS

sys.path.insert(0, str(HERE.parents[1] / "tools/scripts"))
from benchmarks.environment import frameworks, hip_compiler  # noqa: E402

# PyPI's PyTorch is built for CUDA. Its build code is the same for ROCm, and asks only this.
AS_FOR_ROCM = "import torch; torch.version.hip, torch.version.cuda = '6.4.0', None\n"
SETUP = """
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
extension = CUDAExtension("extension", ["kernel.cu", "operator.cpp"])
setup(name="extension", ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
"""
LOAD = """
import shutil, sys
from torch.utils.cpp_extension import load
shutil.copy(load("extension", ["kernel.cu"], is_python_module=False), sys.argv[1])
"""
OPERATOR = """
#include <torch/library.h>
void multiply(float *Out, unsigned Steps);
TORCH_LIBRARY(extension, Library) {
  Library.def("multiply", [](const at::Tensor &Out) { multiply(static_cast<float *>(Out.data_ptr()), 8); });
}
"""
# TileLang asks for the size of LDS as it loads a kernel.
A_GPU = """
extern "C" int hipGetDevice(int *Device) { return *Device = 0; }
extern "C" int hipDeviceGetAttribute(int *Value, int, int) { return !(*Value = 65536); }
"""
GEMM = """
import shutil, sys
import tilelang, tilelang.language as T

SHAPE = (1024, 1024)

@T.prim_func
def gemm(A: T.Tensor(SHAPE, "float16"), B: T.Tensor(SHAPE, "float16"), C: T.Tensor(SHAPE, "float16")):
    with T.Kernel(8, 8, threads=256) as (x, y):
        a, b = T.alloc_shared((128, 32), "float16"), T.alloc_shared((32, 128), "float16")
        c = T.alloc_fragment((128, 128), "float32")
        T.clear(c)
        for k in T.Pipelined(32, num_stages=2):
            T.copy(A[y * 128, k * 32], a)
            T.copy(B[k * 32, x * 128], b)
            T.gemm(a, b, c)
        T.copy(c, C[y * 128, x * 128])

kernel = tilelang.compile(gemm, target={"kind": "hip", "mcpu": "gfx942"}, execution_backend="cython")
shutil.copy(kernel.adapter.libpath, sys.argv[1])
"""


@unittest.skipUnless(STRESS, "it downloads 5 GB")
class Frameworks(Case):
    def setUp(self):
        super().setUp()
        _, root, *flags = hip_compiler(LLVM)
        flags += ["-U__AMDGCN_WAVEFRONT_SIZE", "-D__AMDGCN_WAVEFRONT_SIZE=64", *HIP_DECLARATIONS, "-w"]
        self.install_hipcc(Path(root.partition("=")[2]), root, *flags)
        self.environment.update(PYTHONPATH=str(frameworks(Path(sys.executable))), PYTORCH_ROCM_ARCH="gfx942")
        # TileLang needs a newer runtime than Debian 12's.
        runtime = hip_runtime() / "lib"
        (self.directory / "rocm/lib/libamdhip64.so").symlink_to(runtime / "libamdhip64.so")
        self.environment.update(LD_LIBRARY_PATH=f"{self.directory}/rocm/lib:{runtime}")
        for name in ("c10_hip", "torch_hip"):
            self.call(CLANG, "-shared", "-xc", "/dev/null", "-o", f"rocm/lib/lib{name}.so")
        self.write("kernel.cu", (PROGRAM / "kernel.hip").read_text())

    def check_jit(self, script, by=1.05):
        """Each build is run twice, so that it finds the other's in the cache."""
        self.write("program.py", script)
        for turn, words in enumerate((ONE_KERNEL, NO_COMPILE)):
            self.call(sys.executable, "program.py", f"theirs{turn}")
            self.assertRegex(self.call(*EXEC, sys.executable, "program.py", f"ours{turn}"), words)
            self.assert_faster(f"ours{turn}", f"theirs{turn}", by)

    def test_pip_installs_a_pytorch_extension(self):
        self.write("setup.py", AS_FOR_ROCM + SETUP)
        self.write("operator.cpp", OPERATOR)
        pip = [sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-index", ".", "--target"]
        self.call(*pip, "theirs")
        shutil.rmtree(self.directory / "build")
        self.assertRegex(self.call(*EXEC, *pip, "ours"), ONE_KERNEL)
        self.assert_faster(*(next(self.directory.glob(f"{name}/*.so")) for name in ("ours", "theirs")))

    def test_pytorch_loads_an_extension(self):
        self.check_jit(AS_FOR_ROCM + LOAD)

    def test_a_tilelang_kernel(self):
        self.call(CLANG, "-shared", "-fPIC", self.write("gpu.cpp", A_GPU), "-o", "gpu.so")
        self.environment["LD_PRELOAD"] = f"{self.directory}/gpu.so"
        self.check_jit(GEMM, by=1.02)  # It is modelled at 1.04.


if __name__ == "__main__":
    unittest.main()
