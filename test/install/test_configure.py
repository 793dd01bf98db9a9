"""Where coexec_enable can do nothing, configuring says so in one line."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from toolchain import BUILD, LLVM, LLVM_MAJOR

HERE = Path(__file__).resolve().parent
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(Kernels CXX)
find_package(CoExec REQUIRED)
add_subdirectory(kernels)
"""
KERNELS = """
set_source_files_properties(kernel.hip PROPERTIES LANGUAGE CXX)
add_compile_options(-xhip -nogpuinc -nogpulib --offload-arch=gfx950)
foreach(name first second)
  add_library(${name} OBJECT kernel.hip)
  coexec_enable(${name})
  %s
endforeach()
"""


class Configure(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.prefix = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run(["cmake", "--install", BUILD, "--prefix", cls.prefix], check=True, capture_output=True)

    def setUp(self):
        self.project = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.project / "CMakeLists.txt").write_text(PROJECT)
        (self.project / "kernels").mkdir()
        shutil.copy(HERE / "consumer/kernel.hip", self.project / "kernels")

    def call(self, *command, status=0):
        result = subprocess.run(command, cwd=self.project, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def configure(self, build_type="", code="", compiler=LLVM / "clang++", status=0):
        """The lines of standard error. The code follows each coexec_enable."""
        (self.project / "kernels/CMakeLists.txt").write_text(KERNELS % code)
        flags = [f"-DCMAKE_PREFIX_PATH={self.prefix}", f"-DCMAKE_BUILD_TYPE={build_type}"]
        flags += [f"-DCMAKE_CXX_COMPILER={compiler}"]
        return self.call("cmake", "-GNinja", "-Bbuild", *flags, status=status).stderr.splitlines()

    def clang(self, major):
        """CMake learns a compiler's version from its macros."""
        path = self.project / "clang++"
        macros = f"-Wno-builtin-macro-redefined -U__clang_major__ -D__clang_major__={major}"
        path.write_text(f'#!/bin/sh\nexec "{LLVM}/clang++" {macros} "$@"\n')
        path.chmod(0o755)
        return path

    def test_an_unoptimised_build_gets_one_line(self):
        for build_type, code, cause in (
            ("", "", "no build type"),
            ("Debug", "", "no optimisation in Debug"),
            ("Release", "target_compile_options(${name} PRIVATE -O0)", "no optimisation in Release"),
            ("", "target_compile_options(${name} PRIVATE -ObjC++ -DLEVEL=-O3)", "no build type"),
        ):
            with self.subTest(build_type, code=code):
                (line,) = self.configure(build_type, code)
                self.assertIn(f"coexec_enable: only optimised code is scheduled, and 'first' has {cause}", line)

    def test_an_optimised_build_gets_none(self):
        inherited = """
          add_library(${name}_far INTERFACE)
          target_compile_options(${name}_far INTERFACE -O2)
          add_library(${name}_near INTERFACE)
          target_link_libraries(${name}_near INTERFACE m $<BUILD_INTERFACE:${name}_far>)
          target_link_libraries(${name} PRIVATE ${name}_near)
        """
        for build_type, code in (
            ("RelWithDebInfo", ""),
            ("", "set(CMAKE_CXX_FLAGS -Os)"),
            ("", "set_target_properties(${name} PROPERTIES COMPILE_FLAGS -O2)"),
            ("Debug", "target_compile_options(${name} PRIVATE -O0 -O3)"),
            ("", "target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O3>)"),
            ("", "set_source_files_properties(kernel.hip PROPERTIES COMPILE_OPTIONS -O3)"),
            ("", inherited),
        ):
            with self.subTest(build_type, code=code):
                self.assertEqual(self.configure(build_type, code), [])

    def test_the_launcher_needs_the_link_of_relocatable_code(self):
        older = self.clang(LLVM_MAJOR - 1)
        relocatable = "target_compile_options(${name} PRIVATE -fgpu-rdc)\n"
        (line,) = self.configure("Release", relocatable, older)
        self.assertIn("enable the target that links it too", line)
        linked = "add_library(${name}_linked SHARED $<TARGET_OBJECTS:${name}>)\ncoexec_enable(${name}_linked)"
        self.assertEqual(self.configure("Release", relocatable + linked, older), [])
        self.assertNotIn("coexec-cc:", self.call("cmake", "--build", "build", "--target", "first").stdout)

    def test_a_newer_clang_gets_one_line_and_keeps_its_code(self):
        marked = "target_compile_definitions(${name} PRIVATE MARK=COEXEC_ON)"
        (line,) = self.configure("Release", marked, self.clang(LLVM_MAJOR + 1))
        self.assertRegex(line, rf"Clang 19 to {LLVM_MAJOR}, but .* is Clang {LLVM_MAJOR + 1}\..* its own code is kept")
        commands = self.call("ninja", "-Cbuild", "-tcommands", "first").stdout
        self.assertNotRegex(commands, "coexec-cc|libCoExec")
        self.call("cmake", "--build", "build", "--target", "first")

    def test_an_older_clang_is_an_error(self):
        said = " ".join(self.configure("Release", compiler=self.clang(18), status=1))
        self.assertRegex(said, r"is\s+Clang\s+18\..*Set\s+CMAKE_CXX_COMPILER")


if __name__ == "__main__":
    unittest.main()
