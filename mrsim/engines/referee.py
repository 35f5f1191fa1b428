"""The rules that any master must keep. A student's master plays by them as the built-in does."""

import traceback
from collections import Counter, deque
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from mrsim.engines.state import Worker
from mrsim.master.messages import (
    Abort,
    Command,
    Commit,
    Done,
    Event,
    GiveUp,
    Pings,
    Reduce,
    Setup,
    Start,
    Task,
)
from mrsim.model.errors import brief
from mrsim.model.units import format_seconds
from mrsim.tasks.failure import source_lines, students_frames

SPARE_ATTEMPTS = 50  # at one task, beyond those that failures and faults account for


class Foul(Exception):
    """The master broke a rule."""


class Referee:
    """Stands between the engine and the master, and remembers what they last said."""

    def __init__(self, master: type, setup: Setup, workers: Sequence[Worker], faults: int) -> None:
        self._class, self._setup, self._workers = master, setup, workers
        self._master: Any = None
        self._tasks = {*setup.maps, *setup.reduces}
        self._starts: Counter[Task] = Counter()
        self._most_starts = SPARE_ATTEMPTS + setup.policy.max_attempts + 2 * faults
        self._most_commands = 1000 + 10 * (len(self._tasks) + len(workers))
        self._recent: deque[tuple[float, Event, list[Any]]] = deque(maxlen=8)

    def ask(self, event: Event, now: float) -> list[Any]:
        """The master's answer to `event`. Each command must still pass `check` in its turn."""
        commands: list[Any] = []
        self._recent.append((now, event, commands))
        try:
            if self._master is None:
                self._master = self._class(self._setup)
            answer = self._master.handle(event, now)
            if answer is not None:
                listed = answer if isinstance(answer, Iterable) else [answer]
                commands += islice(listed, self._most_commands)
        except (Exception, SystemExit) as error:
            lines = source_lines(students_frames(traceback.walk_tb(error.__traceback__)))
            raise Foul("\n".join([f"it raised {type(error).__name__}: {error}", *lines])) from error
        if len(commands) == self._most_commands:
            raise Foul(f"it gave commands without end, the last of them {brief(commands[-1])}")
        if not commands and isinstance(event, Pings):
            self._recent.pop()  # quiet pings would crowd out the events that matter
        return commands

    def excuse(self, task: Task) -> None:
        """An attempt found a record to skip. That is progress, not a loop."""
        self._starts[task] -= 1

    def check(self, command: Any, committed: Container[Task]) -> None:
        if not isinstance(command, Command):
            raise Foul(f"it gave {brief(command)}, which is not a command of mrsim.protocol")
        if broken := self._broken_rule(command, committed):
            raise Foul(f"it ordered {command}, but {broken}")

    def _broken_rule(self, command: Command, committed: Container[Task]) -> str | None:
        if isinstance(command, Abort):
            return None
        if isinstance(command, Done):
            final = self._setup.reduces or self._setup.maps
            if missing := [task for task in final if task not in committed]:
                return f"the job is not over: {missing[0]} has no committed output"
            return None if isinstance(command.counters, Mapping) else "counters must be a dict"
        if not isinstance(command.worker, int) or not 0 <= command.worker < len(self._workers):
            return f"there is no worker {command.worker!r}"
        if isinstance(command, GiveUp):
            return None
        task, worker = command.task, self._workers[command.worker]
        if not isinstance(task, Task) or task not in self._tasks:
            return f"{task!r} is not one of setup.maps or setup.reduces"
        if isinstance(command, Start):
            return self._broken_by_start(task, worker)
        if isinstance(command, Commit):
            if not worker.trusted:
                return (
                    f"it has given worker {worker.number} up, so that worker's reports are stale "
                    "and its disk will be wiped"
                )
            if task not in worker.finished:
                return f"{task} has not finished on worker {worker.number} since that worker joined"
        if isinstance(command, Reduce) and (task.kind != "reduce" or task not in worker.running):
            return f"{task} is not a reduce that is running on worker {worker.number}"
        return None

    def _broken_by_start(self, task: Task, worker: Worker) -> str | None:
        if not worker.trusted:
            return f"worker {worker.number} was given up for dead, or has not joined"
        if task in worker.running:
            return f"{task} is already running there"
        busy = [other for other in worker.running if other.kind == task.kind]
        if len(busy) >= self._setup.slots[task.kind]:
            return f"worker {worker.number} has no free {task.kind} slot: it runs {busy[0]}"
        self._starts[task] += 1
        if self._starts[task] > self._most_starts:
            return f"it has started {task} {self._most_starts} times: an endless loop of retries"
        return None

    def last_events(self) -> str:
        lines = ["The last events, each with the master's answer:"]
        for time, event, commands in self._recent:
            answer = ", ".join(map(brief, commands[:4])) + (", ..." if len(commands) > 4 else "")
            lines.append(f"  {format_seconds(time):>9}  {brief(event)} -> {answer or 'nothing'}")
        return "\n".join(lines)
