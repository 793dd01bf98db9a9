"""The calls of HIP that a trial needs, in the library that Triton uses.

PyTorch's allocator would count our copies in the program's peak, by which servers size their caches.
"""

import contextlib
import ctypes
import functools
import time
from collections.abc import Callable, Iterator
from ctypes import byref, c_float, c_int, c_size_t, c_uint, c_void_p
from typing import Any, NamedTuple

from triton.backends.amd import driver as amd
from triton.runtime import driver

from . import NotNow

OUT_OF_MEMORY, NOT_READY = 2, 600
COPY_DEFAULT = 4  # HIP tells from the addresses where they are.
CAPTURE_RELAXED = 2
EVENT_WITHOUT_SYSTEM_FENCE = 0x20000000  # That fence would write the caches back within the sample.


class GpuError(RuntimeError):
    """HIP refused a call, as it does every call after a kernel's fault."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Loaded(NamedTuple):
    module: int
    function: int
    registers: int
    spills: int
    max_threads: int


@functools.cache
def library() -> ctypes.CDLL:
    hip = ctypes.CDLL(amd._get_path_to_hip_runtime_dylib())
    hip.hipGetErrorName.restype = ctypes.c_char_p
    return hip


def call(name: str, *arguments: Any) -> None:
    hip = library()
    if status := getattr(hip, name)(*arguments):
        hip.hipGetLastError()  # PyTorch would report it as the failure of its next launch.
        raise GpuError(f"{name} gave {hip.hipGetErrorName(status).decode()}", status)


@functools.cache
def device_kind(device: int) -> str:
    """Equal for devices whose timings are comparable."""
    name = ctypes.create_string_buffer(256)
    call("hipDeviceGetName", name, len(name), device)
    facts = driver.active.utils.get_device_properties(device)
    return f"{name.value.decode(errors='replace')} ({facts['arch']}, {facts['multiprocessor_count']} CUs)"


def load(name: str, code: bytes, lds: int, device: int) -> Loaded:
    return Loaded(*driver.active.utils.load_binary(name, code, lds, device))


def is_capturing(stream: int) -> bool:
    status = c_int()
    try:
        call("hipStreamIsCapturing", c_void_p(stream), byref(status))
    except GpuError:  # As for the null stream, while one that it would wait for is captured.
        return True
    return status.value != 0


class Session:
    """Works on the launch's own stream, and waits for no other. `cleanup` frees what it holds."""

    def __init__(self, stream: int, cleanup: contextlib.ExitStack) -> None:
        self.stream, self.cleanup = c_void_p(stream), cleanup
        # Otherwise our allocations and waits would spoil a graph that another thread is capturing.
        mode = c_int(CAPTURE_RELAXED)
        call("hipThreadExchangeStreamCaptureMode", byref(mode))
        self.release_with("hipThreadExchangeStreamCaptureMode", byref(mode))

    def release_with(self, name: str, handle: Any) -> None:
        def release() -> None:
            with contextlib.suppress(GpuError):
                call(name, handle)

        self.cleanup.callback(release)

    def wait_until_idle(self, seconds: float) -> None:
        """Earlier work may itself be waiting, for something that the program has yet to launch."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                return call("hipStreamQuery", self.stream)
            except GpuError as error:
                if error.status != NOT_READY:
                    raise NotNow(f"earlier work has failed: {error}") from error
            if time.monotonic() > deadline:
                raise NotNow("earlier work on its stream did not finish")
            time.sleep(0.001)

    def wait(self) -> None:
        call("hipStreamSynchronize", self.stream)

    def allocate(self, size: int) -> int:
        """Leaves as much again for other threads and processes."""
        free, total, address = c_size_t(), c_size_t(), c_void_p()
        call("hipMemGetInfo", byref(free), byref(total))
        short = NotNow(f"memory is short: it needs {size >> 20} MiB, and may take half of the {free.value >> 20} free")
        if 2 * size > free.value:
            raise short
        try:
            call("hipMalloc", byref(address), c_size_t(size))
        except GpuError as error:
            raise (short if error.status == OUT_OF_MEMORY else error) from None
        self.release_with("hipFree", address)
        return address.value or 0

    def copy(self, target: int, source: int, size: int) -> None:
        if size:
            call("hipMemcpyAsync", c_void_p(target), c_void_p(source), c_size_t(size), COPY_DEFAULT, self.stream)

    def fill(self, target: int, byte: int, size: int) -> None:
        if size:
            call("hipMemsetAsync", c_void_p(target), byte, c_size_t(size), self.stream)

    def download(self, source: int, size: int) -> bytearray:
        data = bytearray(size)
        self.copy(address_of(data), source, size)
        self.wait()
        return data

    def upload(self, target: int, data: bytearray) -> None:
        self.copy(target, address_of(data), len(data))
        self.wait()

    @functools.cached_property
    def events(self) -> tuple[c_void_p, c_void_p]:
        pair = c_void_p(), c_void_p()
        for event in pair:
            call("hipEventCreateWithFlags", byref(event), c_uint(EVENT_WITHOUT_SYSTEM_FENCE))
            self.release_with("hipEventDestroy", event)
        return pair

    def microseconds_of(self, work: Callable[[], None]) -> float:
        (start, stop), milliseconds = self.events, c_float()
        call("hipEventRecord", start, self.stream)
        work()
        call("hipEventRecord", stop, self.stream)
        self.wait()
        call("hipEventElapsedTime", byref(milliseconds), start, stop)
        return 1000 * milliseconds.value

    def load(self, name: str, code: bytes, lds: int, device: int) -> int:
        """Returns a function that lasts as long as the session."""
        with gpu_errors():
            loaded = load(name, code, lds, device)
        self.release_with("hipModuleUnload", c_void_p(loaded.module))
        return loaded.function


def address_of(data: bytearray) -> int:
    return ctypes.addressof((ctypes.c_char * len(data)).from_buffer(data))


@contextlib.contextmanager
def gpu_errors() -> Iterator[None]:
    """Triton and PyTorch raise a plain RuntimeError for what HIP refuses."""
    try:
        yield
    except RuntimeError as error:
        library().hipGetLastError()
        raise GpuError(str(error)) from error
