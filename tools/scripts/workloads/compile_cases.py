"""Compiles one project's kernels for one GPU, without CoExec, and saves those that the folder lacks.

Projects read the GPU when they are imported, so each GPU needs a process of its own.
"""

import argparse
import importlib
import json
import traceback
from multiprocessing import get_context
from pathlib import Path

from cases import Case, Compiled, chosen_gpus
from gpus import GPUS, Gpu
from interception import install_driver, intercept
from tensors import pretend_to_have, without_data


def save(case: Case, gpu: Gpu, stem: Path) -> None:
    intercept(case.kernel, gpu)
    try:
        with without_data():
            case.launch(gpu)
        raise LookupError(f"no kernel named {case.kernel} was launched")
    except Compiled as compiled:
        for suffix, contents in compiled.files.items():
            stem.with_suffix(suffix).write_bytes(contents)
        stem.with_suffix(".json").write_text(json.dumps(compiled.facts))
    except Exception:
        stem.with_suffix(".failed").write_text(traceback.format_exc())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", help="projects/PROJECT_cases.py lists its kernels")
    parser.add_argument("gpu", choices=GPUS)
    parser.add_argument("folder", type=Path, help="where to keep IR, assembly, code objects and launches")
    parser.add_argument("--every-case", action="store_true", help="try those that are chosen for other GPUs too")
    arguments = parser.parse_args()
    gpu = GPUS[arguments.gpu]
    pretend_to_have(gpu)
    install_driver(gpu)
    project = importlib.import_module(f"projects.{arguments.project}_cases")
    project.prepare(gpu)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for position, case in enumerate(project.CASES):
        stem = arguments.folder / f"{arguments.project}_{case.name}"
        is_chosen = arguments.every_case or gpu.arch in chosen_gpus(case, position)
        if is_chosen and not stem.with_suffix(".json").exists():
            stem.with_suffix(".failed").unlink(missing_ok=True)
            # Triton aborts on some kernels.
            child = get_context("fork").Process(target=save, args=(case, gpu, stem))
            child.start()
            child.join()
            if child.exitcode != 0:
                stem.with_suffix(".failed").write_text(f"the compiler ended with {child.exitcode}\n")


if __name__ == "__main__":
    main()
