"""`init` drafts a launch file that fits the kernel, with each member where the compiler put it."""

import json
import unittest

from tuning import Case

STRUCTURES = """
struct Half { unsigned short Bits; };
struct Shape { int M, N; };
struct Base { char Flag; };
struct __attribute__((packed)) Packed { char First; int Misaligned; };
enum class Mode : short { A };
struct Problem : Base {
  const Half *In;
  Shape Shapes[2];
  alignas(16) float Scale;
  unsigned Low : 3, High : 5;
  union { char Narrow; double Wide; int Halves[2]; };
  static constexpr int Constant = 1;
  Mode How;
};
namespace ops {
template <typename T> __attribute__((global))
void apply(Shape S, T *__restrict Out, Problem P, Packed, const void *Raw) {
  Out[0] = S.M + P.Scale;
}
template __attribute__((global)) void apply<__bf16>(Shape, __bf16 *, Problem, Packed, const void *);
}
extern "C" __attribute__((global)) void readOnly(const int *In) {}
"""


class Init(Case):
    def test_structures_are_laid_out_as_the_compiler_does(self):
        (self.directory / "k.cu").write_text(STRUCTURES)
        self.assertIn("Wrote k.yaml", self.tune("init", "k.cu"))
        self.assertIn("'readOnly' has no pointer to write through", self.errors)
        self.plug_in()
        self.tune("run", "k.cu", "--candidate=stock", "--save-jobs=jobs")
        (job,) = self.directory.glob("jobs/apply-*")
        arguments = json.loads(job.read_text())["launch"]["arguments"]
        self.assertEqual(
            [(a["name"], a["role"], a["type"], a["offset"]) for a in arguments if "+" not in a["name"]],
            [
                ("S.M", "value", "i32", 0),
                ("S.N", "value", "i32", 4),
                ("Out", "output", "bf16", 8),
                ("P.Flag", "value", "i8", 16),
                ("P.In", "input", "f16", 24),
                ("P.Shapes[0].M", "value", "i32", 32),
                ("P.Shapes[0].N", "value", "i32", 36),
                ("P.Shapes[1].M", "value", "i32", 40),
                ("P.Shapes[1].N", "value", "i32", 44),
                ("P.Scale", "value", "f32", 48),
                ("P.Wide", "value", "f64", 56),
                ("P.How", "value", "i16", 64),
                ("argument4.First", "value", "i8", 80),
                ("Raw", "input", "u8", 88),
            ],
        )
        self.assertIn("argument4.Misaligned+0", [a["name"] for a in arguments])

    def test_unusual_parameters_fit(self):
        (self.directory / "k.cu").write_text("__attribute__((global)) void k(_Complex float C, decltype(nullptr)) {}")
        self.tune("init", "k.cu")
        self.assertRegex((self.directory / "k.yaml").read_text(), "C, type: u64, value: 0.*\n.*argument2, output")
        self.tune("run", "k.cu", "--arch=gfx942", "--candidate=stock")

    def test_a_draft_keeps_its_flags_and_replaces_nothing(self):
        before = (self.directory / "kernels/twice.yaml").read_text()
        self.refuses("twice.yaml' exists already", "init", "kernels/twice.hip")
        draft = self.tune("init", "kernels/twice.hip", "--output=-", "-Iinclude", "-DPAIR=1,2")
        self.assertIn('flags: ["-I../include", "-DPAIR=1,2"]', draft)
        self.assertIn("{name: In, input: f32, count: Elements, fill: [-1, 1]}", draft)
        self.assertEqual((self.directory / "kernels/twice.yaml").read_text(), before)
        self.refuses("no kernel 'thrice', only twice", "init", "kernels/twice.hip", "--output=-", "--kernel=thrice")

        (self.directory / "kernels/twice.yaml").write_text(draft.replace("4194304", "64"))
        self.plug_in()
        self.assertEqual(self.standings("kernels", "--candidate=stock")["basis"], "measured")

    def test_dynamic_lds_gets_a_hint(self):
        (self.directory / "k.cu").write_text(
            "extern __attribute__((shared)) int Tile[];\n"
            "__attribute__((device, noinline)) int read(int I) { return Tile[I]; }\n"
            "__attribute__((global)) void dynamic(int *Out) { *Out = read(*Out); }\n"
            "__attribute__((global)) void fixed(int *Out) { __attribute__((shared)) volatile int Own; *Out = Own; }\n"
        )
        dynamic, fixed = self.tune("init", "k.cu", "--output=-").split("---")
        self.assertIn("lds: 0 # It uses dynamic LDS", dynamic)
        self.assertIn("lds: 0\n", fixed)
        self.assertRegex(self.errors, "^coexec-tune: warning: 'dynamic' uses dynamic LDS.*\n$")

    def test_ir_gives_sizes_alone(self):
        (self.directory / "k.ll").write_text("define amdgpu_kernel void @k(ptr addrspace(1) %a, i16 %n) { ret void }")
        self.assertRegex(self.tune("init", "k.ll", "--output=-"), "argument1, output: u8.*\n.*argument2, type: u16")


if __name__ == "__main__":
    unittest.main()
