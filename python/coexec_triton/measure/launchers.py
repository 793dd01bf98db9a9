"""Puts gates into Triton's and Inductor's launch paths. A path that we miss runs Triton's code."""

import copy
import functools
import sys
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import triton
from triton import knobs

from ..messages import FallbackWarning, warn
from ..records import TRIAL_FIELD
from ..request import Request
from .arguments import Arguments
from .decisions import Decision
from .gate import Gate, Grid, Measuring, Reporter, explain_failure
from .hip import Loaded
from .kernel import Kernel
from .trial import Launch

CompiledKernel: Any = sys.modules[triton.compile.__module__].CompiledKernel

measuring: Measuring | None = None


def start(request: Request, report: Reporter) -> Measuring:
    global measuring
    patch_triton()
    if measuring and request.key == measuring.request.key:  # Its kernels, and their gates, are in use again.
        measuring.request, measuring.report, measuring.is_on = request, report, True
    else:
        measuring = Measuring(request, report)
    return measuring


class TritonGate(Gate):
    """Takes the place of a CompiledKernel's `run`."""

    def __init__(self, current: Measuring, kernel: Kernel, compiled: Any) -> None:
        super().__init__(current, kernel, compiled.metadata.coexec)
        self.compiled, self.launcher, self.tritons_function = compiled, compiled._run, compiled.function
        self.scopes: list[dict[str, Any]] = []  # Of Inductor's launchers, which hold `run` and `function` themselves.
        compiled._run = self

    def describe(self, grid: Grid, stream: int, rest: tuple[Any, ...]) -> Launch:
        function, packed_metadata, _, _, _, *values = rest

        def start(function: int, values: Sequence[Any]) -> None:
            self.launcher(*grid, stream, function, packed_metadata, None, None, None, *values)

        signature = self.compiled.src.signature
        arguments = Arguments(list(map(str, signature)), list(signature.values()), values)
        return Launch(self.device, stream, function, arguments, start)

    def forward(self, grid: Grid, stream: int, rest: tuple[Any, ...]) -> Any:
        """The caller may have read `function` before the decision."""
        function, packed_metadata, for_hooks, *others = rest
        if function == self.tritons_function:
            function = self.compiled.function
            if isinstance(getattr(for_hooks, "data", None), dict):
                for_hooks.data["function"] = function
        return self.launcher(*grid, stream, function, packed_metadata, for_hooks, *others)

    def adopt(self, ours: Loaded, decision: Decision) -> None:
        kernel = self.compiled
        kernel.module, kernel.function, kernel.n_regs, kernel.n_spills, kernel.n_max_threads = ours
        kernel.kernel = decision.code
        kernel.asm.update(hsaco=decision.code, amdgcn=decision.assembly)
        if hook := knobs.runtime.kernel_load_end_hook:  # Proton knows a kernel by its function.
            hook(kernel.module, kernel.function, kernel.name, kernel.metadata_group, kernel.hash)

    def step_aside(self) -> None:
        self.compiled._run = self.launcher
        for scope in self.scopes:
            scope.update(runner=self.launcher, function=self.compiled.function)


class StaticGate(Gate):
    """Takes the place of `runner` in a launcher that Inductor has made without a CompiledKernel."""

    def __init__(self, current: Measuring, kernel: Kernel, static: Any, scope: dict[str, Any]) -> None:
        super().__init__(current, kernel, kernel.metadata["coexec"])
        self.static, self.scope, self.runner = static, scope, scope["runner"]
        self.autotuners: weakref.WeakSet[Any] = weakref.WeakSet()  # Those that do without their fast launcher for us.
        scope["runner"] = self

    def describe(self, grid: Grid, stream: int, rest: tuple[Any, ...]) -> Launch:
        twin = copy.copy(self.static)  # It gets no module, and so unloads none.

        def start(function: int, values: Sequence[Any]) -> None:
            twin.function = function
            twin.run(*grid, stream, *values)

        names = [name for index, name in enumerate(twin.arg_names) if index not in twin.full_constexprs]
        return Launch(self.device, stream, self.static.function, Arguments(names, twin.arg_tys, rest), start)

    def forward(self, grid: Grid, stream: int, rest: tuple[Any, ...]) -> Any:
        return self.runner(*grid, stream, *rest)

    def adopt(self, ours: Loaded, decision: Decision) -> None:
        self.static.module, self.static.function, self.static.n_regs, self.static.n_spills, _ = ours

    def step_aside(self) -> None:
        self.scope["runner"] = self.runner
        for autotuner in self.autotuners:
            autotuner._cached_launcher = None  # Its next launch builds the fast one.


def put_gate(file: str, make: Callable[[Measuring, Kernel], Gate], code: bytes | None = None) -> None:
    """`file` is any of the kernel's in Triton's cache. A later compile may have replaced the `code` from there."""
    try:
        kernel = Kernel.find(Path(file).parent, measuring.request) if measuring else None
        if measuring and kernel and code in (None, kernel.code):
            make(measuring, kernel).follow_earlier_decision()
    except FallbackWarning:  # The user's filter has asked for it.
        raise
    except Exception as error:
        warn(f"CoExec cannot measure kernels, so they keep Triton's code: {explain_failure(error)}")


class UnloadedKernel(CompiledKernel):  # type: ignore[misc]
    """A kernel has this class until it is loaded. Every launch calls this method, so a patch of it would slow them."""

    def _init_handles(self) -> None:
        self.__class__ = CompiledKernel
        self._init_handles()
        put_gate(next(iter(self.metadata_group.values())), functools.partial(TritonGate, compiled=self), self.kernel)


def watch(compiled: Any) -> None:
    if type(compiled) is CompiledKernel and compiled.module is None and hasattr(compiled.metadata, TRIAL_FIELD):
        compiled.__class__ = UnloadedKernel


@functools.cache
def patch_triton() -> None:
    stock = CompiledKernel.__init__

    @functools.wraps(stock)
    def initialize(compiled: Any, *arguments: Any, **keywords: Any) -> None:
        stock(compiled, *arguments, **keywords)
        watch(compiled)

    CompiledKernel.__init__ = initialize


def make_ordinary_launcher(stock: Callable[[Any], Any], result: Any) -> Any:
    if not measuring:
        return stock(result)
    watch(result.kernel)  # One from a compile worker was never initialised in this process.
    launcher = stock(result)
    scope = getattr(launcher, "__globals__", {})
    if isinstance(gate := scope.get("runner"), TritonGate):
        gate.scopes.append(scope)
    return launcher


def make_static_launcher(stock: Callable[[Any], Any], result: Any) -> Any:
    if not (measuring and measuring.is_on and hasattr(result.kernel, "cubin_path")):
        return stock(result)
    if not result.kernel.cubin_path:  # As `stock` would do, which then forgets the path.
        result.reload_cubin_path()
    file, launcher = result.kernel.cubin_path, stock(result)
    put_gate(file, functools.partial(StaticGate, static=result.kernel, scope=launcher.__globals__))
    return launcher


def build_fast_launcher(stock: Callable[[Any, Any], Any], autotuner: Any, launcher: Any) -> Any:
    """Inductor asks once, after the first launch. A fast launcher would pass the gate by, and keep Triton's code."""
    if isinstance(gate := getattr(launcher, "__globals__", {}).get("runner"), StaticGate):
        gate.autotuners.add(autotuner)
        return None
    return stock(autotuner, launcher)
