"""Enters the keys of PyTorch's caches, several of which hold compiled kernels that never reach `triton.compile`.

`torch.compiler.config.cache_key_tag` would not do: a program may set it after us, and each thread has its own.
"""

import contextlib
import functools
import hashlib
import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from .records import KEY_FIELD, read_metadata

key = ""  # Empty while we are off, when each patch only passes calls on.


def with_key(digest: str) -> str:
    with contextlib.suppress(Exception):  # Under COEXEC_TRITON=1, this is what turns us on.
        importlib.import_module("triton")
    return hashlib.sha256(f"{digest}{key}".encode()).hexdigest() if key else digest


def patch_system_key(codecache: ModuleType) -> None:
    """It is part of the keys of the FX graph and AOTAutograd caches, and names the file of the templates' timings."""
    stock = codecache.CacheBase.get_system

    @functools.wraps(stock, assigned=(*functools.WRAPPER_ASSIGNMENTS, "cache_clear"))
    def get_system() -> dict[str, Any]:
        system = stock()
        return {**system, "hash": with_key(system.get("hash", ""))}

    codecache.CacheBase.get_system = staticmethod(get_system)


def patch_package_key(package: ModuleType) -> None:
    """Under TORCH_CACHING_PRECOMPILE=1, Dynamo stores a function's compiled graphs under nothing but its name."""
    if stock := getattr(package.CompilePackage, "source_id_from_fn", None):
        package.CompilePackage.source_id_from_fn = staticmethod(lambda *arguments: with_key(stock(*arguments)))


def may_bundle(entry: Any) -> bool:
    """A compile worker may have made the kernel, so only its files can tell."""
    for metadata in filter(None, map(read_metadata, Path(entry.directory, entry.kernel_hash).glob("*.json"))):
        if metadata["target"]["backend"] != "hip":
            return True
        # A bundled kernel would run without its warning.
        return metadata.get(KEY_FIELD) == key and not metadata["coexec"].get("violation")
    return False


def patch_bundler(module: ModuleType) -> None:
    """A graph that is stored without its kernels gets them from `triton.compile`, which tries again."""
    bundler = module.TritonBundler
    stock, *_ = bundler.collect, bundler._entries, bundler._static_autotuners

    def collect(*arguments: Any, **keywords: Any) -> Any:
        if key and bundler._entries:
            is_whole = False
            with contextlib.suppress(Exception):
                is_whole = all(map(may_bundle, bundler._entries))
            if not is_whole:
                bundler._entries, bundler._static_autotuners = [], []
        return stock(*arguments, **keywords)

    bundler.collect = staticmethod(collect)


def patch_launchers(heuristics: ModuleType) -> None:
    """Without this, the kernels that Inductor launches by itself would keep Triton's code, and never be measured."""

    def patch(owner: Any, method: str, name: str) -> None:
        stock = getattr(owner, method)

        def make(*arguments: Any) -> Any:
            launchers = sys.modules.get(f"{__package__}.measure.launchers")  # It is imported only for measuring.
            return getattr(launchers, name)(stock, *arguments) if launchers else stock(*arguments)

        setattr(owner, method, make)

    with contextlib.suppress(AttributeError):
        patch(heuristics.TritonCompileResult, "make_launcher", "make_ordinary_launcher")
        patch(heuristics.StaticTritonCompileResult, "make_launcher", "make_static_launcher")
        patch(heuristics.CachingAutotuner, "_build_fast_launcher", "build_fast_launcher")  # Older releases lack it.


PATCHES = {
    "torch._inductor.runtime.triton_heuristics": patch_launchers,
    "torch._inductor.codecache": patch_system_key,
    "torch._inductor.triton_bundler": patch_bundler,
    "torch._dynamo.package": patch_package_key,
}


def forget(compiled_code: bool) -> None:
    """Stops the compile workers, which have the old environment. Inductor starts new ones when it next compiles."""
    if workers := sys.modules.get("torch._inductor.async_compile"):
        workers.shutdown_compile_workers()
    if not compiled_code:
        return
    if utilities := sys.modules.get("torch.utils._triton"):
        utilities.triton_hash_with_backend.cache_clear()  # Each kernel's source has it, and so its file's name.
    if utilities := sys.modules.get("torch._inductor.utils"):
        utilities.clear_caches()
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.reset()
