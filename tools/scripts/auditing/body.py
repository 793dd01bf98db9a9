"""The IR that both back ends compile, in a spelling that each can read."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from compiling import ROOT, Toolchain
from corpus import unpack_corpus

from .back_ends import Ours, Refused, Theirs
from .cache import Cache, digest
from .probes import agprs, arithmetic, control, hazards, memory
from .probes.writing import CDNA3, GFX11, GFX120, GFX1250, Unit

HEADER = """target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32\
-p8:128:128-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024\
-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
"""

# The GPUs that take the corpus's kernels for another.
RELATIVES = {"gfx942": ("gfx942", "gfx9-4-generic"), "gfx1100": GFX11, "gfx1201": GFX120}
# The corpus's other kernels are these with another tile size, or without the causal mask.
ONE_OF_EACH_KIND = r"/(?!.*(256(x\d+)?(_w4)?|attn_fwd(_pingpong|_debuginfo)?)$)"
KEPT_ATTRIBUTES = r'"amdgpu-(?:flat-work-group-size|waves-per-eu|agpr-alloc|no-workitem-id-.)"(?:="[^"]*")?'
# What LLVM 19 cannot parse, and what only informs the optimiser.
NEWER_SYNTAX = (
    r"captures\([^)]*\)|\bsamesign\b|initializes\(\(.*?\)\)|dead_on_\w+|, ![\w.]+ !\d+| !dbg !\d+"
    r"|(?<=fpext) contract|(?<=fptrunc) contract"
)


@dataclass(frozen=True)
class Respelling:
    """How to write an intrinsic for a back end that refuses `sample`, which is in LLVM 22's spelling."""

    gpu: str
    sample: str
    pattern: str
    replacement: str


RESPELLINGS = (
    Respelling(
        "gfx942",
        "call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) null, i16 0, i64 1, i32 0)",
        r"(make\.buffer\.rsrc[\w.]*\(.*, i16 [^,]+), i64 (\d+)",
        r"\1, i32 \2",
    ),
    Respelling(
        "gfx1250",
        "call <8 x float> @llvm.amdgcn.wmma.f32.16x16x4.f32(i1 0, <2 x float> poison, i1 0, <2 x float> poison, "
        "i16 0, <8 x float> poison, i1 0, i1 0)",
        r"(wmma\.f32\.16x16x(?:32|4)\.[\w.]+\()i1 \w+, ([^,]+), i1 \w+, ",
        r"\1\2, ",
    ),
    Respelling(
        "gfx1250",
        "call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> poison, <8 x i32> poison, i32 0)",
        r"(tensor\.\w+\.\w+\.lds)\.d2(\(.*), (i32 \d+\))",
        r"\1\2, <4 x i32> zeroinitializer, <4 x i32> zeroinitializer, <8 x i32> zeroinitializer, \3",
    ),
)


@dataclass(frozen=True)
class Group:
    """Units that are compiled as one module."""

    units: tuple[Unit, ...]
    # A probe is small enough for its accesses to be compared one by one. A whole kernel is not.
    has_probes: bool = True

    @property
    def is_prepared(self) -> bool:
        """Whether it tests the producer's upgrades and passes."""
        return any(unit.is_prepared for unit in self.units)


@dataclass
class Output:
    assembly: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)  # By topic.


def portable(name: str, ir: str, gpus: tuple[str, ...]) -> Unit:
    """A whole kernel, without what ties it to one release or GPU."""
    groups = dict(re.findall(r"^attributes (#\d+) = (.*)", ir, re.M))
    lines = []
    for line in re.sub(NEWER_SYNTAX, "", ir).splitlines():
        if line.startswith("define"):
            head, number = re.split(r"(#\d+)", line)[:2]
            line = f"{head}{' '.join(re.findall(KEPT_ATTRIBUTES, groups[number]))} {{"
            line = line.replace("define amdgpu_kernel", "define protected amdgpu_kernel")
        elif re.match(r"!|attributes|target|source_filename|declare .*@llvm\.|\s*#dbg_", line):
            continue
        lines.append(re.sub(r"= (fadd|fsub|fmul) (?!contract)", r"= \1 contract ", re.sub(r" #\d+$", "", line)))
    return Unit(name, "\n".join(lines) + "\n", gpus)


@cache
def corpus() -> list[Unit]:
    with tempfile.TemporaryDirectory() as folder:
        kernels = unpack_corpus(Path(folder), ONE_OF_EACH_KIND)
        return [portable(k.name, k.path.read_text(), RELATIVES.get(k.gpu, (k.gpu,))) for k in kernels]


def hip_kernels(tools: Toolchain, store: Cache, gpu: str) -> list[Unit]:
    def lower() -> list[Unit]:
        units = []
        with tempfile.TemporaryDirectory() as folder:
            for source in sources:
                if source.suffix == ".hip":
                    units.append(portable(source.name, tools.lower_hip(source, gpu, Path(folder)).read_text(), (gpu,)))
        return units

    if not gpu.startswith((*CDNA3, *GFX1250)):
        return []
    sources = sorted((ROOT / "hip-kernels").iterdir())
    compiler = subprocess.check_output([tools.llvm / "clang", "--version"])
    return store.get(digest(gpu, compiler, Path(__file__).read_bytes(), *map(Path.read_bytes, sources)), lower)


def in_expert_mode(unit: Unit) -> Unit:
    ir = re.sub(r"^(define .*) \{$", r'\1 "amdgpu-expert-scheduling-mode"="true" {', unit.ir, flags=re.M)
    return replace(unit, topic=f"{unit.topic}, in expert mode", ir=ir)


@cache
def probe_groups() -> dict[str, list[list[Unit]]]:
    modules = {
        "arithmetic": arithmetic,
        "memory": memory,
        "agprs": agprs,
        "hazards": hazards,
        "control": control,
    }
    return {part: list(module.groups()) for part, module in modules.items()}


PARTS = ("arithmetic", "memory", "agprs", "hazards", "control", "kernels")


def groups_for(gpu: str, parts: list[str], tools: Toolchain, store: Cache, *, expert: bool) -> Iterator[Group]:
    for part in parts:
        if part == "kernels":
            for unit in (*corpus(), *hip_kernels(tools, store, gpu)):
                if gpu.startswith(unit.gpus):
                    yield Group((in_expert_mode(unit) if expert else unit,), has_probes=False)
            continue
        for units in probe_groups()[part]:
            if own := tuple(unit for unit in units if gpu.startswith(unit.gpus)):
                yield Group(own)
                if expert and part != "arithmetic":
                    yield Group(tuple(map(in_expert_mode, own)))


def respell(back_end: Ours | Theirs, ir: str, store: Cache) -> str:
    def refuses(change: Respelling) -> bool:
        try:
            back_end.compile(f"{HEADER}define void @sample() {{\n  {change.sample}\n  ret void\n}}\n", change.gpu)
        except Refused:
            return True
        return False

    for change in RESPELLINGS:
        respelt = re.sub(change.pattern, change.replacement, ir)
        if respelt != ir and store.get(digest(back_end.key(change.gpu), change.sample), partial(refuses, change)):
            ir = respelt
    return ir


def compile_units(back_end: Ours | Theirs, units: tuple[Unit, ...], gpu: str, store: Cache, output: Output) -> None:
    """Halves the list until it has found each unit that the back end refuses."""
    try:
        output.assembly.append(back_end.compile(HEADER + respell(back_end, "".join(u.ir for u in units), store), gpu))
    except Refused as reason:
        if len(units) == 1:
            output.refused[units[0].topic] = str(reason)[:300]
            return
        for half in (units[: len(units) // 2], units[len(units) // 2 :]):
            compile_units(back_end, half, gpu, store, output)


def key_of(back_end: Ours | Theirs, group: Group, gpu: str) -> str:
    return digest(back_end.key(gpu), HEADER, str(RESPELLINGS), *(unit.ir for unit in group.units))


def compile_group(back_end: Ours | Theirs, group: Group, gpu: str, store: Cache) -> Output:
    def compile_all() -> Output:
        output = Output()
        compile_units(back_end, group.units, gpu, store, output)
        return output

    return store.get(key_of(back_end, group, gpu), compile_all)
