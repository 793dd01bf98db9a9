"""--fit finds the constants that a trace was made with."""

import json
import unittest

from toolchain import analyze
from traces import Case, Row, assembly, loads, table, wait, write_csv


def stall_for(latency):
    """The clocks of a wait right behind a load that takes this many cycles."""
    return 4 * (latency - 1)


class Fit(Case):
    def fit(self, rows, *flags):
        self.model = self.directory / "model.json"
        self.found = self.report(self.trace(rows), f"--fit={self.model}", *flags)["fit"]
        return json.loads(self.model.read_text())["gfx942"]

    def test_it_recovers_two_latencies_and_changes_nothing_else(self):
        constants = self.fit(loads(memory=stall_for(420), lds=stall_for(40)))
        self.assertAlmostEqual(constants.pop("memory_latency"), 420, delta=3)
        self.assertAlmostEqual(constants.pop("lds_latency"), 40, delta=2)
        # The scheduler scores under this, so it doubles as well. HBM is slower still, and stays.
        self.assertAlmostEqual(constants.pop("cached_memory_latency"), 280, delta=3)
        self.assertEqual(constants, {})

        before, after = (self.loop(self.folder, *flags)["measured"] for flags in ([], [f"--model={self.model}"]))
        self.assertGreater(abs(before["clock_error"]), 0.4)
        self.assertLess(abs(after["clock_error"]), 0.005)
        for printed, rerun in ((self.found["error_before"], before), (self.found["error_after"], after)):
            self.assertAlmostEqual(printed["clocks"], abs(rerun["clock_error"]))
            self.assertAlmostEqual(printed["stalls"], rerun["stall_error"])

    def test_hbm_is_no_quicker_than_the_trace(self):
        constants = self.fit(loads(memory=stall_for(1000), lds=stall_for(13)))
        self.assertAlmostEqual(constants["memory_latency"], 1000, delta=10)
        self.assertEqual(constants["hbm_memory_latency"], constants["memory_latency"])

    def test_it_tells_bandwidth_from_latency(self):
        # At 6 bytes a cycle, each load of 1 KiB arrives 171 cycles after the one before.
        rows = [Row("again:"), Row("global_load_dwordx4 v[4:7], v0, s[0:1]", 40, idle=16)]
        rows += [Row("global_load_dwordx4 v[8:11], v0, s[0:1]", 40)]
        rows += [wait("s_waitcnt vmcnt(1)", 40, 4 * 208), wait("s_waitcnt vmcnt(0)", 40, 4 * 170)]
        constants = self.fit([*rows, Row("s_cbranch_scc1 again", 40), Row("s_endpgm", 4)])
        self.assertEqual(constants, {"memory_bandwidth": 6, "cached_memory_bandwidth": 9, "hbm_memory_bandwidth": 6})

    def test_a_trace_that_agrees_changes_nothing(self):
        self.assertEqual(self.fit(loads(memory=stall_for(210), lds=stall_for(13))), {})

    def test_it_starts_from_a_given_model(self):
        start = self.save("start.json", '{"version": 1, "gfx942": {"trans_cycles": 7, "lds_latency": 40}}')
        constants = self.fit(loads(memory=stall_for(210), lds=stall_for(40)), f"--model={start}")
        self.assertEqual((constants, self.found["constants"]), ({"trans_cycles": 7, "lds_latency": 40}, {}))

    def test_it_prints_the_error_before_and_after(self):
        text = self.output(self.trace(loads()), f"--fit={self.directory / 'model.json'}")
        self.assertRegex(text, r"Error in a loop's clocks: 44.6% before, 0.\d% after")
        self.assertRegex(text, r"memory_latency: 210 -> 40\d")

    def test_it_overwrites_no_input(self):
        self.trace(loads())
        code, model = self.save("k.s", assembly(loads())), self.save("start.json", '{"version": 1}')
        stats = write_csv(self.directory / f"stats_{self.folder.name}.csv", table(loads()))
        link = self.directory / "link"
        link.symlink_to(self.folder / "filenames.json")
        for path in (code, model, stats, link, self.folder / "code.json"):
            before = path.read_bytes()
            for option in ("--fit", "--html"):
                self.refuses("is an input", self.folder, code, f"--model={model}", f"{option}={path}")
            self.assertEqual(path.read_bytes(), before)

    def test_other_gpus_stay_and_an_earlier_fit_goes(self):
        others = {"version": 1, "gfx950": {"lds_latency": 40, "gain_margin": 5}, "gfx1100": {}}
        self.save("model.json", json.dumps(others | {"gfx942": {"barrier_latency": 99}}))
        constants = self.fit(loads())
        self.assertIn("memory_latency", constants)
        self.assertNotIn("barrier_latency", constants)
        self.assertEqual(json.loads(self.model.read_text()), others | {"gfx942": constants})
        self.assertEqual(self.fit(loads()), constants)
        self.save("model.json", "")
        self.assertEqual(self.fit(loads()), constants)

    def test_it_loses_nothing_else(self):
        for text, cause in (
            ('{"version": 1, "gfx942": {"trans_cycles": 7}}', "sets gfx942.trans_cycles, which --fit would drop"),
            ('{"version": 1, "gfx950": {"lds_latncy": 7}}', "adds only to a sound model file.*lds_latncy"),
            ("__global__ void k() {}", "adds only to a sound model file"),
        ):
            model = self.save("model.json", text)
            self.refuses(cause, self.trace(loads()), f"--fit={model}")
            self.assertEqual(model.read_text(), text)

    def test_a_failure_leaves_the_old_file(self):
        model = self.save("model.json", "old")
        self.refuses("no kernel", self.trace(loads()), "--kernel=other", f"--fit={model}")
        self.refuses("two outputs", self.folder, f"--fit={model}", f"--html={model}")
        self.assertEqual(model.read_text(), "old")
        self.refuses("absent/model.json", self.folder, f"--fit={self.directory / 'absent/model.json'}")
        self.assertIn("--fit needs a trace", analyze(f"--fit={model}", text="").stderr)


if __name__ == "__main__":
    unittest.main()
