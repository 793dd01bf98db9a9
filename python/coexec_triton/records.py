"""Whose code each kernel got, and why. Triton stores that with the kernel, so a warm cache has it too."""

import json
from pathlib import Path
from typing import Any

Record = dict[str, Any]

# Beside the record, the key of the settings and files that decided the kernel's code. A kernel has none if chance had
# a part in that, as when our code generator was killed, and then no cache may give it out.
KEY_FIELD = "coexec_key"
# A kernel has this if its code is Triton's until a launch has measured ours. It holds what compiling ours then needs.
TRIAL_FIELD = "coexec_trial"


def as_recorded(figures: Record) -> Record:
    """Adds the two fields that a record names otherwise than coexec-llc."""
    efficiency = figures["matrix_cycles"] / (figures["cycles"] or 1)
    return figures | {"matrix_efficiency": efficiency, "vector_registers": figures["registers"]}


def describe(name: str, gpu: str, record: Record) -> str:
    outcome = "took CoExec's code" if record["kept"] == "coexec" else "kept Triton's code"
    clauses = [f"{name} for {gpu}: {outcome}: {record['reason']}"]
    if record["kept"] != "coexec" and (sizes := record.get("spilling_plans")):
        plans = "1 plan was" if len(sizes) == 1 else f"{len(sizes)} plans were"
        clauses.append(f"{plans} dropped for spilling, to {min(sizes)} bytes of scratch or more")
    for amount, places in record.get("fusion", {}).items():
        if places:
            clauses.append(f"it fuses {amount} multiply-adds at {', '.join(places)}, so last bits may differ")
    if record.get("violation"):
        clauses.append(f"the verifier rejects the code that runs: {record['violation']}")
    return "; ".join(clauses)


def read_metadata(path: Path) -> dict[str, Any]:
    """Empty unless the file describes a kernel. Other programs keep files here too, and may be removing them."""
    try:
        metadata = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return metadata if isinstance(metadata, dict) and {"name", "target"} <= metadata.keys() else {}
