"""The tuner and the doctor, where there is no plugin or the compiler cannot load it, and with ROCm's compiler."""

import base64
import json
import shlex
import shutil
import subprocess
import unittest

from linked_code import CodeObject
from toolchain import BUILD, SANITIZER, analyze
from tuning import HERE, PLUGIN, ROOT, Case

MODEL = ["--arch=gfx942", "--backend=model"]
FAST = "coexec:effort=fast"
SOURCE = ROOT / "test/corpus/styles/call.hip"

CALLEE = """
using Factor = _Float16 __attribute__((ext_vector_type(4)));
using Sums = float __attribute__((ext_vector_type(4)));
__attribute__((device, noinline, annotate("coexec-waves=1"))) void soften(Sums *Out, unsigned Steps) {
  __attribute__((shared)) Factor Tile[4096];
  const unsigned Lane = __builtin_amdgcn_workitem_id_x();
  Tile[Lane] = Steps;
  Sums Rows[8] = {}, Total = {};
  float Sum = 0;
#pragma nounroll
  do {
    for (unsigned I = 0; I < 8; ++I) {
      Rows[I] = __builtin_amdgcn_mfma_f32_16x16x16f16(Tile[(Lane ^ Steps) + 64 * I], Tile[I], Total, 0, 0, 0);
      Sum += __builtin_amdgcn_exp2f(Rows[I][0]);
    }
  } while (--Steps);
  Out[Lane][0] = Sum;
}
"""
NEIGHBOUR = "__attribute__((global)) void fill(int *Out) { *Out = 1; }"

FORK = r"""#!/bin/sh
case " $* " in *-fpass-plugin*) echo "undefined symbol" >&2; exit 1 ;; esac
echo "$*" >> "$0.log"
case " $* " in
*" --version "*) printf 'AMD clang version 20.0.0git\nInstalledDir: %s\n' "$(dirname "$(realpath "$0")")"; exit ;;
*" -### "*) echo "AMD clang version 20.0.0git" >&2 ;;
esac
exec "$REAL_CLANG" "$@"
"""


class Launcher(Case):
    def check_what_is_timed_is_shipped(self):
        """The gain is in a callee, and the kernel has a neighbour that is not tuned."""
        source = self.directory / "kernels/twice.hip"
        kernel = source.read_text().replace("  for (unsigned I = 0; I < Count; ++I)", "  soften((Sums *)Out, Count);")
        source.write_text(CALLEE + kernel.replace("In[I]", "*In").replace("1, 256", "64, 64") + NEIGHBOUR)
        self.plug_in("gfx950")
        candidate = f"{FAST}:waves=1"
        run = ["kernels", "--arch=gfx950", f"--candidate={candidate}"]
        self.tune("run", *run, "--save-jobs=jobs", "--rounds=12")
        (job,) = (json.loads(path.read_text()) for path in self.directory.glob("jobs/*effort*"))
        stock, timed = (base64.b64decode(job[side]["code"]) for side in ("baseline", "candidate"))
        self.assertEqual(self.standings(*run, "--backend=model", "--name=model")["winner"], candidate)
        self.tune("export", "--run=model", "tuned.json")

        build = [source, "gfx950", "-fuse-cuid=none", "-mcode-object-version=5"]  # As outside a project.
        self.assertTrue(self.build(*build, tuned=None).read_bytes() == stock != timed)
        # The launcher lays the functions out otherwise than the plugin does.
        (self.directory / "timed.co").write_bytes(timed)
        wanted = CodeObject(self.directory / "timed.co").instructions()
        self.assertEqual(len(wanted), 3)
        for launcher in (None, [], ["--opt-in"]):
            with self.subTest(launcher=launcher):
                shipped = CodeObject(self.build(*build, launcher=launcher)).instructions()
                self.assertTrue(shipped == wanted, self.errors)

    def test_what_is_timed_with_the_plugin_is_shipped_by_each_route(self):
        self.check_what_is_timed_is_shipped()

    def test_what_is_timed_behind_the_launcher_is_shipped_by_each_route(self):
        self.install_without_plugin()
        self.check_what_is_timed_is_shipped()

    def install_without_plugin(self):
        (self.directory / "bin").mkdir()
        for name in ("cc", "llc", "tune", "tune-worker"):
            shutil.copy(BUILD / f"bin/coexec-{name}", self.directory / "bin")
        self.program = self.directory / "bin/coexec-tune"
        # The linker would hand a preloaded sanitizer on to coexec-llc, which has its own.
        wrapper = self.directory / "clang"
        wrapper.write_text(wrapper.read_text().replace("LD_PRELOAD=", "UNUSED="))

    def install_rocm(self):
        """A fork that cannot load the plugin, and logs its arguments beside itself."""
        clang = self.directory / "rocm/llvm/bin/clang"
        clang.parent.mkdir(parents=True)
        clang.write_text(FORK)
        clang.chmod(0o755)
        self.environment |= {"ROCM_PATH": str(self.directory / "rocm"), "REAL_CLANG": str(self.compiler)}
        self.compiler = None
        return clang

    def check_winner_is_built(self, compiler):
        found = self.standings(SOURCE, *MODEL, f"--candidate={FAST}", "--candidate=max-ilp")
        self.assertEqual(found["winner"], FAST)
        self.assertIsNone(found["candidates"]["max-ilp"].get("same_as"))
        self.tune("export", "tuned.json")
        build = [compiler, "-x", "hip", "-O3", "-nogpuinc", "-nogpulib", "--offload-arch=gfx942", "-c", SOURCE]
        build += ["-include", ROOT / "test/lit/Inputs/host_launch.h"]
        launcher = [BUILD / "bin/coexec-cc", "--opt-in", "-coexec-tuned=tuned.json"]
        for name, command in (("stock", build), (FAST, launcher + build)):
            subprocess.run([*command, "-oout"], cwd=self.directory, check=True)
            report = analyze("--json", f"--kernel={found['name']}", self.directory / "out")
            loop = json.loads(report.stdout)["kernels"][0]["loops"][0]
            self.assertEqual(loop["cycles"], found["candidates"][name]["modelled"]["cycles"], name)

    def test_without_a_plugin_a_build_gets_the_winner(self):
        self.install_without_plugin()
        self.check_winner_is_built(self.compiler)
        self.refuses("must be one of", "run", "kernels", *MODEL, "--candidate=coexec:effort=most")
        self.refuses("the plugin is missing.*coexec-cc", "--print-plugin")
        said = self.tune("doctor", self.compiler)
        self.assertEqual(said.count("\nok "), 4)
        self.assertRegex(said, "Compile with: .*/bin/coexec-cc .*/clang\n")

    @unittest.skipUnless(shutil.which("clang-19"), "there is no clang-19")
    def test_with_clang_19_a_build_gets_the_winner(self):
        self.compiler = shutil.which("clang-19")
        self.check_winner_is_built("clang-19")
        self.assertRegex(self.tune("doctor", "clang-19"), "(?s)note    it cannot use the plugin.*ok      it does so")

    def test_a_candidate_is_given_to_the_chosen_kernels_alone(self):
        self.install_without_plugin()
        launcher = self.directory / "bin/coexec-cc"
        launcher.unlink()
        launcher.write_text(f'#!/bin/sh\necho "$*" > "$0.words"\nexec {shlex.quote(f"{BUILD}/bin/coexec-cc")} "$@"')
        launcher.chmod(0o755)
        project = [HERE / "project/gemm.cu", f"-I{HERE}/project/include", "-DTILES=16", "--kernel=gemm<16>"]
        found = self.standings(*project, *MODEL, "--candidate=max-ilp")["candidates"]
        self.assertNotEqual(found["max-ilp"]["modelled"], found["stock"]["modelled"])
        self.assertNotIn("max-ilp", launcher.with_suffix(".words").read_text())

    def test_a_kernel_that_our_back_end_refuses_costs_only_itself(self):
        self.install_without_plugin()
        ir = (ROOT / "test/lit/Inputs/loop.ll").read_text()
        (self.directory / "two.ll").write_text(ir + 'define amdgpu_kernel void @A() "amdgpu-newer" { ret void }\n')
        run = ["run", "two.ll", "--arch=gfx950", "--backend=model", "--candidate=coexec", "--json"]
        faulty, good = json.loads(self.tune(*run, status=1))["kernels"]
        self.assertEqual((faulty["winner"], good["winner"]), ("stock", "coexec"))
        self.assertIn("'amdgpu-newer' is unknown", faulty["candidates"][1]["detail"])
        self.assertTrue(good["candidates"][1]["proven"])

    def test_each_candidate_is_measured(self):
        self.install_without_plugin()
        self.plug_in("gfx942")
        found = self.standings("kernels", *self.script({"coexec": "", "max-ilp": ""}))
        self.assertEqual(found["basis"], "measured")
        self.assertEqual({candidate["outcome"] for candidate in found["candidates"].values()}, {"ok"})

    @unittest.skipIf(SANITIZER, "the tuner finds a Clang by itself, which cannot load a sanitized plugin")
    def test_rocm_is_the_baseline_and_its_ir_is_opt_in(self):
        clang = self.install_rocm()
        log = clang.with_suffix(".log")
        run = ["run", "kernels", *MODEL, "--candidate=coexec"]
        self.refuses("--allow-forks accepts that. If you build with another compiler, name it", *run)
        self.tune(*run, f"--plugin={PLUGIN}")
        self.assertNotIn("AMD clang", self.tune("runs"))
        self.refuses("--allow-forks accepts that", *run, f"--compiler={clang}")
        self.assertRegex(self.tune("doctor", status=1), "FAILED  coexec-cc may take its IR")

        self.tune(*run, "--allow-forks")
        self.assertNotIn("warning", self.errors)
        self.assertRegex(log.read_text(), "-x ir .*-###")
        self.assertIn("AMD clang version 20", self.tune("runs"))
        self.assertIn("coexec-cc --allow-forks", self.tune("doctor", "--allow-forks"))
        self.install_without_plugin()
        self.refuses("--allow-forks accepts that", *run)

    @unittest.skipIf(shutil.which("/opt/rocm/llvm/bin/clang") or shutil.which("amdclang"), "a real ROCm comes first")
    def test_rocm_is_found_behind_hipcc(self):
        clang = self.install_rocm()
        (self.directory / "hipcc").symlink_to(clang)
        self.environment |= {"ROCM_PATH": "", "PATH": f"{self.directory}:{self.environment['PATH']}"}
        self.assertIn(f"Compiler: {clang.resolve()},", self.tune("doctor", status=1))

    def test_the_plugin_runs_at_link_time(self):
        found = self.standings(SOURCE, *MODEL, "--flag=-foffload-lto", f"--candidate={FAST}", "--candidate=max-ilp")
        self.assertEqual(found["winner"], FAST)
        self.assertIsNone(found["candidates"]["max-ilp"].get("same_as"))


if __name__ == "__main__":
    unittest.main()
