"""The benchmarks' kernels, and the form of their tables."""

import json
import re
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from compiling import ROOT, Toolchain


@dataclass(frozen=True)
class Kernel:
    gpu: str
    path: Path
    lds: int

    @property
    def name(self) -> str:
        return f"{self.gpu}/{self.path.stem}"


def unpack_corpus(directory: Path, only: str) -> list[Kernel]:
    shutil.unpack_archive(ROOT / "test/corpus/corpus.tar.xz", directory)
    manifest = json.loads((directory / "manifest.json").read_text())
    kernels = [Kernel(entry["arch"], directory / entry["file"], entry["dynamic_lds_bytes"]) for entry in manifest]
    return [kernel for kernel in kernels if re.search(only, kernel.name)] or sys.exit(f"no kernel matches '{only}'")


def read_folder(folder: Path, tools: Toolchain, scratch: Path, only: str) -> list[Kernel]:
    """The .ll and .hip files under a folder. The first line of each names its GPU, and may say "dynamic LDS 4096"."""
    kernels = []
    for path in sorted([*folder.rglob("*.ll"), *folder.rglob("*.hip")]):
        first_line = path.read_text().partition("\n")[0]
        gpu = re.search(r"gfx\w+", first_line) or sys.exit(f"{path}: its first line names no GPU")
        lds = re.search(r"dynamic LDS (\d+)", first_line)
        if re.search(only, f"{gpu[0]}/{path.stem}"):
            ir = path if path.suffix == ".ll" else tools.lower_hip(path, gpu[0], scratch)
            kernels.append(Kernel(gpu[0], ir, int(lds[1]) if lds else 0))
    return kernels or sys.exit(f"no kernel under {folder} matches '{only}'")


def print_table(header: list[str], rows: Iterable[list[str]]) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(row)} |", flush=True)
