"""Under --exec, real build tools and caches get our code with no file edited, and plain builds never do."""

import shlex
import shutil
import sys
import unittest
from pathlib import Path

from conda import from_conda_forge
from executing import CLANG, DRIVERS, EXEC, FLAGS, LAUNCHER, NO_COMPILE, ONE_KERNEL, PROGRAM, Case, Project
from toolchain import BUILD, HIP_DECLARATIONS

# HIP 5's headers need a macro that Clang has since dropped.
HIP_FLAGS = shlex.join(["-nogpulib", "-U__AMDGCN_WAVEFRONT_SIZE", "-D__AMDGCN_WAVEFRONT_SIZE=64", *HIP_DECLARATIONS])
MAKEFILE = f"""
program: main.o kernel.o
\thipcc --offload-arch=gfx942 $^ -o $@
%.o: %.hip
\t$(ROCM_PATH)/bin/hipcc --offload-arch=gfx942 {HIP_FLAGS} -c $< -o $@
"""
CMAKE_LISTS = """
cmake_minimum_required(VERSION 3.25)
project(Program HIP)
find_program(CCACHE ccache REQUIRED)
set(CMAKE_HIP_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_NAMESPACE=program ${CCACHE})
add_executable(program main.hip kernel.hip)
"""


class Builds(Case):
    def setUp(self):
        super().setUp()
        for name in ("main.hip", "kernel.hip"):
            self.write(name, (PROGRAM / name).read_text())

    def test_a_makefile_that_calls_hipcc(self):
        self.install_hipcc(Path("/usr"))
        self.write("Makefile", MAKEFILE)
        self.call("make")
        shutil.copy(self.directory / "program", self.directory / "theirs")
        self.assertIn(NO_COMPILE, self.call(*EXEC, "make"))
        self.assertRegex(self.call(*EXEC, "make", "-B", "-j2"), f"in 2 compiles for a GPU, {ONE_KERNEL}kernel ")
        self.assert_faster("program", "theirs")

    def test_cmake_with_debug_information_and_its_own_ccache(self):
        self.write("CMakeLists.txt", CMAKE_LISTS)
        flags = ["-GNinja", "-DCMAKE_BUILD_TYPE=RelWithDebInfo", f"-DCMAKE_HIP_COMPILER={CLANG}"]
        flags += [f"-DCMAKE_HIP_COMPILER_ROCM_ROOT={PROGRAM}/rocm", "-DCMAKE_HIP_ARCHITECTURES=gfx942"]
        self.call(*EXEC, "cmake", "-Bbuild", *flags, f"-DCMAKE_HIP_FLAGS={HIP_FLAGS}")
        build = ["cmake", "--build", "build", "--clean-first"]
        programs = []
        for under, words in (([], "Linking"), (EXEC, ONE_KERNEL), ([], "Linking"), (EXEC, NO_COMPILE)):
            self.assertRegex(self.call(*under, *build), words)
            programs.append(self.read("build/program"))
            self.write(f"program{len(programs)}", "").write_bytes(programs[-1])
        self.assert_faster("program2", "program1")
        self.assertTrue(programs[:2] == programs[2:])
        self.assertIn(b".debug_line", programs[1])
        for path in (self.directory / "build").rglob("*.cmake"):
            self.assertNotIn("coexec", path.read_text().replace(str(BUILD.parent), ""), path)


class EachCache:
    """A subclass has `cache`, the program."""

    def test_builds_never_mix(self):
        for driver, order in zip(DRIVERS, (1, -1), strict=True):
            builds = [([], self.compile(CLANG, *driver)), (EXEC, self.compile(*EXEC, CLANG, *driver))]
            for is_warm in (False, True):
                for under, expected in builds[::order]:
                    self.assertTrue(self.compile(*under, self.cache, CLANG, *driver) == expected, self.said)
                    self.assertEqual(NO_COMPILE in self.said, is_warm and bool(under), self.said)

    def test_a_file_of_settings_is_in_the_key(self):
        command = [LAUNCHER, "-coexec-model=model.json", *EXEC[1:], self.cache, CLANG]
        for text, is_hit in (('{"version": 1}', False), ('{"version":  1}', False), ('{"version": 1}', True)):
            self.write("model.json", text)
            self.compile(*command)
            self.assertEqual(NO_COMPILE in self.said, is_hit, self.said)

    def test_settings_that_change_within_the_build(self):
        command = [*EXEC, "env", "COEXEC_CC_OPTIONS=-coexec-effort=default", self.cache, CLANG]
        self.assertTrue(self.compile(*command) == self.compile(LAUNCHER, CLANG))
        self.assertTrue(self.compile(*EXEC, self.cache, CLANG) == self.compile(*EXEC, CLANG))


class Ccache(EachCache, Project):
    cache = shutil.which("ccache")

    def test_a_ccache_that_we_cannot_reach(self):
        """As if it were linked statically."""
        hidden = self.write("hidden", f'#!/bin/sh\nLD_PRELOAD=$HIDDEN exec "{CLANG}" "$@"\n')
        script = f'shift; HIDDEN=$LD_PRELOAD LD_PRELOAD= exec "{self.cache}" "{hidden}" "$@"'
        self.assertTrue(self.compile(*EXEC, "sh", "-c", script, "sh", CLANG) == self.compile(*EXEC, CLANG))
        own = ["env", "CCACHE_NAMESPACE=own", "sh", "-c", script, "sh", CLANG]
        self.assertTrue(self.compile(CLANG) == self.compile(*EXEC, *own))
        self.assertIn("would give our code to plain builds", self.said)

    def test_its_own_namespace_stays(self):
        self.write(".config/ccache/ccache.conf", "namespace = theirs\n")
        self.assertRegex(self.call(*EXEC, "ccache", "-k", "namespace"), "^theirscoexec-")

    def test_a_link_to_the_launcher_beside_a_link_to_ccache(self):
        for folder, target in (("ours", LAUNCHER), ("cache", self.cache)):
            (self.directory / folder).mkdir()
            (self.directory / folder / "clang++").symlink_to(target)
        self.write("host.cpp", "int Answer = 42;")
        ours = self.compile(LAUNCHER, CLANG)
        for first, second in (("ours", "cache"), ("cache", "ours")):
            path = f"{self.directory}/{first}:{self.directory}/{second}:{self.environment['PATH']}"
            self.assertTrue(self.compile("clang++", PATH=path) == ours, self.said)
            self.call("clang++", "-c", "host.cpp", PATH=path)
        self.assertTrue(self.compile(self.cache, CLANG) == self.compile(CLANG))


class Sccache(EachCache, Project):
    @classmethod
    def setUpClass(cls):
        cls.cache = from_conda_forge("caches", "ccache>=4.10", "sccache>=0.10") / "bin/sccache"

    def setUp(self):
        """The server starts under one --exec, and outlives it."""
        super().setUp()
        self.environment.update(
            SCCACHE_CONF=str(self.write("sccache.toml", "")),
            SCCACHE_DIR=str(self.directory / "cache"),
            SCCACHE_SERVER_UDS=str(self.directory / "socket"),
        )
        self.call(*EXEC, self.cache, "--start-server")
        self.addCleanup(self.call, self.cache, "--stop-server")

    def test_whoever_starts_it(self):
        ours = self.compile(*EXEC, CLANG)
        self.environment["PATH"] += f":{self.cache.parent}"
        self.write("Makefile", f"all:\n\tsccache clang++ {shlex.join(FLAGS)} -o kernel.o\n")
        self.call(*EXEC, "make")
        self.assertTrue(self.read("kernel.o") == ours)
        python = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:], check=True)"]
        for starter in (["sh", "-c", '"$@"', "sh"], ["cmake", "-E", "env"], python):
            (self.directory / "kernel.o").unlink()
            self.assertTrue(self.compile(*EXEC, *starter, "sccache", "clang++") == ours, starter)


if __name__ == "__main__":
    unittest.main()
