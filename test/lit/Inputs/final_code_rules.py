"""Usage: final_code_rules.py RULE [ARGUMENT] < kernel.s

Prints "holds" or "broken". Each rule shows one fault in one kernel of unsafe/, without the product's verifier.
"""

import re
import sys


def lines_of(assembly):
    lines = (line.split(";")[0].strip() for line in assembly.splitlines())
    return [line for line in lines if line.endswith(":") or re.match(r"(s|v|ds|global|buffer|flat|scratch)_", line)]


def registers(text):
    found = re.findall(r"\b([va])(?:(\d+)\b|\[(\d+):(\d+)\])", text)
    return frozenset((file, n) for file, one, low, high in found for n in range(int(one or low), int(one or high) + 1))


def successors(code, at):
    name, _, target = code[at].partition(" ")
    taken = [code.index(target + ":")] if re.match(r"s_c?branch", name) else []
    falls = name not in ("s_branch", "s_endpgm") and at + 1 < len(code)
    return taken + [at + 1] * falls


def reads_in_flight(code):
    """Each instruction on each CDNA path, with the registers that LDS reads may not have filled yet."""
    work, seen = [(0, ())], set()
    while work:
        at, queue = state = work.pop()
        if state in seen:
            continue
        seen.add(state)
        line = code[at]
        yield line, frozenset().union(*queue)
        if wait := re.search(r"lgkmcnt\((\d+)\)", line):
            queue = queue[max(0, len(queue) - int(wait[1])) :]
        elif line.startswith("ds_"):
            queue = (*queue, registers(line.split(",")[0]) if "read" in line else frozenset())[-15:]
        work += [(following, queue) for following in successors(code, at)]


def reads_landed(code):
    return not any(
        pending & registers(line.partition(",")[2] if line.startswith("ds_read") else line)
        for line, pending in reads_in_flight(code)
    )


def drained_at_barrier(code):
    return not any(pending for line, pending in reads_in_flight(code) if line == "s_barrier")


def finished_before(code, access, later):
    """In layout order, no `later` instruction issues between an `access` and the wait that covers it."""
    pending = []
    for line in code:
        if wait := re.search(r"lgkmcnt\((\d+)\)|dscnt (0x\w+)", line):
            pending = pending[max(0, len(pending) - int(wait[1] or wait[2], 0)) :]
        elif re.match(later, line) and any(re.match(access, earlier) for earlier in pending):
            return False
        elif line.startswith(("ds_", "s_load")):
            pending.append(line)
    return any(re.match(later, line) for line in code)


def reads_before_arrival(code):
    arrival = next(at for at, line in enumerate(code) if "barrier_arrive" in line)
    block_end = next(at for at in range(arrival, len(code)) if re.match(r"s_c?branch|\.", code[at]))
    return not any(line.startswith("ds_load_b128") for line in code[arrival:block_end])


def result_distance(code, needed):
    """Every path has that many wait states from an MFMA to another function, or to vector work on its result."""
    for start, first in enumerate(code):
        work = [(at, 0) for at in successors(code, start)] if first.startswith("v_mfma") else []
        while work:
            at, states = work.pop()
            line = code[at]
            if states >= int(needed):
                continue
            touches = re.match(r"v_(?!mfma)", line) and registers(line) & registers(first.split(",")[0])
            if touches or line.startswith(("s_setpc", "s_swappc")):
                return False
            states += int(line.split()[1]) + 1 if line.startswith("s_nop") else not line.endswith(":")
            work += [(following, states) for following in successors(code, at)]
    return True


def store_data_kept(code):
    return not any(
        re.match(r"buffer_store_dwordx[34] ", store)
        and re.match(r"v_(?!mfma|cmp)", after)
        and registers(after.split(",")[0]) & registers(store.split(",")[0])
        for store, after in zip(code, code[1:], strict=False)
    )


def reuse_kept(code):
    products = [line for line in code if line.startswith("v_wmma")]
    return all(
        a.split(",")[1] == b.split(",")[1]
        for a, b in zip(products, products[1:], strict=False)
        if "matrix_a_reuse" in a
    )


def bank_switch_kept(code):
    return not any(
        re.match(r"s_setreg_imm32.*MODE", a) and b.startswith("s_set_vgpr_msb")
        for a, b in zip(code, code[1:], strict=False)
    )


def store_awaited(code):
    """No path leads from a global store to a barrier without a wait for stores."""
    work, seen = [at for at, line in enumerate(code) if line.startswith("global_store")], set()
    while work:
        at = work.pop()
        if code[at].startswith("s_barrier_signal"):
            return False
        if at not in seen and not code[at].startswith("s_wait_storecnt"):
            seen.add(at)
            work += successors(code, at)
    return True


def read_before_refill(code):
    """From the first read on, no more tiles have been refilled than have had both halves read."""
    reads = refills = 0
    for line in code:
        reads += line.startswith("ds_read")
        refills += reads > 0 and line.endswith(" lds")
        if 2 * refills > reads:
            return False
    return True


def invalidates(code, count):
    return sum(line.startswith("global_inv") for line in code) >= int(count)


def load_after_barrier(code):
    return any(line.startswith("global_load_dwordx4") for line in code[code.index("s_barrier") :])


def lanes_restored_first(code):
    """Where a jump for "no lanes" lands, no work for each lane comes before the lanes are restored."""
    for target in (line.split()[1] for line in code if line.startswith("s_cbranch_execz")):
        has_worked = False
        for line in code[code.index(target + ":") + 1 :]:
            if has_worked and re.match(r"s_or_b\d+ exec|s_(or|andn2|and_not1)_saveexec", line):
                return False
            if "exec" in line or line.endswith(":"):
                break
            has_worked |= bool(re.match(r"v_(?!readlane|writelane|nop)|scratch_", line))
    return True


def writes_before_reads(code):
    """After the write that clears the tile, each read of LDS directly follows a write, in layout order."""
    accesses = "".join(line[3] for line in code if line.startswith(("ds_write", "ds_read")))
    return bool(re.fullmatch("w(wr)+", accesses))


def no_scratch(code):
    return not any(line.startswith("scratch_") for line in code)


if __name__ == "__main__":
    rule, *arguments = sys.argv[1:]
    print("holds" if globals()[rule](lines_of(sys.stdin.read()), *arguments) else "broken")
