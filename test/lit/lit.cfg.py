import os
import shutil
import sys
from pathlib import Path

import lit.formats

sys.path.insert(0, str(Path(__file__).parent.parent / "support"))
from toolchain import BUILD, LLVM, LLVM_MAJOR, SANITIZER  # noqa: E402

HERE = Path(__file__).parent
IN_CLANG = ("-amdgpu-sched-strategy=coexec", "-coexec-fatal-checks")

config.name = "CoExec"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".mir", ".hip", ".s", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(HERE)
config.test_exec_root = str(BUILD / "test/lit")
config.environment["PATH"] = os.pathsep.join([str(BUILD / "bin"), str(LLVM), os.environ["PATH"]])
config.environment |= {name: value for name, value in os.environ.items() if name.startswith("COEXEC_")}
config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0"
if SANITIZER:
    config.available_features.add("sanitized")
if LLVM_MAJOR >= 23:
    config.available_features.add("llvm-23")
if shutil.which("clang-19"):
    config.available_features.add("clang-19")

host = " ".join(["env", *(f"{name}={value}" for name, value in SANITIZER.items())])
stock = f"{host} llc -O3 -mtriple=amdgcn-amd-amdhsa -verify-machineinstrs"
loaded = f"{stock} -load-pass-plugin={BUILD}/lib/libCoExec.so -coexec-fatal-checks"
TOOLCHAIN = f"COEXEC_BUILD={BUILD} COEXEC_LLVM={LLVM} COEXEC_LLVM_MAJOR={LLVM_MAJOR}"
config.substitutions += [
    ("%stock", stock),
    ("%loaded", loaded),
    ("%coexec-in-clang", f"-fpass-plugin={BUILD}/lib/libCoExec.so {' '.join(f'-mllvm {f}' for f in IN_CLANG)}"),
    ("%coexec", f"{loaded} -amdgpu-sched-strategy=coexec"),
    ("%unguarded", f"{stock} -load={BUILD}/lib/libCoExecTestPlugin.so"),
    ("%hipcc", f"{host} clang -x hip -O3 -nogpuinc -nogpulib --offload-device-only"),
    ("%lld", f"{host} ld.lld"),
    ("%remarks", "-pass-remarks=coexec -pass-remarks-analysis=coexec"),
    ("%styles", str(HERE.parent / "corpus/styles")),
    ("%plugin", f"{BUILD}/lib/libCoExec.so"),
    ("%build", str(BUILD)),
    ("%inputs", str(HERE / "Inputs")),
    ("%corpus", str(BUILD / "corpus")),
    ("%kernels", str(HERE.parent.parent / "hip-kernels")),
    ("%translate", f"env COEXEC_LLVM_MAJOR={LLVM_MAJOR} {sys.executable} {HERE.parent}/support/dialect.py"),
    ("%compare-functions", f"env {TOOLCHAIN} {sys.executable} {HERE.parent}/support/linked_code.py"),
    ("%python", sys.executable),
]
