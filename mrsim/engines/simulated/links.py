"""Shared hardware. A CPU, a disk, one direction of a NIC and a rack's uplink are all links.

A link is shared equally among its current users. Rather than update every user whenever one
comes or goes, it keeps one figure, `served`: how much a user would have got who had been there
all along. A user who arrives needing x is done when `served` has grown by x.

A transfer uses several links at once, and ends when its slowest leg does.
"""

from collections.abc import Iterable
from heapq import heappop, heappush
from typing import Any

import simpy

_INSTANT = 1e-12  # as a share of the clock: any closer, and floats cannot tell two times apart

# A leg is [`served` at which it ends, a tie-breaker, its Transfer (None once over), link, amount].
Leg = list[Any]


class Link:
    __slots__ = (
        "_alarm",
        "_alarm_time",
        "_arrivals",
        "_env",
        "_legs",
        "_served",
        "_share",
        "_updated",
        "_users",
        "kind",
        "lanes",
        "owner",
        "rate",
        "speed",
    )

    def __init__(
        self, env: simpy.Environment, kind: str, owner: int, rate: float, lanes: int = 1
    ) -> None:
        """`lanes` users can each have the full `rate`: they are the cores of a CPU."""
        self.kind, self.owner, self.rate, self.lanes = kind, owner, rate, lanes
        self.speed = 1.0  # less on a straggler, and 0 while its worker hangs
        self._env = env
        self._legs: list[Leg] = []  # a heap
        self._users = self._arrivals = 0
        self._served = self._share = self._updated = self._alarm_time = 0.0
        self._alarm: simpy.Timeout | None = None

    def set_speed(self, speed: float) -> None:
        self._catch_up(self._env.now)
        self.speed = speed
        self._plan()

    def add(self, transfer: "Transfer", amount: float) -> Leg:
        self._catch_up(self._env.now)
        self._users += 1
        self._arrivals += 1
        leg = [self._served + amount, self._arrivals, transfer, self, amount]
        heappush(self._legs, leg)
        self._plan()
        return leg

    def remove(self, leg: Leg) -> None:
        self._catch_up(self._env.now)
        leg[2] = None
        self._users -= 1
        self._plan()

    def left(self, leg: Leg) -> float:
        served = self._served + self._share * (self._env.now - self._updated)
        return 0.0 if leg[2] is None else max(0.0, float(leg[0]) - served)

    def _catch_up(self, now: float) -> None:
        self._served += self._share * (now - self._updated)
        self._updated = now

    def _plan(self) -> None:
        """Work out each user's share, and see that an alarm rings when the next leg ends."""
        legs, users = self._legs, self._users
        if not users:
            legs.clear()
            self._served = self._share = 0.0
            return
        while legs[0][2] is None:
            heappop(legs)
        rate = self.rate * self.speed
        self._share = share = rate if users <= self.lanes else rate * self.lanes / users
        if not share:
            return
        delay = (legs[0][0] - self._served) / share
        if self._alarm is None or self._updated + delay < self._alarm_time:
            # An alarm that is set too early is kept. It finds nothing done, and sets the next.
            self._alarm = simpy.Timeout(self._env, delay if delay > 0 else 0)
            self._alarm.callbacks.append(self._ring)
            self._alarm_time = self._updated + delay

    def _ring(self, alarm: simpy.Event) -> None:
        if alarm is not self._alarm:
            return
        self._alarm = None
        self._catch_up(self._env.now)
        legs, ended = self._legs, []
        reached = self._served + (self._served + self._share * self._updated) * _INSTANT
        while legs and legs[0][0] <= reached:
            leg = heappop(legs)
            if (transfer := leg[2]) is not None:
                leg[2] = None
                self._users -= 1
                transfer.legs_left -= 1
                if not transfer.legs_left:
                    ended.append(transfer)
        self._plan()
        for transfer in ended:
            transfer.ended(slowest=self)


class Transfer:
    """An amount of work on each of several links."""

    __slots__ = ("_legs", "legs_left")

    def __init__(self, needs: Iterable[tuple[Link, float]]) -> None:
        self._legs = [link.add(self, amount) for link, amount in needs]
        self.legs_left = len(self._legs)

    def ended(self, slowest: Link) -> None:
        """All its legs are done, last of all the one on the link `slowest`."""
        raise NotImplementedError

    def progress(self) -> float:
        return 1 - max([float(leg[3].left(leg) / (leg[4] or 1)) for leg in self._legs])

    def cancel(self) -> None:
        for leg in self._legs:
            if leg[2] is not None:
                leg[3].remove(leg)
