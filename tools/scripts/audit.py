"""Compares other compilers' back ends with ours, and fails if a difference has no account. See docs/audit.md."""

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from auditing import held_out
from auditing.accounts import Account, read_accounts
from auditing.back_ends import PRODUCERS, SCOUTS, Generator, Theirs, Unavailable
from auditing.body import PARTS
from auditing.cache import Cache
from auditing.comparison import Comparison, Findings
from compiling import Toolchain, argument_parser

RECORD = Path(__file__).with_name("auditing") / "record.json"


@dataclass
class Verdict:
    unaccounted: dict[str, str] = field(default_factory=dict)
    reasons_to_keep: set[str] = field(default_factory=set)


def judge(findings: Findings, accounts: list[Account], producer: str, gpu: str, major: int) -> Verdict:
    verdict = Verdict()
    for difference, where in sorted(findings.differences.items()):
        covering = [account for account in accounts if account.covers(producer, gpu, major, difference)]
        if not covering:
            verdict.unaccounted[difference] = where
        verdict.reasons_to_keep |= {account.why for account in covering if account.verdict == "keep"}
    # Where their code stays, no other difference can do harm.
    return Verdict({}, verdict.reasons_to_keep) if verdict.reasons_to_keep else verdict


def audit(comparison: Comparison, accounts: list[Account], arguments: argparse.Namespace) -> tuple[list[str], bool]:
    """Returns the GPUs that pass, and whether every difference has an account."""
    name, version = comparison.theirs.name, comparison.generator.version
    passed, is_complete = [], True
    gpus = [gpu for gpu in comparison.gpus() if gpu in held_out.GPUS or not arguments.held_out]
    for gpu in filter(re.compile(arguments.gpu).fullmatch, gpus):
        findings = comparison.run_held_out(gpu) if arguments.held_out else comparison.run(gpu)
        verdict = judge(findings, accounts, name, gpu, int(version.partition(".")[0]))
        outcome = "kept" if verdict.reasons_to_keep else "passed"
        if verdict.unaccounted or not (findings.is_wide or verdict.reasons_to_keep):
            outcome = "FAILED"
        compared = f"{findings.functions} functions compared and {findings.missing} not"
        print(f"{name} against {version} on {gpu}: {outcome} ({compared}, {len(findings.differences)} differences)")
        for difference, where in (findings.differences if arguments.verbose else verdict.unaccounted).items():
            mark = "no account for" if difference in verdict.unaccounted else "accounted for"
            print(f"  {mark} {difference}" + (f"    [{where}]" if where else ""))
        for reason in sorted(verdict.reasons_to_keep):
            print(f"  their code stays: {reason}")
        for topic, why in findings.refused.items() if arguments.verbose else ():
            print(f"  not compared: {topic} ({' '.join(why.split())})")
        sys.stdout.flush()
        passed += [gpu] if outcome == "passed" else []
        is_complete &= outcome != "FAILED"
    return passed, is_complete


def record(theirs: Theirs, version: str, gpus: list[str]) -> None:
    entries = json.loads(RECORD.read_text())
    entries.setdefault(version, {})[theirs.name] = {"revision": theirs.revision, "gpus": " ".join(sorted(gpus))}
    RECORD.write_text(json.dumps(entries, indent=1, sort_keys=True) + "\n")


def parse_arguments() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    names = ", ".join([*PRODUCERS, *SCOUTS])
    parser.add_argument(
        "producers", nargs="*", metavar="NAME", help=f"or its start: {names}; by default all but the last"
    )
    parser.add_argument("--gpu", metavar="REGEX", default=".*", help="the default is all that have a model")
    parser.add_argument("--part", choices=PARTS, action="append", help="of the IR; may be repeated")
    parser.add_argument(
        "--generator",
        type=Path,
        action="append",
        metavar="FILE",
        help="a coexec-llc; the default is each that is built",
    )
    parser.add_argument("--skip-repairs", metavar="NAMES", default="", help="leave these repairs out of our code")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "coexec/audit"
    parser.add_argument("--cache", type=Path, default=cache, metavar="FOLDER", help=f"the default is {cache}")
    parser.add_argument("--verbose", action="store_true", help="list every difference, and what was not compared")
    parser.add_argument("--record", action="store_true", help="write the GPUs that pass to record.json")
    parser.add_argument("--held-out", action="store_true", help="look for what production kernels add, under a Triton")
    arguments = parser.parse_args()
    if arguments.record and (arguments.held_out or arguments.part or arguments.skip_repairs or arguments.gpu != ".*"):
        parser.error("--record takes a whole audit")
    try:
        re.compile(arguments.gpu)
    except re.error as error:
        parser.error(f"--gpu is not a regular expression: {error}")
    chosen = [[name for name in PRODUCERS | SCOUTS if name.startswith(start)] for start in arguments.producers]
    if not all(chosen):
        parser.error(f"the producers are {names}")
    arguments.producers = list(dict.fromkeys(name for found in chosen for name in found)) or list(PRODUCERS)
    if arguments.held_out and not all(name.startswith("Triton") for name in arguments.producers):
        parser.error("--held-out takes a release of Triton")
    return arguments


def can_read(generator: Generator, theirs: Theirs) -> bool:
    """coexec-llc takes no IR from a Clang that is newer than itself."""
    command = [str(generator.program), f"-producer={theirs.producer}", "-allow-unaudited", "-mcpu=gfx942"]
    return subprocess.run(command, input=b";", capture_output=True, check=False).returncode == 0


def main() -> None:
    arguments = parse_arguments()
    tools, store = Toolchain(arguments.llvm, arguments.build), Cache(arguments.cache.absolute())
    built = [path for folder in ("portable/bin", "bin") if (path := tools.build / folder / "coexec-llc").exists()]
    settings = [f"-coexec-skip-repairs={arguments.skip_repairs}"] if arguments.skip_repairs else []
    generators = [Generator(path.absolute(), settings) for path in arguments.generator or built]
    if not generators:
        sys.exit(f"{tools.build} has no coexec-llc")
    try:
        accounts = read_accounts()
    except ValueError as error:
        sys.exit(str(error))
    skipped = set(arguments.skip_repairs.split(",")) - {""}
    accounts = [account for account in accounts if account.repair not in skipped]
    failed = []
    for name in arguments.producers:
        try:
            theirs = Theirs(name, (PRODUCERS | SCOUTS)[name](tools, store.folder), store)
        except (Unavailable, subprocess.CalledProcessError) as reason:
            print(f"{name} was not audited: {reason}")
            failed.append(name)
            continue
        for generator in (generator for generator in generators if can_read(generator, theirs)):
            comparison = Comparison(theirs, generator, tools, store, arguments.part or list(PARTS))
            gpus, is_complete = audit(comparison, accounts, arguments)
            failed += [] if is_complete else [name]
            if arguments.record and name in PRODUCERS:
                record(theirs, generator.version, gpus)
        theirs.stop()
    if failed:
        sys.exit(f"the audit failed for {', '.join(dict.fromkeys(failed))}")


if __name__ == "__main__":
    main()
