"""A scratch directory with a small kernel, a made-up GPU, and a compiler that can script its code."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from toolchain import BUILD, LLVM, SANITIZER

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TUNE = BUILD / "bin/coexec-tune"
PLUGIN = BUILD / "lib/libCoExec.so"
DOUBLE = BUILD / "lib/libHipDouble.so"
LAUNCH = (HERE / "twice.yaml").read_text()

# It logs its arguments, and writes the strategy's script over the blanks that twice.hip leaves for it. A
# strategy's patch is a Perl program that edits its code.
COMPILER = r"""#!/bin/sh
echo "$*" >> "$0.commands"
strategy=stock
for word; do
  case $word in -coexec-tuned=*) entries=$(cat "${word#*=}") ;; esac
  test "$previous" != -o || output=$word
  previous=$word
done
case $entries in *sched-strategy\":\"*) strategy=${entries#*sched-strategy\":\"} strategy=${strategy%%\"*} ;; esac
case " $* " in *" -### "*) strategy=none ;; *" -x ir "*) ;; *) strategy=none ;; esac
script=$(cat "$0.$strategy" 2>/dev/null)
test "$script" != "fault=compile" || exit 1
env PRELOAD CLANG "$@" || exit
test ! -e "$0.$strategy.patch" || perl -0777 -pi "$0.$strategy.patch" "$output"
test -z "$script" ||
  perl -0777 -pi -e 'BEGIN { $s = shift } s/script:\0\0.{62}/pack "a71", "script:$s"/se' "$script" "$output"
"""


class Case(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="""it's a "test" """)))
        self.program = TUNE
        self.limits = []  # A command that runs the tuner, such as prlimit.
        self.store = self.directory / "coexec-tune.db"
        self.log = self.directory / "log"
        self.environment = os.environ | {"COEXEC_HIP_LIBRARY": str(DOUBLE), "HIP_DOUBLE": ""}
        self.environment["TMPDIR"] = str(self.directory)
        self.compiler = self.directory / "clang"
        preload = shlex.join(f"{name}={value}" for name, value in SANITIZER.items())
        self.compiler.write_text(COMPILER.replace("PRELOAD", preload).replace("CLANG", shlex.quote(f"{LLVM}/clang")))
        self.compiler.chmod(0o755)
        self.add_kernel("twice")

    def add_kernel(self, name, launch=LAUNCH):
        (self.directory / "kernels").mkdir(exist_ok=True)
        shutil.copy(HERE / "twice.hip", self.directory / f"kernels/{name}.hip")
        (self.directory / f"kernels/{name}.yaml").write_text(launch)

    def plug_in(self, devices="gfx950", conditions="noise=0.002"):
        self.environment |= {"HIP_DOUBLE": f"devices={devices} {conditions}", "HIP_DOUBLE_LOG": str(self.log)}

    def install_profiler(self):
        """A rocprofv3 that saves its arguments beside itself, and runs the program."""
        profiler = self.directory / "rocm/bin/rocprofv3"
        profiler.parent.mkdir(parents=True)
        profiler.write_text('#!/bin/sh\necho "$@" > "$0.words"\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"')
        profiler.chmod(0o755)
        (self.directory / "rocm/lib").mkdir()
        (self.directory / "rocm/lib/librocprofiler-sdk-roctx.so").symlink_to(DOUBLE)
        self.environment["PATH"] = f"{profiler.parent}:{os.environ['PATH']}"
        self.environment["ROCM_PATH"] = str(self.directory / "rocm")
        return profiler

    def script(self, scripts):
        """Returns the flags that choose just these candidates."""
        for strategy, text in scripts.items():
            self.compiler.with_suffix(f".{strategy}").write_text(text)
        return [f"--candidate={strategy}" for strategy in scripts]

    def start(self, command, *arguments):
        compiler = [f"--compiler={self.compiler}"] if self.compiler and command in ("run", "profile", "init") else []
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            [*self.limits, self.program, command, *compiler, *arguments],
            cwd=self.directory,
            env=self.environment,
            **pipes,
        )

    def tune(self, *arguments, status=0):
        with self.start(*arguments) as process:
            output, self.errors = process.communicate(timeout=900)
        self.assertEqual(process.returncode, status, self.errors)
        return output

    def refuses(self, cause, *arguments):
        self.tune(*arguments, status=1)
        self.assertRegex(self.errors, cause)

    def standings(self, *arguments, status=0):
        """The first kernel's, with its candidates by name."""
        kernel = json.loads(self.tune("run", "--json", *arguments, status=status))["kernels"][0]
        return kernel | {"candidates": {candidate["name"]: candidate for candidate in kernel["candidates"]}}

    def build(self, source, gpu, *flags, launcher=None, tuned="tuned.json"):
        """Compiles to "built" with the tuned file, through the plugin or with the launcher's options."""
        command = [self.compiler, "-x", "hip", "-O3", "-nogpuinc", "-nogpulib", "--offload-device-only", "-obuilt"]
        command += ["--no-gpu-bundle-output", f"--offload-arch={gpu}", source]
        if launcher is not None:
            command = [BUILD / "bin/coexec-cc", *launcher, f"-coexec-tuned={tuned}", *command]
        elif tuned:
            command += [f"-fpass-plugin={PLUGIN}", "-Xclang", "-mllvm", "-Xclang", f"-coexec-tuned={tuned}"]
            command += ["-Xoffload-linker", f"--load-pass-plugin={PLUGIN}"]
        result = subprocess.run([*command, *flags], cwd=self.directory, capture_output=True, text=True)
        self.errors = result.stderr
        self.assertEqual(result.returncode, 0, self.errors)
        return self.directory / "built"

    def calls(self):
        """Each is the process, the device and what it was asked."""
        return [tuple(line.rstrip().split(" ", 2)) for line in self.log.read_text().splitlines()]

    def wait_until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)
