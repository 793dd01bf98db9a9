"""Arithmetic, conversions and lane operations in every type, with every kind of operand."""

from collections.abc import Iterator
from itertools import permutations, product

from .writing import CDNA, CDNA3, CDNA4, EVERY, GFX12, GFX1250, WAVE32, Probe, Unit, constant, shape, unit, vector

FLOATS = ("half", "bfloat", "float", "double", "<2 x half>", "<2 x bfloat>", "<2 x float>")
INTEGERS = ("i8", "i16", "i32", "i64", "<2 x i16>", "<2 x i32>")

# In these, T is the type, and A, B and C are operands. `_` is the value of the step before.
FLOAT_OPERATIONS = (
    "fadd T A, B",
    "fsub T A, B",
    "fmul T A, B",
    "call T @llvm.fma(T A, T B, T C)",
    "call T @llvm.maxnum(T A, T B)",
    "call T @llvm.minnum(T A, T B)",
    "call nnan T @llvm.maxnum(T A, T B); call nnan T @llvm.maxnum(T _, T C)",
    "fcmp olt T A, B; select M _, T B, T A",
)
# These take many instructions, so they get few kinds of operand.
LONG_FLOAT_OPERATIONS = (
    "fdiv T A, B",
    "fdiv arcp afn T A, B",
    "call T @llvm.maximum(T A, T B)",
    "call T @llvm.minimum(T A, T B)",
    "call T @llvm.copysign(T A, T B)",
    "fmul contract T A, B; fadd contract T _, C",
    "fadd T A, B; call T @llvm.maxnum(T _, T zeroinitializer); call T @llvm.minnum(T _, T ONE)",
    *(
        f"fcmp {test} T A, B; select M _, T A, T ONE"
        for test in ("oeq", "ogt", "oge", "ole", "one", "une", "uno", "ugt")
    ),
    *(f"call T @llvm.{name}(T A)" for name in ("sqrt", "floor", "ceil", "trunc", "rint", "fabs", "canonicalize")),
)
TRANSCENDENTALS = ("exp2", "log2", "exp", "log", "sin", "cos")
INTEGER_OPERATIONS = (
    *(f"{name} T A, B" for name in ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr")),
    *(f"call T @llvm.{name}(T A, T B)" for name in ("smin", "smax", "umin", "umax")),
    "icmp slt T A, B; select M _, T C, T A",
)
LONG_INTEGER_OPERATIONS = (
    *(
        f"icmp {test} T A, B; select M _, T C, T A"
        for test in ("eq", "ne", "sgt", "sge", "sle", "ult", "ugt", "ule", "uge")
    ),
    *(f"call T @llvm.{name}(T A, T B)" for name in ("uadd.sat", "ssub.sat")),
    *(f"call T @llvm.{name}(T A, i1 false)" for name in ("abs", "ctlz", "cttz")),
    *(f"call T @llvm.{name}(T A)" for name in ("ctpop", "bitreverse")),
    "call T @llvm.fshr(T A, T B, T C)",
    "call T @llvm.smax(T A, T B); call T @llvm.smin(T _, T C)",
    "call T @llvm.umin(T A, T B); call T @llvm.umin(T _, T C)",
)
# Pairs that a back end may make one instruction of.
FUSIONS = (
    *product(("mul", "shl", "add", "xor"), ["add"]),
    *product(("shl", "and", "or", "xor"), ["or"]),
    *product(("lshr", "xor", "or"), ["and"]),
    ("add", "shl"),
    ("xor", "xor"),
)

# A result, an intrinsic, its arguments and its GPUs. A bare type stands for each kind of operand in turn.
INTRINSICS = (
    *(
        (kind, f"amdgcn.{name}", [kind], EVERY)
        for kind in ("half", "float")
        for name in ("rcp", "rsq", "sqrt", "fract")
    ),
    *(
        ("bfloat", f"amdgcn.{name}", ["bfloat"], GFX1250)
        for name in ("rcp", "rsq", "sqrt", "exp2", "log", "sin", "tanh")
    ),
    *(("float", f"amdgcn.{name}", ["float"], EVERY) for name in ("exp2", "log", "frexp.mant")),
    ("float", "amdgcn.tanh", ["float"], GFX1250),
    ("float", "ldexp", ["float", "i32"], EVERY),
    ("float", "amdgcn.fmed3", ["float"] * 3, EVERY),
    ("i32", "amdgcn.perm", ["i32"] * 3, EVERY),
    ("i32", "amdgcn.sbfe", ["i32"] * 3, EVERY),
    ("i32", "amdgcn.mul.u24", ["i32"] * 2, EVERY),
    ("i32", "amdgcn.mul.i24", ["i32"] * 2, EVERY),
    ("i32", "amdgcn.mbcnt.lo", ["i32"] * 2, EVERY),
    ("i32", "amdgcn.bitop3", ["i32", "i32", "i32", "i32 150"], (*CDNA4, *GFX1250)),
    ("<2 x half>", "amdgcn.cvt.pkrtz", ["float"] * 2, EVERY),
    ("float", "amdgcn.fdot2", ["<2 x half>", "<2 x half>", "float", "i1 0"], (*CDNA, "gfx11", "gfx120")),
    ("float", "amdgcn.fdot2.f32.bf16", ["<2 x bfloat>", "<2 x bfloat>", "float", "i1 0"], (*CDNA4, "gfx11", "gfx120")),
    ("i32", "amdgcn.udot4", ["i32", "i32", "i32", "i1 0"], EVERY),
    *(
        entry
        for small in ("fp8", "bf8")
        for entry in (
            *(("float", f"amdgcn.cvt.f32.{small}", ["i32", f"i32 {byte}"], (*CDNA3, *GFX12)) for byte in range(4)),
            *(("<2 x float>", f"amdgcn.cvt.pk.f32.{small}", ["i32", f"i1 {h}"], (*CDNA3, *GFX12)) for h in (0, 1)),
            *(
                ("i32", f"amdgcn.cvt.pk.{small}.f32", ["float", "float", "i32", f"i1 {h}"], (*CDNA3, *GFX12))
                for h in (0, 1)
            ),
            ("i32", f"amdgcn.cvt.sr.{small}.f32", ["float", "i32", "i32", "i32 2"], (*CDNA3, *GFX12)),
            (
                "<2 x i16>",
                f"amdgcn.cvt.scalef32.pk.{small}.f32",
                ["<2 x i16>", "float", "float", "float", "i1 1"],
                CDNA4,
            ),
            ("<2 x i32>", f"amdgcn.cvt.scalef32.pk8.{small}.f32", ["<8 x float>", "float"], GFX1250),
        )
    ),
    *(
        entry
        for wide, name in (("float", "f32"), ("half", "f16"), ("bfloat", "bf16"))
        for entry in (
            (vector(2, wide), f"amdgcn.cvt.scalef32.pk.{name}.fp8", ["i32", "float", "i1 0"], CDNA4),
            (vector(2, wide), f"amdgcn.cvt.scalef32.pk.{name}.fp8", ["i32", "float", "i1 1"], CDNA4),
            (vector(2, wide), f"amdgcn.cvt.scalef32.pk.{name}.fp4", ["i32", "float", "i32 3"], CDNA4),
            (vector(8, wide), f"amdgcn.cvt.scale.pk8.{name}.fp8", ["<2 x i32>", "i32", "i32 0"], GFX1250),
            (vector(8, wide), f"amdgcn.cvt.scale.pk8.{name}.fp4", ["i32", "i32", "i32 1"], GFX1250),
        )
    ),
    ("i32", "amdgcn.readlane", ["i32"] * 2, EVERY),
    ("i32", "amdgcn.writelane", ["i32"] * 3, EVERY),
    ("i32", "amdgcn.ds.bpermute", ["i32"] * 2, EVERY),
    ("i32", "amdgcn.ds.swizzle", ["i32", "i32 16415"], EVERY),
    ("i32", "amdgcn.permlanex16", ["i32", "i32", "i32", "i32", "i1 1", "i1 0"], WAVE32),
    ("{i32, i32}", "amdgcn.permlane16.swap", ["i32", "i32", "i1 0", "i1 0"], (*CDNA4, *GFX1250)),
    ("{i32, i32}", "amdgcn.permlane32.swap", ["i32", "i32", "i1 0", "i1 0"], CDNA4),
)
# DPP's quad_perm, row_shl, row_shr, row_ror, row_mirror and row_half_mirror; row_bcast; row_share and row_xmask.
LANE_CONTROLS = (((177, 260, 276, 296, 320, 321), EVERY), ((322, 323), CDNA), ((339, 356), WAVE32))


def is_float(kind: str) -> bool:
    return not shape(kind)[1].startswith("i")


def simple_operands(probe: Probe, kind: str) -> list[str]:
    """A vector register, a scalar one, an inline constant and a literal."""
    constants = (0.5, 3.0) if is_float(kind) else (5, 100)
    registers = [probe.argument(kind), probe.argument(kind, uniform=True)]
    return [*registers, *(constant(kind, value) for value in constants)]


def derived_operands(probe: Probe, kind: str, registers: list[str]) -> list[str]:
    """What a back end may fold into an operand's modifiers and selectors."""
    count, element = shape(kind)
    found = []
    if is_float(kind):
        found += [probe.value(f"fneg {kind} {registers[0]}"), probe.call(kind, "fabs", f"{kind} {registers[0]}")]
        found += [constant(kind, -1.0), constant(kind, 0.0)]
    if count == 2:
        for register, order in product(registers, ((0, 0), (1, 1), (1, 0))):
            mask = constant("<2 x i32>", *order)
            found.append(probe.value(f"shufflevector {kind} {register}, {kind} poison, <2 x i32> {mask}"))
        pairs = ((1.0, 0.0), (0.0, 1.0), (1.0, 2.0)) if is_float(kind) else ((1, 0), (0, 1))
        found += [constant(kind, *pair) for pair in pairs]
    elif element in ("half", "bfloat", "i16", "i8"):
        whole = vector(4 if element == "i8" else 2, element)
        packed = probe.value(f"bitcast i32 {probe.argument('i32')} to {whole}")
        found.append(probe.value(f"extractelement {whole} {packed}, i32 1"))
    return found


def apply(probe: Probe, operation: str, kind: str, operands: tuple[str, ...]) -> None:
    words = {"T": kind, "M": vector(shape(kind)[0], "i1"), "ONE": constant(kind, 1.0)}
    words |= dict(zip("ABC", operands, strict=True))
    for step in operation.replace("(", "( ").replace(")", " )").replace(",", " ,").split("; "):
        words["_"] = probe.value(" ".join(words.get(word, word) for word in step.split()))
    probe.keep(kind, words["_"])


def operation_probe(name: str, operation: str, kind: str, *, thorough: bool) -> Probe:
    probe = Probe(name)
    plain, uniform = probe.argument(kind), probe.argument(kind, uniform=True)
    third = probe.argument(kind)
    others = simple_operands(probe, kind)
    choices = [(uniform, other, uniform) for other in others[1 : 4 if thorough else 2]]
    if thorough:
        others += derived_operands(probe, kind, others[:2])
        choices += [(other, plain, third) for other in others]
    choices += [(plain, other, third) for other in others]
    if " C" in operation:
        choices += [(plain, third, other) for other in others[1:]]
    if " B" not in operation:
        choices = [(plain, "", ""), (uniform, "", "")]
    for operands in choices:
        apply(probe, operation, kind, operands)
    return probe


def operations(kind: str) -> Unit:
    short, long = (FLOAT_OPERATIONS, LONG_FLOAT_OPERATIONS) if is_float(kind) else (INTEGER_OPERATIONS, ())
    if kind in ("i16", "i32", "i64", "<2 x i16>"):
        long += (*LONG_INTEGER_OPERATIONS, *(f"{first} T A, B; {second} T _, C" for first, second in FUSIONS))
    if kind in ("half", "bfloat", "float"):
        long += tuple(f"call T @llvm.{name}(T A)" for name in TRANSCENDENTALS)
    if kind == "i32":
        long += ("sdiv T A, B", "urem T A, B")
    probes = (
        operation_probe(f"compute {kind} {number}", operation, kind, thorough=operation in short)
        for number, operation in enumerate((*short, *long))
    )
    return unit(f"arithmetic in {kind}", probes)


def conversion(source: str, target: str) -> list[str]:
    bits = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
    old, new = (bits.get(element) or int(element[1:]) for element in (shape(source)[1], shape(target)[1]))
    if is_float(source) != is_float(target):
        return ["fptosi", "fptoui"] if is_float(source) else ["sitofp", "uitofp"]
    if old == new:
        return []
    if is_float(source):
        return ["fpext" if old < new else "fptrunc"]
    return ["sext", "zext"] if old < new else ["trunc"]


def conversions(source: str) -> Unit:
    probe = Probe(f"convert {source}")
    operands = simple_operands(probe, source)[:2]
    operands += derived_operands(probe, source, operands)[-1:] if shape(source)[0] == 1 else []
    for target in (*FLOATS, *INTEGERS):
        for name, operand in product(conversion(source, target), operands):
            is_long = "i64" in (source, target) and name in ("fptosi", "fptoui", "sitofp", "uitofp")
            if shape(source)[0] == shape(target)[0] and not (is_long and operand != operands[0]):
                probe.keep(target, probe.value(f"{name} {source} {operand} to {target}"))
    return unit(f"conversions of {source}", [probe])


def mixed_precision(narrow: str) -> Unit:
    """Narrow operands and results of f32 arithmetic, which the fma_mix instructions take."""
    probe = Probe(f"mix {narrow}")
    pair = probe.argument(vector(2, narrow))
    halves = [probe.value(f"extractelement <2 x {narrow}> {pair}, i32 {half}") for half in (0, 1)]
    wide = [probe.value(f"fpext {narrow} {half} to float") for half in halves]
    operands = simple_operands(probe, "float")
    for first, second in product(wide, [*wide, *operands]):
        for name in ("fadd", "fsub", "fmul"):
            probe.keep("float", probe.value(f"{name} float {first}, {second}"))
        for order in dict.fromkeys(permutations((first, second, operands[0]))):
            probe.keep("float", probe.call("float", "fma", *(f"float {operand}" for operand in order)))
        times = probe.value(f"fmul float {first}, {second}")
        probe.keep(narrow, probe.value(f"fptrunc float {times} to {narrow}"))
        total = probe.call("float", "fma", f"float {first}", f"float {second}", f"float {operands[1]}")
        result = probe.value(f"fptrunc float {total} to {narrow}")
        for half in (0, 1):
            inserted = probe.value(f"insertelement <2 x {narrow}> {pair}, {narrow} {result}, i32 {half}")
            probe.keep(vector(2, narrow), inserted)
    for name, operand in product(("fadd", "fmul"), operands):
        result = probe.value(f"{name} float {probe.argument('float')}, {operand}")
        probe.keep(narrow, probe.value(f"fptrunc float {result} to {narrow}"))
    return unit(f"mixed precision with {narrow}", [probe])


def intrinsic(number: int, result: str, name: str, arguments: list[str], gpus: tuple[str, ...]) -> Unit:
    probe = Probe(f"{name} {number}")
    free = [at for at, argument in enumerate(arguments) if " " not in argument or argument.endswith(">")]
    plain = [f"{kind} {probe.argument(kind)}" if at in free else kind for at, kind in enumerate(arguments)]
    probe.keep(result, probe.call(result, name, *plain))
    for at in free:
        for operand in simple_operands(probe, arguments[at])[1:]:
            probe.keep(result, probe.call(result, name, *plain[:at], f"{arguments[at]} {operand}", *plain[at + 1 :]))
    return unit(name, [probe], gpus)


def lane_moves(controls: tuple[int, ...], gpus: tuple[str, ...]) -> Unit:
    probe = Probe(f"dpp {controls[0]}")
    source = probe.argument("float")
    for control, bound in product(controls, (0, 1)):
        uses = ("fadd float {0}, {1}", "call float @llvm.maxnum(float {0}, float {1})", "fdiv arcp afn float 1.0, {0}")
        for use in uses:
            source = probe.value(f"fmul float {source}, {source}")
            masks = ("i32 15", "i32 15", f"i1 {bound}")
            moved = probe.call(
                "float", "amdgcn.update.dpp", "float poison", f"float {source}", f"i32 {control}", *masks
            )
            probe.keep("float", probe.value(use.format(moved, source)))
    return unit("dpp", [probe], gpus)


def groups() -> Iterator[list[Unit]]:
    yield [operations(kind) for kind in FLOATS]
    yield [operations(kind) for kind in INTEGERS]
    yield [*map(conversions, (*FLOATS, *INTEGERS)), mixed_precision("half"), mixed_precision("bfloat")]
    yield [*(intrinsic(number, *entry) for number, entry in enumerate(INTRINSICS))]
    yield [lane_moves(*entry) for entry in LANE_CONTROLS]
