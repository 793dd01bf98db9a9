"""The interpreter computes integers as Python does, and catches each kind of fault that is planted in a build."""

import random
import re
import unittest

from execution import CannotExecute, Launch, Reference, Verdict, execute
from random_builds import RandomKernel
from toolchain import GPUS, in_parallel, llc

WORD = 1 << 32
PRELUDE = """
@tile = addrspace(3) global [512 x i32] poison, align 16
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %a, i32 %b) "amdgpu-flat-work-group-size"="128,128" {
%lane = call i32 @llvm.amdgcn.workitem.id.x()
%own = getelementptr i32, ptr addrspace(1) %out, i32 %lane
"""


def signed(bits):
    return bits - WORD if bits >= WORD // 2 else bits


WIDE = "%p{n} = zext i32 {x} to i64\n%q{n} = zext i32 %b to i64\n%m{n} = {op} i64 %p{n}, %q{n}\n"
WIDE += "%h{n} = lshr i64 %m{n}, 20\n%r{n} = trunc i64 %h{n} to i32"
INTEGERS = [
    ("%r{n} = sub i32 {x}, %b", lambda x, b: x - b),
    ("%r{n} = mul i32 {x}, %b", lambda x, b: x * b),
    ("%r{n} = udiv i32 {x}, %b", lambda x, b: x // b),
    ("%r{n} = urem i32 {x}, %b", lambda x, b: x % b),
    ("%r{n} = ashr i32 {x}, 7", lambda x, _: signed(x) >> 7),
    ("%r{n} = call i32 @llvm.smin.i32(i32 {x}, i32 %b)", lambda x, b: min(signed(x), signed(b))),
    ("%r{n} = call i32 @llvm.ctpop.i32(i32 {x})", lambda x, _: x.bit_count()),
    ("%r{n} = call i32 @llvm.bswap.i32(i32 {x})", lambda x, _: int.from_bytes(x.to_bytes(4, "big"), "little")),
    ("%c{n} = icmp ult i32 {x}, %b\n%r{n} = select i1 %c{n}, i32 {x}, i32 77", lambda x, b: x if x < b else 77),
    (WIDE.replace("{op}", "mul"), lambda x, b: x * b >> 20),
    (WIDE.replace("{op}", "add"), lambda x, b: x + b >> 20),
    (WIDE.replace("{op}", "sub"), lambda x, b: x - b >> 20),
]
# Each lane has another trip count.
DIVERGENT_LOOP = """
br label %loop
loop:
%i = phi i32 [0, %0], [%next, %loop]
%sum = phi i32 [%a, %0], [%new, %loop]
%scaled = mul i32 %sum, 3
%new = xor i32 %scaled, %i
%next = add i32 %i, 1
%more = icmp ult i32 %next, %lane
br i1 %more, label %loop, label %exit
exit:
store i32 %new, ptr addrspace(1) %own
"""


def build(gpu, body):
    result = llc(gpu, [], PRELUDE + body + "\nret void\n}\n")
    assert result.returncode == 0, result.stderr
    return result.stdout


def with_code(gpu, code):
    """The code finds the buffer in s[20:21], the thread's offset in v20 and in v21 that of a thread of another wave."""
    setup = "%offset = shl i32 %lane, 2\n%other = xor i32 %offset, 256\n"
    registers = ",".join(["{s[20:21]},{v20},{v21},v", *(f"~{{v{number}}}" for number in range(22, 26)), "~{s22}"])
    operands = "ptr addrspace(1) %out, i32 %offset, i32 %other, ptr addrspace(3) @tile"
    text = "\\0A".join(line.strip() for line in code.split(";"))
    return build(gpu, f'{setup}call void asm sideeffect "{text}", "{registers}"({operands})')


def run(gpu, code, seed=0):
    return execute(with_code(gpu, code), [Launch((0, 0), seed, buffer_bytes=4096, limit=100_000, shown=128)])[0]


class Values(unittest.TestCase):
    def test_scalar_and_vector_integers_are_real(self):
        cases = [(x, text, function) for x in ("%a", "%x") for text, function in INTEGERS]
        body = ["%spread = mul i32 %lane, 123456789", "%x = xor i32 %spread, %a"]
        for number, (x, text, _) in enumerate(cases):
            body += [
                text.format(n=number, x=x),
                f"%to{number} = getelementptr [128 x i32], ptr addrspace(1) %own, i32 {number}",
            ]
            body += [f"store i32 %r{number}, ptr addrspace(1) %to{number}"]
        source = random.Random(0)
        pairs = [(0, 1), (WORD - 1, WORD - 1), (WORD // 2, 3)]
        pairs += [(source.getrandbits(32), source.getrandbits(bits) | 1) for bits in (4, 16, 31, 32)]
        launches = [Launch(pair, shown=128 * len(cases)) for pair in pairs]
        for gpu in GPUS:
            for (a, b), result in zip(pairs, execute(build(gpu, "\n".join(body)), launches), strict=True):
                for number, (x, text, function) in enumerate(cases):
                    inputs = [a if x == "%a" else lane * 123456789 % WORD ^ a for lane in range(128)]
                    expected = [function(value, b) % WORD for value in inputs]
                    self.assertEqual(result.words[128 * number :][:128], expected, (gpu, x, text, a, b))

    def test_lanes_leave_a_loop_one_by_one(self):
        expected, total = [], 5
        for trip in range(127):
            total = total * 3 % WORD ^ trip
            expected.append(total)
        for gpu in GPUS:
            (result,) = execute(build(gpu, DIVERGENT_LOOP), [Launch((5, 0), shown=128)])
            self.assertEqual(result.words, expected[:1] + expected, gpu)

    def test_only_a_race_depends_on_the_order_of_waves(self):
        for gpu, barrier in (("gfx942", "s_barrier"), ("gfx1201", "s_barrier_signal -1; s_barrier_wait -1")):
            code = "ds_write_b32 v20, v20; s_waitcnt lgkmcnt(0); {}; ds_read_b32 v22, v21; s_waitcnt lgkmcnt(0);"
            code += "global_store_dword v20, v22, s[20:21]"
            launches = [Launch((0, 0), seed, shown=128) for seed in range(8)]
            for result in execute(with_code(gpu, code.format(barrier)), launches):
                self.assertEqual(result.words, [4 * lane ^ 256 for lane in range(128)])
            racing = execute(with_code(gpu, code.format("s_nop 0")), launches)
            self.assertGreater(len({result.contents for result in racing}), 1)

    def test_a_copy_fills_lds(self):
        tensor = "s_mov_b32 s24, 1; s_mov_b32 s25, 0; s_mov_b64 s[26:27], s[20:21]; s_mov_b32 s28, 0x20000;"
        tensor += "s_mov_b32 s29, 128 << 16; s_mov_b32 s30, 1 << 16; s_mov_b32 s31, 128 << 16; s_mov_b32 s32, 1;"
        tensor += "s_mov_b32 s33, 128; s_mov_b64 s[34:35], 0; tensor_load_to_lds s[24:27], s[28:35]"
        row = "v_readfirstlane_b32 s22, v20; s_mov_b32 m0, s22; global_load_lds_dword v20, s[20:21]"
        copies = [
            ("gfx942", row, "s_waitcnt vmcnt(0)"),
            ("gfx1250", "global_load_async_to_lds_b32 v20, v20, s[20:21]", "s_wait_asynccnt 0"),
            ("gfx1250", tensor, "s_wait_tensorcnt 0"),
        ]
        for gpu, copy, wait in copies:
            waits = "s_waitcnt lgkmcnt(0)" if gpu == "gfx942" else "s_wait_dscnt 0"
            rest = f"ds_read_b32 v22, v20; {waits}; global_store_dword v20, v22, s[20:21] offset:1024"
            launches = [Launch((0, 0), shown=384)]
            with self.subTest(copy):
                (right,) = execute(with_code(gpu, f"{copy}; {wait}; {rest}"), launches)
                self.assertEqual((right.trap, right.races, right.words[256:]), ("", [], right.words[:128]))
                (early,) = execute(with_code(gpu, f"{copy}; {rest}"), launches)
                self.assertEqual(early.races, list(range(0, 512, 4)))


class Banks(unittest.TestCase):
    def test_a_product_may_straddle_two_banks(self):
        def product(first):
            code = ["s_set_vgpr_msb 0x40", "v_mov_b32 v0, 7", "v_mov_b32 v1, 7", "s_set_vgpr_msb 0"]
            code += [f"v_mov_b32 v{number}, 7" for number in (*range(30, 48), *range(250, 256))]
            code += [f"v_wmma_f32_16x16x32_f16 v[40:47], v[30:37], v[30:37], v[{first}:{first + 7}]"]
            code += ["global_store_b32 v20, v47, s[20:21]"]
            return re.sub(r"(next_free_vgpr) \d+", r"\1 300", with_code("gfx1250", ";".join(code)))

        reference = Reference(product(40), [Launch((0, 0))])
        self.assertIsNone(reference.objection(product(250)))
        self.assertEqual(reference.compare(product(252))[0], Verdict.DIFFERENT)


class Traps(unittest.TestCase):
    def test_an_access_traps_just_past_its_bounds(self):
        accesses = [
            ("global_load_dword v22, v20, s[20:21] offset:{}", 4096 - 512),
            ("global_store_dword v20, v20, s[20:21] offset:{}", 4096 - 512),
            ("s_load_dword s22, s[20:21], {}", 4092),
            ("ds_read_b32 v22, v20 offset:{}", 2048 - 512),
            ("ds_write_b32 v20, v20 offset:{}", 2048 - 512),
        ]
        for gpu in ("gfx90a", "gfx1100", "gfx1250"):
            for code, last in accesses:
                with self.subTest(code, gpu=gpu):
                    self.assertEqual(run(gpu, code.format(last)).trap, "")
                    self.assertIn("is out of bounds", run(gpu, code.format(last + 4)).trap)

    def test_an_inactive_lane_accesses_nothing(self):
        self.assertEqual(run("gfx942", "s_mov_b64 exec, 0; ds_read_b32 v22, v20 offset:9000").trap, "")

    def test_a_register_lands_only_with_its_wait(self):
        loads = "global_load_dword v22, v20, s[20:21]; global_load_dword v23, v21, s[20:21]"
        reads = "ds_read_b32 v22, v20; ds_read_b32 v23, v21"
        # Scalar loads return in any order.
        scalars = "s_load_dword s22, s[20:21], 0; s_load_dword s23, s[20:21], 4"
        cases = [
            ("gfx942", loads, "s_waitcnt vmcnt({})", 1, "v22"),
            ("gfx1100", reads, "s_waitcnt lgkmcnt({})", 1, "v22"),
            ("gfx942", scalars, "s_waitcnt lgkmcnt({})", 0, "s22"),
            ("gfx1201", loads, "s_wait_loadcnt {}", 1, "v22"),
            ("gfx1250", reads, "s_wait_dscnt {}", 1, "v22"),
            ("gfx1250", scalars, "s_wait_kmcnt {}", 0, "s22"),
        ]
        for gpu, code, wait, count, register in cases:
            for use in (f"v_mov_b32 v24, {register}", f"{register[0]}_mov_b32 {register}, 0"):
                with self.subTest(wait, gpu=gpu, use=use):
                    self.assertEqual(run(gpu, f"{code}; {wait.format(count)}; {use}").unlanded, "")
                    self.assertIn("has not landed", run(gpu, f"{code}; {wait.format(count + 1)}; {use}").unlanded)

    def test_other_faults_stop_the_kernel(self):
        faults = {
            "s_trap 2": "stops the kernel",
            "s_branch -1": "is past the limit",
            "s_setpc_b64 s[20:21]": "leaves the code",
            "v_mov_b32 v200, 0": "a register that the kernel does not have",
            "scratch_store_dword v20, v20, off": "is out of bounds",
        }
        for code, reason in faults.items():
            with self.subTest(code):
                self.assertIn(reason, run("gfx942", code).trap)

    def test_what_it_does_not_know_is_refused_by_name(self):
        for code, name in (("v_cubeid_f32 v22, v20, v20, v20", "v_cubeid_f32"), ("ds_write_b32 v20, v20 gds", "gds")):
            with self.subTest(code), self.assertRaisesRegex(CannotExecute, f"does not know '{name}"):
                run("gfx1100", code)


class WrongBuilds(unittest.TestCase):
    def test_each_kind_of_difference_is_named(self):
        code = "global_load_dword v22, v20, s[20:21]; s_waitcnt vmcnt(0); v_add_f32 v23, v22, v20;"
        code += "global_store_dword v20, v23, s[20:21] offset:1024; global_store_dword v20, v22, s[20:21] offset:1024"
        first, second = code.split(";")[-2:]
        reference = Reference(with_code("gfx942", code), [Launch((0, 0))])
        edits = [
            ("v23, v22, v20", "v23, v20, v22", Verdict.SAME, ""),
            ("v23, v22, v20", "v23, v22, v21", Verdict.DIFFERENT, "stored values"),
            ("v_add_f32", "v_mul_f32", Verdict.DIFFERENT, "stored values"),
            (f"{first};{second}", f"{second};{first}", Verdict.DIFFERENT, "contents"),
            ("offset:1024", "offset:2048", Verdict.DIFFERENT, "stored addresses"),
            ("s_waitcnt", "ds_read_b32 v24, v20; s_waitcnt", Verdict.DIFFERENT, "read addresses"),
            ("vmcnt(0)", "vmcnt(1)", Verdict.TRAPS, "has not landed"),
            ("offset:1024", "offset:-4", Verdict.TRAPS, "out of bounds"),
            ("v_add_f32", "v_mul_legacy_f32", Verdict.CANNOT_RUN, "v_mul_legacy_f32"),
        ]
        for old, new, expected, reason in edits:
            with self.subTest(new):
                verdict, said = reference.compare(with_code("gfx942", code.replace(old, new)))
                self.assertEqual(verdict, expected, said)
                self.assertIn(reason, said)

    def test_an_access_that_passes_half_a_barrier_is_caught(self):
        steps = ["ds_store_b32 v20, v20; s_wait_dscnt 0", "s_barrier_signal -1", "s_barrier_wait -1"]
        steps += ["ds_load_b32 v22, v21; s_wait_dscnt 0", "global_store_b32 v20, v22, s[20:21]"]
        reference = Reference(with_code("gfx1201", ";".join(steps)), [Launch((0, 0), seed) for seed in range(8)])
        for order in ((1, 0, 2, 3, 4), (0, 1, 3, 2, 4)):
            moved = with_code("gfx1201", ";".join(steps[step] for step in order))
            self.assertEqual(reference.compare(moved, keeps_waits=False)[0], Verdict.DIFFERENT, order)

    def test_a_wait_after_the_signal_is_too_late_for_other_waves(self):
        code = "ds_store_b32 v20, v20; {}; s_barrier_wait -1; ds_load_b32 v22, v21"
        launches = [Launch((0, 0), seed) for seed in range(8)]
        reference = Reference(with_code("gfx1201", code.format("s_wait_dscnt 0; s_barrier_signal -1")), launches)
        self.assertFalse(any(run.races for _, run in reference.runs))
        late = with_code("gfx1201", code.format("s_barrier_signal -1; s_wait_dscnt 0"))
        self.assertTrue(all(run.races for run in execute(late, launches)))
        self.assertEqual(reference.compare(late)[0], Verdict.TRAPS)

    def test_faults_planted_in_compiled_kernels_are_caught(self):
        faults = {
            "a lost product": (r"^\tv_(mfma|wmma).*", "", Verdict.DIFFERENT),
            "lost waits": (r"^\ts_wait(cnt|_kmcnt).*", "", Verdict.TRAPS),
            "one trip more": (
                "s_cmp_(lt|ge)_i32",
                lambda old: old[0].replace("lt", "le").replace("ge", "gt"),
                Verdict.DIFFERENT,
            ),
        }

        def plant(seed):
            kernel = RandomKernel(seed)
            text = kernel.compile_stock().stdout
            reference = kernel.reference(text)
            return [reference.compare(re.sub(old, new, text, flags=re.M))[0] for old, new, _ in faults.values()]

        for gpu, verdicts in zip(GPUS, in_parallel(plant, range(6, 12)), strict=True):
            self.assertEqual(verdicts, [verdict for *_, verdict in faults.values()], gpu)


if __name__ == "__main__":
    unittest.main()
