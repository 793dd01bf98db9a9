"""COEXEC_TRITON=measure, under real Triton and PyTorch with a stand-in driver. ../test_wheels.py runs this."""

import ctypes
import json
import os
import re
import signal
import subprocess
import sys
import threading
import unittest
from pathlib import Path
from unittest import mock

import coexec_triton
import programs
import torch
import triton
from coexec_triton.measure import hip
from programs import DEPTH, GROUPS, ONE_WARP, Program, plain
from stand_in import ONE_PLAN, SETTINGS, Measured, same_bits, stream
from triton import knobs

SWAPPED_FACTORS = (r"(v_mfma\w+ [^,]+), ([^,]+), ([^,]+),", r"\1, \3, \2,")
NO_STORES = (r"^\s*(buffer|global)_store.*$", "")
OTHER_LAST_BIT = (r"^\s*buffer_store_dword\w* v\[?(\d+)", r"s_nop 15\nv_xor_b32 v\1, 1, v\1\ns_nop 1\n\g<0>")
CHILD = """
import json, sys, programs, stand_in
with stand_in.our_code({!r}):
    print(json.dumps(programs.Program(programs.in_place)().metadata.coexec))
"""


class Launching(Measured):
    def check(self, function, launches=1, **options):
        """The program must end with the memory that it would have without us. Returns the kernel's record."""
        ours, theirs = Program(function), Program(function)
        for _ in range(launches):
            kernel = ours(**options)
        self.ran = self.launches()
        with mock.patch("coexec_triton.hook.active", None):
            for _ in range(launches):
                self.assertNotIn("coexec", theirs(**options).metadata._fields)
        self.launches()
        self.assertTrue(all(map(same_bits, ours.memory, theirs.memory)))
        self.assertFalse(all(map(same_bits, ours.memory, Program(function).memory)))
        return kernel.metadata.coexec

    def check_taken(self, function, **options):
        record = self.check(function, **options)
        self.assertEqual((record["kept"], self.ran[-1]), ("coexec", "ours"), record["reason"])
        self.assertEqual(record["measured"]["results"], "identical")
        self.assertAlmostEqual(record["measured"]["speedup"]["median"], 2, delta=0.02)
        return record

    def check_untried(self, function, reason, **options):
        record = self.check(function, **options)
        self.assertEqual((record["kept"], self.ran), ("triton", ["triton"]))
        self.assertRegex(record["reason"], reason)


class OneLaunchsEffects(Launching):
    def test_in_place(self):
        self.measure()
        self.check_taken(programs.in_place)

    def test_aliased_views(self):
        self.measure()
        self.check_taken(programs.aliased)

    def test_reading_through_a_table(self):
        self.measure()
        self.check_taken(programs.reads_table)

    def test_writing_through_a_table(self):
        self.measure()
        self.check_taken(programs.writes_table)
        self.check_taken(programs.writes_table_with_strides)

    def test_atomics(self):
        self.measure()
        self.check_taken(programs.counts)

    def test_tuples_descriptors_and_integers(self):
        self.measure()
        for function in (programs.in_tuple, programs.described, programs.by_address):
            with self.subTest(function.__name__):
                self.check_taken(function)

    def test_work_that_is_still_queued(self):
        os.environ["HIP_DOUBLE"] = f"{SETTINGS} streams=lazy"
        self.measure()
        self.check_taken(programs.in_place, launches=2)

    def test_memory_of_unknown_extent(self):
        self.measure()
        with mock.patch("torch.cuda.memory_snapshot", list):
            self.check_untried(programs.writes_table, "writes through the table `table`, which points to memory that")
            self.check_untried(programs.by_address, "`address` points to memory that is not PyTorch's")

    def test_one_tensor_reached_from_another(self):
        os.environ["AMDGCN_USE_BUFFER_OPS"] = "0"  # With them, Triton 3.6 cuts the distance to 32 bits.
        self.measure()
        near, far = torch.zeros(256 * GROUPS), torch.zeros(1 << 24)  # A large one is mapped far from the heap.
        distance = (far.data_ptr() - near.data_ptr()) // 4
        for function, base, given, name in (
            (programs.at_distance, near, distance, "`c`"),
            (programs.at_loaded_distance, near, torch.tensor([distance]), "`c`"),
            (programs.at_distance, torch.empty(0), far.data_ptr() // 4, "`c`"),
            (programs.at_distance_from_entry, programs.pointers(near), distance, "what `table` points to"),
            (programs.at_distance_from_entry, torch.tensor([0]), far.data_ptr() // 4, "what `table` points to"),
        ):
            program = Program(function)
            program.arguments = (program.a, program.b, base, given)
            self.assertRegex(program().metadata.coexec["reason"], f"`distances?` may lead outside .* of {name}")
            self.assertEqual(self.launches(), ["triton"])

    def test_an_overrun_of_tritons(self):
        self.measure()
        program = Program(plain)
        short = torch.frombuffer(program.c.numpy(), dtype=torch.float32, count=256)
        program.arguments = (program.a, program.b, short)
        self.assertRegex(program().metadata.coexec["reason"], "Triton's code writes outside the storages")

    def test_a_kernel_that_signals_to_other_gpus(self):
        self.measure()
        self.check_untried(programs.signals, "it cannot be measured, since it signals")

    def test_cooperative_launch(self):
        self.measure()
        self.check_untried(plain, "its launch is cooperative", launch_cooperative_grid=True)

    def test_short_memory_is_not_remembered(self):
        self.measure()
        with mock.patch.dict(os.environ, HIP_DOUBLE=f"{SETTINGS} memory={2 << 20}"):
            self.check_untried(programs.in_place, "memory is short")
        self.check_taken(programs.in_place)

    def test_nothing_stays_allocated(self):
        def free_bytes():
            free = ctypes.c_size_t()
            hip.call("hipMemGetInfo", ctypes.byref(free), ctypes.byref(ctypes.c_size_t()))
            return free.value

        self.measure()
        before = free_bytes()
        self.check_taken(plain)
        self.assertLess(before - free_bytes(), 1 << 18)  # The loaded code.


class Verdicts(Launching):
    def test_a_planted_wrong_build(self):
        self.measure("speed=2", SWAPPED_FACTORS)
        for function in (programs.in_place, programs.aliased, programs.reads_table, programs.writes_table):
            with self.subTest(function.__name__):
                record = self.check(function, launches=2)
                self.assertEqual((record["kept"], record["measured"]["verdict"]), ("triton", "wrong"))
                self.assertEqual(self.ran, ["triton", "triton", "ours", *["triton"] * 3])
                self.assert_warned("gives other results than Triton's code: it leaves other values in .*`")

    def test_a_missing_store_where_the_output_was_already_right(self):
        program = Program(plain)
        program()
        self.measure("speed=2", NO_STORES)
        self.assertEqual(program().metadata.coexec["measured"]["verdict"], "wrong")
        self.assert_warned("other values in `c`")

    def test_last_bits_may_differ_only_where_fusion_could_explain_it(self):
        self.measure("speed=2", OTHER_LAST_BIT)
        fused, unfused = (Program(plain)(enable_fp_fusion=on).metadata.coexec["measured"] for on in (True, False))
        self.assertEqual((fused["results"], unfused["verdict"]), ("within rounding", "wrong"))
        self.assert_warned("other results")

    def test_triton_differs_from_itself(self):
        os.environ["HIP_DOUBLE"] = f"{SETTINGS} order=random"
        self.measure()
        program = Program(programs.counts)
        program.arguments = (programs.random(256 * 20, torch.float16), program.b, torch.zeros(4096), program.counter)
        self.assertRegex(program(grid=(16,)).metadata.coexec["reason"], "Triton's code differs from itself")
        self.assertEqual(program.counter.item(), 16)

    def test_inputs_that_another_stream_changes_are_not_our_fault(self):
        def meanwhile(*arguments):
            program.b += 1
            return compile_plans(*arguments)

        self.measure()
        program, compile_plans = Program(plain), coexec_triton.measure.trial.compile_plans
        with mock.patch("coexec_triton.measure.trial.compile_plans", meanwhile):
            self.assertRegex(program().metadata.coexec["reason"], "its inputs changed")
        self.assertEqual(program().metadata.coexec["kept"], "coexec")

    def test_slower(self):
        self.measure("speed=0.9")
        self.assertRegex(self.check(plain)["reason"], r"ours is slower, with a measured gain of 0\.90 .* modelled")
        self.assertEqual(self.ran[-1], "triton")

    def test_no_faster(self):
        self.measure("speed=1")
        record = self.check(plain)
        self.assertEqual((record["kept"], record["measured"]["verdict"]), ("triton", "no difference"))

    def test_a_plan_with_more_waves(self):
        def script(ours, stock):
            return f'{assemble(ours, stock)}\n.ident "script:ours speed={1.2 if "Occupancy: 1" in ours else 2}"\n'

        assemble = coexec_triton.contest.for_tritons_assembler
        self.enterContext(mock.patch("coexec_triton.contest.for_tritons_assembler", script))
        coexec_triton.enable(measure=True)
        record = self.check_taken(plain, waves_per_eu=1)
        self.assertEqual(record["measured"]["plan"], "more waves")
        self.assertGreater(record["coexec"]["waves"], record["triton"]["waves"])
        self.assertAlmostEqual(record["measured_plans"][0]["speedup"]["median"], 1.2, delta=0.02)

    def test_an_unsafe_build_is_not_run(self):
        self.measure("speed=2", (r"^\s*s_nop.*$", ""))
        record = self.check(plain)
        self.assertEqual((record["kept"], set(self.ran)), ("triton", {"triton"}))
        self.assertNotIn("measured", record)

    def test_code_that_mends_a_violation_is_taken_unmeasured(self):
        def forgetful(*arguments):
            return re.sub(r"s_waitcnt .*", "", generate(*arguments))

        backend = triton.backends.backends["amd"].compiler
        generate = backend.make_amdgcn
        self.measure("speed=0.5")
        with mock.patch.object(backend, "make_amdgcn", staticmethod(forgetful)):
            self.assertIn("the verifier rejects the compiler's", Program(plain)().metadata.coexec["reason"])
        self.assertEqual(self.launches(), ["ours"])


class Occasions(Launching):
    def test_later_launches_go_straight_to_tritons_launcher(self):
        self.measure()
        program = Program(plain)
        kernel = program.kernel.warmup(*program.arguments, DEPTH, grid=(GROUPS,), **ONE_WARP)
        tritons_code, held = kernel.kernel, (kernel.run, kernel.function)
        self.assertEqual((self.launches(), kernel.metadata.coexec["reason"]), ([], "no launch has measured it"))
        kernel[(GROUPS, 1, 1)](*program.arguments, DEPTH)
        self.launches()
        self.assertIs(type(kernel), triton.compiler.CompiledKernel)
        self.assertIs(type(kernel.run), triton.runtime.driver.active.launcher_cls)
        self.assertNotEqual(kernel.asm["hsaco"], tritons_code)
        self.assertIs(program(), kernel)
        held[0](
            GROUPS, 1, 1, stream.value, held[1], kernel.packed_metadata, None, None, None, *program.arguments, DEPTH
        )
        self.assertEqual(self.launches(), ["ours", "ours"])

    def test_hooks_see_one_launch_of_a_function_that_they_know(self):
        seen, loaded = [], []
        for chain, hook in [
            (knobs.runtime.launch_enter_hook, lambda facts: seen.append(facts.get()["function"])),
            (knobs.runtime.launch_exit_hook, lambda facts: seen.append("exit")),
            (knobs.runtime.kernel_load_end_hook, lambda module, function, *_: loaded.append(function)),
        ]:
            chain.add(hook)
            self.addCleanup(chain.remove, hook)
        self.measure()
        kernel = Program(plain)()
        self.assertEqual(kernel.metadata.coexec["kept"], "coexec")
        self.assertEqual(seen, [kernel.function, "exit"])
        self.assertEqual(loaded[-1], kernel.function)

    def test_captured_profiled_and_empty_launches_are_passed_over(self):
        self.measure()
        program, graph, runnable = Program(plain), ctypes.c_void_p(), ctypes.c_void_p()
        hip.call("hipStreamBeginCapture", stream, 0)
        program()
        hip.call("hipStreamEndCapture", stream, ctypes.byref(graph))
        with torch.autograd.profiler.profile():
            program()
        with mock.patch.dict(os.environ, ROCP_TOOL_LIBRARIES="/opt/rocm/lib/librocprofiler-sdk-tool.so"):
            program()
        program(grid=(0,))
        self.assertEqual(self.launches(), ["triton"] * 2)
        self.assertEqual(program().metadata.coexec["kept"], "coexec")
        self.launches()
        hip.call("hipGraphInstantiate", ctypes.byref(runnable), graph, None, None, ctypes.c_size_t())
        hip.call("hipGraphLaunch", runnable, stream)
        self.assertEqual(self.launches(), ["triton"])

    def test_a_launch_with_nothing_to_do(self):
        self.measure()
        program = Program(programs.if_asked)
        self.assertRegex(program().metadata.coexec["reason"], "its launch changed nothing")
        program.counter += 1
        self.assertEqual(program().metadata.coexec["kept"], "coexec")

    def test_only_the_autotuners_winner_is_measured(self):
        def time_once(call, quantiles):
            call()
            return [next(times)] * 3

        self.measure()
        program, times = Program(plain), iter([2, 1, 3])
        configs = [triton.Config({}, num_warps=1, num_stages=stages) for stages in (1, 2, 3)]
        tuned = triton.autotune(configs, key=[], do_bench=time_once)(program.kernel)
        winner = tuned[(GROUPS,)](*program.arguments, DEPTH)
        self.assertEqual((winner.metadata.num_stages, winner.metadata.coexec["kept"]), (2, "coexec"))
        self.assertEqual(sum("measured" in kernel for kernel in listing()["kernels"]), 1)

    def test_nothing_is_measured_once_we_are_off(self):
        self.measure()
        program = Program(plain)
        kernel = program(grid=(0,))
        coexec_triton.disable()
        kernel[(GROUPS, 1, 1)](*program.arguments, DEPTH)
        self.assertEqual(self.launches(), ["triton"])
        coexec_triton.enable(**ONE_PLAN)
        self.assertEqual((program(), self.launches()[-1]), (kernel, "ours"))

    def test_another_thread_does_not_wait(self):
        self.measure()
        program, compile_plans, seen = Program(plain), coexec_triton.measure.trial.compile_plans, []

        def meanwhile(*arguments):
            self.launches()
            thread = threading.Thread(target=program)
            thread.start()
            thread.join()
            seen.extend(self.launches())
            return compile_plans(*arguments)

        with mock.patch("coexec_triton.measure.trial.compile_plans", meanwhile):
            self.assertEqual(program().metadata.coexec["kept"], "coexec")
        self.assertEqual(seen, ["triton"])

    def test_an_interruption_changes_nothing(self):
        self.measure()
        program = Program(programs.in_place)
        with mock.patch.object(hip.Session, "microseconds_of", side_effect=KeyboardInterrupt):
            self.assertRaises(KeyboardInterrupt, program)
        self.assertTrue(all(map(same_bits, program.memory, Program(programs.in_place).memory)))
        self.launches()
        self.check_taken(programs.in_place)


def listing(*flags):
    command = [sys.executable, "-m", "coexec_triton", os.environ["TRITON_CACHE_DIR"], *(flags or ["--json"])]
    text = subprocess.check_output([word for word in command if word], text=True)
    return text if flags else json.loads(text)


class Caches(Launching):
    def decision(self):
        (path,) = self.directory.glob("cache/coexec-measured/*.json")
        return path

    def test_each_kind_of_device_measures_once(self):
        self.measure()
        first = self.check_taken(plain)
        with mock.patch("coexec_triton.measure.helper.run", side_effect=AssertionError("a miss")):
            self.assertEqual(self.check_taken(plain), first)
        self.assertEqual(self.ran, ["ours"])
        os.environ["STAND_IN_DEVICE"] = "Another"
        hip.device_kind.cache_clear()
        self.check_taken(plain)
        self.assertIn("triton", self.ran)

        report = listing()
        self.assertEqual(sorted(kernel["device"][:7] for kernel in report["kernels"]), ["Another", "Stand-i"])
        self.assertAlmostEqual(report["total"]["measured_gain"], 2, delta=0.02)
        text = listing("")
        self.assertRegex(text, r"plain for Another \(gfx942.*took CoExec's code: it has a measured gain of 2\.0. .*")
        self.assertRegex(text, r"2 of 2 took CoExec's code, for a measured gain of 2\.0. and a modelled gain of \d")

    def test_the_modes_share_no_kernel(self):
        self.measure()
        program = Program(plain)
        measured = program()
        coexec_triton.enable(effort="fast", lift_waves=False)
        modelled = program()
        coexec_triton.disable()
        stock = program()
        self.assertEqual(len({measured.hash, modelled.hash, stock.hash}), 3)
        self.assertNotIn("measured", modelled.metadata.coexec)
        (cached,) = (path for name, path in measured.metadata_group.items() if name.endswith(".hsaco"))
        with open(cached, "rb") as file:
            self.assertEqual(file.read(), stock.kernel)

    def test_a_decision_is_for_the_ir_that_was_measured(self):
        """An override leaves Triton's hash as it was."""

        def compile_as(function):
            override.write_text(stock[function].asm["ttir"].replace("@in_place", "@plain"))
            program = Program(plain)
            return program.kernel.warmup(*program.arguments, DEPTH, grid=(GROUPS,), **ONE_WARP)

        def whose_code(kernel, function):
            program = Program(plain)
            kernel[(GROUPS, 1, 1)](*program.arguments, DEPTH)
            self.assertTrue(same_bits(program.c, expected[function].c))
            return self.launches()[-1]

        expected = {function: Program(function) for function in (plain, programs.in_place)}
        stock = {function: program() for function, program in expected.items()}
        os.environ.update(TRITON_ALWAYS_COMPILE="1", TRITON_KERNEL_OVERRIDE="1")
        os.environ["TRITON_OVERRIDE_DIR"] = str(self.directory / "overrides")
        override = Path(triton.runtime.cache.get_override_manager(stock[plain].src.hash()).cache_dir, "plain.ttir")
        override.parent.mkdir(parents=True, exist_ok=True)
        self.measure()
        replaced = compile_as(programs.in_place)
        self.assertEqual(whose_code(compile_as(plain), plain), "ours")
        self.assertEqual(whose_code(replaced, programs.in_place), "triton")
        self.assertEqual(whose_code(compile_as(programs.in_place), programs.in_place), "ours")
        self.assertEqual(len(listing()["kernels"]), 1)

    def test_damage_is_measured_again(self):
        self.measure()
        self.check_taken(plain)
        for suffix in (".hsaco", ".json"):
            path = self.decision().with_suffix(suffix)
            path.write_bytes(path.read_bytes()[:100])
            self.check_taken(plain)
            self.assertIn("triton", self.ran)

    def test_a_cache_that_takes_no_decision(self):
        (self.directory / "cache").mkdir()
        (self.directory / "cache/coexec-measured").touch()
        self.measure()
        self.check_untried(plain, "it could not be measured: .*coexec-measured")
        self.assert_warned("Measuring went wrong")

    def test_a_cache_of_binaries_only(self):
        os.environ["TRITON_STORE_BINARY_ONLY"] = "1"
        self.measure()
        self.check_taken(plain)

    def test_code_that_a_later_hook_has_changed_is_left_alone(self):
        def add_stage(backend=None, stages=None, *_):
            if stages is None:
                return "later", "later"
            generate = stages["amdgcn"]
            stages["amdgcn"] = lambda *given: generate(*given) + '\n.ident "changed"\n'

        knobs.runtime.add_stages_inspection_hook = add_stage
        self.measure()
        self.check_untried(plain, "no launch has measured it")


class Processes(Measured):
    def start(self, script):
        variables = {"COEXEC_TRITON": "measure", "COEXEC_TRITON_OPTIONS": "effort=fast lift_waves=false"}
        command, pipe = [sys.executable, "-c", CHILD.format(script)], subprocess.PIPE
        return subprocess.Popen(command, env=os.environ | variables, stdout=pipe, stderr=pipe, text=True)

    def test_one_of_two_measures(self):
        children = [self.start("speed=2") for _ in range(2)]
        first, second = (json.loads(child.communicate()[0]) for child in children)
        self.assertEqual((first["kept"], first), ("coexec", second))
        lines = [line.split()[0] for line in self.log.read_text().splitlines() if " execute " in line]
        self.assertEqual(min(map(lines.count, lines)), 1)

    def check_next_run(self, pattern):
        self.launches()
        self.measure("fault=crash")
        self.assertRegex(Program(programs.in_place)().metadata.coexec["reason"], pattern)
        self.assertEqual(self.launches(), ["triton"])
        self.assert_warned(pattern)

    def test_a_crash_is_not_repeated(self):
        child = self.start("fault=crash")
        child.communicate()
        self.assertEqual(child.returncode, -signal.SIGABRT)
        self.check_next_run("a process ended while it measured our plan 'default'")

    def test_nor_is_a_fault(self):
        self.start("fault=sticky").communicate()
        self.check_next_run("the GPU failed while it measured our plan 'default': .*hipErrorIllegalAddress")


if __name__ == "__main__":
    unittest.main()
