"""Whose code each kernel got, and why. Triton stores that with the kernel, so a warm cache has it too."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# Beside the record, the key of the settings and files that decided the kernel's code. A kernel has none if chance had
# a part in that, as when our code generator was killed, and then no cache may give it out.
KEY_FIELD = "coexec_key"


def as_recorded(figures: Record) -> Record:
    """Adds the two fields that a record names otherwise than coexec-llc."""
    efficiency = figures["matrix_cycles"] / (figures["cycles"] or 1)
    return figures | {"matrix_efficiency": efficiency, "vector_registers": figures["registers"]}


def describe(name: str, gpu: str, record: Record) -> str:
    outcome = "took CoExec's code" if record["kept"] == "coexec" else "kept Triton's code"
    fault = f"; the verifier rejects the code that runs: {record['violation']}" if record.get("violation") else ""
    return f"{name} for {gpu}: {outcome}: {record['reason']}{fault}"


def read_metadata(path: Path) -> dict[str, Any]:
    """Empty unless the file describes a kernel. Other programs keep files here too, and may be removing them."""
    try:
        metadata = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return metadata if isinstance(metadata, dict) and {"name", "target"} <= metadata.keys() else {}


def describe_cache(directory: Path) -> Iterator[str]:
    for metadata in map(read_metadata, directory.rglob("*.json")):
        if "coexec" in metadata:
            yield describe(metadata["name"], metadata["arch"], metadata["coexec"])
