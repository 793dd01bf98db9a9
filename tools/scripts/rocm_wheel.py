"""Installs the libLLVM of one release of ROCm, from AMD's Python bindings."""

import subprocess
import venv
from dataclasses import dataclass
from pathlib import Path

from compiling import Toolchain
from triton_wheel import pip_install


@dataclass(frozen=True)
class Release:
    requirement: str
    library: str


RELEASES = {
    "7.2": Release("rocm-llvm-python==7.2.2.562.46", "rocm/llvm/librocmllvm.so"),
    "10": Release("rocm-bindings-compiler==10.0.0.0.1.2", "rocm/bindings/llvm/libLLVM.so"),
}
# ROCm 7.2.1 and later have the LLVM above.
EARLIER_RELEASES = {"7.2.0": Release("rocm-llvm-python==7.2.0.562.45", "rocm/llvm/librocmllvm.so")}

# ROCm 10's library wants ROCm's own builds of zlib and zstd, which its wheel lacks. Code generation calls neither.
COMPRESSORS = ("librocm_sysdeps_z.so.1", "librocm_sysdeps_zstd.so.1")
COMPRESSOR_VERSION = "AMDROCM_SYSDEPS_1.0"


def stub_compressors(tools: Toolchain, library: Path) -> None:
    """The stubs go beside the library, which is the first place where it looks."""
    undefined = subprocess.check_output([tools.llvm / "llvm-nm", "-Duj", library], text=True).split()
    names = [symbol.partition("@")[0] for symbol in undefined if symbol.endswith(f"@{COMPRESSOR_VERSION}")]
    if not names:
        return
    source = "".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in names)
    versions = library.with_name("compressors.map")
    versions.write_text(f"{COMPRESSOR_VERSION} {{ global: *; }};\n")
    for stub in COMPRESSORS:
        flags = ["-xc", "-shared", "-fPIC", f"-Wl,--version-script={versions}", f"-Wl,-soname,{stub}"]
        command = [str(tools.llvm / "clang"), *flags, "-", "-o", str(library.with_name(stub))]
        subprocess.run(command, input=source, text=True, check=True)


def rocm_library(tools: Toolchain, version: str) -> Path:
    """Takes about 250 MB under the build directory, and needs the network the first time only."""
    release, environment = (RELEASES | EARLIER_RELEASES)[version], tools.build.resolve() / "rocm" / version
    packages, finished = environment / "packages", environment / "finished"
    if not (finished.exists() and finished.read_text() == release.requirement):
        venv.create(environment, clear=True, symlinks=True, with_pip=True)
        # Only the library is used, so any Python may take the wheel that was built for this one.
        any_python = ["--python-version=3.11", "--only-binary=:all:", "--no-deps"]
        pip_install(environment / "bin/python", *any_python, "--target", packages, release.requirement)
        stub_compressors(tools, packages / release.library)
        finished.write_text(release.requirement)
    return packages / release.library
