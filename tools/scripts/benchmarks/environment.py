"""Installs what the production kernels need, outside the tree: PyTorch, the projects' sources and HIP's headers."""

import fcntl
import getpass
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from auditing.cache import digest
from triton_wheel import pip_install

from .projects import FRAMEWORKS, Project

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "coexec/production"
SOURCE_SUFFIXES = (".py", ".json", ".jinja", ".h", ".hpp", ".cuh", ".inc")  # Most of a wheel is CUDA binaries.
# Debian 12's HIP has no fp8 or gfx950, and neither PyPI nor conda-forge has the headers.
HIP_PACKAGES = ("libamdhip64-dev", "rocm-device-libs-21")
BUILDS_KEPT = 8


def once(folder: Path, fill: Callable[[Path], object]) -> Path:
    """An interrupted attempt starts again, and runs at the same time wait for each other."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "finished").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / "finished").touch()
    return folder


def keep_newest(used: Path) -> None:
    """Removes the folders beside this one that have gone unused the longest."""
    used.mkdir(parents=True, exist_ok=True)
    used.touch()
    for old in sorted(filter(Path.is_dir, used.parent.iterdir()), key=os.path.getmtime)[:-BUILDS_KEPT]:
        shutil.rmtree(old)


def frameworks(python: Path) -> Path:
    """A folder to import from, of about 5 GB."""

    def install(folder: Path) -> None:
        pip_install(python, "--target", folder, *FRAMEWORKS)
        for path in [folder / "triton", *folder.glob("triton-*")]:  # PyTorch's choice would hide the environment's.
            shutil.rmtree(path)

    return once(CACHE / "frameworks" / digest(*FRAMEWORKS, str(sys.version_info[:2]))[:12], install)


def unpack(archive: Path, folder: Path) -> None:
    if archive.suffix == ".whl":
        with ZipFile(archive) as wheel:
            wheel.extractall(folder, [name for name in wheel.namelist() if name.endswith(SOURCE_SUFFIXES)])
        return
    with tarfile.open(archive) as release:
        for member in release:
            path = PurePosixPath(*PurePosixPath(member.name).parts[1:])
            if member.isfile() and path.suffix in SOURCE_SUFFIXES and "3rdparty" not in path.parts:
                release.extract(member.replace(name=str(path)), folder, filter="data")


def sources(project: Project, python: Path) -> Path:
    def download(folder: Path) -> None:
        # Any platform's wheel will do, and naming one keeps pip from refusing this machine's.
        form = ["--only-binary=:all:", "--platform=manylinux_2_28_x86_64", "--python-version=3.12"]
        if project.unpacked == "source":
            form = [f"--no-binary={project.requirement.partition('=')[0]}"]
        with tempfile.TemporaryDirectory() as downloads:
            options = ["--quiet", "--disable-pip-version-check", "--no-deps", f"--dest={downloads}", *form]
            subprocess.run([python, "-m", "pip", "download", *options, project.requirement], check=True)
            unpack(next(Path(downloads).iterdir()), folder)

    return once(CACHE / "sources" / project.requirement.replace("==", "-"), download) if project.unpacked else CACHE


def unpack_hip(folder: Path) -> None:
    if not shutil.which("apt-get"):
        sys.exit("the HIP kernels need Debian's apt-get, to download HIP's headers")
    mirror = os.environ.get("COEXEC_DEBIAN_MIRROR", "http://deb.debian.org/debian")
    with tempfile.TemporaryDirectory() as state:
        Path(state, "lists/partial").mkdir(parents=True)
        Path(state, "list").write_text(
            f"deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] {mirror} unstable main\n"
        )
        places = {"State": state, "Cache": state, "Etc::SourceList": f"{state}/list", "Etc::SourceParts": os.devnull}
        apt = ["apt-get", "-qq", *(f"-oDir::{name}={place}" for name, place in places.items())]
        apt += [f"-oDir::State::status={os.devnull}", f"-oAPT::Sandbox::User={getpass.getuser()}"]
        subprocess.run([*apt, "update", "--error-on=any"], check=True)
        subprocess.run([*apt, "download", *HIP_PACKAGES], cwd=state, check=True)
        for package in Path(state).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
    # TileLang includes rocWMMA, only for the HIP headers that that includes.
    (folder / "usr/include/rocwmma").mkdir()
    (folder / "usr/include/rocwmma/rocwmma.hpp").write_text("#include <hip/hip_bfloat16.h>\n")


def hip_compiler(llvm: Path) -> list[str]:
    hip = once(CACHE / "hip", unpack_hip) / "usr"
    bitcode = next(hip.rglob("ocml.bc")).parent
    return [str(llvm / "clang++"), f"--rocm-path={hip}", f"-isystem{hip}/include", f"--rocm-device-lib-path={bitcode}"]
