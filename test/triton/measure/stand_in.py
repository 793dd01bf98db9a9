"""Triton's own AMD driver, on the HIP double, which executes kernels on CPU tensors. Importing this activates it.

Floats are hashes there, so results are compared with those of Triton's build, and not with PyTorch's arithmetic.
"""

import contextlib
import ctypes
import gc
import os
import re
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

import coexec_triton
import torch
import triton
from coexec_triton import contest
from coexec_triton.measure import hip
from in_triton import Case
from triton.backends.amd import driver as amd

HERE = Path(__file__).resolve().parent
DOUBLE = Path(os.environ["COEXEC_BUILD"], "hip-double")
# So long a launch gets the fewest rounds.
SETTINGS = "devices=gfx942 pageable=1 microseconds=100000 noise=0.002"
# With these settings chosen, there is only one plan, and it compiles quickly.
ONE_PLAN = {"measure": True, "effort": "fast", "lift_waves": False}
stream = ctypes.c_void_p()


def activate():
    if "TRITON_LIBHIP_PATH" not in os.environ:  # A child process uses its parent's.
        activate.folder = tempfile.TemporaryDirectory()
        os.environ["TRITON_LIBHIP_PATH"] = library = f"{activate.folder.name}/libamdhip64.so"
        constants = [f"-D{name}={value}" for name, value in vars(hip).items() if name.isupper()]
        flags = ["-shared", "-fPIC", *constants, f"-I{amd.include_dirs[0]}", f"-L{DOUBLE}", f"-Wl,-rpath,{DOUBLE}"]
        subprocess.run(["cc", *flags, HERE / "hip_for_triton.c", "-lamdhip64", "-o", library], check=True)
        os.environ.update(HIP_DOUBLE=SETTINGS, AMDGCN_USE_BUFFER_ATOMICS="0")  # The interpreter lacks those.
    with mock.patch.dict(os.environ, TRITON_CACHE_DIR=os.path.dirname(os.environ["TRITON_LIBHIP_PATH"])):
        driver = amd.HIPDriver()
    hip.call("hipStreamCreate", ctypes.byref(stream))
    driver.get_current_device, driver.get_current_stream = lambda: 0, lambda device: stream.value
    triton.runtime.driver.set_active(driver)
    torch.cuda.memory_snapshot = memory_snapshot


def memory_snapshot():
    """CPU tensors stand in for the blocks of PyTorch's allocator."""
    storages = (found.untyped_storage() for found in gc.get_objects() if type(found) is torch.Tensor)
    spans = {(storage.data_ptr(), storage.nbytes()) for storage in storages}
    return [{"blocks": [{"address": at, "requested_size": size, "state": "active_allocated"} for at, size in spans]}]


@contextlib.contextmanager
def our_code(script, *edits):
    """Gives our builds a script for the double, such as "speed=2", and edits them as a faulty back end might."""
    stock = contest.for_tritons_assembler

    def edit(ours, theirs):
        text = stock(ours, theirs)
        for pattern, replacement in edits:
            text, count = re.subn(pattern, replacement, text, flags=re.M)
            assert count, pattern
        return f'{text}\n.ident "script:ours {script}"\n'

    with mock.patch.object(contest, "for_tritons_assembler", edit):
        yield


def same_bits(first, second):
    return torch.equal(first.contiguous().view(torch.uint8), second.contiguous().view(torch.uint8))


class Measured(Case):
    def setUp(self):
        super().setUp()
        self.log = self.directory / "launches"
        os.environ["HIP_DOUBLE_LOG"] = str(self.log)
        self.addCleanup(hip.device_kind.cache_clear)

    def measure(self, script="speed=2", *edits, **options):
        self.enterContext(our_code(script, *edits))
        coexec_triton.enable(**ONE_PLAN | options)

    def launches(self):
        """Whose code the GPU has run since the last call."""
        hip.call("hipStreamSynchronize", stream)
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        self.log.write_text("")
        return ["ours" if " ours " in line else "triton" for line in lines if " execute " in line]

    def assert_warned(self, pattern):
        self.assertEqual(len(self.warnings), 1, [str(warning.message) for warning in self.warnings])
        self.assertRegex(str(self.warnings.pop().message), pattern)

    def tearDown(self):
        self.assertEqual([str(warning.message) for warning in self.warnings], [])


activate()
