"""Has each project compile its kernels without CoExec, once, and keeps what a later compile needs."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from auditing.cache import digest
from corpus import Kernel

from .environment import CACHE, frameworks, hip_compiler, once, sources
from .projects import Project

WORKLOADS = Path(__file__).parents[1] / "workloads"
GPUS = ("gfx942", "gfx950", "gfx1250", "gfx1100", "gfx1201")
AMDS_STRATEGY = ' "amdgpu-sched-strategy"="coexec"'  # Triton asks for it on gfx1250.
MATRIX_INTRINSIC = re.compile(r"@llvm\.amdgcn\.(s?mfma|s?wmma)")


@dataclass(frozen=True)
class Captured:
    project: Project
    gpu: str
    stem: Path  # With .ll, .hsaco and .json, and Triton's .s or the .hip source.

    @property
    def name(self) -> str:
        return f"{self.gpu}/{self.stem.name}"

    @cached_property
    def launch(self) -> dict[str, Any]:
        return dict(json.loads(self.file(".json").read_text()))

    @property
    def is_hip(self) -> bool:
        return "command" in self.launch

    @property
    def block_size(self) -> int:
        return int(self.launch["num_warps"] * self.launch["warp_size"])

    @property
    def lds(self) -> int:
        """Static and dynamic."""
        return int(self.launch["shared"] + self.launch.get("static_lds", 0))

    def file(self, suffix: str) -> Path:
        return self.stem.with_suffix(suffix)

    def export(self, folder: Path) -> Kernel:
        """Writes IR that needs no flags, in the form that `bench --from` reads."""
        ir, attributes = self.file(".ll").read_text(), ""
        if not self.is_hip:
            ir = ir.replace(AMDS_STRATEGY, "")  # It would select ours, in a baseline too.
            attributes = f' "target-cpu"="{self.gpu}"'
            if "SCHED_MODE" in self.file(".s").read_text():
                attributes += ' "amdgpu-expert-scheduling-mode"="true"'
            if self.launch["enable_fp_fusion"]:
                ir = re.sub(r"= (fadd|fsub|fmul) (?![a-z ]*\b(contract|fast)\b)", r"= \1 contract ", ir)
        ir = re.sub(r"^define amdgpu_kernel .* #\d+", lambda header: header[0] + attributes, ir, flags=re.M)
        path, lds = folder / f"{self.name}.ll", self.launch["shared"]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            f"; {self.gpu} {self.stem.name}: {self.launch['num_warps']} warps, dynamic LDS {lds} bytes\n{ir}"
        )
        return Kernel(self.gpu, path, lds)


def without_coexec() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("COEXEC_")}


def compile_cases(python: Path, project: Project, gpu: str, folder: Path, *flags: str, hip: Sequence[str] = ()) -> None:
    source = sources(project, python)
    with tempfile.TemporaryDirectory() as scratch:
        environment = without_coexec() | {
            "PYTHONPATH": os.pathsep.join([str(frameworks(python)), str(source)]),
            "PYTHONPYCACHEPREFIX": str(CACHE / "bytecode"),
            "PYTHONWARNINGS": "ignore",
            "TRITON_ALWAYS_COMPILE": "1",  # Each compile is timed.
            "PROJECT_SOURCES": str(source),
            "HIP_COMPILER": shlex.join(hip),
            **dict.fromkeys(["TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TILELANG_CACHE_DIR"], scratch),
        }
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        command = [str(python), str(WORKLOADS / "compile_cases.py"), project.name, gpu, str(folder), *flags]
        with open(folder / f"{project.name}.log", "w") as log:
            if subprocess.run(command, env=environment, cwd=scratch, stdout=log, stderr=log).returncode:
                sys.exit(f"{project.requirement} could not be set up for {gpu}; see {log.name}")


def folder_of(project: Project, python: Path, llvm: Path) -> Path:
    """Its name stands for all that decides the project's code."""
    scripts = [path for path in sorted(WORKLOADS.glob("*.py")) if path.name != "replay.py"]
    scripts.append(WORKLOADS / f"projects/{project.name}_cases.py")
    clang = subprocess.check_output([llvm / "clang", "--version"])
    key = digest(project.requirement, str(python), clang, *(path.read_bytes() for path in scripts))
    return CACHE / "kernels" / f"{project.name}-{key[:12]}"


def capture(projects: Sequence[Project], python: Path, llvm: Path, pool: Executor) -> list[Captured]:
    """Includes the kernels that did not compile."""

    def fill(project: Project, folder: Path) -> None:
        print(f"Compiling the kernels of {project.requirement} for {folder.name}, once.", file=sys.stderr)
        compile_cases(python, project, folder.name, folder, hip=hip_compiler(llvm))

    roots = {project: folder_of(project, python, llvm) for project in projects}
    jobs = [(p, pool.submit(once, root / gpu, partial(fill, p))) for p, root in roots.items() for gpu in GPUS]
    return [
        Captured(project, path.parent.name, path.with_suffix(""))
        for project, job in jobs
        for path in sorted(job.result().iterdir())
        if path.suffix in (".json", ".failed")
    ]


def sift(kernels: Sequence[Captured]) -> tuple[list[Captured], dict[Captured, str]]:
    """Returns those that count, and why each other one does not."""
    by_code: dict[tuple[str, str], Captured] = {}
    left_out = {}
    for kernel in kernels:
        if kernel.file(".failed").exists():
            left_out[kernel] = f"it does not compile without CoExec; see {kernel.file('.failed')}"
        elif not MATRIX_INTRINSIC.search(ir := kernel.file(".ll").read_text()):
            left_out[kernel] = "it has no matrix instruction"
        elif (first := by_code.setdefault((kernel.gpu, ir), kernel)) is not kernel:
            left_out[kernel] = f"it has the code of {first.name}"
    return list(by_code.values()), left_out
