"""The files that release 0.1.0's own programs wrote still open whole, and still do their job."""

import json
import re
import shutil
import unittest

from manual import BUILD, GEMM, STORED, Case, loop_cycles, report, run, write_trace

MODELLED = ["--arch=gfx950", "--backend=model"]


def stored(name):
    return json.loads((STORED / name).read_text())


class Stored(Case):
    def setUp(self):
        super().setUp()
        shutil.copy(STORED / "store.db", self.store)

    def assert_contains(self, new, old, path=""):
        """Later releases may add fields."""
        if isinstance(old, dict):
            for key, value in old.items():
                self.assertIn(key, new, path)
                self.assert_contains(new[key], value, f"{path}.{key}")
        elif isinstance(old, list):
            for index, pair in enumerate(zip(new, old, strict=True)):
                self.assert_contains(*pair, f"{path}[{index}]")
        else:
            self.assertEqual(new, old, path)

    def test_the_store_and_its_dumps_lose_nothing(self):
        self.assert_contains(json.loads(self.tune("dump")), stored("dump.json"))
        for name in ("dump.json", "dump.msgpack"):
            self.tune("load", f"--store={name}.db", STORED / name)
            self.assertEqual(self.tune("dump", f"--store={name}.db"), self.tune("dump"))

    def test_its_runs_compare_as_they_did(self):
        self.assertRegex(self.tune("runs"), r"(?s)modelled.*monday.*tuesday|tuesday.*monday.*modelled")
        compared = self.tune("compare", "monday", "tuesday", "--json", status=2)
        self.assert_contains(json.loads(compared), stored("comparison.json"))

    def test_it_has_the_same_winners(self):
        self.assert_contains(json.loads(self.tune("export"))["kernels"], stored("tuned.json")["kernels"])

    def test_a_new_run_joins_it_and_compares_with_an_old_one(self):
        self.plug_in()
        self.tune("run", "kernels", "--name=today", "--match=none", "--rounds=12", *self.script({"max-ilp": "speed=2"}))
        rows = json.loads(self.tune("compare", "tuesday", "today", "--json"))["rows"]
        (best,) = (row for row in rows if row["track"] == "best" and row["basis"] == "measured")
        self.assertAlmostEqual(best["change_percent"], -40, delta=1)

    def test_the_tuned_file_speeds_up_its_kernel(self):
        stock = loop_cycles(self.build(GEMM, "gfx950", tuned=None))
        for launcher in (None, ["--opt-in"]):
            with self.subTest(launcher=launcher):
                built = self.build(GEMM, "gfx950", launcher=launcher, tuned=STORED / "tuned.json")
                self.assertLess(loop_cycles(built), stock / 1.2)

    def test_the_job_replays(self):
        self.plug_in()
        self.assertRegex(self.tune("replay", STORED / "job.json"), r"max-ilp: .* speed-up 1\.(49|50).*, faster")

    def test_the_drafted_launch_file_fits_its_kernel(self):
        for path in (GEMM, STORED / "gemm.yaml"):
            shutil.copy(path, self.directory)
        command = ["gemm.hip", f"-I{GEMM.parent}", *MODELLED, "--candidate=stock", "--match=none"]
        self.assertEqual(self.standings(*command)["name"], "gemm")
        launch = self.directory / "gemm.yaml"
        launch.write_text(launch.read_text().replace("{name: K, type: u32", "{name: K, type: u64"))
        self.refuses(r"gemm\.yaml", "run", *command)

    def test_the_fitted_model_still_fits_its_trace(self):
        trace = ["--mcpu=gfx942", f"--measured={write_trace(self.directory)}"]
        before, after = (
            report(*trace, *model, text="")["kernels"][0]["loops"][0]["measured"]["clock_error"]
            for model in ([], [f"--model={STORED}/model.json"])
        )
        self.assertGreater(abs(before), 0.2)
        self.assertLess(abs(after), 0.02)

    def test_the_regions_replay(self):
        for name in ("pre-ra.json", "post-ra.json"):
            printed = run(BUILD / "bin/coexec-replay", "--effort=fast", "--trace", STORED / name).stdout
            order = re.findall(r"(?m)^ +#(\d+) (\w+)$", printed)
            expected = [(index, node["opcode"]) for index, node in enumerate(stored(name)["code"]) if node["opcode"]]
            self.assertEqual(sorted((int(index), opcode) for index, opcode in order), expected)


if __name__ == "__main__":
    unittest.main()
