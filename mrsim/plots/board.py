"""Sets out the cards of a data flow, and draws them. Lengths are in points."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from mrsim.plots.cards import Card, Diagram
from mrsim.plots.colours import FAINT, INK, MUTED, PAPER, PATH, PHASE, RULE, TRACED
from mrsim.plots.floor import middle
from mrsim.plots.lettering import TEXT, Label, Labels, fitting, shortened, width_of
from mrsim.plots.sheet import Box, add_boxes, drawing_board

STAGES = {  # and the phase that lends each its colour
    "split": "read",
    "map": "map",
    "combine": "map",
    "partition": "map",
    "shuffle": "copy",
    "sort": "sort",
    "reduce": "reduce",
}
_REDUCE_SIDE = ("sort", "reduce")
_LINE, _GAP, _TOP, _TAB = 13, 10, 28, 12

Point = tuple[float, float]


class Board:
    """Each task has a band across its stages, with its cards in the middle of it."""

    def __init__(self, diagram: Diagram) -> None:
        self._diagram = diagram
        self._piles: defaultdict[tuple[str, int], list[Card]] = defaultdict(list)
        for stage, cards in diagram.columns.items():
            for card in cards:
                self._piles[stage, card.task].append(card)
        self._bands: dict[bool, dict[int, float]] = {False: {}, True: {}}  # by side, then task
        for (stage, task), cards in self._piles.items():
            bands = self._bands[stage in _REDUCE_SIDE]
            bands[task] = max(bands.get(task, 0), _height_of(cards) + _GAP)
        self.height = _TOP + max(sum(bands.values()) for bands in self._bands.values())
        self._boxes: dict[Card, Box] = {}
        self._lines: dict[tuple[Card, int], Box] = {}

    def draw(self, ax: Axes) -> None:
        width, height = drawing_board(ax)
        shrink = min(1, height / self.height)  # to fit the user's axes
        ax.set_ylim(self.height, 0)
        columns = self._columns(width / shrink)
        ax.set_xlim(0, width / shrink)
        heads = dict(columns)
        if "partition" in columns and "sort" in columns:
            heads["shuffle"] = (columns["partition"][1] + 5, columns["sort"][0] - 5)
        plates = [(*span, 2, 20) for span in heads.values()]
        add_boxes(ax, plates, facecolor=[PHASE[STAGES[stage]] for stage in heads])
        labels = [
            Label(*middle(box), fitting([stage], box[1] - box[0], TEXT), TEXT)
            for stage, box in zip(heads, plates, strict=True)
        ]
        for (stage, task), cards in self._piles.items():
            y = self._middle_of(stage in _REDUCE_SIDE, task) - _height_of(cards) / 2
            for card in cards:
                self._boxes[card] = (*columns[stage], y, y + _height_of([card]))
                labels += self._write(card)
                y += _height_of([card]) + 2

        boxes = self._boxes
        add_boxes(ax, list(boxes.values()), facecolor=FAINT, edgecolor=RULE, linewidth=0.7)
        tabs = [(x, x + _TAB, *span) for card, (x, _, *span) in boxes.items() if card.tab]
        add_boxes(ax, tabs, facecolor=MUTED)
        traced = [self._lines[c, line.position] for c in boxes for line in c.lines if line.traced]
        add_boxes(ax, traced, facecolor=TRACED, edgecolor=PATH, linewidth=0.8, gid="traced")
        self._connect(ax)
        Labels(ax, [label._replace(size=label.size * shrink) for label in labels])

    def _columns(self, width: float) -> dict[str, tuple[float, float]]:
        """Each column gets what its longest line needs, and the widest give way first."""
        columns = {s: self._diagram.columns[s] for s in STAGES if s in self._diagram.columns}
        gaps = np.array([0 if s == "split" else 64 if s == "sort" else 20 for s in columns])
        needs = [
            max(
                60,
                *(
                    width_of(ln.text, TEXT) + 10 + _TAB * bool(c.tab)
                    for c in cards
                    for ln in c.lines
                ),
            )
            for cards in columns.values()
        ]
        room, cap = width - 2 - gaps.sum(), width
        while cap > 10 and np.minimum(needs, cap).sum() > room:
            cap -= 1
        widths = np.minimum(needs, cap)
        spare = max(0, room - widths.sum())
        widths = widths + spare * 0.5 / max(1, len(columns))
        rights = 1 + np.cumsum(widths + gaps * (1 + spare * 0.5 / max(1, gaps.sum())))
        return {s: (r - w, r) for s, r, w in zip(columns, rights, widths, strict=True)}

    def _middle_of(self, side: bool, task: int) -> float:
        bands = self._bands[side]
        stretch = (self.height - _TOP) / sum(bands.values())
        above = sum(tall for other, tall in bands.items() if other < task)
        return _TOP + (above + bands[task] / 2) * stretch

    def _write(self, card: Card) -> list[Label]:
        left, right, top, _ = box = self._boxes[card]
        labels = [Label(left + _TAB / 2, middle(box)[1], card.tab, 9, PAPER)]
        left += _TAB * bool(card.tab)
        labels.append(Label(left + 4, top + 8, card.title, 8, MUTED, "left", bold=True))
        for row, line in enumerate(card.lines, start=bool(card.title)):
            y = top + 2 + row * _LINE
            self._lines[card, line.position] = (left + 1, right - 1, y, y + _LINE)
            size, colour = (9, MUTED) if line.position < 0 else (TEXT, INK)
            text = shortened(line.text, right - left - 7, size)
            labels.append(Label(left + 4, y + _LINE / 2, text, size, colour, "left"))
        return labels

    def _connect(self, ax: Axes) -> None:
        boxes, lines, diagram = self._boxes, self._lines, self._diagram
        links = [
            _curve((boxes[a][1], middle(boxes[a])[1]), (boxes[b][0], middle(boxes[b])[1]))
            for a, b in diagram.links
        ]
        colours = [PHASE["copy"] if source.tab else RULE for source, _ in diagram.links]
        threads = [
            _curve((boxes[a][1], middle(lines[a, i])[1]), (boxes[b][0], middle(lines[b, j])[1]))
            for a, i, b, j in diagram.threads
            if i >= 0 and (a, i) in lines and (b, j) in lines
        ]
        ax.add_collection(LineCollection(links, colors=colours, linewidths=1), autolim=False)
        ax.add_collection(LineCollection(threads, colors=PATH, linewidths=1.8), autolim=False)


def _height_of(cards: list[Card]) -> float:
    return sum(6 + _LINE * (len(card.lines) + bool(card.title)) for card in cards) - 2


def _curve(start: Point, end: Point) -> Any:
    """An S that leaves and arrives level."""
    along = np.linspace(0, 1, 20)
    shares = np.column_stack([along, along**2 * (3 - 2 * along)])
    return np.add(start, shares * np.subtract(end, start))
