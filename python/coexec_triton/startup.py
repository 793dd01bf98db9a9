"""Under COEXEC_TRITON=1, coexec_triton.pth runs this as Python starts. It does not import Triton itself."""

import sys
import warnings
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any


class ThenEnable:
    """Triton's own loader, with one more step."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self.loader.exec_module(module)
        sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, TritonFinder)]
        from . import FallbackWarning, ToolError
        from .hook import enable_from_environment

        try:
            enable_from_environment()
        except ToolError as error:  # The program would work without us, so it should still import Triton.
            warnings.warn(f"CoExec is off, in spite of COEXEC_TRITON: {error}", FallbackWarning, stacklevel=2)


class TritonFinder:
    """It stays until Triton runs, since a program may only ask whether Triton is installed."""

    is_asking_others = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "triton" or self.is_asking_others:
            return None
        self.is_asking_others = True
        try:
            spec = find_spec(name)
        finally:
            self.is_asking_others = False
        if spec and spec.origin:  # A folder that happens to be named triton has none.
            spec.loader = ThenEnable(spec.loader)  # type: ignore[assignment]
        return spec


def enable_on_import() -> None:
    if not any(isinstance(finder, TritonFinder) for finder in sys.meta_path):  # Python may read a .pth file twice.
        sys.meta_path.insert(0, TritonFinder())
