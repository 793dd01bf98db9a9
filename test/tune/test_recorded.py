"""The tuner on a recording of a real HIP program, whose kernels the double executes."""

import json
import os
import re
import shlex
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from hip_programs import CLANG, COMPILE_FLAGS, LINK_FLAGS
from toolchain import BUILD, SANITIZER
from tuning import HERE, PLUGIN, TUNE, Case

FLAGS = [*COMPILE_FLAGS, "--offload-arch=gfx942"]
SOURCES = ["program.hip", "library.hip"]
RUN = ["run", "build", "coexec-recording", "--rounds=12"]
# Patches of kernels.h's code: another s_nop, and another factor.
HARMLESS = r"s/\x0d\x00\x80\xbf/\x0e\x00\x80\xbf/g;"
WRONG = r"s/\xdb\x0f\x49\x40/\xdc\x0f\x49\x40/g;"
# A judge for which every candidate loses under the larger of the recorded sizes of LDS.
JUDGE = r"""#!/bin/sh
for word; do case $word in -coexec-tuned=*) grep -q '"40960"' "${word#*=}" && cost=slower ;; esac; done
LLC "$@" | sed "s/\"cost\": *\"[^\"]*\"/\"cost\":\"$cost\"/g"
"""


def output_of(*command, cwd):
    environment = os.environ | SANITIZER | {"HIP_DOUBLE": "devices=gfx942"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def name_of(symbol):
    length, rest = re.match(r"_ZL?(\d+)(.*)", symbol).groups()
    return rest[: int(length)]


class Recorded(Case):
    @classmethod
    def setUpClass(cls):
        cls.original = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "project"
        shutil.copytree(HERE / "recorded", cls.original)
        output_of(CLANG, *FLAGS, *SOURCES, *LINK_FLAGS, "-oprogram", cwd=cls.original)
        cls.checksums = output_of(TUNE, "record", "--", "./program", cwd=cls.original).stdout

    def setUp(self):
        super().setUp()
        shutil.copytree(self.original, self.directory, dirs_exist_ok=True)
        self.recording = self.directory / "coexec-recording"
        self.write_database("program.hip")
        self.plug_in("gfx942", "")

    def plug_in(self, devices, conditions=""):
        super().plug_in(devices, f"microseconds=50000 {conditions}")

    def record_again(self, *arguments):
        output_of(TUNE, "record", "--overwrite", *arguments, cwd=self.directory)

    def write_database(self, *sources):
        (self.directory / "build").mkdir(exist_ok=True)
        entries = [
            {"directory": str(self.directory), "file": name, "arguments": [str(self.compiler), *FLAGS, "-c", name]}
            for name in sources
        ]
        (self.directory / "build/compile_commands.json").write_text(json.dumps(entries))

    def edit(self, old, new, to="program.hip"):
        text = (self.original / "program.hip").read_text()
        self.assertIn(old, text)
        (self.directory / to).write_text(text.replace(old, new))

    def plant(self, strategy, patch, script="speed=2"):
        self.compiler.with_suffix(f".{strategy}.patch").write_text(patch)
        return self.script({strategy: script})

    def install_judge(self):
        (self.directory / "bin").mkdir()
        self.program = shutil.copy(TUNE, self.directory / "bin")
        shutil.copy(TUNE.with_name("coexec-tune-worker"), self.directory / "bin")
        judge = self.directory / "bin/coexec-llc"
        judge.write_text(JUDGE.replace("LLC", shlex.quote(str(BUILD / "bin/coexec-llc"))))
        judge.chmod(0o755)

    def kernels(self, *arguments, status=0):
        """By name, in the order of the report, and each with its candidates by name."""
        return {
            name_of(kernel["name"]): kernel | {"candidates": {found["name"]: found for found in kernel["candidates"]}}
            for kernel in json.loads(self.tune(*RUN, "--json", *arguments, status=status))["kernels"]
        }

    def exported(self):
        self.tune("export", "tuned.json")
        entries = json.loads((self.directory / "tuned.json").read_text())["kernels"]
        return {name_of(entry["name"]): entry["attributes"] for entry in entries}

    def test_from_the_recording_to_a_rebuild(self):
        flags = self.plant("coexec", HARMLESS, "speed=1.25") + self.plant("max-ilp", WRONG, "speed=9")
        found = self.kernels(*flags)
        self.assertIn("may be a library's: foreign", self.errors)
        launches = [(name, kernel["launches"]) for name, kernel in found.items()]
        self.assertEqual(launches, [("batched", 6), ("aliased", 3), ("racing", 2), ("advance", 1)])
        for name, kernel in found.items():
            self.assertEqual((kernel["basis"], kernel["winner"]), ("measured", "coexec"), name)
            self.assertAlmostEqual(kernel["share"], kernel["launches"] / 12)
            self.assertAlmostEqual(kernel["candidates"]["coexec"]["measured_gain"], 1.25, 4)
            self.assertEqual(kernel["candidates"]["max-ilp"]["outcome"], "wrong-output", name)
        wrong = {name: kernel["candidates"]["max-ilp"]["detail"] for name, kernel in found.items()}
        self.assertIn("bytes 0 to 2047 of the buffer of argument 2", wrong["aliased"])
        self.assertIn("through a pointer in memory", wrong["batched"])
        self.assertEqual([name for name, detail in wrong.items() if "atomics" in detail], ["racing"])
        sizes = {timing["size"]: timing["launches"] for timing in found["batched"]["candidates"]["coexec"]["timings"]}
        self.assertEqual(sizes, {"grid 2, block 64, lds 1024": 5, "grid 1, block 64, lds 40960": 1})

        self.log.unlink()
        self.recording.rename(self.directory / "moved")
        table = self.tune("run", "build", "moved", "--rounds=12", "--require-cached", *flags)
        self.assertRegex(table, r"(?s)batched.*50\.0%.*advance.*take 600\.000 ms with stock, and 480\.000 ms")
        self.assertFalse(self.log.exists())

        launch = {"amdgpu-sched-strategy": "coexec", "coexec-block-size": "64", "coexec-dynamic-lds": "0"}
        expected = dict.fromkeys(found, launch)
        expected["batched"] = launch | {"coexec-dynamic-lds": "1024", "coexec-trips": "2-4"}
        self.assertEqual(self.exported(), expected)
        build = [BUILD / "bin/coexec-cc", "-coexec-tuned=tuned.json", CLANG, *FLAGS, *SOURCES, *LINK_FLAGS, "-otuned"]
        self.assertNotIn("warning", output_of(*build, cwd=self.directory).stderr)
        self.assertEqual(output_of("./tuned", cwd=self.directory).stdout, self.checksums)

    def test_results_that_vary_are_named_and_the_rest_are_compared(self):
        self.plug_in("gfx942", "order=random")
        flags = ["--kernel=racing", *self.plant("coexec", HARMLESS), *self.plant("max-ilp", WRONG, "speed=9")]
        (kernel,) = self.kernels(*flags).values()
        self.assertEqual((kernel["winner"], kernel["candidates"]["max-ilp"]["outcome"]), ("coexec", "wrong-output"))
        said = "not compared, since stock's own results vary: the buffer of argument 4"
        self.assertEqual(kernel["candidates"]["coexec"]["timings"][0]["uncompared"], said)
        self.assertIn(said, self.tune(*RUN, *flags))
        self.exported()
        self.assertIn(said, self.errors)

    def test_memory_moves_only_if_it_holds_no_pointer(self):
        self.plug_in("gfx942", "addresses=ignored")
        found = self.kernels(*self.plant("max-ilp", WRONG), status=1)
        self.assertRegex(self.errors, "batched: stock .* not-run: its memory holds pointers")
        for name in ("aliased", "advance"):
            self.assertEqual([each["outcome"] for each in found[name]["candidates"].values()], ["ok", "wrong-output"])

    def test_another_worker_may_get_the_addresses(self):
        (self.directory / "once").touch()
        self.plug_in("gfx942", "unlucky=once")
        kernel = self.kernels("--kernel=batched", "--candidate=stock")["batched"]
        self.assertEqual(kernel["candidates"]["stock"]["outcome"], "ok")
        self.assertFalse((self.directory / "once").exists())

    def test_a_full_gpu_is_restored_from_the_recording(self):
        """Only the buffers fit, and without its recorded cursor the kernel would fault."""
        self.plug_in("gfx942", "malloc=refused")
        kernel = self.kernels("--kernel=advance", "--cold=false", *self.plant("coexec", HARMLESS))["advance"]
        self.assertEqual((kernel["basis"], kernel["winner"]), ("measured", "coexec"))

    def test_a_path_need_not_be_utf_8(self):
        name = os.fsdecode(b"caf\xe9")
        self.recording.rename(self.directory / name)
        self.tune("run", "build", name, "--rounds=12", "--kernel=aliased", "--candidate=stock", "--save-jobs=jobs")
        self.assertIn("stock: 50000.0", self.tune("replay", *self.directory.glob("jobs/*")))

    def test_a_stray_write_is_caught(self):
        self.edit("Cursor[threadIdx.x] += 1", "Cursor[threadIdx.x + 2] += 1")
        cause = "guard-zone: .*it wrote byte 256 of the buffer of argument 3, which has 256"
        self.refuses(cause, *RUN, "--kernel=advance", "--candidate=stock")

    def test_a_launch_that_changes_nothing_is_named(self):
        self.edit("const float *Seen) {", "const float *Seen) { if (In) return;")
        self.assertIn("stock changes no memory", self.tune(*RUN, "--kernel=aliased", "--candidate=stock"))

    def test_a_launch_without_its_memory_is_modelled(self):
        self.record_again("--limit=1", "--", "./program", "1100")
        found = self.kernels("--kernel=aliased", "--kernel=batched", "--candidate=stock")
        self.assertIn("'aliased' at grid 1, block 64 is only modelled", self.errors)
        self.assertEqual([found[name]["basis"] for name in ("aliased", "batched")], ["modelled", "measured"])
        self.assertEqual(self.exported()["aliased"]["coexec-block-size"], "64")

    def test_without_its_gpu_the_model_takes_the_launches(self):
        self.plug_in("gfx950")
        found = self.kernels("--candidate=max-ilp")
        self.assertIn("from a gfx942, so it is only modelled; --arch=gfx950", self.errors)
        self.assertEqual({(kernel["basis"], kernel["gpu"]) for kernel in found.values()}, {("modelled", "gfx942")})
        shares = [kernel["share"] for kernel in found.values()]
        self.assertEqual(shares, sorted(shares, reverse=True))
        self.assertAlmostEqual(sum(shares), 1)
        self.assertEqual(self.exported()["batched"]["coexec-dynamic-lds"], "1024")
        self.refuses("the recording is from a gfx942, but the GPU is a gfx950", *RUN, "--backend=hip")
        (kernel,) = self.kernels("--arch=gfx950", "--kernel=aliased", "--candidate=stock").values()
        self.assertEqual((kernel["basis"], kernel["gpu"]), ("measured", "gfx950"))
        self.assertIn("may launch otherwise on gfx950", self.errors)

    def test_a_loss_in_one_shape_is_an_objection(self):
        self.install_judge()
        found = self.kernels("--backend=model", f"--plugin={PLUGIN}", *self.plant("max-ilp", HARMLESS))
        objections = {name: kernel["candidates"]["max-ilp"]["objection"] for name, kernel in found.items()}
        self.assertEqual(objections.pop("batched"), "with 64 work-items and 40960 bytes of dynamic LDS: slower")
        self.assertNotIn("slower", str(objections))

    def test_a_timing_overrules_the_model_only_if_each_shape_has_one(self):
        self.install_judge()
        flags = ["--kernel=batched", f"--plugin={PLUGIN}", *self.plant("max-ilp", HARMLESS)]
        self.assertEqual(self.kernels(*flags)["batched"]["winner"], "max-ilp")
        self.record_again("--", "./program", "0", "cooperative")
        kernel = self.kernels(*flags)["batched"]
        self.assertIn("lds 40960 is only modelled", self.errors)
        self.assertEqual((kernel["basis"], kernel["winner"]), ("measured", "stock"))
        self.assertIn("40960 bytes of dynamic LDS: slower", kernel["candidates"]["max-ilp"]["note"])

    def test_a_timing_overrules_the_model_only_after_a_whole_check(self):
        self.install_judge()
        self.edit("unsigned Steps) {", "unsigned Steps) { static __device__ unsigned New; Steps += New++ >> 20;")
        kernel = self.kernels("--kernel=batched", f"--plugin={PLUGIN}", *self.plant("max-ilp", HARMLESS))["batched"]
        self.assertEqual((kernel["basis"], kernel["winner"]), ("measured", "stock"))
        self.assertAlmostEqual(kernel["candidates"]["max-ilp"]["measured_gain"], 2, 4)
        self.assertIn("cannot win unless it is checked in full", kernel["candidates"]["max-ilp"]["note"])

    def test_arguments_give_the_trips(self):
        self.record_other("trips.hip")
        model = ["--backend=model", "--candidate=stock"]
        self.assertEqual(next(iter(self.kernels(*model))), "member")
        trips = {name: attributes.get("coexec-trips") for name, attributes in self.exported().items()}
        expected = {"member": "100", "nested": "3-5", "branching": "7", "optional": "6-8", "empty": "1", "loaded": None}
        self.assertEqual(trips, expected)
        self.assertNotEqual(next(iter(self.kernels("--trips=9", *model))), "member")
        self.assertEqual({attributes["coexec-trips"] for attributes in self.exported().values()}, {"9"})

    def test_a_difference_behind_the_launcher_may_be_fusion(self):
        run = [*RUN, "--kernel=aliased", "--candidate=max-ilp"]
        self.plant("stock", WRONG)
        self.tune(*run)
        self.assertRegex(self.errors, "wrong-output: [^;]*$")
        refusal = '#!/bin/sh\ncase "$*" in *-fpass-plugin*) exit 1 ;; esac\n'
        self.compiler.write_text(refusal + self.compiler.read_text())
        self.tune(*run)
        self.assertRegex(self.errors, "wrong-output: .*; coexec-cc's LLVM may fuse")

    def record_other(self, source, *flags):
        output_of(CLANG, *FLAGS, *flags, source, *LINK_FLAGS, "-oother", cwd=self.directory)
        self.record_again("--", "./other")
        self.write_database(source)

    def test_static_variables_are_restored_or_named(self):
        self.record_other("variables.hip", "-fgpu-rdc")
        flags = self.plant("coexec", HARMLESS) + self.plant("max-ilp", WRONG, "speed=9")
        found = self.kernels("--kernel=stepping", "--kernel=counting", *flags)
        self.assertEqual(found["stepping"]["candidates"]["max-ilp"]["outcome"], "wrong-output")
        notes = {name: kernel["candidates"]["coexec"]["timings"][0].get("uncompared") for name, kernel in found.items()}
        said = "not in the recording, so neither set nor compared: the variable 'Visits'"
        said += "; not compared, since stock's own results vary: the buffer of argument 2"
        self.assertEqual(notes, {"stepping": None, "counting": said})
        self.exported()
        self.assertIn(said, self.errors)

        source = self.directory / "variables.hip"
        source.write_text(source.read_text().replace("Steps", "Depth"))
        self.assertIn("the variable 'Depth'", self.tune(*RUN, "--kernel=stepping", "--candidate=stock"))

    def test_a_kernel_may_have_no_parameters(self):
        self.record_other("variables.hip")
        stock = self.kernels("--kernel=bare", "--candidate=stock")["bare"]["candidates"]["stock"]
        self.assertEqual((stock["outcome"], len(stock["timings"])), ("ok", 1))

    def test_a_build_that_was_wrong_once_is_not_exported(self):
        self.record_other("variables.hip")
        flags = ["--kernel=stepping", *self.plant("max-ilp", WRONG)]
        self.assertEqual(self.kernels("--name=first", *flags)["stepping"]["winner"], "stock")
        self.record_again("--", "./other", "no steps")
        self.assertEqual(self.kernels(*flags)["stepping"]["winner"], "max-ilp")
        self.assertEqual(self.exported()["stepping"]["amdgpu-sched-strategy"], "default")
        self.assertRegex(self.errors, "max-ilp won for .* but was wrong in the run 'first/default'; keeping stock")

        self.kernels("--match=none", "--kernel=stepping", *self.plant("max-ilp", HARMLESS))
        self.assertEqual(self.exported()["stepping"]["amdgpu-sched-strategy"], "max-ilp")

    def test_kernels_are_matched_by_parameters_and_code(self):
        model = ["--backend=model", "--candidate=stock"]
        self.edit("multiply(In, Seen, 2)", "multiply(In, Seen, 3)", to="edited.hip")
        self.write_database("edited.hip", "program.hip")
        sources = {name: kernel["source"] for name, kernel in self.kernels(*model).items()}
        self.assertEqual((sources["aliased"], sources["racing"]), ("program.hip", "edited.hip"))

        self.edit("multiply(In, Seen, 2)", "multiply(In, Seen, 4)")
        self.assertEqual(set(self.kernels(*model)), {"batched", "advance", "racing"})
        self.assertIn("each have another 'aliased', and nothing tells which was recorded", self.errors)

        self.edit("unsigned *Cursor)", "unsigned *Cursor, int = 0)")
        self.write_database("program.hip")
        self.assertEqual(set(self.kernels(*model)), {"batched", "aliased", "racing"})
        self.assertIn("'advance' has other parameters than when it was recorded", self.errors)

    def test_a_request_that_does_not_fit_is_refused(self):
        self.refuses("has no kernel 'idle', only advance; aliased", *RUN, "--kernel=idle")
        self.refuses("leave out --lds", *RUN, "--lds=4")
        self.refuses("--cold=false", *RUN, "--mode=throughput")
        self.refuses("name the build folder too", "run", "coexec-recording")
        self.refuses("no kernel there fits the recording", "run", "kernels", "coexec-recording")

    def test_damage_gets_one_line_and_leaves_no_result(self):
        run = [*RUN, "--kernel=aliased", "--candidate=stock", "--quiet"]
        (piece,) = (p for p in self.recording.glob("data/*") if p.read_bytes().startswith(struct.pack("2f", 1, 2)))
        for path in (piece, self.recording / "recording.json"):
            whole = path.read_bytes()
            path.write_bytes(whole[:-100])
            self.refuses(r"\Acoexec-tune: error: cannot read the recording .*coexec-recording.: .*\n\Z", *run)
            path.write_bytes(whole)
        self.tune(*run)

    def test_jobs_and_profiles_refer_to_the_recording(self):
        flags = ["--kernel=advance", *self.plant("max-ilp", HARMLESS)]
        self.tune(*RUN, "--save-jobs=jobs", *flags)
        (job,) = self.directory.glob("jobs/advance-max-ilp-*")
        launch = json.loads(job.read_text())["launch"]
        self.assertEqual((launch["arguments"], set(launch["recording"])), ([], {"folder", "launch"}))
        self.assertRegex(self.tune("replay", job), r"max-ilp: .* speed-up 2\.000, faster")

        self.install_profiler()
        self.assertIn("25000.0 us", self.tune("profile", "build", "coexec-recording", "--rounds=12", *flags))
        self.refuses("give --kernel for one of advance; aliased", "profile", "build", "coexec-recording")

        self.record_again("--", "./program", "1")
        self.refuses("no longer has this launch", "replay", job)

    @unittest.skipIf(SANITIZER, "the sanitizer's own memory is over the limit")
    def test_a_buffer_may_be_larger_than_the_hosts_memory(self):
        self.record_again("--", "./program", "192")
        self.plug_in("gfx942", "backing=.")
        self.tune(*RUN, "--kernel=advance", "--candidate=stock", "--save-jobs=jobs")
        self.limits = ["prlimit", f"--data={96 << 20}"]
        self.assertIn("stock: 50000.0", self.tune("replay", *self.directory.glob("jobs/*")))


if __name__ == "__main__":
    unittest.main()
