"""Playback: one frame of a view for each time, cheap enough to show twenty a second."""

import io
from typing import Any, Protocol

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from PIL import Image

from mrsim.plots import colours
from mrsim.plots.picture import Picture


class View(Protocol):
    """A picture of one moment: a still background, and a few artists that follow the time."""

    picture: Picture
    moving: list[Artist]

    def show(self, time: float) -> None: ...


class Film:
    """Draws a view's background once, and for each frame only what moves."""

    def __init__(self, view: View) -> None:
        self._view = view
        canvas: Any = FigureCanvasAgg(view.picture.figure)
        for artist in view.moving:
            artist.set_animated(True)
        canvas.draw()
        self._canvas, self._background = canvas, canvas.copy_from_bbox(view.picture.figure.bbox)

    def frame(self, time: float) -> bytes:
        """The view at `time`, as a PNG."""
        canvas, file = self._canvas, io.BytesIO()
        self._view.show(time)
        canvas.restore_region(self._background)
        for artist in sorted(self._view.moving, key=Artist.get_zorder):
            canvas.figure.draw_artist(artist)
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        paletted = image.quantize(palette=_PALETTE, dither=Image.Dither.NONE)
        paletted.save(file, "png", compress_level=1)
        return file.getvalue()


def _palette() -> Image.Image:
    """Our colours and their blends. One palette for all frames is quick, and cannot flicker."""
    own = to_rgba_array(colours.ALL)[:, :3] * 255
    paper, ink = own[:2]
    blends = [own + (paper - own) * share for share in (0.5, 0.25, 0.75, 0.12, 0.38, 0.62, 0.88)]
    blends += [own + (ink - own) * share for share in (0.25, 0.5, 0.75)]
    kept = list(own)
    for blend in np.concatenate(blends):
        # Pillow rounds a pixel down before it looks it up, so white would find a near-white.
        if blend.min() < 244 and np.abs(np.subtract(kept, blend)).max(axis=1).min() > 6:
            kept.append(blend)
    image = Image.new("P", (1, 1))
    image.putpalette(np.round(kept[:256]).astype(np.uint8).tobytes())
    return image


_PALETTE = _palette()
