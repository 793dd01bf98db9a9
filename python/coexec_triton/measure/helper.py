"""Calls coexec-measure, which has the tuner's rounds and statistics, and reads IR."""

import contextlib
import json
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..records import Record
from ..toolchain import PassingError, run
from . import NotNow


@dataclass(frozen=True)
class ParameterUse:
    """tools/coexec-measure/Effects.h describes the fields."""

    kind: str
    is_read: bool
    is_written: bool
    is_read_through: bool
    is_written_through: bool
    offsets: list[int]

    @property
    def is_table(self) -> bool:
        return self.is_read_through or self.is_written_through

    @property
    def is_address(self) -> bool:
        return self.kind == "pointer" or self.is_read or self.is_written or self.is_table


@dataclass(frozen=True)
class Effects:
    obstacle: str
    has_float_atomics: bool
    parameters: list[ParameterUse]


@dataclass(frozen=True)
class Helper:
    program: Path

    def ask(self, *words: str, files: list[bytes | bytearray]) -> str:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, str(number)) for number in range(len(files))]
            for path, contents in zip(paths, files, strict=True):
                path.write_bytes(contents)
            return run([self.program, *words, *paths])[0]

    def find_effects(self, ir: str) -> Effects:
        found = json.loads(self.ask("effects", files=[ir.encode()]))
        return Effects(**found | {"parameters": [ParameterUse(**use) for use in found["parameters"]]})

    def differs_only_by_rounding(self, float_type: str, actual: bytearray, reference: bytearray) -> bool:
        return bool(json.loads(self.ask("compare", float_type, files=[actual, reference])))

    def time(self, gpu: str, sample: Callable[[int, int, int], float]) -> Record:
        """`sample` takes a build's number, a count of launches and the bytes to flush, and returns microseconds."""
        pipe = subprocess.PIPE
        command = [str(self.program), "time", gpu]
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0) as child:
            assert child.stdin and child.stdout and child.stderr
            while line := child.stdout.readline():
                if line.startswith(b"{"):
                    return dict(json.loads(line))
                microseconds = sample(*map(int, line.split()))
                with contextlib.suppress(BrokenPipeError):  # Its status will say why.
                    child.stdin.write(f"{microseconds}\n".encode())
            said = child.stderr.read().decode(errors="replace").partition("error: ")[2].strip()
        raise NotNow(said) if said else PassingError(f"coexec-measure ended with status {child.returncode}")
