"""Compiles the HIP source that a project would hand to hipcc."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from cases import Compiled, check_lds
from gpus import Gpu

KERNEL = re.compile(r"^define .*amdgpu_kernel void @([\w.$]+)\(", re.M)


def leave_with(source: str, flags: Sequence[str], wanted: str, gpu: Gpu, *, lds: int = 0) -> NoReturn:
    """`wanted` is part of the kernel's symbol, and its launch bound must be its block size.

    $HIP_COMPILER is Clang, with the flags that find HIP.
    """
    check_lds(lds, gpu)
    command = [*shlex.split(os.environ["HIP_COMPILER"]), f"--offload-arch={gpu.arch}", "-O3", *flags]
    command += [f"-D__AMDGCN_WAVEFRONT_SIZE={gpu.wave_size}"]  # HIP 6 needs it, and Clang 22 has dropped it.
    command += ["--offload-device-only", "--no-gpu-bundle-output", "-w", "-xhip"]
    tools = Path(command[0]).parent
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernel.hip")
        path.write_text(source)
        before = os.times()
        subprocess.run([*command, "-c", path, "-o", path.with_suffix(".hsaco")], check=True)
        seconds = os.times().children_user - before.children_user
        module = subprocess.check_output([*command, "-S", "-emit-llvm", path, "-o", "-"], text=True)
        name = next(symbol for symbol in KERNEL.findall(module) if wanted in symbol)
        alone = ["-S", "-passes=internalize,globaldce", f"-internalize-public-api-list={name}"]
        ir = subprocess.check_output([tools / "opt", *alone], input=module.encode())
        code = path.with_suffix(".hsaco").read_bytes()
    notes = subprocess.check_output([tools / "llvm-readelf", "--notes", "-"], input=code).decode()
    own = next(part for part in notes.split("\n  - ") if f" {name}\n" in part)
    sizes = {space: int(size) for space, size in re.findall(r"\.(\w+)_segment_fixed_size: +(\d+)", own)}
    check_lds(lds + sizes["group"], gpu)
    facts = {"name": name, "arch": gpu.arch, "shared": lds, "command": command, "seconds": seconds}
    threads = int(re.findall(r"\.max_flat_workgroup_size: +(\d+)", own)[0])
    facts |= {"num_warps": threads // gpu.wave_size, "warp_size": gpu.wave_size, "static_lds": sizes["group"]}
    raise Compiled({".hip": source.encode(), ".ll": ir, ".hsaco": code}, facts, spills=sizes["private"] > 0)
