"""What all probes are written with."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

CDNA4 = ("gfx950",)
CDNA3 = ("gfx942", *CDNA4)
CDNA = ("gfx90a", "gfx9-4-generic", *CDNA3)
GFX11, GFX120, GFX1250 = ("gfx11",), ("gfx120", "gfx12-generic"), ("gfx1250",)
GFX12 = (*GFX120, *GFX1250)
WAVE32 = (*GFX11, *GFX12)
EVERY = ("gfx",)

GLOBAL, LDS, PRIVATE, BUFFER = (f"ptr addrspace({space})" for space in (1, 3, 5, 8))


@dataclass(frozen=True)
class Unit:
    """Functions that a back end compiles or refuses together, as when they share an intrinsic."""

    topic: str
    ir: str
    gpus: tuple[str, ...] = EVERY  # Prefixes of their names.
    # Whether the order of its accesses is fixed. Otherwise what is in flight at each depends on the schedule.
    is_ordered: bool = False
    # Whether it tests what a producer's own back end does to IR, and so what coexec-llc does in its place.
    is_prepared: bool = False


def vector(count: int, element: str) -> str:
    return element if count == 1 else f"<{count} x {element}>"


def shape(kind: str) -> tuple[int, str]:
    found = re.fullmatch(r"<(\d+) x (\w+)>", kind)
    return (int(found[1]), found[2]) if found else (1, kind)


def constant(kind: str, *values: object) -> str:
    """The values repeat to fill a vector."""
    count, element = shape(kind)
    if count == 1:
        return str(values[0])
    return "<" + ", ".join(f"{element} {values[i % len(values)]}" for i in range(count)) + ">"


class Probe:
    """One function. Its arguments are in vector registers, or in scalar ones if they are uniform."""

    is_ordered = False

    def __init__(self, name: str, *, kernel: bool = False, attributes: str = "") -> None:
        self.name, self.kernel, self.attributes = re.sub(r"\W+", "_", name), kernel, attributes
        self.arguments: list[str] = []
        self.lines: list[str] = []
        self.output = ""

    def argument(self, kind: str, *, uniform: bool = False) -> str:
        name = f"%a{len(self.arguments)}"
        self.arguments.append(f"{kind} {'inreg ' if uniform else ''}{name}")
        return name

    def do(self, *lines: str) -> None:
        self.lines += lines

    def value(self, instruction: str) -> str:
        name = f"%v{len(self.lines)}"
        self.do(f"{name} = {instruction}")
        return name

    def call(self, kind: str, intrinsic: str, *arguments: str) -> str:
        """Intrinsics need no declaration, and no suffix for their types."""
        call = f"call {kind} @llvm.{intrinsic}({', '.join(arguments)})"
        if kind != "void":
            return self.value(call)
        self.do(call)
        return ""

    def keep(self, kind: str, value: str) -> None:
        self.output = self.output or self.argument(LDS)
        place = self.value(f"getelementptr i8, {LDS} {self.output}, i32 {len(self.lines) * 128 % 65536}")
        self.do(f"store {kind} {value}, {LDS} {place}")

    def hold_order(self) -> None:
        self.call("void", "amdgcn.sched.barrier", "i32 0")

    def text(self, kind: str = "void", result: str = "") -> str:
        # Triton takes a kernel with no visibility for its own, and wants only one.
        head = f"define {'protected amdgpu_kernel ' if self.kernel else ''}{kind} @{self.name}"
        body = "\n  ".join([*self.lines, f"ret {kind} {result}"])
        return f"{head}({', '.join(self.arguments)}) {self.attributes} {{\n  {body}\n}}\n"


def unit(topic: str, probes: Iterable[Probe], gpus: tuple[str, ...] = EVERY) -> Unit:
    probes = list(probes)
    return Unit(topic, "".join(probe.text() for probe in probes), gpus, all(probe.is_ordered for probe in probes))
