"""Puts each kind of instruction straight after each kind that it may depend on, so that any padding shows."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from .writing import (
    BUFFER,
    CDNA,
    CDNA3,
    CDNA4,
    EVERY,
    GFX11,
    GFX12,
    GFX120,
    GFX1250,
    GLOBAL,
    LDS,
    WAVE32,
    Probe,
    Unit,
    constant,
    shape,
    unit,
    vector,
)

# Each takes the i32 {x} and gives another. {y} is a second one, and `_` the value of the step before.
AS_FLOAT, AS_BITS = "bitcast i32 {x} to float", "bitcast float _ to i32"
AS_HALVES = "bitcast i32 {x} to <2 x half>"
STEPS = {
    "integer": ("xor i32 {x}, {y}", EVERY),
    "float": (f"{AS_FLOAT}; fmul float _, 3.0; {AS_BITS}", EVERY),
    "multiply": ("mul i32 {x}, {y}", EVERY),
    "transcendental": (f"{AS_FLOAT}; call float @llvm.amdgcn.exp2(float _); {AS_BITS}", EVERY),
    "transcendental f16": (
        "trunc i32 {x} to i16; bitcast i16 _ to half; call half @llvm.amdgcn.rcp(half _); "
        "insertelement <2 x half> poison, half _, i32 0; bitcast <2 x half> _ to i32",
        EVERY,
    ),
    "high half": (
        f"{AS_FLOAT}; fptrunc float _ to half; insertelement <2 x half> zeroinitializer, half _, i32 1; "
        "bitcast <2 x half> _ to i32",
        EVERY,
    ),
    "packed": (f"{AS_HALVES}; fmul <2 x half> _, _; bitcast <2 x half> _ to i32", EVERY),
    "double": (f"{AS_FLOAT}; fpext float _ to double; fmul double _, _; fptrunc double _ to float; {AS_BITS}", EVERY),
    "wide shift": ("zext i32 {x} to i64; shl i64 12345678901, _; lshr i64 _, 32; trunc i64 _ to i32", EVERY),
    "dot": ("call i32 @llvm.amdgcn.udot4(i32 {x}, i32 {y}, i32 {x}, i1 0)", EVERY),
    "select": ("icmp ult i32 {x}, {y}; select i1 _, i32 {x}, i32 9", EVERY),
    "ballot": ("icmp ult i32 {x}, {y}; call i64 @llvm.amdgcn.ballot(i1 _); trunc i64 _ to i32", EVERY),
    "first lane": ("call i32 @llvm.amdgcn.readfirstlane(i32 {x})", EVERY),
    "scalar": ("call i32 @llvm.amdgcn.readfirstlane(i32 {x}); mul i32 _, 77", EVERY),
    "lane select": ("call i32 @llvm.amdgcn.readlane(i32 {y}, i32 {x})", EVERY),
    "dpp": ("call i32 @llvm.amdgcn.update.dpp(i32 poison, i32 {x}, i32 177, i32 15, i32 15, i1 1)", EVERY),
    "permute": ("call i32 @llvm.amdgcn.ds.bpermute(i32 {x}, i32 {x})", EVERY),
    "load": (f"zext i32 {{x}} to i64; getelementptr i8, {GLOBAL} %base, i64 _; load i32, {GLOBAL} _", EVERY),
    "buffer offset": (f"call i32 @llvm.amdgcn.raw.ptr.buffer.load({BUFFER} %buffer, i32 {{x}}, i32 0, i32 0)", EVERY),
    "fp8": (f"{AS_FLOAT}; call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float _, float _, i32 {{y}}, i1 1)", (*CDNA3, *GFX12)),
    "scaled": (f"call float @llvm.amdgcn.cvt.scalef32.f32.fp8(i32 {{x}}, float 2.0, i32 1); {AS_BITS}", CDNA4),
    "permlane": ("call i32 @llvm.amdgcn.permlanex16(i32 {x}, i32 {x}, i32 0, i32 0, i1 0, i1 0)", WAVE32),
    "swap": (
        "call {{i32, i32}} @llvm.amdgcn.permlane16.swap(i32 {x}, i32 {y}, i1 0, i1 0); extractvalue {{i32, i32}} _, 0",
        (*CDNA4, *GFX1250),
    ),
    "perm_pk16": (
        "call <2 x i32> @llvm.amdgcn.perm.pk16.b4.u4(i32 {x}, i32 {y}, <2 x i32> zeroinitializer); "
        "extractelement <2 x i32> _, i32 0",
        GFX1250,
    ),
}


@dataclass(frozen=True)
class Product:
    name: str
    source: str
    result: str
    arguments: str  # With {a}, {b}, {c} and {x}, which is an i32.
    gpus: tuple[str, ...]

    def emit(self, probe: Probe, a: str, b: str, c: str, x: str) -> str:
        operands = {"a": f"{self.source} {a}", "b": f"{self.source} {b}", "c": f"{self.result} {c}", "x": f"i32 {x}"}
        return probe.call(self.result, f"amdgcn.{self.name}", self.arguments.format(**operands))


F4, F8, F16, F32 = (vector(count, "float") for count in (4, 8, 16, 32))
H4, H8, H16 = (vector(count, "half") for count in (4, 8, 16))
I2, I4, I8, I16 = (vector(count, "i32") for count in (2, 4, 8, 16))
MFMA, WMMA, REUSE = "{a}, {b}, {c}, i32 0, i32 0, i32 0", "{a}, {b}, {c}", "i16 0, {c}, i1 0, i1 0"
SIGNED = "i1 1, {a}, i1 1, {b}, {c}, i1 0"
PRODUCTS = (
    Product("mfma.f32.4x4x4f16", H4, F4, MFMA, CDNA),
    Product("mfma.f32.16x16x16f16", H4, F4, MFMA, CDNA),
    Product("mfma.f32.32x32x8f16", H4, F16, MFMA, CDNA),
    Product("mfma.f32.32x32x4f16", H4, F32, MFMA, CDNA),
    Product("mfma.f32.16x16x16bf16.1k", "<4 x i16>", F4, MFMA, CDNA),
    Product("mfma.f32.32x32x8bf16.1k", "<4 x i16>", F16, MFMA, CDNA),
    Product("mfma.f32.16x16x4f32", "float", F4, MFMA, CDNA),
    Product("mfma.f32.32x32x2f32", "float", F16, MFMA, CDNA),
    Product("mfma.f64.16x16x4f64", "double", "<4 x double>", MFMA, CDNA),
    Product("mfma.i32.16x16x16i8", "i32", I4, MFMA, ("gfx90a",)),
    Product("mfma.i32.16x16x32.i8", "i64", I4, MFMA, CDNA3),
    Product("mfma.i32.32x32x16.i8", "i64", I16, MFMA, CDNA3),
    Product("mfma.f32.16x16x32.fp8.fp8", "i64", F4, MFMA, CDNA3),
    Product("mfma.f32.32x32x16.fp8.fp8", "i64", F16, MFMA, CDNA3),
    Product("mfma.f32.16x16x8.xf32", "<2 x float>", F4, MFMA, ("gfx942",)),
    Product("smfmac.f32.16x16x32.f16", H4, F4, "{a}, <8 x half> %dense, {c}, {x}, i32 0, i32 0", CDNA3),
    Product("mfma.f32.16x16x32.f16", H8, F4, MFMA, CDNA4),
    Product("mfma.f32.32x32x16.f16", H8, F16, MFMA, CDNA4),
    Product("mfma.f32.16x16x32.bf16", "<8 x bfloat>", F4, MFMA, CDNA4),
    Product("mfma.f32.32x32x16.bf16", "<8 x bfloat>", F16, MFMA, CDNA4),
    Product("mfma.i32.16x16x64.i8", I4, I4, MFMA, CDNA4),
    Product("mfma.i32.32x32x32.i8", I4, I16, MFMA, CDNA4),
    *(
        Product(f"mfma.scale.f32.{size}.f8f6f4", source, result, f"{WMMA}, {form}, {form}, {scale}, {scale}", CDNA4)
        for (size, result), (source, form), scale in product(
            (("16x16x128", F4), ("32x32x64", F16)), ((I8, "i32 0"), (I4, "i32 4")), ("i32 0, {x}", "i32 0, i32 0")
        )
    ),
    Product("wmma.f32.16x16x16.f16", H16, F8, WMMA, GFX11),
    Product("wmma.f32.16x16x16.bf16", "<16 x i16>", F8, WMMA, GFX11),
    Product("wmma.f16.16x16x16.f16", H16, H16, f"{WMMA}, i1 0", GFX11),
    Product("wmma.i32.16x16x16.iu8", I4, I8, SIGNED, GFX11),
    Product("wmma.f32.16x16x16.f16", H8, F8, WMMA, GFX120),
    Product("wmma.f32.16x16x16.bf16", "<8 x i16>", F8, WMMA, GFX120),
    Product("wmma.f32.16x16x16.fp8.fp8", I2, F8, WMMA, GFX120),
    Product("wmma.i32.16x16x16.iu8", I2, I8, SIGNED, GFX120),
    Product("wmma.f32.16x16x32.f16", H16, F8, f"i1 0, {{a}}, i1 0, {{b}}, {REUSE}", GFX1250),
    Product("wmma.f32.16x16x32.bf16", "<16 x bfloat>", F8, f"i1 0, {{a}}, i1 0, {{b}}, {REUSE}", GFX1250),
    Product("wmma.f32.16x16x4.f32", "<2 x float>", F8, f"i1 0, {{a}}, i1 0, {{b}}, {REUSE}", GFX1250),
    Product("wmma.f32.16x16x64.fp8.fp8", I8, F8, f"{{a}}, {{b}}, {REUSE}", GFX1250),
    Product("wmma.f32.16x16x128.fp8.fp8", I16, F8, f"{{a}}, {{b}}, {REUSE}", GFX1250),
    Product("wmma.i32.16x16x64.iu8", I8, I8, f"{SIGNED}, i1 0, i1 0", GFX1250),
    *(
        Product(
            "wmma.scale.f32.16x16x128.f8f6f4",
            source,
            F8,
            f"{form}, {{a}}, {form}, {{b}}, i16 0, {{c}}, i32 0, i32 0, {scale}, i32 0, i32 0, {scale}, i1 0, i1 0",
            GFX1250,
        )
        for (source, form), scale in product(((I16, "i32 0"), (I8, "i32 4")), ("{x}", "i32 0"))
    ),
)


def step(probe: Probe, name: str, x: str, y: str) -> str:
    value = ""
    for instruction in STEPS[name][0].format(x=x, y=y).split("; "):
        value = probe.value(instruction.replace(" _", f" {value}"))
    probe.hold_order()
    return value


def stepping_probe(name: str, attributes: str = "") -> Probe:
    probe = Probe(name, attributes=attributes)
    probe.arguments += [f"{GLOBAL} inreg %base", f"{BUFFER} inreg %buffer"]
    return probe


def neighbours(name: str) -> Unit:
    """The step before and after each common one, and itself."""
    probe = stepping_probe(f"next to {name}")
    x, y = probe.argument("i32"), probe.argument("i32")
    for other in (other for other, (_, gpus) in STEPS.items() if gpus == EVERY or other == name):
        for pair in [(name, other)] if STEPS[name][1] == EVERY else [(name, other), (other, name)]:
            x = step(probe, "integer", step(probe, pair[1], step(probe, pair[0], x, y), y), y)
    probe.keep("i32", x)
    return unit(f"neighbours of {name}", [probe], STEPS[name][1])


def words(kind: str) -> str:
    count, element = shape(kind)
    bits = {"half": 16, "bfloat": 16, "i16": 16, "double": 64, "i64": 64}.get(element, 32)
    return f"<{count * bits // 32} x i32>"


def first_word(probe: Probe, kind: str, value: str) -> tuple[str, str]:
    whole = probe.value(f"bitcast {kind} {value} to {words(kind)}")
    return whole, probe.value(f"extractelement {words(kind)} {whole}, i32 0")


def changed(probe: Probe, kind: str, value: str, how: str, y: str) -> str:
    """One register of the value is overwritten in place."""
    whole, word = first_word(probe, kind, value)
    whole = probe.value(f"insertelement {words(kind)} {whole}, i32 {step(probe, how, word, y)}, i32 0")
    return probe.value(f"bitcast {words(kind)} {whole} to {kind}")


def matrix_neighbours(number: int, matrix: Product, attributes: str) -> Unit:
    probe = stepping_probe(f"around {matrix.name} {number} {len(attributes)}", attributes)
    probe.arguments += ["<8 x half> %dense"] if "%dense" in matrix.arguments else []
    place, y = probe.argument(LDS), probe.argument("i32")
    a, b, c = (probe.value(f"load volatile {kind}, {LDS} {place}") for kind in (*[matrix.source] * 2, matrix.result))

    def multiply(a: str, c: str) -> str:
        probe.hold_order()
        result = matrix.emit(probe, a, b, c, y)
        probe.hold_order()
        return result

    for how in ("integer", "transcendental", "first lane", "permute"):
        c = changed(probe, matrix.result, multiply(a, multiply(a, c)), how, y)
        c = multiply(a, c)
        a = changed(probe, matrix.source, a, how, y)
    c = multiply(a, c)
    probe.do(f"store {matrix.result} {c}, {GLOBAL} %base")
    c = multiply(a, c)
    a = probe.value(f"load volatile {matrix.source}, {LDS} {place}")
    apart = multiply(a, c)
    probe.keep(matrix.result, changed(probe, matrix.result, c, "integer", y))
    # The result feeds the next product's A, as far as it reaches.
    result = probe.value(f"bitcast {matrix.result} {multiply(a, apart)} to {words(matrix.result)}")
    have, need = shape(words(matrix.result))[0], shape(words(matrix.source))[0]
    mask = f"<{need} x i32> <{', '.join(f'i32 {word % have}' for word in range(need))}>"
    fed = probe.value(f"shufflevector {words(matrix.result)} {result}, {words(matrix.result)} poison, {mask}")
    fed = probe.value(f"bitcast {words(matrix.source)} {fed} to {matrix.source}")
    probe.keep(matrix.result, multiply(fed, "zeroinitializer"))
    one = 1 if shape(matrix.result)[1] == "i32" else 1.0
    return Unit(matrix.name, probe.text(matrix.result, multiply(a, constant(matrix.result, one))), matrix.gpus)


def groups() -> Iterator[list[Unit]]:
    yield [neighbours(name) for name in STEPS]
    yield [matrix_neighbours(number, matrix, "") for number, matrix in enumerate(PRODUCTS)]
    in_vgprs = '"amdgpu-agpr-alloc"="0" "amdgpu-no-agpr"'
    yield [matrix_neighbours(n, matrix, in_vgprs) for n, matrix in enumerate(PRODUCTS) if "mfma" in matrix.name]
