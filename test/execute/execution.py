"""Runs builds of a kernel in the interpreter, and says whether they agree."""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import asdict, dataclass
from enum import Enum

from toolchain import BUILD, LLVM, LLVM_MAJOR, PLUGIN, UNGUARDED, llc

REPAIRED = [PLUGIN[0], "-coexec-repair"]
# It changes every kernel, gain or not.
EAGER = [*UNGUARDED, "-coexec-effort=fast", "-test-allow-unproven"]


@dataclass(frozen=True)
class Launch:
    """One workgroup. Each pointer gets a buffer of its own, which starts with a hash of each word's address."""

    values: tuple = ()  # The bits of the parameters that are not pointers.
    seed: int = 0  # It picks the order of the waves.
    threads: int = 0  # Or else the most that the kernel allows.
    group: tuple = (0, 0)
    lds: int = 0  # Dynamic.
    buffer_bytes: int = 1 << 22
    indices: tuple = ()  # The parameters whose buffers start with numbers under 16.
    tables: tuple = ()  # The parameters whose buffers start with 16 pointers further into themselves.
    undefined: tuple = ()  # The parameters whose buffers may be given any values.
    limit: int = 2_000_000  # Of instructions.
    shown: int = 0  # How many words of the first parameter's buffer to report.
    list_accesses: bool = False  # On standard error, to find where two builds part.


@dataclass(frozen=True)
class Run:
    trap: str  # Why it stopped early.
    unlanded: str  # The first use of a register before its load landed. It went on as if that had.
    races: list  # The addresses in LDS at which an access met a conflicting one that was still in flight.
    read_addresses: int  # These four are digests, of LDS and the buffers.
    stored_addresses: int
    stored_values: int
    contents: int
    instructions: int
    words: list


class Verdict(Enum):
    SAME = "the same results"
    DIFFERENT = "different results"
    TRAPS = "the second traps"
    CANNOT_RUN = "one cannot be executed, or the first traps at every launch"


class CannotExecute(Exception):
    """The code does not assemble, or has something that the interpreter does not know."""


def compile_stock(gpu, flags, source):
    """Stock's order gets our repairs where docs/errata.md says that its results are wrong."""
    misplaces_bank_switches = LLVM_MAJOR == 22 and gpu == "gfx1250"
    misses_waits_for_copies = LLVM_MAJOR == 23 and "-global-isel" in flags and ".load.lds(" in source
    may_lose_skips = "; A product under EXEC" in source
    is_wrong = misplaces_bank_switches or misses_waits_for_copies or may_lose_skips
    return llc(gpu, [*flags, *(REPAIRED if is_wrong else [])], source)


def output_of(command, given, shows_errors=False):
    result = subprocess.run(
        command, input=given, stdout=subprocess.PIPE, stderr=None if shows_errors else subprocess.PIPE
    )
    if result.returncode != 0:
        raise CannotExecute((result.stderr or b"").decode()[:1000] or f"{command[0]} ended with {result.returncode}")
    return result.stdout


def assemble(text):
    gpu, settings = re.search(r'\.amdgcn_target "[^"]*?(gfx[\w-]*\w)([^"]*)"', text).groups()
    features = [sign + name for name, sign in re.findall(r":(\w+)([+-])", settings)]
    if not gpu.startswith("gfx9"):
        # No directive says whether the text names halves of registers.
        features.append("+real-true16" if re.search(r"\bv\d+\.[lh]\b", text) else "-real-true16")
    command = [LLVM / "llvm-mc", "-triple=amdgcn-amd-amdhsa", f"-mcpu={gpu}", f"-mattr={','.join(features)}"]
    return output_of([*command, "-filetype=obj"], text.encode())


def execute(build, launches, kernel=""):
    """Takes assembly as text, or a code object as bytes. Returns a Run for each launch."""
    program = os.environ.get("COEXEC_EXECUTE", BUILD / "bin/coexec-execute")
    with tempfile.NamedTemporaryFile(suffix=".o") as file:
        file.write(assemble(build) if isinstance(build, str) else build)
        file.flush()
        given = json.dumps([asdict(launch) for launch in launches]).encode()
        reports = output_of([program, file.name, kernel], given, any(launch.list_accesses for launch in launches))
    return [Run(**report) for report in json.loads(reports)]


def compare_runs(first, second, keeps_waits):
    if second.trap or second.unlanded:
        return Verdict.TRAPS, second.trap or second.unlanded
    for name in ("stored_addresses", "stored_values", "contents", "read_addresses"):
        if getattr(first, name) != getattr(second, name):
            return Verdict.DIFFERENT, f"the {name.replace('_', ' ')} differ"
    if keeps_waits and (races := set(second.races) - set(first.races)):
        return Verdict.TRAPS, f"only it accesses LDS at {min(races):#x} while a conflicting access is in flight"
    return Verdict.SAME, ""


class Reference:
    """What one build does, to compare others with. Its loads count as landing at once, as its source meant."""

    def __init__(self, build, launches, kernel=""):
        self.kernel = kernel
        runs = list(zip(launches, execute(build, launches, kernel), strict=True))
        self.runs = [(launch, run) for launch, run in runs if not run.trap]
        self.traps = [f"{run.trap}, with {launch.values}" for launch, run in runs if run.trap]

    def compare(self, build, keeps_waits=True):
        """Returns the Verdict and its reason. A launch at which the reference traps is left out.

        Without the guard nothing keeps the waits that stock's code has by chance, so such a build may have more races.
        """
        if not self.runs:
            return Verdict.CANNOT_RUN, self.traps[0]
        try:
            others = execute(build, [launch for launch, _ in self.runs], self.kernel)
        except CannotExecute as error:
            return Verdict.CANNOT_RUN, str(error)
        for (launch, first), second in zip(self.runs, others, strict=True):
            verdict, reason = compare_runs(first, second, keeps_waits)
            if verdict != Verdict.SAME:
                return verdict, f"{reason}, with {launch.values} and seed {launch.seed}"
        return Verdict.SAME, ""

    def objection(self, build, keeps_waits=True):
        """Returns None only if both run to the end at every launch, store something, and agree."""
        if self.traps:
            return f"the first traps: {self.traps[0]}"
        if not any(run.stored_addresses for _, run in self.runs):
            return "the first stores nothing"
        verdict, reason = self.compare(build, keeps_waits)
        return None if verdict == Verdict.SAME else f"{verdict.value}: {reason}"
