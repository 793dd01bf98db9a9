"""Where CTest says that LLVM and our build are, and how to run llc with them."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dialect import translate

BUILD = Path(os.environ["COEXEC_BUILD"])
LLVM = Path(os.environ["COEXEC_LLVM"])
LLVM_MAJOR = int(os.environ["COEXEC_LLVM_MAJOR"])
STRESS = bool(os.environ.get("COEXEC_STRESS"))
GPUS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250")
# The other targets, by the GPU whose kernels they can take.
RELATIVES = {
    "gfx942": ("gfx9-4-generic",),
    "gfx1100": ("gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153", "gfx11-generic"),
    "gfx1201": ("gfx1200", "gfx12-generic"),
}

CHECKED = ["-verify-machineinstrs", "-coexec-fatal-checks", "-pass-remarks=coexec", "-pass-remarks-analysis=coexec"]
EXPERT = ["-amdgpu-expert-scheduling-mode"]
# What Debian's HIP headers need to compile under Clang 23.
HIP_DECLARATIONS = [f"-include{Path(__file__).with_name('ocml_rounding.h')}"] if LLVM_MAJOR >= 23 else []
PLUGIN = [f"-load-pass-plugin={BUILD}/lib/libCoExec.so", "-amdgpu-sched-strategy=coexec", *CHECKED]
UNGUARDED = [f"-load={BUILD}/lib/libCoExecTestPlugin.so", *CHECKED]

# What an uninstrumented LLVM tool needs in order to load a sanitized plugin.
SANITIZER = {}
if runtime := os.environ.get("COEXEC_PRELOAD"):
    SANITIZER = {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0:allow_user_poisoning=0"}


# The sanitizers reserve more address space than any cap allows.
MEMORY_CAP = [] if SANITIZER else ["prlimit", f"--as={1 << 30}"]


def llc(gpu, flags, source, under=()):
    command = [*under, LLVM / "llc", "-O3", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={gpu}", *flags]
    source = translate(source)
    return subprocess.run(command, input=source, capture_output=True, text=True, env=os.environ | SANITIZER)


def complaint(result):
    """What llc said, apart from remarks and the verifier's listing."""
    said = result.stderr[max(0, result.stderr.find("*** Bad machine code")) :]
    return "\n".join(line for line in said.splitlines() if not line.startswith("remark:"))[:2000]


def in_parallel(function, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


def analyze(*arguments, text=None, under=()):
    command = [*under, BUILD / "bin/coexec-analyze", *arguments]
    return subprocess.run(command, input=text, capture_output=True, text=True, errors="replace", timeout=120)
