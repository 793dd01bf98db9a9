"""What was decided for each kernel on each kind of device, in files that processes share.

Triton's own entry keeps Triton's code, since devices of several kinds may share it. This file imports nothing of
Triton's, so that the listing can use it.
"""

import contextlib
import errno
import fcntl
import hashlib
import json
import os
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..records import TRIAL_FIELD, Record
from . import NotNow

FOLDER, FORMAT, VERSION = "coexec-measured", "coexec-decision", 1
WAIT_SECONDS = 120  # Well within the ten minutes after which PyTorch gives up on a rank.

# "settled" is final. "open" only tells the listing why the last launch was not measured. "running" is written before
# the GPU runs a trial, so it is final too if its writer no longer holds the lock.
State = Literal["settled", "open", "running"]


@dataclass(frozen=True)
class Decision:
    record: Record  # The fields that it changes in the kernel's.
    state: State = "settled"
    assembly: str = ""  # These two are ours, if it won.
    code: bytes = b""


def keep_tritons(reason: str, state: State = "settled", **fields: object) -> Decision:
    return Decision({"kept": "triton", "reason": reason, **fields}, state)


def identify(metadata: Record) -> str:
    """Triton's hash covers our settings and programs, but stays the same when an override changes the kernel's IR."""
    return f"{metadata.get('hash')}-{metadata.get(TRIAL_FIELD, {}).get('digest')}"


def read_document(path: Path) -> Record:
    """Empty unless the file is a decision."""
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
        document = json.loads(path.read_bytes())
        is_ours = (document["format"], document["version"]) == (FORMAT, VERSION)
        if is_ours and {"kernel", "device", "state"} <= set(document) and {"kept", "reason"} <= set(document["record"]):
            return dict(document)
    return {}


def write_whole(path: Path, contents: bytes) -> None:
    """A GPU's fault may take the machine down, so this waits for the disk."""
    draft = path.with_name(f"{uuid.uuid4()}.tmp")
    try:
        with open(draft, "wb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class DecisionFile:
    def __init__(self, entry: Path, metadata: Record, device_kind: str) -> None:
        """`entry` is the kernel's folder in Triton's cache."""
        cache, kernel = entry.parent, identify(metadata)
        if cache.name.isdigit() and cache.parent.name == "triton":  # Inductor gives each device a cache of its own.
            cache = cache.parent
        self.identity = {"format": FORMAT, "version": VERSION, "kernel": kernel, "device": device_kind}
        self.path = cache / FOLDER / f"{hashlib.sha256(f'{kernel}{device_kind}'.encode()).hexdigest()}.json"

    def read(self) -> Decision | None:
        """None for a damaged file too. HIP takes no length with a code object, so it would read past a short one."""
        if not (document := read_document(self.path)):
            return None
        if document["record"]["kept"] != "coexec":
            return Decision(document["record"], document["state"])
        with contextlib.suppress(OSError, ValueError):
            code, assembly = self.path.with_suffix(".hsaco").read_bytes(), self.path.with_suffix(".amdgcn").read_text()
            if hashlib.sha256(code).hexdigest() == document.get("digest"):
                return Decision(document["record"], document["state"], assembly, code)
        return None

    def write(self, decision: Decision) -> None:
        document = self.identity | {"state": decision.state, "record": decision.record}
        if decision.code:
            write_whole(self.path.with_suffix(".amdgcn"), decision.assembly.encode())
            write_whole(self.path.with_suffix(".hsaco"), decision.code)
            document["digest"] = hashlib.sha256(decision.code).hexdigest()
        write_whole(self.path, json.dumps(document).encode())

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """Ranks wait for the one that measures, so that all run the same code. A forked child does not inherit it."""
        self.path.parent.mkdir(exist_ok=True)
        deadline = time.monotonic() + WAIT_SECONDS
        with open(self.path.with_suffix(".lock"), "ab") as file:
            while True:
                try:
                    fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except OSError as error:
                    if error.errno not in (errno.EACCES, errno.EAGAIN):
                        raise
                if time.monotonic() > deadline:
                    raise NotNow("another process is measuring it")
                time.sleep(0.05)
            yield
