"""The model back end, from sources to an ordinary build with the winners."""

import base64
import json
import re
import shutil
import subprocess
import unittest

from toolchain import BUILD, HIP_DECLARATIONS, LLVM, LLVM_MAJOR, SANITIZER, analyze
from tuning import HERE, LAUNCH, PLUGIN, ROOT, TUNE, Case

MODEL = ["--arch=gfx950", "--backend=model"]
# The IR does not allow its sums to be fused, but -ffp-contract=fast tells the back end to.
FUSED = """
typedef _Float16 H __attribute__((ext_vector_type(8)));
typedef float F __attribute__((ext_vector_type(16)));
extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void
scaled(const H *__restrict in, F *__restrict out, int n, float g) {
#pragma clang fp contract(off)
  const int t = __builtin_amdgcn_workitem_id_x();
  const H a = in[t], b = in[t + 256];
  F sum = {}, other = out[t];
  for (int k = 0; k < n; ++k) {
    sum = __builtin_amdgcn_mfma_f32_32x32x16_f16(a, b, sum, 0, 0, 0);
    other = (other * g + other) * other + g;
  }
  out[t] = sum + other;
}
"""


class Model(Case):
    def rebuild(self, source, gpu, *flags):
        """The main loop of an ordinary build with tuned.json."""
        command = [self.compiler, "-x", "hip", "-O3", "-nogpuinc", "-nogpulib", "--offload-device-only", "-orebuilt"]
        command += [f"--offload-arch={gpu}", f"-fpass-plugin={PLUGIN}", source]
        command += ["-Xclang", "-mllvm", "-Xclang", "-coexec-tuned=tuned.json"]
        if LLVM_MAJOR >= 23:  # As when it compiles for the host too.
            command += ["-foffload-lto", "-Xoffload-linker", f"--load-pass-plugin={PLUGIN}"]
        subprocess.check_output(command, cwd=self.directory, stderr=subprocess.PIPE, text=True)
        return json.loads(analyze("--json", *flags, self.directory / "rebuilt").stdout)["kernels"][0]["loops"][0]

    def slow_interlocks(self):
        """The flag for a model under which expert mode wins clearly."""
        model = self.directory / "slow.json"
        model.write_text('{"version": 1, "gfx1250": {"vector_drain": 100, "matrix_drain": 100}}')
        return f"--model={model}"

    def test_all_candidates_are_judged_under_the_launch_of_the_run(self):
        run = [ROOT / "hip-kernels/gemm.hip", *MODEL, "--candidate=coexec", "--candidate=coexec:trips=1000"]
        found = self.standings(*run)["candidates"]
        self.assertEqual(found["coexec:trips=1000"]["same_as"], "coexec")
        self.assertEqual(found["coexec:trips=1000"]["modelled_gain"], found["coexec"]["modelled_gain"])
        self.assertIsNone(found["stock"]["objection"])

        longer = self.standings(*run[:-1], "--trips=320", "--block-size=512")["candidates"]
        self.assertGreater(
            longer["stock"]["modelled"]["kernel_cycles"], 9 * found["stock"]["modelled"]["kernel_cycles"]
        )
        self.tune("export", "tuned.json")
        attributes = json.loads((self.directory / "tuned.json").read_text())["kernels"][0]["attributes"]
        self.assertEqual((attributes["coexec-trips"], attributes["coexec-block-size"]), ("320", "512"))

    def test_an_ordinary_build_gets_the_winner(self):
        source = ROOT / "hip-kernels/gated_mlp.hip"
        found = self.standings(source, *MODEL)
        names = " ".join(found["candidates"])
        for kind in ("stock", "max-ilp", "coexec:effort=", "coexec:ordering=", "coexec:register-budget="):
            self.assertIn(kind, names)
        self.assertEqual("upstream-coexec" in names, LLVM_MAJOR >= 23)
        winner = found["candidates"][found["winner"]]
        self.assertGreater(winner["modelled_gain"], 1.05)
        self.assertRegex(self.tune("run", source, *MODEL), "^Modelled, not measured")
        self.assertEqual(self.errors.count("]"), 0)

        self.tune("export", "tuned.json")
        self.assertEqual(self.rebuild(source, "gfx950")["cycles"], winner["modelled"]["cycles"])

    def test_the_verdict_says_that_the_proof_holds(self):
        run = [ROOT / "hip-kernels/gated_mlp.hip", *MODEL, "--candidate=coexec:effort=fast"]
        self.assertRegex(self.tune("run", *run), r"(?s)coexec:effort=fast\s.*the proof holds")
        found = self.standings(*run)["candidates"]  # From the store.
        self.assertEqual([candidate["proven"] for candidate in found.values()], [False, True])

    def test_what_the_back_end_fuses_is_tuned_too(self):
        source = self.directory / "fused.hip"
        source.write_text(FUSED)
        found = self.standings(source, *MODEL, "--flag=-ffp-contract=fast", "--candidate=coexec")
        self.tune("export", "tuned.json")
        loops = {}
        for name, tuned in (("stock", None), (found["winner"], "tuned.json")):
            built = self.build(source, "gfx950", "-ffp-contract=fast", tuned=tuned)
            loops[name] = json.loads(analyze("--json", built).stdout)["kernels"][0]["loops"][0]["cycles"]
            self.assertEqual(self.errors, "")
        self.assertEqual(loops, {name: found["candidates"][name]["modelled"]["cycles"] for name in loops})
        # A candidate that is not fused would be much slower.
        self.assertGreaterEqual(found["candidates"]["coexec"]["modelled_gain"], 1)

    def test_a_mark_prevails_over_a_stock_winner_with_a_warning(self):
        source = self.directory / "on.hip"
        text = (HERE / "project/gemm.cu").read_text().replace("KERNEL gemm", "COEXEC_ON KERNEL gemm")
        source.write_text(f"#include <coexec/attributes.h>\n{text}")
        flags = [f"-I{ROOT}/include", f"-I{HERE}/project/include", "-DTILES=4"]
        self.tune("run", source, *MODEL, *flags, "--candidate=stock", "--lds=2048")
        self.tune("export", "tuned.json")
        stock = self.build(source, "gfx950", *flags, "-fuse-cuid=none", tuned=None).read_bytes()
        for launcher in (None, ["--opt-in"]):
            built = self.build(source, "gfx950", *flags, "-fuse-cuid=none", launcher=launcher)
            self.assertEqual(self.errors.count("amdgpu-sched-strategy=coexec prevails over the tuner's default"), 2)
            self.assertNotEqual(built.read_bytes(), stock)

    def test_the_manuals_flags_work_with_c(self):
        """A plain -mllvm reaches lld too, which knows none of the plugin's flags."""
        for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
            self.assertNotRegex(page.read_text(), r"-mllvm[ =]-coexec-", page)
        row = f"Ordinary HIP, in Clang {LLVM_MAJOR} "
        flags = re.search(rf"{row}.*`(-fpass.*)`", (ROOT / "docs/install.md").read_text())[1].split()
        prefix = re.search("In clang, put `(.*?)`", (ROOT / "docs/scheduler.md").read_text())[1].split()
        command = [self.compiler, "-x", "hip", "-O3", "-nogpuinc", "-nogpulib", "--offload-arch=gfx950", "-c"]
        command += ["kernels/twice.hip", "-include", ROOT / "test/lit/Inputs/host_launch.h"]
        command += [*(flag.replace("$P", str(PLUGIN)) for flag in flags), *prefix, "-coexec-dump-regions=regions"]
        subprocess.run(command, cwd=self.directory, check=True)
        self.assertTrue(list(self.directory.glob("regions/*twice*")))

    def test_a_shard_knows_a_name_that_fits_nothing(self):
        self.add_kernel("other", LAUNCH.replace("kernel: twice", "kernel: thrice"))
        source = self.directory / "kernels/other.hip"
        source.write_text(source.read_text().replace("twice", "thrice"))
        run = ["run", "kernels", *MODEL, "--candidate=stock"]
        for shard in ("0/1", "0/2", "2/3"):
            self.refuses("there is no kernel 'nosuch'", *run, "--kernel=nosuch", f"--shard={shard}")
        self.assertIn("thrice", self.tune(*run, "--kernel=thrice", "--shard=0/2"))
        self.tune(*run, "--kernel=thrice", "--shard=1/2")
        self.assertIn("this shard has no kernel 'thrice'", self.errors)

    @unittest.skipIf(SANITIZER, "a sanitizer has to be the first library that is preloaded")
    def test_no_compile_is_left_to_an_outer_launcher(self):
        self.compiler = LLVM / "clang"
        run = [ROOT / "hip-kernels/gated_mlp.hip", *MODEL, "--candidate=stock", "--match=none", "--quiet"]
        alone = self.standings(*run)
        self.limits = [BUILD / "bin/coexec-cc", "--exec"]
        self.assertEqual(self.standings(*run), alone)
        self.assertNotIn("gated", self.errors)

    def test_relatives_and_generic_targets_are_ranked(self):
        source = ROOT / "test/lit/hazards/register-halves.hip"
        for gpu in ("gfx1151", "gfx11-generic"):
            with self.subTest(gpu):
                found = self.standings(source, f"--arch={gpu}", "--backend=model", "--candidate=coexec")
                self.assertEqual((found["gpu"], found["basis"]), (gpu, "modelled"))
                self.assertIn("modelled", found["candidates"]["coexec"])

    def test_expert_mode_is_tried_only_when_asked(self):
        run = [ROOT / "hip-kernels/gemm.hip", "--arch=gfx1250", "--candidate=coexec:effort=fast"]
        run.append(self.slow_interlocks())
        plain = list(self.standings(*run)["candidates"])
        self.assertEqual([name for name in plain if name != "repaired"], ["stock", "coexec:effort=fast"])
        self.assertIn("gfx1250 has an expert scheduling mode, which --expert-mode", self.tune("run", *run))
        self.tune("export", "tuned.json")
        self.assertFalse(self.rebuild(run[0], "gfx1250")["expert_mode"])

        found = self.standings(*run, "--expert-mode")
        self.assertEqual(list(found["candidates"]), [*plain, "stock+expert", "coexec:effort=fast+expert"])
        self.assertRegex(found["winner"], r"\+expert$")
        self.tune("export", "tuned.json")
        self.assertIn("turns on expert scheduling mode", self.errors)
        loop = self.rebuild(run[0], "gfx1250", run[-1])
        self.assertTrue(loop["expert_mode"])
        self.assertEqual(loop["cycles"], found["candidates"][found["winner"]]["modelled"]["cycles"])
        self.assertNotIn("expert", self.standings(*run)["winner"])

    def test_stock_in_expert_mode_survives_the_rebuild(self):
        source, tuned = ROOT / "hip-kernels/gemm.hip", self.directory / "tuned.json"
        model = self.slow_interlocks()
        found = self.standings(source, "--arch=gfx1250", "--backend=model", "--candidate=stock+expert", model)
        self.assertEqual(found["winner"], "stock+expert")
        self.tune("export", tuned)
        loop, expected = self.rebuild(source, "gfx1250", model), found["candidates"]["stock+expert"]["modelled"]
        self.assertEqual((loop["expert_mode"], loop["cycles"]), (True, expected["cycles"]))
        tuned.write_text(tuned.read_text().replace('"true"', '"yes"'))
        with self.assertRaises(subprocess.CalledProcessError) as refusal:
            self.rebuild(source, "gfx1250")
        self.assertIn("must be true or false", refusal.exception.stderr)

    def test_expert_mode_is_left_out_where_there_is_none(self):
        self.assertNotIn("expert", self.tune("run", "kernels", *MODEL, "--candidate=max-ilp") + self.errors)
        found = self.standings("kernels", *MODEL, "--candidate=max-ilp", "--expert-mode")
        self.assertEqual(list(found["candidates"]), ["stock", "max-ilp"])
        self.assertIn("--expert-mode does nothing on gfx950", self.errors)

    def test_a_model_file_schedules_judges_and_is_exported(self):
        source, model = ROOT / "hip-kernels/gated_mlp.hip", self.directory / "model.json"
        run = [source, *MODEL, "--candidate=coexec"]
        plain = self.standings(*run)["candidates"]
        model.write_text('{"version": 1, "gfx950": {"lds_latency": 60}}')
        found = self.standings(*run, "--model=model.json")["candidates"]
        self.assertGreater(found["stock"]["modelled"]["cycles"], plain["stock"]["modelled"]["cycles"])
        self.tune("export", "tuned.json")
        (winner,) = json.loads((self.directory / "tuned.json").read_text())["kernels"]
        self.assertTrue(model.samefile(winner["attributes"]["coexec-model"]))
        loop = self.rebuild(source, "gfx950", f"--model={model}")
        self.assertEqual(loop["cycles"], found["coexec"]["modelled"]["cycles"])

        model.write_text('{"version": 1, "gfx950": {"lds_latency": 61}}')
        self.refuses("no result of 'stock'", "run", *run, "--model=model.json", "--require-cached")
        model.write_text('{"version": 1, "gfx950": {"lds_latency": 0}}')
        self.refuses("lds_latency must be", "run", *run, "--model=model.json")
        model.write_text('{"version": 1, "gfx942": {"lds_latency": 60}}')
        self.tune("run", "kernels", *MODEL, "--candidate=stock", "--model=model.json")
        self.assertIn("'model.json' has no section for gfx950", self.errors)

    def test_every_shipped_launch_file_fits_its_kernel(self):
        for gpu in ("gfx942", "gfx950", "gfx1250"):
            report = self.tune("run", ROOT / "hip-kernels", f"--arch={gpu}", "--candidate=stock", "--json")
            self.assertEqual(len(json.loads(report)["kernels"]), len(list(ROOT.glob("hip-kernels/*.yaml"))))

    def test_a_cluster_survives(self):
        source = 'extern "C" __attribute__((global, cluster_dims(2, 1, 1))) void twice(float *, float *, int) {}'
        (self.directory / "kernels/twice.hip").write_text(source)
        self.plug_in("gfx1250")
        self.tune("run", "kernels", "--candidate=stock", "--save-jobs=jobs", status=1)  # It has no script.
        (job,) = self.directory.glob("jobs/*")
        self.assertIn(b".cluster_dims", base64.b64decode(json.loads(job.read_text())["baseline"]["code"]))

    def test_old_hip_headers_get_the_macro_that_they_need(self):
        source = self.directory / "kernels/twice.hip"
        source.write_text("#include <hip/hip_runtime.h>\nstatic_assert(warpSize == 64);\n" + source.read_text())
        self.tune(
            "run",
            "kernels",
            *MODEL,
            "--candidate=stock",
            *(f"--flag={flag}" for flag in ("-nogpulib", *HIP_DECLARATIONS)),
        )

    def test_doctor_tries_the_headers_that_run_takes(self):
        (self.directory / "hip").mkdir()
        (self.directory / "hip/hip_runtime.h").write_text("#error too old\n")
        self.compiler.write_text(self.compiler.read_text().replace('"$@"', '"$@" -nogpulib -I.'))
        self.assertRegex(self.tune("doctor", self.compiler, status=1), "(?s)FAILED  it compiles with ROCm's.*too old")

    def test_identical_code_is_dropped(self):
        found = self.standings(ROOT / "hip-kernels/rmsnorm.hip", *MODEL, "--candidate=coexec")
        self.assertEqual((found["winner"], found["candidates"]["coexec"]["same_as"]), ("stock", "stock"))

    def test_ir_names_its_gpu(self):
        command = [self.compiler, "-x", "hip", "-O3", "-nogpuinc", "-nogpulib", "--offload-device-only", "-emit-llvm"]
        for flag, name in (("-S", "-text.ll"), ("-c", "@code.bc")):
            flags = ["--offload-arch=gfx942", flag, "kernels/twice.hip", f"-o./{name}"]
            subprocess.run(command + flags, cwd=self.directory, check=True)
            found = self.standings("--candidate=coexec", f"./{name}")
            self.assertEqual((found["gpu"], found["candidates"]["coexec"]["outcome"]), ("gfx942", "ok"))
            self.refuses("is IR for gfx942, not gfx950", "run", f"./{name}", *MODEL)

    def test_keys(self):
        cached = ["run", "kernels", *MODEL, "--candidate=coexec", "--require-cached"]
        self.tune(*cached[:-1])
        source = self.directory / "kernels/twice.hip"
        source.write_text("// Only a comment.\n" + source.read_text())
        self.tune(*cached)
        self.refuses("no result of 'stock'", *cached, "--flag=-ffast-math")
        other = shutil.copy(PLUGIN, self.directory / "other.so")
        other.write_bytes(other.read_bytes() + b"\0")
        self.refuses("no result of 'stock'", *cached, f"--plugin={other}")
        self.tune(*cached, f"--plugin={other}", "--match=loose")
        source.write_text(source.read_text().replace("In[I], 2", "In[I], 3"))
        self.refuses("no result of 'stock'", *cached, "--match=loose")

    def test_the_plugin_has_to_run(self):
        self.compiler.write_text(self.compiler.read_text().replace('"$@"', '"$@" -Xclang -O0'))
        self.refuses("the plugin did not run", "run", "kernels", *MODEL, "--candidate=coexec")
        self.assertIn("FAILED  the plugin schedules a kernel", self.tune("doctor", self.compiler, status=1))

    def test_remarks_are_read_by_field(self):
        source = self.directory / "names.ll"
        names = ["plain", "größe", "it's", 'a"b']
        spelt = (name.replace('"', r"\22") for name in names)
        source.write_text("".join(f'define amdgpu_kernel void @"{name}"() {{ ret void }}\n' for name in spelt))
        self.compiler.write_text(self.compiler.read_text().replace('"$@"', '"$@" 2>/dev/null'))
        kernels = json.loads(self.tune("run", source, *MODEL, "--candidate=coexec", "--json"))["kernels"]
        self.assertEqual({k["name"]: k["candidates"][1]["outcome"] for k in kernels}, dict.fromkeys(names, "ok"))
        self.assertEqual(list(self.directory.glob("coexec-*.yaml")), [])

    def test_doctor(self):
        self.assertEqual(self.tune("doctor", self.compiler).count("\nok "), 4)
        said = self.tune("doctor", self.compiler, "--plugin=kernels/twice.hip", status=1)
        self.assertRegex(said, "(?s)FAILED  it loads the plugin.*Build CoExec against")
        self.refuses("is not Clang", "doctor", "cmake")
        self.assertEqual(subprocess.check_output([TUNE, "--print-plugin"], text=True), f"{PLUGIN.resolve()}\n")

    def test_a_bad_source_does_not_stop_the_others(self):
        (self.directory / "kernels/broken.hip").write_text("int broken(")
        table = self.tune("run", "kernels", *MODEL, "--candidate=max-ilp", status=1)
        self.assertIn("broken.hip:1:12: error", self.errors)
        self.assertRegex(table, r"(?s)broken.hip\s.* compile-error.*twice.hip\s.* \d+ -> \d+")

    def test_refusals(self):
        self.refuses("give --arch", "run", "kernels")
        self.refuses("no model of 'gfx803'", "run", "kernels", "--arch=gfx803")
        self.refuses("absent.*No such file", "run", "absent", *MODEL)
        self.refuses("is not .hip, .cu, .cpp, .ll or .bc", "run", "kernels/twice.yaml", *MODEL)
        self.refuses("'max_ilp' is not stock", "run", "kernels", *MODEL, "--candidate=max_ilp")
        self.refuses("must be one of", "run", "kernels", *MODEL, "--candidate=coexec:effort=most")
        self.refuses("--shard must be I/N", "run", "kernels", *MODEL, "--shard=2/2")


class UnknownLaunch(Case):
    def test_a_winner_loses_in_no_launch_that_is_left_open(self):
        run = [ROOT / "test/lit/launcher/dynamic-lds.hip", "--arch=gfx942", "--backend=model", "--candidate=max-ilp"]
        found = self.standings(*run)
        self.assertEqual(found["winner"], "stock")
        self.assertIn("which the launch may have", found["candidates"]["max-ilp"]["note"])
        stated = self.standings(*run, "--lds=4096")
        self.assertNotIn("which the launch may have", stated["candidates"]["max-ilp"]["note"])

    def test_a_winner_is_judged_again_for_another_launch(self):
        source = ROOT / "test/lit/guard/unknown-lds.hip"
        found = self.standings(source, "--arch=gfx950", "--backend=model", "--candidate=coexec", "--lds=4096")
        self.assertEqual(found["winner"], "coexec")
        self.tune("export", "tuned.json")
        for lds, is_tuned in ((4096, True), (131072, False)):
            self.build(source, "gfx950", launcher=["--verbose", f"-coexec-dynamic-lds={lds}"])
            self.assertEqual("won in the tuner" in self.errors, is_tuned, self.errors)


if __name__ == "__main__":
    unittest.main()
