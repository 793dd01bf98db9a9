"""Describes an instruction by its forms, which leave out the choice of registers, offsets and values."""

import re
from collections.abc import Iterator
from functools import cache

from .assembly import REGISTER, Instruction

INLINE_INTEGERS = range(-16, 65)
REGISTER_KINDS = {"v": "", "s": "an SGPR", "ttmp": "an SGPR", "a": "an AGPR"}
# A modifier of these has a number that is data.
NUMBERED = re.compile(r"(offset\d?|row_\w+|quad_perm|bank_mask|dpp8|bitop3|wave_\w+):(-?).*")
# What only steers the hardware's scheduling, and what guards.py and waits.py compare.
NO_FORM = re.compile(r"s_wait|[sv]_nop|s_delay_alu|s_code_end")


def kind_of(operand: str) -> str:
    """It is empty for a whole VGPR, and for an operand that is left out."""
    if operand == "off":
        return ""
    if register := REGISTER.search(operand):
        return {".l": "a low half", ".h": "a high half"}.get(register[5]) or REGISTER_KINDS[register[1]]
    bare = re.sub(r"^(neg|abs|sext)\((.*)\)$", r"\2", operand).strip("|")
    if re.fullmatch(r"-?\d+", bare):
        return "a constant" if int(bare) in INLINE_INTEGERS else "a literal"
    if re.fullmatch(r"-?\d+\.\d+", bare):
        return "a constant"
    if re.match(r"-?0x|lit|[(.]|\w+@", bare):
        return "a literal"
    if bare.lstrip("-|").startswith("vcc"):
        return "an SGPR"
    return re.sub(r"_(lo|hi)$", "", bare.lstrip("-|"))


def modifiers_of(instruction: Instruction) -> str:
    """Offsets have forms of their own."""
    named = (NUMBERED.sub(r"\1", modifier) for modifier in instruction.modifiers)
    return " ".join(name for name in named if not name.startswith(("offset", "row_mask", "bank_mask")))


def selector(instruction: Instruction, name: str, source: int, default: str) -> str:
    for modifier in instruction.modifiers:
        if modifier.startswith(f"{name}:["):
            return "high" if modifier[len(name) + 2 : -1].split(",")[source : source + 1] == ["1"] else "low"
    return default


def operand_forms(opcode: str, instruction: Instruction) -> Iterator[str]:
    for result in instruction.operands[: instruction.results]:
        if (kind := kind_of(result)) and not (kind == "an SGPR" and opcode.startswith("s_")):
            yield f"{opcode} to {kind}"
    for number, source in enumerate(instruction.sources):
        kind = kind_of(source)
        if kind in ("a constant", "a literal") and re.match(r"v_pk_|v_(?!fma_mix).*bf16", opcode):
            # Which half holds a constant depends on the hardware, so the halves that are read belong to the form.
            halves = [selector(instruction, "op_sel", number, "low")]
            halves += [selector(instruction, "op_sel_hi", number, "high")] if opcode.startswith("v_pk_") else []
            yield f"{opcode} of {kind}'s {' and '.join(halves)} half"
        elif source in ("0", "neg(0)") and opcode.startswith(("v_fma", "v_mad")) and number == 2:
            yield f"{opcode} adding {source}"  # It stands for a product only if the zero is negative.
        elif kind and not (kind == "an SGPR" and opcode.startswith("s_")):
            yield f"{opcode} of {kind}"
        if kind in ("", "an SGPR", "a low half", "a high half") and source.startswith(("-", "|", "sext")):
            yield f"{opcode} with a source modifier"


@cache
def forms_of(instruction: Instruction) -> frozenset[str]:
    if instruction.halves:
        # A pair takes the same operands as its halves do alone.
        return frozenset(
            form
            for half in instruction.halves
            for form in (half.opcode, *operand_forms(half.opcode.replace("_dual", ""), half))
        )
    opcode = instruction.opcode
    if NO_FORM.match(opcode):
        return frozenset()
    if opcode == "s_clause":
        return frozenset(f"s_clause of more than {n}" for n in (1, 16, 32) if int(instruction.operands[0], 0) >= n)
    forms = {opcode, *operand_forms(opcode, instruction)}
    modifiers = modifiers_of(instruction)
    if opcode.startswith(("v_pk_", "v_fma_mix")) or opcode.endswith("_sdwa"):
        # These are independent, and so many combinations would hide what matters.
        forms |= {f"{opcode} {re.sub(r'^(neg_..):.*', lambda name: name[1], one)}" for one in modifiers.split()}
    else:
        forms.add(f"{opcode} {modifiers or 'with no modifier'}")
    if any(re.match(r"offset:-", modifier) for modifier in instruction.modifiers):
        forms.add(f"{opcode} with a negative offset")
    return frozenset(forms)
