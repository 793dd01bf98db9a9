"""What coexec-analyze says of finished code objects."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from compiling import Figures, read_figures

VERIFIER_FOUND_VIOLATION = 2


@dataclass(frozen=True)
class Code(Figures):
    path: Path


@dataclass(frozen=True)
class Analyser:
    program: Path

    def read(self, path: Path, lds: int) -> Code:
        report = subprocess.check_output([self.program, "--json", f"--lds={lds}", path])
        return Code(**vars(read_figures(report)), path=path)

    def verifies(self, code: Code) -> bool:
        verifier = subprocess.run([self.program, "--verify", code.path], stdout=subprocess.DEVNULL)
        if verifier.returncode != VERIFIER_FOUND_VIOLATION:
            verifier.check_returncode()
        return verifier.returncode == 0

    def objection(self, theirs: Code, ours: Code) -> str:
        """Why coexec-cc would keep their code, or nothing. Like the launcher, this is not told the dynamic LDS."""
        report = json.loads(subprocess.check_output([self.program, "--json", "--judge", theirs.path, ours.path]))
        return str(report["verdict"].get("objection", ""))
