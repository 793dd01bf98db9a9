"""Runs a step when the program imports a module, without importing it ourselves."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Step = Callable[[ModuleType], None]

pending: dict[str, Step] = {}


class LoaderWithStep:
    def __init__(self, spec: ModuleSpec) -> None:
        self.loader: Any = spec.loader
        self.spec = spec

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self.spec.loader = module.__loader__ = self.loader
        self.loader.exec_module(module)
        if step := pending.pop(self.spec.name, None):
            step(module)


class Finder:
    """A step stays pending until its module runs, since a program may only ask whether that is installed."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in pending:
            return None
        others = [finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:  # A folder that happens to have the name has none.
            spec.loader = LoaderWithStep(spec)  # type: ignore[assignment]
        return spec


FINDER = Finder()


def after_import(name: str, step: Step) -> None:
    if module := sys.modules.get(name):
        step(module)
        return
    pending[name] = step
    if FINDER not in sys.meta_path:
        sys.meta_path.insert(0, FINDER)
