"""What befell the workers, gathered from a trace's events."""

import math
from dataclasses import dataclass

from mrsim.model.trace import Trace
from mrsim.plots.history import outages


@dataclass(eq=False)
class Mishap:
    """A stretch in which one worker was dead, hung or slow. What never happened is at infinity."""

    cause: str  # "crash", "hang", "straggler", or its slow "disk" or "network"
    worker: int
    start: float
    end: float = math.inf  # when it came back, or its state changed again
    returned: bool = False
    noticed: float = math.inf  # when the master gave it up, or heard that it had restarted
    slowdown: float = math.inf
    resource: str | None = None  # the only part of it that is slow

    @property
    def silent(self) -> bool:
        return self.cause in ("crash", "hang")

    @property
    def unnoticed_until(self) -> float:
        return min(self.end, self.noticed)


def mishaps(trace: Trace) -> list[Mishap]:
    """All of them, in the order in which they began."""
    found: list[Mishap] = []
    returns = {(e.worker, e.time) for e in trace.events if e.kind in ("restart", "wake")}
    for out in outages(trace):
        noticed = min(out.noticed, out.end) if out.kind == "crash" else out.noticed
        returned = (out.worker, out.end) in returns
        found.append(Mishap(out.kind, out.worker, out.start, out.end, returned, noticed))
    slow: dict[tuple[int, str], Mishap] = {}
    for time, kind, worker, _, detail in trace.events:
        if kind == "slow" and worker is not None:
            resource, _, times = detail.rpartition(" ")
            if (worker, resource) in slow:
                slow.pop((worker, resource)).end = time
            if (slowdown := float(times.removesuffix("x"))) > 1:
                cause = resource if resource in ("disk", "network") else "straggler"
                mishap = Mishap(cause, worker, time, slowdown=slowdown, resource=resource or None)
                slow[worker, resource] = mishap
                found.append(mishap)
    return sorted(found, key=lambda mishap: mishap.start)
