"""Reduces each function's assembly to what is compared."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from .assembly import functions
from .forms import forms_of
from .guards import Neighbours, Strengths, gaps_of
from .waits import Access, accesses_of


@dataclass
class Summary:
    """Of one function."""

    forms: dict[str, str] = field(default_factory=dict)  # Each with an instruction that has it.
    accesses: list[Access] = field(default_factory=list)
    gaps: dict[Neighbours, Strengths] = field(default_factory=dict)
    guards: Counter[str] = field(default_factory=Counter)


def summarise(assembly: Iterable[str], gpu: str, *, are_probes: bool) -> dict[str, Summary]:
    found = {}
    for function in (function for text in assembly for function in functions(text)):
        forms = {form: one.text for one in dict.fromkeys(function.instructions) for form in forms_of(one)}
        found[function.name] = Summary(forms, accesses_of(function, gpu) if are_probes else [], *gaps_of(function))
    return found
