"""Nightly runs of two toolchains, compared in each format."""

import csv
import io
import json
import unittest

from tuning import Case

HOSTILE = "=1+1<script>,"


class Compare(Case):
    def night(self, name, toolchain, script, status=0):
        self.plug_in(conditions="noise=0.01")
        flags = [f"--name={name}", f"--toolchain={toolchain}", "--match=none", "--commit=c0ffee"]
        self.tune("run", *self.directory.glob("kernels/*.hip"), *flags, *self.script({"coexec": script}), status=status)

    def verdicts(self, *runs, status):
        rows = json.loads(self.tune("compare", "--json", *runs, status=status))["rows"]
        return {row["track"]: row["verdict"] for row in rows if row["basis"] == "measured"}

    def test_regressions_fail(self):
        self.night("monday", "main", "speed=1.2")
        self.night("monday", "branch", "speed=1.1")
        self.night("tuesday", "main", "speed=1.205")
        same = "no difference"
        self.assertEqual(self.verdicts("main~1", "main", status=0), {"stock": same, "coexec": same, "best": same})
        worse = {"stock": same, "coexec": "regressed", "best": "regressed"}
        self.assertEqual(self.verdicts("monday/main", "branch", status=2), worse)
        self.assertEqual(self.verdicts(status=0)["best"], "improved")
        self.assertEqual(self.verdicts("main", "branch", "--threshold=20", status=0)["best"], same)
        self.assertRegex(self.tune("runs"), r"tuesday/main +20\d\d-.*clang version.*HIP \d.*c0ffee +\S")

        self.night("wednesday", "main", "speed=1.2 fault=wrong")
        self.assertEqual(self.verdicts(status=2)["coexec"], "broken")
        (self.directory / "kernels/twice.hip").write_text("#error")
        self.night("thursday", "main", "", status=1)
        self.assertEqual(set(self.verdicts("tuesday", "thursday", status=2).values()), {"broken"})
        self.refuses("no run 'friday'", "compare", "friday")

    def test_names_stay_text(self):
        self.plug_in()
        for suffix in ("hip", "yaml"):
            (self.directory / f"kernels/twice.{suffix}").rename(self.directory / f"{HOSTILE}.{suffix}")
        for night in range(3):
            self.tune("run", f"{HOSTILE}.hip", f"--name={night}{HOSTILE}", "--candidate=stock", "--match=none")
        rows = list(csv.DictReader(io.StringIO(self.tune("compare", "--csv", "--html=report.html"))))
        self.assertEqual({row["Source"] for row in rows}, {f"'{HOSTILE}.hip"})
        page = (self.directory / "report.html").read_text()
        self.assertNotIn("<script", page)
        self.assertIn("=1+1&lt;script&gt;", page)
        self.assertEqual(page.count("<circle"), 3 * len(rows))

    def test_a_source_is_matched_however_it_was_named(self):
        self.add_kernel("other")
        for path in ("kernels", self.directory / "kernels"):
            self.tune("run", path, "--arch=gfx950", "--candidate=stock")
        self.assertEqual(
            {row["verdict"] for row in json.loads(self.tune("compare", "--json"))["rows"]}, {"no difference"}
        )

    def test_runs_with_nothing_in_common(self):
        for gpu in ("gfx942", "gfx950"):
            self.tune("run", "kernels", f"--arch={gpu}", "--candidate=stock")
        self.refuses("no kernel in common", "compare")


if __name__ == "__main__":
    unittest.main()
