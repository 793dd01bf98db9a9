"""Accesses, atomics, fences, copies and barriers, each with other accesses in flight."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from .writing import BUFFER, CDNA3, CDNA4, EVERY, GFX12, GFX1250, GLOBAL, LDS, PRIVATE, Probe, Unit, unit

SPACES = {"flat": "ptr", "global": GLOBAL, "LDS": LDS}
SCOPES = {"system": EVERY, "agent": EVERY, "cluster": GFX1250, "workgroup": EVERY, "wavefront": EVERY}
WIDTHS = ("i8", "i16", "i32", "<2 x i32>", "<3 x i32>", "<4 x i32>")
# P is the address, and S the scope.
ATOMICS = (
    *(f"%r = load atomic i32, P S {order}, align 4" for order in ("monotonic", "acquire", "seq_cst")),
    *(f"store atomic i32 7, P S {order}, align 4" for order in ("monotonic", "release")),
    *(f"%r = atomicrmw xchg P, i32 7 S {order}" for order in ("monotonic", "acq_rel")),
    "%unused = atomicrmw add P, i32 7 S seq_cst",
    "%pair = cmpxchg P, i32 1, i32 7 S acq_rel acquire\n  %r = extractvalue {i32, i1} %pair, 0",
)
UPDATES = (
    *product(("add", "sub", "and", "or", "max", "umin"), ["i32"]),
    ("add", "i64"),
    *product(["fadd"], ("float", "double", "<2 x half>", "<2 x bfloat>")),
    ("fmax", "float"),
)
COARSE_MEMORY = ", !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}, !amdgpu.ignore.denormal.mode !{}"

TENSOR = "<4 x i32> %group0, <8 x i32> %group1, i32 0"
COPIES = (
    ("global.load.lds", f"{GLOBAL} %from, {LDS} %to, i32 4, i32 0, i32 0", CDNA3),
    ("global.load.lds", f"{GLOBAL} %from, {LDS} %to, i32 16, i32 0, i32 0", CDNA4),
    ("raw.ptr.buffer.load.lds", f"{BUFFER} %buffer, {LDS} %to, i32 4, i32 %lane, i32 0, i32 0, i32 0", CDNA3),
    ("raw.ptr.buffer.load.lds", f"{BUFFER} %buffer, {LDS} %to, i32 16, i32 %lane, i32 0, i32 0, i32 0", CDNA4),
    ("raw.ptr.buffer.load.async.lds", f"{BUFFER} %buffer, {LDS} %to, i32 16, i32 %lane, i32 0, i32 0, i32 0", CDNA4),
    *(
        (f"global.{name}.lds.b{bits}", f"{GLOBAL} %from, {LDS} %to, i32 0, i32 0", GFX1250)
        for name, bits in product(("load.async.to", "store.async.from"), (8, 32, 64, 128))
    ),
    ("cluster.load.async.to.lds.b128", f"{GLOBAL} %from, {LDS} %to, i32 0, i32 0, i32 3", GFX1250),
    ("tensor.load.to.lds.d2", TENSOR, GFX1250),
    ("tensor.store.from.lds.d2", TENSOR, GFX1250),
)
SIGNAL, WAIT = "void s.barrier.signal(i32 -1)", "void s.barrier.wait(i16 -1)"
# Calls of llvm.amdgcn.*, with their results' types.
BARRIERS = (
    (["void s.barrier()"], EVERY),
    ([SIGNAL, WAIT], GFX12),
    (["i1 s.barrier.signal.isfirst(i32 -1)", WAIT], GFX12),
)
SEQUENCES = (
    (["void wave.barrier()"], EVERY),
    (["void s.cluster.barrier()"], GFX1250),
    (["void s.monitor.sleep(i16 -32768)"], GFX1250),
    ([f"void ds.atomic.async.barrier.arrive.b64({LDS} %to)"], GFX1250),
    ([f"i64 ds.atomic.barrier.arrive.rtn.b64({LDS} %to, i64 1)"], GFX1250),
    ([f"void global.prefetch({GLOBAL} %from, i32 0)"], GFX1250),
    ([f"<4 x half> ds.read.tr16.b64({LDS} %to)"], CDNA4),
    ([f"<2 x i32> ds.read.tr8.b64({LDS} %to)"], CDNA4),
    ([f"<8 x half> ds.load.tr16.b128({LDS} %to)"], GFX1250),
    ([f"<2 x i32> ds.load.tr8.b64({LDS} %to)"], GFX1250),
    ([f"<8 x half> global.load.tr.b128({GLOBAL} %from)"], GFX12),
    (["void s.setprio(i16 1)", "void s.sleep(i32 1)"], EVERY),
    (["void s.setreg(i32 2049, i32 1)", "i32 s.getreg(i32 2049)"], EVERY),
    (["void s.sendmsg(i32 1, i32 0)"], EVERY),
    ([f"float raw.ptr.buffer.atomic.fadd(float 1.0, {BUFFER} %buffer, i32 %lane, i32 0, i32 0)"], EVERY),
    ([f"i32 raw.ptr.buffer.atomic.add(i32 1, {BUFFER} %buffer, i32 %lane, i32 0, i32 0)"], EVERY),
)


class Busy(Probe):
    """Starts with a load and a store of each memory in flight, and ends with more of them."""

    is_ordered = True

    def __init__(self, name: str, attributes: str = "") -> None:
        super().__init__(name, attributes=attributes)
        self.places = [(kind, self.argument(kind), self.argument(kind)) for kind in (GLOBAL, LDS)]
        self.loaded: list[str] = []
        self.access()

    def access(self) -> None:
        self.hold_order()
        for kind, source, target in self.places:
            self.loaded.append(self.value(f"load i32, {kind} {source}"))
            self.hold_order()
            self.do(f"store i32 {len(self.loaded)}, {kind} {target}")
            self.hold_order()

    def finish(self) -> Probe:
        self.access()
        for value in self.loaded:
            self.keep("i32", value)
        return self

    def name_operands(self) -> None:
        self.arguments += [f"{GLOBAL} %from", f"{LDS} inreg %to", f"{BUFFER} inreg %buffer", "i32 %lane"]


def scope_of(name: str) -> str:
    return "" if name == "system" else f'syncscope("{name}")'


def atomics(space: str, scope: str, attributes: str = "") -> Unit:
    topic = f"{space} atomics at {scope} scope{' in CU mode' if attributes else ''}"
    probes = []
    for number, atomic in enumerate(ATOMICS):
        probe = Busy(f"{topic} {number}", attributes)
        address = f"{SPACES[space]} {probe.argument(SPACES[space])}"
        probe.do(atomic.replace(" P", f" {address}").replace(" S ", f" {scope_of(scope)} "))
        probe.loaded += ["%r"] if "%r" in atomic else []
        probes.append(probe.finish())
    return unit(topic, probes, ("gfx11", "gfx120") if attributes else SCOPES[scope])


def fences(scope: str, attributes: str = "") -> Unit:
    topic = f"fences at {scope} scope{' in CU mode' if attributes else ''}"
    probes = []
    for order in ("acquire", "release", "acq_rel"):
        probe = Busy(f"{topic} {order}", attributes)
        probe.do(f"fence {scope_of(scope)} {order}")
        probes.append(probe.finish())
    return unit(topic, probes, ("gfx11", "gfx120") if attributes else SCOPES.get(scope, EVERY))


def updates(space: str, scope: str, metadata: str) -> Unit:
    topic = f"{space} updates of {'coarse' if metadata else 'any'} memory at {scope} scope"
    probes = []
    for operation, kind in UPDATES:
        probe = Probe(f"{topic} {operation} {kind}")
        operands = f"{SPACES[space]} {probe.argument(SPACES[space])}, {kind} {probe.argument(kind)}"
        update = f"atomicrmw {operation} {operands} {scope_of(scope)} monotonic{metadata}"
        probe.value(update)
        probe.keep(kind, probe.value(update))
        probes.append(probe)
    return unit(topic, probes)


def marked_accesses(space: str, pointer: str) -> Unit:
    probes = []
    for name, before, after in (("volatile", "volatile", ""), ("nontemporal", "", ", !nontemporal !{i32 1}")):
        probe = Busy(f"{name} {space}")
        probe.loaded.append(probe.value(f"load {before} i32, {pointer} {probe.argument(pointer)}{after}"))
        probe.hold_order()
        probe.do(f"store {before} i32 1, {pointer} {probe.argument(pointer)}{after}")
        probes.append(probe.finish())
    return unit(f"volatile and nontemporal {space} accesses", probes)


def addressing(space: str, pointer: str) -> Unit:
    """Each width, from each kind of base, at offsets that are small, negative and large."""
    probes = []
    for kind in WIDTHS:
        probe = Probe(f"address {space} {kind}")
        base, index = probe.argument(pointer, uniform=True), probe.argument("i32")
        scaled = probe.value(f"getelementptr inbounds {kind}, {pointer} {base}, i32 {index}")
        wide = probe.value(f"zext i32 {index} to i64")
        added = probe.value(f"getelementptr inbounds i8, {pointer} {base}, i64 {wide}")
        for start, offset in product((probe.argument(pointer), base, scaled, added), (0, 64, -64, 8192)):
            place = probe.value(f"getelementptr inbounds i8, {pointer} {start}, i32 {offset}")
            value = probe.value(f"load {kind}, {pointer} {place}")
            if kind in ("i8", "i16") and offset:
                probe.keep("i32", probe.value(f"{'sext' if offset > 0 else 'zext'} {kind} {value} to i32"))
            if space == "constant":
                probe.keep(kind, value)
            else:
                probe.do(f"store {kind} {probe.value(f'add {kind} {value}, {value}')}, {pointer} {place}")
            probe.do('fence syncscope("singlethread") seq_cst')
        probes.append(probe)
    return unit(f"{space} addressing", probes)


def halves_and_pairs(space: str, pointer: str) -> Unit:
    """The d16 accesses, and two accesses that may become one."""
    probe = Probe(f"halves {space}")
    packed, base = probe.argument("<2 x i16>"), probe.argument(pointer)
    for kind, half in product(("i8", "i16"), (0, 1)):
        place = probe.argument(pointer)
        value, part = (
            probe.value(f"load {kind}, {pointer} {place}"),
            probe.value(f"extractelement <2 x i16> {packed}, i32 {half}"),
        )
        if kind == "i8":
            value, part = probe.value(f"zext i8 {value} to i16"), probe.value(f"trunc i16 {part} to i8")
        probe.do(f"store {kind} {part}, {pointer} {place}")
        probe.keep("<2 x i16>", probe.value(f"insertelement <2 x i16> {packed}, i16 {value}, i32 {half}"))
    for kind, stride, alignment in product(("i32", "i64"), (3, 512), (4, 8)):
        places = [probe.value(f"getelementptr inbounds {kind}, {pointer} {base}, i32 {n * stride}") for n in (0, 1)]
        values = [probe.value(f"load {kind}, {pointer} {place}, align {alignment}") for place in places]
        for place, value in zip(places, reversed(values), strict=True):
            probe.do(f"store {kind} {value}, {pointer} {place}, align {alignment}")
        probe.do('fence syncscope("singlethread") seq_cst')
    return unit(f"{space} halves and pairs", [probe])


def buffers() -> Unit:
    probes = []
    for kind in WIDTHS:
        probe = Probe(f"buffer {kind}")
        resource, lane = probe.argument(BUFFER, uniform=True), probe.argument("i32")
        lanes = (lane, "0", probe.value(f"add nuw i32 {lane}, 64"))
        cases = [*product(lanes, ("0", probe.argument("i32", uniform=True)), [0])]
        for offset, uniform, policy in [*cases, *((lane, "0", bits) for bits in (1, 2, 3, 16, 17))]:
            place = (f"{BUFFER} {resource}", f"i32 {offset}", f"i32 {uniform}", f"i32 {policy}")
            value = probe.call(kind, "amdgcn.raw.ptr.buffer.load", *place)
            probe.call("void", "amdgcn.raw.ptr.buffer.store", f"{kind} {value}", *place)
            probe.hold_order()
            probe.keep(kind, probe.value(f"add {kind} {value}, {value}"))
        probes.append(probe)
    return unit("buffer addressing", probes)


def copies(number: int, name: str, arguments: str, gpus: tuple[str, ...]) -> Unit:
    """One copy ahead of a barrier, and more in a row than any limit that a back end is likely to set."""
    probes = []
    for count in (1, 70):
        probe = Busy(f"{name} {number} {count}")
        probe.name_operands()
        probe.arguments += ["<4 x i32> inreg %group0", "<8 x i32> inreg %group1"] if "tensor" in name else []
        for _ in range(count):
            probe.call("void", f"amdgcn.{name}", arguments)
        probe.access()
        probe.do('fence syncscope("workgroup") release')
        probe.call("void", "amdgcn.s.barrier")
        probes.append(probe.finish())
    return unit(name, probes, gpus)


def marked_copies(name: str, arguments: str, gpus: tuple[str, ...]) -> Unit:
    probe = Busy(f"marks {name}")
    probe.name_operands()
    for copies_before_mark in (1, 0, 2, 1):
        for _ in range(copies_before_mark):
            probe.call("void", f"amdgcn.{name}", arguments)
        probe.call("void", "amdgcn.asyncmark")
    for left in (2, 1, 0):
        probe.call("void", "amdgcn.wait.asyncmark", f"i16 {left}")
        probe.access()
    return unit("async marks", [probe.finish()], gpus)


def sequence(calls: list[str], gpus: tuple[str, ...]) -> Unit:
    steps = [call.partition("(")[0].rpartition(" ")[::2] for call in calls]
    probe = Busy(steps[0][1])
    probe.name_operands()
    for (kind, name), call in zip(steps, calls, strict=True):
        result = probe.call(kind, f"amdgcn.{name}", call.partition("(")[2].removesuffix(")"))
        if result:
            probe.keep(kind, result)
    return unit(steps[0][1], [probe.finish()], gpus)


def groups() -> Iterator[list[Unit]]:
    cu_mode = '"target-features"="+cumode"'
    yield [
        *(atomics(space, scope) for space, scope in product(SPACES, SCOPES)),
        atomics("global", "workgroup", cu_mode),
    ]
    yield [*map(fences, [*SCOPES, "agent-one-as", "workgroup-one-as"]), fences("workgroup", cu_mode)]
    yield [
        *(updates(space, "agent", metadata) for space, metadata in product(("flat", "global"), ("", COARSE_MEMORY))),
        updates("global", "system", ""),
        updates("LDS", "workgroup", ""),
    ]
    spaces = (SPACES | {"private": PRIVATE}).items()
    yield [
        *(
            make(space, pointer)
            for make in (marked_accesses, addressing, halves_and_pairs)
            for space, pointer in spaces
        ),
        addressing("constant", "ptr addrspace(4)"),
        buffers(),
    ]
    yield [
        *(copies(number, *entry) for number, entry in enumerate(COPIES)),
        *(
            marked_copies(*entry)
            for entry in COPIES
            if entry[0].endswith(("load.async.lds", "global.load.async.to.lds.b32"))
        ),
        *(sequence(*entry) for entry in SEQUENCES),
    ]
    yield [replace(sequence(*entry), is_prepared=True) for entry in BARRIERS]
