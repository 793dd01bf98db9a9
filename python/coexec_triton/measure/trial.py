"""Checks and times our builds against Triton's, on copies of one launch's memory."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..contest import Build
from ..records import Record
from ..request import Request
from . import NotNow
from .arguments import Arguments
from .copies import Copies
from .decisions import Decision, DecisionFile, keep_tritons
from .helper import Effects, Helper
from .hip import GpuError, Session, gpu_errors
from .kernel import Kernel
from .plans import DEFAULT, compile_plans
from .regions import find_regions


@dataclass(frozen=True)
class Launch:
    device: int
    stream: int
    function: int  # Triton's build.
    arguments: Arguments
    # Launches a function with the program's grid and these values, unseen by the launch hooks.
    start: Callable[[int, Sequence[Any]], None]


class Subject:
    """What a kernel's trials share, since a launch may turn out to be unfit for one."""

    def __init__(self, kernel: Kernel, request: Request, file: DecisionFile) -> None:
        self.kernel, self.request, self.file = kernel, request, file
        self.helper = Helper(request.helper)

    @functools.cached_property
    def effects(self) -> Effects:
        return self.helper.find_effects(self.kernel.text("llir"))

    @functools.cached_property
    def builds(self) -> dict[str, Build]:
        return compile_plans(self.kernel, self.request)

    def measure(self, launch: Launch, gpu: Session) -> Decision:
        if self.kernel.metadata.get("launch_cooperative_grid"):
            return keep_tritons("it cannot be measured, since its launch is cooperative")
        if self.effects.obstacle:
            return keep_tritons(f"it cannot be measured, since {self.effects.obstacle}")
        regions = find_regions(launch.arguments.match(self.effects.parameters), gpu)
        return Trial(self, launch, gpu, Copies(regions, gpu)).decide()


class Trial:
    def __init__(self, subject: Subject, launch: Launch, gpu: Session, copies: Copies) -> None:
        self.subject, self.launch, self.gpu, self.copies = subject, launch, gpu, copies
        self.values = launch.arguments.redirected(copies.addresses())
        self.flush_buffer = 0

    def decide(self) -> Decision:
        with self.risking("Triton's code"):
            control = self.load(self.subject.kernel.code)
            if obstacle := self.take_reference(control):
                return keep_tritons(f"it cannot be measured, since {obstacle}")
        builds, plans = self.subject.builds, []
        for name, build in builds.items():
            if build.record["kept"] == "coexec":
                with self.risking(f"our plan '{name}'"):
                    plans.append({"plan": name, "modelled_gain": build.record.get("gain")} | self.judge(build, control))
                if plans[-1]["verdict"] == "wrong":
                    break
        return choose(plans, builds)

    @contextlib.contextmanager
    def risking(self, what: str) -> Iterator[None]:
        """Most faults of a GPU end the process, so the decision for that case is written beforehand."""
        file = self.subject.file
        file.write(keep_tritons(f"a process ended while it measured {what}", "running", alarming=True))
        try:
            yield
        except GpuError as error:
            raise GpuError(f"the GPU failed while it measured {what}: {error}") from error
        finally:
            file.write(keep_tritons("its measuring was interrupted", "open"))

    def load(self, code: bytes) -> int:
        kernel = self.subject.kernel
        return self.gpu.load(kernel.name, code, kernel.metadata["shared"], self.launch.device)

    def start(self, function: int) -> None:
        with gpu_errors():
            self.launch.start(function, self.values)

    def run(self, function: int) -> None:
        self.copies.restore_all()
        self.start(function)
        self.gpu.wait()

    def check(self, function: int) -> tuple[str, bool]:
        self.run(function)
        may_round = self.subject.effects.has_float_atomics or self.subject.kernel.metadata["enable_fp_fusion"]
        return self.copies.compare(self.subject.helper.differs_only_by_rounding if may_round else None)

    def take_reference(self, control: int) -> str:
        """Returns why Triton's results cannot be the reference, if they cannot."""
        self.run(self.launch.function)
        if self.copies.has_overrun():
            return "Triton's code writes outside the storages of its arguments"
        if self.copies.is_unchanged():
            raise NotNow("its launch changed nothing")
        self.copies.keep_as_reference()
        fault, _ = self.check(control)
        return fault and f"Triton's code differs from itself: run again, {fault}"

    def sample(self, function: int, launches: int, flush_bytes: int) -> float:
        def work() -> None:
            self.start(function)
            for _ in range(launches - 1):  # Only the warm-up has more, and it should count these copies as time spent.
                self.copies.restore_inputs()
                self.start(function)

        self.copies.restore_inputs()
        if flush_bytes:  # While the GPU does this we queue the launch, so the sample has none of Python's time.
            self.flush_buffer = self.flush_buffer or self.gpu.allocate(flush_bytes)
            self.gpu.fill(self.flush_buffer, 0, flush_bytes)
        return self.gpu.microseconds_of(work) / launches

    def judge(self, build: Build, control: int) -> Record:
        ours = self.load(build.code)
        fault, is_identical = self.check(ours)
        if not fault:
            functions = (self.launch.function, control, ours)
            gpu_name = self.subject.kernel.metadata["arch"]
            timing = self.subject.helper.time(gpu_name, lambda build, *rest: self.sample(functions[build], *rest))
            fault, is_still_identical = self.check(ours)  # For a race that only some launches show.
        if fault and self.check(control)[0]:
            raise NotNow("its inputs changed during the trial")  # Those that are only read have no copy.
        if fault:
            return {"verdict": "wrong", "detail": fault}
        return timing | {"results": "identical" if is_identical and is_still_identical else "within rounding"}


def describe_timing(plan: Record) -> str:
    speedup, old, new = plan["speedup"], plan["triton_microseconds"]["median"], plan["microseconds"]["median"]
    text = f"a measured gain of {speedup['median']:.2f} ({speedup['low']:.2f} to {speedup['high']:.2f}"
    text += f"; {old:.1f} -> {new:.1f} us)"
    text += f" beside a modelled {plan['modelled_gain']:.2f}" if plan["modelled_gain"] else ""
    return text if plan["plan"] == DEFAULT else f"{text}, under the plan '{plan['plan']}'"


def choose(plans: list[Record], builds: dict[str, Build]) -> Decision:
    """A wrong build is the last to be tried. It casts doubt on the others, since they share a back end."""
    if not plans:
        return Decision(builds[DEFAULT].record)
    best = plans[-1]
    if best["verdict"] != "wrong":
        best = max(plans, key=lambda plan: (plan["verdict"] == "faster", plan["speedup"]["median"]))
    build = builds[best["plan"]]
    record: Record = build.record | {"measured": best, "measured_plans": plans}
    if best["verdict"] == "faster":
        record["reason"] = f"it has {describe_timing(best)}; its results are {best['results']}"
        return Decision(record, "settled", build.assembly, build.code)
    figures = {
        name: record[name] for name in record.keys() & {"triton", "coexec", "gain", "measured", "measured_plans"}
    }
    if best["verdict"] == "wrong":
        reason = f"our plan '{best['plan']}' gives other results than Triton's code: {best['detail']}"
        return keep_tritons(reason, alarming=True, **figures)
    outcome = "is slower" if best["verdict"] == "slower" else "is not clearly faster"
    return keep_tritons(f"ours {outcome}, with {describe_timing(best)}", **figures)
