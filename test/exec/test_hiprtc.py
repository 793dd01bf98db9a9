"""Under --exec, a program gets our code from the real hipRTC, which needs no GPU if it is told one."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from executing import CLANG, EXEC, HERE, LAUNCHER, NO_COMPILE, ONE_KERNEL, Case, hip_runtime
from toolchain import BUILD, in_parallel

SOURCE = HERE / "rtc-kernel.hip"
LOWERED = "_Z6kernelIfEvPDv4_fDv4_DF16_j"
GENERATOR = f"""#!/bin/sh
[ "$1" = -check-flags ] || echo >> "$0.runs"
[ ! -e "$0.killed" ] || kill -KILL $$
exec "{BUILD}/bin/coexec-llc" "$@"
"""
# hipRTC's linker asks HIP for the GPU, whose name is at this place in hipDeviceProp_t.
HIP_WITH_A_GPU = """
#include <cstring>
extern "C" int hipGetDevice(int *Device) { return *Device = 0; }
extern "C" int hipGetDevicePropertiesR0600(char *Properties, int) { return !std::strcpy(Properties + 1160, "gfx942"); }
"""
THROUGH_DLOPEN = """
import ctypes as c, sys
rtc, program, size = c.CDLL(sys.argv[1]), c.c_void_p(), c.c_size_t()
source = open(sys.argv[2], "rb").read().replace(b'#include "sums.h"', b"#define SUMS 16")
assert rtc.hiprtcCreateProgram(c.byref(program), source, b"named.hip", 0, None, None) == 0
assert rtc.hiprtcAddNameExpression(program, b"kernel<float>") == 0
assert rtc.hiprtcCompileProgram(program, 1, (c.c_char_p * 1)(b"--offload-arch=gfx942")) == 0
assert rtc.hiprtcGetCodeSize(program, c.byref(size)) == 0
code = c.create_string_buffer(size.value)
assert rtc.hiprtcGetCode(program, code) == 0
open(sys.argv[3], "wb").write(code.raw)
"""
# As Debian's hipRTC is, this is linked with comgr. Only its own scope has that library.
LINKED_WITH_COMGR = """
#include <amd_comgr/amd_comgr.h>
#include <cstring>
extern "C" size_t compile(const char *Source, char *Object) {
  amd_comgr_data_t Data;
  amd_comgr_data_set_t In, Out;
  amd_comgr_action_info_t Info;
  const char *Flags[] = {"-O3", "-nogpuinc"};
  size_t Size = 0, Count = 0;
  return amd_comgr_create_data(AMD_COMGR_DATA_KIND_SOURCE, &Data) || amd_comgr_set_data(Data, strlen(Source), Source)
    || amd_comgr_set_data_name(Data, "direct.hip") || amd_comgr_create_data_set(&In) || amd_comgr_data_set_add(In, Data)
    || amd_comgr_create_data_set(&Out) || amd_comgr_create_action_info(&Info)
    || amd_comgr_action_info_set_language(Info, AMD_COMGR_LANGUAGE_HIP)
    || amd_comgr_action_info_set_isa_name(Info, "amdgcn-amd-amdhsa--gfx942")
    || amd_comgr_action_info_set_option_list(Info, Flags, 2)
    || amd_comgr_do_action(AMD_COMGR_ACTION_COMPILE_SOURCE_TO_RELOCATABLE, Info, In, Out)
    || amd_comgr_action_info_get_option_list_count(Info, &Count) || Count != 2
    || amd_comgr_action_data_get_data(Out, AMD_COMGR_DATA_KIND_RELOCATABLE, 0, &Data)
    || amd_comgr_get_data(Data, &Size, nullptr) || amd_comgr_get_data(Data, &Size, Object) ? 0 : Size;
}
"""
CALLS_IT = """
import ctypes as c, sys
code = c.create_string_buffer(1 << 20)
size = c.CDLL("./libdirect.so").compile(open("direct.hip", "rb").read(), code)
open(sys.argv[1], "wb").write(code.raw[:size])
"""


class HipRtc(Case):
    @classmethod
    def setUpClass(cls):
        cls.rocm = hip_runtime()
        cls.link = [f"-L{cls.rocm}/lib", f"-Wl,-rpath,{cls.rocm}/lib"]
        cls.program = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "rtc"
        build = [CLANG, "-D__HIP_PLATFORM_AMD__", HERE / "rtc.cc", *cls.link, "-lhiprtc", "-o", cls.program]
        subprocess.run(build, check=True)

    def setUp(self):
        """Its CoExec has a coexec-llc that counts its runs, and fails on request."""
        super().setUp()
        self.generator = self.write("coexec/bin/coexec-llc", GENERATOR)
        self.exec = [self.generator.with_name("coexec-cc"), *EXEC[1:]]
        self.write(self.exec[0], "").write_bytes(LAUNCHER.read_bytes())
        (self.directory / "coexec/lib").symlink_to(BUILD / "lib")

    def runs(self):
        return len(self.read("coexec/bin/coexec-llc.runs"))

    def compile(self, output, *options, under=None, source=SOURCE, threads=1, **rest):
        command = [self.program, source, output, str(threads), "--offload-arch=gfx942", *options]
        return self.call(*(self.exec if under is None else under), *command, **rest)

    def test_it_gets_our_code_and_its_lowered_name(self):
        self.compile("theirs", under=[])
        said = self.compile("ours")
        self.assertRegex(said, f"^{LOWERED}\n.*{ONE_KERNEL}kernel<float> \\(hipRTC's \\w+ for gfx942\\)\n$")
        self.assert_faster("ours0", "theirs0")
        self.assertIn(f"{LOWERED}.kd".encode(), self.read("ours0"))

    def test_with_debug_information(self):
        self.compile("theirs", "-g", under=[])
        for _ in range(2):
            self.compile("ours", "-g")
            self.assert_faster("ours0", "theirs0")
        self.assertIn(b".debug_line", self.read("ours0"))
        self.assertEqual(self.runs(), 1)

    def test_the_cache_has_every_input_in_its_key(self):
        header = self.write("weight.h", "#define WEIGHT 2")
        self.compile("first", "-include", header)
        self.assertRegex(self.compile("again", "-include", header), ONE_KERNEL)
        self.assertEqual((self.runs(), self.read("again0")), (1, self.read("first0")))
        self.write("weight.h", "#define WEIGHT 3")
        self.compile("edited", "-include", header)
        self.compile("flag", "-include", header, "-mllvm", "-amdgpu-early-inline-all=true")
        self.compile("setting", "-include", header, under=[self.exec[0], "--exec"])
        self.assertEqual(self.runs(), 4)

    def test_a_damaged_entry_is_made_again(self):
        self.compile("first")
        (entry,) = self.directory.glob(".cache/coexec/hiprtc/llvmcache-*")
        entry.write_bytes(entry.read_bytes()[:-1] + b"?")
        self.assertRegex(self.compile("again"), ONE_KERNEL)
        self.assertEqual(self.runs(), 2)

    def test_threads_and_processes_share_the_cache(self):
        self.compile("theirs", under=[])
        for said in in_parallel(lambda name: self.compile(name, threads=3), "ab"):
            self.assertIn("3 kernels got CoExec's code", said)
        for output in ("a0", "a1", "a2", "b0", "b1", "b2"):
            self.assert_faster(output, "theirs0")
        self.assertEqual(len(list(self.directory.glob(".cache/coexec/hiprtc/llvmcache-*"))), 1)

    def test_a_failure_leaves_its_own_code_and_is_not_kept(self):
        self.compile("theirs", under=[])
        self.generator.with_suffix(".killed").touch()
        self.assertRegex(self.compile("kept", under=[self.exec[0], "--force", "--exec"]), "(?s)no kernel.*signal 9")
        self.generator.with_suffix(".killed").unlink()
        self.compile("ours", under=[self.exec[0], "--force", "--exec"])
        self.assert_faster("ours0", "kept0")
        self.compile("gone", under=[*self.exec, "sh", "-c", 'rm coexec/bin/coexec-cc; exec "$@"', "sh"])
        self.assert_faster("ours0", "gone0")

    def test_a_cache_that_cannot_be_written_costs_nothing(self):
        self.assertRegex(self.compile("ours", XDG_CACHE_HOME=self.write("file", "")), ONE_KERNEL)

    def test_its_errors_are_its_own(self):
        said = self.compile("none", source=self.write("bad.hip", "nonsense"), status=1)
        self.assertRegex(said, f"^HIPRTC_ERROR_COMPILATION\n.*{NO_COMPILE}")

    def test_code_without_matrix_work_is_compiled_once(self):
        source = self.write("fill.hip", "template <typename T> __global__ void kernel(T *Out) { *Out = 1; }")
        self.assertIn("it has no matrix instructions", self.compile("plain", source=source))
        self.assertFalse(self.generator.with_suffix(".runs").exists())

    def test_its_linker(self):
        self.write("hip.cpp", HIP_WITH_A_GPU)
        self.call(CLANG, "-shared", "-fPIC", "hip.cpp", "-Wl,-soname,libamdhip64.so", "-o", "hip.so")
        for name, under in (("theirs", []), ("ours", self.exec)):
            self.compile(name, "-fgpu-rdc", under=under, LD_PRELOAD=self.directory / "hip.so")
        self.assert_faster("ours0", "theirs0")

    def test_through_dlopen(self):
        program = [sys.executable, "-c", THROUGH_DLOPEN, self.rocm / "lib/libhiprtc.so", SOURCE]
        self.call(*program, "theirs")
        self.assertIn("hipRTC's named.hip for gfx942", self.call(*self.exec, *program, "ours"))
        self.assert_faster("ours", "theirs")

    def test_a_library_that_is_linked_with_comgr(self):
        kernel = (HERE.parent / "install/consumer/kernel.hip").read_text().partition("\n")[2]
        self.write("direct.hip", kernel.replace("vector_type(8)", "vector_type(4)").replace("x32_f16", "x16f16"))
        self.write("direct.cpp", LINKED_WITH_COMGR)
        flags = ["-shared", "-fPIC", f"-I{self.rocm}/include", *self.link]
        self.call(CLANG, *flags, "direct.cpp", "-lamd_comgr", "-o", "libdirect.so")
        self.call(sys.executable, "-c", CALLS_IT, "theirs")
        self.call(*self.exec, sys.executable, "-c", CALLS_IT, "ours")
        self.assert_faster("ours", "theirs")


if __name__ == "__main__":
    unittest.main()
