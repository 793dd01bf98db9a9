"""Small matrix kernels, each of which reaches memory in its own way.

A program makes the same tensors each time. It returns them, and a function that launches a kernel on them.
"""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

DEPTH, GROUPS = 3, 2
ONE_WARP = {"num_warps": 1, "num_stages": 1}


@triton.jit
def tile():
    return tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]


@triton.jit
def own_tile():
    return tl.program_id(0) * 256 + tile()


@triton.jit
def product(a, b, depth):
    total = tl.zeros((16, 16), tl.float32)
    for step in range(depth):
        total = tl.dot(tl.load(a + step * 256 + own_tile()), tl.load(b + step * 256 + tile()), total)
    return total


@triton.jit
def entry(table, index, kind: tl.constexpr):
    return tl.load(table + index).to(tl.pointer_type(kind))


def plain(a, b, c, depth):
    tl.store(c + own_tile(), product(a, b, depth))


def in_place(a, b, c, depth):
    tl.store(c + own_tile(), tl.load(c + own_tile()) + product(a, b, depth))


def aliased(a, b, old, new, depth):
    tl.store(new + own_tile(), tl.load(old + own_tile()) + product(a, b, depth))


def reads_table(table, b, c, depth):
    old = tl.load(entry(table, 1, tl.float32) + own_tile())
    tl.store(c + own_tile(), old + product(entry(table, 0, tl.float16), b, depth))


def writes_table(a, b, table, depth):
    c = entry(table, tl.program_id(0), tl.float32)
    tl.store(c + tile(), tl.load(c + tile()) + product(a, b, depth))


def counts(a, b, c, counter, depth):
    """Its slot would overrun `c` if the counter were not restored between launches."""
    slot = tl.atomic_add(counter, 1)
    tl.store(c + slot * 256 + tile(), product(a, b, depth))


def signals(a, b, c, counter, depth):
    tl.store(c + own_tile(), product(a, b, depth))
    tl.atomic_add(counter, 1, sem="relaxed", scope="sys")


def in_tuple(inputs, outputs, depth):
    c = outputs[1][0]
    tl.store(c + own_tile(), tl.load(c + own_tile()) + product(inputs[0], inputs[1], depth))


def described(a, b, c, depth):
    at = tl.program_id(0) * 16
    c.store([at, 0], c.load([at, 0]) + product(a, b, depth))


def by_address(a, b, address, depth):
    c = address.to(tl.int64).to(tl.pointer_type(tl.float32))
    tl.store(c + own_tile(), tl.load(c + own_tile()) + product(a, b, depth))


def at_distance(a, b, c, distance, depth):
    tl.store(c + distance + own_tile(), product(a, b, depth))


def at_loaded_distance(a, b, c, distances, depth):
    tl.store(c + tl.load(distances) + own_tile(), product(a, b, depth))


def at_distance_from_entry(a, b, table, distance, depth):
    tl.store(entry(table, 0, tl.float32) + distance + own_tile(), product(a, b, depth))


def writes_table_with_strides(a, b, table, depth):
    c = entry(table, 0, tl.float32) + tl.program_id(0) * tl.load(table + 1)
    tl.store(c + tile(), product(a, b, depth))


def if_asked(a, b, c, is_asked, depth):
    if tl.load(is_asked) != 0:
        tl.store(c + own_tile(), product(a, b, depth))


def random(count, dtype=torch.float32):
    return torch.randn(count, generator=torch.Generator().manual_seed(count)).to(dtype)


def pointers(*tensors):
    return torch.tensor([tensor.data_ptr() for tensor in tensors])


class Program:
    """`memory` is all that it may change."""

    def __init__(self, function):
        self.a, self.b = random(256 * (DEPTH + GROUPS), torch.float16), random(256 * DEPTH, torch.float16)
        self.c, self.other = random(256 * GROUPS), random(256 * GROUPS + 64)
        self.counter = torch.zeros(1, dtype=torch.int32)
        self.memory = [self.a, self.b, self.c, self.other, self.counter]
        self.kernel = triton.jit(function)
        a, b, c, other = self.memory[:4]
        distance = (other.data_ptr() - c.data_ptr()) // 4
        self.arguments = {
            aliased: (a, b, other[64:], other[64:].view(-1, 16)),
            reads_table: (pointers(a, c), b, c),
            writes_table: (a, b, pointers(c[256:], other[64:])),
            writes_table_with_strides: (a, b, torch.tensor([c.data_ptr(), 256])),
            counts: (a, b, c, self.counter),
            signals: (a, b, c, self.counter),
            in_tuple: ((a, b), (1, (c, None))),
            described: (a, b, TensorDescriptor.from_tensor(c.view(-1, 16), [16, 16])),
            by_address: (a, b, c.data_ptr()),
            at_distance: (a, b, c, distance),
            at_loaded_distance: (a, b, c, torch.tensor([distance])),
            if_asked: (a, b, c, self.counter),
        }.get(function, (a, b, c))

    def __call__(self, grid=(GROUPS,), **options):
        return self.kernel[grid](*self.arguments, DEPTH, **ONE_WARP | options)
