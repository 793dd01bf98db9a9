"""Reads which subtarget features each GPU has in a library that this process has loaded.

No interface that all builds export gives them, and some builds are stripped. So this finds the two tables that
TableGen writes, SubtargetFeatureKV and SubtargetSubTypeKV, by one entry of each.
"""

import ctypes
import re
import struct
from collections.abc import Iterator
from pathlib import Path

SOME_FEATURE, SOME_PROCESSOR = b"16-bit-insts", b"gfx10-1-generic"
NAME = re.compile(rb"[a-zA-Z0-9][\w.-]*")
WORD_COUNTS = range(3, 13)  # Of a FeatureBitArray, which grows with LLVM.

Entry = tuple[str, int, int]  # A name, a feature's number, and the mask of the features that it implies.


class Image:
    def __init__(self, library: Path) -> None:
        self.segments: list[tuple[int, memoryview]] = []
        for line in Path("/proc/self/maps").read_text().splitlines():
            span, access, *_, name = line.split(maxsplit=5)
            if name == str(library.resolve()) and access.startswith("r"):
                start, end = (int(address, 16) for address in span.split("-"))
                self.segments.append((start, memoryview((ctypes.c_char * (end - start)).from_address(start))))

    def find(self, wanted: bytes) -> Iterator[int]:
        for start, memory in self.segments:
            yield from (start + found.start() for found in re.finditer(re.escape(wanted), memory))

    def read(self, address: int, size: int) -> bytes:
        for start, memory in self.segments:
            if start <= address < start + len(memory):
                return bytes(memory[address - start : address - start + size])
        return b""

    def number(self, address: int, size: int) -> int:
        return int.from_bytes(self.read(address, size), "little")

    def name(self, entry: int, *, relative: bool) -> str:
        """From LLVM 23, an entry starts with its name's distance, where it had a pointer."""
        address = entry + self.number(entry, 2) if relative else self.number(entry, 8)
        text = self.read(address, 80).partition(b"\0")[0]
        return text.decode() if NAME.fullmatch(text) else ""

    def entries_named(self, name: bytes, *, relative: bool) -> Iterator[int]:
        for text in self.find(name + b"\0"):
            if relative:
                yield from (
                    entry for entry in range(text & ~7, text - 65536, -8) if entry + self.number(entry, 2) == text
                )
            else:
                yield from self.find(struct.pack("<Q", text))

    def table(self, entry: int, size: int, words: int, head: int, *, relative: bool) -> list[Entry]:
        """The one that has the entry. It is sorted by name, which shows where it starts and ends."""
        while "" < self.name(entry - size, relative=relative) < self.name(entry, relative=relative):
            entry -= size
        found: list[Entry] = []
        while (name := self.name(entry, relative=relative)) and (not found or name > found[-1][0]):
            found.append(
                (name, self.number(entry + head - (4 if relative else 8), 4), self.number(entry + head, 8 * words))
            )
            entry += size
        return found


def read_tables(image: Image) -> tuple[list[Entry], list[Entry]]:
    for relative in (False, True):
        head = 8 if relative else 24
        for entry in image.entries_named(SOME_FEATURE, relative=relative):
            for words in WORD_COUNTS:
                features = image.table(entry, head + 8 * words, words, head, relative=relative)
                if len(features) < 100 or len({number for _, number, _ in features}) < len(features):
                    continue
                size = 16 * words + (8 if relative else 16)
                for start in image.entries_named(SOME_PROCESSOR, relative=relative):
                    if len(processors := image.table(start, size, words, 8, relative=relative)) > 40:
                        return features, processors
    raise ValueError("its tables of subtarget features have an unknown layout")


def features_by_gpu(library: Path) -> dict[str, list[str]]:
    features, processors = read_tables(Image(library))
    found = {}
    for gpu, _, mask in processors:
        before = 0
        while mask != before:
            before = mask
            for _, number, implied in features:
                mask |= implied if mask >> number & 1 else 0
        found[gpu] = [name for name, number, _ in features if mask >> number & 1]
    return found
