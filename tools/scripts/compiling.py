"""Compiles a kernel and asks coexec-analyze about the result."""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAIN_GPUS = ("gfx942", "gfx950", "gfx1250")


@dataclass(frozen=True)
class Figures:
    cycles: float  # Modelled, for one iteration of each outermost matrix loop.
    matrix_cycles: float
    stalls: Counter[str]  # Idle cycles by cause.
    registers: int
    scratch: int
    waves: int

    @property
    def efficiency(self) -> float:
        return self.matrix_cycles / self.cycles if self.cycles else 0.0


@dataclass(frozen=True)
class Timed(Figures):
    seconds: float  # Measured CPU time of the compile.
    kibibytes: int


def read_figures(report: bytes) -> Figures:
    """Reads what `coexec-analyze --json` prints for a file with one kernel."""
    kernel = json.loads(report)["kernels"][-1]  # Its callees come first.
    loops = [loop for loop in kernel["loops"] + kernel["nests"] if loop["outermost"] and loop["matrix_cycles"]]
    return Figures(
        cycles=sum(loop["cycles"] for loop in loops),
        matrix_cycles=sum(loop["matrix_cycles"] for loop in loops),
        stalls=sum((Counter({s["cause"]: s["cycles"] for s in loop["stalls"]}) for loop in loops), Counter()),
        registers=kernel["vector_registers"],
        scratch=kernel["scratch_bytes"],
        waves=kernel["waves"],
    )


@dataclass(frozen=True)
class Toolchain:
    llvm: Path
    build: Path

    @property
    def plugin(self) -> Path:
        return self.build / "lib/libCoExec.so"

    def lower_hip(self, source: Path, gpu: str, folder: Path) -> Path:
        """Writes the IR of a source that includes no HIP header."""
        ir = Path(tempfile.mkdtemp(dir=folder)) / f"{source.stem}.ll"
        flags = ["-xhip", "-O3", "-nogpuinc", "-nogpulib", "--offload-device-only", f"--offload-arch={gpu}"]
        subprocess.check_call([self.llvm / "clang", *flags, "-S", "-emit-llvm", "-o", ir, source])
        return ir

    def measure(self, command: list[str], analysis: list[str]) -> Timed:
        """Runs a command that prints assembly or a code object."""
        with tempfile.TemporaryFile() as assembly:
            compiler = subprocess.Popen(command, stdout=assembly)
            _, status, usage = os.wait4(compiler.pid, 0)
            compiler.returncode = os.waitstatus_to_exitcode(status)
            if compiler.returncode != 0:
                raise subprocess.CalledProcessError(compiler.returncode, command)
            assembly.seek(0)
            report = subprocess.check_output([self.build / "bin/coexec-analyze", "--json", *analysis], stdin=assembly)
        return Timed(**vars(read_figures(report)), seconds=usage.ru_utime + usage.ru_stime, kibibytes=usage.ru_maxrss)


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    # tools/dev gives LLVM's bin folder and the build folder.
    parser.add_argument("--llvm", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    return parser
