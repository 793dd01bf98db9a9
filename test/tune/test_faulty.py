"""Faulty code never wins: in a run, in an export, or from what an earlier release stored."""

import json
import shlex
import unittest

from toolchain import LLVM, analyze
from tuning import HERE, ROOT, Case

DATA = ROOT / "test/data"
FAULTY = ROOT / "test/lit/hazards/overwritten-accumulator.hip"
ROWS = HERE / "rows.hip"
FENCED = HERE / "fenced.hip"
OVERRULE = "coexec:overrule-hints=true"


def cycles(path):
    return json.loads(analyze("--json", path).stdout)["kernels"][0]["loops"][0]["cycles"]


class Faulty(Case):
    def assert_builds_verify(self, source, tuned="tuned.json"):
        for launcher in (None, [], ["--opt-in"]):
            with self.subTest(source=source.name, launcher=launcher):
                verdict = analyze("--verify", self.build(source, "gfx1250", launcher=launcher, tuned=tuned))
                self.assertEqual(verdict.returncode, 0, verdict.stdout)

    def add_flags(self, strategy, *flags):
        """Gives one candidate's compile more flags, which the tuner does not know of."""
        more = f'test $strategy != {strategy} || set -- "$@" {shlex.join(map(str, flags))}\nenv '
        self.compiler.write_text(self.compiler.read_text().replace("env ", more))

    def exported(self):
        return {entry["name"]: entry for entry in json.loads(self.tune("export"))["kernels"]}

    def test_faulty_stock_loses_whatever_is_asked_for(self):
        found = self.standings(FAULTY, "--arch=gfx1250", "--backend=model", "--candidate=stock")
        self.assertEqual(found["winner"], "repaired")
        self.assertRegex(found["candidates"]["stock"]["note"], "the verifier rejects it, since .*v_wmma")
        self.assertEqual(found["candidates"]["repaired"]["violations"], [])
        self.tune("export", "tuned.json")
        self.assert_builds_verify(FAULTY)

    def test_a_violation_in_a_callee_counts(self):
        source = self.directory / "callee.hip"
        callee = FAULTY.read_text().replace("global, amdgpu_flat_work_group_size(32, 32)", "device, noinline")
        kernel = "void caller(const Bf16x16 *a, const Float8 *b, Bf16x8 *c, int n) { overwritten_c(a, b, c, n); }"
        source.write_text(f"{callee}\n__attribute__((global)) {kernel}\n")
        self.assertEqual(analyze("--verify", self.build(source, "gfx1250", tuned=None)).returncode, 2)
        found = self.standings(source, "--arch=gfx1250", "--backend=model", "--candidate=stock")
        self.assertEqual(found["winner"], "repaired")
        self.tune("export", "tuned.json")
        self.assert_builds_verify(source)

    def test_a_winner_of_llvms_is_repaired(self):
        found = self.standings(ROWS, "--arch=gfx1250", "--backend=model", "--candidate=iterative-minreg")
        self.assertEqual(found["winner"], "iterative-minreg")
        self.tune("export", "tuned.json")
        self.assert_builds_verify(ROWS)
        wanted = found["candidates"]["iterative-minreg"]["modelled"]["cycles"]
        self.assertEqual(cycles(self.build(ROWS, "gfx1250")), wanted)

    def test_a_new_violation_cannot_win(self):
        unrepaired = ("-coexec-tuned=", "-amdgpu-sched-strategy=iterative-minreg")
        self.add_flags("iterative-minreg", *(word for flag in unrepaired for word in ("-mllvm", flag)))
        run = [ROWS, "--arch=gfx1250", "--backend=model", "--candidate=iterative-minreg"]
        found = self.standings(*run)
        self.assertGreater(found["candidates"]["iterative-minreg"]["modelled_gain"], 1.1)
        self.assertEqual(found["winner"], "stock")
        self.assertRegex(self.tune("run", *run), "cannot win: the verifier rejects it, since .*reuse")
        self.assertEqual(self.exported()["rows"]["attributes"], {"amdgpu-sched-strategy": "default"})

    def test_another_interface_cannot_win_and_is_not_run(self):
        self.plug_in()
        self.add_flags("max-ilp", "-Wl,--defsym=extra=1")
        self.tune("run", "kernels", "--candidate=stock")  # So stock's code has to be made again.
        found = self.standings("kernels", *self.script({"max-ilp": "speed=2"}))
        self.assertEqual((found["winner"], found["candidates"]["max-ilp"]["timings"]), ("stock", []))
        self.assertIn("only our code has the symbol 'extra'", found["candidates"]["max-ilp"]["note"])

    def test_a_violation_that_nothing_mends_is_named(self):
        source = self.directory / "own.hip"
        statement = r'asm volatile("ds_read_b32 v1, v0\n v_mov_b32 v2, v1" ::: "v1", "v2");'
        source.write_text(f"__attribute__((global)) void own() {{ {statement} }}")
        self.assertEqual(self.standings(source, "--arch=gfx950", "--candidate=max-ilp")["winner"], "stock")
        self.assertRegex(self.errors, "no candidate mends this violation: .*ds_read_b32")
        self.tune("export")
        self.assertRegex(self.errors, "the verifier rejects the winner .*ds_read_b32")

    def test_no_entry_turns_a_repair_off(self):
        self.tune("run", FAULTY, "--arch=gfx1250", "--backend=model", "--candidate=stock")
        tuned = json.loads(self.tune("export"))
        tuned["kernels"][0]["attributes"]["coexec-repair"] = "false"
        (self.directory / "tuned.json").write_text(json.dumps(tuned))
        self.assert_builds_verify(FAULTY)

    def test_ignoring_barriers_wins_under_the_model_only_by_name(self):
        run = [FENCED, "--arch=gfx950", "--backend=model"]
        self.assertEqual(self.standings(*run, f"--candidate={OVERRULE}", "--name=named")["winner"], OVERRULE)
        self.tune("export", "tuned.json")
        self.assertIn("ignores sched_barrier; no GPU has compared", self.errors)
        self.assertLess(cycles(self.build(FENCED, "gfx950")), cycles(self.build(FENCED, "gfx950", tuned=None)))

        found = self.standings(*run)  # It takes that result from the store.
        self.assertGreater(found["candidates"][OVERRULE]["modelled_gain"], 1.1)
        self.assertIn("cannot win: it ignores sched_barrier", found["candidates"][OVERRULE]["note"])
        self.assertNotEqual(found["winner"], OVERRULE)
        self.tune("load", "--store=merged.db", self.store)
        self.assertNotIn("overrule", self.tune("export", "--store=merged.db"))
        self.assertRegex(self.tune("compare", "named", "last", status=2), "best .*regressed")

    def test_ignoring_barriers_wins_where_a_gpu_has_compared(self):
        self.plug_in()
        source = self.directory / "kernels/twice.hip"
        source.write_text(source.read_text() + FENCED.read_text())
        choice = 'case "$entries" in *overrule-hints*) test $strategy = none || strategy=overrule ;; esac\nscript='
        self.compiler.write_text(self.compiler.read_text().replace("script=", choice, 1))
        for script, wins in (("speed=1.5", True), ("speed=1.5 fault=wrong", False)):
            self.script({"overrule": script})
            found = self.standings("kernels", "--budget=30", "--rounds=12", "--match=none")
            self.assertEqual(found["winner"] == OVERRULE, wins, found["candidates"][OVERRULE])
            self.assertEqual("overrule" in self.tune("export"), wins)

    def test_old_tuned_files_pass_the_usual_checks(self):
        """Release 0.1 exported faulty stock, a faulty strategy, and a winner that ignores sched_barrier."""
        tuned = DATA / "unverified-tuned-v1.json"
        self.assert_builds_verify(FAULTY, tuned)
        self.assert_builds_verify(ROWS, tuned)
        stock = cycles(self.build(FENCED, "gfx950", tuned=None))
        for launcher in (None, []):
            self.assertEqual(cycles(self.build(FENCED, "gfx950", launcher=launcher, tuned=tuned)), stock)
            self.assertEqual(self.errors.count("its winner applies without coexec-overrule-hints"), 1)

    def test_old_results_are_not_exported_as_verified(self):
        self.tune("load", DATA / "unverified-results-v1.json")
        self.assertEqual(self.tune("dump"), (DATA / "unverified-results-v1.json").read_text())
        entries = self.exported()
        self.assertEqual(self.errors.count("do not say which code was tuned"), 3)
        self.assertEqual([name for name, entry in entries.items() if "code" in entry], [])
        self.assertEqual(entries["fenced"]["attributes"], {"amdgpu-sched-strategy": "default"})

        self.compiler = LLVM / "clang"
        (self.directory / "rows.hip").write_text(ROWS.read_text())
        found = self.standings("rows.hip", "--arch=gfx1250", "--backend=model", "--candidate=stock", "--match=loose")
        self.assertEqual(found["candidates"]["stock"]["violations"], [])
        entries = json.loads(self.tune("export"))["kernels"]
        self.assertEqual(["code" in entry for entry in entries if entry["name"] == "rows"], [True])


class Neighbours(Case):
    """A fault in one kernel costs only that kernel."""

    FAST = "coexec:effort=fast"
    RUN = ("all.hip", "--arch=gfx942", "--backend=model", f"-I{HERE}/project/include", "-DTILES=16", "--lds=2048")
    GEMMS = ("_ZN5tiles4gemmILi16EEEvPDv4_fDv4_DF16_j", "_ZN5tiles4gemmILi8EEEvPDv4_fDv4_DF16_j")

    def add_neighbour(self, body):
        source = (HERE / "project/gemm.cu").read_text()
        (self.directory / "all.hip").write_text(f'{source}extern "C" KERNEL A(Sum *Out) {{ {body} }}\n')

    def when_listed(self, kernel, action):
        """Runs a shell's command in each compile that gives a candidate to that kernel."""
        hook = f'case $strategy:$entries in none:*) ;; *\\"{kernel}\\"*) {action} ;; esac\nenv '
        self.compiler.write_text(self.compiler.read_text().replace("env ", hook))

    def check(self, status=1):
        """Returns what the faulty kernel got."""
        run = json.loads(self.tune("run", *self.RUN, f"--candidate={self.FAST}", "--json", status=status))
        found = {kernel["name"]: kernel for kernel in run["kernels"]}
        self.assertEqual([found[name]["winner"] for name in self.GEMMS], [self.FAST] * 2)
        self.assertEqual(found["A"]["winner"], "stock")
        entries = {entry["name"]: entry["attributes"] for entry in json.loads(self.tune("export"))["kernels"]}
        self.assertEqual([entries[name]["amdgpu-sched-strategy"] for name in self.GEMMS], ["coexec"] * 2)
        return found["A"]["candidates"][-1]

    def compiles(self):
        return self.compiler.with_suffix(".commands").read_text().count("-coexec-tuned=")

    def test_a_crash_that_names_the_kernel_takes_one_more_compile(self):
        self.add_neighbour("")
        self.when_listed("A", """echo "Running pass 'Scheduler' on function '@A'" >&2; kill -SEGV $$""")
        self.assertEqual(self.check()["outcome"], "compile-error")
        self.assertEqual(self.compiles(), 2)
        self.assertIn("coexec:effort=fast failed for 'A' of 'all.hip' on gfx942, so the winner was chosen", self.errors)

    def test_a_crash_that_names_nothing(self):
        self.add_neighbour("")
        self.when_listed("A", "kill -SEGV $$")
        self.assertIn("Segmentation fault", self.check()["detail"])

    def test_a_fault_of_no_kernel_is_not_searched_for(self):
        self.add_neighbour("")
        self.compiler.write_text(self.compiler.read_text().replace("env ", 'test -z "$entries" || exit 1\nenv '))
        self.tune("run", *self.RUN, f"--candidate={self.FAST}", status=1)
        self.assertEqual((self.errors.count("error: all.hip: "), self.compiles()), (4, 2))

    def test_another_interface(self):
        self.add_neighbour("")
        self.when_listed("A", 'set -- "$@" -Wl,--defsym=extra=1')
        self.assertIn("only our code has the symbol 'extra'", self.check(status=0)["note"])

    def test_a_violation(self):
        self.add_neighbour(r'asm volatile("ds_read_b32 v1, v0\n v_mov_b32 v2, v1" ::: "v1", "v2");')
        self.assertIn("ds_read_b32", self.check(status=0)["violations"][0])

    def test_a_launch_that_one_kernel_cannot_have(self):
        product = "*Out = __builtin_amdgcn_mfma_f32_16x16x4f32(1, 2, *Out, 0, 0, 0);"
        self.add_neighbour(product)
        run = ["run", *self.RUN, f"--candidate={self.FAST}", "--lds=A=65537"]
        for more in ([], ["--require-cached"]):
            self.assertEqual(self.tune(*run, *more, status=1).count(self.FAST), 2)
            self.assertRegex(self.errors, "error: all.hip: A: .*it would have 65537 bytes of LDS, but gfx942 has 65536")
        self.refuses("gemm<8>: .*--block-size is 1024, but its workgroups have", "run", *self.RUN, "--block-size=1024")


if __name__ == "__main__":
    unittest.main()
