"""The benchmarks' kernels, and the form of their tables."""

import json
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from compiling import ROOT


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


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
