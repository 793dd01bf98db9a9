"""Lists whose code each kernel in the caches of Triton and Inductor has, and why."""

import argparse
import contextlib
import getpass
import json
import os
import re
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from .measure.decisions import FOLDER, identify, read_document
from .records import Record, describe, read_metadata

FORMAT_VERSION = 1
# What `triton.Config` may set besides constants. Any but the first two is shown only where it is not the default.
OPTIONS = {"num_warps": None, "num_stages": None, "waves_per_eu": 0, "matrix_instr_nonkdim": 0, "kpack": 1}


def inductor_cache() -> Path:
    """Where PyTorch puts it. Importing PyTorch to ask would take seconds, and make the folder."""
    if chosen := os.environ.get("TORCHINDUCTOR_CACHE_DIR"):
        return Path(chosen)
    try:
        user = getpass.getuser()
    except (KeyError, OSError):
        user = f"uid_{os.getuid()}"
    return Path(tempfile.gettempdir(), "torchinductor_" + re.sub(r'[\\/:*?"<>|]', "_", user))


def default_caches() -> list[Path]:
    caches = [inductor_cache()]
    with contextlib.suppress(ImportError, AttributeError):
        from triton import knobs

        caches.insert(0, Path(knobs.cache.dir))
    return caches


def find_kernels(caches: Sequence[Path]) -> Iterator[Record]:
    """One cache may lie within another. A kernel is there once for each kind of device that has a decision for it."""
    paths = sorted({path for cache in caches for path in cache.resolve().rglob("*.json")})
    decisions = defaultdict(list)
    for path in paths:
        if path.parent.name == FOLDER and (document := read_document(path)):
            decisions[document["kernel"]].append(
                {"device": document["device"], "decision": str(path)} | document["record"]
            )
    for path in paths:
        metadata = read_metadata(path)
        record = metadata.get("coexec")
        if isinstance(record, dict) and {"kept", "reason"} <= record.keys():
            options = {name: metadata[name] for name in OPTIONS if name in metadata}
            kernel = {"name": metadata["name"], "gpu": metadata.get("arch"), "path": str(path), "options": options}
            yield from (kernel | record | decision for decision in decisions.get(identify(metadata), [{}]))


def add_up(kernels: Sequence[Record]) -> Record:
    ours = [kernel for kernel in kernels if kernel["kept"] == "coexec"]
    gains = [kernel["gain"] for kernel in ours if kernel.get("gain")]
    measured = [kernel["measured"]["speedup"]["median"] for kernel in ours if "measured" in kernel]
    total = {
        "kernels": len(kernels),
        "coexec": len(ours),
        "triton": len(kernels) - len(ours),
        "failed": sum(bool(kernel.get("failed")) for kernel in kernels),
        "violations": sum(bool(kernel.get("violation")) for kernel in kernels),
        "gain": statistics.geometric_mean(gains) if gains else None,
    }
    return total | {"measured_gain": statistics.geometric_mean(measured)} if measured else total


def describe_total(total: Record) -> str:
    line = f"{total['coexec']} of {total['kernels']} took CoExec's code"
    kinds = {"measured": total.get("measured_gain"), "modelled": total["gain"]}
    if gains := [f"a {kind} gain of {gain:.2f}" for kind, gain in kinds.items() if gain]:
        line += f", for {' and '.join(gains)} as their geometric mean"
    if total["failed"]:
        line += f"; CoExec could not compile {total['failed']}"
    if total["violations"]:
        line += f"; the verifier rejects the code of {total['violations']}"
    return f"In all, {line}."


def print_kernels(kernels: Sequence[Record]) -> None:
    variants = defaultdict(list)
    for kernel in kernels:
        variants[describe(kernel["name"], kernel.get("device") or kernel["gpu"], kernel)].append(kernel)
    for line, alike in sorted(variants.items()):
        print(line if len(alike) == 1 else f"{line} ({len(alike)} variants)")
        configurations = set()
        for kernel in alike:
            chosen = {name: value for name, value in kernel["options"].items() if value != OPTIONS[name]}
            settings = kernel.get("constants", {}) | chosen
            configurations.add(" ".join(f"{name}={value}" for name, value in settings.items()))
        for configuration in sorted(configurations):
            print(f"    {configuration}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m coexec_triton", description=__doc__)
    parser.add_argument("cache", nargs="*", type=Path, help="folders to look in instead")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    arguments = parser.parse_args()
    for cache in arguments.cache:
        if not cache.is_dir():
            parser.error(f"there is no folder '{cache}'")
    caches = arguments.cache or default_caches()
    kernels = list(find_kernels(caches))
    if arguments.json:
        figures = "modelled and measured" if any("measured" in kernel for kernel in kernels) else "modelled"
        report = {"version": FORMAT_VERSION, "figures": figures, "caches": list(map(str, caches))}
        print(json.dumps(report | {"kernels": kernels, "total": add_up(kernels)}, indent=1))
    elif kernels:
        print_kernels(kernels)
        print(describe_total(add_up(kernels)))
    else:
        folders = " or ".join(f"'{cache}'" for cache in caches)
        print(f"CoExec has seen none of the kernels in {folders}.")


if __name__ == "__main__":
    main()
