"""Programs that Debian lacks, or has only in an old release."""

import fcntl
import shutil
import subprocess
import unittest

from toolchain import BUILD


def from_conda_forge(name, *packages):
    """Returns an environment in the build folder. It needs the network the first time only."""
    environment = BUILD / "conda" / name
    finished, wanted = environment / "finished", " ".join(packages)
    environment.parent.mkdir(exist_ok=True)
    with open(environment.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Tests that run at once share the environments.
        if not (finished.exists() and finished.read_text() == wanted):
            if not shutil.which("micromamba"):
                raise unittest.SkipTest(f"micromamba is not in PATH, so there is no {name}")
            shutil.rmtree(environment, ignore_errors=True)
            flags = ["--quiet", "--yes", "--override-channels", "--channel=conda-forge", "--prefix", environment]
            subprocess.run(["micromamba", "create", *flags, *packages], check=True)
            finished.write_text(wanted)
    return environment
