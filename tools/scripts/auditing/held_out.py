"""Tests the audit itself on other projects' kernels, which are no part of its body."""

import json
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.capture import compile_cases
from benchmarks.environment import once
from benchmarks.projects import PROJECTS

from .back_ends import Generator, Theirs
from .cache import Cache, digest
from .differences import Compiled
from .summaries import summarise

GPUS = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250")
FOR_ANY_TRITON = ("vllm", "fla")


def saved_kernels(theirs: Theirs, gpu: str, store: Cache) -> list[Path]:
    """Has Triton compile them as it would for a user, and returns where their IR is."""
    python, folder = Path(theirs.command[0]), store.folder / "production" / theirs.revision / gpu

    def fill(folder: Path) -> None:
        for name in FOR_ANY_TRITON:
            compile_cases(python, PROJECTS[name], gpu, folder, "--every-case")

    return sorted(once(folder, fill).glob("*.ll"))


def our_code(command: list[str]) -> str:
    """It is empty where the Triton package would keep Triton's code, since ours cannot be made."""
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def compile_held_out(theirs: Theirs, generator: Generator, gpu: str, store: Cache) -> Iterator[Compiled]:
    for ir in saved_kernels(theirs, gpu, store):
        facts = json.loads(ir.with_suffix(".json").read_text())
        command = [str(generator.program), str(ir), "-o", "-", "-O3", "-relocation-model=pic", "-trap-unreachable"]
        command += ["-amdgpu-sched-strategy=coexec", f"-coexec-dynamic-lds={facts['shared']}", *generator.settings]
        command += [*theirs.flags[gpu], f"-producer={theirs.producer}", "-allow-unaudited"]
        command += ["-fp-contract=fast"] if facts["enable_fp_fusion"] else []
        ours = store.get(digest(generator.build, str(command[1:]), ir.read_bytes()), partial(our_code, command))
        sides = [summarise([code], gpu, are_probes=False) for code in (ir.with_suffix(".s").read_text(), ours)]
        if ours:
            yield Compiled(ir.stem, ir.stem, False, False, *(side[facts["name"]] for side in sides))
