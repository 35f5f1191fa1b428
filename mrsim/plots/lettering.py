"""Many short labels as one artist. A matplotlib Text takes a millisecond, and these far less.

Labels are drawn as typed: `$x^` is never taken for mathematics.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Bbox, IdentityTransform

from mrsim.plots.colours import INK

Align = Literal["left", "center", "right"]

# DejaVu comes with matplotlib. The others lend the Chinese, Japanese or Korean that it lacks.
_SPARE_FONTS = {"Arial Unicode MS", "Malgun Gothic", "Microsoft YaHei", "Noto Sans CJK JP"}
FONT: Any = ["DejaVu Sans", *sorted(_SPARE_FONTS.intersection(fontManager.get_font_names()))]
TEXT = 10  # sizes are in points
HEADING = 12
_MIDDLE = 0.35  # of a line of text, in font sizes above the baseline


class Label(NamedTuple):
    x: float
    y: float
    text: str
    size: float = 9
    colour: str = INK
    align: Align = "center"
    bold: bool = False


class Labels(PathCollection):
    """Labels at data coordinates. `labels` lists those now shown."""

    def __init__(self, ax: Axes, labels: Iterable[Label] = (), *, zorder: float = 8) -> None:
        super().__init__([], sizes=[1], offset_transform=ax.transData, linewidths=0.2)
        self.set(transform=IdentityTransform(), zorder=zorder, clip_on=False, snap=False)
        ax.add_collection(self, autolim=False)
        self.write(labels)

    def write(self, labels: Iterable[Label]) -> None:
        self.labels = labels = [label for label in labels if label.text.strip()]
        self.set_paths([_outline(a.text, a.size, a.align, a.bold) for a in labels])
        self.set_offsets(np.reshape([label[:2] for label in labels], (-1, 2)))
        self.set_color([label.colour for label in labels])

    def get_window_extent(self, renderer: RendererBase | None = None) -> Bbox:
        """Where the labels lie, for the layout engine of a figure that the user made."""
        places = self.get_offset_transform().transform(self.get_offsets())
        scale = self.figure.dpi / 72
        box = Bbox.null()
        for outline, place in zip(self.get_paths(), places, strict=True):
            box.update_from_data_xy(np.multiply(outline.vertices, scale) + place, ignore=False)
        return box


@lru_cache(maxsize=4096)
def width_of(text: str, size: float, *, bold: bool = False) -> float:
    """In points."""
    return size * sum(_glyph(letter, bold)[1] for letter in text)


def fitting(choices: Iterable[str], room: float, size: float) -> str:
    """The first of `choices` that fits in `room` points, or else nothing."""
    return next((text for text in choices if width_of(text, size) <= room), "")


def shortened(text: str, room: float, size: float, *, bold: bool = False) -> str:
    """`text` on one line, cut short if it takes more than `room` points."""
    text = " ".join(text[:300].splitlines())
    if width_of(text, size, bold=bold) <= room:
        return text
    while text and width_of(text + "…", size, bold=bold) > room:
        text = text[:-1]
    return text + "…"


@lru_cache(maxsize=1024)
def _glyph(letter: str, bold: bool) -> tuple[Path, float]:
    """A letter's outline and width at size 1."""
    scale = text_to_path.FONT_SCALE
    font = FontProperties(family=FONT, weight="bold" if bold else "normal", size=scale)
    points, codes = text_to_path.get_text_path(font, letter)
    pair, single = (
        text_to_path.get_text_width_height_descent(text, font, False)[0]
        for text in (f"|{letter}|", "||")
    )
    return Path(np.reshape(points, (-1, 2)) / scale, codes), (pair - single) / scale


@lru_cache(maxsize=256)  # playback makes a new heading for every frame
def _outline(text: str, size: float, align: Align, bold: bool) -> Path:
    x = -width_of(text, 1, bold=bold) * {"left": 0, "center": 0.5, "right": 1}[align]
    points, codes = [], []
    for letter in text:
        glyph, width = _glyph(letter, bold)
        points.append(np.add(glyph.vertices, (x, -_MIDDLE)))
        codes.append(np.asarray(glyph.codes))
        x += width
    return Path(np.concatenate(points) * size, np.concatenate(codes))
