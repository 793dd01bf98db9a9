"""Each target's facts agree with llc's, and those that have no kernels of their own take a relative's."""

import json
import re
import subprocess
import tempfile
import unittest

from toolchain import BUILD, EXPERT, GPUS, LLVM, PLUGIN, RELATIVES, STRESS, analyze, complaint, in_parallel, llc

MANIFEST = json.loads((BUILD / "corpus/manifest.json").read_text())
TARGETS = [*GPUS, *(target for relatives in RELATIVES.values() for target in relatives)]
NOT_IN_EVERY_LLVM = ["gfx1154", "gfx1250-strict"]
RDNA = [target for target in TARGETS if re.match("gfx1(1|20|2-)", target)]

# A kernel that needs all VGPRs up to the given one.
SIZED = """
define amdgpu_kernel void @k{0}() "amdgpu-flat-work-group-size"="1,64" "amdgpu-agpr-alloc"="0" {{
  call void asm sideeffect "v_mov_b32 v{0}, 0", "~{{v{0}}}"()
  ret void
}}
"""

TRANSCENDENTAL = """
define float @f(float %a) {
  %b = call float @llvm.amdgcn.exp2.f32(float %a)
  %c = fadd float %b, %b
  ret float %c
}
"""

WIDE_MAD = """
define i64 @f(i32 %a, i32 %b, i64 %c) {
  %x = zext i32 %a to i64
  %y = zext i32 %b to i64
  %product = mul i64 %x, %y
  %sum = add i64 %product, %c
  ret i64 %sum
}
"""


def figures(name, assembly):
    return [int(figure) for figure in re.findall(rf"^; {name}: (\d+)", assembly, re.M)]


def is_refused(target, code):
    result = analyze("--verify", f"--mcpu={target}", text=code + "\ns_endpgm\n")
    return {0: False, 2: True}[result.returncode]


class Facts(unittest.TestCase):
    def test_the_analyser_lists_these_targets(self):
        with tempfile.NamedTemporaryFile() as file:
            llc("gfx908", ["-filetype=obj", "-o", file.name], WIDE_MAD)
            self.assertCountEqual(re.findall(r"gfx[\w-]+", analyze(file.name).stderr), TARGETS + NOT_IN_EVERY_LLVM)

    def test_code_objects_name_their_target_and_fit_as_many_waves_as_llc_says(self):
        source = "".join(SIZED.format(last) for count in range(8, 256, 8) for last in (count - 1, count))
        for target in TARGETS:
            with self.subTest(target), tempfile.NamedTemporaryFile() as file:
                assembly = llc(target, [], source).stdout
                command = [LLVM / "llvm-mc", "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", "-filetype=obj"]
                subprocess.run([*command, "-o", file.name], input=assembly, text=True, check=True)
                kernels = json.loads(analyze("--json", file.name).stdout)["kernels"]
                self.assertEqual({kernel["gpu"] for kernel in kernels}, {target})
                self.assertEqual([kernel["waves"] for kernel in kernels], figures("Occupancy", assembly))

    def test_a_transcendental_needs_a_wait_where_llc_adds_one(self):
        waits = {target: "depctr" in llc(target, [], TRANSCENDENTAL).stdout for target in RDNA}
        self.assertEqual({t: is_refused(t, "v_exp_f32 v0, v0\nv_add_f32 v0, v0, v0") for t in RDNA}, waits)
        self.assertEqual(set(waits.values()), {False, True})

    def test_a_wide_mad_may_overwrite_the_high_half_of_its_addend(self):
        self.assertFalse(is_refused("gfx1100", "v_mad_u64_u32 v[14:15], null, v0, v1, v[13:14]"))

    def test_a_wide_mad_may_overwrite_its_source_where_llc_lets_it(self):
        overlapping = "v_mad_u64_u32 v[0:1], null, v0, v1, v[2:3]"
        avoids = {target: overlapping not in llc(target, [], WIDE_MAD).stdout.replace("_co_", "_") for target in RDNA}
        self.assertEqual({target: is_refused(target, overlapping) for target in RDNA}, avoids)
        self.assertEqual(set(avoids.values()), {False, True})


def kernels_of(gpu):
    """Those with matrix work that a generic target can express: it has no FP8 on CDNA."""
    entries = [entry for entry in MANIFEST if entry["arch"] == gpu and entry["matrix_instructions"]]
    sources = {entry["name"]: (BUILD / "corpus" / entry["file"]).read_text() for entry in entries}
    return [(name, source) for name, source in sources.items() if not re.search(r"amdgcn\.\S*[fb][pf]8", source)]


def retarget(source, target):
    """A generic target needs code objects of version 6. Triton's ban on register halves goes too."""
    source = re.sub(r'"target-cpu"="\w+"', f'"target-cpu"="{target}"', source)
    source = source.replace('"target-features"="-real-true16"', "")
    return source.replace('"amdhsa_code_object_version", i32 500', '"amdhsa_code_object_version", i32 600')


def some_of(kernels, turn):
    """Two at a time, so that relatives share out the kernels."""
    return kernels if STRESS else [kernels[(turn + step) % len(kernels)] for step in (0, len(kernels) // 2)]


class Kernels(unittest.TestCase):
    def check(self, builds):
        def build(job):
            target, flags, _, source = job
            source = retarget(source, target)
            with tempfile.NamedTemporaryFile("w", suffix=".json") as model:
                # Without the margin, a small gain too yields scheduled code to verify.
                json.dump({"version": 1, target: {"gain_margin": 0}}, model)
                model.flush()
                return llc(target, flags, source), llc(target, [*flags, *PLUGIN, f"-coexec-model={model.name}"], source)

        changed = set()
        for (target, flags, name, _), (stock, ours) in zip(builds, in_parallel(build, builds), strict=True):
            with self.subTest(target=target, flags=flags, kernel=name):
                self.assertEqual((ours.returncode, complaint(ours)), (0, ""))
                self.assertNotIn("the verifier rejects", ours.stderr)
                self.assertLessEqual(figures("ScratchSize", ours.stdout), figures("ScratchSize", stock.stdout))
                verified = analyze("--verify", text=ours.stdout)
                self.assertEqual(verified.returncode, 0, verified.stdout + verified.stderr)
                self.assertIn(f" on {target}:", verified.stdout)
                if ours.stdout != stock.stdout:
                    changed.add(target)
        self.assertEqual(changed, {target for target, *_ in builds})

    def test_a_relative_schedules_and_verifies(self):
        self.check(
            [
                (target, [], *kernel)
                for gpu, relatives in RELATIVES.items()
                for turn, target in enumerate(relatives)
                for kernel in some_of(kernels_of(gpu), turn)
            ]
        )

    def test_gfx12_may_name_register_halves(self):
        self.check(
            [
                (gpu, ["-mattr=+real-true16", *mode], *kernel)
                for gpu in ("gfx1201", "gfx1250")
                for turn, mode in enumerate(([], EXPERT))
                for kernel in some_of([k for k in kernels_of(gpu) if "tdm" not in k[0]], turn)
            ]
        )


if __name__ == "__main__":
    unittest.main()
