"""Finds the memory that a trial must have its own copy of."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from . import NotNow
from .arguments import Allocations, Argument
from .hip import Session

GUARD_BYTES = 256 << 10  # On each side of a copy.
MAX_TABLE_BYTES = 1 << 20
MAX_INDEX_BYTES = 64 << 20
LOWEST_POINTER = 1 << 20  # Linux maps nothing lower, and a table may hold sizes too.
UNTYPED_BYTES = 4  # Taken for an element that is reached through a table or an integer.
WORD = 8


@dataclass
class Region:
    """Memory that arguments share: a whole storage, or several that overlap."""

    start: int
    stop: int
    name: str
    is_read: bool
    is_written: bool = False
    float_type: str | None = None  # Of all that is written to it, if that has one.
    arguments: list[Argument] = field(default_factory=list)
    tables: dict[int, bytearray] = field(default_factory=dict)  # By address.

    def absorb(self, other: "Region") -> None:
        if other.is_written and not self.is_written:
            self.name, self.float_type = other.name, other.float_type
        elif other.is_written and other.float_type != self.float_type:
            self.float_type = None
        self.stop = max(self.stop, other.stop)
        self.is_read |= other.is_read
        self.is_written |= other.is_written
        self.arguments += other.arguments
        self.tables |= other.tables


def words_of(data: bytearray, code: str = "Q") -> memoryview:
    return memoryview(data)[: len(data) // WORD * WORD].cast(code)  # type: ignore[call-overload,no-any-return]


def claims_of(argument: Argument, allocations: Allocations, gpu: Session) -> list[Region]:
    """Its own memory and, for a table, what its entries point to."""
    use, name = argument.use, f"`{argument.name}`"
    if not (use.is_address or use.kind == "structure") or not argument.address:
        return []
    span = argument.storage()
    if span is None and (use.is_written or use.is_table):
        span = allocations.around(argument.address)
        if span is None:
            raise NotNow(f"{name} points to memory that is not PyTorch's")
    span = span or range(argument.address, argument.address + 1)
    is_read = use.is_read or use.kind == "structure"
    own = Region(span.start, span.stop, name, is_read, use.is_written, argument.float_type, [argument])
    if not use.is_table:
        return [own]
    if len(span) > MAX_TABLE_BYTES or argument.address % WORD or span.start % WORD:
        raise NotNow(f"the table {name} is misaligned, or in a storage of over {MAX_TABLE_BYTES >> 20} MiB")
    table = own.tables[span.start] = gpu.download(span.start, len(span))
    claims = [own]
    for entry in {entry for entry in words_of(table) if entry >= LOWEST_POINTER}:
        target = allocations.around(entry) if use.is_written_through else range(entry, entry + 1)
        if target is None:
            raise NotNow(f"it writes through the table {name}, which points to memory that is not PyTorch's")
        reached = f"what {name} points to"
        claims.append(Region(target.start, target.stop, reached, use.is_read_through, use.is_written_through))
    return claims


def values_of(offset: Argument, gpu: Session) -> Sequence[int]:
    """An integer's value, or a tensor's if they are wide enough for the distance between two allocations."""
    tensor = offset.tensor
    if tensor is None:
        return [offset.value] if isinstance(offset.value, int) and not offset.use.is_address else []
    if tensor.element_size() != WORD or tensor.is_floating_point() or not tensor.numel():
        return []
    count = 1 + sum((extent - 1) * stride for extent, stride in zip(tensor.shape, tensor.stride(), strict=True))
    if count * WORD > MAX_INDEX_BYTES:
        raise NotNow(f"`{offset.name}` has over {MAX_INDEX_BYTES >> 20} MiB of indices to check")
    return words_of(gpu.download(offset.address, count * WORD), "q")


def room_of(argument: Argument, regions: Sequence[Region]) -> tuple[int, int] | None:
    """The bytes of its copy that lie before it, and in all. None if it is only read, and in its own place."""
    if argument.use.is_written_through:  # Any entry may be the one that an offset is meant for.
        return 0, max((region.stop - region.start for region in regions if region.is_written), default=0)
    for region in regions:
        if any(argument is member for member in region.arguments):
            return argument.address - region.start, region.stop - region.start
    return (0, 0) if argument.use.is_written else None  # From a null pointer, any address is a distance.


def check_reach(argument: Argument, room: tuple[int, int], matched: Sequence[Argument], gpu: Session) -> None:
    """A program may reach one tensor by adding a distance to another's pointer. From a copy, that leads astray."""
    use, lowest, highest = argument.use, -room[0] - GUARD_BYTES, max(room[1], GUARD_BYTES)
    size = UNTYPED_BYTES if argument.tensor is None or use.is_written_through else argument.tensor.element_size()
    for offset in (matched[number] for number in use.offsets if number < len(matched)):
        if use.is_written_through and offset.use.is_table:  # It has sizes among its pointers.
            continue
        if (values := values_of(offset, gpu)) and not lowest <= min(values) * size <= max(values) * size <= highest:
            what = "what `{}` points to" if use.is_written_through else "`{}`"
            raise NotNow(f"`{offset.name}` may lead outside the storage of {what.format(argument.name)}")


def find_regions(matched: Sequence[Argument], gpu: Session) -> list[Region]:
    """Those that are written, and the tables, whose entries may have to point to copies. They are in order."""
    allocations = Allocations()
    claims = [claim for argument in matched for claim in claims_of(argument, allocations, gpu)]
    merged: list[Region] = []
    for claim in sorted(claims, key=lambda claim: claim.start):
        if merged and claim.start < merged[-1].stop:
            merged[-1].absorb(claim)
        else:
            merged.append(claim)
    regions = [region for region in merged if region.is_written or region.tables]
    for region in regions:
        if region.is_written and region.tables:
            raise NotNow(f"it writes to {region.name}, whose storage holds a table of pointers")
    for argument in matched:
        if room := room_of(argument, regions):
            check_reach(argument, room, matched, gpu)
    return regions
