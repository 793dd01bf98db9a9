"""Keeps results between runs, by everything that they depend on."""

import hashlib
import os
import pickle
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Value = TypeVar("Value")


def digest(*parts: str | bytes) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return whole.hexdigest()


@dataclass(frozen=True)
class Cache:
    folder: Path

    def get(self, key: str, compute: Callable[[], Value]) -> Value:
        path = self.folder / "results" / key
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(f".{os.getpid()}")
            unfinished.write_bytes(zlib.compress(pickle.dumps(compute()), 1))
            unfinished.replace(path)
        value: Value = pickle.loads(zlib.decompress(path.read_bytes()))
        return value
