"""Whose code each kernel got, and why. Triton stores that with the kernel, so a warm cache has it too."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def describe(name: str, gpu: str, record: Record) -> str:
    if record["kept"] != "coexec":
        return f"{name} for {gpu}: kept Triton's code: {record['reason']}"
    before, after = (record[side]["matrix_efficiency"] for side in ("triton", "coexec"))
    return f"{name} for {gpu}: took CoExec's code; the matrix unit is {after:.0%} busy, against {before:.0%} (modelled)"


def describe_cache(directory: Path) -> Iterator[str]:
    for path in directory.rglob("*.json"):
        try:
            metadata = json.loads(path.read_bytes())
        except (OSError, ValueError):  # Other programs keep files here too, and may be removing them.
            continue
        if isinstance(metadata, dict) and {"name", "arch", "coexec"} <= metadata.keys():
            yield describe(metadata["name"], metadata["arch"], metadata["coexec"])
