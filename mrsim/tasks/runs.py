"""Sorted runs on disk, and merging them. A region is one run; so is each part of a spill.

A run is a row of blocks, each with some keys in ascending order and a list of values for each.
A key with many values goes on over several blocks, so that no block is large.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from operator import mul
from typing import IO, Any, NamedTuple

from mrsim.model.blocks import BLOCK_BYTES, read_blocks, write_block
from mrsim.model.keys import order
from mrsim.model.pickling import World
from mrsim.model.sizes import all_ascii, size_of, total_size
from mrsim.tasks.report import Extent

Group = tuple[Any, list[Any]]

MERGE_WIDTH = 64  # runs merged at once; each has one block in memory
# What a buffer is charged beyond the data, for Python's own bookkeeping.
PAIR_OVERHEAD = 8
KEY_OVERHEAD = 100


class Run(NamedTuple):
    file: IO[bytes]
    extent: Extent

    def groups(self, world: World) -> Iterator[Group]:
        blocks = read_blocks(self.file, self.extent.start, self.extent.end, world)
        return chain.from_iterable(zip(keys, lists, strict=True) for keys, lists in blocks)


def room_for(extents: Iterable[Extent]) -> int:
    """The memory that these runs would take in a buffer."""
    return sum(e.size + PAIR_OVERHEAD * e.pairs + KEY_OVERHEAD * e.keys for e in extents)


def write_run(file: IO[bytes], groups: Iterable[Group], pair_bytes: float, world: World) -> Extent:
    """Add a run to the end of `file`. `pair_bytes` is a guess that sets the length of blocks."""
    start, size, pairs, key_count = file.seek(0, 2), 0, 0, 0
    for keys, lists in _blocks(groups, max(1, int(BLOCK_BYTES / max(pair_bytes, PAIR_OVERHEAD)))):
        write_block(file, (keys, lists), world)
        values = list(chain.from_iterable(lists))
        key_sizes = map(len if all_ascii(keys) else size_of, keys)
        size += total_size(values) + sum(map(mul, key_sizes, map(len, lists)))
        pairs += len(values)
        key_count += len(keys)
    return Extent(start, file.tell(), size, pairs, key_count)


def _blocks(groups: Iterable[Group], length: int) -> Iterator[tuple[list[Any], list[list[Any]]]]:
    """The groups, cut into blocks of about `length` values."""
    keys: list[Any] = []
    lists: list[list[Any]] = []
    room = length
    for key, values in groups:
        if len(values) > length:
            if keys:
                yield keys, lists
                keys, lists, room = [], [], length
            for first in range(0, len(values), length):
                yield [key], [values[first : first + length]]
            continue
        keys.append(key)
        lists.append(values)
        room -= len(values)
        if room <= 0:
            yield keys, lists
            keys, lists, room = [], [], length
    if keys:
        yield keys, lists


def merged(runs: Sequence[Run], scratch: Callable[[], IO[bytes]], world: World) -> Iterator[Group]:
    """The groups of all runs in key order. Equal keys come in the order of their runs."""
    if len(runs) <= MERGE_WIDTH:
        yield from heapq.merge(*(run.groups(world) for run in runs), key=lambda g: order(g[0]))
        return
    with scratch() as file:  # too many at once: one more pass over the disk
        batches = (runs[first : first + MERGE_WIDTH] for first in range(0, len(runs), MERGE_WIDTH))
        longer = [Run(file, merge_into(file, batch, scratch, world)) for batch in batches]
        yield from merged(longer, scratch, world)


def merge_into(
    file: IO[bytes], runs: Sequence[Run], scratch: Callable[[], IO[bytes]], world: World
) -> Extent:
    """Add the merge of `runs` to the end of `file`, as one run."""
    extents = [run.extent for run in runs]
    pair_bytes = room_for(extents) / max(1, sum(extent.pairs for extent in extents))
    return write_run(file, merged(runs, scratch, world), pair_bytes, world)
