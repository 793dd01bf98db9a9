"""Every command, flag, JSON field and key of release 0.1 still works. Later releases may only add to them."""

import ast
import json
import re
import shutil
import subprocess
import unittest

from toolchain import BUILD, analyze
from tuning import LAUNCH, ROOT, Case

DATA = ROOT / "test/data"
INTERFACE = json.loads((DATA / "interface-v1.json").read_text())
MODEL = ["--arch=gfx950", "--backend=model"]

EVERYTHING = """define amdgpu_kernel void @everything(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c,
                                    ptr addrspace(1) %d, ptr addrspace(1) %e, i32 %n) {
  ret void
}
"""
OPEN_HAZARD = """v_mfma_f32_16x16x32_f16 v[4:7], v[0:3], v[0:3], v[4:7]
v_add_f32 v8, v4, v4
"""


def fields(value, path=""):
    """Paths such as "kernels[].name"."""
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")}
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields(item, f"{path}.{key}".lstrip("."))}
    return {path}


class Names(Case):
    def assert_has_fields(self, name, *documents):
        found = {field for document in documents for field in fields(json.loads(document))}
        self.assertEqual(set(INTERFACE["fields"][name]) - found, set(), name)

    def test_help_lists_every_command_and_flag(self):
        for command, flags in INTERFACE["flags"].items():
            program, *words = command.split()
            text = subprocess.check_output([BUILD / "bin" / program, *words, "--help"], text=True)
            listed = re.findall(r"^ +(--[a-z-]+|=[a-z]+|[a-z]+(?= +- ))", text, re.M)
            self.assertEqual(set(flags.split()) - set(listed), set(), command)
        for program in ("coexec-analyze", "coexec-tune"):
            self.assertRegex(subprocess.check_output([BUILD / "bin" / program, "--version"], text=True), program)

    def test_the_tuners_json(self):
        self.plug_in()
        flags = self.script({"max-ilp": "speed=1.5"})
        self.assert_has_fields("standings", self.tune("run", "kernels", "--json", "--save-jobs=jobs", *flags))
        (job,) = self.directory.glob("jobs/*max-ilp*")
        self.assert_has_fields("job", job.read_text())
        self.assert_has_fields("replay", self.tune("replay", job, "--json", "--device=0", "--timeout=20"))
        self.assert_has_fields("comparison", self.tune("compare", "last", "last", "--json"))
        self.assert_has_fields("tuned", self.tune("export"))
        self.assert_has_fields("dump", self.tune("dump"))

    def test_the_analysers_json(self):
        command = [self.compiler, "-x", "hip", "-O3", "-g", "-nogpuinc", "-nogpulib", "--offload-device-only", "-S"]
        source = ROOT / "hip-kernels/gated_mlp.hip"
        assembly = subprocess.check_output([*command, "--offload-arch=gfx950", "-o-", source], text=True)
        trace = self.directory / "trace.json"
        reports = (analyze("--json", "--mcpu=gfx950", f"--trace={trace}", text=t) for t in (OPEN_HAZARD, assembly))
        self.assert_has_fields("report", *(report.stdout for report in reports))
        self.assert_has_fields("trace", trace.read_text())

    def test_a_launch_file_gives_the_same_keys(self):
        """Otherwise no stored result could be used again."""
        self.plug_in()
        (self.directory / "all.ll").write_text(EVERYTHING)
        (self.directory / "given.bin").write_bytes(bytes(range(64)))
        shutil.copy(DATA / "launch-v1.yaml", self.directory / "all.yaml")
        self.tune("run", "all.ll", "--candidate=stock", status=1)  # The made-up GPU cannot run this kernel.
        self.assertEqual(
            {r["basis"]: r["problem"] for r in json.loads(self.tune("dump"))["results"]}, INTERFACE["keys"]
        )

    def test_the_python_package(self):
        """Read as text, since importing it needs Triton."""
        top = ast.parse((ROOT / "python/coexec_triton/__init__.py").read_text()).body
        (exported,) = (node.value for node in top if ast.unparse(node).startswith("__all__"))
        self.assertLessEqual({"FallbackWarning", "ToolError", "disable", "enable"}, set(ast.literal_eval(exported)))
        (enable,) = (node.args for node in top if getattr(node, "name", "") == "enable")
        self.assertLessEqual({"only", "prefix", "llc"}, {argument.arg for argument in enable.kwonlyargs})
        self.assertIsNotNone(enable.kwarg)


class Flags(Case):
    """Those that no other test uses."""

    def test_all_and_jobs(self):
        run = ["run", "kernels", *MODEL, "--candidate=max-ilp", "--candidate=max-memory-clause", "--jobs=1"]
        self.assertEqual([self.tune(*run, *flag).count("% ->") for flag in ([], ["--all"])], [1, 3])

    def test_thorough(self):
        self.script({"coexec": "fault=compile"})  # Only the names matter, and a long search would be slow.
        source = ROOT / "hip-kernels/gemm.hip"
        self.assertIn("coexec:effort=max", self.standings(source, *MODEL, "--thorough", status=1)["candidates"])

    def test_lds(self):
        (self.directory / "kernels/twice.yaml").unlink()
        few, many = (
            self.standings("kernels", *MODEL, "--candidate=stock", f"--lds={size}")["candidates"]["stock"]["modelled"]
            for size in (65536, 0)
        )
        self.assertLess(few["waves"], many["waves"])

    def test_cold(self):
        self.plug_in()
        for flags, method in (["--cold=false"], "latency, warm"), (["--mode=throughput", "--cold"], "throughput, cold"):
            self.assertIn(method, self.tune("run", "kernels", "--candidate=stock", "--rounds=12", *flags))

    def test_compile_timeout(self):
        self.compiler.write_text(
            self.compiler.read_text().replace("env ", "test $strategy != max-ilp || sleep 99\nenv ")
        )
        found = self.standings("kernels", *MODEL, "--candidate=max-ilp", "--compile-timeout=5")
        self.assertEqual(found["candidates"]["max-ilp"]["outcome"], "compile-timeout")

    def test_binary_dump_and_export_of_one_run(self):
        shutil.copy(DATA / "store-v1.db", self.store)
        self.tune("dump", "--binary", "packed")
        self.assertEqual((self.directory / "packed").read_bytes(), (DATA / "results-v1.msgpack").read_bytes())
        self.tune("run", "kernels", "--arch=gfx90a", "--candidate=stock", "--name=new")
        self.assertEqual(
            [kernel["gpu"] for kernel in json.loads(self.tune("export", "--run=new"))["kernels"]], ["gfx90a"]
        )

    def test_profile(self):
        self.plug_in()
        self.add_kernel("twice", LAUNCH.replace("  - {N: 100}", "  - {N: 100}\n  - {N: 7}"))
        profiler = self.install_profiler()
        profile = ["profile", "kernels/twice.hip", "--candidate=stock", "--rounds=12"]
        self.tune(*profile, "--kernel=twice", "--size=1", "--output=traces", "--profiler-flag=--att")
        self.assertIn("/traces --att --", profiler.with_suffix(".words").read_text())
        self.assertEqual({what.split()[1] for _, _, what in self.calls() if what.startswith("launch")}, {"7"})
        self.refuses("describes the kernel thrice", *profile, "--kernel=thrice")


if __name__ == "__main__":
    unittest.main()
