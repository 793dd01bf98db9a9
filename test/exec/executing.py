"""A project in a directory of its own, with a home of its own, for commands under coexec-cc --exec."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from conda import from_conda_forge
from toolchain import BUILD, LLVM, analyze

HERE = Path(__file__).resolve().parent
PROGRAM = HERE.parent / "install/hip-program"
LAUNCHER, CLANG = BUILD / "bin/coexec-cc", LLVM / "clang++"
EXEC = [LAUNCHER, "-coexec-effort=fast", "--exec"]
FLAGS = ["-x", "hip", "-O3", "-nogpuinc", "-nogpulib", "--offload-arch=gfx950", "-fuse-cuid=none"]
FLAGS += [f"-I{HERE.parents[1]}/include", "-c", "kernel.hip"]
DRIVERS = (["--no-offload-new-driver", "-fno-offload-lto"], ["--offload-new-driver"])
ONE_KERNEL = r"1 kernel got CoExec's code. Modelled gains:\n  1\.\d\d  "
NO_COMPILE = "no HIP compile ran"


def cycles_of(path):
    """Of the first loop that the analyser finds."""
    kernels = json.loads(analyze("--json", path).stdout)["kernels"]
    return next(loop["cycles"] for kernel in kernels for loop in kernel["loops"])


def hip_runtime():
    return from_conda_forge("hiprtc", "hip-runtime-amd=6.3.3")


def debians_hipcc():
    """It is only unpacked, since it depends on another Clang."""
    folder = BUILD / "hipcc"
    if not (folder / "finished").exists():
        if not shutil.which("apt-get"):
            raise unittest.SkipTest("this is not Debian")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        subprocess.run(["apt-get", "-qq", "-oAPT::Sandbox::User=root", "download", "hipcc"], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "--extract", *folder.glob("*.deb"), folder], check=True)
        (folder / "finished").touch()
    return folder / "usr"


class Case(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        (self.directory / "tmp").mkdir()
        ours = ("CCACHE_", "SCCACHE_", "COEXEC_CC_", "XDG_", "TORCH", "TILELANG_", "ROCM_", "HIP_")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.environment.update(HOME=str(self.directory), TMPDIR=str(self.directory / "tmp"))
        self.environment["PATH"] = f"{LLVM}:{os.environ['PATH']}"

    def write(self, name, text):
        """The file looks old, since a cache distrusts a new one."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
        os.utime(path, (1e9, 1e9))
        return path

    def call(self, *command, status=0, **variables):
        """Returns all that it printed."""
        environment = self.environment | {name: str(value) for name, value in variables.items()}
        result = subprocess.run(
            command,
            cwd=self.directory,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=1200,
        )
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout

    def read(self, name):
        return (self.directory / name).read_bytes()

    def install_hipcc(self, hip, *flags):
        """Makes a ROCm of Debian's hipcc, our Clang with `flags`, and the HIP whose prefix is `hip`."""
        rocm = self.directory / "rocm"
        shutil.copytree(debians_hipcc() / "bin", rocm / "bin")
        (rocm / "include").mkdir()
        (rocm / "include/hip").symlink_to(hip / "include/hip")
        # That hipcc knows Clang by its number, and links with its runtime library.
        for name in ("clang++", "clang++-15"):
            self.write(rocm / "llvm/bin" / name, f'#!/bin/sh\nexec "{CLANG}" "$@" -L{rocm}/lib {shlex.join(flags)}\n')
        self.write(rocm / "lib/libclang_rt.builtins-x86_64.a", "!<arch>\n")
        self.environment.update(ROCM_PATH=str(rocm), HIP_ROCCLR_HOME=str(rocm), HIP_PATH=str(hip), HIP_PLATFORM="amd")
        self.environment["PATH"] += f":{rocm}/bin"

    def assert_faster(self, ours, theirs, by=1.05):
        self.assertLess(cycles_of(self.directory / ours), cycles_of(self.directory / theirs) / by)


class Project(Case):
    def setUp(self):
        super().setUp()
        self.write("kernel.hip", (HERE.parent / "install/consumer/kernel.hip").read_text())

    def compile(self, *command, **variables):
        self.said = self.call(*command, *FLAGS, "-o", "kernel.o", **variables)
        return self.read("kernel.o")
