"""Where switches, racks and workers stand in the picture of a cluster. Lengths are in points."""

import math
from collections.abc import Sequence

import networkx as nx

from mrsim.plots.sheet import Box

Node = tuple[str, int]
ROOT: Node = ("root", 0)

_NARROWEST_CARD = 7


class Floor:
    """The racks side by side. Their workers form one row if they can, and else a grid in each."""

    def __init__(self, rack_of: Sequence[int], width: float, height: float, *, disks: bool) -> None:
        self.tree: nx.DiGraph[Node] = nx.DiGraph()
        self.tree.add_edges_from((ROOT, ("rack", rack)) for rack in rack_of)
        self.tree.add_edges_from((("rack", r), ("worker", w)) for w, r in enumerate(rack_of))
        racks = list(self.tree[ROOT])
        self.one_row = width / (len(rack_of) + len(racks) / 2) >= _NARROWEST_CARD
        self.width = width
        switch = height * (0.17 if len(racks) > 1 else 0.07)
        top = switch + height * (0.13 if self.one_row else 0.05)
        self.base = height * (0.76 if disks or not self.one_row else 0.66)  # arcs hang from here
        self.place: dict[Node, tuple[float, float]] = {ROOT: (width / 2, 9)}
        self.racks: list[Box] = []
        self.cards: list[Box] = []
        self.disks: list[Box] = []

        self.pitch = min(170, width / len(rack_of))  # one worker's share of the width
        left = (width - self.pitch * len(rack_of)) / 2
        for rack in racks:
            workers = list(self.tree[rack])
            wide = self.pitch * len(workers)
            margin = min(5, wide * 0.06)
            self.racks.append((left + margin / 2, left + wide - margin / 2, switch, self.base))
            self.place[rack] = (left + wide / 2, switch)
            inside = (left + margin, left + wide - margin, top, self.base - margin)
            self._furnish(workers, inside, disks=disks and self.one_row)
            left += wide

    def _furnish(self, workers: list[Node], inside: Box, *, disks: bool) -> None:
        left, right, top, bottom = inside
        square = math.sqrt(len(workers) * (right - left) / (bottom - top))
        columns = len(workers) if self.one_row else max(1, round(square))
        wide, tall = (right - left) / columns, (bottom - top) / math.ceil(len(workers) / columns)
        gap = min(2.5, wide * 0.09)
        for position, worker in enumerate(workers):
            row, column = divmod(position, columns)
            x, y = left + column * wide, top + row * tall
            edge = y + tall * 0.6 if disks else y + tall - gap
            self.place[worker] = (x + wide / 2, y)
            self.cards.append((x + gap, x + wide - gap, y, edge))
            if disks:
                self.disks.append((x + gap, x + wide - gap, edge + 3, bottom))

    def cables(self) -> list[tuple[Node, Node]]:
        """Those that there is room to draw, each from its upper end."""
        return [
            (upper, lower)
            for upper, lower in self.tree.edges
            if (len(self.racks) > 1 if upper == ROOT else self.one_row)
        ]


def tiles(box: Box, count: int, *, aspect: float = 1, largest: float = math.inf) -> list[Box]:
    """`count` equal tiles, `aspect` times as wide as they are tall, as large as fit in `box`."""
    left, right, top, bottom = box
    tall, columns = (
        max(
            (min(largest, (right - left) / n / aspect, (bottom - top) / math.ceil(count / n)), n)
            for n in range(1, max(1, count) + 1)
        )
        if count
        else (0, 1)
    )
    wide = tall * aspect
    cells = (divmod(position, columns) for position in range(count))
    return [
        (left + c * wide, left + (c + 1) * wide, top + r * tall, top + (r + 1) * tall)
        for r, c in cells
    ]


def inset(box: Box, by: float) -> Box:
    left, right, top, bottom = box
    return left + by, right - by, top + by, bottom - by


def middle(box: Box) -> tuple[float, float]:
    return (box[0] + box[1]) / 2, (box[2] + box[3]) / 2
