"""Reads assembly as text, since no one LLVM can assemble or disassemble the code of all the others."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

REGISTER = re.compile(r"\b(v|s|a|ttmp)(?:(\d+)|\[(\d+):(\d+)\])(\.[lh])?(?!\w)")
SPECIAL_REGISTER = re.compile(r"\b(vcc|exec|m0)")
# Commas and spaces separate, except in brackets.
TOKEN = re.compile(r"(?:[^\s,\[(]|\[[^\]]*\]|\((?:[^()]|\([^()]*\))*\))+,?")
WRITES_NOTHING = re.compile(
    r"\w*_(store|write|prefetch)_?|s_(cmp|bitcmp|cbranch|setreg|setpc|set_pc|sendmsg$)|tensor_|v_cmpx"
)
WRITES_TWO = re.compile(r"v_\w+_co_|v_div_scale|v_mad_[iu]64|v_permlane\d+_swap|v_swap")
ACCUMULATES = re.compile(r"v_(pk_)?(fmac|mac)_|v_dot\w+c_|v_writelane|v_smfmac|v_permlane")


@dataclass(frozen=True, eq=False)
class Instruction:
    """`parse` makes one for each distinct line."""

    text: str
    opcode: str  # Without the suffix that only gives its length.
    operands: tuple[str, ...]
    modifiers: tuple[str, ...]
    results: int  # How many of the operands it writes.
    halves: tuple["Instruction", ...] = ()  # Of a VOPD pair.

    @property
    def sources(self) -> tuple[str, ...]:
        return self.operands[self.results :]

    @cached_property
    def written(self) -> set[str]:
        parts = self.halves or (self,)
        return {name for part in parts for operand in part.operands[: part.results] for name in registers(operand)}

    @cached_property
    def read(self) -> list[frozenset[str]]:
        """For each source in turn."""
        if self.halves:
            return [names for half in self.halves for names in half.read]
        return [*map(registers, self.sources), *map(registers, self.operands[: bool(ACCUMULATES.match(self.opcode))])]


@cache
def registers(operand: str) -> frozenset[str]:
    if found := REGISTER.search(operand):
        first = int(found[2] or found[3])
        return frozenset(f"{found[1]}{number}" for number in range(first, int(found[4] or first) + 1))
    return frozenset(SPECIAL_REGISTER.findall(operand))


@cache
def parse(text: str) -> Instruction:
    if " :: " in text:
        halves = tuple(map(parse, text.split(" :: ")))
        return Instruction(text, "v_dual", (), (), 0, halves)
    opcode, _, rest = text.partition(" ")
    opcode = re.sub(r"_e(32|64)", "", opcode)
    tokens = TOKEN.findall(rest)
    count = next((at + 1 for at, token in enumerate(tokens) if not token.endswith(",")), 0)
    if count == 1 and re.match(r"\w+:|sc\d$|nt$", tokens[0]):
        count = 0
    is_store = "lds" in tokens[count:] or "_lds" in opcode or bool(WRITES_NOTHING.match(opcode))
    if re.search("_atomic|^ds_(add|sub|and|or|min|max|pk|cmp|wrx)", opcode):
        is_store = not ("_rtn" in opcode or re.search(r" (glc|sc0)\b|RETURN", text))
    results = 0 if is_store else 2 if WRITES_TWO.match(opcode) else 1
    operands = tuple(token.removesuffix(",") for token in tokens[:count])
    return Instruction(text, opcode, operands, tuple(tokens[count:]), min(results, count))


@dataclass
class Function:
    name: str
    instructions: list[Instruction]
    directives: list[str]  # Of its kernel descriptor.


def functions(assembly: str) -> Iterator[Function]:
    current = None
    # On gfx1250 an operand has only the low bits of a register's number, and a comment has the whole.
    code = re.sub(r"\bv[\d[][\w:.\]]* /\*(.*?)\*/", r"\1", assembly.partition(".amdgpu_metadata")[0])
    for line in (line.partition(";")[0].rstrip() for line in code.splitlines()):
        if start := re.fullmatch(r"\s*\.type\s+(\S+),@function", line):
            if current:
                yield current
            current = Function(start[1], [], [])
        elif current and re.match(r"\s+[a-z]", line):
            current.instructions.append(parse(line.strip()))
        elif current and line.startswith("\t\t.amdhsa_"):
            current.directives.append(line.strip())
    if current:
        yield current
