"""Compiles the body with both back ends for one GPU, and lists their differences."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from compiling import Toolchain

from .back_ends import EXPERT_FLAG, Generator, Ours, Theirs
from .body import Group, compile_group, groups_for, key_of
from .cache import Cache, digest
from .differences import Compiled, Differences, compare_code, compare_features
from .held_out import compile_held_out
from .summaries import Summary, summarise

# These bear only on the number of registers, the code object or graphics. GPUs that differ in nothing else get the
# same forms, waits and padding, so only the first of them is compiled for.
INERT_FEATURES = {
    "1536-physical-vgprs",
    "allocate1_5xvgprs",
    "msaa-load-dst-sel-bug",
    "point-sample-accel",
    "requires-cov6",
    "user-sgpr-init16-bug",
}
READERS = ("assembly", "forms", "guards", "summaries", "waits")


@dataclass
class Findings:
    differences: Differences = field(default_factory=dict)
    functions: int = 0
    refused: dict[str, str] = field(default_factory=dict)  # The topics that one side cannot compile, with why.
    missing: int = 0  # The functions of those topics.

    @property
    def is_wide(self) -> bool:
        """Two back ends that compile nothing have no differences."""
        return self.functions > 4 * self.missing


@cache
def source_of(*modules: str) -> str:
    return digest(*(Path(__file__).with_name(f"{name}.py").read_bytes() for name in modules))


@dataclass(frozen=True)
class Comparison:
    theirs: Theirs
    generator: Generator
    tools: Toolchain
    store: Cache
    parts: list[str]

    def gpus(self) -> list[str]:
        return [gpu for gpu in self.generator.features if self.theirs.flags.get(gpu)]

    def twin(self, gpu: str) -> str:
        sides = (self.theirs.features, self.generator.features)
        return next(g for g in self.gpus() if all(set(side[g]) ^ set(side[gpu]) <= INERT_FEATURES for side in sides))

    def summaries(self, side: Ours | Theirs, group: Group, gpu: str) -> tuple[dict[str, Summary], dict[str, str]]:
        def read() -> tuple[dict[str, Summary], dict[str, str]]:
            output = compile_group(side, group, gpu, self.store)
            return summarise(output.assembly, gpu, are_probes=group.has_probes), output.refused

        return self.store.get(digest(key_of(side, group, gpu), source_of(*READERS)), read)

    def ours(self, group: Group) -> Ours:
        """Where no producer's passes would change the IR, one compile serves for all of them."""
        producer = self.theirs.producer if group.is_prepared else f"clang version {self.generator.version}"
        return Ours(self.generator, producer, self.theirs.flags)

    def compile(self, groups: Iterable[Group], gpu: str, findings: Findings) -> list[Compiled]:
        body = []
        for group in groups:
            theirs, their_refusals = self.summaries(self.theirs, group, gpu)
            ours, our_refusals = self.summaries(self.ours(group), group, gpu)
            findings.refused |= {topic: f"theirs: {why}" for topic, why in their_refusals.items()}
            findings.refused |= {topic: f"ours: {why}" for topic, why in our_refusals.items()}
            for unit in group.units:
                for name in re.findall(r"^define .*?@(\w+)\(", unit.ir, re.M):
                    if name in theirs and name in ours:
                        label = name if group.has_probes else unit.topic
                        kind = group.has_probes, unit.is_ordered
                        body.append(Compiled(unit.topic, label, *kind, theirs[name], ours[name]))
                    else:
                        findings.missing += 1
        findings.functions += len(body)
        return body

    def groups(self, gpu: str) -> list[Group]:
        return list(groups_for(gpu, self.parts, self.tools, self.store, expert=EXPERT_FLAG in self.theirs.flags[gpu]))

    def run(self, gpu: str) -> Findings:
        def compare() -> Findings:
            findings = Findings()
            findings.differences = compare_code(self.compile(groups, twin, findings))
            return findings

        twin = self.twin(gpu)
        groups = self.groups(twin)
        keys = (key_of(side, group, twin) for group in groups for side in (self.theirs, self.ours(group)))
        topics = (unit.topic for group in groups for unit in group.units)
        findings = self.store.get(digest(source_of(*READERS, "comparison", "differences"), *keys, *topics), compare)
        findings.differences |= compare_features(self.theirs.features[gpu], self.generator.features[gpu])
        return findings

    def run_held_out(self, gpu: str) -> Findings:
        """What the production kernels show, and the body alone does not."""
        body = self.compile(self.groups(gpu), gpu, Findings())
        kernels = list(compile_held_out(self.theirs, self.generator, gpu, self.store))
        known, found = compare_code(body), compare_code(body + kernels)
        return Findings(
            {difference: where for difference, where in found.items() if difference not in known}, len(kernels)
        )
