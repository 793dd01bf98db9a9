"""A compiled kernel that waits to be measured, as Triton's cache has it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..records import KEY_FIELD, TRIAL_FIELD, read_metadata
from ..request import Request


@dataclass(frozen=True)
class Kernel:
    path: Path  # Of its metadata.
    metadata: dict[str, Any]
    code: bytes  # Triton's.

    @staticmethod
    def find(folder: Path, request: Request) -> "Kernel | None":
        """None too if an override or a later hook has changed Triton's code, since ours would undo that."""
        for path in folder.glob("*.json"):
            metadata = read_metadata(path)
            if TRIAL_FIELD in metadata and metadata.get(KEY_FIELD) == request.key:
                code = path.with_suffix(".hsaco").read_bytes()
                if hashlib.sha256(code).hexdigest() == metadata[TRIAL_FIELD]["digest"]:
                    return Kernel(path, metadata, code)
        return None

    @property
    def name(self) -> str:
        return str(self.metadata["name"])

    def text(self, stage: str) -> str:
        """What Triton's stage of that name made. The metadata has it where the cache keeps only binaries."""
        return str(self.metadata[TRIAL_FIELD].get(stage) or self.path.with_suffix(f".{stage}").read_text())
