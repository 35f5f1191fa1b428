"""What workers say when they are pinged."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from mrsim.engines.engine import Engine
from mrsim.engines.state import Live, Worker
from mrsim.master.messages import Task


def at_work(workers: Iterable[Worker]) -> Iterator[Live]:
    return (live for worker in workers for live in worker.running.values() if live.active)


class Progress(Mapping[tuple[Task, int], float]):
    """How far each attempt is. It is worked out only if the master looks, which is seldom."""

    def __init__(self, engine: Engine, workers: list[Worker]) -> None:
        self._engine, self._workers = engine, workers

    @cached_property
    def _shares(self) -> dict[tuple[Task, int], float]:
        progress = self._engine.progress
        return {(live.task, live.worker.number): progress(live) for live in at_work(self._workers)}

    def __getitem__(self, attempt: tuple[Task, int]) -> float:
        return self._shares[attempt]

    def __iter__(self) -> Iterator[tuple[Task, int]]:
        return iter(self._shares)

    def __len__(self) -> int:
        return len(self._shares)

    def __repr__(self) -> str:
        return repr(self._shares)
