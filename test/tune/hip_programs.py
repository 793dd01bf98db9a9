"""How to build a HIP program, against HIP's real headers, that runs on the double."""

from pathlib import Path

from toolchain import BUILD, HIP_DECLARATIONS, LLVM

CLANG = f"{LLVM}/clang++"
DOUBLE_FOLDER = BUILD / "hip-double"
# HIP 5's headers need a macro that Clang has since dropped.
COMPILE_FLAGS = ["-x", "hip", "-O3", "-nogpulib", "--rocm-path=/usr", "-U__AMDGCN_WAVEFRONT_SIZE"]
COMPILE_FLAGS += ["-D__AMDGCN_WAVEFRONT_SIZE=64", *HIP_DECLARATIONS]
COMPILE_FLAGS += [f"-include{Path(__file__).resolve().with_name('double')}/device_library.h"]
LINK_FLAGS = ["-no-hip-rt", f"-L{DOUBLE_FOLDER}", f"-Wl,-rpath,{DOUBLE_FOLDER}", "-lamdhip64"]
