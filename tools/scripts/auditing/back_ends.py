"""Installs and runs the back ends that are compared."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from compiling import Toolchain
from rocm_wheel import rocm_library
from triton_wheel import VENDOR, VENDORS_NEWEST, python_with_triton

from .cache import Cache, digest

WORKER = Path(__file__).parents[1] / "audit_worker.py"
EXPERT_FLAG = "-amdgpu-expert-scheduling-mode"
SYSTEM_LIBRARIES = "usr/lib/x86_64-linux-gnu"


class Refused(Exception):
    """The back end cannot compile this IR."""


class Unavailable(Exception):
    """The back end cannot be installed here."""


def triton(package: str, version: str, tools: Toolchain, cache: Path) -> list[str | Path]:
    return [python_with_triton(cache, version, package), "-B", WORKER, package.replace("-", "_")]


def rocm(version: str, tools: Toolchain, cache: Path) -> list[str | Path]:
    return [sys.executable, "-B", WORKER, rocm_library(Toolchain(tools.llvm, cache), version)]


def conda(version: str, tools: Toolchain, cache: Path) -> list[str | Path]:
    major, prefix = version.partition(".")[0], cache / "llvm" / version
    library = prefix / f"lib/libLLVM.so.{major}.1"
    if not library.exists():
        if not shutil.which("micromamba"):
            raise Unavailable("it needs micromamba")
        create = ["micromamba", "create", "--quiet", "--yes", "-p", str(prefix), "-c", "conda-forge"]
        subprocess.run([*create, f"libllvm{major}={version}"], check=True)
    return [sys.executable, "-B", WORKER, library]


def debian(major: int, tools: Toolchain, cache: Path) -> list[str | Path]:
    if not (library := Path("/", SYSTEM_LIBRARIES, f"libLLVM.so.{major}.1")).exists():
        raise Unavailable(f"it needs Debian's libllvm{major}")
    return [sys.executable, "-B", WORKER, library]


def unstable(major: int, tools: Toolchain, cache: Path) -> list[str | Path]:
    """The wheel's LLVM needs the C library that it was unpacked with."""
    if not (folder := tools.build.resolve() / "sysroots/unstable" / SYSTEM_LIBRARIES).exists():
        raise Unavailable("it needs `tools/dev wheel`")
    loader: list[str | Path] = [folder / "ld-linux-x86-64.so.2", "--library-path", folder]
    return [*loader, sys.executable, "-B", WORKER, folder / f"libLLVM.so.{major}.1"]


Installer = Callable[[Toolchain, Path], list[str | Path]]

CONDA_RELEASES = {"19.1": (0, 2), "20.1": (0, 1, 4, 8), "21.1": (0, 8), "22.1": (0, 1, 2)}
PRODUCERS: dict[str, Installer] = {
    **{f"Triton {v}": partial(triton, "triton", v) for v in ("3.6.0", "3.7.0", "3.7.1", "3.8.0", "3.9.0")},
    **{f"Clang {b}.{n}": partial(conda, f"{b}.{n}") for b, numbers in CONDA_RELEASES.items() for n in numbers},
    "Clang 19.1.7": partial(debian, 19),
    "Clang 22.1.8": partial(debian, 22),
    "Clang 23.1.4": partial(unstable, 23),
    "ROCm 7.2.0": partial(rocm, "7.2.0"),
    "ROCm 7.2.1": partial(rocm, "7.2"),
    "ROCm 10.0": partial(rocm, "10"),
}
# We do not stand in for this one. It is the newest that can be run, so it shows faults that all the others have.
SCOUTS: dict[str, Installer] = {"December 2026": partial(triton, VENDOR, VENDORS_NEWEST)}


class Theirs:
    def __init__(self, name: str, command: list[str | Path], cache: Cache) -> None:
        self.name, self.command = name, command
        self.process: subprocess.Popen[str] | None = None
        stamp = Path(command[-1] if "/" in str(command[-1]) else command[0]).lstat().st_mtime_ns
        sources = (
            WORKER,
            Path(__file__).with_name("features.py"),
            WORKER.parents[2] / "python/coexec_triton/producers.py",
        )
        described = cache.get(digest(str(command), str(stamp), *map(Path.read_bytes, sources)), self.start)
        self.producer: str = described["producer"]
        self.features: dict[str, list[str]] = described["features"]
        self.flags: dict[str, list[str]] = described["flags"]

    @property
    def revision(self) -> str:
        return self.producer.rpartition(" ")[2].strip("()")

    def start(self) -> Any:
        self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        return self.answer()

    def answer(self) -> Any:
        assert self.process and self.process.stdout
        if not (line := self.process.stdout.readline()):
            raise Unavailable("it does not run")
        return json.loads(line)

    def stop(self) -> None:
        if self.process:
            self.process.communicate()

    def key(self, gpu: str) -> str:
        return f"{self.producer} {gpu}"

    def compile(self, ir: str, gpu: str) -> str:
        if not self.process:
            self.start()
        assert self.process and self.process.stdin
        print(json.dumps({"ir": ir, "gpu": gpu}), file=self.process.stdin, flush=True)
        answer = self.answer()
        if "error" in answer:
            raise Refused(answer["error"])
        # LLVM takes an intrinsic that it does not know for a function.
        if unknown := re.search(r"\b(llvm\.[\w.]+)@", answer["assembly"]):
            raise Refused(f"{unknown[1]} is unknown")
        return str(answer["assembly"])


class Generator:
    """One build of coexec-llc."""

    def __init__(self, program: Path, settings: list[str]) -> None:
        self.program, self.settings = program, settings
        self.version = self.ask("--version").split()[-1]
        self.features = {gpu: names for gpu, *names in map(str.split, self.ask("-list-features").splitlines())}

    def ask(self, flag: str) -> str:
        return subprocess.check_output([self.program, *self.settings, flag], text=True)

    @cached_property
    def build(self) -> str:
        return digest(self.program.read_bytes(), self.version)


class Ours:
    """A build of coexec-llc, as it stands in for one producer."""

    def __init__(self, generator: Generator, producer: str, flags: dict[str, list[str]]) -> None:
        self.generator, self.producer, self.flags = generator, producer, flags

    def arguments(self, gpu: str) -> list[str]:
        own = ["-O3", "-relocation-model=pic", "-amdgpu-sched-strategy=coexec", "-coexec-effort=fast"]
        theirs = [flag for flag in self.flags[gpu] if flag != EXPERT_FLAG]
        return [*own, *theirs, f"-producer={self.producer}", "-allow-unaudited", *self.generator.settings]

    def key(self, gpu: str) -> str:
        return f"{self.generator.build} {self.arguments(gpu)}"

    def compile(self, ir: str, gpu: str) -> str:
        command = [str(self.generator.program), *self.arguments(gpu)]
        result = subprocess.run(command, input=ir, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise Refused(result.stderr)
        return result.stdout
