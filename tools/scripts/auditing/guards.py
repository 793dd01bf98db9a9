"""Finds the padding, and the waits that are not for memory, between each two neighbouring instructions."""

import re
from collections import Counter
from functools import cache
from typing import NamedTuple

from .assembly import Function, Instruction
from .waits import counts_awaited

# The fields of s_waitcnt_depctr and s_wait_alu: the lowest bit, and the value that does not wait.
DEPENDENCE_FIELDS = {
    "sa_sdst": (0, 1),
    "va_vcc": (1, 1),
    "vm_vsrc": (2, 7),
    "hold_cnt": (7, 1),
    "va_ssrc": (8, 1),
    "va_sdst": (9, 7),
    "va_vdst": (12, 15),
}
LARGEST_COUNT = 64
HINT = re.compile(r"s_delay_alu|s_clause|s_set_vgpr_msb|s_code_end|s_set_inst_prefetch")

Strengths = dict[str, int]  # Of each kind of guard. More is safer.


class Neighbours(NamedTuple):
    first: str
    second: str
    dependence: str


def waiting(name: str, count: int) -> Strengths:
    return {name: LARGEST_COUNT - count}


def weaker(one: Strengths, other: Strengths) -> Strengths:
    return one and {name: min(strength, other[name]) for name, strength in one.items() if name in other}


def describe(guard: str, strength: int) -> str:
    if strength == 0:
        return "none"
    return f"{guard} for {strength}" if guard.endswith(("nop", "copy")) else f"{guard}({LARGEST_COUNT - strength})"


@cache
def guards_in(instruction: Instruction) -> Strengths | None:
    """None unless it does nothing but guard."""
    opcode, operands = instruction.opcode, instruction.operands
    if HINT.match(opcode) or counts_awaited(instruction) is not None:
        return {}
    if opcode in ("s_nop", "v_nop"):
        return {opcode: int(operands[0], 0) + 1 if operands else 1}
    if opcode in ("s_wait_alu", "s_waitcnt_depctr"):
        counts = {name: int(count) for name, count in re.findall(r"depctr_(\w+)\((\d+)\)", instruction.text)}
        if not counts:
            counts = {name: int(operands[0], 0) >> bit & most for name, (bit, most) in DEPENDENCE_FIELDS.items()}
        waits = (waiting(name, count) for name, count in counts.items() if count != DEPENDENCE_FIELDS[name][1])
        return {name: strength for wait in waits for name, strength in wait.items()}
    if opcode.startswith("s_wait"):
        return waiting(opcode, int(operands[-1], 0) if operands else 0)
    if opcode in ("v_mov_b32", "s_mov_b32") and operands[0] == operands[1]:
        return {"idle copy": 1}
    return None


def is_matrix(opcode: str) -> bool:
    return "mfma" in opcode or "wmma" in opcode


def dependence(first: Instruction, second: Instruction) -> str:
    """A matrix instruction reads each source at a different time, so for those it says which."""
    written, overwritten = first.written, second.written
    for number, names in enumerate(second.read):
        if written & names:
            return f"reads its result as source {number}" if is_matrix(second.opcode) else "reads its result"
    for number, names in enumerate(first.read):
        if overwritten & names:
            return f"overwrites its source {number}" if is_matrix(first.opcode) else "overwrites its source"
    return "overwrites its result" if written & overwritten else ""


def gaps_of(function: Function) -> tuple[dict[Neighbours, Strengths], Counter[str]]:
    """The weakest guards between each kind of neighbours, and how many guards of each kind the function has."""
    weakest: dict[Neighbours, Strengths] = {}
    totals: Counter[str] = Counter()
    previous = Instruction("", "the entry", (), (), 0)
    gap: Strengths = {}
    for instruction in function.instructions:
        if (guards := guards_in(instruction)) is not None:
            for name, strength in guards.items():
                adds_up = name.endswith(("nop", "copy"))
                gap[name] = gap.get(name, 0) + strength if adds_up else max(gap.get(name, 0), strength)
                totals[name] += strength if adds_up else 1
            continue
        pair = Neighbours(previous.opcode, instruction.opcode, dependence(previous, instruction))
        weakest[pair] = weaker(weakest.get(pair, gap), gap)
        previous, gap = instruction, {}
    return weakest, totals
