"""Installs one release of Triton into an environment of its own."""

import fcntl
import subprocess
import venv
from pathlib import Path

NEWEST = "3.9.0"
# This vendor's release has the newest AMD back end on PyPI.
VENDOR, VENDORS_NEWEST = "tokenspeed-triton", "3.9.10.post20261216"


def pip_install(python: Path, *arguments: str | Path) -> None:
    quiet = ["--quiet", "--disable-pip-version-check", "--no-compile"]
    subprocess.run([python, "-m", "pip", "install", *quiet, *arguments], check=True)


def python_with_triton(build: Path, version: str, package: str = "triton") -> Path:
    """Takes most of a gigabyte under `build`, and needs the network the first time only."""
    environment = build.resolve() / package / version
    python, finished = environment / "bin/python", environment / "finished"
    environment.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{environment}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Tests that run at once share it.
        if not (finished.exists() and python.exists()):
            venv.create(environment, clear=True, symlinks=True, with_pip=True)
            pip_install(python, f"{package}=={version}")
            finished.touch()
    return python
