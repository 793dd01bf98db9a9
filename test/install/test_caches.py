"""Beside the real ccache, sccache, Make and Ninja, a build gets the code that it would get without them."""

import json
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from conda import from_conda_forge
from toolchain import BUILD, LLVM, STRESS

HERE = Path(__file__).resolve().parent
CLANG = LLVM / "clang++"
FLAGS = ["-x", "hip", "-O3", "-nogpuinc", "-nogpulib", "--offload-arch=gfx950", "-fuse-cuid=none"]
FLAGS += [f"-I{HERE.parents[1]}/include", "-c", "kernel.hip"]
OLD_DRIVER, NEW_DRIVER = ["--no-offload-new-driver", "-fno-offload-lto"], ["--offload-new-driver"]
OURS = ["--opt-in", "-coexec-tuned=tuned.json", "-coexec-model=model.json"]
GENERATOR = f"""#!/bin/sh
echo >> "$0.runs"
[ ! -e "$0.killed" ] || kill -KILL $$
[ ! -e "$0.full" ] || {{ echo "error: No space left on device" >&2; exit 75; }}
exec "{BUILD}/bin/coexec-llc" "$@"
"""
WINNER = {"amdgpu-sched-strategy": "coexec", "coexec-effort": "fast"}
LONG_AGO = (1e9, 1e9)


class Case(unittest.TestCase):
    """Its directory holds a project, and a CoExec whose coexec-llc counts its runs and fails on request."""

    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = {name: value for name, value in os.environ.items() if "CCACHE" not in name}
        self.environment.update(CCACHE_DIR=str(self.directory / "cache"), PATH=f"{LLVM}:{os.environ['PATH']}")
        # ccache distrusts a new file, and would not show its direct mode.
        self.environment["CCACHE_SLOPPINESS"] = "include_file_ctime,include_file_mtime"
        self.prefix = self.directory / "coexec"
        self.launcher, self.generator = self.prefix / "bin/coexec-cc", self.prefix / "bin/coexec-llc"
        self.plugin = self.prefix / "lib/libCoExec.so"
        self.install()
        self.write(self.generator, GENERATOR)
        self.write("kernel.hip", (HERE / "consumer/kernel.hip").read_text())
        self.write("model.json", '{"version": 1}')
        self.tune(WINNER)

    def install(self):
        for path in (self.launcher, self.plugin):
            path.parent.mkdir(parents=True)
            shutil.copy2(BUILD / path.relative_to(self.prefix), path)

    def write(self, name, text):
        """The file looks old, so that only its contents show an edit."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)
        os.utime(path, LONG_AGO)
        return path

    def tune(self, attributes):
        kernel = {"name": "kernel", "gpu": "gfx950", "basis": "measured", "attributes": attributes}
        self.write("tuned.json", json.dumps({"format": "coexec-tuned", "version": 1, "kernels": [kernel]}))

    def replace(self, path):
        with open(self.directory / path, "a") as file:
            file.write("\n")

    def call(self, *command, succeeds=True, **variables):
        result = subprocess.run(
            command,
            cwd=self.directory,
            env=self.environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.assertEqual(result.returncode == 0, succeeds, result.stdout)
        return result.stdout

    def compile(self, *command, **variables):
        self.said = self.call(*command, *FLAGS, "-o", "kernel.o", **variables)
        return (self.directory / "kernel.o").read_bytes()

    def runs(self):
        counter = self.generator.with_suffix(".runs")
        return counter.stat().st_size if counter.exists() else 0

    def plugin_flags(self):
        settings = [word for setting in OURS[1:] for word in ("-Xclang", "-mllvm", "-Xclang", setting)]
        return [f"-fpass-plugin={self.plugin}", "-Xoffload-linker", f"--load-pass-plugin={self.plugin}", *settings]


class EachCache:
    """A subclass has `cache`, the program, and `hits`."""

    def assert_hits(self, command, expected, **variables):
        before = self.hits(), self.runs()
        self.assertTrue(self.compile(*command, **variables) == expected, self.said)
        self.assertEqual((self.hits(), self.runs()), (before[0] + 1, before[1]))

    def check(self, cached, plain, uncached, replaced, **variables):
        """The first three are commands. `replaced` is a file of CoExec's build."""
        stock, ours = self.compile(*plain, **variables), self.compile(*uncached)
        self.assertTrue(ours != stock)
        self.assertTrue(self.compile(*cached, **variables) == ours, self.said)
        self.assert_hits(cached, ours, **variables)
        self.assert_hits(plain, stock, **variables)

        self.tune({"amdgpu-sched-strategy": "default"})
        self.assertTrue(self.compile(*uncached) == self.compile(*cached, **variables) != ours, self.said)
        self.tune(WINNER)
        self.assert_hits(cached, ours, **variables)
        for path in ("model.json", replaced):
            self.replace(path)
            hits = self.hits()
            self.assertTrue(self.compile(*cached, **variables) == ours, self.said)
            self.assertEqual(self.hits(), hits, path)

    def check_launcher(self, before, behind, driver, **variables):
        plain = [self.cache, CLANG] if before else behind
        cached = [*before, self.launcher, *OURS, *behind, *driver]
        self.check(cached, [*plain, *driver], [self.launcher, *OURS, CLANG, *driver], self.generator, **variables)

    def check_passing_failures(self, *command):
        stock, ours = self.compile(CLANG, *command[-1:]), self.compile(self.launcher, *OURS, CLANG, *command[-1:])
        for cause, words in ((".killed", "signal 9"), (".full", "No space left")):
            self.replace("model.json")
            self.generator.with_suffix(cause).touch()
            self.assertTrue(self.compile(*command, "-MD") == stock)
            self.assertIn(words, self.said)
            self.generator.with_suffix(cause).unlink()
            self.assertTrue(self.compile(*command, "-MD") == ours, self.said)

    def test_behind_the_launcher(self):
        self.check_launcher([], [self.cache, CLANG], OLD_DRIVER)

    def test_behind_the_launcher_where_lld_generates_the_code(self):
        self.check_launcher([], [self.cache, CLANG], NEW_DRIVER)

    def test_a_plain_build_after_ours_is_plain(self):
        ours = self.compile(self.launcher, *OURS, self.cache, CLANG, *NEW_DRIVER)
        self.assertTrue(self.compile(self.cache, CLANG, *NEW_DRIVER) == self.compile(CLANG, *NEW_DRIVER) != ours)

    def test_a_script_that_hides_the_cache(self):
        script = self.write("compiler", f'#!/bin/sh\nexec "{self.cache}" "{CLANG}" "$@"\n')
        stock, ours = self.compile(script, *NEW_DRIVER), self.compile(self.launcher, *OURS, CLANG, *NEW_DRIVER)
        for _ in range(3):
            self.assertTrue(self.compile(self.launcher, *OURS, script, *NEW_DRIVER) == ours, self.said)
        self.assert_hits([script, *NEW_DRIVER], stock)

    def test_a_script_that_hides_the_launcher(self):
        options = " ".join(option.replace("=", f"={self.directory}/") for option in OURS)
        script = self.write("compiler", f'#!/bin/sh\n"{self.launcher}" {options} "{CLANG}" "$@"\n')
        self.check([self.cache, script], [self.cache, CLANG], [script], self.generator)

    def test_the_plugin(self):
        for driver in (OLD_DRIVER, NEW_DRIVER):
            with self.subTest(driver):
                uncached = [CLANG, *driver, *self.plugin_flags()]
                self.check([self.cache, *uncached], [self.cache, CLANG, *driver], uncached, self.plugin)

    def test_an_edited_header_is_still_seen(self):
        for command in ([self.launcher, *OURS, self.cache, CLANG], [self.cache, CLANG, *self.plugin_flags()]):
            for name in ("First", "Second"):
                self.write("header.h", f"int {name} = 1;\n")
                self.assertIn(name.encode(), self.compile(*command, "-include", "header.h"))

    def test_settings_have_their_own_entries(self):
        for effort in ("fast", "default", "fast"):
            ours = [self.launcher, f"-coexec-effort={effort}"]
            self.assertTrue(self.compile(*ours, self.cache, CLANG) == self.compile(*ours, CLANG))
        self.assertEqual(self.hits(), 1)

    def test_a_passing_failure_is_not_stored(self):
        for driver in ("--no-offload-new-driver", "--offload-new-driver"):
            with self.subTest(driver):
                self.check_passing_failures(self.launcher, *OURS, self.cache, CLANG, driver)

    def test_a_fallback_that_the_inputs_decide_is_stored(self):
        command = [self.launcher, *OURS, self.cache, CLANG]
        self.write(self.generator, '#!/bin/sh\n[ "$1" = -check-flags ] || ! echo "error: it is too hard" >&2\n')
        self.assert_hits(command, self.compile(*command))
        self.assertIn("kept the compiler's code", self.said)


class DebiansCcache(EachCache, Case):
    @classmethod
    def setUpClass(cls):
        cls.cache = shutil.which("ccache")
        if not cls.cache:
            raise unittest.SkipTest("ccache is not in PATH")

    def hits(self):
        counters = dict(line.split() for line in self.call(self.cache, "--print-stats").splitlines())
        return int(counters["direct_cache_hit"]) + int(counters["preprocessed_cache_hit"])

    def test_in_front_of_the_launcher(self):
        self.check_launcher([self.cache], ["clang++"], OLD_DRIVER)

    def test_in_front_where_lld_generates_the_code(self):
        self.check_launcher([self.cache], ["clang++"], NEW_DRIVER, CCACHE_SLOPPINESS="time_macros,include_file_ctime")

    def test_in_front_it_sees_another_compiler_in_path(self):
        self.write("other/clang++", f'#!/bin/sh\nexec "{CLANG}" "$@" -Dkernel=other\n')
        command = [self.cache, self.launcher, *OURS, "clang++"]
        self.assertNotIn(b"other", self.compile(*command))
        self.assertIn(b"other", self.compile(*command, PATH=f"{self.directory}/other:{self.environment['PATH']}"))

    def test_in_front_it_stores_no_passing_failure(self):
        self.check_passing_failures(self.cache, self.launcher, *OURS, "clang++", "--offload-new-driver")

    def test_under_a_compilers_name(self):
        links = self.directory / "links"
        links.mkdir()
        (links / "clang++").symlink_to(self.cache)
        self.check_launcher([], ["clang++"], NEW_DRIVER, PATH=f"{links}:{self.environment['PATH']}")

    def test_in_depend_mode_and_behind_env(self):
        self.check_launcher([], ["env", "CCACHE_DEPEND=1", self.cache, CLANG], ["-MD"])

    def test_the_launcher_is_refused_as_a_prefix(self):
        said = self.call(self.cache, CLANG, *FLAGS, succeeds=False, CCACHE_PREFIX=str(self.launcher))
        self.assertIn("coexec-cc ccache COMPILER", said)
        self.assertTrue(self.compile(self.cache, CLANG) == self.compile(CLANG))

    def test_going_back_to_an_earlier_source(self):
        source = (self.directory / "kernel.hip").read_text()
        for version in (1, 2, 3, 2):
            self.write("kernel.hip", f"{source}\nint Version{version} = 1;\n")
            self.assertIn(f"Version{version}".encode(), self.compile(self.launcher, *OURS, self.cache, CLANG))
        self.assertEqual(self.hits(), 1)

    def test_host_code_shares_the_plain_entries(self):
        self.write("host.cpp", "int Answer = 42;\n")
        self.call(self.cache, CLANG, "-c", "host.cpp")
        self.call(self.launcher, self.cache, CLANG, "-c", "host.cpp")
        self.assertEqual(self.hits(), 1)


def newer_caches():
    return from_conda_forge("caches", "ccache>=4.10", "sccache>=0.10") / "bin"


@unittest.skipUnless(STRESS, "Debian's has the same tests")
class NewCcache(DebiansCcache):
    @classmethod
    def setUpClass(cls):
        cls.cache = newer_caches() / "ccache"


class Sccache(EachCache, Case):
    @classmethod
    def setUpClass(cls):
        cls.cache = newer_caches() / "sccache"

    def setUp(self):
        super().setUp()
        self.environment.update(
            SCCACHE_CONF=str(self.write("sccache.toml", "")),
            SCCACHE_DIR=str(self.directory / "cache"),
            SCCACHE_SERVER_UDS=str(self.directory / "socket"),
        )
        self.call(self.cache, "--start-server")
        self.addCleanup(self.call, self.cache, "--stop-server")

    def hits(self):
        stats = json.loads(self.call(self.cache, "--show-stats", "--stats-format=json"))["stats"]
        return sum(stats["cache_hits"]["counts"].values())

    def test_in_front_it_is_refused(self):
        said = self.call(self.cache, self.launcher, "clang++", *FLAGS, succeeds=False)
        self.assertIn("coexec-cc sccache COMPILER", said)


class DependencyFiles(Case):
    """A build that was written by hand, or that has only a plain CMAKE_HIP_COMPILER_LAUNCHER."""

    def builders(self, *command):
        line = " ".join(map(str, [*command, *FLAGS, "-MD", "-MF", "kernel.d", "-o", "kernel.o"]))
        self.write("Makefile", f"kernel.o:\n\t{line}\n-include kernel.d\n")
        rule = f"rule hip\n  command = {line}\n  depfile = kernel.d\n  deps = gcc\n"
        self.write("build.ninja", f"{rule}build kernel.o: hip\n")
        for tool in ("make", "ninja"):
            (self.directory / "kernel.o").unlink(missing_ok=True)
            yield lambda tool=tool: "-o kernel.o" in self.call(tool)

    def check(self, command, programs):
        for builds in self.builders(*command):
            self.assertTrue(builds())
            for path in ("tuned.json", "model.json", *programs):
                self.assertFalse(builds(), path)
                time.sleep(0.02)  # A file's time advances in steps.
                self.replace(path)
                self.assertTrue(builds(), path)

    def test_the_launcher(self):
        self.check([self.launcher, *OURS, CLANG], [self.launcher, self.generator])

    def test_the_plugin(self):
        self.check([CLANG, *self.plugin_flags()], [self.plugin])

    def test_a_passing_failure_is_tried_again(self):
        for builds in self.builders(self.launcher, *OURS, CLANG):
            self.generator.with_suffix(".killed").touch()
            self.assertTrue(builds())
            self.generator.with_suffix(".killed").unlink()
            self.assertEqual([builds(), builds()], [True, False])


PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(Cached CXX)
find_package(CoExec REQUIRED)
set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "${RULE}")
set_property(GLOBAL PROPERTY RULE_LAUNCH_LINK "${RULE}")
set_source_files_properties(kernel.hip PROPERTIES LANGUAGE CXX)
foreach(name whole rdc)
  add_library(${name} SHARED)
  coexec_enable(${name} OPT_IN TUNED tuned.json)
  target_sources(${name} PRIVATE kernel.hip)
  target_compile_options(${name} PRIVATE -xhip -O3 -nogpuinc -nogpulib --offload-arch=gfx950)
endforeach()
target_compile_options(rdc PRIVATE -fgpu-rdc)
target_link_options(rdc PRIVATE -fgpu-rdc --hip-link -no-hip-rt --offload-arch=gfx950 -O3 -nogpulib)
"""


@unittest.skipUnless(shutil.which("ccache"), "ccache is not in PATH")
class CoExecEnable(Case):
    cache = "ccache"
    hits = DebiansCcache.hits

    def install(self):
        self.call("cmake", "--install", BUILD, "--prefix", self.prefix)

    def build(self):
        """The cycles of each library, and the steps that ran."""
        said = self.call("cmake", "--build", "build")
        analyze = [self.prefix / "bin/coexec-analyze", "--json"]
        reports = (json.loads(self.call(*analyze, f"build/lib{name}.so")) for name in ("whole", "rdc"))
        return [report["kernels"][0]["loops"][0]["cycles"] for report in reports], said.count(" CXX ")

    def check(self, replaced, *flags):
        self.write("CMakeLists.txt", PROJECT)
        self.call("cmake", "-Bbuild", f"-DCMAKE_PREFIX_PATH={self.prefix}", f"-DCMAKE_CXX_COMPILER={CLANG}", *flags)
        ours, _ = self.build()
        self.assertEqual(self.build(), (ours, 0))
        self.tune({"amdgpu-sched-strategy": "default"})
        stock, _ = self.build()
        self.assertTrue(all(fast < slow for fast, slow in zip(ours, stock, strict=True)), (ours, stock))
        self.tune(WINNER)
        hits = self.hits()
        self.assertEqual(self.build(), (ours, 4))
        self.assertEqual(self.hits(), hits + 2)
        self.replace(replaced)
        os.utime(replaced, LONG_AGO)
        self.assertEqual(self.build(), (ours, 4))
        # With the launcher, the link alone generates relocatable code.
        self.assertEqual(self.hits(), hits + 2 + (replaced == self.generator))
        return ours

    def test_the_plugin_under_ninja(self):
        self.check(self.plugin, "-GNinja", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache")

    def test_the_launcher_with_ccache_in_the_rules(self):
        self.plugin.unlink()
        self.check(self.generator, "-GNinja", "-DRULE=ccache")

    def test_the_launcher_under_make(self):
        self.plugin.unlink()
        ours = self.check(self.generator, "-GUnix Makefiles", "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache")
        self.replace(self.generator)
        self.generator.with_suffix(".killed").touch()
        # The compile's dependency file asks for another try. The link has none, and so has to fail.
        self.call("cmake", "--build", "build", "--target", "whole")
        self.assertIn("build again", self.call("cmake", "--build", "build", "--target", "rdc", succeeds=False))
        self.generator.with_suffix(".killed").unlink()
        self.assertEqual(self.build()[0], ours)
        self.assertEqual(self.build(), (ours, 0))


if __name__ == "__main__":
    unittest.main()
