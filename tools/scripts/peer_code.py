"""What coexec-analyze says of finished code objects."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

VERIFIER_FOUND_VIOLATION = 2


@dataclass(frozen=True)
class Code:
    path: Path
    efficiency: float  # Modelled, over the outermost matrix loops. It is 0 if there are none.
    scratch: int
    waves: int


@dataclass(frozen=True)
class Analyser:
    program: Path

    def read(self, path: Path, lds: int) -> Code:
        report = json.loads(subprocess.check_output([self.program, "--json", f"--lds={lds}", path]))
        kernel = report["kernels"][-1]  # Its callees come first.
        loops = [loop for loop in kernel["loops"] + kernel["nests"] if loop["outermost"] and loop["matrix_cycles"]]
        cycles = sum(loop["cycles"] for loop in loops)
        efficiency = sum(loop["matrix_cycles"] for loop in loops) / cycles if cycles else 0.0
        return Code(path, efficiency, kernel["scratch_bytes"], kernel["waves"])

    def verifies(self, code: Code) -> bool:
        verifier = subprocess.run([self.program, "--verify", code.path], stdout=subprocess.DEVNULL)
        if verifier.returncode != VERIFIER_FOUND_VIOLATION:
            verifier.check_returncode()
        return verifier.returncode == 0

    def objection(self, theirs: Code, ours: Code) -> str:
        """Why coexec-cc would keep their code, or nothing. Like the launcher, this is not told the dynamic LDS."""
        report = json.loads(subprocess.check_output([self.program, "--json", "--judge", theirs.path, ours.path]))
        return str(report["verdict"].get("objection", ""))
