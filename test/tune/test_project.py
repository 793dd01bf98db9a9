"""The tuner on a project: its database, its flags, its templates and its rebuild."""

import json
import re
import shlex
import shutil
import subprocess
import unittest

from toolchain import BUILD, HIP_DECLARATIONS, LLVM, analyze
from tuning import HERE, ROOT, Case

FAST = "--candidate=coexec:effort=fast"
BARE = ["-x", "hip", "-nogpuinc", "-nogpulib"]


class Project(Case):
    def setUp(self):
        super().setUp()
        shutil.copytree(HERE / "project", self.directory, dirs_exist_ok=True)
        (self.directory / "build").mkdir()

    def write_database(self, *flags, compiler=None, sources=("gemm.cu", "copy.cu")):
        common = [str(compiler or self.compiler), *BARE, "-O3", "-I../include", "-DTILES=16", *flags]
        entries = [
            {"directory": "build", "file": f"../{name}", "arguments": [*common, "-MD", "-MF", "d", "-c", f"../{name}"]}
            for name in sources
        ]
        entries.append({"directory": "build", "file": "../host.cpp", "command": "g++ -c '../host.cpp' -o host.o"})
        for entry in entries:
            entry["directory"] = str(self.directory / "build")
        (self.directory / "build/compile_commands.json").write_text(json.dumps(entries))
        self.wrapper, self.compiler = self.compiler or self.wrapper, None

    def kernels(self, *arguments):
        return json.loads(self.tune("run", "--json", *arguments))["kernels"]

    def front_end_runs(self):
        commands = self.wrapper.with_suffix(".commands").read_text().splitlines()
        return [re.search(r"\w+\.cu\b", line)[0] for line in commands if "-emit-llvm " in line]

    def test_the_matrix_kernels_are_found_and_the_front_end_runs_once(self):
        self.write_database("--offload-arch=gfx942:xnack-", "--offload-arch=gfx803", "-Werror", "-mavx2")
        found = self.kernels("build", FAST, "--candidate=max-ilp")
        self.assertEqual({(k["source"], k["gpu"]) for k in found}, {("gemm.cu", "gfx942:xnack-")})
        self.assertEqual([len(k["candidates"]) for k in found], [3, 3])
        self.assertEqual(self.front_end_runs(), ["gemm.cu"])
        self.assertEqual([path.name for path in (self.directory / "build").iterdir()], ["compile_commands.json"])
        self.assertEqual(self.kernels("build/compile_commands.json", FAST, "--candidate=max-ilp"), found)
        self.assertEqual(self.front_end_runs(), ["gemm.cu"])

    def test_nothing_is_written_into_the_project(self):
        build = self.directory / "build"
        flags = shlex.split("""
            -dependency-file a.d -foptimization-record-file=b.yaml -fproc-stat-report=c.csv -gen-cdb-fragment-path d
            -save-stats -save-stats=obj --save-temps -MJe.json -serialize-diagnostics f.dia -g -gsplit-dwarf
            -Wp,-MMD,g.d,-DKEPT -Xclang -header-include-file -Xclang h.txt -Xclang=-stats-file=i.json -fstack-usage
            -Xarch_device -ftime-trace=j.json -Xclang -mllvm -Xclang -info-output-file=k.txt -ftime-report --output=l
            -Wl,-Map,m.map -Xoffload-linker --reproduce=n.tar -Xclang -dependency-dot -Xclang o.dot
        """)
        self.write_database("--offload-arch=gfx942", *flags, "-mllvm", f"-coexec-dump-regions={build}/regions")
        source = self.directory / "gemm.cu"
        source.write_text("#ifndef KEPT\n#error\n#endif\n" + source.read_text())
        ours = {self.store, self.wrapper.with_suffix(".commands")}
        before = set(self.directory.rglob("*"))  # The temporary files are there too.
        self.assertEqual(len(self.kernels("build", FAST)), 2)
        self.assertEqual(set(self.directory.rglob("*")) - before, ours)

    def test_kernels_of_one_launch_file_share_the_front_end(self):
        self.write_database("--offload-arch=gfx942")
        self.tune("init", "gemm.cu", "--project=build", "--kernel=gemm")
        self.assertEqual(len(self.kernels("gemm.cu", "--project=build", FAST)), 2)
        self.assertEqual(self.front_end_runs(), ["gemm.cu", "gemm.cu"])  # One is for `init`.

    def test_names_choose_kernels_and_their_lds(self):
        self.write_database("--offload-arch=gfx942")
        for name, count in (("gemm", 2), ("tiles::gemm<16>", 1), ("*<8>", 1), ("copy", 1), ("clear", 1)):
            self.assertEqual(len(self.kernels("build", "--candidate=stock", f"--kernel={name}")), count, name)
        self.refuses("no kernel 'gemm<3>', only .*gemm<16>; gemm<8>", "run", "build", FAST, "--kernel=gemm<3>")
        self.refuses("no kernel 'gem'", "run", "build", FAST, "--lds=gem=1")
        self.refuses("must be BYTES or KERNEL=BYTES", "run", "build", "--lds=1k")

        found = self.kernels("build", FAST, "--lds=gemm<16>=2048", "--lds=65536")
        self.assertEqual({k["winner"] for k in found}, {"coexec:effort=fast"})
        winners = json.loads(self.tune("export", "--run=last"))["kernels"]
        self.assertEqual([w["attributes"]["coexec-dynamic-lds"] for w in winners], ["2048", "65536"])

    def test_sources_take_include_directories_and_macros(self):
        shutil.copy(self.directory / "gemm.cu", self.directory / "gemm.CPP")
        for flags in (["gemm.cu", "-Iinclude", "-DTILES=4"], ["gemm.CPP", "-I", "include", "-D", "TILES=4"]):
            names = {k["name"] for k in self.kernels(*flags, "--arch=GFX950:xnack+", "--candidate=stock")}
            self.assertEqual(len(names), 3)
            self.assertTrue(any("gemmILi4E" in name for name in names))

    def test_tables_fit_and_their_names_can_be_given_back(self):
        self.write_database("--offload-arch=gfx942", "-DLONG_NAMES")
        for width in (80, 120):
            self.environment["COLUMNS"] = str(width)
            table = self.tune("run", "build", FAST, "--all")
            for text in (table, self.tune("compare", "last", "last")):
                self.assertLessEqual(max(map(len, text.splitlines()[1:])), width, text)
        names = set(re.findall(r"gemm#\w+", table))
        self.assertEqual(len(names), 2)
        chosen = {k["name"] for name in names for k in self.kernels("build", "--candidate=stock", f"--kernel={name}")}
        self.assertEqual(len(chosen), 2)

    def test_two_ways_to_compile_one_source_stay_apart(self):
        self.write_database("--offload-arch=gfx942", sources=["gemm.cu"] * 3)
        path = self.directory / "build/compile_commands.json"
        path.write_text(path.read_text().replace("TILES=16", "TILES=4", 1))
        self.assertEqual({k["source"] for k in self.kernels("build", "--candidate=stock")}, {"gemm.cu", "gemm.cu (2)"})

    def test_launchers_and_response_files(self):
        self.write_database("@flags.rsp")
        (self.directory / "build/flags.rsp").write_text("--offload-arch=gfx90a,gfx950\n")
        path = self.directory / "build/compile_commands.json"
        path.write_text(path.read_text().replace('"arguments": [', '"arguments": ["coexec-cc", "--opt-in", "ccache",'))
        self.assertEqual({k["gpu"] for k in self.kernels("build", "--candidate=stock")}, {"gfx90a", "gfx950"})
        self.assertEqual({k["gpu"] for k in self.kernels("build", "--candidate=stock", "--arch=gfx950")}, {"gfx950"})

    def test_a_gpu_that_the_project_takes_back_is_not_tuned(self):
        self.write_database("--offload-arch=gfx942,gfx950", "--no-offload-arch=gfx950")
        self.assertEqual({k["gpu"] for k in self.kernels("build", "--candidate=stock")}, {"gfx942"})
        self.kernels("build", "--candidate=stock", "--arch=gfx950", "--arch=gfx942")
        self.assertIn("only the last --arch counts", self.errors)

    def test_stock_keeps_the_projects_own_strategy(self):
        self.write_database("--offload-arch=gfx942", "-mllvm", "-amdgpu-sched-strategy=max-ilp")
        self.kernels("build", "--candidate=stock")
        winners = json.loads(self.tune("export"))["kernels"]
        self.assertEqual([w["attributes"] for w in winners], [{"amdgpu-sched-strategy": "max-ilp"}] * 2)

    def test_a_kernel_that_opts_out_stays_stock(self):
        source = self.directory / "gemm.cu"
        text = source.read_text()
        copy = text[text.index("namespace tiles {") : text.index("KERNEL clear")].replace("tiles", "off")
        source.write_text(text + "#include <coexec/attributes.h>\n" + copy.replace("KERNEL", "COEXEC_OFF KERNEL"))
        self.write_database("--offload-arch=gfx942", f"-I{ROOT}/include")
        found = self.kernels("build", FAST, "--candidate=max-ilp")
        tried = {("3off" in k["name"], len(k["candidates"]), k["winner"] == "stock") for k in found}
        self.assertEqual(tried, {(True, 1, True), (False, 3, False)})
        self.assertEqual(self.tune("run", "build", FAST, "--kernel=off::gemm").count("its source opts out"), 2)

    def test_refusals(self):
        (self.directory / "build/CMakeCache.txt").touch()
        self.refuses("CMAKE_EXPORT_COMPILE_COMMANDS=ON", "run", "build")
        self.write_database("--offload-arch=gfx942", "-O0")
        self.refuses("does not optimise it", "run", "build")
        self.refuses("does not compile 'kernels/twice.hip'", "run", "kernels/twice.hip", "--project=build")
        self.write_database("--offload-arch=gfx942", compiler=self.wrapper, sources=["copy.cu"])
        self.refuses("no kernel there has matrix instructions", "run", "build")
        self.write_database(compiler=self.wrapper, sources=[])
        self.refuses("has no command that compiles HIP", "run", "build")
        for text, cause in (("{}", "not a list"), ('[{"file": "a"}]', r"commands\[0\].directory"), ("[", "1:1")):
            (self.directory / "build/compile_commands.json").write_text(text)
            self.refuses(cause, "run", "build")


class CMakeProject(Case):
    """No flag is typed: CMake's database has them all, and one line of CMake takes the winners."""

    def setUp(self):
        super().setUp()
        # CMake cannot build under the quotation marks that the other tests have in their path.
        self.directory = self.directory.with_name(f"with space {self.directory.name[-8:]}")
        self.addCleanup(shutil.rmtree, self.directory)
        shutil.copytree(HERE / "project", self.directory)
        self.environment["TMPDIR"] = str(self.directory)
        self.compiler = None
        self.call("cmake", "--install", BUILD, "--prefix", "coexec")

    def call(self, *command):
        result = subprocess.run(command, cwd=self.directory, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def check(self, compiler, *flags):
        flags = [*flags, *HIP_DECLARATIONS]
        rocm = ROOT / "test/install/hip-program/rocm"
        self.call(
            *("cmake", "-GNinja", "-Bbuild", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_HIP_ARCHITECTURES=gfx942"),
            *(f"-DCMAKE_HIP_COMPILER={compiler}", f"-DCMAKE_HIP_COMPILER_ROCM_ROOT={rocm}"),
            f"-DCMAKE_HIP_FLAGS=-nogpulib -U__AMDGCN_WAVEFRONT_SIZE -D__AMDGCN_WAVEFRONT_SIZE=64 {shlex.join(flags)}",
            f"-DCMAKE_PREFIX_PATH={self.directory}/coexec",
        )
        run = ["run", "build/compile_commands.json", "--json", FAST, "--candidate=max-ilp"]
        kernels = json.loads(self.tune(*run))["kernels"]
        self.assertEqual(len(kernels), 2)
        self.assertIn("coexec_enable(TARGET TUNED tuned.json)", self.tune("export", "tuned.json"))
        with (self.directory / "CMakeLists.txt").open("a") as lists:
            lists.write("find_package(CoExec REQUIRED)\ncoexec_enable(kernels TUNED tuned.json)\n")
        self.call("cmake", "--build", "build")
        for kernel in kernels:
            (winner,) = (found for found in kernel["candidates"] if found["name"] == kernel["winner"])
            self.assertGreater(winner["modelled_gain"], 1.05)
            built = json.loads(
                analyze("--json", f"--kernel={kernel['name']}", self.directory / "build/libkernels.so").stdout
            )
            self.assertEqual(built["kernels"][0]["loops"][0]["cycles"], winner["modelled"]["cycles"])
        # Now that the project has CoExec on, stock must still be stock.
        again = json.loads(self.tune(*run))["kernels"]
        self.assertEqual([k["candidates"] for k in again], [k["candidates"] for k in kernels])

    def test_with_the_plugin(self):
        self.check(LLVM / "clang++", "-ffast-math")

    def test_with_relocatable_code(self):
        with (self.directory / "CMakeLists.txt").open("a") as lists:
            lists.writelines(f"target_{step}_options(kernels PRIVATE -fgpu-rdc)\n" for step in ("compile", "link"))
        self.check(LLVM / "clang++")

    @unittest.skipUnless(shutil.which("clang++-19"), "there is no clang-19")
    def test_with_the_launcher(self):
        self.check(shutil.which("clang++-19"))


if __name__ == "__main__":
    unittest.main()
