"""Installs what the production benchmark needs: Triton, our wheel, and the sources of the projects' kernels."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZipFile

from triton_wheel import pip_install, python_with_triton

RELEASES = ("vllm==0.35.0", "fla-core==0.6.2")
DEPENDENCIES = ("packaging==25.0",)  # The others are replaced by placeholders.


def find_wheel(build: Path) -> Path:
    wheels = list((build / "packages").glob("coexec-*.whl"))
    if not wheels:
        sys.exit(f"there is no {build}/packages/coexec-*.whl; make it with `tools/dev wheel`")
    return max(wheels, key=lambda wheel: wheel.stat().st_mtime)


def python_with_wheel(folder: Path, triton: str, wheel: Path) -> Path:
    python = python_with_triton(folder, triton)
    pip_install(python, *DEPENDENCIES)
    pip_install(python, "--force-reinstall", "--no-deps", wheel)  # A rebuilt wheel has the same version.
    return python


def unpack_projects(folder: Path, python: Path) -> Path:
    """Returns a folder to import from. It has only Python and JSON, since most of vLLM's wheel is CUDA binaries."""
    sources = folder.resolve() / "sources"
    finished = sources / "finished"
    if finished.exists() and tuple(finished.read_text().split()) == RELEASES:
        return sources
    shutil.rmtree(sources, ignore_errors=True)
    with tempfile.TemporaryDirectory() as downloads:
        # Any platform's wheel will do, and naming one keeps pip from refusing this machine's.
        platform = ["--only-binary=:all:", "--platform=manylinux_2_28_x86_64", "--python-version=3.12"]
        options = ["--quiet", "--disable-pip-version-check", "--no-deps", f"--dest={downloads}", *platform]
        subprocess.run([python, "-m", "pip", "download", *options, *RELEASES], check=True)
        for wheel in Path(downloads).iterdir():
            with ZipFile(wheel) as archive:
                archive.extractall(sources, [name for name in archive.namelist() if name.endswith((".py", ".json"))])
    finished.write_text("\n".join(RELEASES))
    return sources
