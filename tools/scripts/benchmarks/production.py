"""Compiles the kernels of other projects through our wheel, as their users would. `workloads` lists them."""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from compiling import Toolchain
from triton_wheel import NEWEST, python_with_triton

from . import prices
from .capture import Captured, capture, sift
from .environment import CACHE
from .outcomes import Outcome, outcome_of
from .product import Compiler, find_wheel, install
from .projects import HALVES, PROJECTS, TUNING
from .report import print_report


def setting(text: str) -> tuple[str, str]:
    name, has_value, value = text.partition("=")
    return name, value if has_value else "true"


def add_arguments(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    add = parser.add_argument_group("with --production").add_argument
    return [
        add("--half", choices=HALVES, help="default: both"),
        add("--project", choices=PROJECTS, action="append", help="may be repeated; default: all"),
        add("--wheel", type=Path, help="or a build folder, such as build/portable; default: the newest built"),
        add("--judge", type=Path, metavar="WHEEL", help="whose model gives the figures; default: the same"),
        add("--setting", type=setting, action="append", metavar="NAME=VALUE", help="such as effort=max"),
        add("--triton", metavar="VERSION", help=f"default: {NEWEST}"),
        add("--json", type=Path, metavar="FILE", help="also write each kernel's figures and files there"),
        add("--export", type=Path, metavar="FOLDER", help="instead, write GPU/KERNEL.ll there, as --from reads them"),
    ]


def select(python: Path, llvm: Path, half: str | None, projects: Sequence[str], only: str) -> list[Captured]:
    wanted = [p for p in PROJECTS.values() if half in (None, p.half) and p.name in (projects or PROJECTS)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        kernels, left_out = sift(capture(wanted, python, llvm, pool))
    for kernel, why in left_out.items():
        if re.search(only, kernel.name):
            print(f"{kernel.name} is left out, since {why}", file=sys.stderr)
    return [kernel for kernel in kernels if re.search(only, kernel.name)] or sys.exit("no kernel is selected")


def as_json(outcome: Outcome) -> dict[str, object]:
    kernel = outcome.kernel
    where = {
        "kernel": kernel.name,
        "half": kernel.project.half,
        "rival": kernel.file(".hsaco"),
        "launch": kernel.launch,
    }
    return asdict(outcome) | where


def run(arguments: argparse.Namespace, tools: Toolchain) -> None:
    triton = arguments.triton or NEWEST
    python = python_with_triton(CACHE, triton)
    # A missing wheel is better found before the kernels are compiled.
    wheel = None if arguments.export else arguments.wheel or find_wheel(tools.build)
    products = [install(path, python) for path in (wheel, arguments.judge) if path]
    kernels = select(python, tools.llvm, arguments.half, arguments.project, arguments.only)
    if arguments.export:
        print(f"Wrote {len([kernel.export(arguments.export) for kernel in kernels])} kernels to {arguments.export}.")
        return
    if arguments.price is not None:
        with tempfile.TemporaryDirectory() as scratch:
            for half in HALVES:
                if members := [kernel.export(Path(scratch)) for kernel in kernels if kernel.project.half == half]:
                    print(f"\nThe {half} half. ", end="")
                    prices.print_prices(products[0].prefix / "bin", members, arguments.price, half == TUNING)
        return
    print(f"{wheel}, with Triton {triton}.", flush=True)
    with (
        Compiler(products[0], dict(arguments.setting or []), python) as compiler,
        ThreadPoolExecutor(os.cpu_count()) as pool,
    ):
        outcomes = list(pool.map(lambda kernel: outcome_of(kernel, compiler, products[-1]), kernels))
    print_report(outcomes, arguments.kernels or bool(arguments.only))
    if arguments.json:
        arguments.json.write_text(json.dumps(list(map(as_json, outcomes)), default=str, indent=1))
