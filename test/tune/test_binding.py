"""A tuned entry applies to the code that it was tuned on and to no other, on every route."""

import json
import os
import shutil
import subprocess
import unittest

from toolchain import BUILD, LLVM, SANITIZER
from tuning import PLUGIN, ROOT, Case

GPU = "gfx942"
MODEL = [f"--arch={GPU}", "--backend=model"]
STALE = "its code is not what was tuned"
RDC = ["-fgpu-rdc", "--hip-link"]

SOURCE = """
using Factor = _Float16 __attribute__((ext_vector_type(4)));
using Sum = float __attribute__((ext_vector_type(4)));
__attribute__((device)) static const float Scales[] = {1.5f, 2.5f, 3.5f, 4.5f};
__attribute__((device, noinline)) static float finish(float X, int I) { return X * Scales[I & 3] + 7.0f; }

extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void
main_kernel(Sum *__restrict Out, const Factor *__restrict In, unsigned Steps) {
  __attribute__((shared)) Factor Tile[512];
  const unsigned Lane = __builtin_amdgcn_workitem_id_x();
  Tile[Lane] = In[Lane];
  __builtin_amdgcn_s_barrier();
  Sum Sums[4] = {};
  float Total = 0;
#pragma nounroll
  for (unsigned Step = 0; Step < Steps; ++Step)
    for (unsigned I = 0; I < 4; ++I) {
      Sums[I] = __builtin_amdgcn_mfma_f32_16x16x16f16(Tile[(Lane ^ Step) + I], In[0], Sums[I], 0, 0, 0);
      Total += __builtin_amdgcn_exp2f(Sums[(I + 2) % 4][0]);
    }
  for (unsigned I = 0; I < 4; ++I)
    Out[4 * Lane + I] = Sums[I] * finish(Total, Lane);
}
"""
NEIGHBOUR = """
__attribute__((device)) int Counter;
__attribute__((global)) void other(int *Out) { __attribute__((shared)) volatile int Own[8]; *Out = Own[Counter++]; }
"""


class Binding(Case):
    def write(self, name, text):
        (self.directory / name).write_text(text)
        return name

    def export(self, *sources):
        """Gives each source's entry a folder of its own to dump regions in, which shows where it was applied."""
        entries = []
        for source in sources:
            self.tune("run", source, *MODEL, "--candidate=stock", f"--name={source}")
            entries += json.loads(self.tune("export", f"--run={source}"))["kernels"]
        tuned = json.loads(self.tune("export"))
        self.assertCountEqual(tuned["kernels"], entries)
        for source, entry in zip(sources, entries, strict=True):
            entry["attributes"] = {"amdgpu-sched-strategy": "coexec"}
            entry["attributes"]["coexec-dump-regions"] = str(self.directory / f"applied-{source}")
        self.write("tuned.json", json.dumps(tuned | {"kernels": entries}))

    def applied(self):
        """The sources whose entries the last compile applied, and how often it called one stale."""
        folders = sorted(self.directory.glob("applied-*"))
        for folder in folders:
            shutil.rmtree(folder)
        return [folder.name.removeprefix("applied-") for folder in folders], self.errors.count(STALE)

    def check_routes(self, launchers):
        edited = SOURCE.replace("(I + 2)", "(I + 1)")
        self.export(self.write("a.hip", SOURCE), self.write("b.hip", SOURCE.replace("Lane ^ Step", "Lane + Step")))
        self.write("moved.hip", f"// A comment.\n{NEIGHBOUR}{SOURCE.replace('Total', 'Whole')}")
        self.write("edited.hip", edited)
        for launcher in launchers:
            for flags in ([], ["-foffload-lto"], RDC):
                for source, more, wanted in (
                    ("b.hip", [], (["b.hip"], 0)),
                    ("moved.hip", ["-g", "-cuid=other", "-fno-discard-value-names"], (["a.hip"], 0)),
                    ("edited.hip", [], ([], 1)),
                ):
                    with self.subTest(launcher=launcher, flags=flags, source=source):
                        self.build(source, GPU, *flags, *more, launcher=launcher)
                        self.assertEqual(self.applied(), wanted, self.errors)

    def test_each_kernel_of_one_name_gets_its_own_entry(self):
        self.check_routes([None] if SANITIZER else [None, ["--opt-in"]])

    @unittest.skipUnless(shutil.which("clang-19"), "there is no clang-19")
    def test_behind_clang_19(self):
        self.compiler = shutil.which("clang-19")
        self.check_routes([["--opt-in"]])

    def test_the_new_offload_driver(self):
        self.export(self.write("a.hip", SOURCE))
        command = [self.compiler, "-x", "hip", "-O3", "-nogpuinc", "-nogpulib", f"--offload-arch={GPU}", "-c", "a.hip"]
        command += ["--offload-new-driver", "-include", ROOT / "test/lit/Inputs/host_launch.h"]
        command += [f"-fpass-plugin={PLUGIN}", "-Xoffload-linker", f"--load-pass-plugin={PLUGIN}"]
        command += ["-Xclang", "-mllvm", "-Xclang", "-coexec-tuned=tuned.json"]
        self.errors = subprocess.check_output(command, cwd=self.directory, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(self.applied(), (["a.hip"], 0), self.errors)

    def test_whatever_changes_the_code_unbinds(self):
        self.export(self.write("a.hip", SOURCE))
        edits = [
            ("+ 7.0f", "+ 8.0f"),
            ("3.5f", "3.75f"),
            ("Tile[512]", "Tile[1024]"),
            ("(256, 256)", "(128, 128)"),
            ("global,", "global, amdgpu_waves_per_eu(1, 1),"),
            ("Sum *__restrict", "Sum *"),
            ("Step < Steps", "Step <= Steps"),
            ("Total += ", "__builtin_amdgcn_sched_barrier(0); Total += "),
        ]
        for old, new in edits:
            with self.subTest(new):
                self.assertIn(old, SOURCE)
                self.build(self.write("edited.hip", SOURCE.replace(old, new)), GPU)
                self.assertEqual(self.applied(), ([], 1))
        for flag in ("-ffast-math", "-ffp-contract=off", "-fgpu-flush-denormals-to-zero", "-mtgsplit", "-Os"):
            with self.subTest(flag):
                self.build("a.hip", GPU, flag)
                self.assertEqual(self.applied(), ([], 1))

    def test_a_stale_kernel_is_scheduled_as_if_it_were_not_listed(self):
        self.export(self.write("a.hip", SOURCE))
        self.write("none.json", '{"format": "coexec-tuned", "version": 2, "kernels": []}')
        source = self.write("edited.hip", SOURCE.replace("+ 7.0f", "+ 8.0f"))
        selects = ["-Xclang", "-mllvm", "-Xclang", "-amdgpu-sched-strategy=coexec"]
        for launcher, flags in ((None, selects), ([], [])):
            build = [source, GPU, "-fuse-cuid=none", *flags]
            unlisted = self.build(*build, launcher=launcher, tuned="none.json").read_bytes()
            self.assertEqual(self.build(*build, launcher=launcher).read_bytes(), unlisted)
            self.assertEqual(self.applied(), ([], 1))

    def test_ir_in_llc_and_as_triton_gives_it(self):
        ir = (BUILD / f"corpus/{GPU}/attn_fwd.ll").read_text()
        self.export(self.write("a.ll", ir))
        self.write("edited.ll", ir.replace(" add ", " sub ", 1))
        generators = (
            [LLVM / "llc", f"-load-pass-plugin={PLUGIN}", "-mtriple=amdgcn-amd-amdhsa"],
            [BUILD / "bin/coexec-llc", "-fp-contract=fast", "-producer=Triton 3.6.0 (0)", "-allow-unaudited"],
        )
        for generator, environment in zip(generators, (SANITIZER, {}), strict=True):
            for source, wanted in (("a.ll", (["a.ll"], 0)), ("edited.ll", ([], 1))):
                command = [*generator, "-O3", f"-mcpu={GPU}", "-coexec-tuned=tuned.json", source]
                self.errors = subprocess.check_output(
                    command, cwd=self.directory, stderr=subprocess.STDOUT, text=True, env=os.environ | environment
                )
                self.assertEqual(self.applied(), wanted, generator)


if __name__ == "__main__":
    unittest.main()
