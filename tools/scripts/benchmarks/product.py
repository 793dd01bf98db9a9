"""CoExec as a user has it: a wheel's Triton package for Triton's kernels, and its launcher for HIP's."""

import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from auditing.cache import digest
from compiling import ROOT
from triton_wheel import pip_install

from .capture import WORKLOADS, Captured, without_coexec
from .environment import CACHE, keep_newest, once


@dataclass(frozen=True)
class Installed:
    prefix: Path
    package: Path  # Where coexec_triton is imported from.
    key: str

    def program(self, name: str) -> Path:
        return self.prefix / "bin" / name


def find_wheel(build: Path) -> Path:
    wheels = list((build / "packages").glob("coexec-*.whl"))
    if not wheels:
        sys.exit(f"there is no {build}/packages/coexec-*.whl; make it with `tools/dev wheel`")
    return max(wheels, key=lambda wheel: wheel.stat().st_mtime)


def install(wheel: Path, python: Path) -> Installed:
    """A build folder will do too, and goes with this tree's Triton package."""
    wheel = wheel.resolve()
    if wheel.is_dir():
        programs = [wheel / f"bin/coexec-{name}" for name in ("llc", "cc", "analyze")]
        if missing := [path for path in programs if not path.is_file()]:
            sys.exit(f"{missing[0]} is not built")
        files = [*programs, *sorted(ROOT.glob("python/coexec_triton/*.py"))]
        return Installed(wheel, ROOT / "python", digest(*(path.read_bytes() for path in files))[:12])
    if not (wheel.is_file() and wheel.suffix == ".whl"):
        sys.exit(f"{wheel} is neither a wheel nor a build folder")
    key = digest(wheel.read_bytes())[:12]
    folder = once(CACHE / "wheels" / key, lambda folder: pip_install(python, "--no-deps", "--target", folder, wheel))
    keep_newest(folder)
    return Installed(folder, folder, key)


class Compiler(ExitStack):
    """Each thread has a Python of its own, since Triton takes as long to start as a kernel to compile."""

    def __init__(self, product: Installed, settings: Mapping[str, str], python: Path) -> None:
        super().__init__()
        self.product, self.settings, self.python = product, settings, python
        self.local = threading.local()
        self.folder = CACHE / "outcomes" / product.key
        keep_newest(self.folder)

    @property
    def key(self) -> str:
        scripts = (path.read_bytes() for path in (Path(__file__), WORKLOADS / "replay.py"))
        return digest(self.product.key, repr(sorted(self.settings.items())), *scripts)

    def compile(self, kernel: Captured, result: Path) -> dict[str, Any]:
        """Writes the code object that would run, and returns `kept`, `failed`, `reason` and the added `seconds`."""
        return self.through_launcher(kernel, result) if kernel.is_hip else self.through_triton(kernel, result)

    def through_triton(self, kernel: Captured, result: Path) -> dict[str, Any]:
        if not hasattr(self.local, "worker"):
            options = {name.replace("-", "_"): value for name, value in self.settings.items()}
            command = [str(self.python), "-B", str(WORKLOADS / "replay.py"), json.dumps(options)]
            environment = without_coexec() | {"PYTHONPATH": str(self.product.package)}
            environment["COEXEC_PREFIX"] = str(self.product.prefix)
            worker = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True
            )
            self.local.worker = self.enter_context(worker)
        print(json.dumps([str(kernel.stem), str(result)]), file=self.local.worker.stdin, flush=True)
        answer = self.local.worker.stdout.readline() or sys.exit(f"the Triton package failed at {kernel.name}")
        return dict(json.loads(answer))

    def through_launcher(self, kernel: Captured, result: Path) -> dict[str, Any]:
        settings = {"dynamic-lds": kernel.launch["shared"], **self.settings}
        command = [str(self.product.program("coexec-cc")), "--verbose"]
        command += [f"-coexec-{name}={value}" for name, value in settings.items()]
        command += [*kernel.launch["command"], "-c", str(kernel.file(".hip")), "-o", str(result.with_suffix(".hsaco"))]
        with subprocess.Popen(command, stderr=subprocess.PIPE, env=without_coexec(), text=True) as launcher:
            assert launcher.stderr
            said = launcher.stderr.read()
            _, status, usage = os.wait4(launcher.pid, 0)
        if status != 0:
            sys.exit(f"{said}the launcher failed at {kernel.name}")
        reason = "; ".join(re.findall(r"^coexec-cc: [^:]*: (.*)", said, re.M))
        is_ours = "took CoExec's code" in reason
        return {
            "kept": "coexec" if is_ours else "compiler",
            "failed": not is_ours and "remark: " not in said,  # The scheduler never saw it.
            "reason": reason,
            "seconds": usage.ru_utime + usage.ru_stime - kernel.launch["seconds"],
        }
