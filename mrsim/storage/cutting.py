"""Where to cut files into splits. This is arithmetic on sizes: no file is opened."""

from collections.abc import Iterable
from itertools import groupby, pairwise
from random import Random
from typing import NamedTuple

from mrsim.storage.files import File

SAMPLE_PLACES = 32  # a sample is drawn from this many places


class Range(NamedTuple):
    """Bytes of a file, from `start` up to `end`."""

    file: File
    start: int
    end: int

    @property
    def size(self) -> int:
        return self.end - self.start

    def cut(self, step: int) -> list["Range"]:
        """Ranges of `step` bytes, and what remains."""
        borders = [*range(self.start, self.end, step), self.end]
        return [Range(self.file, start, end) for start, end in pairwise(borders)]


def share_out(ranges: list[Range], splits: int, *, cut: bool) -> list[list[Range]]:
    """Lay `ranges` end to end, and make at most `splits` groups of about equal size.

    Unless it may be `cut`, a range stays whole.
    """
    if not cut and len(ranges) <= splits:
        return [[whole] for whole in ranges]
    left = sum(each.size for each in ranges)
    groups: list[list[Range]] = []
    room = 0
    for position, (file, start, end) in enumerate(ranges):
        while start < end:
            to_make = splits - len(groups)
            is_full = room <= 0
            if not cut:  # most of it would not fit, or each later group needs one of those left
                is_full = room < (end - start) / 2 or len(ranges) - position <= to_make
            if is_full and to_make:
                groups.append([])
                room = -(-left // to_make)
            size = min(end - start, room) if cut else end - start
            groups[-1].append(Range(file, start, start + size))
            start, room, left = start + size, room - size, left - size
    return groups


def draw(ranges: list[Range], fraction: float, random: Random) -> list[list[Range]]:
    """For each of `ranges`, the parts of it that lie in a sample of `fraction` of the bytes.

    The input is divided into equal stretches, and each gives its share from a random place.
    """
    total = sum(each.size for each in ranges)
    wanted = max(round(total * fraction), 1)
    places = min(SAMPLE_PLACES, wanted)
    windows = []
    for place in range(places):
        low, high = total * place // places, total * (place + 1) // places
        size = min(wanted * (place + 1) // places - wanted * place // places, high - low)
        start = low + int(random.random() * (high - low - size + 1))
        windows.append((start, start + size))
    drawn, base = [], 0
    for file, start, end in ranges:
        shift = start - base
        overlaps = [(max(low + shift, start), min(high + shift, end)) for low, high in windows]
        parts = [Range(file, low, high) for low, high in overlaps if low < high]
        if parts and not file.seekable:  # to reach a place costs as much as to read up to it
            parts = [Range(file, start, start + sum(part.size for part in parts))]
        drawn.append(parts)
        base += end - start
    return drawn


def draw_whole(ranges: list[Range], fraction: float, random: Random) -> list[Range] | None:
    """Whole ranges that hold about `fraction` of the bytes, or None if they are too coarse."""
    wanted = sum(each.size for each in ranges) * fraction
    chosen, size = [], 0
    for position in sorted(range(len(ranges)), key=lambda _: random.random()):
        if size + ranges[position].size <= wanted * 1.1 and size < wanted:
            chosen.append(position)
            size += ranges[position].size
    return [ranges[position] for position in sorted(chosen)] if size >= wanted * 0.8 else None


def by_file(ranges: Iterable[Range]) -> Iterable[tuple[File, list[Range]]]:
    """The ranges of each file in turn."""
    return ((file, list(own)) for file, own in groupby(ranges, key=lambda each: each.file))
