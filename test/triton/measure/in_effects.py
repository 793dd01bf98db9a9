"""What coexec-measure reads from the IR that Triton really makes. ../test_wheels.py runs this."""

import unittest

import kernels
import triton
import triton.language as tl
from coexec_triton.measure.helper import Helper
from in_triton import PREFIX, Case


def spins(flag, out):
    while tl.load(flag, volatile=True) == 0:
        pass
    tl.store(out, 1)


def spins_at_barriers(flag, out):
    while tl.load(flag) == 0:
        tl.debug_barrier()
    tl.store(out, 1)


def locks(lock, out):
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(out, 1)


def signals(flag, out):
    tl.atomic_add(flag, 1, sem="release", scope="sys")


def prints(value, out):
    tl.device_print("value", tl.load(value))


def asserts(value, out):
    tl.device_assert(tl.load(value) > 0, "positive")


def stores_by_assembly(value, out):
    tl.inline_asm_elementwise("global_store_dword $1, $0, off", "=v,v", [out], tl.int32, False, 1)


def translates(bases, out):
    bases = bases.to(tl.pointer_type(tl.int64))
    tl.store(tl.load(bases + 1).to(tl.pointer_type(tl.int8)) + (out.to(tl.int64) - tl.load(bases)), 1)


def writes_two_tables_deep(table, out):
    inner = tl.load(table.to(tl.pointer_type(tl.int64))).to(tl.pointer_type(tl.int64))
    tl.store(tl.load(inner).to(tl.pointer_type(tl.int32)), 1)


def adds_to_null(address, out):
    null = tl.full((), 0, tl.int64).to(tl.pointer_type(tl.int32))
    tl.store(null + tl.load(address.to(tl.pointer_type(tl.int64))), 1)


def reads_two_tables_deep(table, out):
    inner = tl.load(table.to(tl.pointer_type(tl.int64))).to(tl.pointer_type(tl.int64))
    tl.store(out, tl.load(tl.load(inner).to(tl.pointer_type(tl.int32))))


def adds_floats_in_a_loop(count, out):
    for step in range(tl.load(count)):
        tl.atomic_add(out.to(tl.pointer_type(tl.float32)) + step + tl.arange(0, 256), 1.0, sem="relaxed")


def computes_by_assembly(value, out):
    tl.store(out, tl.inline_asm_elementwise("v_not_b32 $0, $1", "=v,v", [tl.load(value)], tl.int32, True, 1))


def writes_either(first, second):
    tl.store(tl.where(tl.program_id(0) == 0, first, second), 1)


@triton.jit(noinline=True)
def put(where, value):
    tl.store(where, value)


def calls(value, out):
    put(out + 1, tl.load(value))


def is_persistent(value, out):
    for tile in range(tl.program_id(0), 999, tl.num_programs(0)):
        tl.store(out + tile, tl.load(value + tile))


def adds_to_an_address(value, out):
    tl.store((out.to(tl.int64) + 4 * tl.program_id(0)).to(tl.pointer_type(tl.int32)), tl.load(value))


class Effects(Case):
    def effects(self, function, **options):
        variant = kernels.Variant(triton.jit(function), ["*i32", "*i32"], {}, options)
        return Helper(PREFIX / "bin/coexec-measure").find_effects(variant.compile("gfx942").asm["llir"])

    def test_obstacles(self):
        for function, obstacle in [
            (spins, "may wait"),
            (spins_at_barriers, "may wait"),
            (locks, "may wait"),
            (signals, "other GPUs"),
            (prints, "prints or asserts"),
            (asserts, "prints or asserts"),
            (stores_by_assembly, "inline assembly"),
            (translates, "more than one pointer"),
            (writes_two_tables_deep, "cannot be traced"),
            (adds_to_null, "cannot be traced"),
        ]:
            with self.subTest(function.__name__):
                self.assertIn(obstacle, self.effects(function, debug=function is asserts).obstacle)

    def test_what_is_read_and_written(self):
        for function, expected in [
            (reads_two_tables_deep, ["r", "w"]),
            (adds_floats_in_a_loop, ["r", "rw"]),
            (computes_by_assembly, ["r", "w"]),
            (writes_either, ["w", "w"]),
            (calls, ["r", "w"]),
            (is_persistent, ["r", "w"]),
            (adds_to_an_address, ["r", "w"]),
        ]:
            with self.subTest(function.__name__):
                found = self.effects(function)
                uses = ["r" * use.is_read + "w" * use.is_written for use in found.parameters]
                self.assertEqual((found.obstacle, uses), ("", [*expected, "", ""]))
                self.assertEqual(found.has_float_atomics, function is adds_floats_in_a_loop)


if __name__ == "__main__":
    unittest.main()
