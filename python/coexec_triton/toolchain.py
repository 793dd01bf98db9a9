"""Finds and runs our code generator and coexec-analyze."""

import contextlib
import errno
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from .figures import Figures, Verdict

PathLike = str | os.PathLike[str]
Setting = PathLike | int | bool

FILE_SETTINGS = ("model", "tuned")
KERNEL_SETTINGS = ("block_size", "dynamic_lds", "max_scratch", "min_waves")
TIME_LIMIT_SECONDS = 600
MACHINE_FAULTS = (
    errno.EACCES, errno.EAGAIN, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EMFILE, errno.ENFILE, errno.ENOMEM,
    errno.ENOSPC, errno.EROFS, errno.ESTALE,
)  # fmt: skip
PROBE = """
define amdgpu_kernel void @probe(ptr addrspace(1) %c, float %a) {
  %old = load <4 x float>, ptr addrspace(1) %c
  %new = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %a, float %a, <4 x float> %old, i32 0, i32 0, i32 0)
  store <4 x float> %new, ptr addrspace(1) %c
  ret void
}
"""


class ToolError(RuntimeError):
    """CoExec or llc is missing, or refused its input."""


class PassingError(ToolError):
    """The cause lies with the machine and not with the inputs, so no cache may keep the outcome."""


def error_for(message: str) -> ToolError:
    """Another program tells of the machine's troubles only in words."""
    is_passing = "out of memory" in message or any(os.strerror(code) in message for code in MACHINE_FAULTS)
    return PassingError(message) if is_passing else ToolError(message)


def run(command: Sequence[PathLike], data: bytes = b"") -> tuple[str, str]:
    """Returns standard output and standard error."""
    name = Path(command[0]).name
    try:
        result = subprocess.run(command, input=data, capture_output=True, check=False, timeout=TIME_LIMIT_SECONDS)
    except OSError as error:
        raise PassingError(f"cannot run {command[0]}: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise PassingError(f"{name} did not finish in {error.timeout:.0f} seconds") from error
    output, errors = (stream.decode(errors="replace") for stream in (result.stdout, result.stderr))
    if result.returncode == 0:
        return output, errors
    ending = f"died of signal {-result.returncode}" if result.returncode < 0 else f"exited with {result.returncode}"
    said = "\n".join(line[:300] for line in errors.strip().splitlines()[:2])
    message = f"{name} {ending}: {said}" if said else f"{name} {ending}"
    # The loader and shells exit with 126 or more if a program is missing or was killed.
    raise error_for(message) if 0 < result.returncode < 126 else PassingError(message)


def analyzer_in_wheel() -> Path | None:
    """The environment's programs need not be on PATH."""
    with contextlib.suppress(metadata.PackageNotFoundError):
        paths = (Path(str(file.locate())) for file in metadata.files("coexec") or [] if file.name == "coexec-analyze")
        return next(filter(Path.is_file, paths), None)
    return None


def find_prefix(given: PathLike | None) -> Path:
    if chosen := given or os.environ.get("COEXEC_PREFIX"):
        return Path(chosen).resolve()
    if analyzer := analyzer_in_wheel() or shutil.which("coexec-analyze"):
        return Path(analyzer).resolve().parent.parent
    raise ToolError("coexec-analyze is not on PATH; set COEXEC_PREFIX to where CoExec is installed or built")


def installed(path: Path) -> Path:
    if not path.is_file():
        raise ToolError(f"{path} is missing; set COEXEC_PREFIX to where CoExec is installed or built")
    return path


def find_generator(root: Path, given: PathLike | None) -> tuple[Path, Path | None]:
    """Returns coexec-llc, or else the user's llc with the plugin that it has to load."""
    own = installed(root / "bin/coexec-llc")
    if not (chosen := given or os.environ.get("COEXEC_LLC")):
        return own, None
    llc, plugin = Path(shutil.which(chosen) or chosen).absolute(), installed(root / "lib/libCoExec.so")
    try:
        run([llc, f"-load-pass-plugin={plugin}", "-coexec-effort=fast", "-mtriple=amdgcn-amd-amdhsa"])
    except ToolError as error:
        raise ToolError(f"no llc loads {plugin}; name that of the LLVM it was built for, or none\n{error}") from error
    return llc, plugin


def spell(name: str, value: Setting) -> str:
    if name in FILE_SETTINGS:
        return os.path.abspath(str(value))  # The process may change directory before it compiles.
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Toolchain:
    prefix: Path
    llc: Path
    plugin: Path | None
    analyzer: Path
    settings: Mapping[str, str]  # Named as the flags are, without "-coexec-".

    @classmethod
    def find(cls, prefix: PathLike | None, llc: PathLike | None, settings: Mapping[str, Setting]) -> "Toolchain":
        """Raises ToolError unless the tools work with these settings."""
        for name in KERNEL_SETTINGS:
            if name in settings:
                raise ToolError(f"{name} cannot be set: Triton gives it for each kernel")
        root = find_prefix(prefix)
        spelt = {name.replace("_", "-"): spell(name, value) for name, value in sorted(settings.items())}
        tools = cls(root, *find_generator(root, llc), installed(root / "bin/coexec-analyze"), spelt)
        tools.generate(PROBE, ["-mcpu=gfx942"])
        return tools

    def files(self) -> list[Path]:
        """Those that decide the code which we produce."""
        files = [self.llc, self.analyzer, *sorted(Path(__file__).parent.glob("*.py"))]
        files += [self.plugin, self.prefix / "bin/coexec-llc"] if self.plugin else []
        return files + [Path(self.settings[name]) for name in FILE_SETTINGS if name in self.settings]

    def stamps(self) -> list[tuple[int, int, int]]:
        """Far cheaper than the fingerprint, and changes whenever one of the files does."""
        return [(status.st_ino, status.st_size, status.st_ctime_ns) for status in map(Path.stat, self.files())]

    def fingerprint(self) -> str:
        """Changes whenever the code that we would produce might."""
        # A shared libLLVM can change under an identical llc. The other lines describe the host.
        version = re.findall(r".*version.*", run([self.llc, "--version"])[0])
        digest = hashlib.sha256(json.dumps([version, self.settings]).encode())
        for path in self.files():
            digest.update(path.read_bytes())
        return digest.hexdigest()

    def generate(self, ir: str, flags: Sequence[str], producer: Sequence[str] = ()) -> tuple[str, str]:
        """Returns assembly, and what the scheduler said. `producer` has coexec-llc's flags that say whose IR it is."""
        arguments = ["-amdgpu-sched-strategy=coexec", "-O3", "-mtriple=amdgcn-amd-amdhsa", "-relocation-model=pic"]
        arguments += [
            "-trap-unreachable",
            *flags,
            *(f"-coexec-{name}={value}" for name, value in self.settings.items()),
        ]
        own: list[PathLike] = [self.prefix / "bin/coexec-llc", *arguments, *producer]
        if not self.plugin:
            return run(own, ir.encode())
        prepared, said = run([*own, "-prepare-only"], ir.encode())
        assembly, also_said = run([self.llc, f"-load-pass-plugin={self.plugin}", *arguments], prepared.encode())
        # LLVM's own llc takes an intrinsic that it lacks for an external function, and says nothing.
        if unknown := re.search(r"\b(llvm\.[\w.]+)@", assembly):
            raise ToolError(f"{self.llc.name} does not know {unknown[1]}")
        return assembly, said + also_said

    def report(self, code_object: bytes, kernel: str, lds: int, *arguments: PathLike) -> dict[str, Any]:
        model = [f"--model={self.settings['model']}"] if "model" in self.settings else []
        command = [self.analyzer, "--json", f"--kernel={kernel}", f"--lds={lds}", *model, *arguments, "-"]
        report: dict[str, Any] = json.loads(run(command, code_object)[0])
        return report

    def judge(self, ours: bytes, theirs: bytes, kernel: str, lds: int, block_size: int) -> Verdict:
        with tempfile.NamedTemporaryFile(suffix=".hsaco") as file:
            Path(file.name).write_bytes(theirs)
            report = self.report(ours, kernel, lds, f"--block-size={block_size}", "--judge", file.name)
        mine = named(kernel, [found for found in report["kernels"] if found["input"] == 1])
        verdict = {key: report["verdict"].get(key) for key in ("objection", "mended", "cost", "violation")}
        return Verdict(Figures.from_report(mine), **verdict)


def named(name: str, kernels: list[dict[str, Any]]) -> dict[str, Any]:
    (kernel,) = (kernel for kernel in kernels if kernel["name"] == name)
    return kernel
