"""What the engine asks of a worker process, one errand at a time, and how the worker does it."""

import os
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

from mrsim.model.split import Split
from mrsim.tasks.attempt import TaskAttempt
from mrsim.tasks.failure import Failure, is_disk_full
from mrsim.tasks.mapping import MapAttempt
from mrsim.tasks.reducing import ReduceAttempt
from mrsim.tasks.report import Desk, Extent, Monitor, Orders, Report
from mrsim.tasks.runs import Run
from mrsim.tasks.shipping import Shipment

_COPY_BYTES = 1 << 20


@dataclass(frozen=True, kw_only=True)
class Compute:
    """Run a map on `split`, or else a reduce on the `regions` that were copied to `inbox`."""

    orders: Orders
    folder: str  # the worker's local disk
    output: str
    text: str | None
    split: Split | None = None
    inbox: str = ""
    regions: tuple[Extent, ...] = ()


@dataclass(frozen=True)
class Fetch:
    """Copy regions from other workers' disks to the end of `inbox`."""

    inbox: str
    regions: dict[int, tuple[str, Extent]]  # by map: its file, and the region's place in it


Errand = Compute | Fetch
Copies = dict[int, Extent]  # by map: the region's place in the inbox


class Clerk:
    """Runs errands, in a worker process or, with `workers=0`, in the caller's."""

    def __init__(self, shipment: Shipment, monitor: Monitor) -> None:
        self.shipment, self.monitor = shipment, monitor
        self.error: BaseException | None = None  # what user code last raised

    def run(self, errand: Errand) -> Report | Copies:
        try:
            return _fetch(errand) if isinstance(errand, Fetch) else self._compute(errand)
        except OSError as error:
            if not is_disk_full(error):
                raise
            return Report(failure=Failure(kind="disk", role="worker", did="", error=str(error)))

    def _compute(self, errand: Compute) -> Report:
        with ExitStack() as files:
            desk = Desk(
                output=files.enter_context(open(errand.output, "wb")),
                text=files.enter_context(open(errand.text, "wb")) if errand.text else None,
                scratch=lambda: tempfile.TemporaryFile(dir=errand.folder),  # noqa: SIM115
                monitor=self.monitor,
            )
            attempt: TaskAttempt
            if errand.split is not None:
                attempt = MapAttempt(self.shipment, errand.orders, desk, errand.split)
            else:
                inbox = files.enter_context(open(errand.inbox, "a+b"))
                regions = [Run(inbox, extent) for extent in errand.regions]
                attempt = ReduceAttempt(self.shipment, errand.orders, desk, regions)
            report = attempt.run()
        self.error = attempt.error
        if errand.inbox:
            os.remove(errand.inbox)
        return report


def _fetch(errand: Fetch) -> Copies:
    copies = {}
    with open(errand.inbox, "ab") as inbox:
        for number, (path, extent) in errand.regions.items():
            start = inbox.tell()
            try:
                with open(path, "rb") as source:
                    _copy(source, extent, inbox)
            except (FileNotFoundError, PermissionError):  # its worker has just died
                continue
            copies[number] = extent._replace(start=start, end=inbox.tell())
    return copies


def _copy(source: IO[bytes], extent: Extent, target: IO[bytes]) -> None:
    source.seek(extent.start)
    for offset in range(extent.start, extent.end, _COPY_BYTES):
        target.write(source.read(min(_COPY_BYTES, extent.end - offset)))
