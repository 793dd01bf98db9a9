"""Accesses whose data is in AGPRs, which otherwise appear only where the allocator of a crowded kernel chooses."""

from collections.abc import Iterator
from itertools import product

from .memory import COARSE_MEMORY, SPACES, UPDATES, WIDTHS
from .writing import BUFFER, CDNA, CDNA4, LDS, PRIVATE, Probe, Unit, unit

POINTERS = SPACES | {"private": PRIVATE, "buffer": BUFFER}
NARROW, WIDE = WIDTHS[:2], WIDTHS[2:]
INTEGER_UPDATES = ("xchg", "add", "sub", "and", "or", "xor", "min", "max", "umin", "umax", "uinc_wrap", "udec_wrap")
ATOMICS = (
    *product((*INTEGER_UPDATES, "cmpxchg"), ("i32", "i64")),
    *(update for update in UPDATES if update[0] == "fadd"),
    *product(("fmin", "fmax"), ("float", "double")),
)
BUFFER_NAMES = {
    "xchg": "swap",
    "cmpxchg": "cmpswap",
    "min": "smin",
    "max": "smax",
    "uinc_wrap": "inc",
    "udec_wrap": "dec",
}
# What only an expansion of atomicrmw can do, since no CDNA has the instruction, or only the later ones.
NOT_IN_BUFFERS = {("fmin", "float"), ("fmax", "float"), ("fadd", "<2 x bfloat>")}
TRANSPOSED = {"tr4.b64": "<2 x i32>", "tr6.b96": "<3 x i32>", "tr8.b64": "<2 x i32>", "tr16.b64": "<4 x half>"}


class Accessor(Probe):
    """Accesses one memory. Assembly with the constraint "a" makes and takes the data."""

    def __init__(self, space: str, name: str, attributes: str = "") -> None:
        super().__init__(f"AGPRs {space} {name}", attributes=attributes)
        self.is_buffer, self.pointer = space == "buffer", POINTERS[space]
        self.base = self.argument(self.pointer, uniform=self.is_buffer)
        self.lane = self.argument("i32") if self.is_buffer else ""

    def make(self, kind: str) -> str:
        return self.value(f'call {kind} asm sideeffect "", "=a"()')

    def take(self, kind: str, value: str) -> None:
        self.do(f'call void asm sideeffect "", "a"({kind} {value})')

    def place(self, kind: str, index: int) -> str:
        if self.is_buffer:
            return f"{BUFFER} {self.base}, i32 {self.lane}, i32 {index * 16}, i32 0"
        return f"{self.pointer} {self.value(f'getelementptr inbounds {kind}, {self.pointer} {self.base}, i32 {index}')}"

    def load(self, kind: str, index: int = 0) -> str:
        if self.is_buffer:
            return self.call(kind, "amdgcn.raw.ptr.buffer.load", self.place(kind, index))
        return self.value(f"load {kind}, {self.place(kind, index)}")

    def store(self, kind: str, value: str, index: int = 0) -> None:
        if self.is_buffer:
            self.call("void", "amdgcn.raw.ptr.buffer.store", f"{kind} {value}", self.place(kind, index))
        else:
            self.do(f"store {kind} {value}, {self.place(kind, index)}")

    def update(self, operation: str, kind: str) -> str:
        data = ", ".join(f"{kind} {self.make(kind)}" for _ in range(2 if operation == "cmpxchg" else 1))
        place, order = self.place(kind, 0), 'syncscope("agent") monotonic'
        if self.is_buffer:
            return self.call(
                kind, f"amdgcn.raw.ptr.buffer.atomic.{BUFFER_NAMES.get(operation, operation)}", data, place
            )
        # A flat atomic that may be private is expanded, which hides its data from the instruction.
        facts = COARSE_MEMORY + (", !noalias.addrspace !{i32 5, i32 6}" if self.pointer == "ptr" else "")
        if operation == "cmpxchg":
            return self.value(
                f"extractvalue {{{kind}, i1}} {self.value(f'cmpxchg {place}, {data} {order} monotonic{facts}')}, 0"
            )
        return self.value(f"atomicrmw {operation} {place}, {data} {order}{facts}")


def whole_registers(space: str) -> Unit:
    """Alone, and in pairs that may become one access."""
    probes = []
    for kind, indices in product(WIDE, ([0], [0, 3], [0, 512])):
        probe = Accessor(space, f"{kind} {indices}")
        for value in [probe.load(kind, index) for index in indices]:
            probe.take(kind, value)
        for value, index in [(probe.make(kind), index) for index in indices]:
            probe.store(kind, value, index)
        probes.append(probe)
    return unit(f"{space} accesses of AGPRs", probes, CDNA)


def parts_of_registers(space: str) -> Unit:
    """Loads that extend, and stores of either half."""
    probes = []
    for kind, (extension, shift) in product(NARROW, (("zext", 0), ("sext", 16))):
        probe = Accessor(space, f"{kind} {extension}")
        probe.take("i32", probe.value(f"{extension} {kind} {probe.load(kind)} to i32"))
        shifted = probe.value(f"lshr i32 {probe.make('i32')}, {shift}")
        probe.store(kind, probe.value(f"trunc i32 {shifted} to {kind}"))
        probes.append(probe)
    return unit(f"{space} accesses of parts of AGPRs", probes, CDNA)


def atomic(space: str, operation: str, kind: str) -> Unit:
    """With and without a result. The attribute stops LLVM 19 making a loop of an update of floats."""
    probe = Accessor(space, f"{operation} {kind}", '"amdgpu-unsafe-fp-atomics"="true"')
    probe.update(operation, kind)
    probe.take(kind, probe.update(operation, kind))
    return unit(f"{space} atomics of AGPRs", [probe], CDNA)


def transposed(name: str, kind: str) -> Unit:
    probe = Accessor("LDS", name)
    probe.take(kind, probe.call(kind, f"amdgcn.ds.read.{name}", f"{LDS} {probe.base}"))
    return unit("transposed reads into AGPRs", [probe], CDNA4)


def exchanges_and_constants() -> Unit:
    """The instructions that cross lanes through the LDS's hardware, and what fills an AGPR without an access."""
    probe = Accessor("LDS", "exchanges")
    lane = probe.argument("i32")
    for name in ("permute", "bpermute"):
        probe.take("i32", probe.call("i32", f"amdgcn.ds.{name}", f"i32 {lane}", f"i32 {probe.make('i32')}"))
    probe.take("i32", probe.call("i32", "amdgcn.ds.swizzle", f"i32 {lane}", "i32 1055"))
    for value in ("0", probe.argument("i32", uniform=True)):
        probe.take("i32", value)
    return unit("exchanges of AGPRs", [probe], CDNA)


def groups() -> Iterator[list[Unit]]:
    yield [
        *(make(space) for make, space in product((whole_registers, parts_of_registers), POINTERS)),
        exchanges_and_constants(),
    ]
    yield [transposed(*entry) for entry in TRANSPOSED.items()]
    for space in (*SPACES, "buffer"):
        yield [atomic(space, *entry) for entry in ATOMICS if space != "buffer" or entry not in NOT_IN_BUFFERS]
