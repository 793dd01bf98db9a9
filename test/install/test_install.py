"""From each kind of installation, outside the checkout, a project gets the strategy and the tuner runs."""

import json
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from toolchain import BUILD, HIP_DECLARATIONS, LLVM, STRESS, analyze

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def cycles_of(binary):
    result = analyze("--json", "--kernel=kernel", binary)
    assert result.stderr == "", result.stderr
    return json.loads(result.stdout)["kernels"][0]["loops"][0]["cycles"]


class Install(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="with space ")))
        shutil.copytree(HERE / "consumer", self.directory / "project")
        shutil.copy(ROOT / "test/data/tuned-v1.json", self.directory / "project/tuned.json")
        shutil.copy(ROOT / "test/data/model-v1.json", self.directory / "project/model.json")

    def call(self, *command, succeeds=True):
        result = subprocess.run(
            command, cwd=self.directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.assertEqual(result.returncode == 0, succeeds, result.stdout)
        return result.stdout

    def configure(self, *flags, succeeds=True):
        compilers = [f"-DCMAKE_C_COMPILER={LLVM}/clang", f"-DCMAKE_CXX_COMPILER={LLVM}/clang++"]
        return self.call("cmake", "-GNinja", "-Sproject", "-Bbuild", *compilers, *flags, succeeds=succeeds)

    def cycles(self, name):
        return cycles_of(self.directory / f"build/lib{name}.so")

    def install(self):
        prefix = self.directory / "it's here"
        self.call("cmake", "--install", BUILD, "--prefix", prefix)
        return prefix

    def check_project(self, *flags):
        self.configure(*flags)
        self.assertNotIn("warning", self.call("cmake", "--build", "build"))
        stock = self.cycles("stock")
        for name in ("plain", "rdc", "new_driver", "marked_on", "fast", "tuned"):
            self.assertLess(self.cycles(name), stock, name)
        for name in ("marked_off", "unmarked"):
            self.assertEqual(self.cycles(name), stock, name)
        self.assertGreater(self.cycles("fast"), self.cycles("plain"))
        self.assertEqual(self.cycles("tuned"), self.cycles("fast"))
        self.assertEqual(self.cycles("marked_fast"), self.cycles("fast"))
        self.assertIn("-coexec-model=", self.call("ninja", "-Cbuild", "-tcommands", "own_model"))
        self.assertRegex(self.call("cmake", "--build", "build", "--target", "tune"), r"kernel +coexec +\d+ -> \d+")

    def check_tree(self, prefix):
        for name in json.loads((ROOT / "test/data/interface-v1.json").read_text())["installed"]:
            self.assertTrue((prefix / name).exists(), name)
        # HIP brings its own LLVM into the worker.
        self.assertNotIn("libLLVM", self.call(LLVM / "llvm-readelf", "--dynamic", prefix / "bin/coexec-tune-worker"))
        tune = prefix / "bin/coexec-tune"
        self.assertEqual(self.call(tune, "--print-plugin"), f"{prefix.resolve()}/lib/libCoExec.so\n")
        kernels = prefix / "share/coexec/hip-kernels"
        self.assertIn("rmsNorm", self.call(tune, "run", kernels, "--arch=gfx942", "--candidate=stock"))
        self.assertNotIn("worker", self.call(tune, "devices"))
        for name in ("gemm.yaml", "gfx950/attention.bc", "gfx1201/gemm.bc"):
            self.assertTrue((prefix / "share/coexec/selftest" / name).exists(), name)
        maps = self.call(prefix / "bin/coexec-cc", "--exec", "cat", "/proc/self/maps")
        self.assertIn(f"{prefix.resolve()}/lib/libCoExecPreload.so", maps)
        self.check_project(f"-DCMAKE_PREFIX_PATH={prefix}")

    def package(self, generator):
        self.call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", self.directory)

    def test_moved_tree(self):
        self.call("cmake", "--install", BUILD, "--prefix", self.directory / "first")
        self.check_tree((self.directory / "first").rename(self.directory / "second"))

        tuned = self.directory / "project/tuned.json"
        tuned.write_text(tuned.read_text().replace('"fast"', '"default"'))
        self.call("cmake", "--build", "build")
        self.assertLess(self.cycles("tuned"), self.cycles("fast"))
        tuned.unlink()
        self.assertIn("there is no file", " ".join(self.configure(succeeds=False).split()))

    def test_without_a_plugin(self):
        prefix = self.install()
        (prefix / "lib/libCoExec.so").unlink()
        self.check_project(f"-DCMAKE_PREFIX_PATH={prefix}", "-DPLUGIN=")

    def test_a_plugin_that_does_not_load_is_passed_over(self):
        prefix = self.install()
        for is_damaged in (False, True):
            if is_damaged:
                (prefix / "lib/libCoExec.so").write_text("not a library")
            self.configure(f"-DCMAKE_PREFIX_PATH={prefix}")
            self.assertEqual("coexec-cc" in self.call("ninja", "-Cbuild", "-tcommands", "plain"), is_damaged)

    def test_hip_language(self):
        project = HERE / "hip-program"
        flags = [f"-DCMAKE_PREFIX_PATH={self.install()}", "-DCMAKE_BUILD_TYPE=Release"]
        flags += [f"-DCMAKE_HIP_COMPILER_ROCM_ROOT={project}/rocm", "-DCMAKE_HIP_ARCHITECTURES=gfx942"]
        # HIP 5's headers need a macro that Clang has since dropped.
        flags += ["-DCMAKE_HIP_FLAGS=-nogpulib -U__AMDGCN_WAVEFRONT_SIZE -D__AMDGCN_WAVEFRONT_SIZE=64"]
        flags[-1] += " " + shlex.join(HIP_DECLARATIONS)
        for index, compiler in enumerate(filter(None, (LLVM / "clang++", shutil.which("clang++-19")))):
            with self.subTest(compiler):
                build = self.directory / f"build{index}"
                self.call("cmake", "-GNinja", "-S", project, "-B", build, f"-DCMAKE_HIP_COMPILER={compiler}", *flags)
                self.call("cmake", "--build", build)
                for name in ("enabled", "rdc", "launched"):
                    self.assertLess(cycles_of(build / name), cycles_of(build / "stock") / 1.1, name)

    @unittest.skipUnless(shutil.which("dpkg-deb"), "this is not Debian")
    def test_deb(self):
        self.package("DEB")
        (deb,) = self.directory.glob("*.deb")
        self.assertIn("libsqlite3", self.call("dpkg-deb", "--field", deb, "Depends"))
        self.call("dpkg-deb", "--extract", deb, "root")
        self.check_tree(self.directory / "root/usr")

    def test_tarball(self):
        self.package("TGZ")
        shutil.unpack_archive(*self.directory.glob("*.tar.gz"), self.directory / "unpacked")
        (prefix,) = (self.directory / "unpacked").iterdir()
        self.assertEqual(self.call(prefix / "bin/coexec-tune", "doctor").count("\nok "), 4)

    @unittest.skipUnless(STRESS, "it builds CoExec again")
    def test_fetch_content(self):
        self.check_project(f"-DREPOSITORY={ROOT.as_uri()}")


if __name__ == "__main__":
    unittest.main()
