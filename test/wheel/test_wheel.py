"""Installs the portable wheel and Triton outside the checkout, as a user would."""

import email
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LLVM = Path(os.environ["COEXEC_LLVM"])
sys.path.append(str(ROOT / "tools/scripts"))
from triton_wheel import NEWEST, pip_install  # noqa: E402

COMPILE = """
import json, pkgutil, sys
kernel = pkgutil.resolve_name(sys.argv[1]).compile(sys.argv[2])
print(json.dumps({"record": getattr(kernel.metadata, "coexec", None), "assembly": kernel.asm["amdgcn"]}))
"""
ATTENTION, GEMM, SCALED_GEMM = "kernels:ATTENTION", "kernels:GEMM", "scaled:GEMM"


class Installed(unittest.TestCase):
    triton = os.environ.get("COEXEC_TEST_TRITON", NEWEST)

    @classmethod
    def setUpClass(cls):
        wheels = sorted((ROOT / "build/packages").glob("coexec-*.whl"), key=os.path.getmtime)
        assert wheels, "there is no wheel in build/packages; run tools/dev wheel"
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.prefix = cls.home / "environment"
        cls.python = cls.prefix / "bin/python"
        venv.create(cls.prefix, symlinks=True, with_pip=True)
        pip_install(cls.python, wheels[-1], f"triton=={cls.triton}")
        for example in (*(ROOT / "examples/triton").glob("*.py"), Path(__file__).with_name("scaled.py")):
            shutil.copy(example, cls.home)

    def run_bare(self, *command, **variables):
        """With nothing of this machine's environment, not even PATH."""
        environment = {"HOME": str(self.home), "PATH": "/nonexistent", **variables}
        result = subprocess.run(command, cwd=self.home, env=environment, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result

    def compile(self, kernel, gpu, **variables):
        # Triton warns of its own settings, and anything else on standard error is ours.
        result = self.run_bare(self.python, "-Wignore:::triton.knobs", "-c", COMPILE, kernel, gpu, **variables)
        self.assertEqual(result.stderr, "")
        return json.loads(result.stdout)


class WithTriton36(Installed):
    """Its assembler is older than our LLVM, and has to take what we print."""

    triton = "3.6.0"
    for_gfx1250 = [SCALED_GEMM]

    def test_every_gpu_gets_our_code(self):
        for gpu in ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201", "gfx1250"):
            with self.subTest(gpu):
                # Without the margin, a small gain too gives the assembler our code.
                (self.home / f"{gpu}.json").write_text(json.dumps({"version": 1, gpu: {"gain_margin": 0}}))
                variables = {"COEXEC_TRITON": "1", "COEXEC_TRITON_OPTIONS": f"model={gpu}.json"}
                kernels = self.for_gfx1250 if gpu == "gfx1250" else [ATTENTION, GEMM]
                records = [self.compile(kernel, gpu, **variables)["record"] for kernel in kernels]
                self.assertEqual({record["failed"] for record in records}, {False}, records)
                # One of two may lose the contest.
                self.assertIn("coexec", [record["kept"] for record in records], records)


class WithTriton37(WithTriton36):
    triton = "3.7.1"
    for_gfx1250 = [ATTENTION, GEMM]


class Wheel(Installed):
    def test_the_variable_alone_gives_our_code(self):
        for gpu in ("gfx942", "gfx950", "gfx1250"):
            with self.subTest(gpu):
                theirs, ours = self.compile(ATTENTION, gpu), self.compile(ATTENTION, gpu, COEXEC_TRITON="1")
                self.assertIsNone(theirs["record"])
                self.assertEqual(ours["record"]["kept"], "coexec", ours["record"])
                self.assertNotEqual(ours["assembly"], theirs["assembly"])

    def test_gfx1250_starts_as_under_tritons_llvm(self):
        def start(compiled):
            return re.findall(r"^\t([a-z][^;\n]*[^;\s])", compiled["assembly"], re.M)[:4]

        ours = self.compile(ATTENTION, "gfx1250", COEXEC_TRITON="1")
        self.assertEqual(start(ours), start(self.compile(ATTENTION, "gfx1250")))

    def test_the_package(self):
        cases = ["Example", "Hooking", "OtherProcesses", "Refusals", "Workarounds"]
        cases += ["AsTritonWould", "Drift", "PassingFailures", "Violations"]
        script = ROOT / "test/triton/in_triton.py"
        self.run_bare(self.python, "-B", script, *cases, PYTHONPATH=str(self.home), PATH=os.defpath)

    def test_what_needs_llvm_23(self):
        for case in sorted(Path(__file__).parent.glob("*.ll")):
            with self.subTest(case.name):
                flags = ["-O3", "-amdgpu-sched-strategy=coexec", "-coexec-fatal-checks", "-o", "case.s"]
                self.run_bare(self.prefix / "bin/coexec-llc", case, *flags)
                self.run_bare(LLVM / "FileCheck", case, "--input-file=case.s")

    def test_the_launcher_and_the_analyser(self):
        flags = ["-x", "hip", "-O3", "-nogpuinc", "-nogpulib", "--offload-arch=gfx942", "--offload-device-only"]
        flags += ["--no-gpu-bundle-output", "-fuse-cuid=none"]
        command = [LLVM / "clang", *flags, "-c", ROOT / "test/corpus/styles/call.hip", "-o"]
        self.run_bare(*command, "theirs")
        self.run_bare(self.prefix / "bin/coexec-cc", *command, "ours")
        report = self.run_bare(self.prefix / "bin/coexec-analyze", "--judge", "--json", "theirs", "ours")
        self.assertGreater(json.loads(report.stdout)["verdict"]["gain"], 1.1)
        # Only the library that it preloads can find a compiler that a script names by its path.
        script = ["/bin/sh", "-c", 'exec "$@"', "sh", *command, "through"]
        self.assertIn("got CoExec's code", self.run_bare(self.prefix / "bin/coexec-cc", "--exec", *script).stderr)
        self.assertTrue((self.home / "through").read_bytes() == (self.home / "ours").read_bytes())

    def test_the_tuner_takes_an_older_clang(self):
        (self.home / "clang-22").symlink_to(LLVM / "clang")
        report = self.run_bare(self.prefix / "bin/coexec-tune", "doctor", PATH=str(self.home))
        self.assertIn("clang-22", report.stdout)

    def test_the_self_test_needs_no_compiler(self):
        shipped = self.prefix / "share/coexec/selftest"
        self.assertEqual(len(list(shipped.glob("*/*.bc"))), 3 * 5 + 11 * 3)
        if not (ROOT / "build/lib/libSimulatedGpu.so").exists():
            self.skipTest("tools/dev test builds the stand-in for a GPU")
        variables = {"COEXEC_BUILD": str(ROOT / "build"), "COEXEC_LLVM": str(LLVM), "COEXEC_TREE": str(self.prefix)}
        variables |= {"COEXEC_LLVM_MAJOR": "23", "PYTHONPATH": str(ROOT / "test/support")}
        cases = ["Fitting.test_planted_constants_are_recovered", "Kernels.test_each_is_checked_and_timed"]
        self.run_bare(self.python, "-B", ROOT / "test/selftest/test_selftest.py", *cases, **variables)

    def binaries(self):
        programs = sorted((self.prefix / "bin").glob("coexec-*"))
        self.assertEqual(len(programs), 7)
        return [*programs, self.prefix / "lib/libCoExecPreload.so", self.prefix / "lib/libCoExecRecord.so"]

    def test_it_needs_only_glibc_2_28(self):
        for binary in self.binaries():
            with self.subTest(binary.name):
                needs = self.run_bare(LLVM / "llvm-readelf", "--dynamic", "--version-info", binary).stdout
                libraries = set(re.findall(r"Shared library: \[([a-z-]+)", needs))
                self.assertLessEqual(libraries, {"libc", "libdl", "libm", "libpthread", "librt", "ld-linux-x"})
                self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))), 28)
                self.assertIn("libc", libraries, "it holds a copy of glibc, which is under the LGPL")
                self.assertNotRegex(needs, r"\((RPATH|RUNPATH)\)")
                self.assertFalse(b"/sysroots/" in binary.read_bytes(), "it names a folder of the build")

    def test_it_runs_on_glibc_2_28(self):
        (libraries,) = ROOT.glob("build/sysroots/manylinux_2_28/*/sysroot/lib64")

        def run_there(program, *arguments):
            loader = [libraries / "ld-linux-x86-64.so.2", "--inhibit-cache", "--library-path", libraries]
            variables = {"LD_BIND_NOW": "1", "LD_PRELOAD": str(self.prefix / "lib/libCoExecPreload.so")}
            result = self.run_bare(*loader, self.prefix / "bin" / program, *arguments, **variables)
            self.assertNotIn("cannot be preloaded", result.stderr)
            return result.stdout

        for program in ("coexec-cc", "coexec-replay", "coexec-tune"):
            self.assertIn(program, run_there(program, "--help"))
        # The timers' count of memory and the output's temporary name are among what glibc 2.28 has no function for.
        flags = [Path(__file__).with_name("async-marks.ll"), "-O3", "-amdgpu-sched-strategy=coexec", "-o"]
        run_there("coexec-llc", *flags, "old.s", "-time-passes", "-track-memory")
        self.run_bare(self.prefix / "bin/coexec-llc", *flags, "new.s")
        self.assertEqual((self.home / "old.s").read_text(), (self.home / "new.s").read_text())
        here = self.run_bare(self.prefix / "bin/coexec-analyze", "--json", "old.s").stdout
        self.assertEqual(run_there("coexec-analyze", "--json", "old.s"), here)

    def test_its_metadata_lists_the_notices(self):
        (info,) = self.prefix.glob("lib/*/site-packages/coexec-*.dist-info")
        metadata = email.message_from_bytes((info / "METADATA").read_bytes())
        notices = {path.name: path.read_text() for path in (info / "licenses").iterdir()}
        self.assertCountEqual(metadata.get_all("License-File"), notices)
        self.assertGreaterEqual([int(part) for part in metadata["Metadata-Version"].split(".")], [2, 4])
        self.assertIn("Tag: py3-none-manylinux_2_28_x86_64\n", (info / "WHEEL").read_text())
        for name, words in {
            "llvm-23-dev": "LLVM Exceptions",
            "llvm-ConvertUTF": "Unicode, Inc.",
            "llvm-xxhash": "BSD 2-Clause",
            "gcc": "GCC RUNTIME LIBRARY EXCEPTION",
            "libzstd-dev": "Redistributions in binary form",
        }.items():
            self.assertTrue(words in notices[name], name)


if __name__ == "__main__":
    unittest.main()
