"""Finds and runs llc with the plugin, and coexec-analyze."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .figures import Figures

PathLike = str | os.PathLike[str]
Setting = PathLike | int | bool

FILE_SETTINGS = ("model", "tuned")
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


def run(command: Sequence[PathLike], data: bytes = b"") -> tuple[str, str]:
    """Returns standard output and standard error."""
    name = Path(command[0]).name
    try:
        result = subprocess.run(command, input=data, capture_output=True, check=False)
    except OSError as error:
        raise ToolError(f"cannot run {command[0]}: {error.strerror}") from error
    output, errors = (stream.decode(errors="replace") for stream in (result.stdout, result.stderr))
    if result.returncode != 0:
        first_lines = [line[:300] for line in errors.strip().splitlines()[:2]]
        raise ToolError(f"{name} exited with {result.returncode}: " + "\n".join(first_lines))
    return output, errors


def find_prefix(given: PathLike | None) -> Path:
    if chosen := given or os.environ.get("COEXEC_PREFIX"):
        return Path(chosen).resolve()
    if analyzer := shutil.which("coexec-analyze"):
        return Path(analyzer).resolve().parent.parent
    raise ToolError("coexec-analyze is not on PATH; set COEXEC_PREFIX to where CoExec is installed or built")


def find_llc(given: PathLike | None, plugin: Path) -> Path:
    """The first llc that loads the plugin, which only the LLVM it was built for does."""
    if chosen := given or os.environ.get("COEXEC_LLC"):
        candidates = [Path(shutil.which(chosen) or chosen)]
    else:
        programs = (path for directory in os.get_exec_path() for path in sorted(Path(directory).glob("llc*")))
        candidates = [path for path in programs if re.fullmatch(r"llc(-\d+)?", path.name)]
    refusals = []
    for llc in candidates:
        try:
            run([llc, f"-load-pass-plugin={plugin}", "-coexec-effort=fast", "-mtriple=amdgcn-amd-amdhsa"])
        except ToolError as error:
            refusals.append(f"\n{error}")
        else:
            return llc.absolute()
    raise ToolError(f"no llc loads {plugin}; set COEXEC_LLC to that of the LLVM it was built for" + "".join(refusals))


def spell(name: str, value: Setting) -> str:
    if name in FILE_SETTINGS:
        return os.path.abspath(str(value))  # The process may change directory before it compiles.
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Toolchain:
    llc: Path
    plugin: Path
    analyzer: Path
    settings: Mapping[str, str]  # Named as the flags are, without "-coexec-".

    @classmethod
    def find(cls, prefix: PathLike | None, llc: PathLike | None, settings: Mapping[str, Setting]) -> "Toolchain":
        """Raises ToolError unless the tools work with these settings."""
        if "dynamic_lds" in settings:
            raise ToolError("dynamic_lds cannot be set: Triton gives it for each kernel")
        root = find_prefix(prefix)
        plugin, analyzer = root / "lib/libCoExec.so", root / "bin/coexec-analyze"
        for path in (plugin, analyzer):
            if not path.is_file():
                raise ToolError(f"{path} is missing; set COEXEC_PREFIX to where CoExec is installed or built")
        spelt = {name.replace("_", "-"): spell(name, value) for name, value in sorted(settings.items())}
        tools = cls(find_llc(llc, plugin), plugin, analyzer, spelt)
        tools.generate(PROBE, ["-mcpu=gfx942"])
        return tools

    def fingerprint(self) -> str:
        """Changes whenever the code that we would produce might."""
        files = [self.llc, self.plugin, self.analyzer, *sorted(Path(__file__).parent.glob("*.py"))]
        files += [Path(self.settings[name]) for name in FILE_SETTINGS if name in self.settings]
        # A shared libLLVM can change under an identical llc. The other lines describe the host.
        version = re.findall(r".*version.*", run([self.llc, "--version"])[0])
        digest = hashlib.sha256(json.dumps([version, self.settings]).encode())
        for path in files:
            digest.update(path.read_bytes())
        return digest.hexdigest()

    def generate(self, ir: str, flags: Sequence[str]) -> tuple[str, str]:
        """Returns assembly, and what the plugin said."""
        command: list[PathLike] = [self.llc, f"-load-pass-plugin={self.plugin}", "-amdgpu-sched-strategy=coexec"]
        command += ["-O3", "-mtriple=amdgcn-amd-amdhsa", "-relocation-model=pic", "-trap-unreachable", *flags]
        command += [f"-coexec-{name}={value}" for name, value in self.settings.items()]
        assembly, said = run(command, ir.encode())
        # llc takes an intrinsic of a newer LLVM for an external function, and says nothing.
        if unknown := re.search(r"\b(llvm\.[\w.]+)@", assembly):
            raise ToolError(f"{self.llc.name} does not know {unknown[1]}")
        return assembly, said

    def analyze(self, code_object: bytes, kernel: str, lds: int) -> Figures:
        model = [f"--model={self.settings['model']}"] if "model" in self.settings else []
        report, _ = run([self.analyzer, "--json", f"--kernel={kernel}", f"--lds={lds}", *model], code_object)
        try:
            return Figures.from_report(json.loads(report), kernel)
        except KeyError as field:
            raise ToolError(f"{self.analyzer} is older than this package: it reports no {field}") from field
