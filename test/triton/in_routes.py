"""Every route gives the same verdict on the same IR, rival, launch and model. test_wheels.py runs this."""

import json
import os
import re
import subprocess
import unittest
from pathlib import Path
from unittest import mock

import coexec_triton
import triton
from coexec_triton.producers import for_tritons_assembler
from in_triton import PREFIX, Case
from triton.backends.amd.compiler import HIPBackend, Language
from triton.backends.compiler import GPUTarget

ROOT = Path(__file__).resolve().parents[2]
CLANG = Path(os.environ["COEXEC_LLVM"], "clang")
GPU = "gfx942"
GEMM, GEMM_BLOCK_SIZE = ROOT / "hip-kernels/gemm.hip", 512
FROM_IR = [CLANG, "-x", "ir", "--target=amdgcn-amd-amdhsa", f"-mcpu={GPU}", "-O3", "-nogpulib", "kernel.ll"]
FROM_IR += ["-Xclang", "-disable-llvm-passes"]
GAIN = r"a modelled gain of (\d+\.\d\d)"
TIE = """
using Sums = float __attribute__((ext_vector_type(4)));
extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, 256))) void chain(Sums *Out, float A, int Count) {
  Sums Total = {};
#pragma nounroll
  for (int I = 0; I < Count; ++I)
    Total = __builtin_amdgcn_mfma_f32_16x16x4f32(A, A, Total, 0, 0, 0);
  *Out = Total;
}
"""


class Routes(Case):
    """Each route returns whether it takes our code, and the gain if it does."""

    def call(self, *command):
        result = subprocess.run(command, cwd=self.directory, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout + result.stderr

    def flags(self):
        return [f"-coexec-{name}={value}" for name, value in self.settings.items()]

    def plugin(self):
        flags = [word for flag in ("-amdgpu-sched-strategy=coexec", *self.flags()) for word in ("-mllvm", flag)]
        said = self.call(*FROM_IR, f"-fpass-plugin={PREFIX}/lib/libCoExec.so", *flags, "-Rpass=coexec", "-oours")
        (verdict,) = re.findall(": chose .*", said)
        return "chose stock code" not in verdict and re.search(GAIN, verdict)[1]

    def analyser(self):
        self.call(*FROM_IR, "-otheirs")
        flags = [f"--{name}={self.settings[name]}" for name in ("block-size", "model") if name in self.settings]
        static = re.search(r"group_segment_fixed_size (\d+)", self.call(*FROM_IR, "-S", "-o-"))[1]
        flags.append(f"--lds={int(static) + self.settings['dynamic-lds']}")
        said = self.call(PREFIX / "bin/coexec-analyze", *flags, "--judge", "theirs", "ours")
        return "B may not replace A" not in said and re.search(GAIN, said)[1]

    def launcher(self):
        said = self.call(PREFIX / "bin/coexec-cc", "--verbose", *self.flags(), *FROM_IR, "-olaunched")
        (note,) = re.findall("coexec-cc: .*", said)
        return "kept the compiler's code" not in note and re.search(GAIN, note)[1]

    def tuner(self):
        run = ["run", "kernel.ll", "--backend=model", f"--compiler={CLANG}", "--candidate=coexec"]
        run += [f"--{name.removeprefix('dynamic-')}={value}" for name, value in self.settings.items()]
        (kernel,) = json.loads(self.call(PREFIX / "bin/coexec-tune", *run, "--json", "--quiet"))["kernels"]
        return kernel["winner"] != "stock" and f"{kernel['candidates'][1]['modelled_gain']:.2f}"

    def triton(self):
        """Its stages get this IR, and its own back end is replaced with the other routes' rival."""
        ir, stages = (self.directory / "kernel.ll").read_text(), {}
        triton._C.libtriton.llvm.init_targets()
        backend = triton.compiler.make_backend(GPUTarget("hip", GPU, 64))
        stock = for_tritons_assembler(self.call(*FROM_IR, "-S", "-o-"), "")
        metadata = {"name": re.search(r"amdgpu_kernel void @(\w+)", ir)[1], "shared": self.settings["dynamic-lds"]}
        metadata |= {"num_warps": self.settings["block-size"] // 64, "warp_size": 64}
        model = {"model": self.settings["model"]} if "model" in self.settings else {}
        with coexec_triton.enable(**model), mock.patch.object(HIPBackend, "make_amdgcn", return_value=stock):
            backend.add_stages(stages, backend.parse_options({"enable_fp_fusion": False}), Language.TRITON)
            stages["amdgcn"](ir, metadata)
        record = metadata["coexec"]
        self.assertFalse(record["failed"], record)
        return record["kept"] == "coexec" and re.search(GAIN, record["reason"])[1]

    def verdict(self, source, lds=0, block_size=256, **settings):
        self.settings = {"dynamic-lds": lds, "block-size": block_size, **settings}
        hip = ["-x", "hip", "-O3", "-nogpuinc", "-nogpulib", "--offload-device-only", f"--offload-arch={GPU}"]
        self.call(CLANG, *hip, "-mcode-object-version=5", "-S", "-emit-llvm", source, "-okernel.ll")
        routes = (self.plugin, self.analyser, self.launcher, self.tuner, self.triton)
        verdicts = {route.__name__: route() for route in routes}
        self.assertEqual(len(set(verdicts.values())), 1, verdicts)
        return float(verdicts["plugin"])

    def test_a_winner(self):
        self.assertGreater(self.verdict(GEMM, block_size=GEMM_BLOCK_SIZE), 1.1)

    def test_a_tie(self):
        (self.directory / "tie.hip").write_text(TIE)
        self.assertFalse(self.verdict("tie.hip"))

    def test_no_loop(self):
        self.assertGreater(self.verdict(ROOT / "test/lit/launcher/no-loop.hip"), 1)

    def test_dynamic_lds(self):
        self.assertGreater(self.verdict(ROOT / "test/lit/launcher/dynamic-lds.hip", lds=32768), 1.1)

    def test_a_model_file(self):
        model = self.directory / "model.json"
        model.write_text('{"version": 1, "gfx942": {"lds_latency": 200, "memory_latency": 2000}}')
        self.assertGreater(self.verdict(GEMM, block_size=GEMM_BLOCK_SIZE, model=model), 1.1)


if __name__ == "__main__":
    unittest.main()
