"""What the user has asked for, and the key that stands for it in caches."""

import hashlib
import re
from dataclasses import dataclass

from .toolchain import PathLike, Setting, Toolchain, ToolError


@dataclass(frozen=True)
class Request:
    tools: Toolchain
    only: re.Pattern[str]
    allow_newer: bool
    verbose: bool
    winner_only: bool
    stamps: object  # Of the files, when the key was made.
    key: str

    @classmethod
    def make(
        cls,
        *,
        only: str = "",
        prefix: PathLike | None = None,
        llc: PathLike | None = None,
        allow_newer: bool = False,
        verbose: bool = False,
        winner_only: bool = False,
        **settings: Setting,
    ) -> "Request":
        try:
            pattern = re.compile(only)
        except re.error as error:
            raise ToolError(f"only='{only}' is not a regular expression: {error}") from error
        tools = Toolchain.find(prefix, llc, settings)
        stamps = tools.stamps()
        key = "coexec" + hashlib.sha256(f"{tools.fingerprint()}{allow_newer}{only}".encode()).hexdigest()
        return cls(tools, pattern, allow_newer, verbose, winner_only, stamps, key)

    def is_current(self) -> bool:
        """Whether the key still stands for the files, which may be edited or upgraded under a running program."""
        try:
            return self.tools.stamps() == self.stamps
        except OSError:
            return False

    def as_options(self) -> dict[str, object]:
        own = {"only": self.only.pattern, "prefix": self.tools.prefix, "llc": self.tools.plugin and self.tools.llc}
        switches = {"allow_newer": self.allow_newer, "verbose": self.verbose, "winner_only": self.winner_only}
        return {**own, **switches, **self.tools.settings}
