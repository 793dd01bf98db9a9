"""coexec-measure's comparison and timing, without Triton."""

import json
import random
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from toolchain import BUILD

PROGRAM = BUILD / "bin/coexec-measure"
CODES = {"f16": "e", "f32": "f", "f64": "d"}


class Helper(unittest.TestCase):
    def run_on(self, *words, files):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        paths = [folder / str(number) for number in range(len(files))]
        for path, contents in zip(paths, files, strict=True):
            path.write_bytes(contents)
        return subprocess.run([PROGRAM, *words, *paths], capture_output=True, text=True)

    def agrees(self, kind, reference, changes):
        actual = [changes.get(index, value) for index, value in enumerate(reference)]
        files = [struct.pack(f"{len(values)}{CODES[kind]}", *values) for values in (actual, reference)]
        return json.loads(self.run_on("compare", kind, files=files).stdout)

    def test_each_type_has_its_own_tolerance(self):
        for kind, step in ("f16", 2**-10), ("f32", 2**-15), ("f64", 2**-44):
            with self.subTest(kind):
                self.assertTrue(self.agrees(kind, [1] * 3000, {2999: 1 + 3 * step}))
                self.assertFalse(self.agrees(kind, [1] * 3000, {2999: 1 + 5 * step}))

    def test_a_sum_that_cancels_may_keep_the_error_of_its_neighbours(self):
        self.assertTrue(self.agrees("f32", [1e-7, *[-100] * 9], {0: -1e-4}))
        self.assertFalse(self.agrees("f32", [1e-7] * 10, {0: -1e-4}))

    def test_outliers_and_poison_widen_nothing(self):
        for others in ([3e38], [float("nan")] * 99, [float("inf")] * 99):
            self.assertFalse(self.agrees("f32", [1, 1, 1, *others], {0: 1.01}))

    def test_nan_matches_only_nan(self):
        self.assertFalse(self.agrees("f16", [1, 2], {0: float("nan")}))
        self.assertTrue(self.agrees("f16", [float("nan"), 2], {0: -float("nan")}))

    def test_eight_bit_floats_may_be_a_step_apart(self):
        for kind in ("e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz"):
            for other, expected in (0x41, "true\n"), (0x44, "false\n"):
                self.assertEqual(self.run_on("compare", kind, files=[bytes([other]), b"\x40"]).stdout, expected, kind)

    def test_bytes_after_the_last_float_must_be_equal(self):
        for tail, expected in (b"ab", "true\n"), (b"ac", "false\n"):
            files = [struct.pack("f", 1 + 2**-20) + tail, struct.pack("f", 1) + b"ab"]
            self.assertEqual(self.run_on("compare", "f32", files=files).stdout, expected)

    def test_copies_into_lds_and_prefetches_only_read(self):
        """Triton makes these of a tensor that is too large for buffer instructions, such as a paged cache."""
        for call in [
            "global.load.lds(ptr addrspace(1) %cache, ptr addrspace(3) null, i32 16, i32 0, i32 0)",
            "global.load.async.lds(ptr addrspace(1) %cache, ptr addrspace(3) null, i32 16, i32 0, i32 0)",
            "global.prefetch(ptr addrspace(1) %cache, i32 0)",
        ]:
            ir = f"define amdgpu_kernel void @k(ptr addrspace(1) %cache) {{ call void @llvm.amdgcn.{call} ret void }}"
            ir += f"\ndeclare void @llvm.amdgcn.{re.sub(r' (%cache|null|[0-9]+)', '', call)}"
            (use,) = json.loads(self.run_on("effects", files=[ir.encode()]).stdout)["parameters"]
            self.assertEqual((use["is_read"], use["is_written"]), (True, False), call)

    def test_bad_input(self):
        for words, files, message in [
            (["compare", "f16"], [b"ab", b"abcd"], "equally many floats"),
            (["compare", "i8"], [b"a", b"b"], "equally many floats"),
            (["effects"], [b"nonsense"], "the IR cannot be read"),
            (["effects"], [b""], "exactly one kernel"),
            ([], [], "starts this program"),
        ]:
            result = self.run_on(*words, files=files)
            self.assertEqual(result.returncode, 1)
            self.assertIn(message, result.stderr)

    def time(self, microseconds):
        """Returns the verdict, and the builds that were timed with cold caches."""
        noise, order, pipe = random.Random(1), [], subprocess.PIPE
        with subprocess.Popen([PROGRAM, "time", "gfx942"], stdin=pipe, stdout=pipe, text=True, bufsize=1) as child:
            while not (line := child.stdout.readline()).startswith("{"):
                build, _, flushed = map(int, line.split())
                order += [build] if flushed == 512 << 20 else []
                print(microseconds[build] * noise.gauss(1, 0.002), file=child.stdin)
        return json.loads(line), order

    def test_the_rounds_are_the_tuners(self):
        verdict, order = self.time([100, 100, 90])
        self.assertEqual((verdict["verdict"], verdict["method"]), ("faster", "latency, cold, 48 rounds"))
        self.assertEqual(len({tuple(order[at : at + 3]) for at in range(0, 3 * 48, 3)}), 6)
        self.assertEqual(self.time([100, 88, 90])[0]["verdict"], "no difference")
        self.assertEqual(len(self.time([1e5] * 3)[1]), 3 * 12)


if __name__ == "__main__":
    unittest.main()
