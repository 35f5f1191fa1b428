"""The attempts on a timeline: phases by colour, fates by pattern, and names where they fit."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import median
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from mrsim.model.trace import Attempt, Trace
from mrsim.plots.colours import BACKUP, INK, MUTED, PAPER, PHASE, TROUBLE
from mrsim.plots.history import never_ran, number_of, phases_of, reruns
from mrsim.plots.lanes import Lanes, end_of
from mrsim.plots.legend import Entry, swatch
from mrsim.plots.lettering import Label, Labels, fitting, width_of
from mrsim.plots.sheet import Box, add_boxes, size_of

_LEAST_HANG = 0.01  # seconds; a real clock moves on a little between any two phases
_WASH = to_rgba(PAPER, 0.55)
FATES: dict[str, dict[str, Any]] = {
    "lost": {"facecolor": _WASH, "edgecolor": TROUBLE, "hatch": "////", "linewidth": 0.8},
    "failed": {"facecolor": _WASH, "edgecolor": TROUBLE, "hatch": "xxxx", "linewidth": 0.8},
    "killed": {"facecolor": _WASH, "edgecolor": MUTED, "hatch": "\\\\\\\\", "linewidth": 0.8},
    "never ran": {"facecolor": "none", "edgecolor": TROUBLE, "linestyle": ":", "linewidth": 1},
    "done again": {"facecolor": "none", "edgecolor": INK, "linewidth": 1.8},
    "backup": {"facecolor": "none", "edgecolor": INK, "linestyle": (0, (2, 1)), "linewidth": 1.5},
}
# A bar that is one pixel high has no room for an outline, and shows a pattern as dashes.
THIN_FATES: dict[str, dict[str, Any]] = {
    **{fate: FATES[fate] | {"linewidth": 0} for fate in ("lost", "failed", "killed")},
    "done again": {"facecolor": "none", "edgecolor": INK, "hatch": "||||", "linewidth": 0},
    "backup": {"facecolor": BACKUP, "edgecolor": PAPER, "hatch": "||", "linewidth": 0},
}
_FEW = 100


class Bars:
    """Gathers the bars of one or more rounds, to draw all of a kind as one collection."""

    def __init__(self, ax: Axes, lanes: Lanes) -> None:
        self.ax, self.lanes = ax, lanes
        self.second = size_of(ax)[0] / ax.get_xlim()[1]  # in points
        self._phases: list[tuple[Box, str]] = []
        self._whole: list[Box] = []
        self._fates: defaultdict[str, list[Box]] = defaultdict(list)
        self._named: list[tuple[Attempt, Box]] = []

    def add(self, trace: Trace, slots: list[int], offset: float) -> None:
        for attempt, slot, again in zip(trace.attempts, slots, reruns(trace), strict=True):
            top, bottom = self.lanes.span(attempt.worker, attempt.kind, slot)
            box = (offset + attempt.start, offset + end_of(attempt, trace), top, bottom)
            for name, start, end in phases_of(attempt):
                self._phases.append(((offset + start, offset + end, top, bottom), name))
            pieces = [
                (offset + start, offset + end, top, bottom) for start, end in _unbroken(attempt)
            ] or [box]
            for fate in _fates_of(attempt, again):
                self._fates[fate] += pieces
            if self.lanes.lane >= 3 and (box[1] - box[0]) * self.second > 3:
                self._whole += pieces
            if self.lanes.lane >= 8:
                self._named.append((attempt, self._place_for_name(attempt, pieces, offset)))

    def _place_for_name(self, attempt: Attempt, pieces: list[Box], offset: float) -> Box:
        """A stretch of one colour is the easiest to read on, if there is a long one."""
        piece = max(pieces, key=lambda piece: piece[1] - piece[0])
        for _, start, end in sorted(attempt.phases, key=lambda phase: phase.start - phase.end)[:1]:
            if (end - start) * self.second > width_of(attempt.task, 10) + 8:
                return offset + start, offset + end, piece[2], piece[3]
        return piece

    def _name_all(self) -> None:
        """Write "map-12" if that fits on most maps or with room to spare, and else "m12"."""
        size = min(10, round(self.lanes.lane * 0.78))
        labels, plates = [], []
        for kind in ("map", "reduce"):
            bars = [(a, box) for a, box in self._named if a.kind == kind]
            rooms = [(box[1] - box[0]) * self.second - 5 for _, box in bars]
            in_full = rooms and median(rooms) >= max(width_of(a.task, size) for a, _ in bars)
            for (attempt, (left, right, top, bottom)), room in zip(bars, rooms, strict=True):
                number = number_of(attempt.task)
                names = [attempt.task] if in_full or room > 8 * size else []
                if not (text := fitting([*names, f"{kind[0]}{number}", str(number)], room, size)):
                    continue
                x, y = (left + right) / 2, (top + bottom) / 2
                labels.append(Label(x, y, text, size, TROUBLE if never_ran(attempt) else INK))
                if attempt.outcome != "completed" and attempt.phases:  # keep the pattern off it
                    wide, tall = (width_of(text, size) + 3) / self.second, size / self.lanes.row
                    plates.append((x - wide / 2, x + wide / 2, y - tall / 2, y + tall / 2))
        add_boxes(self.ax, plates, facecolor=PAPER, alpha=0.9, zorder=4)
        Labels(self.ax, labels, zorder=5)

    def draw(self) -> list[Entry]:
        """Returns the legend's entries."""
        ax, crowded = self.ax, self.lanes.crowded
        if crowded:  # where workers share a row of pixels, one of them is on top all along it
            self._phases.sort(key=lambda phase: phase[0][2])
        rgba = {name: to_rgba(colour) for name, colour in PHASE.items()}
        colours = [rgba[name] for _, name in self._phases]
        add_boxes(ax, [box for box, _ in self._phases], facecolor=colours, zorder=2, gid="phases")
        ends = [(right, right, top, bottom) for _, right, top, bottom in self._whole]
        add_boxes(ax, ends, edgecolor=PAPER, linewidth=0.7, zorder=2)
        shown = {name for box, name in self._phases if (box[1] - box[0]) * self.second > 0.1}
        key: list[Entry] = [swatch(name, PHASE[name]) for name in PHASE if name in shown]
        for fate, style in (THIN_FATES if crowded else FATES).items():
            if boxes := self._fates[fate]:
                if crowded and len(boxes) > _FEW:  # all of them would hide their neighbours
                    boxes = [box for box in boxes if self.lanes.is_on_top(box[2])] or boxes
                width = min(style.get("linewidth", 0), self.lanes.lane / 6)
                add_boxes(ax, boxes, **style | {"linewidth": width}, zorder=3, gid=fate)
                key.append(swatch(fate, **style))
        self._name_all()
        return key


def _unbroken(attempt: Attempt) -> list[tuple[float, float]]:
    """The stretches in which it ran. A hang parts one from the next."""
    stretches: list[tuple[float, float]] = []
    for _, start, end in attempt.phases:
        if stretches and start - stretches[-1][1] < _LEAST_HANG:
            start = stretches.pop()[0]
        stretches.append((start, end))
    return stretches


def _fates_of(attempt: Attempt, again: bool) -> Iterator[str]:
    if never_ran(attempt):
        yield "never ran"
        return
    if attempt.outcome != "completed":
        yield attempt.outcome
    if again:
        yield "done again"
    if attempt.backup:
        yield "backup"
