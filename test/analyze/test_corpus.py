"""A corpus kernel's assembly and object give one report, whose stalls add up exactly."""

import json
import tempfile
import unittest
from pathlib import Path

from toolchain import BUILD, analyze, in_parallel, llc


def reports(path):
    gpu, source = path.parent.name, path.read_text()
    assembly = llc(gpu, [], source).stdout
    with tempfile.TemporaryDirectory() as scratch:
        code_object = Path(scratch, "kernel.o")
        llc(gpu, ["-filetype=obj", f"-o={code_object}"], source)
        from_object = analyze("--json", "--waves=1", code_object)
    return analyze("--json", "--waves=1", text=assembly), from_object, analyze("--json", text=assembly)


class Corpus(unittest.TestCase):
    def test_reports(self):
        paths = sorted(BUILD.glob("corpus/*/*.ll"))
        self.assertEqual(len(paths), 64)
        for path, (from_assembly, from_object, all_waves) in zip(paths, in_parallel(reports, paths), strict=True):
            with self.subTest(f"{path.parent.name}/{path.name}"):
                self.assertEqual(from_assembly.stderr + from_object.stderr, "")
                self.assertTrue(from_assembly.stdout == from_object.stdout)
                for result in (from_assembly, all_waves):
                    self.check_sums(json.loads(result.stdout)["kernels"][0], path)

    def check_sums(self, kernel, path):
        if path.stem not in ("softmax", "rmsnorm"):
            self.assertGreater(kernel["loops"][0]["matrix_efficiency"], 0.02)
        for loop in kernel["loops"]:
            self.assertEqual(sum(stall["cycles"] for stall in loop["stalls"]), loop["idle_cycles"])
            self.assertEqual(loop["matrix_cycles"] + loop["idle_cycles"], loop["cycles"])
            self.assertLessEqual(
                sum(item["cycles"] for item in loop["advice"]), loop["cycles"] - loop["bound"]["cycles"] + 1e-6
            )
            for stall in loop["stalls"]:
                self.assertEqual(sum(place["cycles"] for place in stall["places"]), stall["cycles"])


if __name__ == "__main__":
    unittest.main()
