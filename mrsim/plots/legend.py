"""A legend that reads like lines of text. Matplotlib's own takes as long as a whole timeline."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2D, ScaledTranslation

from mrsim.plots.lettering import TEXT, Label, Labels, width_of

Entry = Rectangle | Line2D

ROW = 15  # lengths are in points
_SAMPLE = 16
_SPACE = 11


def swatch(label: str, colour: str = "none", **style: Any) -> Entry:
    """An entry for an area."""
    style = {"facecolor": colour, "linewidth": 0, **style}
    return Rectangle((0, 0), _SAMPLE, 9, label=label, **style)


def tile(label: str, colour: str, *, outline: str | None = None) -> Entry:
    """An entry for a small square."""
    return stroke(label, colour, marker="s", ls="", ms=8, mec=outline or colour, mew=1.5)


def stroke(label: str, colour: str, **style: Any) -> Entry:
    """An entry for a line or a marker."""
    return Line2D([], [], label=label, color=colour, markevery=[1], **style)


def add_legend(ax: Axes, entries: Sequence[Entry], left: float, top: float, room: float) -> float:
    """Set out `entries` from (`left`, `top`) off the corner of `ax`. Returns their height."""
    corner = ScaledTranslation(0, 0, ax.transAxes)  # type: ignore[arg-type]
    points = Affine2D().scale(1 / 72) + ax.figure.dpi_scale_trans + corner
    x, y, labels = left, top - ROW / 2, []
    for name, entry in {str(entry.get_label()): entry for entry in entries}.items():
        width = _SAMPLE + 4 + width_of(name, TEXT)
        if x > left and x + width > left + room:
            x, y = left, y - ROW
        if isinstance(entry, Line2D):
            entry.set_data([x, x + _SAMPLE / 2, x + _SAMPLE], [y] * 3)
        else:
            entry.set_xy((x, y - entry.get_height() / 2))
        entry.set(transform=points, clip_on=False)
        ax.add_artist(entry)
        labels.append(Label(x + _SAMPLE + 4, y, name, TEXT, align="left"))
        x += width + _SPACE
    Labels(ax, labels).set(offset_transform=points, gid="legend")
    return top - y + ROW / 2
