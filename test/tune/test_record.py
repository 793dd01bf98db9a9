"""`coexec-tune record`, on HIP programs that run on the double."""

import json
import os
import re
import signal
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from hip_programs import CLANG, COMPILE_FLAGS, LINK_FLAGS
from toolchain import BUILD, LLVM, SANITIZER
from tuning import DOUBLE, HERE, ROOT, TUNE

SOURCES = HERE / "recorder"
LIBRARY = BUILD / "lib/libCoExecRecord.so"


def call(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def setUpModule():
    global BUILT
    BUILT = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    flags = [*COMPILE_FLAGS, "-std=c++20", "-w", "--offload-arch=gfx942", "--offload-arch=gfx950"]
    call(CLANG, *flags, SOURCES / "program.hip", *LINK_FLAGS, "-o", BUILT / "program")
    call(CLANG, *flags, SOURCES / "kernels.hip", "--offload-device-only", "--offload-compress", "-o", BUILT / "bundle")
    unbundle = ["--unbundle", "--type=o", "--targets=hipv4-amdgcn-amd-amdhsa--gfx942", f"--input={BUILT}/bundle"]
    call(LLVM / "clang-offload-bundler", *unbundle, f"--output={BUILT}/code")


class Case(unittest.TestCase):
    def setUp(self):
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="""it's a "test" """)))
        self.folder = self.directory / "coexec-recording"
        # Work stays queued until something waits for it, so memory that is read too soon is stale.
        self.environment = os.environ | SANITIZER | {"HIP_DOUBLE": "devices=gfx942,gfx950 streams=lazy"}

    def run_command(self, *command, status=0):
        # In a session of its own, since one scenario kills its whole process group.
        how = {"capture_output": True, "text": True, "timeout": 120, "start_new_session": True}
        result = subprocess.run(command, cwd=self.directory, env=self.environment, **how)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.said = result.stderr
        return result.stdout

    def record(self, *arguments, status=0):
        output = self.run_command(TUNE, "record", *arguments, status=status)
        if (self.folder / "recording.json").exists():
            self.index = json.loads((self.folder / "recording.json").read_text())
            self.kernels = {kernel["symbol"]: kernel for kernel in self.index["kernels"]}
        return output

    def play(self, *scenario, options=()):
        """Records the program, which must behave as it does alone."""
        alone = self.run_command(BUILT / "program", *scenario)
        self.assertEqual(self.record(*options, "--", BUILT / "program", *scenario), alone)
        return alone

    def by_grid(self, symbol="update"):
        return {-(-launch["items"][0] // launch["block"][0]): launch for launch in self.kernels[symbol]["launches"]}

    def read(self, digest):
        return (self.folder / "data" / digest).read_bytes()

    def buffers(self, launch):
        """Each also gets its "contents"."""
        listed = json.loads(self.read(launch["memory"]))
        return [each | {"contents": b"".join(map(self.read, each["pieces"]))} for each in listed]

    def allocations(self, launch):
        return [each for each in self.buffers(launch) if each["kind"] != "variable"]

    def assert_holds_just_what_it_names(self):
        named = {kernel["code_object"] for kernel in self.index["kernels"]} - {""}
        for launch in (launch for kernel in self.index["kernels"] for launch in kernel["launches"] if launch["memory"]):
            named |= {launch["memory"], *(piece for each in self.buffers(launch) for piece in each["pieces"])}
        self.assertEqual({path.name for path in (self.folder / "data").iterdir()}, named)


class Memory(Case):
    def test_aliased_interior_and_nested_pointers(self):
        self.assertIn("hipErrorInvalidDevice", self.play("pointers"))
        self.assertEqual(list(self.kernels), ["gather"])
        kernel = self.kernels["gather"]
        self.assertEqual((kernel["target"], kernel["origin"]), ("gfx942:sramecc+:xnack-", str(BUILT / "program")))
        (launch,) = kernel["launches"]
        self.assertEqual((launch["items"], launch["block"], launch["dynamic_lds"]), ([128, 3, 1], [64, 1, 1], 128))
        self.assertEqual(launch["caveats"], [])

        allocations = self.allocations(launch)
        plain = {chr(each["contents"][0]): each for each in allocations if not each["holds_pointers"]}
        kinds = {"A": "device", "n": "device", "e": "device", "m": "managed", "p": "host", "r": "host"}
        self.assertEqual({letter: each["kind"] for letter, each in plain.items()}, kinds)
        for letter, each in plain.items():
            self.assertEqual(each["contents"], letter.encode() * 1024)
        at = {letter: each["address"] for letter, each in plain.items()}
        tables = {each["address"]: each["contents"] for each in allocations if each["holds_pointers"]}
        tag, outer, end, source, target = struct.unpack("<BQQ7xQQ", bytes.fromhex(launch["arguments"]))
        self.assertEqual((tag, end, source, target), (1, at["e"] + 1024, at["A"] + 256, at["A"]))
        (inner,) = struct.unpack_from("<Q", tables[outer])
        self.assertEqual(struct.unpack_from("<4Q", tables[inner]), (at["m"], at["n"] + 64, at["p"], at["r"]))

        variables = {each["symbol"]: each["contents"][0] for each in self.buffers(launch) if each["kind"] == "variable"}
        self.assertEqual(variables, {"Bias": 3, "Scale": 5, "Tally": 7})
        self.assertRegex(self.said, r"(?s)recorded 1 shape of 1 matrix kernel.* 1 launch of kernels without matrix")

    def test_mappings_that_touch_are_one_buffer(self):
        self.play("segments")
        (segment,) = self.allocations(self.by_grid()[1])
        self.assertEqual(segment["contents"], b"".join(letter * (3 << 20) for letter in (b"a", b"b", b"c")))

    def test_weights_are_stored_once(self):
        self.play("large", "24")
        first, second = (self.allocations(self.by_grid()[grid])[0] for grid in (1, 2))
        self.assertEqual([first["contents"][(i + 1 << 20) - 8] for i in range(24)], list(range(24)))
        self.assertNotEqual(first["pieces"][0], second["pieces"][0])
        self.assertEqual(first["pieces"][1:], second["pieces"][1:])
        self.assertLess(sum(path.stat().st_size for path in (self.folder / "data").iterdir()), 33 << 20)

    def test_a_launch_past_the_limit_keeps_its_shape(self):
        self.play("large", "24", options=["--limit=0.02"])
        self.assertEqual({grid for grid, launch in self.by_grid().items() if launch["memory"]}, {3})
        self.assertIn("2 launches of update: its arguments reach 24.0 MiB, which is more than --limit", self.said)
        self.assertIn("gather: its memory points to more, which was left out for --limit", self.said)
        self.assert_holds_just_what_it_names()

    def test_the_recording_stays_within_the_limit(self):
        self.play("large", "24", options=["--limit=0.025", "--kernel=update"])
        self.assertEqual({grid for grid, launch in self.by_grid().items() if launch["memory"]}, {1, 3})
        self.assertIn("1 launch of update: the recording would exceed --limit", self.said)
        self.assertIn("1 launch of kernels that --kernel leaves out", self.said)
        self.assert_holds_just_what_it_names()

    def test_files_that_cannot_be_written_do_not_stop_the_program(self):
        script = 'rmdir coexec-recording/data && exec "$@"'
        alone = self.run_command(BUILT / "program", "pointers")
        self.assertEqual(self.record("--", "sh", "-c", script, "sh", BUILT / "program", "pointers"), alone)
        self.assertIn("1 launch of gather: the recording cannot be written: No such file", self.said)


class Launches(Case):
    def test_a_common_shape_displaces_a_rare_one(self):
        self.assertIn("hipErrorInvalidConfiguration", self.play("shapes", options=["--shapes=3"]))
        kernel = self.kernels["update"]
        kept = [(launch["items"][0], launch["count"], bool(launch["memory"])) for launch in kernel["launches"]]
        self.assertEqual(kept, [(256, 40, True), (192, 1, True), (128, 1, True)])
        fields = ("count", "least_lds", "most_lds", "least_block", "most_block")
        self.assertEqual([kernel[field] for field in fields], [43, 0, 256, 64, 128])
        self.assertIn("1 launch of update: its shape is not among those kept", self.said)
        self.assertEqual(self.kernels["delegate"]["count"], 1)
        self.assert_holds_just_what_it_names()

    def test_arguments_that_never_repeat_count_as_the_first(self):
        self.play("seeds")
        kernel = self.kernels["update"]
        self.assertEqual((kernel["count"], [launch["count"] for launch in kernel["launches"]]), (100, [85, 1, 1, 1]))

    def test_each_way_of_launching(self):
        self.play("calls", options=["--shapes=8"])
        launches = self.by_grid()
        self.assertEqual(sorted(launches), list(range(1, 9)))
        self.assertEqual({grid for grid, launch in launches.items() if launch["cooperative"]}, {3, 6})
        self.assertEqual(launches[5]["items"], [319, 1, 1])
        self.assertEqual(len({launch["arguments"] for launch in launches.values()}), 1)
        # Each saw what the one before it had left.
        self.assertEqual(len({self.allocations(launches[grid])[0]["contents"] for grid in range(1, 8)}), 7)
        self.assertEqual(launches[8]["caveats"], ["it was launched with clusters"])

    def test_a_graph_is_named_and_not_spoiled(self):
        self.play("graph")
        launches = self.by_grid()
        self.assertRegex(launches[1]["caveats"][0], "captured into a graph, and never launched by itself")
        self.assertRegex(launches[3]["caveats"][0], "another stream was being captured")
        self.assertEqual((launches[2]["count"], len(self.allocations(launches[2]))), (2, 1))
        self.assertIn("3 times, a graph was launched", self.said)

    def test_a_stream_that_waits_for_the_host_is_not_waited_for(self):
        self.play("blocked", options=["--wait=2"])
        self.assertEqual(self.allocations(self.by_grid()[1])[0]["contents"], b"\2" * 1024)
        self.assertIn("1 launch of update: the work before it did not end within 2 s", self.said)

    def test_processes_threads_and_devices(self):
        self.record("--", "sh", "-c", '"$0" threads 0 & "$0" threads 0 & "$0" threads 1; wait', BUILT / "program")
        counts = {k["target"][:6]: [launch["count"] for launch in k["launches"]] for k in self.index["kernels"]}
        self.assertEqual(counts, {"gfx942": [20, 20, 20], "gfx950": [10, 10, 10]})
        for launch in (launch for kernel in self.index["kernels"] for launch in kernel["launches"]):
            (data,) = self.allocations(launch)
            self.assertEqual(data["contents"], bytes([launch["items"][0] // 64]) * 1024)
        self.assertEqual(len({kernel["code_object"] for kernel in self.index["kernels"]}), 2)

    def test_hip_that_is_loaded_at_run_time(self):
        command = [sys.executable, SOURCES / "loader.py", DOUBLE, BUILT / "code", BUILT / "bundle"]
        for wrapper in ([], [BUILD / "bin/coexec-cc", "--exec"]):
            self.record("--overwrite", "--", *wrapper, *command)
            launches = [launch for kernel in self.index["kernels"] for launch in kernel["launches"]]
            self.assertEqual(sorted(launch["items"][0] for launch in launches), [64, 128, 192])
            for launch in launches:
                self.assertEqual({each["symbol"] for each in self.buffers(launch)}, {"", "Bias", "Scale", "Tally"})
            (code,) = {kernel["code_object"] for kernel in self.index["kernels"]}
            self.assertEqual(self.read(code), (BUILT / "code").read_bytes())
        self.run_command(BUILD / "bin/coexec-cc", "--exec", TUNE, "record", "--overwrite", "--", *command)
        self.assertIn("recorded 3 shapes", self.said)

    def test_code_in_a_kpack_archive(self):
        call(
            CLANG, "-D__HIP_PLATFORM_AMD__", "-w", "-xc++", SOURCES / "packed.hip", *LINK_FLAGS, "-o", BUILT / "packed"
        )
        (self.directory / "archive.3").symlink_to(BUILT / "code")
        self.record("--", BUILT / "packed")
        self.assertEqual(len(self.allocations(self.by_grid("delegate")[1])), 1)
        self.assertRegex(
            self.said, r"Recorded in part:\n  delegate: the host cannot read the variable '\w+', or \d more"
        )


class Command(Case):
    def test_a_killed_program_leaves_its_launches(self):
        self.record("--", BUILT / "program", "killed", status=-signal.SIGKILL)
        self.assertEqual((self.index["complete"], self.by_grid()[1]["count"]), (True, 3))
        self.assertIn("recorded 1 shape", self.said)

    def test_so_does_a_job_that_is_killed_whole(self):
        self.record("--", BUILT / "program", "killed", "1", status=-signal.SIGKILL)
        self.assertFalse(self.index["complete"])
        self.assertEqual(self.allocations(self.by_grid()[1])[0]["contents"], b"\1" * 1024)

    def test_the_program_outlives_the_recorder(self):
        script = '"$@"; for id in $(cat /proc/$PPID/task/*/children); do [ $id = $$ ] || kill -9 $id; done; "$@"'
        alone = self.run_command(BUILT / "program", "pointers")
        self.assertEqual(
            self.record("--", "sh", "-c", script, "sh", BUILT / "program", "pointers", status=1), alone * 2
        )
        self.assertIn("the recorder was ended by signal 9", self.said)
        self.assertEqual(len(self.allocations(self.by_grid("gather")[2])), 8)

    def test_only_the_owner_can_read_it(self):
        self.folder.mkdir(0o777)
        self.run_command("sh", "-c", 'umask 0; exec "$@"', "sh", TUNE, "record", "--", BUILT / "program", "pointers")
        paths = [self.folder, *self.folder.rglob("*")]
        self.assertGreater(len(paths), 10)
        self.assertEqual({path.stat().st_mode & 0o77 for path in paths}, {0})

    def test_the_program_inherits_what_it_would_have(self):
        (self.directory / "words").write_text("--help")
        script = 'echo "$@"; grep ^Sig[IB] /proc/self/status; ls /proc/self/fd; env | grep ^COEXEC_CC; exit 7'
        command = ["sh", "-c", script, "sh", "@words", "--", "--limit=0"]
        alone = self.run_command("nohup", *command, status=7)
        self.assertEqual(self.run_command("nohup", TUNE, "record", "--", *command, status=7), alone)
        self.assertIn("recorded nothing, since no launch of a HIP kernel was seen", self.said)

    def test_a_signal_reaches_the_program(self):
        script = 'trap "exit 9" TERM; kill $PPID; while :; do sleep 0.05; done'
        self.record("--", "sh", "-c", script, status=9)

    def test_nothing_is_overwritten_unasked(self):
        self.record("--", BUILT / "program", "pointers")
        self.record("--", "true", status=1)
        self.assertIn("it holds a recording; give --overwrite", self.said)
        self.record("--overwrite", "--", "no-such-program", status=127)
        self.assertIn("gather", self.kernels)
        self.record("--overwrite", "--", TUNE, "record", "--overwrite", "--", "true", status=1)
        self.assertIn("another recorder is using it", self.said)
        self.assertEqual((self.kernels, list((self.folder / "data").iterdir())), ({}, []))
        self.record("--output=.", "--overwrite", "--", "true", status=1)
        self.assertIn("it is not empty, and is not a readable recording", self.said)

    def test_a_slip_is_named_and_needs_no_overwrite(self):
        command = ["--output=my rec", "--", BUILT / "program", "pointers"]
        slip = "No launch of a matrix kernel 'gater' was seen, though --kernel names it.\n"
        self.record("--kernel=gater", *command)
        self.assertIn(slip, self.said)
        self.record("--kernel=gater", "--kernel=gather", *command)
        self.assertNotIn("kernel 'gather'", self.said)
        self.assertIn(slip + "To tune them: coexec-tune run BUILD-FOLDER 'my rec'\n", self.said)

    def test_bad_options(self):
        for cause, *arguments in [
            ["give a program"],
            ["give a program", "--"],
            ["put -- before the program, 'echo'", "echo", "--", "true"],
            ["--shapes must be", "--shapes=0", "--", "true"],
            ["--limit must be", "--limit=nan", "--", "true"],
            ["--wait must be", "--wait=0", "--", "true"],
        ]:
            self.record(*arguments, status=1)
            self.assertIn(cause, self.said)
        self.assertFalse(self.folder.exists())

    @unittest.skipIf(os.path.exists("/dev/kfd"), "this machine has a GPU")
    def test_the_real_library_fails_as_it_does_alone(self):
        source = "#include <hip/hip_runtime_api.h>\nint main() { void *Data; return hipMalloc(&Data, 4); }"
        (self.directory / "main.cpp").write_text(source)
        self.run_command(CLANG, "-D__HIP_PLATFORM_AMD__", "main.cpp", "-lamdhip64", "-oreal")
        alone = subprocess.run(self.directory / "real").returncode
        self.assertGreater(alone, 0)
        self.record("--", "env", "LD_DEBUG=bindings", "./real", status=alone)
        self.assertRegex(self.said, r"real .* to .*libCoExecRecord.so .*`hipMalloc' \[hip_4.2\]")


class Library(unittest.TestCase):
    def test_it_brings_nothing_else_into_the_program(self):
        exported = call(LLVM / "llvm-nm", "-Dj", "--defined-only", LIBRARY).split()
        self.assertEqual([name for name in exported if not re.match("hip|__hip|_Z24hip", name)], ["dlsym"])
        needed = re.findall(r"NEEDED.*\[(.*?)[.-]", call(LLVM / "llvm-readelf", "-d", LIBRARY))
        self.assertLessEqual(set(needed), {"libc", "libm", "libdl", "libpthread", "ld"})

    def test_it_agrees_with_hips_headers(self):
        """$COEXEC_HIP_HEADERS may list the include folders of more releases."""
        folder = ROOT / "tools/coexec-record"
        flags = ["-std=c++20", "-w", f"-I{ROOT}/include", f"-I{folder}", f"-I{folder.parent}/coexec-preload", "-xc++"]

        def signatures(source, *more):
            """As calls are made, in which every pointer is alike."""
            command = [CLANG, *flags, *more, "-S", "-emit-llvm", "-o-", "-"]
            ir = subprocess.run(command, input=source, check=True, stdout=subprocess.PIPE, text=True).stdout
            ir = re.sub(r"byval\(\S+\)", "byval", re.sub(r" noundef| %\d+", "", ir))
            pattern = r"(?m)^de\w+ .*?(\w+) @(?:_ZN6coexec6record\d+|_Z24)?(_*hip\w+?)(?:E[Pi]\w*|P18i\w*)?\((.*?)\)"
            return {name: (result, parameters) for result, name, parameters in re.findall(pattern, ir)}

        def addresses(names, scope=""):
            return "".join(f"void *{name}Address = (void *){scope}{name};\n" for name in names)

        called = re.findall(r"(?m)^Status (hip\w+)", (folder / "Hip.h").read_text())
        files = ("Allocations", "Code", "LaunchCalls", "Runtime")
        ours = signatures('#include "Hip.h"\n' + addresses(called, "coexec::record::"))
        ours |= signatures("".join(f'#include "{name}.cpp"\n' for name in files))
        for headers in ["/usr/include", *filter(None, os.environ.get("COEXEC_HIP_HEADERS", "").split(":"))]:
            with self.subTest(headers):
                more = ["-D__HIP_PLATFORM_AMD__", "-D__HIP_DISABLE_CPP_FUNCTIONS__", f"-I{headers}"]
                call(CLANG, *flags, *more, "-fsyntax-only", SOURCES / "layouts.hip")
                start = "#include <hip/hip_runtime.h>\n#include <hip/hip_ext.h>\n"
                text = subprocess.check_output([CLANG, *flags, *more, "-E", "-"], input=start, text=True)
                declared = {name: re.search(rf"hipError_t\s+{name}\s*(\([^;{{]*\))", text) for name in ours}
                theirs = signatures(
                    start
                    + "".join(
                        f"hipError_t (*{name}Address){re.sub(r'(?s)=.*?(?=,|.$)', '', found[1])} = {name};\n"
                        for name, found in declared.items()
                        if found
                    ),
                    *more,
                )
                self.assertGreater(len(theirs), 45)
                self.assertEqual({name: ours[name] for name in theirs}, theirs)


if __name__ == "__main__":
    unittest.main()
