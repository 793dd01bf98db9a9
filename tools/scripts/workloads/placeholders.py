"""Imports a project's kernels without the gigabytes that the rest of it depends on."""

import re
import sys
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


class Placeholder:
    """Serves as a decorator, an annotation or a base class, but never decides a branch."""

    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, name: str) -> "Placeholder":
        if name.startswith("__"):
            raise AttributeError(name)
        return Placeholder(f"{self.__name}.{name}")

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return arguments[0] if len(arguments) == 1 and callable(arguments[0]) else self

    def __or__(self, other: object) -> "Placeholder":
        return self

    __ror__ = __or__

    def __mro_entries__(self, bases: object) -> tuple[()]:
        return ()

    def __bool__(self) -> bool:
        raise TypeError(f"{self.__name} is a placeholder, and a guess at its value could change a configuration")

    def __eq__(self, other: object) -> bool:
        return self is other or bool(self)

    __hash__ = object.__hash__


class Importer(MetaPathFinder, Loader):
    def __init__(self, package: str, real: str, given: dict[str, dict[str, Any]]) -> None:
        self.package, self.real, self.given = package, re.compile(real), given

    def is_real(self, name: str) -> bool:
        return name not in self.given and bool(self.real.fullmatch(name))

    def find_spec(self, name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.partition(".")[0] != self.package or self.is_real(name):
            return None
        spec = ModuleSpec(name, self, is_package=True)
        if found := PathFinder.find_spec(name, path):  # Real modules may lie below it.
            spec.submodule_search_locations = list(found.submodule_search_locations or [])
        return spec

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(self.given.get(module.__name__, {}), __getattr__=partial(self.member, module.__name__))

    def member(self, module: str, name: str) -> ModuleType | Placeholder:
        if name.startswith("__"):
            raise AttributeError(name)
        path = f"{module}.{name}"
        return import_module(path) if path in self.given or self.is_real(path) else Placeholder(path)


def replace_package(package: str, real: str, given: dict[str, dict[str, Any]]) -> None:
    """Fills the package's modules with placeholders, except those whose whole name matches `real`.

    `given` has, by module, the names that need a true value.
    """
    sys.meta_path.insert(0, Importer(package, real, given))
