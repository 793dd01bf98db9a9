"""The HIP back end, from the command line to the test double, and to Debian's HIP as far as no GPU allows."""

import json
import os
import shlex
import unittest
from pathlib import Path

from tuning import LAUNCH, PLUGIN, ROOT, Case


def is_running(process):
    try:
        return ") Z " not in Path(f"/proc/{process}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


@unittest.skipIf(os.path.exists("/dev/kfd"), "this machine has a GPU")
class RealRuntime(Case):
    def test_it_loads_and_finds_no_gpu(self):
        del self.environment["COEXEC_HIP_LIBRARY"]
        self.assertRegex(self.tune("devices"), r"HIP finds no GPU \(hipError\w+\): there is no /dev/kfd")
        self.refuses("no AMD GPU to run on: HIP finds no GPU", "run", "kernels", "--backend=hip")
        self.assertEqual(self.standings("kernels", "--arch=gfx950", "--candidate=coexec")["basis"], "modelled")

    def test_another_library_is_refused(self):
        self.environment["COEXEC_HIP_LIBRARY"] = "libm.so.6"
        self.refuses("the HIP library has no hip", "run", "kernels", "--backend=hip")


class Double(Case):
    def setUp(self):
        super().setUp()
        self.plug_in()

    def test_the_fastest_wins_and_is_exported(self):
        flags = self.script({"coexec": "speed=1.1", "max-ilp": "speed=1.2", "iterative-ilp": "speed=0.9"})
        flags += self.script({"max-memory-clause": "speed=1 fault=rounding"})
        found = self.standings("kernels", *flags)
        timings = {name: candidate["timings"][0] for name, candidate in found["candidates"].items()}
        self.assertEqual((found["basis"], found["gpu"], found["winner"]), ("measured", "gfx950", "max-ilp"))
        self.assertAlmostEqual(timings["coexec"]["speedup"]["median"], 1.1, 2)
        self.assertEqual(timings["iterative-ilp"]["verdict"], "slower")
        self.assertEqual(timings["max-memory-clause"]["verdict"], "no difference")

        self.log.unlink()
        table = self.tune("run", "kernels", "--require-cached", *flags)
        self.assertRegex(table, r"(?s)^Measured on Test double.*max-ilp .* faster.*Modelled gains are off by")
        self.assertFalse(self.log.exists())
        self.refuses("require-cached", "run", "kernels", "--require-cached", "--mode=throughput", *flags)

        self.tune("run", "kernels", "--backend=model", *flags)
        (winner,) = json.loads(self.tune("export"))["kernels"]
        self.assertEqual((winner["basis"], winner["attributes"]), ("measured", {"amdgpu-sched-strategy": "max-ilp"}))

    def test_a_generic_target_is_timed_on_its_members_alone(self):
        flags = ["--arch=gfx9-4-generic", "--backend=hip", *self.script({"max-ilp": "speed=1.2"})]
        found = self.standings("kernels", *flags)
        self.assertEqual((found["basis"], found["gpu"], found["winner"]), ("measured", "gfx9-4-generic", "max-ilp"))
        self.plug_in("gfx90a")
        self.refuses("--arch is gfx9-4-generic, but the GPU is a gfx90a", "run", "kernels", *flags)

    def test_a_target_id_has_to_agree_with_the_device(self):
        flags = ["kernels", "--backend=hip", "--candidate=stock"]
        self.assertEqual(self.standings(*flags, "--arch=gfx950:xnack-")["basis"], "measured")
        self.refuses(r"the GPU is a gfx950:sramecc\+:xnack-", "run", *flags, "--arch=gfx950:xnack+")
        self.refuses("'gfx950:xnack' names no GPU", "run", *flags, "--arch=gfx950:xnack")

    def test_each_fault_has_its_outcome_and_the_run_goes_on(self):
        strategies = ["max-ilp", "max-memory-clause", "iterative-ilp", "iterative-minreg"]
        for faults in (
            {"crash": "crash", "hang": "hang", "sticky": "gpu-error", "wrong": "wrong-output"},
            {"overrun": "guard-zone", "underrun": "guard-zone", "scribble": "wrong-output", "compile": "compile-error"},
        ):
            scripts = {s: f"fault={f}" + " speed=9" * (f != "compile") for s, f in zip(strategies, faults, strict=True)}
            flags = self.script(scripts | {"iterative-maxocc": "speed=1.1"})
            found = self.standings("kernels", "--timeout=2", "--budget=9", "--match=none", *flags)
            self.assertEqual([found["candidates"][name]["outcome"] for name in strategies], list(faults.values()))
            self.assertEqual(found["winner"], "iterative-maxocc")
            self.assertEqual(self.errors.count("DISQUALIFIED"), len(faults) - ("compile" in faults))
        self.assertFalse(any(is_running(process) for process, _, _ in self.calls()))

    def test_a_broken_baseline_is_an_error(self):
        found = self.standings("kernels", *self.script({"stock": "fault=overrun", "max-ilp": ""}), status=1)
        self.assertIn("it wrote byte 400 of 'Out', which has 400", self.errors)
        self.assertEqual(found["candidates"]["max-ilp"]["timings"], [])

    def test_a_job_that_could_not_run_is_tried_again(self):
        self.plug_in(conditions="negative=1")
        self.refuses("not-run: the kernel is too short", "run", "kernels", "--candidate=stock")
        self.plug_in()
        self.tune("run", "kernels", "--candidate=stock")

    def test_the_budget_bounds_what_is_timed(self):
        flags = self.script({"max-ilp": "a", "iterative-ilp": "b", "coexec": "c"})
        candidates = self.standings("kernels", "--budget=1", *flags)["candidates"]
        self.assertEqual({name for name, found in candidates.items() if found["timings"]}, {"stock", "coexec"})

    def test_cold_samples_follow_a_flush_of_the_last_level_cache(self):
        self.tune("run", "kernels", "--rounds=12", *self.script({"max-ilp": "theirs"}))
        asked = [what for _, _, what in self.calls()]
        sampled = [launch for flush, launch in zip(asked, asked[1:], strict=False) if flush == f"flush {512 << 20}"]
        rounds = [tuple(sampled[start : start + 3]) for start in range(2 * 12, len(sampled), 3)]
        self.assertEqual(sorted(r.index("launch 100 theirs") for r in rounds), [0] * 4 + [1] * 4 + [2] * 4)
        self.assertEqual(len({process for process, _, _ in self.calls()}), 1)

    def test_no_worker_outlives_its_parent(self):
        with self.start("run", "kernels", *self.script({"max-ilp": "fault=hang"})) as parent:
            self.wait_until(lambda: self.log.exists() and "hang" in self.log.read_text())
            worker = self.calls()[-1][0]
            self.assertTrue(is_running(worker))
            parent.kill()
        self.wait_until(lambda: not is_running(worker), 10)

    def test_devices_share_the_kernels_but_never_split_one(self):
        self.plug_in("gfx942,gfx950,gfx950")
        for size in (101, 102, 103):
            self.add_kernel(f"size{size}", LAUNCH.replace("N: 100", f"N: {size}"))
        self.tune("run", "kernels", "--arch=gfx950", "--rounds=500", *self.script({"max-ilp": "speed=2"}))
        placed = {(what.split()[1], device) for _, device, what in self.calls() if what.startswith("launch")}
        self.assertEqual(len(placed), 4)
        self.assertEqual({device for _, device in placed}, {"1", "2"})
        self.assertRegex(self.tune("devices"), r"2 +Test double +gfx950:sramecc\+:xnack- +304")
        self.refuses("from 0 to 2", "run", "kernels", "--device=3")
        self.refuses("the GPU is a gfx942", "run", "kernels", "--device=0", "--arch=gfx950")

    def test_timing_needs_a_launch_file(self):
        (self.directory / "kernels/twice.yaml").unlink()
        self.refuses("has no launch file", "run", "kernels", "--backend=hip")
        self.assertEqual(self.standings("kernels", "--candidate=max-ilp")["basis"], "modelled")

    def test_jobs_replay(self):
        self.tune("run", "kernels", "--save-jobs=jobs", *self.script({"max-ilp": "speed=1.5"}))
        (job,) = self.directory.glob("jobs/twice-max-ilp-*")
        for path in (job, ROOT / "test/data/job-v1.json"):
            self.assertRegex(self.tune("replay", path), r"max-ilp: .* speed-up 1\.(49|50).*, faster")
        job.write_text(job.read_text().replace('"version":1', '"version":2'))
        self.refuses("newer release", "replay", job)

    def test_profile_collects_only_around_one_launch(self):
        self.plug_in("gfx950,gfx950", "microseconds=500")
        profiler = self.install_profiler()
        flags = self.script({"max-ilp": "speed=2"})
        self.assertIn("250.0 us", self.tune("profile", "kernels/twice.hip", "--device=1", "--rounds=12", *flags))
        self.assertIn("--selected-regions --marker-trace", profiler.with_suffix(".words").read_text())
        asked = [what for _, _, what in self.calls()]
        self.assertEqual(asked[asked.index("resume") :], ["resume", "launch 100 speed=2", "pause"])
        self.assertEqual({device for _, device, _ in self.calls()}, {"1"})

    def test_profile_says_how_to_fit_the_model(self):
        self.plug_in("gfx950")
        profiler = self.install_profiler()
        profile = ["profile", "kernels/twice.hip", "--rounds=12", "--output=it's here", *self.script({"max-ilp": ""})]
        self.assertIn("rocprofv3 --att --kernel-include-regex", self.tune(*profile))
        said = self.tune(*profile, "--profiler-flag=--att")
        self.assertIn(" --att -- ", profiler.with_suffix(".words").read_text())
        self.assertNotIn("Take a thread trace", said)
        analyse, tune = (shlex.split(line) for line in said.splitlines() if line.startswith("    coexec-"))
        self.assertEqual(analyse, ["coexec-analyze", "--mcpu=gfx950", "--measured=it's here", "--fit=model.json"])
        (self.directory / "model.json").write_text('{"version": 1, "gfx950": {"memory_latency": 400}}')
        self.tune(*tune[1:], "--candidate=max-ilp")
        flags = [f"-fpass-plugin={PLUGIN}", "-c", *said.splitlines()[-1].split()]
        self.assertIn("-coexec-model=model.json", flags)
        self.build("kernels/twice.hip", "gfx950", *flags, tuned=None)


if __name__ == "__main__":
    unittest.main()
