"""Follows a probe from top to bottom, to find its accesses and what is still in flight at each."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from .assembly import Function, Instruction
from .forms import modifiers_of

# Whatever another wave or the host can observe, and whatever leaves the function.
ACCESS = re.compile(
    r"(buffer|global|flat|scratch|ds|tensor|cluster)_"
    r"|s_(barrier|sendmsg|s(et|wap)_?pc|endpgm|setreg|setprio|sleep|trap|dcache|icache|add_pc)"
)
WIDTH = re.compile(
    r"_(d16(_hi)?|[bui]\d+|dword\w*|[us]?byte|[us]?short|x2)(?=_|$)|_2addr(_stride64)?|(?<=read|rite)2(st64)?(?=_)"
)
# gfx11 and CDNA have these in place of the counters that gfx12 has.
OLDER_COUNTERS = {"vmcnt": "load", "vscnt": "store", "lgkmcnt": "ds"}
COUNTERS = ("load", "store", "ds", "km", "async", "tensor")
# Resources and the calling convention, which follow from the code.
LAYOUT_DIRECTIVE = re.compile(
    r"\.amdhsa_(next_free|accum|reserve|user_sgpr|system|uses_|enable_private|named|\w+_size )"
)


@dataclass(frozen=True)
class Access:
    name: str  # The opcode, without its width.
    modifiers: str
    in_flight: dict[str, tuple[str, ...]]  # By counter, the oldest first.

    def __str__(self) -> str:
        return f"{self.name} {self.modifiers}".strip()


@cache
def counters_of(instruction: Instruction, gpu: str) -> list[str]:
    opcode, is_gfx12 = instruction.opcode, gpu.startswith("gfx12")
    if opcode.startswith("tensor_"):
        return ["tensor"]
    if "_async_" in opcode:
        return ["async"]
    if opcode.startswith("ds_"):
        return ["ds"]
    if opcode.startswith(("s_load", "s_buffer_load")):
        return ["km" if is_gfx12 else "ds"]
    if not re.match(r"(buffer|global|flat|scratch|cluster)_(?!prefetch|gl\d_inv)", opcode):
        return []
    is_load = instruction.results or gpu.startswith("gfx9") or opcode == "global_inv"
    return ["load" if is_load else "store", *(["ds"] if opcode.startswith("flat_") else [])]


@cache
def counts_awaited(instruction: Instruction) -> dict[str, int] | None:
    """None unless it waits for the counters of accesses."""
    opcode = instruction.opcode
    if opcode == "s_waitcnt":
        named = re.findall(r"(\w+)\((\d+)\)", instruction.text)
        return {OLDER_COUNTERS[name]: int(count) for name, count in named if name in OLDER_COUNTERS}
    if opcode == "s_waitcnt_vscnt":
        return {"store": int(instruction.operands[-1], 0)}
    if found := re.fullmatch(r"s_wait_(load|store)cnt_dscnt", opcode):
        counts = int(instruction.operands[0], 0)
        return {found[1]: counts >> 8 & 63, "ds": counts & 63}
    if found := re.fullmatch(rf"s_wait_({'|'.join(COUNTERS)})cnt", opcode):
        return {found[1]: int(instruction.operands[0], 0)}
    return None


@cache
def name_of(opcode: str) -> str:
    return WIDTH.sub("", opcode).replace("_set_pc", "_setpc").replace("_swap_pc", "_swappc")


def accesses_of(function: Function, gpu: str) -> list[Access]:
    found = [Access(directive, "", {}) for directive in function.directives if not LAYOUT_DIRECTIVE.match(directive)]
    in_flight: dict[str, list[str]] = defaultdict(list)
    for instruction in function.instructions:
        for counter, count in (counts_awaited(instruction) or {}).items():
            del in_flight[counter][: max(0, len(in_flight[counter]) - count)]
        name = name_of(instruction.opcode)
        if ACCESS.match(name):
            modifiers = modifiers_of(instruction)
            if name.startswith(("s_setreg", "s_sendmsg")):
                modifiers = instruction.operands[0].replace("_WAVE", "")
            found.append(Access(name, modifiers, {counter: tuple(names) for counter, names in in_flight.items()}))
        for counter in counters_of(instruction, gpu):
            in_flight[counter].append(name)
    return found
