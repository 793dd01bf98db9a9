"""Compiles one project's kernels for one GPU, and prints a line of JSON for each.

Projects read the GPU when they are imported, so each GPU needs a process of its own.
"""

import argparse
import importlib
import json
import re
import sys
from contextlib import redirect_stdout
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from cases import Case
from gpus import GPUS, Gpu
from interception import compile_case, install_driver
from torch_stand_in import install_torch

MESSAGE_LENGTH = 200  # Triton quotes the kernel first, and gives the cause last.
SAVED_FIELDS = ("name", "arch", "shared", "num_warps", "waves_per_eu", "enable_fp_fusion")


def save(kernel: Any, project: str, stem: Path) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".ll").write_text(kernel.asm["llir"])
    stem.with_suffix(".s").write_text(kernel.asm["amdgcn"])
    stem.with_suffix(".hsaco").write_bytes(kernel.asm["hsaco"])
    fields = {field: getattr(kernel.metadata, field) for field in SAVED_FIELDS}
    stem.with_suffix(".json").write_text(json.dumps(fields | {"project": project}))


def report(case: Case, gpu: Gpu, name: str, arguments: argparse.Namespace) -> None:
    try:
        with redirect_stdout(sys.stderr):
            kernel = compile_case(case, gpu)
    except Exception as error:
        sys.exit(f"{name}: {type(error).__name__}: {str(error).strip()[-MESSAGE_LENGTH:]}")
    if arguments.save:
        save(kernel, arguments.project, arguments.save / f"{arguments.project}_{case.name}-{gpu.arch}")
    print(json.dumps({"name": name, "compiled": True, "record": getattr(kernel.metadata, "coexec", None)}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", help="PROJECT_cases.py lists its kernels")
    parser.add_argument("gpu", choices=GPUS)
    parser.add_argument("--only", metavar="REGEX", default="", help="kernels to compile, such as gfx950/vllm_moe")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="where to keep IR, assembly and code objects")
    parser.add_argument("--every-case", action="store_true", help="try those that are listed for other GPUs too")
    arguments = parser.parse_args()
    gpu = GPUS[arguments.gpu]
    install_torch(gpu)
    install_driver(gpu)
    project = importlib.import_module(f"{arguments.project}_cases")
    project.prepare(gpu)
    for case in project.CASES:
        name = f"{gpu.arch}/{arguments.project}_{case.name}"
        if (arguments.every_case or gpu.arch in case.gpus) and re.search(arguments.only, name):
            # An older Triton lacks what some kernels use, and may abort on them.
            child = get_context("fork").Process(target=report, args=(case, gpu, name, arguments))
            child.start()
            child.join()
            if child.exitcode != 0:
                print(json.dumps({"name": name, "compiled": False, "record": None}), flush=True)


if __name__ == "__main__":
    main()
