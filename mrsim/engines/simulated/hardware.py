"""The machines and the network of a simulated cluster."""

from functools import lru_cache
from itertools import pairwise

import networkx as nx
import simpy

from mrsim.engines.simulated.links import Link
from mrsim.model.cluster import Cluster

Node = tuple[str, int]
ROOT: Node = ("root", 0)


def topology(rack_of: tuple[int, ...]) -> "nx.Graph[Node]":
    """The paper's two-level tree: workers hang off their rack's switch, and racks off the root."""
    tree: nx.Graph[Node] = nx.Graph()
    for worker, rack in enumerate(rack_of):
        nx.add_path(tree, [ROOT, ("rack", rack), ("worker", worker)])
    return tree


@lru_cache(maxsize=64)
def _paths_from_root(rack_of: tuple[int, ...]) -> list[list[tuple[Node, Node]]]:
    """For each worker, the cables from the root down to it."""
    paths = nx.single_source_shortest_path(topology(rack_of), ROOT)
    return [list(pairwise(paths["worker", worker])) for worker in range(len(rack_of))]


class Machine:
    """One worker's hardware."""

    def __init__(self, env: simpy.Environment, cluster: Cluster, number: int) -> None:
        self.cpu = Link(env, "cpu", number, 1, cluster.cores)  # its work is in seconds
        self.disk = Link(env, "disk", number, cluster.disk)
        # A straggler's process is slow to take and give data, though its hardware serves others
        # at full speed. Its own transfers pass through this link too, measured in seconds.
        self.pace = Link(env, "cpu", number, 1)
        self.up: list[Link] = []  # from the root down: the links that it sends on
        self.down: list[Link] = []  # and that it receives on
        self.slowdown: dict[str | None, float] = {}  # by resource; None is the whole process
        self.frozen = False

    def adjust(self) -> None:
        """Give each link the speed that follows from `slowdown` and `frozen`."""
        process = self.slowdown.get(None, 1)
        for link in (self.cpu, self.pace, self.disk, self.up[-1], self.down[-1]):
            slowdown = 1 if link is self.pace else self.slowdown.get(link.kind, 1)
            link.set_speed(
                0 if self.frozen else 1 / slowdown / (process if link.kind == "cpu" else 1)
            )


class Hardware:
    def __init__(self, env: simpy.Environment, cluster: Cluster) -> None:
        self.machines = [Machine(env, cluster, number) for number in range(cluster.workers)]
        cables: dict[Node, tuple[Link, Link]] = {}
        for machine, path in zip(self.machines, _paths_from_root(cluster.rack_of), strict=True):
            for _, below in path:
                if below not in cables:
                    kind, rate = (
                        ("uplink", cluster.uplink)
                        if below[0] == "rack"
                        else ("network", cluster.network)
                    )
                    cables[below] = Link(env, kind, below[1], rate), Link(env, kind, below[1], rate)
                machine.up.append(cables[below][0])
                machine.down.append(cables[below][1])

    def route(self, source: int, target: int) -> list[Link]:
        """The links between two workers: up to the switch that they share, and down again."""
        if source == target:
            return []
        sender, receiver = self.machines[source], self.machines[target]
        if sender.up[0] is receiver.up[0]:
            return [sender.up[1], receiver.down[1]]
        return sender.up + receiver.down
