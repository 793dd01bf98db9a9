"""Copies into LDS: the limit on tensor copies in flight, and copies that nothing waits for."""

import re
import unittest

from toolchain import LLVM_MAJOR, PLUGIN, analyze, complaint, llc
from verifying import findings

WRONG, DOUBTFUL, RIGHT = (["wait"], []), ([], ["wait"]), ([], [])
TENSOR = "tensor_load_to_lds s[0:3], s[4:11]; "
ASYNC = "global_load_async_to_lds_b32 v1, v[2:3], off"
ARRIVE = "s_wait_alu depctr_vm_vsrc(0); ds_atomic_async_barrier_arrive_b64 v9; s_wait_alu depctr_vm_vsrc(0)"

CASES = {
    "eleven tensor copies": (TENSOR * 11, RIGHT),
    "twelve": (TENSOR * 12, WRONG),
    "twelve with a wait that is too loose": (TENSOR * 11 + f"s_wait_tensorcnt 11; {TENSOR}", WRONG),
    "twelve with a wait": (TENSOR * 11 + f"s_wait_tensorcnt 10; {TENSOR}", RIGHT),
    "a loop that lets them pile up": (f"top:; {TENSOR} s_cbranch_scc1 top; s_wait_tensorcnt 0", WRONG),
    "a loop that keeps a few": (f"top:; {TENSOR * 2} s_wait_tensorcnt 9; s_cbranch_scc1 top", RIGHT),
    "a loop that a barrier in LDS may hold back": (f"top:; {TENSOR} {ARRIVE}; s_cbranch_scc1 top", DOUBTFUL),
    "a read of the copy's own address": (f"{ASYNC}; ds_load_b32 v4, v1; s_wait_asynccnt 0", WRONG),
    "the same, with a later copy allowed for": (f"{ASYNC}; s_wait_asynccnt 1; ds_load_b32 v4, v1", WRONG),
    "the same at an offset": (f"{ASYNC} offset:64; ds_load_b32 v4, v1 offset:64; s_wait_asynccnt 0", WRONG),
    "a read after the wait": (f"{ASYNC}; s_wait_asynccnt 0; ds_load_b32 v4, v1", RIGHT),
    "a read of another buffer": (f"{ASYNC}; ds_load_b32 v4, v1 offset:4096; s_wait_asynccnt 0", RIGHT),
    "a read through a new address": (f"{ASYNC}; v_mov_b32 v1, 0; ds_load_b32 v4, v1; s_wait_asynccnt 0", RIGHT),
    "an async copy that nothing waits for": (f"{ASYNC}; ds_load_b32 v4, v5", DOUBTFUL),
    "a tensor copy that nothing waits for": (f"{TENSOR} ds_load_b32 v4, v5", DOUBTFUL),
}

KERNEL = """define amdgpu_kernel void @k(<4 x i32> %a, <8 x i32> %b, i32 %n, ptr addrspace(1) %p, <16 x half> %m) {
entry:
  COPY
  COPY
  call void @llvm.amdgcn.s.wait.tensorcnt(i16 1)
  COPY
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  COPY
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  call void @llvm.amdgcn.s.wait.tensorcnt(i16 11)
  COPY
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.f16(i1 0, <16 x half> %m, i1 0, <16 x half> %m, i16 0,
                                                           <8 x float> zeroinitializer, i1 0, i1 0)
  store <8 x float> %d, ptr addrspace(1) %p
  ret void
}
"""


class Copies(unittest.TestCase):
    def test_the_verifier_on_each_case(self):
        for name, (code, expected) in CASES.items():
            with self.subTest(name):
                self.assertEqual(findings("gfx1250", code), expected)

    def test_a_copy_on_cdna_that_nothing_waits_for(self):
        code = "global_load_lds_dword v[2:3], off; {} ds_read_b32 v4, v5"
        self.assertEqual(findings("gfx950", code.format("")), DOUBTFUL)
        self.assertEqual(findings("gfx950", code.format("s_waitcnt vmcnt(0);")), RIGHT)

    def test_a_tensor_copy_that_can_follow_another_gets_a_wait(self):
        intrinsic = "call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %a, <8 x i32> %b, i32 0)"
        if LLVM_MAJOR >= 23:
            unused = "<4 x i32> zeroinitializer, <4 x i32> zeroinitializer, <8 x i32> zeroinitializer"
            intrinsic = intrinsic.replace(".d2", "").replace("i32 0", f"{unused}, i32 0")
        statement = 'call void asm sideeffect "tensor_load_to_lds $0, $1", "s,s"(<4 x i32> %a, <8 x i32> %b)'
        for copy in (intrinsic, statement):
            result = llc("gfx1250", PLUGIN, KERNEL.replace("COPY", copy))
            self.assertEqual(result.returncode, 0, complaint(result))
            steps = re.findall(r"tensor_load_to_lds|s_wait_tensorcnt (\w+)", result.stdout)
            found = " ".join(str(int(count, 0)) if count else "copy" for count in steps)
            self.assertEqual(found, "copy 10 copy 1 copy 10 copy 11 10 copy")
            self.assertEqual(analyze("--verify", text=result.stdout).returncode, 0)


if __name__ == "__main__":
    unittest.main()
