"""A stored result is reused only if the inputs decide it, and its key covers them all."""

import json
import os
import subprocess
import unittest

from toolchain import LLVM
from tuning import PLUGIN, Case

RUN = ["run", "kernels", "--arch=gfx950", "--backend=model"]
SEGFAULT = "printf \"Running pass 'Scheduler'\\nunable to execute command: Segmentation fault\\n\" >&2; exit 1"


class Reuse(Case):
    def outcome_after(self, fault):
        """Of max-ilp, in a run that follows one in which its compile did this."""
        hook = self.compiler.with_suffix(".hook")
        self.compiler.write_text(
            self.compiler.read_text().replace("env ", 'test $strategy != max-ilp || . "$0.hook"\nenv ', 1)
        )
        outcomes = []
        for text in (fault, ""):
            hook.write_text(text)
            outcomes.append(self.standings(*RUN[1:], "--candidate=max-ilp")["candidates"]["max-ilp"]["outcome"])
        self.assertEqual(outcomes[0], "compile-error")
        return outcomes[1]

    def test_a_killed_compiler_is_tried_again(self):
        self.assertEqual(self.outcome_after("kill -KILL $$"), "ok")

    def test_a_full_disk_is_tried_again(self):
        self.assertEqual(self.outcome_after("echo 'IO failure: No space left on device' >&2; exit 1"), "ok")

    def test_a_warning_gives_the_cause_but_no_stack(self):
        self.compiler.write_text(self.compiler.read_text().replace("|| exit 1", '|| . "$0.hook"', 1))
        self.compiler.with_suffix(".hook").write_text("printf 'clang: error: out of luck\\n#0 main\\n' >&2; exit 1")
        self.tune(*RUN, "--quiet", *self.script({"max-ilp": "fault=compile"}))
        self.assertRegex(self.errors, "max-ilp: compile-error: .*exited with 1: out of luck\n$")

    def test_a_pass_that_crashes_is_not(self):
        self.assertEqual(self.outcome_after(SEGFAULT), "compile-error")

    def test_a_hang_is_tried_again_and_wrong_output_is_not(self):
        self.plug_in()
        flags = self.script({"max-ilp": "fault=hang", "iterative-ilp": "fault=wrong"})
        self.tune("run", "kernels", "--timeout=1", *flags)
        self.log.unlink()
        self.tune("run", "kernels", "--timeout=1", *flags)
        self.assertEqual({what.split("=")[1] for _, _, what in self.calls() if "fault=" in what}, {"hang"})

    def test_a_source_that_is_edited_during_the_run_leaves_no_result(self):
        source = self.directory / "kernels/twice.hip"
        text, plain = source.read_text(), self.compiler.read_text()
        edit = 'case "$*" in *-emit-llvm*) echo "int added;" >> kernels/twice.hip ;; esac\n'
        self.compiler.write_text(plain.replace("env ", edit + "env ", 1))
        self.refuses("it was edited during the run", *RUN)
        source.write_text(text)
        self.refuses("the store has no result", *RUN, "--require-cached")

    def test_the_time_of_day_is_not_in_the_key(self):
        source = self.directory / "kernels/twice.hip"
        source.write_text(source.read_text() + "const char *built = __TIME__ __TIMESTAMP__;\n")
        self.tune(*RUN, "--candidate=stock")
        os.utime(source, (1e9, 1e9))
        self.tune(*RUN, "--candidate=stock", "--require-cached")

    def check_in_key(self, path, edited, *flags):
        self.tune(*RUN, *flags)
        self.tune(*RUN, *flags, "--require-cached")
        path.write_bytes(edited)
        self.refuses("the store has no result", *RUN, *flags, "--require-cached")

    def test_a_model_file_is_in_the_key_however_it_is_named(self):
        model, source = self.directory / "model.json", self.directory / "kernels/twice.hip"
        before, after = (b'{"version": 1, "gfx950": {"lds_latency": %d}}' % latency for latency in (30, 31))
        model.write_bytes(before)
        self.check_in_key(model, after, "--candidate=coexec:model=model.json")
        mark = '__attribute__((global, annotate("coexec-" "model=model.json"),'
        source.write_text(source.read_text().replace("__attribute__((global,", mark))
        self.check_in_key(model, before, "--candidate=coexec")

    def test_a_macro_that_only_a_pragma_uses_is_in_the_key(self):
        source = self.directory / "kernels/twice.hip"
        text = source.read_text()
        for count in ("TWO", "ALIAS", "JOIN(T, WO)"):
            macros = "#define TWO 2\n#define ALIAS TWO\n#define JOIN(A, B) A##B\n"
            marked = macros + text.replace("  for (", f"#pragma clang loop unroll_count({count})\n  for (")
            source.write_text(marked)
            self.check_in_key(source, marked.replace("TWO 2", "TWO 4").encode(), "--candidate=stock")

    def test_an_unused_macro_is_not(self):
        source = self.directory / "kernels/twice.hip"
        self.tune(*RUN, "--candidate=stock")
        source.write_text("#define UNUSED 1\n" + source.read_text())
        self.tune(*RUN, "--candidate=stock", "--require-cached")

    def test_flags_from_the_environment_are_in_the_key(self):
        self.tune(*RUN, "--candidate=stock")
        self.environment["CCC_OVERRIDE_OPTIONS"] = "#+-fno-unroll-loops"
        self.refuses("the store has no result", *RUN, "--candidate=stock", "--require-cached")

    def test_export_warns_of_a_winner_that_was_measured_on_other_code(self):
        self.plug_in()
        self.tune("run", "kernels", "--candidate=stock")
        source = self.directory / "kernels/twice.hip"
        for factor, warns in (("2", False), ("3", True)):
            source.write_text(source.read_text().replace("In[I], 2", f"In[I], {factor}"))
            self.tune(*RUN, "--candidate=stock")
            self.assertEqual(json.loads(self.tune("export"))["kernels"][0]["basis"], "measured")
            self.assertEqual("has changed since its winner was measured" in self.errors, warns)

    def test_device_libraries_are_in_the_key(self):
        def library(value):
            text = f'target triple = "amdgcn-amd-amdhsa"\n@version = linkonce_odr addrspace(4) constant i32 {value}'
            return subprocess.check_output([LLVM / "llvm-as"], input=text.encode())

        (self.directory / "library.bc").write_bytes(library(1))
        flags = ["--flag=-nogpuinc", "--flag=--hip-device-lib-path=.", "--flag=--hip-device-lib=library.bc"]
        self.check_in_key(self.directory / "library.bc", library(2), "--candidate=stock", *flags)

    def test_another_plugin_need_not_know_every_variant(self):
        refusal = 'case "$entries" in *load-bound*) echo "error: too new" >&2; exit 1 ;; esac'
        self.compiler.write_text(self.compiler.read_text().replace("env ", f"{refusal}\nenv ", 1))
        found = self.standings(*RUN[1:], f"--plugin={PLUGIN}")["candidates"]
        self.assertEqual(found["coexec:ordering=interleaved"]["outcome"], "ok")
        self.assertRegex(self.errors, "warning: .*ordering=load-bound: .*too new")
        self.refuses("too new", *RUN, f"--plugin={PLUGIN}", "--candidate=coexec:ordering=load-bound")
        self.refuses("too new", *RUN)


if __name__ == "__main__":
    unittest.main()
