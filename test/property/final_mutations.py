"""Changes to final assembly that are unsafe by construction.

Each finder yields (rule, edits). It looks only at straight-line code, where the reason is plain to see, so that it
needs none of the verifier's reasoning. An edit maps a line's index to the text that replaces it.
"""

import re
from dataclasses import dataclass

REGISTER = re.compile(r"\b([vas])(?:(\d+)\b|\[(\d+):(\d+)\])")
BANKED = re.compile(r"\bv(?:\d+|\[\d+:\d+\])(?:\.[lh])? /\*(.*?)\*/")
LOAD = re.compile(r"(ds_(read|load)|(buffer|global|scratch)_load)(?!.*(lds|d16))")
LDS_WAIT = re.compile(r"(?<=lgkmcnt\()\d+|(?<=s_wait_dscnt )0x\w+")
LOAD_WAIT = re.compile(r"(?<=vmcnt\()\d+|(?<=s_wait_loadcnt )0x\w+")


def registers(text):
    found = REGISTER.findall(text)
    return {(file, n) for file, one, low, high in found for n in range(int(one or low), int(one or high) + 1)}


@dataclass
class Line:
    index: int
    text: str
    name: str
    writes: set
    reads: set

    @property
    def is_matrix(self):
        return self.name.startswith(("v_mfma", "v_wmma"))

    @property
    def is_plain_vector(self):
        return self.name.startswith("v_") and not self.is_matrix and self.name != "v_nop"

    @property
    def is_access(self):
        return self.name.startswith(("ds_", "buffer_", "global_", "scratch_", "flat_", "tensor_"))

    def uses(self, wanted):
        return bool(self.reads & wanted)


def parse(index, text):
    writes, reads = set(), set()
    for half in BANKED.sub(r"\1", text).split("::"):
        name, _, operands = half.strip().partition(" ")
        first, _, rest = operands.partition(",")
        # A load of half a register keeps the other half without reading it.
        has_result = name.startswith("v_") or LOAD.match(text) or re.search("(load|read).*d16", name)
        writes |= registers(first) if has_result else set()
        reads |= registers(rest if has_result else operands)
    return Line(index, text, text.split()[0], writes, reads)


def blocks(lines):
    """The runs of instructions between labels and branches."""
    block = []
    for index, line in enumerate(lines):
        text = line.split(";")[0].strip()
        if text.endswith(":") or re.match(r"s_(c?branch|swappc|swap_pc|endpgm)", text):
            yield block
            block = []
        elif re.match(r"(s|v|ds|buffer|global|scratch|flat|tensor)_", text):
            block.append(parse(index, text))


def loosened_waits(block):
    """A wait for N allows N + 1, though the next instruction reads the load that it was the only one to cover."""
    for is_lds, pattern in ((True, LDS_WAIT), (False, LOAD_WAIT)):
        queue = []
        for line, following in zip(block, block[1:], strict=False):
            if count := pattern.search(line.text):
                allowed = int(count[0], 0)
                if allowed < min(len(queue), 14) and following.uses(queue[-allowed - 1].writes):
                    yield "wait", {line.index: pattern.sub(str(allowed + 1), line.text)}
                queue = queue[max(0, len(queue) - allowed) :]
            elif LOAD.match(line.text) and line.name.startswith("ds_") == is_lds:
                queue.append(line)
            elif line.name.startswith("s_wait") or (line.is_access and line.name.startswith("ds_") == is_lds):
                queue = [] if "cnt" in line.name and "_dscnt" in line.name or line.is_access else queue


def first_reader(block, position):
    """The next instruction that reads a result, if no bank switch or overwrite comes first."""
    result = block[position].writes
    for later in block[position + 1 :]:
        if later.uses(result):
            return later
        if later.name == "s_set_vgpr_msb" or later.writes & result:
            break
    return None


def moved_after(producer, consumer):
    return {producer.index: f"{producer.text}\n{consumer.text}", consumer.index: ""}


def hoisted_readers(block, gpu):
    """An instruction moves up to just after the load or the product whose result it reads."""
    for position, line in enumerate(block):
        reader = first_reader(block, position) if LOAD.match(line.text) or line.is_matrix else None
        if reader and not line.is_matrix:
            yield "wait", moved_after(line, reader)
        elif reader and reader.is_plain_vector and gpu not in ("gfx1100", "gfx1201"):
            yield "matrix_hazard", moved_after(line, reader)


def removed_padding(block):
    """All the padding goes from between a product and a vector instruction that reads it, with little else there."""
    for position, line in enumerate(block):
        reader = first_reader(block, position) if line.is_matrix else None
        if not reader or not reader.is_plain_vector:
            continue
        between = block[position + 1 : block.index(reader)]
        pads = [other for other in between if other.name in ("s_nop", "v_nop")]
        others = [other for other in between if other not in pads]
        if pads and len(others) <= 2 and not any(other.name.startswith("v_") for other in others):
            yield "matrix_hazard", {pad.index: "" for pad in pads}


def removed_short_padding(block, gpu):
    """The pad goes from between a transcendental and its reader, or a vector result and the product that reads it."""
    for first, pad, second in zip(block, block[1:], block[2:], strict=False):
        if pad.name not in ("s_nop", "v_nop") or not second.uses({r for r in first.writes if r[0] != "s"}):
            continue
        after_trans = first.name.startswith(("v_exp", "v_rcp")) and not second.name.startswith(("v_exp", "v_rcp"))
        before_product = gpu.startswith("gfx9") and first.is_plain_vector and second.is_matrix
        if (after_trans and second.is_plain_vector and gpu in ("gfx942", "gfx950", "gfx1250")) or before_product:
            yield "hazard", {pad.index: ""}


def removed_interlocks(block):
    """The only s_wait_alu or s_wait_xcnt goes from between two neighbours that share a VGPR."""
    for first, wait, second in zip(block, block[1:], block[2:], strict=False):
        vgprs = {r for r in first.writes if r[0] == "v"}
        overwrites = first.is_access and second.is_plain_vector and second.writes & first.reads
        if ("va_vdst" in wait.text and first.name.startswith("v_") and second.is_access and second.uses(vgprs)) or (
            overwrites and ("vm_vsrc" in wait.text or wait.name == "s_wait_xcnt") and "async" not in first.name
        ):
            yield "wait", {wait.index: ""}


def dropped_bank_switches(block):
    for line in block:
        if line.name == "s_set_vgpr_msb":
            yield "bank", {line.index: f"s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 23, 1), 0\n{line.text}"}


def false_reuse(block):
    products = [line for line in block if line.name.startswith("v_wmma_f32_16x16x32")]
    for first, second in zip(products, products[1:], strict=False):
        if first.text.split(",")[1] != second.text.split(",")[1]:
            yield "reuse", {first.index: first.text + " matrix_a_reuse"}


def mutations(assembly, gpu):
    """Maps the name of each kind to its (rule, edits)."""
    all_blocks = list(blocks(assembly.split("\n")))
    finders = {
        "wait loosened": loosened_waits,
        "reader hoisted": lambda block: hoisted_readers(block, gpu),
        "padding removed": removed_padding,
        "short padding removed": lambda block: removed_short_padding(block, gpu),
        "interlock removed": removed_interlocks,
        "bank switch dropped": dropped_bank_switches,
        "false reuse": false_reuse,
    }
    return {kind: [found for block in all_blocks for found in find(block)] for kind, find in finders.items()}


def mutate(assembly, edits):
    return "\n".join(edits.get(index, line) for index, line in enumerate(assembly.split("\n")))
