"""Compiles the Triton kernels of other projects through our wheel, as their users would. `workloads` lists them."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from compiling import MAIN_GPUS
from corpus import Kernel

from .environment import RELEASES, find_wheel, python_with_wheel, unpack_projects
from .report import Outcome, print_report

PROJECTS = ("vllm", "fla")
WORKER = Path(__file__).parents[1] / "workloads/compile_cases.py"


@dataclass(frozen=True)
class Compiler:
    python: Path
    import_path: Sequence[Path]

    def compile(self, project: str, gpu: str, only: str, *flags: str, with_coexec: bool) -> list[dict[str, Any]]:
        environment = {name: value for name, value in os.environ.items() if name != "COEXEC_TRITON"}
        environment |= {"COEXEC_TRITON": "1"} if with_coexec else {}
        environment["PYTHONPATH"] = os.pathsep.join(map(str, self.import_path))
        environment.setdefault("PYTHONWARNINGS", "ignore")  # The table gives each fallback's reason.
        with tempfile.TemporaryDirectory() as cache:
            environment["TRITON_CACHE_DIR"] = cache
            command = [str(self.python), str(WORKER), project, gpu, f"--only={only}", *flags]
            output = subprocess.check_output(command, env=environment, text=True)
        return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def measure(compiler: Compiler, projects: Sequence[str], only: str) -> None:
    """Prints the report. Fails if CoExec stopped a kernel from compiling, or never saw one."""
    outcomes = []
    skipped: list[str] = []
    broken: list[str] = []
    for project, gpu in product(projects, MAIN_GPUS):
        for result in compiler.compile(project, gpu, only, with_coexec=True):
            name = result["name"]
            if result["record"]:
                outcomes.append(Outcome(name, project, gpu, result["record"]))
            elif result["compiled"]:
                sys.exit(f"COEXEC_TRITON=1 had no effect on {name}; is the wheel installed for {compiler.python}?")
            else:
                (alone,) = compiler.compile(project, gpu, f"^{re.escape(name)}$", with_coexec=False)
                (broken if alone["compiled"] else skipped).append(name)
    if not (outcomes or skipped or broken):
        sys.exit(f"no kernel matches '{only}'")
    print_report(sorted(outcomes, key=lambda outcome: outcome.name.partition("/")[2]))
    if skipped:
        print("\nSkipped, since they do not compile without CoExec either:", ", ".join(skipped))
    if broken:
        sys.exit(f"these compile only without CoExec: {', '.join(broken)}")


def save_kernels(compiler: Compiler, folder: Path, only: str) -> list[Kernel]:
    for project, gpu in product(PROJECTS, MAIN_GPUS):
        compiler.compile(project, gpu, only, f"--save={folder}", with_coexec=False)
    return [saved_kernel(ir) for ir in sorted(folder.glob("*.ll"))]


def saved_kernel(ir: Path) -> Kernel:
    launch = json.loads(ir.with_suffix(".json").read_text())
    flags = ["-fp-contract=fast"] if launch["enable_fp_fusion"] else []
    flags += ["-amdgpu-expert-scheduling-mode"] if "SCHED_MODE" in ir.with_suffix(".s").read_text() else []
    return Kernel(launch["arch"], ir, launch["shared"], tuple(flags))


def install(build: Path, triton: str) -> Compiler:
    wheel, folder = find_wheel(build), build / "production"
    python = python_with_wheel(folder, triton, wheel)
    sources = unpack_projects(folder, python)
    print(f"{wheel.name} with triton=={triton}, {', '.join(RELEASES)}.", flush=True)
    return Compiler(python, [sources])
