"""Kernels' entries and exits, branches, calls and spills, and what a back end does to IR before selection."""

from collections.abc import Iterator
from dataclasses import replace

from .writing import BUFFER, GLOBAL, LDS, PRIVATE, Probe, Unit, unit

# Beyond the 128 KiB that a branch's offset reaches.
LONG_BLOCK = 'call void asm sideeffect ".space 140000", ""()'


class Ordered(Probe):
    is_ordered = True


def entries() -> Unit:
    probes = []
    for name, attributes in (("plain", ""), ("one wave", '"amdgpu-flat-work-group-size"="1,32"')):
        for preloaded in (False, True):
            probe = Ordered(f"entry {name} {preloaded}", kernel=True, attributes=attributes)
            place = probe.argument(GLOBAL, uniform=preloaded)
            for kind in ("i8", "i16", "i32", "i64", "<3 x i32>", "<16 x i32>"):
                probe.do(f"store volatile {kind} {probe.argument(kind)}, {GLOBAL} {place}")
            probe.call("void", "amdgcn.s.barrier")
            for index in (f"{level}.id.{axis}" for level in ("workitem", "workgroup") for axis in "xyz"):
                probe.do(f"store volatile i32 {probe.call('i32', f'amdgcn.{index}')}, {GLOBAL} {place}")
            probe.do(f"store i32 1, {GLOBAL} {place}")
            probes.append(probe)
    return unit("kernel entry and exit", probes)


def branch(name: str, inside: str, *, uniform: bool, loops: bool) -> Probe:
    probe = Ordered(f"{name} {uniform} {loops}", kernel=True)
    place, limit = probe.argument(GLOBAL), probe.argument("i32")
    count = limit if uniform else probe.call("i32", "amdgcn.workitem.id.x")
    probe.do(f"%skip = icmp eq i32 {count}, 0", "br label %head", "head:", "br i1 %skip, label %end, label %body")
    probe.do("body:", "%trip = phi i32 [0, %head]" + (", [%next, %body]" if loops else ""), inside.format(place=place))
    probe.do("%next = add i32 %trip, 1", f"%again = icmp ult i32 %next, {count}")
    probe.do("br i1 %again, label %body, label %end" if loops else "br label %end", "end:")
    probe.do(f"store volatile i32 2, {GLOBAL} {place}")
    return probe


def branches(name: str, inside: str) -> Unit:
    return unit(name, (branch(name, inside, uniform=u, loops=loops) for u in (False, True) for loops in (False, True)))


def calls() -> Unit:
    callee = Ordered("callee", attributes="noinline")
    callee.keep("i32", callee.argument("i32"))
    direct, indirect, tail = Ordered("call direct", kernel=True), Ordered("call indirect"), Ordered("call tail")
    for probe, target in ((direct, "@callee"), (indirect, indirect.argument("ptr")), (tail, "@callee")):
        value, place = probe.argument("i32"), probe.argument(LDS)
        probe.do(f"store i32 {value}, {GLOBAL} {probe.argument(GLOBAL)}")
        probe.do(f"{'tail ' if probe is tail else ''}call void {target}(i32 {value}, {LDS} {place})")
    direct.keep("i32", "1")
    return unit("calls", [callee, direct, indirect, tail])


def spills(name: str, kind: str, constraint: str, count: int, attributes: str) -> Unit:
    probe = Probe(name, kernel=True, attributes=attributes)
    values = [probe.value(f'call {kind} asm sideeffect "", "={constraint}"()') for _ in range(count)]
    probe.do(*(f'call void asm sideeffect "", "{constraint}"({kind} {value})' for value in values))
    return unit(name, [probe])


def stack_and_indexing() -> Unit:
    stack = Probe("stack", kernel=True)
    array, lane = stack.value("alloca [600 x i32], addrspace(5)"), stack.call("i32", "amdgcn.workitem.id.x")
    for index in (lane, stack.argument("i32"), "5"):
        place = stack.value(f"getelementptr inbounds i32, {PRIVATE} {array}, i32 {index}")
        stack.do(f"store volatile i32 1, {PRIVATE} {place}")
        stack.keep("i32", stack.value(f"load volatile i32, {PRIVATE} {place}"))
    indexed = Probe("indexed")
    whole, index = indexed.argument("<16 x i32>"), indexed.argument("i32", uniform=True)
    indexed.keep("i32", indexed.value(f"extractelement <16 x i32> {whole}, i32 {index}"))
    indexed.keep("<16 x i32>", indexed.value(f"insertelement <16 x i32> {whole}, i32 1, i32 {index}"))
    waterfall = Probe("waterfall")
    place = f"{BUFFER} {waterfall.argument(BUFFER)}"
    waterfall.keep("i32", waterfall.call("i32", "amdgcn.raw.ptr.buffer.load", place, "i32 0", "i32 0", "i32 0"))
    return unit("stack and indexing", [stack, indexed, waterfall])


def exchange(kind: str) -> Unit:
    """Copies that go round in a circle, which the allocator leaves at a loop's back edge."""
    probe = Probe(f"exchange {kind}")
    first, second, trips = probe.argument(kind), probe.argument(kind), probe.argument("i32", uniform=True)
    probe.do("br label %head", "head:", "br label %loop", "loop:", "%trip = phi i32 [0, %head], [%next, %loop]")
    probe.do(f"%x = phi {kind} [{first}, %head], [%y, %loop]", f"%y = phi {kind} [{second}, %head], [%x, %loop]")
    probe.do("%next = add i32 %trip, 1", f"%again = icmp ult i32 %next, {trips}")
    probe.do("br i1 %again, label %loop, label %end", "end:")
    return Unit(f"exchanges of {kind}", probe.text(kind, "%x"))


def preparation() -> list[Unit]:
    """What differs unless coexec-llc has the producer's upgrades and passes."""
    helper = Probe("helper")
    helper.keep("i32", helper.argument("i32"))
    caller = Probe("inlining", kernel=True)
    caller.do(f"call void @helper(i32 1, {LDS} {caller.argument(LDS)})")
    generic = Probe("generic pointers", kernel=True)
    for space in (GLOBAL, LDS):
        pointer = generic.value(f"addrspacecast {space} {generic.argument(space)} to ptr")
        place = generic.value(f"getelementptr i32, ptr {pointer}, i32 {generic.call('i32', 'amdgcn.workitem.id.x')}")
        generic.do(f"store i32 1, ptr {place}")
    modes = [
        Probe(f"denormals {mode}", kernel=True, attributes=f'"denormal-fp-math-f32"="{mode}"')
        for mode in ("ieee", "preserve-sign")
    ]
    units = [unit("inlining", [helper, caller]), unit("generic pointers", [generic]), unit("denormals", modes)]
    return [replace(one, is_prepared=True) for one in units]


def groups() -> Iterator[list[Unit]]:
    large_block = '"amdgpu-flat-work-group-size"="1024,1024"'
    yield [
        entries(),
        branches("branches", f"store volatile i32 1, {GLOBAL} {{place}}"),
        branches("long branches", LONG_BLOCK),
        branches("traps", "call void @llvm.trap()"),
        calls(),
        stack_and_indexing(),
        spills("scalar spills", "<4 x i32>", "s", 40, ""),
        *(spills(f"spills of {n} registers", f"<{n} x i32>", "v", 300 // n, large_block) for n in (2, 3, 8)),
        spills("high registers", "<16 x i32>", "v", 14, '"amdgpu-flat-work-group-size"="1,64"'),
    ]
    yield [exchange(kind) for kind in ("half", "i32", "i64")]
    yield preparation()
