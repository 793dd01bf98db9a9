"""Stands in for a kernel's launcher until the kernel has its decision."""

import contextlib
import dataclasses
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from triton.runtime import driver

from ..messages import explain
from ..records import Record
from ..request import Request
from ..toolchain import PassingError, ToolError
from . import NotNow, hip, occasions
from .decisions import Decision, DecisionFile, keep_tritons
from .kernel import Kernel
from .trial import Launch, Subject

Grid = tuple[int, int, int]
Reporter = Callable[[str, str, Record], None]  # Takes a kernel's name, its GPU and its record.

IDLE_SECONDS = 30
# The launches to let pass after each that was unfit. A model's first pass may give all its layers nothing to do.
PAUSES = (0, 4, 32, 256, 2048)

# Two trials would disturb each other's timings, and a file's lock does not keep out other threads.
one_at_a_time = threading.Lock()


@dataclasses.dataclass
class Measuring:
    """One use of `enable(measure=True)`."""

    request: Request
    report: Reporter
    is_on: bool = True


class Gate(ABC):
    """Whatever goes wrong in here, the program's launch is made, once."""

    def __init__(self, measuring: Measuring, kernel: Kernel, record: Record) -> None:
        self.measuring, self.kernel, self.record = measuring, kernel, record
        self.device = driver.active.get_current_device()
        file = DecisionFile(kernel.path.parent, kernel.metadata, hip.device_kind(self.device))
        self.subject = Subject(kernel, measuring.request, file)
        self.is_open = False
        self.pauses, self.pause = list(PAUSES), 0

    @abstractmethod
    def describe(self, grid: Grid, stream: int, rest: tuple[Any, ...]) -> Launch:
        """`rest` is what the launcher takes after the grid and the stream."""

    @abstractmethod
    def forward(self, grid: Grid, stream: int, rest: tuple[Any, ...]) -> Any:
        """Makes the program's launch, with the code that the kernel now has."""

    @abstractmethod
    def adopt(self, ours: hip.Loaded, decision: Decision) -> None:
        """Gives the kernel our code. Triton's stays loaded, since a captured graph may launch it."""

    @abstractmethod
    def step_aside(self) -> None:
        """Gives later launches Triton's or Inductor's own launcher."""

    def follow_earlier_decision(self) -> None:
        if (decision := self.subject.file.read()) and decision.state == "settled":
            self.settle(decision)

    def __call__(self, x: int, y: int, z: int, stream: int, *rest: Any) -> Any:
        # Freeing waits for all streams, and a kernel on another may be waiting for this launch. So that comes last.
        with contextlib.ExitStack() as cleanup:
            if self.pause:
                self.pause -= 1
            elif not self.is_open and self.measuring.is_on and one_at_a_time.acquire(blocking=False):
                try:
                    if not self.is_open and (decision := self.consider((x, y, z), stream, rest, cleanup)):
                        self.settle(decision)
                finally:
                    one_at_a_time.release()
            return self.forward((x, y, z), stream, rest)

    def consider(
        self, grid: Grid, stream: int, rest: tuple[Any, ...], cleanup: contextlib.ExitStack
    ) -> Decision | None:
        """A decision that is returned, but was not written, holds for this process only."""
        try:
            if not occasions.is_fit(grid, stream or 0):
                return None
            gpu = hip.Session(stream or 0, cleanup)
            gpu.wait_until_idle(IDLE_SECONDS)  # Before the lock, since it may be waiting for a rank that wants that.
            with self.subject.file.lock():
                return self.decide(self.describe(grid, stream, rest), gpu)
        except NotNow as obstacle:
            if not self.pauses:
                return postponed(obstacle)
            self.report(postponed(obstacle))
            self.pause = self.pauses.pop(0)
            return None
        except Exception as error:
            return keep_tritons(f"it could not be measured: {explain_failure(error)}", alarming=True)

    def decide(self, launch: Launch, gpu: hip.Session) -> Decision:
        file = self.subject.file
        decision = file.read()
        if decision and decision.state == "settled":
            return decision
        if decision and decision.state == "running":
            decision = dataclasses.replace(decision, state="settled")
        else:
            decision = self.measure(launch, gpu)
        if not self.measuring.request.is_current():
            return keep_tritons("CoExec's files have changed since it was turned on")
        file.write(decision)
        return decision

    def measure(self, launch: Launch, gpu: hip.Session) -> Decision:
        try:
            return self.subject.measure(launch, gpu)
        except NotNow as obstacle:
            self.subject.file.write(postponed(obstacle))
            raise
        except hip.GpuError as error:
            return keep_tritons(str(error), alarming=True)
        except PassingError:
            raise
        except ToolError as error:
            return keep_tritons(str(error), failed=True)

    def settle(self, decision: Decision) -> None:
        if decision.code:
            try:
                with hip.gpu_errors():
                    ours = hip.load(self.kernel.name, decision.code, self.kernel.metadata["shared"], self.device)
            except hip.GpuError as error:
                decision = keep_tritons(f"our code could not be loaded: {error}", alarming=True)
            else:
                self.adopt(ours, decision)
        self.is_open = True
        self.step_aside()
        self.report(decision)

    def report(self, decision: Decision) -> None:
        self.record.update(decision.record)
        self.measuring.report(self.kernel.name, self.kernel.metadata["arch"], self.record)


def postponed(obstacle: NotNow) -> Decision:
    return keep_tritons(f"it has not been measured, since {obstacle}", "open")


def explain_failure(error: Exception) -> str:
    return str(error) if isinstance(error, hip.GpuError) else explain(error)
