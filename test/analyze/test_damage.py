"""Damaged files give a report or one line of error, never a crash."""

import random
import struct
import tempfile
import unittest
from pathlib import Path

from toolchain import STRESS, analyze, in_parallel, llc

SOURCE = (Path(__file__).parent.parent / "lit/Inputs/loop.ll").read_text()


def bundled(code_object):
    name = b"hipv4-amdgcn-amd-amdhsa--gfx950"
    header = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<4Q", 1, 128, len(code_object), len(name)) + name
    return header.ljust(128, b"\0") + code_object


def damaged(intact, seed):
    generator, data = random.Random(seed), bytearray(intact)
    if generator.random() < 0.2:
        return data[: generator.randrange(len(data))]
    # Headers and tables are at the two ends.
    reach = generator.choice([128, 1024, len(data)])
    for _ in range(generator.randint(1, 4)):
        data[generator.randrange(-reach, reach)] = generator.choice([0, 255, generator.randrange(256)])
    return data


class Damage(unittest.TestCase):
    def test_no_crash(self):
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        llc("gfx950", ["-filetype=obj", f"-o={scratch / 'intact'}"], SOURCE)
        code_object = (scratch / "intact").read_bytes()
        samples = [code_object, bundled(code_object), llc("gfx950", [], SOURCE).stdout.encode()]

        def run(seed):
            (scratch / str(seed)).write_bytes(damaged(samples[seed % 3], seed))
            return analyze("--json", scratch / str(seed))

        results = in_parallel(run, range(6000 if STRESS else 450))
        for seed, result in enumerate(results):
            lines = len(result.stderr.splitlines())
            self.assertIn((result.returncode, lines), [(0, 0), (1, 1)], f"seed {seed}: {result.stderr[:1500]}")
        self.assertEqual({result.returncode for result in results}, {0, 1})

    def test_metadata_with_maps_for_keys_is_ignored(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "kernel.o")
        llc("gfx950", ["-filetype=obj", f"-o={path}"], SOURCE)
        intact = path.read_bytes()
        self.assertIn(b"\xaeamdhsa.kernels", intact)
        path.write_bytes(intact.replace(b"\xaeamdhsa.kernels", b"\x80\x01\x80\x02".ljust(15, b"\x01")))
        self.assertEqual(analyze(path).returncode, 0)


if __name__ == "__main__":
    unittest.main()
