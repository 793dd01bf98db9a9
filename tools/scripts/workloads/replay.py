"""Passes saved kernels through the last stages of Triton's pipeline, with CoExec enabled as a user would.

It reads a line of JSON for each, with the stems of its saved files and of those to write, and answers with the record.
"""

import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import coexec_triton
from triton.backends.compiler import GPUTarget, Language
from triton.compiler import make_backend


def replay(saved: Path, result: Path) -> Any:
    metadata = json.loads(saved.with_suffix(".json").read_text())
    backend = make_backend(GPUTarget("hip", metadata["arch"], metadata["warp_size"]))
    backend.make_amdgcn = lambda *arguments: saved.with_suffix(".s").read_text()
    stages: dict[str, Any] = {}
    backend.add_stages(stages, backend.parse_options(dict(metadata)), Language.TRITON)
    assembly = stages["amdgcn"](saved.with_suffix(".ll").read_text(), metadata)
    result.with_suffix(".s").write_text(assembly)
    result.with_suffix(".hsaco").write_bytes(stages["hsaco"](assembly, metadata))
    return metadata["coexec"]


def main() -> None:
    coexec_triton.enable(**json.loads(sys.argv[1]))
    for line in sys.stdin:
        before = os.times()
        with redirect_stdout(sys.stderr):
            record = replay(*map(Path, json.loads(line)))
        print(json.dumps(record | {"seconds": sum(os.times()[:4]) - sum(before[:4])}), flush=True)


if __name__ == "__main__":
    main()
