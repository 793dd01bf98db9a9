"""The settings, options and variables in the manual of release 0.1.0 that no other test uses."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path

from manual import (
    BUILD,
    DEVICE_ONLY,
    DOUBLE,
    FENCED_LOOP,
    LAUNCH,
    LOOP,
    SELECT,
    TEST,
    Case,
    generate,
    loop_cycles,
    lower,
    run,
)
from toolchain import LLVM, SANITIZER, in_parallel

MODELLED = ["--arch=gfx950", "--backend=model", "--candidate=stock"]
ORDERINGS = ("interleaved", "matrix-bound", "vector-bound", "load-bound", "register-bound")
# The values of each, and then one that it refuses.
SETTINGS = {
    "effort": ("default", "fast", "max", "slow"),
    "dynamic-lds": ("65536", "-1"),
    "waves": ("1", "16", "17"),
    "register-budget": ("64", "1024", "1025"),
    "max-scratch": ("0", "none"),
    "min-waves": ("1", "many"),
    "ordering": ("auto", *ORDERINGS, "random"),
    "overrule-hints": ("auto", "true", "false", "maybe"),
    "keep-fences": ("true", "false", "maybe"),
    "lds-only-barriers": ("true", "false", "maybe"),
    "keep-loops": ("true", "false", "maybe"),
    "fatal-checks": ("true", "false", "maybe"),
    "trace": ("true", "false", "maybe"),
}
MEMORY_CONSTANTS = ("memory_latency", "scratch_latency", "memory_spread", "memory_bandwidth")
CONSTANTS = (
    *("vector_latency", "trans_latency", "lds_latency", "address_latency", "scalar_load_latency", "barrier_latency"),
    *("vector_drain", "matrix_drain", "trans_cycles", "double_cycles", "taken_branch_cycles"),
    *("lds_read_rate", "lds_write_rate", "lds_write_issue_rate", "memory_rate", "lds_queue", "memory_queue"),
    *(f"{condition}{name}" for condition in ("", "cached_", "hbm_") for name in MEMORY_CONSTANTS),
)
TYPES = "f64 f32 f16 bf16 e4m3 e5m2 e4m3fnuz e5m2fnuz fp8 i8 i16 i32 i64 u8 u16 u32 u64"

FORK = f"""#!/bin/sh
echo "AMD clang version 20.0.0git" >&2
exec {LLVM}/clang++ "$@"
"""
PROJECT = f"""cmake_minimum_required(VERSION 3.25)
project(Forked CXX)
find_package(CoExec 0.1 REQUIRED)
set_source_files_properties(call.hip PROPERTIES LANGUAGE CXX)
add_compile_options({" ".join(DEVICE_ONLY)} --offload-arch=gfx942)
add_library(refused OBJECT call.hip)
coexec_enable(refused)
add_library(allowed OBJECT call.hip)
coexec_enable(allowed ALLOW_FORKS)
"""


def with_attribute(ir, name, value):
    return ir.replace("attributes #0 = {", f'attributes #0 = {{ "coexec-{name}"="{value}"')


class Scheduler(Case):
    def test_each_setting_is_a_flag_and_an_attribute(self):
        loop = (TEST.parent / "examples/walkthrough/loop.ll").read_text()

        def check(name):
            *values, wrong = SETTINGS[name]
            for value in values:
                by_flag = generate(loop, "gfx950", SELECT, f"-coexec-{name}={value}")
                by_attribute = generate(with_attribute(loop, name, value), "gfx950", SELECT)
                self.assertEqual((by_flag.stdout, by_flag.stderr), (by_attribute.stdout, by_attribute.stderr), name)
            with self.assertRaisesRegex(AssertionError, f"coexec-{name}"):
                generate(with_attribute(loop, name, wrong), "gfx950", SELECT)

        in_parallel(check, SETTINGS)

    def test_each_ordering_is_the_one_that_runs(self):
        for ordering in ORDERINGS:
            flags = [SELECT, f"-coexec-ordering={ordering}", "-coexec-effort=fast", "-coexec-trace"]
            trace = generate(LOOP, "gfx950", *flags).stderr
            self.assertEqual([name for name in ORDERINGS if f"  {name} scores" in trace], [ordering])

    def test_overruling_hints_gains(self):
        kept, overruled = (
            loop_cycles(text=generate(FENCED_LOOP, "gfx950", SELECT, f"-coexec-overrule-hints={value}").stdout)
            for value in ("false", "true")
        )
        self.assertLess(overruled, kept)

    def test_the_generators_own_flags(self):
        flags = ["-mtriple=amdgcn-amd-amdhsa", "-mattr=-xnack", "-asm-verbose", "-show-mc-encoding"]
        self.assertRegex(generate(LOOP, "gfx950", *flags).stdout, r"s_endpgm +; encoding: \[")

    def test_a_model_file_may_have_every_constant(self):
        model = self.directory / "model.json"
        constants = dict.fromkeys(CONSTANTS, 16) | {"memory_in_flight": 4096}
        model.write_text(json.dumps({"version": 1, "gfx942": constants}))
        code = generate(lower("corpus/styles/call.hip", "gfx942"), "gfx942", SELECT, f"-coexec-model={model}").stdout
        self.assertGreater(loop_cycles(f"--model={model}", text=code), loop_cycles(text=code))


class Tuner(Case):
    def test_a_launch_file_may_have_every_type(self):
        for name in TYPES.split():
            self.add_kernel(name, LAUNCH.replace("input: f32", f"input: {name}"))
        tuned = json.loads(self.tune("run", "kernels", *MODELLED, "--json"))["kernels"]
        self.assertEqual(len(tuned), len(TYPES.split()) + 1)

    def test_hip_is_found_by_either_variable(self):
        self.plug_in()
        del self.environment["COEXEC_HIP_LIBRARY"]
        (self.directory / "rocm/lib").mkdir(parents=True)
        shutil.copy(DOUBLE, self.directory / "rocm/lib/libamdhip64.so")
        for variable in ("ROCM_PATH", "HIP_PATH"):
            self.environment |= {"ROCM_PATH": "absent", "HIP_PATH": "absent", variable: str(self.directory / "rocm")}
            self.assertIn("gfx950", self.tune("devices"))

    def test_hipccs_variables_are_part_of_a_results_key(self):
        self.tune("run", "kernels", *MODELLED)
        self.tune("run", "kernels", *MODELLED, "--require-cached")
        for variable in ("HIPCC_COMPILE_FLAGS_APPEND", "HIPCC_LINK_FLAGS_APPEND"):
            self.environment[variable] = "-O2"
            self.refuses("require-cached|store", "run", "kernels", *MODELLED, "--require-cached")
            del self.environment[variable]


@unittest.skipIf(SANITIZER, "a user's build would not load the sanitizers' runtime")
class CMake(unittest.TestCase):
    def test_allow_forks(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        run("cmake", "--install", BUILD, "--prefix", folder)
        (folder / "lib/libCoExec.so").unlink()  # A fork could not load it.
        (folder / "CMakeLists.txt").write_text(PROJECT)
        (folder / "clang++").write_text(FORK)
        (folder / "clang++").chmod(0o755)
        shutil.copy(TEST / "corpus/styles/call.hip", folder)
        flags = [f"-DCMAKE_CXX_COMPILER={folder}/clang++", f"-DCMAKE_PREFIX_PATH={folder}"]
        run("cmake", "-GNinja", "-S", folder, "-B", folder / "build", *flags)
        run("cmake", "--build", folder / "build")
        objects = (folder / f"build/CMakeFiles/{name}.dir/call.hip.o" for name in ("allowed", "refused"))
        self.assertLess(*map(loop_cycles, objects))


if __name__ == "__main__":
    unittest.main()
