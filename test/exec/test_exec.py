"""coexec-cc --exec itself, and the launcher's other ways in: its variable, and a link with a compiler's name."""

import json
import os
import pty
import re
import shlex
import shutil
import signal
import subprocess
import sys
import unittest

from executing import CLANG, DRIVERS, EXEC, FLAGS, LAUNCHER, NO_COMPILE, ONE_KERNEL, Project
from toolchain import BUILD

FAST = "-coexec-effort=fast"
COUNTS_INTERRUPTS = """
import os, signal as s
s.pthread_sigmask(s.SIG_BLOCK, {s.SIGINT, s.SIGTERM})
print(os.getppid(), flush=True)
for _ in range(2):
    print(s.sigwait({s.SIGINT, s.SIGTERM}).name, flush=True)
"""
NEXT_DEFINITION = """
#include <dlfcn.h>
extern "C" int getpid() { return 1 + reinterpret_cast<int (*)()>(dlsym(RTLD_NEXT, "getpid"))(); }
"""


class Compilers(Project):
    def test_each_way_to_name_one_gives_the_launchers_code(self):
        ours = self.compile(LAUNCHER, FAST, CLANG)
        self.assertNotEqual(ours, self.compile(CLANG))
        self.write("script", '#!/bin/sh\nexec clang++ "$@"\n')
        renamed = ["bash", "-c", f'exec -a clang++ "{CLANG.resolve()}" "$@"', "bash"]
        for compiler in ([CLANG], ["clang++"], ["./script"], renamed, [LAUNCHER, "clang++"], [*EXEC, CLANG]):
            with self.subTest(compiler):
                self.assertTrue(self.compile(*EXEC, *compiler) == ours, self.said)
                self.assertEqual(len(re.findall(ONE_KERNEL, self.said)), 1, self.said)

    def test_both_drivers_and_a_response_file(self):
        for driver in DRIVERS:
            self.write("flags", shlex.join([*driver, *FLAGS]))
            self.call(CLANG, "@flags", "-o", "theirs.o")
            said = self.call(*EXEC, CLANG, "@flags", "-o", "ours.o")
            self.assertRegex(said, f"^coexec-cc: in 1 compile for a GPU, {ONE_KERNEL}kernel .* for gfx950.\n$")
            self.assert_faster("ours.o", "theirs.o")

    def test_a_response_file_that_is_a_pipe(self):
        self.call(*EXEC, "bash", "-c", f"clang++ @<(echo {shlex.join(FLAGS)}) -o kernel.o")
        self.assertIn(b"kernel.kd", self.read("kernel.o"))

    def test_relocatable_code_gets_ours_in_the_link(self):
        link = "clang++ -O3 -fgpu-rdc --hip-link -no-hip-rt -nogpulib --offload-arch=gfx950 -shared kernel.o -o $0"
        build = ["sh", "-c", f"clang++ {shlex.join(FLAGS)} -fuse-cuid=hash -fPIC -fgpu-rdc && {link}"]
        self.call(*build, "theirs.so")
        self.assertRegex(self.call(*EXEC, *build, "ours.so"), ONE_KERNEL)
        self.assert_faster("ours.so", "theirs.so")

    def test_other_compiles_and_errors_are_left_alone(self):
        self.write("host.cpp", "int Answer = 42;")
        self.assertIn(NO_COMPILE, self.call(*EXEC, CLANG, "-c", "host.cpp"))
        self.write("kernel.hip", "nonsense")
        self.assertEqual(self.call(*EXEC, CLANG, *FLAGS, status=1).count("unknown type name"), 1)

    def test_a_relative_path_survives_a_change_of_directory(self):
        self.write("it's a model.json", '{"version": 1}')
        moved = ["sh", "-c", 'mkdir -p build && cd build && cp ../kernel.hip . && exec "$@"', "sh", CLANG, *FLAGS]
        said = self.call(LAUNCHER, "-coexec-model=it's a model.json", "-coexec-dump-regions=regions", *EXEC[1:], *moved)
        self.assertRegex(said, ONE_KERNEL)
        self.assertTrue(list(self.directory.glob("regions/*.json")))

    def test_installed_in_a_folder_with_a_blank(self):
        for name in ("bin/coexec-cc", "bin/coexec-llc", "lib/libCoExecPreload.so"):
            shutil.copy(BUILD / name, self.write(f"my tools/{name}", ""))
        self.compile("my tools/bin/coexec-cc", *EXEC[1:], CLANG)
        self.assertRegex(self.said, f"^coexec-cc: .*{ONE_KERNEL}")


class Commands(Project):
    def start(self, script, **options):
        """Returns once the script has printed a line."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [*EXEC, "sh", "-c", script]
        process = subprocess.Popen(command, cwd=self.directory, env=self.environment, **pipes, **options)
        self.enterContext(process).stdout.readline()
        return process

    def test_its_status_is_ours(self):
        self.assertIn(NO_COMPILE, self.call(*EXEC, "sh", "-c", "exit 42", status=42))
        self.assertIn(NO_COMPILE, self.call(*EXEC, "sh", "-c", "kill -USR1 $$", status=-signal.SIGUSR1))
        self.assertRegex(self.call(*EXEC, "no-such", status=127), "^coexec-cc: error: cannot run 'no-such'.*\n$")
        self.assertIn("needs a command", self.call(*EXEC, status=1))
        self.assertIn("no option '--typo'", self.call(LAUNCHER, "--typo", "--exec", "true", status=1))
        self.assertFalse(os.listdir(self.directory / "tmp"))

    def test_it_gets_our_signals(self):
        for name in ("INT", "TERM", "HUP", "QUIT", "USR2"):
            process = self.start(f"trap 'exit 7' {name}; echo; read line")
            process.send_signal(signal.Signals[f"SIG{name}"])
            self.assertEqual(process.wait(60), 7, name)
        process = self.start("echo; read line")
        process.kill()
        self.assertEqual(process.stdout.read(), "")

    def test_a_terminals_interrupt_arrives_once(self):
        terminal, ours = pty.openpty()
        command = ["setsid", "--ctty", "--wait", *EXEC, sys.executable, "-c", COUNTS_INTERRUPTS]
        with subprocess.Popen(command, stdin=ours, stdout=subprocess.PIPE, stderr=ours, text=True) as process:
            launcher = int(process.stdout.readline())
            os.write(terminal, b"\x03")
            self.assertEqual(process.stdout.readline(), "SIGINT\n")
            os.kill(launcher, signal.SIGTERM)
            self.assertEqual(process.stdout.read(), "SIGTERM\n")
        os.close(terminal)
        os.close(ours)

    def test_an_ignored_signal_stays_ignored(self):
        process = self.start("echo; read line; exit 3", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        process.send_signal(signal.SIGHUP)
        process.stderr.close()
        process.stdin.close()
        self.assertEqual(process.wait(60), 3)

    def test_a_process_that_outlives_it_still_compiles(self):
        process = self.start(f"exec 3<&0; (read line <&3; clang++ {shlex.join(FLAGS)} -o late.o; echo $?) & echo")
        self.assertEqual(process.wait(60), 0)
        self.assertEqual(process.communicate("\n")[0], "0\n")
        self.assertTrue(self.read("late.o") == self.compile(LAUNCHER, FAST, CLANG))

    def test_the_users_own_preloaded_library_finds_its_next_definition(self):
        self.write("next.cpp", NEXT_DEFINITION)
        self.call(CLANG, "-shared", "-fPIC", "next.cpp", "-o", "next.so")
        check = "import os; print(os.getpid() - int(os.readlink('/proc/self')))"
        for order in ("./next.so:$LD_PRELOAD", "$LD_PRELOAD:./next.so"):
            said = self.call(*EXEC, "sh", "-c", f'LD_PRELOAD={order} exec "$@"', "sh", sys.executable, "-c", check)
            self.assertEqual(said.split()[0], "1")

    @unittest.skipUnless(shutil.which("gcc"), "only GCC's ASan is a shared library")
    def test_a_program_with_asan_runs(self):
        self.write("main.c", "int main() { return 5; }")
        self.call("gcc", "-fsanitize=address", "main.c")
        self.call(*EXEC, "./a.out", status=5, ASAN_OPTIONS="detect_leaks=0")

    def test_each_setting_has_its_own_jit_caches(self):
        def places(*command, **variables):
            lines = self.call(*command, "env", **variables).splitlines()
            return dict(line.split("=", 1) for line in lines if re.match(r"(TILELANG|TORCH|PYTORCH)\w*=", line))

        ours, others = places(*EXEC), places(LAUNCHER, "--exec", TILELANG_CACHE_DIR="/a:/b")
        self.assertEqual(ours, places(*EXEC))
        self.assertRegex(ours["TORCH_EXTENSIONS_DIR"], f"^{self.directory}/.cache/torch_extensions/coexec-\\w+$")
        self.assertRegex(others["TILELANG_CACHE_DIR"], r"^/a/(coexec-\w+):/b/\1$")
        self.assertFalse(set(ours.values()) & set(others.values()))


class Summary(Project):
    def test_a_reason_is_said_once(self):
        self.write("fill.hip", "__attribute__((device)) int Filled;")
        compile = f"clang++ {shlex.join(FLAGS[:-1])} --offload-device-only"
        said = self.call(*EXEC, "sh", "-c", f"for i in 1 2 3; do {compile} fill.hip; done; {compile} kernel.hip")
        self.assertRegex(said, f"^coexec-cc: in 4 compiles for a GPU, {ONE_KERNEL}")
        self.assertRegex(said, "did not:\n  3 compiles, such as .* for gfx950: it has no matrix instructions\n")

    def test_thousands_of_kernels(self):
        def entry(index):
            name = f"kernel{index}"
            reason = f"in '{name}', it needs {index} bytes" if index % 4 == 1 else "x" * (index % 400)
            return {"subject": "a.hip", "kernel": name, "takes_ours": index % 2 == 0, "reason": reason, "gain": index}

        lines = (json.dumps({"entries": [entry(index)], "violations": []}) for index in range(2, 4002))
        self.write("lines", "\n".join(lines) + '\n{"entries": [{"cut sh')
        command = ["--exec", "sh", "-c", 'cat lines >> "$COEXEC_EXEC_OUTCOMES"']
        said = self.call(LAUNCHER, *command)
        self.assertIn("2000 kernels got CoExec's code. Modelled gains:\n  4000.00  kernel4000 (a.hip)\n", said)
        self.assertIn("and 1988 more, from 3976.00 down to 2.00\n", said)
        self.assertIn("did not:\n  1000 kernels, such as kernel1001 (a.hip): in 'kernel1001', it needs 1001", said)
        self.assertLess(said.count("\n"), 30)
        self.assertEqual(self.call(LAUNCHER, "--verbose", *command).count("(a.hip)"), 4000)


class Launcher(Project):
    def test_options_from_the_environment(self):
        fast, usual = self.compile(LAUNCHER, FAST, CLANG), self.compile(LAUNCHER, CLANG)
        self.write("a model", '{"version": 1}')
        options = f"""\t'{FAST}'  -coexec-model="a "mo\\del """
        self.assertTrue(self.compile(LAUNCHER, CLANG, COEXEC_CC_OPTIONS=options) == fast != usual)
        self.assertTrue(self.compile(LAUNCHER, "--exec", CLANG, COEXEC_CC_OPTIONS=options) == fast)
        self.assertTrue(self.compile(LAUNCHER, "-coexec-effort=default", CLANG, COEXEC_CC_OPTIONS=options) == usual)
        for bad, words in (("--typo", "no option '--typo'"), ("coexec-effort=max", "no option"), ("'", "not closed")):
            said = self.call(LAUNCHER, CLANG, *FLAGS, status=1, COEXEC_CC_OPTIONS=bad)
            self.assertRegex(said, f"^coexec-cc: error: COEXEC_CC_OPTIONS: .*{words}")

    def test_a_link_with_a_compilers_name(self):
        self.write("rocm/bin/hipcc", '#!/bin/sh\nexec clang++ "$@"\n')
        (self.directory / "links").mkdir()
        for name in ("hipcc", "clang++"):
            (self.directory / "links" / name).symlink_to(LAUNCHER)
        path = f"{self.directory}/links:{self.environment['PATH']}"
        for driver in DRIVERS:
            ours = self.compile(LAUNCHER, FAST, CLANG, *driver)
            for name in ("clang++", "hipcc"):
                variables = {"PATH": path, "ROCM_PATH": "rocm", "COEXEC_CC_OPTIONS": f"{FAST} --verbose"}
                self.assertTrue(self.compile(name, *driver, **variables) == ours, self.said)
                self.assertEqual(self.said.count("took CoExec's code"), 1)
        self.assertIn("clang version", self.call("clang++", "--version", PATH=path))
        self.assertIn("there is no other 'hipcc'", self.call("links/hipcc", status=1, PATH="links"))

    def test_a_missing_temporary_directory(self):
        self.write("host.cpp", "int Answer = 42;")
        self.assertEqual(self.call(LAUNCHER, CLANG, "-c", "host.cpp", TMPDIR="/nonexistent"), "")
        self.call(*EXEC, "true", TMPDIR="/nonexistent")

    def test_one_line_where_there_is_no_code(self):
        for driver in DRIVERS:
            command = [CLANG, *driver, *FLAGS, "-fuse-cuid=hash", "--offload-arch=gfx942", "-U__HIP_DEVICE_COMPILE__"]
            for flags, words in (
                (["-S", "--offload-device-only", "-w"], "the assembly is the compiler's"),
                (["-emit-llvm", "--offload-device-only"], "there is no code to replace"),
                (["-fgpu-rdc"], "the link generates the code"),
            ):
                self.assertRegex(self.call(LAUNCHER, *command, *flags), f"^coexec-cc: kernel.hip for .*{words}.*\n$")
            self.assertEqual(self.call(LAUNCHER, "--in-link-too", *command, "-fgpu-rdc"), "")
            self.assertEqual(self.call(LAUNCHER, *command, "-fsyntax-only", "-w"), "")


if __name__ == "__main__":
    unittest.main()
