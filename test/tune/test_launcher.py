"""The tuner and the doctor, where there is no plugin or the compiler cannot load it, and with ROCm's compiler."""

import json
import shlex
import shutil
import subprocess
import unittest

from toolchain import BUILD, SANITIZER, analyze
from tuning import HERE, ROOT, Case

MODEL = ["--arch=gfx942", "--backend=model"]
FAST = "coexec:effort=fast"
SOURCE = ROOT / "test/corpus/styles/call.hip"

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
        self.tune(*run)
        self.assertRegex(self.errors, "--allow-forks accepts that. So it is only the baseline")
        self.assertIn(".hsaco", log.read_text())
        self.assertNotRegex(log.read_text(), "-x ir .*-###")
        self.assertIn("AMD clang version 20", self.tune("runs"))
        self.refuses("--allow-forks accepts that", *run, f"--compiler={clang}")
        self.assertRegex(self.tune("doctor", status=1), "FAILED  coexec-cc may take its IR")

        self.tune(*run, "--allow-forks")
        self.assertNotIn("warning", self.errors)
        self.assertRegex(log.read_text(), "-x ir .*-###")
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
