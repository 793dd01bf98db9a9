"""Finds where two builds fuse other multiplications and additions, and so may round differently."""

import re
from collections import Counter, defaultdict
from pathlib import PurePath

FILE = re.compile(r'^\s*\.file\s+(\d+)\s.*?"([^"]*)"\s*(?:md5 .*)?$', re.M)
LOCATION = re.compile(r"\s*\.loc\s+(\d+)\s+(\d+)")
ARITHMETIC = re.compile(r"\bv_(?:dual_)?(?P<packed>pk_)?(?:(?P<fused>fma\w*|mad_mix\w*)|add|sub|subrev)_b?f(16|32|64)")
NO_LINE = "code with no source line"


def count_additions(assembly: str) -> dict[str, Counter[str]]:
    """For each source line, how many are "fused" and how many "plain"."""
    files = {number: PurePath(path).name for number, path in FILE.findall(assembly)}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    place = NO_LINE
    for line in assembly.splitlines():
        if at := LOCATION.match(line):
            place = f"{files[at[1]]}:{at[2]}" if at[1] in files and at[2] != "0" else NO_LINE
        for found in ARITHMETIC.finditer(line):
            counts[place]["fused" if found["fused"] else "plain"] += 2 if found["packed"] else 1
    return counts


def compare_fusion(ours: str, stock: str) -> dict[str, list[str]]:
    """The source lines where ours fuses "more", and those where it fuses "fewer".

    Pipelining and unrolling copy instructions, so a count that rises shows nothing unless the other one falls.
    """
    mine, theirs = count_additions(ours), count_additions(stock)

    def where(rises: str, falls: str) -> list[str]:
        shared = [(place, mine[place], theirs[place]) for place in theirs if place in mine]
        return [place for place, new, old in shared if new[rises] > old[rises] and new[falls] < old[falls]]

    return {"more": where("fused", "plain"), "fewer": where("plain", "fused")}
