"""Reads accounts.toml, which says of each difference why it is harmless, what repairs it, or that their code stays."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import tomllib

ACCOUNTS = Path(__file__).with_name("accounts.toml")
VERDICTS = ("harmless", "repaired", "keep")


def matcher(patterns: list[str]) -> re.Pattern[str]:
    """`*` stands for any text within a word, and `{a|b}` for a choice."""
    special = {"*": r"[^ ]*", "{": "(?:", "|": "|", "}": ")"}
    return re.compile("|".join("".join(special.get(c) or re.escape(c) for c in pattern) for pattern in patterns))


@dataclass(frozen=True)
class Account:
    verdict: str
    why: str
    producers: list[str]
    gpus: list[str]
    differences: list[str]
    ours: tuple[int, ...] = (22, 23)
    repair: str = ""

    @cached_property
    def matchers(self) -> list[re.Pattern[str]]:
        return [matcher(patterns) for patterns in (self.producers, self.gpus, self.differences)]

    def covers(self, producer: str, gpu: str, major: int, difference: str) -> bool:
        subjects = zip(self.matchers, (producer, gpu, difference), strict=True)
        return major in self.ours and all(pattern.fullmatch(subject) for pattern, subject in subjects)


def read_accounts(path: Path = ACCOUNTS) -> list[Account]:
    """Raises ValueError for an entry that is incomplete, or that could cover a release which nobody has looked at."""
    try:
        entries = tomllib.loads(path.read_text()).get("account", [])
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path}: {error}") from error
    accounts = []
    for number, entry in enumerate(entries, 1):
        try:
            account = Account(**entry)
        except TypeError as error:
            raise ValueError(f"{path}: account {number}: {error}") from error
        if account.verdict not in VERDICTS or bool(account.repair) != (account.verdict == "repaired"):
            raise ValueError(f"{path}: account {number} must be harmless, keep, or repaired with the repair's name")
        if any("*" in producer for producer in account.producers):
            raise ValueError(f"{path}: account {number} must name each of its producers")
        accounts.append(account)
    return accounts
