"""All that a master is told, and all that it can order.

A master is a class. The engine makes one with a `Setup`, and calls `handle(event, now)` for
each event. `handle` yields commands, or returns a list of them. A task and a worker together
name an attempt, since a worker never runs one task twice at once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mrsim.model.policy import Policy


class Task(NamedTuple):
    """A map task, numbered as its split is, or a reduce task, numbered as its partition is."""

    kind: str  # "map" or "reduce"
    number: int

    def __repr__(self) -> str:
        return f"{self.kind}-{self.number}"


@dataclass(frozen=True, kw_only=True)
class Setup:
    """The job and the cluster, as the master sees them."""

    maps: tuple[Task, ...]
    reduces: tuple[Task, ...]  # none in a map-only job
    split_sizes: tuple[float, ...]  # by map number
    replicas: tuple[tuple[int, ...], ...]  # by map number: the workers that hold the split
    rack_of: tuple[int, ...]  # by worker
    slots: Mapping[str, int]  # how many tasks of each kind one worker runs at once
    policy: Policy  # with heartbeat and timeout filled in


@dataclass(frozen=True, slots=True)
class Joined:
    """These workers are ready, with empty slots and empty disks.

    One that the master still counts as alive has restarted, and has lost all that it had.
    """

    workers: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Pings:
    """A round of pings, once every heartbeat: who answered, and how far their attempts are.

    `progress[task, worker]` runs from 0 to 1. A reduce stays at 0 until it is told to `Reduce`.
    Read it while you handle the event; to keep it, keep `dict(progress)`.
    """

    answered: frozenset[int]
    progress: Mapping[tuple[Task, int], float] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Copied:
    """A reduce attempt holds this many of its M regions, and can fetch no more for now."""

    task: Task
    worker: int
    regions: int


@dataclass(frozen=True, slots=True)
class Finished:
    """An attempt ran to its end, and its slot is free. Its output is private until `Commit`.

    The report may be stale: a worker that was given up can wake and send one.
    """

    task: Task
    worker: int
    counters: Mapping[str, int] = field(repr=False)
    regions: Sequence[float] = field(repr=False)  # a map's bytes for each partition


@dataclass(frozen=True, slots=True)
class Failed:
    """The user's code failed, and the attempt's slot is free.

    If `will_skip`, later attempts will leave out the bad record, so this one need not count.
    """

    task: Task
    worker: int
    error: str = field(repr=False)
    will_skip: bool = False


@dataclass(frozen=True, slots=True)
class Start:
    """Begin an attempt in a free slot of a worker that has joined and was not given up since."""

    task: Task
    worker: int
    backup: bool = field(default=False, kw_only=True)


@dataclass(frozen=True, slots=True)
class Commit:
    """Make a finished attempt's output the output of its task.

    For a map, this tells all reducers, present and future, where to fetch its regions. For a
    reduce, or a map with no reducers, it is the atomic rename, and the output is safe for good.
    """

    task: Task
    worker: int


@dataclass(frozen=True, slots=True)
class Reduce:
    """Let a reduce attempt stop copying, sort what it holds and call the user's reducer."""

    task: Task
    worker: int


@dataclass(frozen=True, slots=True)
class Kill:
    """Stop an attempt and free its slot. Nothing happens if it is not running."""

    task: Task
    worker: int


@dataclass(frozen=True, slots=True)
class GiveUp:
    """Declare a worker dead. Its attempts and its map output can no longer be used.

    If it is in fact alive, it learns of this at a later ping, wipes its disk and joins anew.
    """

    worker: int


@dataclass(frozen=True, slots=True)
class Done:
    """End the job with these counters. All of its output must have been committed."""

    counters: Mapping[str, int] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Abort:
    """End the job with `JobFailed(reason)`."""

    reason: str


Event = Joined | Pings | Copied | Finished | Failed
Command = Start | Commit | Reduce | Kill | GiveUp | Done | Abort
