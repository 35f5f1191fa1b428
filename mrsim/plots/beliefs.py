"""The master's table at any time, rebuilt from what the trace says it heard and ordered."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from mrsim.model.trace import Trace


class Row(NamedTuple):
    """What the master believes of one task."""

    state: str = "idle"  # or "in progress" or "completed"
    workers: tuple[int, ...] = ()  # several, if it has a backup


class Beliefs:
    """`tasks` names the rows: the maps, and then the reduces."""

    def __init__(self, trace: Trace) -> None:
        counts = {"map": trace.map_tasks, "reduce": trace.reduce_tasks}
        self.tasks = [f"{kind}-{n}" for kind, count in counts.items() for n in range(count)]
        self._trace = trace
        self._position = {task: position for position, task in enumerate(self.tasks)}
        self._now: defaultdict[str, Row] = defaultdict(Row)
        self._versions = [Row()]  # every row that there ever was, in order of time
        self._changes: list[tuple[float, int]] = []  # for each after the first: when, and whose
        self._replay()
        self._times, self._whose = np.reshape(self._changes, (-1, 2)).T

    def at(self, time: float) -> list[Row]:
        count = int(np.searchsorted(self._times, time, side="right"))
        latest = np.zeros(len(self.tasks), int)
        np.maximum.at(latest, self._whose[:count].astype(int), np.arange(1, count + 1))
        return [self._versions[version] for version in latest.tolist()]

    def dies_with_worker(self, task: str, row: Row) -> bool:
        """Completed output is safe in the shared file system, unless it is a map's regions."""
        return row.state != "completed" or (task[0] == "m" and bool(self._trace.reduce_tasks))

    def _replay(self) -> None:
        given: defaultdict[int, list[str]] = defaultdict(list)
        for time, kind, worker, task, _ in self._trace.events:
            if worker is None:
                continue
            if kind in ("give_up", "join"):
                for each in given.pop(worker, ()):
                    if self.dies_with_worker(each, self._now[each]):
                        self._drop(time, each, worker)
            elif task is None:
                continue
            elif kind == "start":
                given[worker].append(task)
                twins = self._now[task].workers if self._now[task].state == "in progress" else ()
                self._set(time, task, Row("in progress", (*twins, worker)))
            elif kind == "commit":
                self._set(time, task, Row("completed", (worker,)))
            elif kind in ("fail", "kill") and self._now[task].state == "in progress":
                self._drop(time, task, worker)

    def _drop(self, time: float, task: str, worker: int) -> None:
        state, workers = self._now[task]
        if worker in workers:
            rest = tuple(other for other in workers if other != worker)
            self._set(time, task, Row(state, rest) if rest else Row())

    def _set(self, time: float, task: str, row: Row) -> None:
        self._now[task] = row
        self._versions.append(row)
        self._changes.append((time, self._position[task]))
