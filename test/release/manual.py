"""Does what the manual of release 0.1.0 shows, and lists the names that a user's program may rely on.

record.py runs this with that release's programs, and the tests with today's.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

from dialect import translate
from toolchain import BUILD, LLVM, analyze, in_parallel

TEST = Path(__file__).resolve().parents[1]
STORED = TEST / "data/0.1.0"
sys.path += [str(TEST / "analyze"), str(TEST / "tune")]
import traces  # noqa: E402
from tuning import DOUBLE, LAUNCH, Case  # noqa: E402, F401

DEVICE_ONLY = ["-xhip", "-O3", "-nogpuinc", "-nogpulib", "--offload-device-only"]
SELECT = "-amdgpu-sched-strategy=coexec"
GEMM = TEST.parent / "hip-kernels/gemm.hip"
LOOP = (TEST / "lit/Inputs/loop.ll").read_text()
FENCED_LOOP = re.sub(r"(?m)^.*= .*(load|mfma).*$", r"call void @llvm.amdgcn.sched.barrier(i32 0)\n\g<0>", LOOP)
EMPTY = "define amdgpu_kernel void @kernel() {\n  ret void\n}\n"

MFMA = "v_mfma_f32_16x16x32_f16 v[4:7], v[0:3], v[0:3], v[4:7]\n"


def run(program, *arguments, text=None):
    result = subprocess.run([program, *arguments], input=text, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    return result


def lower(source, gpu, *flags):
    command = [*DEVICE_ONLY, f"--offload-arch={gpu}", f"-I{TEST}/lit/Inputs", "-S", "-emit-llvm", "-o-", *flags]
    return run(LLVM / "clang", *command, TEST / source).stdout


def generate(ir, gpu, *flags):
    return run(BUILD / "bin/coexec-llc", "-O3", f"-mcpu={gpu}", *flags, text=translate(ir))


def report(*arguments, text=None, status=0):
    result = analyze("--json", *arguments, text=text)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def loop_cycles(*arguments, text=None):
    return report(*arguments, text=text)["kernels"][-1]["loops"][0]["cycles"]


def fields(value, path=""):
    """Such as "kernels[].name: text". A null has no type to keep."""
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")}
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields(item, f"{path}.{key}".lstrip("."))}
    kinds = {str: "text", bool: "boolean", int: "number", float: "number"}
    return set() if value is None else {f"{path}: {kinds[type(value)]}"}


def write_trace(folder, **clocks):
    return traces.write_folder(folder / traces.DISPATCH, traces.table(traces.loads(**clocks)))


def remarks(folder):
    """Such as "Passed Verdict StockLoopCycles", for a key of a remark's YAML."""

    def of_one(numbered):
        index, (source, gpu, *flags) = numbered
        output = folder / f"{index}.yaml"
        ir = lower(source, gpu) if source.endswith(".hip") else source
        generate(ir, gpu, SELECT, "-pass-remarks-filter=coexec", f"-pass-remarks-output={output}", *flags)
        found = re.findall(r"(?ms)^--- !(\w+)$.*?^Name: +(\w+)$(.*?)^\.\.\.$", output.read_text())
        key = re.compile(r"(?m)^  - (?!String:)(\w+):")
        return {f"{kind} {name} {field}" for kind, name, rest in found for field in key.findall(rest)}

    compiles = [
        ("corpus/styles/asm_dma.hip", "gfx950"),
        ("corpus/styles/branchy.hip", "gfx1250"),
        ("corpus/styles/nested.hip", "gfx942"),
        ("corpus/styles/stale_hints.hip", "gfx942"),
        ("lit/assembly/repairs.hip", "gfx942"),
        ("lit/unsafe/hazard-behind-two-branches.hip", "gfx950", "-coexec-keep-loops"),
        ((TEST / "lit/waits/entry.ll").read_text(), "gfx942", "-coexec-keep-loops"),
        ((BUILD / "corpus/gfx942/gemm_w4a16.ll").read_text(), "gfx942"),
        ((TEST / "lit/conventions/constant-loads.ll").read_text(), "gfx950"),
        ((BUILD / "corpus/gfx950/gemm_256x256_w4.ll").read_text(), "gfx950"),
        (LOOP, "gfx950", "-coexec-effort=max"),
        (FENCED_LOOP, "gfx950"),
        (EMPTY, "gfx950"),
    ]
    return set().union(*in_parallel(of_one, enumerate(compiles)))


def analysis(folder):
    kernel = generate(lower(GEMM, "gfx950", "-gline-tables-only"), "gfx950").stdout
    nest = generate(lower("corpus/styles/nested.hip", "gfx942"), "gfx942").stdout
    hazard = MFMA + "v_add_f32 v8, v4, v4\n"
    reports = [report("--lds=65536", "--waves=1", "--trips=4", text=text) for text in (kernel, nest)]
    return set().union(*map(fields, [*reports, report("--mcpu=gfx950", text=hazard)]))


def verification(folder):
    violation = "ds_read_b32 v0, v1\nv_mov_b32 v2, v0\n"
    return fields(report("--verify", "--mcpu=gfx942", text=violation, status=2))


def verdicts(folder):
    for name, flags in (("stock", []), ("ours", [SELECT])):
        generate(LOOP, "gfx950", *flags, "-relocation-model=pic", "-filetype=obj", "-o", folder / name)
    pairs = (("stock", "ours"), ("ours", "stock"))
    return set().union(*(fields(report("--judge", folder / a, folder / b)["verdict"]) for a, b in pairs))


def measurement(folder):
    # It is slower than HBM, so that the fit moves the latency of every condition.
    trace = write_trace(folder, memory=4000)
    return fields(report("--mcpu=gfx942", f"--measured={trace}", f"--fit={folder}/model.json", text=""))


def regions(folder):
    generate(lower("corpus/styles/branchy.hip", "gfx1250"), "gfx1250", SELECT, f"-coexec-dump-regions={folder}")
    generate(lower("corpus/styles/asm_dma.hip", "gfx950"), "gfx950", SELECT, f"-coexec-dump-regions={folder}")
    return set().union(*(fields(json.loads(path.read_text())) for path in folder.glob("*.*.*-ra.json")))


NAMES = (remarks, analysis, verification, verdicts, measurement, regions)
