"""What the user has asked for, and the key that stands for it in caches."""

import hashlib
import os
import re
from pathlib import Path

from .toolchain import PathLike, ToolError, find_prefix, llvm_version, run

Setting = PathLike | int | bool

FILE_SETTINGS = ("model", "tuned")
LAUNCH_SETTINGS = ("block_size", "dynamic_lds")


def spell(name: str, value: Setting) -> str:
    if name in FILE_SETTINGS:
        return os.path.abspath(str(value))  # The process may change directory before it compiles.
    return str(value).lower() if isinstance(value, bool) else str(value)


class Request:
    """It takes `enable`'s arguments, and raises ToolError unless coexec-llc works with them."""

    def __init__(
        self,
        *,
        measure: bool = False,
        only: str = "",
        prefix: PathLike | None = None,
        llc: PathLike | None = None,
        allow_newer: bool = False,
        verbose: bool = False,
        winner_only: bool = False,
        **settings: Setting,
    ) -> None:
        try:
            self.only = re.compile(only)
        except re.error as error:
            raise ToolError(f"only='{only}' is not a regular expression: {error}") from error
        for name in settings.keys() & LAUNCH_SETTINGS:
            raise ToolError(f"{name} cannot be set: Triton gives it for each kernel")
        self.measure, self.allow_newer, self.verbose, self.winner_only = measure, allow_newer, verbose, winner_only
        self.generator = find_prefix(prefix) / "bin/coexec-llc"
        self.helper = self.generator.with_name("coexec-measure")
        programs = [self.generator, self.helper] if measure else [self.generator]
        for program in programs:
            if not program.is_file():
                raise ToolError(f"{program} is missing; set COEXEC_PREFIX to where CoExec is installed or built")
        version = llvm_version(self.generator)
        if (llc := llc or os.environ.get("COEXEC_LLC")) and (wanted := llvm_version(llc)) != version:
            raise ToolError(f"the LLVM of {llc} is {wanted}, but CoExec was built with {version}")

        spelt = {name: spell(name, value) for name, value in sorted(settings.items())}
        switches = {"measure": measure, "allow_newer": allow_newer, "verbose": verbose, "winner_only": winner_only}
        self.options = {"only": only, "prefix": self.generator.parents[1], **switches, **spelt}
        flags = [f"-coexec-{name.replace('_', '-')}={value}" for name, value in spelt.items()]
        self.command: list[PathLike] = [self.generator, "-amdgpu-sched-strategy=coexec", *flags]
        run([*self.command, "-mcpu=gfx942", "-filetype=null", Path(__file__).with_name("probe.ll")])

        self.files = [*programs, *sorted(Path(__file__).parent.rglob("*.py"))]
        self.files += [Path(spelt[name]) for name in FILE_SETTINGS if name in spelt]
        self.first_stamps = self.stamps()
        # A shared libLLVM can change under an identical coexec-llc.
        digest = hashlib.sha256(repr([version, flags, allow_newer, only, measure]).encode())
        for path in self.files:
            digest.update(path.read_bytes())
        self.key = f"coexec{digest.hexdigest()}"

    def stamps(self) -> list[tuple[int, int, int]]:
        return [(status.st_ino, status.st_size, status.st_ctime_ns) for status in map(Path.stat, self.files)]

    def is_current(self) -> bool:
        """Whether the key still stands for the files, which may be edited or upgraded under a running program."""
        try:
            return self.stamps() == self.first_stamps
        except OSError:
            return False
