"""The repairs of `op_sel` and other modifiers, judged by what the final instructions compute."""

import itertools
import re
import unittest

from toolchain import LLVM_MAJOR, PLUGIN, analyze, complaint, llc
from verifying import findings

PRODUCT = "V_MFMA_F32_4X4X4F16_vgprcd_e64"
NEG, NEG_HI, OP_SEL, OP_SEL_HI = 1, 2, 4, 8


def bodies(assembly):
    functions = re.findall(r"^(\w+):.*?\n(.*?)^\.Lfunc_end", assembly, re.M | re.S)
    return {name: [line.strip() for line in re.findall(r"^\t(\w[^;\n]*)", body, re.M)] for name, body in functions}


def parse(line):
    """The mnemonic, the operands, and the lists such as op_sel:[0,1]."""
    lists = {name: [int(bit) for bit in bits.split(",")] for name, bits in re.findall(r"(\w+):\[([\d,]+)\]", line)}
    mnemonic, _, operands = re.sub(r" \w+:\[[\d,]+\]| clamp", "", line).partition(" ")
    return mnemonic, operands.split(", "), lists


def halves(operand):
    if match := re.fullmatch(r"([vs])\[(\d+):(\d+)\]", operand):
        return match[1] + match[2], match[1] + match[3]
    return operand, operand


def result_of(operation, terms, clamp):
    return operation, sorted(terms[:2]), terms[2:], clamp


def run_packed(code):
    """The two results of a function in terms of its inputs, with the factors in a fixed order."""
    values = {}

    def read(name):
        return values.get(name, name)

    for line in code:
        mnemonic, operands, lists = parse(line)
        if mnemonic.startswith("v_mov_b32"):
            values[operands[0]] = read(operands[1])
        elif mnemonic.startswith("v_mov_b64"):
            values |= zip(halves(operands[0]), [read(half) for half in halves(operands[1])], strict=True)
        elif match := re.fullmatch(r"v_pk_(\w+)_f32", mnemonic):
            results = []
            for selector, default, negate in (("op_sel", 0, "neg_lo"), ("op_sel_hi", 1, "neg_hi")):
                picks = zip(operands[1:], lists.get(selector, [default] * 3), lists.get(negate, [0] * 3), strict=False)
                terms = [(read(halves(source)[half]), bool(sign)) for source, half, sign in picks]
                results.append(result_of(match[1], terms, "clamp" in line))
            values |= zip(halves(operands[0]), results, strict=True)
    return [read("v0"), read("v1")]


def packed_forms():
    """Every pair of selectors for every source, on distinct, shared, scalar and constant sources."""
    a, b, c, s = "v[0:1]", "v[2:3]", "v[4:5]", "s[4:5]"
    choices = {
        "add": [(a, b), (a, a), (b, s)],
        "mul": [(b, a), ("0", a)],
        "fma": [(a, b, c), (a, a, a), (s, s, a), (b, a, s), (a, "0", "0")],
    }
    for operation, source_lists in choices.items():
        for sources in source_lists:
            for n, selectors in enumerate(itertools.product((0, 4, 8, 12), repeat=len(sources))):
                if any(selector & OP_SEL for selector in selectors[1:]) and (sources == source_lists[0] or n % 3 == 0):
                    signs = (NEG, NEG_HI, n % 4)
                    yield operation, [(x, y | z) for x, y, z in zip(sources, selectors, signs, strict=False)], n % 2


def packed_function(name, operation, sources, clamp):
    virtual = {"v[0:1]": "%0", "v[2:3]": "%1", "v[4:5]": "%2", "s[4:5]": "%3", "0": "0"}
    fields = ", ".join(f"{modifiers}, {virtual[source]}" for source, modifiers in sources)
    return f"""---
name: {name}
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0_vgpr1, $vgpr2_vgpr3, $vgpr4_vgpr5, $sgpr4_sgpr5
    %0:vreg_64_align2 = COPY $vgpr0_vgpr1
    %1:vreg_64_align2 = COPY $vgpr2_vgpr3
    %2:vreg_64_align2 = COPY $vgpr4_vgpr5
    %3:sreg_64 = COPY $sgpr4_sgpr5
    %4:vreg_64_align2 = V_PK_{operation.upper()}_F32 {fields}, {clamp}, 0, 0, 0, 0, implicit $mode, implicit $exec
    %5:vreg_128_align2 = {PRODUCT} %4, %4, 0, 0, 0, 0, implicit $mode, implicit $exec
    $vgpr0_vgpr1 = COPY %4
    $vgpr8_vgpr9_vgpr10_vgpr11 = COPY %5
    SI_RETURN implicit $vgpr0_vgpr1, implicit $vgpr8_vgpr9_vgpr10_vgpr11
...
"""


class PackedF32(unittest.TestCase):
    def compile(self, gpu, forms, *flags):
        source = "".join(packed_function(f"f{n}", *form) for n, form in enumerate(forms))
        result = llc(gpu, [*PLUGIN, *flags, "-coexec-effort=fast", "-x=mir", "-start-before=finalize-isel"], source)
        return result, analyze("--verify", text=result.stdout)

    def test_every_form_is_repaired_and_computes_the_same(self):
        forms = list(packed_forms())
        result, verified = self.compile("gfx950", forms)
        self.assertEqual(result.returncode, 0, complaint(result))
        self.assertEqual(verified.returncode, 0, verified.stdout + verified.stderr)
        for code, (operation, sources, clamp) in zip(bodies(result.stdout).values(), forms, strict=True):
            wanted = [
                result_of(operation, [(halves(x)[bool(m & pick)], bool(m & sign)) for x, m in sources], bool(clamp))
                for pick, sign in ((OP_SEL, NEG), (OP_SEL_HI, NEG_HI))
            ]
            self.assertEqual(run_packed(code), wanted, code)

    def test_a_function_without_matrix_work_is_repaired_from_ir(self):
        loads = "".join(
            f"  %{x}0 = load volatile <2 x float>, ptr addrspace(1) %p\n"
            f"  %{x} = shufflevector <2 x float> %{x}0, <2 x float> poison, <2 x i32> <i32 1, i32 {high}>\n"
            for x, high in zip("abc", (1, 0, 1), strict=True)
        )
        source = f"""define <2 x float> @f(ptr addrspace(1) %p) {{\n{loads}
          %r = call <2 x float> @llvm.fma.v2f32(<2 x float> %a, <2 x float> %b, <2 x float> %c)
          ret <2 x float> %r
        }}"""
        for flags, status in ((["-coexec-skip-repairs=packed-selectors"], 2), ([], 0)):
            lenient = [flag for flag in PLUGIN if flag != "-coexec-fatal-checks"]
            result = llc("gfx950", [*lenient, "-coexec-repair", *flags], source)
            self.assertEqual(result.returncode, 0, complaint(result))
            self.assertEqual(analyze("--verify", text=result.stdout).returncode, status, result.stdout)

    def test_a_swap_adds_no_instruction_and_only_gfx950_needs_it(self):
        form = ("fma", [("v[0:1]", OP_SEL_HI), ("v[2:3]", OP_SEL | OP_SEL_HI), ("v[4:5]", OP_SEL_HI)], 0)
        for gpu, selectors in {"gfx950": "1,0,0", "gfx9-4-generic": "1,0,0", "gfx942": "0,1,0"}.items():
            (code,) = bodies(self.compile(gpu, [form])[0].stdout).values()
            self.assertRegex(next(line for line in code if line.startswith("v_")), rf"v_pk_fma.* op_sel:\[{selectors}")

    def test_the_verifier_names_just_the_faulty_forms(self):
        for operation, count in (("add", 2), ("mul", 2), ("fma", 3)):
            for bits in itertools.product((0, 1), repeat=count):
                code = f"v_pk_{operation}_f32 v[0:1]{', v[2:3]' * count} op_sel:{list(bits)}"
                faulty = any(bits[1:]) if operation == "fma" else bits == (0, 1)
                self.assertEqual(findings("gfx950", code), (["operand"] * faulty, []), code)
        self.assertEqual(findings("gfx942", "v_pk_mul_f32 v[0:1], v[2:3], v[4:5] op_sel:[0,1]"), ([], []))


# What the hardware supplies for each inline constant.
F32 = {"0.5": 0x3F000000, "-0.5": 0xBF000000, "1.0": 0x3F800000, "-1.0": 0xBF800000, "2.0": 0x40000000}
F32 |= {"-2.0": 0xC0000000, "4.0": 0x40800000, "-4.0": 0xC0800000, "0.15915494": 0x3E22F983}
PAIR = "<2 x bfloat>"
BF16_MODULE = """define {type} @{name}({type} %a, ptr addrspace(1) %p, <16 x half> %m) {{
  %r = {operation}
  %d = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.f16(i1 0, <16 x half> %m, i1 0, <16 x half> %m, i16 0,
                                                           <8 x float> zeroinitializer, i1 0, i1 0)
  store <8 x float> %d, ptr addrspace(1) %p
  ret {type} %r
}}
"""


def constants_read(code):
    """The low and the high bf16 that the function's one bf16 instruction gets from each constant."""
    known = {}
    for line in code:
        mnemonic, operands, lists = parse(line)
        bits = [F32.get(x, known.get(x, int(x, 0) if re.fullmatch(r"\d\w*", x) else None)) for x in operands[1:]]
        if mnemonic.startswith(("s_mov", "v_mov_b32")):
            known[operands[0]] = bits[0]
        elif "_bf16" in mnemonic:
            picks = zip(bits, lists.get("op_sel", [0] * 3), lists.get("op_sel_hi", [1] * 3), strict=False)
            return [(x >> 16 * low & 0xFFFF, x >> 16 * high & 0xFFFF) for x, low, high in picks if x is not None]
    return None


def pair(low, high):
    return f"{PAIR} <bfloat 0xR{low:04X}, bfloat 0xR{high:04X}>"


class Bf16Constants(unittest.TestCase):
    def compile(self, kind, operations, *flags):
        source = "".join(BF16_MODULE.format(type=kind, name=f"f{n}", operation=o) for n, o in enumerate(operations))
        result = llc("gfx1250", [*PLUGIN, *flags], source)
        self.assertEqual(result.returncode, 0, complaint(result))
        verified = analyze("--verify", text=result.stdout)
        self.assertEqual(verified.returncode, 0, verified.stdout + verified.stderr)
        return [constants_read(code) for code in bodies(result.stdout).values()]

    def test_packed_instructions_get_both_halves(self):
        values = [bits >> 16 for bits in F32.values()] + [0x0001, 0x4040]
        pairs = [both for x in values for both in ((x, x), (x, 0), (0, x))]
        sums = [f"call {PAIR} @llvm.fma.v2bf16({PAIR} %a, {PAIR} %a, {pair(*both)})" for both in pairs]
        self.assertEqual(self.compile(PAIR, sums), [[both] for both in pairs])
        others = {
            f"fmul {PAIR} %a, splat (bfloat 0.5)": [(0x3F00, 0x3F00)],
            f"fadd {PAIR} %a, splat (bfloat 1.0)": [(0x3F80, 0x3F80)],
            f"call {PAIR} @llvm.fma.v2bf16({PAIR} %a, {pair(0x4000, 0x4000)}, {pair(0xBF80, 0)})": [
                (0x4000, 0x4000),
                (0xBF80, 0),
            ],
        }
        if LLVM_MAJOR >= 23:
            others[f"call {PAIR} @llvm.canonicalize.v2bf16({PAIR} %a)"] = [(0x3F80, 0x3F80)]
        self.assertEqual(self.compile(PAIR, others), list(others.values()))

    def test_instructions_of_one_source_get_their_constant(self):
        calls = [f"call bfloat @llvm.amdgcn.{name}.bf16(bfloat -4.0)" for name in ("tanh", "sqrt", "rsq", "log", "sin")]
        for spelling in ("+real-true16", "-real-true16"):
            found = self.compile("bfloat", calls, f"-mattr={spelling}")
            self.assertEqual({constants[0][0] for constants in found if constants}, {0xC080})

    def test_the_verifier_tells_wrong_from_doubtful(self):
        wrong, doubtful, right = (["operand"], []), ([], ["operand"]), ([], [])
        cases = {
            "v_pk_mul_bf16 v0, v1, 0.5 op_sel_hi:[1,0]": wrong,
            "v_pk_fma_bf16 v0, v1, v2, -1.0 op_sel_hi:[1,1,0]": wrong,
            "v_pk_mul_bf16 v0, v1, 0.5": doubtful,
            "v_pk_mul_bf16 v0, v1, 0.5 op_sel:[0,1]": right,
            "v_pk_mul_bf16 v0, v1, 0.5 op_sel:[0,1] op_sel_hi:[1,0]": right,
            "v_pk_mul_bf16 v0, v1, 1 op_sel_hi:[1,0]": right,
            "v_pk_mul_bf16 v0, v1, 0x4040 op_sel_hi:[1,0]": right,
            "v_pk_mul_f16 v0, v1, 2.0 op_sel_hi:[1,0]": right,
            "v_rcp_bf16 v0.l, 4.0": wrong,
            "v_cvt_f32_bf16 v0, 4.0": wrong,
            "v_rcp_bf16_e64 v0.l, 4.0 op_sel:[1,0]": right,
            "v_fma_mix_f32_bf16 v0, v1, 1.0, v2 op_sel_hi:[1,1,0]": wrong,
            "v_fma_mix_f32_bf16 v0, v1, 1.0, v2 op_sel:[0,1,0] op_sel_hi:[1,1,0]": right,
            "v_fma_mix_f32_bf16 v0, v1, 1.0, v2 op_sel_hi:[1,0,0]": right,
        }
        for code, expected in cases.items():
            self.assertEqual(findings("gfx1250", code), expected, code)


class SignedZeros(unittest.TestCase):
    def test_a_product_adds_minus_zero_and_a_real_sum_keeps_its_plus_zero(self):
        operations = {"fmul float %a, %b": "neg(0)", "call float @llvm.fma.f32(float %x, float %b, float 0.0)": "0"}
        template = """define half @f(float %a, float %b, half %h) "denormal-fp-math-f32"="preserve-sign" {{
          %x = fpext half %h to float
          %p = {}
          %r = fptrunc float %p to half
          ret half %r
        }}"""
        for gpu, (operation, addend) in itertools.product(("gfx90a", "gfx950", "gfx1250"), operations.items()):
            flags = [*PLUGIN, "-coexec-repair", "-mattr=-real-true16"]
            result = llc(gpu, flags, template.format(operation))
            self.assertEqual(result.returncode, 0, complaint(result))
            (code,) = bodies(result.stdout).values()
            self.assertEqual([parse(line)[1][3] for line in code if "_mix" in line], [addend], code)


if __name__ == "__main__":
    unittest.main()
