"""A trace's flows as arrays, to ask how many bytes went where, and when."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrsim.model.trace import Trace

KINDS = ("input", "shuffle", "output", "replica", "spill")


class Traffic:
    """Each flow is taken to move at one rate from its start to its end."""

    def __init__(self, trace: Trace) -> None:
        codes = {kind: code for code, kind in enumerate(KINDS)}
        table = np.fromiter(
            ((codes[f.kind], f.source, f.target, f.start, f.end, f.size) for f in trace.flows),
            np.dtype((float, 6)),
        )
        self.kind, self.source, self.target = table[:, :3].T.astype(int)
        self.start, self.end, self.size = table[:, 3:].T.copy()
        self.end = np.maximum(self.end, self.start + 1e-6)
        self.rate = self.size / (self.end - self.start)
        self.remote = self.source != self.target

    def under_way(self, kind: str, time: float) -> NDArray[Any]:
        """Positions in `Trace.flows`."""
        now = (self.start <= time) & (time < self.end)
        return np.flatnonzero(now & (self.kind == KINDS.index(kind)))

    def rates_between(self, start: float, end: float) -> NDArray[Any]:
        """Each flow's mean rate over this stretch of time."""
        overlap = np.minimum(self.end, end) - np.maximum(self.start, start)
        return np.asarray(self.rate * overlap.clip(0) / (end - start))

    def load(
        self, chosen: NDArray[Any], owner: NDArray[Any], owners: int, step: float, steps: int
    ) -> NDArray[Any]:
        """The rate of the `chosen` flows, with a row for each owner and a column for each step."""
        # A flow raises its owner's rate where it starts and lowers it where it ends. The step in
        # which that happens gets its share of the change, and the next step the rest.
        changes = np.zeros((owners, steps + 2))
        for times, sign in ((self.start, 1), (self.end, -1)):
            past, column = np.modf((times[chosen] / step).clip(0, steps))
            for later, share in ((0, 1 - past), (1, past)):
                cells = owner[chosen], column.astype(int) + later
                np.add.at(changes, cells, sign * share * self.rate[chosen])
        return np.asarray(changes.cumsum(axis=1)[:, :steps].clip(0))
