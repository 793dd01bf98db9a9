"""The faults of docs/errata.md, each as the smallest machine code that shows it.

The plugin's output must match the case's pattern and pass the verifier. LLVM 22's own output must not match, which
shows that the case still tests something.
"""

import re
import unittest

from dialect import translate
from toolchain import EXPERT, LLVM_MAJOR, PLUGIN, analyze, complaint, llc
from verifying import findings

FLOAT = "implicit $mode, implicit $exec"
EXEC = "implicit $exec"
ASYNC = f"GLOBAL_LOAD_ASYNC_TO_LDS_B32 v90, v[92:93], 0, 0, implicit-def $asynccnt, {EXEC}, implicit $asynccnt"
LONG_MFMA = f"v[32:63] = V_MFMA_F32_32X32X4F16_vgprcd_e64 v[100:101], v[102:103], v[0:31], 0, 0, 0, {FLOAT}"
SHORT_MFMA = f"v[80:83] = V_MFMA_F32_4X4X4F16_vgprcd_e64 v[100:101], v[102:103], v[0:3], 0, 0, 0, {FLOAT}"
WMMA = f"v[16:23] = V_WMMA_F32_16X16X32_F16_w32_twoaddr 8, v[0:7], 8, v[8:15], 8, v[16:23], 0, 0, 0, 0, {EXEC}"

# The plugin leaves a function alone unless it has a product, so each case ends in one.
PRODUCTS = {
    "gfx942": SHORT_MFMA,
    "gfx1100": f"v[64:71] = V_WMMA_F32_16X16X16_F16_twoaddr_w32 8, v[72:79], 8, v[72:79], 8, v[64:71], 0, 0, {EXEC}",
    "gfx1201": f"v[64:71] = V_WMMA_F32_16X16X16_F16_w32_twoaddr 8, v[72:75], 8, v[72:75], 8, v[64:71], 0, 0, {EXEC}",
    "gfx1250": WMMA.replace("16:23", "64:71").replace("0:7", "72:79").replace("8:15", "72:79"),
}

ACCESSES = {
    "GLOBAL_LOAD": "(load (s32), addrspace 1)",
    "DS_READ": "(load (s32), addrspace 3)",
    "DS_WRITE": "(store (s32), addrspace 3)",
}

# name: (GPU, flags, code, what our assembly must have)
CASES = {
    "a fence's wait in a loop": ("gfx942", [], [
        "S_NOP 0", "bb.1:", "S_WAITCNT_soft 49279", "S_BARRIER", f"DS_WRITE_B32_gfx9 v0, v1, 0, 0, {EXEC}",
        "S_CBRANCH_SCC1 %bb.1, implicit $scc",
    ], r"s_waitcnt lgkmcnt\(0\); s_barrier"),
    "a fence's wait for a write-back": ("gfx942", [], [
        f"BUFFER_WBL2 16, {EXEC}", "S_WAITCNT_soft 3952", f"v0 = V_MOV_B32_e32 0, {EXEC}",
    ], r"buffer_wbl2 sc1; s_waitcnt vmcnt\(0\)"),
    "a near MFMA hides a far one": ("gfx942", [], [
        LONG_MFMA, SHORT_MFMA, f"v0 = V_MOV_B32_e32 0, {EXEC}",
    ], r"s_nop 1\d; v_mov_b32"),
    "the shorter of two paths": ("gfx942", [], [
        LONG_MFMA, "bb.1:", "S_CBRANCH_SCC1 %bb.3, implicit $scc", "bb.2:", "S_NOP 9", "S_BRANCH %bb.4", "bb.3:",
        "bb.4:", f"v70 = V_MOV_B32_e32 v32, {EXEC}",
    ], r"s_nop 6; s_nop 10; v_mov_b32"),
    "a pair with sources of one parity": ("gfx1100", [], [
        f"v10 = V_ADD_F32_e32 v0, v5, {FLOAT}", f"v11 = V_MUL_F32_e32 v2, v7, {FLOAT}",
    ], "v_add_f32_e32 v10.*; v_mul_f32_e32 v11"),
    "a swapped pair with f64": ("gfx1250", [], [
        f"v3 = V_ADD_F32_e32 v14, v0, {FLOAT}", f"v[0:1] = V_ADD_F64_pseudo_e32 v[4:5], v[10:11], {FLOAT}",
    ], "v_add_f32_e32 v3.*; v_add_f64_e32"),
    "a swapped pair that shares a source": ("gfx1250", [], [
        f"v3 = V_ADD_U32_e32 v4, v0, {EXEC}", f"v0 = V_MUL_F32_e32 v4, v9, {FLOAT}",
    ], "v_add_nc_u32_e32 v3.*; v_mul_f32_e32 v0"),
    "an f64 pair reads the last VGPR": ("gfx1250", [], [
        f"v[0:1] = V_ADD_F64_pseudo_e32 v[4:5], v[8:9], {FLOAT}", f"v3 = V_ADD_F32_e32 v79, v10, {FLOAT}",
    ], "v_add_f64_e32.*; v_add_f32_e32 v3"),
    "a pair overwrites a transcendental's source": ("gfx1250", [], [
        f"v0 = V_EXP_F32_e32 v2, {FLOAT}",
        f"v2, v41 = V_DUAL_MOV_B32_e32_X_MOV_B32_e32_gfx1250 0, 0, {EXEC}, {EXEC}, {EXEC}",
    ], "v_exp_f32.*; v_nop; v_dual_mov"),
    "a transcendental reads a WMMA's result": ("gfx1250", [], [
        WMMA, f"v40 = V_EXP_F32_e32 v16, {FLOAT}",
    ], "(v_nop; ){4}v_exp_f32"),
    "copies into LDS are no vector instructions": ("gfx1250", [], [
        WMMA, *[ASYNC] * 4, f"v40 = V_MOV_B32_e32 v16, {EXEC}",
    ], "(v_nop; ){4}v_mov_b32"),
    "v_perm_pk16 before a scalar instruction": ("gfx1250", [], [
        f"v[0:1] = V_PERM_PK16_B4_U4_e64 v2, v3, v[4:5], {EXEC}", "$sgpr0 = S_MOV_B32 0",
    ], "v_perm_pk16[^;]*; v_nop"),
    "MODE is written from an SGPR": ("gfx1250", [], [
        f"v300 = V_MOV_B32_e32 0, {EXEC}", "S_SETREG_B32 $sgpr0, 6145, implicit-def $mode, implicit $mode",
        f"v301 = V_MOV_B32_e32 0, {EXEC}",
    ], "s_setreg_b32[^;]*; s_nop 0; s_set_vgpr_msb"),
    "a vector instruction just before a write of MODE": ("gfx1250", [], [
        f"v0 = V_MOV_B32_e32 0, {EXEC}", "S_SETREG_IMM32_B32 1, 6145, implicit-def $mode, implicit $mode",
    ], "v_mov_b32[^;]*; v_nop; v_nop; s_setreg"),
    "a long branch": ("gfx1250", ["-amdgpu-s-branch-bits=4"], [
        "S_CBRANCH_SCC1 %bb.2, implicit undef $scc", "bb.1:", *["S_NOP 0"] * 20, "bb.2:",
    ], "s_get_pc_i64.*; s_set_pc_i64"),
    "an older load's address is forgotten": ("gfx1250", [], [
        f"v0 = GLOBAL_LOAD_DWORD v[2:3], 0, 0, {EXEC}", f"v1 = GLOBAL_LOAD_DWORD v[4:5], 0, 0, {EXEC}",
        f"v4 = GLOBAL_LOAD_DWORD v[6:7], 0, 0, {EXEC}", f"v2 = V_MOV_B32_e32 0, {EXEC}",
    ], "s_wait_xcnt 0x2; v_mov_b32"),
    "a load overwrites a vector source": ("gfx1250", EXPERT, [
        f"v1 = V_MOV_B32_e32 v0, {EXEC}", f"v0 = DS_READ_B32_gfx9 v5, 0, 0, {EXEC}",
    ], r"va_vdst\(0\); ds_load"),
    "another counter's wait stands in for vm_vsrc": ("gfx1201", EXPERT, [
        f"v0 = GLOBAL_LOAD_DWORD v[2:3], 0, 0, {EXEC}", f"v1 = DS_READ_B32_gfx9 v5, 0, 0, {EXEC}",
        f"v2 = V_MOV_B32_e32 v1, {EXEC}",
    ], r"vm_vsrc\(0\); v_mov_b32"),
    "a copy's address is overwritten": ("gfx1250", EXPERT, [
        ASYNC, f"v92 = V_MOV_B32_e32 0, {EXEC}",
    ], r"vm_vsrc\(0\); v_mov_b32"),
    "expert mode ends under an access": ("gfx1250", EXPERT, [
        f"DS_WRITE_B32_gfx9 v0, v1, 0, 0, {EXEC}", "S_SETREG_IMM32_B32 0, 2074, implicit-def $mode, implicit $mode",
    ], r"vm_vsrc\(0\); s_setreg"),
    "expert mode comes from an SGPR": ("gfx1250", [], [
        "S_SETREG_B32 $sgpr0, 2074, implicit-def $mode, implicit $mode",
        f"DS_WRITE_B32_gfx9 v0, v1, 0, 0, {EXEC}", f"v1 = V_MOV_B32_e32 0, {EXEC}",
    ], r"vm_vsrc\(0\); v_mov_b32"),
    "the entry sequence": ("gfx1250", [], [
        "S_NOP 0",
    ], r"^s_mov_b64 s\[64:65\], 0; v_nop; global_prefetch_b8 v0, s\[64:65\] scope:SCOPE_SE"),
    "the replay mode precedes it": ("gfx1250", EXPERT, [
        "S_SETREG_IMM32_B32 1, 1601, implicit-def $mode, implicit $mode",
    ], r"^s_setreg_imm32_b32 hwreg\(HW_REG_WAVE_MODE, 25, 1\), 1; s_mov_b64 s\[64:65\], 0; v_nop; global_prefetch_b8"),
}  # fmt: skip


def machine_function(gpu, code):
    def spell(match):
        first, last = int(match[1] or match[2]), int(match[1] or match[3])
        return "$" + "_".join(f"vgpr{n}" for n in range(first, last + 1))

    lines = ["bb.0:", *code, "bb.9:", PRODUCTS[gpu], "S_ENDPGM 0"]
    # LLVM takes an access that it knows nothing about for an atomic one.
    lines = [line + next((f" :: {access}" for name, access in ACCESSES.items() if name in line), "") for line in lines]
    body = re.sub(r"\bv(?:(\d+)|\[(\d+):(\d+)\])", spell, "\n".join(f"  {line}" for line in lines))
    module = "--- |\n  define amdgpu_kernel void @kernel() { ret void }\n...\n"
    return translate(
        f"{module}---\nname: kernel\nmachineFunctionInfo: {{isEntryFunction: true}}\nbody: |\n{body}\n...\n"
    )


class Errata(unittest.TestCase):
    def compile(self, gpu, flags, code):
        late = ["-x=mir", "-start-before=fentry-insert", "-verify-machineinstrs=0"]
        result = llc(gpu, [*flags, *late], machine_function(gpu, code))
        self.assertEqual(result.returncode, 0, complaint(result))
        assembly = result.stdout[: result.stdout.index("s_endpgm")] + "s_endpgm\n"
        found = re.findall(r"^\t((?!s_delay_alu)[a-z][^;\n]*)", assembly, re.M)
        return assembly, "; ".join(line.strip() for line in found)

    def test_each_fault_is_repaired(self):
        plugin = [flag for flag in PLUGIN if not flag.startswith("-verify")]
        for name, (gpu, flags, code, wanted) in CASES.items():
            with self.subTest(name):
                assembly, ours = self.compile(gpu, plugin + flags, code)
                self.assertRegex(ours, wanted)
                strictest = "gfx1250-strict" if gpu == "gfx1250" else gpu
                verified = analyze("--verify", f"--mcpu={strictest}", text=assembly)
                self.assertEqual(verified.returncode, 0, verified.stdout + verified.stderr)
                if LLVM_MAJOR == 22:
                    self.assertNotRegex(self.compile(gpu, flags, code)[1], wanted)

    def test_a_mixed_half_is_not_forwarded(self):
        source = """define i32 @f(<2 x half> %pair, float %a, float %b, i32 %mask) {
          %product = fmul float %a, %b
          %narrow = fptrunc float %product to half
          %both = insertelement <2 x half> %pair, half %narrow, i32 1
          %bits = bitcast <2 x half> %both to i32
          %result = xor i32 %bits, %mask
          ret i32 %result
        }"""
        for gpu, padding in (("gfx90a", ""), ("gfx942", r"s_nop 0\s+"), ("gfx950", r"s_nop 0\s+")):
            with self.subTest(gpu):
                assembly = llc(gpu, [*PLUGIN, "-coexec-repair"], source).stdout
                self.assertRegex(assembly, rf"v_fma_mixhi_f16 .*\s+{padding}v_xor_b32")
        for half in ("lo", "hi"):
            unpadded = f"v_fma_mix{half}_f16 v0, v1, v2, v3; v_xor_b32 v4, v0, v5"
            self.assertEqual(findings("gfx942", unpadded), ([], ["hazard"]))

    def test_a_monitor_sleep_gets_an_end(self):
        calls = "".join(f"call void @llvm.amdgcn.s.monitor.sleep(i16 {count})\n" for count in (-32768, 5))
        source = f"define amdgpu_kernel void @kernel() {{\n{calls}ret void\n}}"
        for flags, counts, status in (([], [0x8000, 5], 2), ([*PLUGIN, "-coexec-repair"], [0x2000, 5], 0)):
            assembly = llc("gfx1250", flags, source).stdout
            found = re.findall(r"s_monitor_sleep (\w+)", assembly)
            self.assertEqual([int(count, 0) & 0xFFFF for count in found], counts)
            self.assertEqual(analyze("--verify", text=assembly).returncode, status)


if __name__ == "__main__":
    unittest.main()
