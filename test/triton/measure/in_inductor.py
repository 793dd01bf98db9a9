"""Measuring reaches the kernels that Inductor launches. ../test_wheels.py runs this.

PyTorch for the CPU has all of Inductor's runtime but the C++ of its static launcher, for which there is a stand-in.
"""

import ctypes
import os
import pickle
import unittest
from pathlib import Path
from unittest import mock

import programs
import torch
import triton
from coexec_triton.measure import hip
from in_measure import SWAPPED_FACTORS
from programs import DEPTH, GROUPS, Program
from stand_in import Measured, same_bits, stream
from torch._inductor.runtime import benchmarking, triton_heuristics
from torch._inductor.runtime.hints import DeviceProperties, HeuristicType
from torch._inductor.triton_bundler import TritonBundler

SIGNATURE = {"a": "*fp16", "b": "*fp16", "c": "*fp32", "depth": "i32"}


class StaticLauncher:
    @staticmethod
    def _load_kernel(path, name, lds, device):
        return hip.load(name, Path(path).read_bytes(), lds, device)[:4]

    @staticmethod
    def _unload_kernel(module):
        hip.call("hipModuleUnload", ctypes.c_void_p(module))

    @staticmethod
    def _launch_kernel(function, x, y, z, warps, lds, types, arguments, queue):
        words = [ctypes.c_uint64(value.data_ptr() if torch.is_tensor(value) else value or 0) for value in arguments]
        pointers = (ctypes.c_void_p * len(words))(*map(ctypes.addressof, words))
        shape = (x, y, z, 64 * warps, 1, 1, lds)
        hip.call("hipModuleLaunchKernel", ctypes.c_void_p(function), *shape, ctypes.c_void_p(queue), pointers, None)


class OrdinaryLauncher(Measured):
    is_static = False

    def setUp(self):
        super().setUp()
        for patch in [
            mock.patch("torch.version.hip", "7.0"),
            mock.patch("torch._C._StaticCudaLauncher", StaticLauncher, create=True),
            mock.patch("torch._inductor.runtime.triton_helpers.set_driver_to_gpu"),
            mock.patch.object(triton_heuristics.CachingAutotuner, "get_device_interface"),
            torch._inductor.config.patch(use_static_triton_launcher=self.is_static),
        ]:
            self.enterContext(patch)
        triton_heuristics.CachingAutotuner.get_device_interface().get_raw_stream.return_value = stream.value

    def autotuner(self, stages=(1,), device=0):
        """As the source that Inductor writes for a template makes it."""
        gpu = DeviceProperties("hip", device, 304, "gfx942", warp_size=64)
        return triton_heuristics.CachingAutotuner(
            triton.jit(programs.in_place),
            triton_meta={"signature": SIGNATURE, "device": gpu, "constants": {}, "configs": [{}]},
            inductor_meta={"is_hip": True, **triton_heuristics.FixedGrid.setup_grid_as_args()},
            configs=[triton.Config({}, num_warps=1, num_stages=count) for count in stages],
            save_cache_hook=None,
            mutated_arg_names=["c"],
            optimize_mem=False,
            heuristic_type=HeuristicType.TEMPLATE,
        )

    def launch(self, autotuner):
        """Returns whose code ran. The results must be those of one launch of Triton's."""
        ours, theirs = Program(programs.in_place), Program(programs.in_place)
        autotuner.run(*ours.arguments, DEPTH, GROUPS, 1, 1, stream=stream.value)
        self.assertEqual(getattr(autotuner.launchers[0], "_is_static", False), self.is_static)
        ran = self.launches()
        with mock.patch("coexec_triton.hook.active", None), mock.patch.dict(os.environ, HIP_DOUBLE_LOG=os.devnull):
            theirs()
        self.assertTrue(same_bits(ours.c, theirs.c))
        return ran

    def test_a_kernel_from_a_compile_worker_is_measured_once(self):
        self.measure()
        worker = self.autotuner()
        worker.precompile(warm_cache_only=True)
        worker.prepare_for_pickle()
        autotuner = pickle.loads(pickle.dumps(worker))
        ran = self.launch(autotuner)
        self.assertEqual((ran[0], ran[-1]), ("triton", "ours"))
        self.assertNotIn("coexec", type(autotuner.launchers[0].__globals__["runner"]).__module__)
        self.assertEqual(self.launch(autotuner), ["ours"])
        self.assertEqual(self.launch(self.autotuner()), ["ours"])

    def test_a_planted_wrong_build(self):
        self.measure("speed=2", SWAPPED_FACTORS)
        self.assertEqual(self.launch(self.autotuner()), ["triton", "triton", "ours", "triton", "triton"])
        self.assert_warned("other values in `c`")

    def test_only_the_winner_is_measured(self):
        def time_once(fn, **_):
            fn()
            return next(times)

        self.measure()
        times = iter([2, 1, 3])
        with mock.patch.object(benchmarking.benchmarker, "benchmark", time_once):
            ran = self.launch(self.autotuner(stages=(1, 2, 3)))
        self.assertEqual((ran[:3], ran[-1]), (["triton"] * 3, "ours"))
        self.assertEqual(len(list(self.directory.rglob("coexec-measured/*.json"))), 1)

    def test_devices_of_one_kind_share_a_decision(self):
        self.measure()
        for device, is_measured in (0, True), (1, False):
            del os.environ["TRITON_CACHE_DIR"]  # Inductor sets it to the device's own.
            ran = self.launch(self.autotuner(device=device))
            self.assertTrue(os.environ["TRITON_CACHE_DIR"].endswith(f"triton/{device}"))
            self.assertEqual(("triton" in ran, ran[-1]), (is_measured, "ours"))


class StaticallyLaunched(OrdinaryLauncher):
    is_static = True

    @unittest.skipUnless(hasattr(triton_heuristics.CachingAutotuner, "_build_fast_launcher"), "it has none")
    def test_a_kernel_that_is_measured_late_gets_the_fast_launcher(self):
        def fast_launcher(function, warps, lds, types, scratch):
            def launch(x, y, z, queue, *values):
                fast_launches.append(function)
                StaticLauncher._launch_kernel(function, x, y, z, warps, lds, types, [*values, *[0] * scratch], queue)

            return launch

        self.measure()
        self.enterContext(mock.patch("torch._C._FastCudaLauncher", fast_launcher, create=True))
        autotuner, fast_launches = self.autotuner(), []
        with mock.patch.object(hip, "is_capturing", return_value=True):
            self.assertEqual(self.launch(autotuner), ["triton"])
        self.assertEqual((self.launch(autotuner)[-1], fast_launches), ("ours", []))
        self.assertEqual(self.launch(autotuner) + self.launch(autotuner), ["ours"] * 2)
        self.assertEqual(len(fast_launches), 1)

    def test_a_bundled_kernel_is_measured_where_it_arrives(self):
        self.measure()
        self.enterContext(torch._inductor.config.patch(bundle_triton_into_fx_graph_cache=True))
        TritonBundler.begin_compile()
        self.autotuner().precompile(static_triton_bundle_key="source")
        bundle = pickle.loads(pickle.dumps(TritonBundler.collect()[0]))
        os.environ["TRITON_CACHE_DIR"] = str(self.directory / "another machine")
        TritonBundler.read_and_emit(bundle)
        ran = self.launch(bundle.static_autotuners[0].kernel)
        self.assertEqual((ran[0], ran[-1]), ("triton", "ours"))


if __name__ == "__main__":
    unittest.main()
