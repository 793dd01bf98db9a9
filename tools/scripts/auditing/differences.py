"""Compares what two back ends made of the same IR.

Each rule looks for a way in which theirs may be the safer. A difference is one line of text, which an account names.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from .guards import Neighbours, Strengths, describe, weaker
from .summaries import Summary
from .waits import Access

CACHE_OPERATION = re.compile(r"_inv|_wb|_prefetch")

Differences = dict[str, str]  # Each with where it was first seen.


@dataclass(frozen=True)
class Compiled:
    topic: str
    name: str
    is_probe: bool
    is_ordered: bool
    theirs: Summary
    ours: Summary


def compare_features(theirs: list[str], ours: list[str]) -> Differences:
    """A back end adds the default wave size as it starts, so its table need not have it."""
    found = {f"feature: only they have {name}": "" for name in theirs if name not in ours}
    return found | {f"feature: only we have {n}": "" for n in ours if n not in theirs and n != "wavefrontsize32"}


def compare_forms(body: list[Compiled]) -> Differences:
    """A form that they never use may be faulty, and an opcode that we never use may be their workaround."""
    theirs = {form: f"{one.name}: {text}" for one in reversed(body) for form, text in one.theirs.forms.items()}
    ours = {form: f"{one.name}: {text}" for one in reversed(body) for form, text in one.ours.forms.items()}
    found = {
        f"form: only they use {form}": where for form, where in theirs.items() if " " not in form and form not in ours
    }
    for form, where in ours.items():
        opcode = form.partition(" ")[0]
        if form not in theirs and (form == opcode or opcode in theirs or opcode not in ours):
            found[f"form: only we use {form}"] = where
    return found


def compare_accesses(one: Compiled) -> Iterator[str]:
    theirs, ours = (Counter(map(str, side.accesses)) for side in (one.theirs, one.ours))
    for access, count in theirs.items():
        # Loads and stores are merged and split in many ways, but nothing stands in for a cache's operations.
        if access not in ours or (ours[access] < count and CACHE_OPERATION.search(access)):
            yield f"access: they have {'more' if access in ours else 'a'} {access}, in {one.topic}"
    for access in ours:
        if access not in theirs and not CACHE_OPERATION.search(access):
            yield f"access: we have a {access}, in {one.topic}"


def numbered(accesses: list[Access]) -> dict[tuple[tuple[tuple[str, int], ...], str], Access]:
    """Two accesses correspond if the same ones have been issued before each, apart from the caches' operations."""
    before: Counter[str] = Counter()
    found = {}
    for access in accesses:
        found[tuple(sorted(before.items())), access.name] = access
        if not CACHE_OPERATION.search(access.name) and not access.name.startswith(("s_set", ".amdhsa")):
            before[access.name] += 1
    return found


def compare_waits(one: Compiled) -> Iterator[str]:
    theirs = numbered(one.theirs.accesses)
    reported = set()
    for place, access in numbered(one.ours.accesses).items():
        if place not in theirs or access.name.startswith("s_setreg"):
            continue
        for counter, names in access.in_flight.items():
            # Once two streams have parted, every later access would repeat the difference.
            if len(names) <= len(theirs[place].in_flight.get(counter, ())):
                reported.discard(counter)
            elif counter not in reported:
                reported.add(counter)
                yield f"wait: we have more {counter} accesses in flight at {access.name}, in {one.topic}"


def compare_guards(body: list[Compiled]) -> Differences:
    """A guard may be for an earlier instruction, so it counts only if they always put it there and we never do."""
    needed: dict[Neighbours, Strengths] = {}
    sightings: Counter[Neighbours] = Counter()
    for one in body:
        sightings.update(one.theirs.gaps.keys())
        for pair, gap in one.theirs.gaps.items():
            needed[pair] = weaker(needed.get(pair, gap), gap)
    for pair, gap in (item for one in body for item in one.ours.gaps.items() if needed.get(item[0])):
        needed[pair] = {name: least for name, least in needed[pair].items() if gap.get(name, 0) < least}

    def is_evidence(one: Compiled, pair: Neighbours, guard: str) -> bool:
        if not one.is_probe:  # In a whole kernel, so much is under way that one sighting shows nothing.
            return bool(pair.dependence) and sightings[pair] > 1
        return bool(pair.dependence) or one.ours.guards[guard] < one.theirs.guards[guard]

    found: Differences = {}
    for one in body:
        for pair in (pair for pair in one.theirs.gaps if needed[pair] and pair in one.ours.gaps):
            second = f"{pair.second} that {pair.dependence}" if pair.dependence else pair.second
            for guard, strength in needed[pair].items():
                if is_evidence(one, pair, guard):
                    theirs, ours = describe(guard, strength), describe(guard, one.ours.gaps[pair].get(guard, 0))
                    found.setdefault(
                        f"guard: they have {theirs} and we {ours}, from {pair.first} to {second}", one.name
                    )
    return found


def compare_code(body: list[Compiled]) -> Differences:
    found = compare_forms(body) | compare_guards(body)
    for one in body:
        for difference in (*compare_accesses(one), *(compare_waits(one) if one.is_ordered else ())):
            found.setdefault(difference, one.name)
    return found
