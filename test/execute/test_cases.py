"""hip-kernels, and the kernels with which other tests show a fault or a style, give stock's results."""

import os
import re
import subprocess
import unittest
from pathlib import Path

from execution import EAGER, REPAIRED, Launch, Reference, compile_stock
from toolchain import EXPERT, LLVM, LLVM_MAJOR, PLUGIN, SANITIZER, STRESS, complaint, in_parallel, llc

TEST = Path(__file__).parents[1]
FOLDERS = (
    "assembly",
    "branches",
    "conventions",
    "guard",
    "hazards",
    "launcher",
    "nests",
    "proof",
    "rotation",
    "unsafe",
    "waits",
)
TRIPS = range(10) if STRESS else (0, 1, 2, 3, 4, 7)
HALF = 0x3F000000
# What a kernel's launch needs beyond the usual.
SETTINGS = {
    "unknown-lds.hip": {"tables": (0,), "indices": (1,)},
    "no-loop.hip": {"indices": (3,)},
    "reload-into-vcc.hip": {"threads": 64},
}
VALUES = {"reads-after-lds-barrier-arrive.hip": {"m": 32}}
# This one was written only to be compiled, and leaves its buffers.
EDITS = {"spill-above-restore.hip": ("rest[-1] = taps[r[1]]", "rest[1 << 19] = taps[r[1] & 1023]")}
# Stock's code for these is wrong, which is their point.
NEEDS_REPAIRS = ("repairs.hip", "skipped-product.hip")
NOT_EXECUTABLE = {
    "sum-after-trap.ll": "it never ends",
    "indexed-registers.ll": "the interpreter has no indexed registers",
    "mistakes.hip": "it takes a pointer to constant memory",
    "opaque.hip": "its assembly is invalid on purpose",
    "long-branches.hip": "it runs into the zeros that make its branches long",
    "long-branch-registers.ll": "it has no kernel",
    "whole-wave-debug-values.ll": "it loads through a null pointer",
}


def ir_of(path, gpu):
    text = path.read_text().replace(*EDITS.get(path.name, ("", "")))
    if path.suffix == ".ll":
        return text
    command = [LLVM / "clang", "-xhip", "-O3", "-nogpuinc", "-nogpulib", "--offload-device-only", "-S", "-emit-llvm"]
    command += ["-w", "-fno-discard-value-names", f"-I{path.parent}", f"-I{TEST}/lit/Inputs", f"--offload-arch={gpu}"]
    return subprocess.check_output([*command, "-o", "-", "-"], input=text, env=os.environ | SANITIZER, text=True)


def counts_trips(_name, trips):
    return trips


def has_tiles(name, trips):
    return {"M": 100, "N": 256, "Heads": 2}.get(name, 128 * trips)


def launches(path, parameters, value_of):
    scalars = re.findall(r"(?:^|, )(float|i\d+|ptr addrspace\(3\)|ptr [^,]*byref|<\d+)[^,]* %([\w.]+)", parameters)
    fixed = VALUES.get(path.name, {})
    for trips in TRIPS:
        values = tuple(HALF if kind == "float" else fixed.get(name, value_of(name, trips)) for kind, name in scalars)
        yield Launch(values, seed=trips, lds=160 << 10, **SETTINGS.get(path.name, {}))


def check(path, gpu, mode, value_of, plugins):
    source = ir_of(path, gpu)
    stock = compile_stock(gpu, mode + (REPAIRED if path.name in NEEDS_REPAIRS else []), source)
    references = [
        Reference(stock.stdout, list(launches(path, parameters, value_of)), name)
        for name, parameters in re.findall(r"^define .*amdgpu_kernel void @(\w+)\((.*)\)", source, re.M)
    ]
    for plugin in plugins:
        ours = llc(gpu, plugin + mode, source)
        if ours.returncode != 0:
            return complaint(ours)
        for reference in references:
            if fault := reference.objection(ours.stdout, keeps_waits=plugin != EAGER):
                return f"{reference.kernel}, with {plugin[0]}: {fault}"
    return None if references else "it has no kernel"


def is_executable(path):
    if path.suffix not in (".hip", ".ll") or path.name in NOT_EXECUTABLE:
        return False
    return f"UNSUPPORTED: llvm-{LLVM_MAJOR}" not in path.read_text()


def gpu_of(path):
    text = path.read_text()
    return (re.search(r"(?:arch|mcpu)=(gfx[\w-]+)", text) or re.search(r"(gfx\w+)", text))[1]


class Cases(unittest.TestCase):
    def check_all(self, cases, value_of, plugins):
        self.assertTrue(cases)
        faults = in_parallel(lambda case: check(*case, value_of, plugins), cases)
        for (path, gpu, mode), fault in zip(cases, faults, strict=True):
            with self.subTest(path.name, gpu=gpu, mode=mode):
                self.assertIsNone(fault)

    def test_hip_kernels(self):
        targets = [("gfx942", []), ("gfx950", []), ("gfx1250", []), *([("gfx1250", EXPERT)] if STRESS else [])]
        paths = sorted(TEST.parent.glob("hip-kernels/*.hip"))
        self.check_all([(path, *target) for path in paths for target in targets], has_tiles, [PLUGIN])

    def test_styles(self):
        paths = sorted(TEST.glob("corpus/styles/*.hip"))
        self.check_all([(path, gpu_of(path), []) for path in paths], has_tiles, [PLUGIN])

    def test_kernels_of_lit_tests(self):
        """Most are too small to gain, so they also go through the plugin that changes every kernel."""
        paths = [path for folder in FOLDERS for path in sorted((TEST / "lit" / folder).iterdir())]
        cases = [(path, gpu_of(path), []) for path in paths if is_executable(path)]
        self.check_all(cases, counts_trips, [PLUGIN, EAGER])


if __name__ == "__main__":
    unittest.main()
