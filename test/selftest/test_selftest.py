"""`coexec-tune selftest`, from an installation with no compiler, on a GPU whose constants are planted."""

import getpass
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from toolchain import BUILD, LLVM, in_parallel

# The wheel's tests name the environment that it is installed in.
TREE = Path(os.environ.get("COEXEC_TREE", BUILD))
SHIPPED = TREE / "share/coexec/selftest"
# The interpreter executes the kernels, so they get one workgroup and a few trips.
SIZES = {
    "attention": "{Heads: 1, Length: 128}",
    "gated_mlp": "{M: 128, N: 64, K: 192}",
    "gemm": "{M: 256, N: 256, K: 192}",
    "gemm_fp8_blockscale": "{M: 128, N: 128, K: 384}",
    "rmsnorm": "{Rows: 1, Width: 512}",
}

CDNA = {"trans_cycles": 3, "double_cycles": 2, "lds_latency": 21, "lds_read_rate": 64, "lds_write_rate": 51}
CDNA |= {"vector_drain": 6, "scalar_load_latency": 11, "barrier_latency": 7, "memory_rate": 85}
CDNA |= {"cached_memory_bandwidth": 57, "cached_memory_latency": 170, "hbm_memory_bandwidth": 6}
CDNA |= {"hbm_idle_latency": 260}
WAVE32 = {"vector_latency": 7, "trans_cycles": 3, "double_cycles": 16, "lds_latency": 48, "lds_read_rate": 64}
WAVE32 |= {"lds_write_rate": 51, "vector_drain": 12, "matrix_drain": 26, "scalar_load_latency": 45}
WAVE32 |= {"barrier_latency": 25, "cached_memory_bandwidth": 39, "cached_memory_latency": 110}
WAVE32 |= {"hbm_memory_bandwidth": 3, "hbm_memory_latency": 640}
RDNA = WAVE32 | {"matrix_latency": 8, "memory_bandwidth": 16, "memory_latency": 300}
PLANTED = {
    "gfx90a": CDNA,
    "gfx942": CDNA,
    "gfx950": CDNA,
    "gfx1100": RDNA,
    "gfx1151": RDNA | {"trans_latency": 13},
    "gfx1201": RDNA | {"trans_latency": 13},
    "gfx1250": WAVE32 | {"trans_latency": 11, "memory_rate": 128},
}
# The tables' windows of bytes in flight are narrower than the benchmarks of bandwidth assume of hardware.
DEEP_QUEUES = {"memory_in_flight": 65536}


class Machine:
    """A folder with CoExec's programs and some of its kernels, and nothing in PATH."""

    def __init__(self, case, gpu, kernels=()):
        self.gpu = gpu
        self.home = Path(case.enterContext(tempfile.TemporaryDirectory(prefix="home of ada")))
        self.output = self.home / "coexec-selftest"
        self.shipped = self.home / "share/coexec/selftest"
        for folder in ("bin", "code", self.shipped / gpu):
            (self.home / folder).mkdir(parents=True)
        for program in ("coexec-llc", "coexec-tune", "coexec-tune-worker"):
            shutil.copy(TREE / "bin" / program, self.home / "bin")
        for name in kernels:
            shutil.copy(SHIPPED / gpu / f"{name}.bc", self.shipped / gpu)
            launch = re.sub(r"(  - \{[A-Z].*\n)+", f"  - {SIZES[name]}\n", (SHIPPED / f"{name}.yaml").read_text())
            (self.shipped / f"{name}.yaml").write_text(launch)

    def run(self, *arguments, planted=None, settings="noise=0.002", devices=None, **variables):
        (self.home / "planted.json").write_text(json.dumps({"version": 1, self.gpu: DEEP_QUEUES | (planted or {})}))
        environment = {
            "PATH": "/nonexistent",
            "TMPDIR": self.home,
            "COEXEC_HIP_LIBRARY": BUILD / "lib/libSimulatedGpu.so",
            "HIP_DOUBLE": f"devices={self.gpu if devices is None else devices} microseconds=100000 lds=327680",
            "SIMULATED_MODEL": self.home / "planted.json",
            "SIMULATED_CODE": self.home / "code",
            "SIMULATED_GPU": settings,
        }
        command = [self.home / "bin/coexec-tune", "selftest", "--rounds=12", *arguments]
        ended = subprocess.run(command, cwd=self.home, env=environment | variables, capture_output=True, text=True)
        self.status, self.printed, self.errors = ended.returncode, ended.stdout, ended.stderr
        return self

    @property
    def page(self):
        return (self.output / "report.md").read_text()

    @property
    def fitted(self):
        return json.loads((self.output / "model.json").read_text())[self.gpu]

    def rows(self, heading):
        lines = self.page.split(f"## {heading}\n")[1].split("##")[0].splitlines()
        names, _, *rows = (line[2:-2].split(" | ") for line in lines if line.startswith("|"))
        return [dict(zip(names, row, strict=True)) for row in rows]

    def row(self, heading, first):
        return next(row for row in self.rows(heading) if first in row.values())


class Case(unittest.TestCase):
    def ended(self, machine, status):
        self.assertEqual(machine.status, status, machine.printed + machine.errors)
        return machine


class Fitting(Case):
    def test_planted_constants_are_recovered(self):
        machines = [Machine(self, gpu) for gpu in PLANTED]
        for machine in in_parallel(lambda machine: machine.run(planted=PLANTED[machine.gpu]), machines):
            with self.subTest(machine.gpu):
                fitted, planted = self.ended(machine, 0).fitted, PLANTED[machine.gpu]
                self.assertCountEqual(fitted, planted)
                for name, value in planted.items():
                    # The model rounds an access's time to whole cycles, so near rates are the same to it.
                    share = 0.13 if re.search("rate|bandwidth", name) else 0.01
                    self.assertAlmostEqual(fitted[name], value, delta=share * value, msg=name)
                self.assertEqual({row["Result"] for row in machine.rows("Matrix instructions")}, {"agrees"})

    def test_a_gpu_that_is_as_modelled_changes_nothing(self):
        machine = self.ended(Machine(self, "gfx942").run(), 0)
        self.assertEqual(machine.fitted, {})
        self.assertEqual({row["Result"] for row in machine.rows("Constants")}, {"agrees"})
        self.assertIn("no scheduled code was checked", machine.page)
        # PYHIP measured 16 clocks for it, and three adds under it.
        row = machine.row("Matrix instructions", "v_mfma_f32_16x16x16_f16")
        self.assertRegex(row["Independent"], r"(15\.9|16\.[01]) \(16\.0\)")
        self.assertRegex(row["Adds hidden"], r"(2\.9|3\.[01]) \(3\.0\)")

    def test_slower_matrix_instructions_are_reported(self):
        machine = self.ended(Machine(self, "gfx1250").run(settings="matrix=gfx1250-strict"), 0)
        slower = [row["Instruction"] for row in machine.rows("Matrix instructions") if row["Result"] == "differs"]
        shapes = ["16x16x64_fp8_fp8", "16x16x128_f8f6f4 on f4", "16x16x128_f8f6f4"]
        self.assertEqual(slower, [f"v_wmma_f32_{shape}" for shape in shapes])
        self.assertEqual(machine.row("Matrix instructions", slower[0])["Independent"], "8.0 (4.0)")

    def test_typical_memory_stays_between_the_others(self):
        planted = {"cached_memory_latency": 300, "cached_memory_bandwidth": 16}
        fitted = self.ended(Machine(self, "gfx90a").run(planted=planted, settings=""), 0).fitted
        self.assertEqual(fitted, planted | {"memory_latency": 300, "memory_bandwidth": 16})

    def test_an_idle_latency_does_not_replace_a_busy_one(self):
        machine = self.ended(Machine(self, "gfx90a").run(planted={"cached_memory_latency": 55}), 0)
        self.assertEqual(machine.fitted, {})
        self.assertRegex(machine.row("Constants", "cached_memory_latency")["Result"], "^kept")


class Execution(Case):
    def test_benchmarks_stay_in_bounds_and_report_their_own_loops(self):
        machines = [Machine(self, gpu) for gpu in ("gfx950", "gfx1100", "gfx1201", "gfx1250")]
        for machine in in_parallel(lambda machine: machine.run(settings="execute=1"), machines):
            with self.subTest(machine.gpu):
                self.assertNotRegex(machine.errors, ": (crash|gpu-error|hang|not-run): ")
                # The clock counts instructions. With one trip, up to six of the kernel's own do not cancel.
                adds, reads = (machine.row("Constants", name) for name in ("Independent adds", "lds_latency"))
                self.assertAlmostEqual(float(adds["Measured"]), 1, delta=6 / 32)
                self.assertAlmostEqual(float(reads["Measured"]), 2, delta=6 / 16)
                for row in machine.rows("Matrix instructions"):
                    self.assertAlmostEqual(float(row["With 24 adds"].split()[0]), 25, delta=6 / 4)


class Doubts(Case):
    def test_an_implausible_figure_is_left_out(self):
        machine = self.ended(Machine(self, "gfx1201").run(planted={"lds_latency": 400, "barrier_latency": 20}), 2)
        self.assertEqual(machine.fitted, {"barrier_latency": 20})
        self.assertRegex(machine.row("Constants", "lds_latency")["Result"], "FAILED: implausible")
        self.assertIn("warning: LDS read and wait: implausible", machine.errors)
        self.assertIn("1 check failed.", machine.page)

    def test_nothing_is_fitted_to_a_counter_that_cannot_be_trusted(self):
        for settings, cause in {
            "clock=0.7": "take 0.70 times their clocks",
            "clock=0": "the clock counter did not advance",
            "noise=0.2": "unsteady",
        }.items():
            with self.subTest(settings):
                machine = self.ended(Machine(self, "gfx1201").run(settings=settings), 2)
                self.assertFalse((machine.output / "model.json").exists())
                self.assertIn("Nothing was fitted", machine.page)
                self.assertIn(cause, machine.page)

    def test_it_gives_up_on_a_gpu_that_always_faults(self):
        machine = self.ended(Machine(self, "gfx1201").run(settings="crash=s_endpgm"), 2)
        self.assertEqual(machine.errors.count(": crash: "), 8)
        self.assertEqual(machine.rows("Constants")[-1]["Result"], "FAILED: skipped")


class Kernels(Case):
    def test_each_is_checked_and_timed(self):
        gpus = ("gfx950", "gfx1100")
        machines = [Machine(self, gpu, [path.stem for path in (SHIPPED / gpu).iterdir()]) for gpu in gpus]
        for machine, count in zip(in_parallel(Machine.run, machines), (5, 3), strict=True):
            with self.subTest(machine.gpu):
                results = {row["Kernel"]: row["Result"] for row in self.ended(machine, 0).rows("Kernels")}
                self.assertEqual(len(results), count)
                self.assertEqual(results["rmsnorm"], "same code")
        self.assertEqual({row["Result"] for row in machines[0].rows("Kernels")[:4]}, {"right, no difference"})
        self.assertGreater(float(machines[0].row("Kernels", "gated_mlp")["Modelled gain"]), 1)
        self.assertEqual(machines[1].row("Kernels", "no margin")["Result"], "right, no difference")

    def test_the_fitted_model_gets_a_build_of_its_own(self):
        machine = self.ended(Machine(self, "gfx942", ["gated_mlp"]).run(planted=CDNA), 0)
        self.assertEqual([row["Model"] for row in machine.rows("Kernels")], ["built-in", "fitted"])

        bitcode, relocatable, linked = machine.shipped / "gfx942/gated_mlp.bc", machine.home / "o", machine.home / "so"
        flags = ["-O3", "-filetype=obj", "-relocation-model=pic", "-coexec-repair", "-amdgpu-sched-strategy=coexec"]
        flags.append(f"-coexec-model={machine.output}/model.json")
        subprocess.run([TREE / "bin/coexec-llc", *flags, bitcode, "-o", relocatable], check=True)
        subprocess.run([LLVM / "ld.lld", "-shared", relocatable, "-o", linked], check=True)
        self.assertIn(
            as_loaded(linked, "gatedMlp"), [as_loaded(path, "gatedMlp") for path in machine.home.glob("code/*")]
        )

    def test_a_wrong_build_fails_and_the_others_go_on(self):
        machine = Machine(self, "gfx942", ["gated_mlp", "rmsnorm"]).run(settings="wrong=gatedMlp")
        results = [row["Result"] for row in self.ended(machine, 2).rows("Kernels")]
        self.assertRegex(results[0], "FAILED: wrong-output: it changed 'X'")
        self.assertEqual(results[1:], ["same code"])


def as_loaded(path, kernel):
    """What a loader finds through the dynamic symbols: the descriptor, the code that it points to, and the metadata."""
    options = ["--elf-output-style=JSON", "--dyn-syms", "--segments", "--file-header", "--notes"]
    (elf,) = json.loads(subprocess.check_output([LLVM / "llvm-readobj", *options, path]))
    symbols = {entry["Symbol"]["Name"]["Name"]: entry["Symbol"] for entry in elf["DynamicSymbols"]}
    if kernel not in symbols:
        return None

    def read(address, size):
        for segment in (entry["ProgramHeader"] for entry in elf["ProgramHeaders"]):
            start = address - segment["VirtualAddress"]
            if segment["Type"]["Name"] == "PT_LOAD" and 0 <= start <= segment["FileSize"] - size:
                return segment["Flags"]["Value"], path.read_bytes()[segment["Offset"] + start :][:size]

    address = symbols[f"{kernel}.kd"]["Value"]
    access, descriptor = read(address, 64)
    entry = address + int.from_bytes(descriptor[16:24], "little", signed=True)
    header = [elf["ElfHeader"][field] for field in ("Ident", "Type", "Machine", "Flags")]
    notes = [section["NoteSection"]["Notes"] for section in elf["NoteSections"]]
    code = read(entry, symbols[kernel]["Size"])
    return header, notes, access, descriptor[:16], descriptor[24:], address % 64, entry % 256, code


class Privacy(Case):
    def test_the_page_holds_nothing_of_the_machine(self):
        secrets = ["node17.lab.example", "ada", "/srv/project-x", "GPU-1f2e3d4c5b6a7988", "692251001124", "hunter2"]
        machine = Machine(self, "gfx1201", ["gemm", "rmsnorm"])
        (machine.shipped / "gfx1201/gemm.bc").write_text(" ".join(secrets))
        machine.run(
            settings="crash=v_exp_f32 name=/srv/project-x",
            SIMULATED_SECRET=" ".join(secrets),
            HOSTNAME=secrets[0],
            USER=secrets[1],
            ROCR_VISIBLE_DEVICES=secrets[3],
            TOKEN=secrets[5],
        )
        self.assertEqual(self.ended(machine, 2).row("Kernels", "gemm")["Result"], "FAILED: compile-error")
        self.assertEqual(machine.row("Constants", "trans_cycles")["Result"], "FAILED: crash")
        shared = machine.page + (machine.output / "model.json").read_text()
        for secret in secrets:
            self.assertIn(secret, machine.errors)
        for secret in (*secrets, socket.gethostname(), getpass.getuser()):
            self.assertNotRegex(shared, rf"(?<!\w){re.escape(secret)}(?!\w)")
        self.assertNotIn("/", shared)


class Usage(Case):
    def test_without_a_gpu_one_line_says_why(self):
        for devices, cause in {"": "there is no AMD GPU to run on: .*", "gfx1036": "no model of gfx1036.*"}.items():
            machine = self.ended(Machine(self, "gfx1201").run(devices=devices), 1)
            self.assertRegex(machine.errors, rf"\Acoexec-tune: error: .*{cause}\n\Z")
            self.assertFalse(machine.printed or machine.output.exists())

    def test_it_takes_the_first_gpu_that_has_a_model(self):
        machine = self.ended(Machine(self, "gfx1201").run(devices="gfx1036,gfx1201"), 0)
        self.assertIn("on device 1, a gfx1201", machine.errors)

    def test_it_replaces_only_its_own_results(self):
        machine = self.ended(Machine(self, "gfx1201").run(planted={"trans_cycles": 2}), 0)
        model = machine.output / "model.json"
        model.write_text(json.dumps(json.loads(model.read_text()) | {"gfx950": {"lds_queue": 9}}))
        self.assertEqual(self.ended(machine.run(), 0).fitted, {})
        self.assertEqual(json.loads(model.read_text())["gfx950"], {"lds_queue": 9})

        for path, text in (
            (model, '{"version": 1, "gfx1201": {"lds_queue": 9}}'),
            (machine.output / "report.md", "Mine"),
        ):
            path.write_text(text)
            self.assertIn(path.name, self.ended(machine.run(), 1).errors)
            self.assertEqual(path.read_text(), text)
        self.assertNotIn("Running", machine.errors)
        self.assertRegex(self.ended(machine.run("--output=planted.json"), 1).errors, r"\A.*Not a directory\n\Z")


if __name__ == "__main__":
    unittest.main()
