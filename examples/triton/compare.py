"""Compiles a GEMM and an attention kernel through CoExec, with no GPU, and compares them with Triton's own code."""

import argparse
from pathlib import Path
from typing import Any

import coexec_triton
import triton
from kernels import ATTENTION, GEMM

COLUMNS = {
    "kernel_cycles": "{:.0f}",
    "cycles": "{:.0f}",
    "matrix_efficiency": "{:.0%}",
    "vector_registers": "{}",
    "scratch_bytes": "{}",
    "waves": "{}",
}


def describe(record: dict[str, Any]) -> list[str]:
    if "coexec" not in record:
        return ["-"] * len(COLUMNS)
    return [
        " -> ".join(form.format(record[side][key]) for side in ("triton", "coexec")) for key, form in COLUMNS.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpus", nargs="*", default=["gfx942", "gfx950", "gfx1250"], metavar="GPU")
    parser.add_argument("--output", type=Path, metavar="DIRECTORY", help="where to save the code objects")
    arguments = parser.parse_args()
    coexec_triton.enable()

    print(f"Triton {triton.__version__} -> CoExec. Cycles are modelled, not measured on a GPU.\n")
    print("| Kernel | Kernel cycles | Loop cycles | Matrix unit busy | Registers | Scratch | Waves | Kept |")
    print("|---" * 8 + "|")
    for gpu in arguments.gpus:
        for variant in (GEMM, ATTENTION):
            kernel = variant.compile(gpu)
            record = kernel.metadata.coexec
            print(f"| {gpu} {kernel.name} | {' | '.join(describe(record))} | {record['kept']} |")
            if arguments.output:
                arguments.output.mkdir(parents=True, exist_ok=True)
                (arguments.output / f"{kernel.name}-{gpu}.hsaco").write_bytes(kernel.asm["hsaco"])


if __name__ == "__main__":
    main()
