"""The copy phase of reduce attempts: fetch what is offered, wait for the rest, tell the master."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mrsim.engines.shuffle import Shuffle, lowest
from mrsim.engines.state import Live
from mrsim.master.messages import Copied

if TYPE_CHECKING:
    from mrsim.engines.driver import Driver


class Copying:
    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.shuffle = Shuffle(driver.trace.map_tasks, driver.trace.reduce_tasks)
        self._copiers: dict[Live, None] = {}
        self._offered = False  # since the last ping

    def begin(self, live: Live) -> None:
        if live.worker.trusted and not live.reducing:
            self._copiers[live] = None
            self._advance(live)

    def leave(self, live: Live) -> None:
        self._copiers.pop(live, None)

    def is_on(self, event: Copied) -> bool:
        """Whether the attempt that sent `event` is still copying."""
        return self.driver.workers[event.worker].running.get(event.task) in self._copiers

    def finish(self, live: Live) -> None:
        """The master has said `Reduce`."""
        if live.active and not live.reducing:
            live.reducing = True
            self.leave(live)
            self.driver.note("reduce", live.worker.number, live.task)
            self.driver.engine.reduce(live)

    def offer(self, live: Live) -> None:
        """The master has committed a map."""
        self._offered = True
        if self.shuffle.commit(live) and self.shuffle.announce():
            self.advance_all()

    def announce_leftovers(self) -> None:
        """When maps have stopped finishing, a part of a batch need not wait for the rest."""
        if not self._offered and self.shuffle.announce():
            self.advance_all()
        self._offered = False

    def fetched(self, live: Live, asked: int, got: int) -> None:
        """A fetch has ended. The maps that it did not get will be asked for again."""
        live.fetches -= 1
        live.held |= got
        if got != asked:
            live.claimed &= ~(asked ^ got)
        if live in self._copiers:
            self._advance(live)

    def advance_all(self) -> None:
        for live in list(self._copiers):
            if live in self._copiers:
                self._advance(live)

    def _advance(self, live: Live) -> None:
        if live.worker.state != "up":
            return
        driver, engine, shuffle = self.driver, self.driver.engine, self.shuffle
        if shuffle.silent:
            self._knock(live)
        while live.fetches < engine.parallel_fetches and (
            wanted := shuffle.within_reach & ~live.claimed
        ):
            live.fetches += 1
            live.claimed |= engine.fetch(live, wanted)
        if not live.fetches:
            live.enter("wait", engine.now)
            if (regions := live.held.bit_count()) != live.reported:
                live.reported = regions
                driver.tell(Copied(live.task, live.worker.number, regions))

    def _knock(self, live: Live) -> None:
        """Note a fetch from a silent worker. The reducer can only wait for it, or for a rerun."""
        shuffle = self.shuffle
        if missed := shuffle.announced & shuffle.silent & ~live.claimed & ~live.missed:
            live.missed |= missed
            source = shuffle.source[lowest(missed)]
            detail = f"{source.task} on worker {source.worker.number}"
            self.driver.note("fetch_failed", live.worker.number, live.task, detail)

    def hold_up(self) -> str | None:
        """In words, what some waiting reducer is waiting for."""
        everything = (1 << self.shuffle.map_tasks) - 1
        for live in self._copiers:
            if live.worker.state != "up":
                continue
            who = f"{live.task} on worker {live.worker.number}"
            if live.held == everything:
                return f"{who} holds every region, but was never told to Reduce"
            number = lowest(everything & ~live.held)
            if source := self.shuffle.source.get(number):
                return (
                    f"{who} waits for map-{number}, whose output was lost with worker "
                    f"{source.worker.number}, and no rerun of it has been committed"
                )
            return f"{who} waits for map-{number}, which has never been committed"
        return None
