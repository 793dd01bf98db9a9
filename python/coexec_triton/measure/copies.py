"""The memory that trials write in place of the program's, which thus never needs restoring.

One allocation holds three things:

    image      each region's copy, between guards; those that the kernel reads come first
    reference  the image, as Triton's build left it
    initial    the part of the image that is read, as the program had it

The rest of the image starts as poison. The program's output may already hold the right values, as after autotuning, and
would then hide a build that fails to store them.
"""

import bisect
from collections.abc import Callable, Iterator

from . import NotNow
from .hip import Session
from .regions import GUARD_BYTES, Region, words_of

POISON = 0xFF  # NaN in the usual floats.
PAGE_BYTES = 4096  # A copy has its original's place in a page, and so its alignment.
CHUNK_BYTES = 32 << 20  # Bounds the host's memory.
MAX_BYTES = 8 << 30

# Takes a float type, a build's values and the reference's.
RoundingTest = Callable[[str, bytearray, bytearray], bool]


class Copies:
    def __init__(self, regions: list[Region], gpu: Session) -> None:
        self.regions, self.gpu = regions, gpu
        self.places: dict[int, int] = {}  # Within the image, by each region's start.
        self.guards: list[range] = []
        end = self.read_bytes = 0
        for region in sorted(regions, key=lambda region: not region.is_read):
            place = self.places[region.start] = end + GUARD_BYTES + (region.start - end) % PAGE_BYTES
            self.guards.append(range(end, place))
            end = place + region.stop - region.start
            self.read_bytes = end if region.is_read else self.read_bytes
        self.size = end + GUARD_BYTES + -end % PAGE_BYTES
        self.guards.append(range(end, self.size))
        if self.size > MAX_BYTES:
            raise NotNow(f"the storages that it writes have over {MAX_BYTES >> 30} GiB")
        self.image = gpu.allocate(2 * self.size + self.read_bytes)
        self.reference, self.initial = self.image + self.size, self.image + 2 * self.size
        gpu.fill(self.initial, POISON, self.read_bytes)
        for region in regions:
            if region.is_read:
                self.save(region)

    def save(self, region: Region) -> None:
        shift = self.initial + self.places[region.start] - region.start
        self.gpu.copy(region.start + shift, region.start, region.stop - region.start)
        for address, table in region.tables.items():
            entries = words_of(table)
            for index, entry in enumerate(entries):
                entries[index] = self.relocate(entry)
            self.gpu.upload(address + shift, table)

    def address_in(self, region: Region, address: int) -> int:
        return self.image + self.places[region.start] + address - region.start

    def relocate(self, address: int) -> int:
        region = self.regions[bisect.bisect(self.regions, address, key=lambda region: region.start) - 1]
        return self.address_in(region, address) if region.start <= address < region.stop else address

    def addresses(self) -> dict[str, int]:
        """What the trial passes for each argument that points into a region."""
        return {a.name: self.address_in(region, a.address) for region in self.regions for a in region.arguments}

    def restore_inputs(self) -> None:
        """Before every launch, since a kernel that updates in place could otherwise do other work, or overrun."""
        self.gpu.copy(self.image, self.initial, self.read_bytes)

    def restore_all(self) -> None:
        self.restore_inputs()
        self.gpu.fill(self.image + self.read_bytes, POISON, self.size - self.read_bytes)

    def keep_as_reference(self) -> None:
        self.gpu.copy(self.reference, self.image, self.size)

    def chunks(self) -> Iterator[tuple[Region, int, int]]:
        """Each with its place in the image, and its size."""
        for region in self.regions:
            start = self.places[region.start]
            stop = start + region.stop - region.start
            yield from ((region, place, min(CHUNK_BYTES, stop - place)) for place in range(start, stop, CHUNK_BYTES))

    def holds_poison(self, place: int, size: int) -> bool:
        return self.gpu.download(self.image + place, size) == bytes([POISON]) * size

    def has_overrun(self) -> bool:
        return not all(self.holds_poison(guard.start, len(guard)) for guard in self.guards)

    def is_unchanged(self) -> bool:
        download = self.gpu.download
        return all(
            download(self.image + place, size) == download(self.initial + place, size)
            if region.is_read
            else self.holds_poison(place, size)
            for region, place, size in self.chunks()
        )

    def compare(self, is_rounding: RoundingTest | None) -> tuple[str, bool]:
        """Returns how the image is wrong, or else "", and whether it equals the reference bit for bit."""
        if self.has_overrun():
            return "it writes outside its arguments", False
        is_identical = True
        for region, place, size in self.chunks():
            actual, reference = (self.gpu.download(start + place, size) for start in (self.image, self.reference))
            if actual != reference:
                is_identical = False
                if not (is_rounding and region.float_type and is_rounding(region.float_type, actual, reference)):
                    return f"it leaves other values in {region.name}", False
        return "", is_identical
