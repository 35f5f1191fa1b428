"""Link sharing: against exact max-min fairness, and against the laws of nature."""

from collections import defaultdict
from statistics import median

import pytest
import simpy

import mrsim
from mrsim.engines.simulated.hardware import Hardware
from mrsim.engines.simulated.links import Link
from tests import maxmin


def test_on_one_link_sharing_is_exact():
    env = simpy.Environment()
    link = Link(env, "disk", 0, 10)
    flows = [(0, 100, [link]), (2, 20, [link]), (20, 5, [link])]
    assert maxmin.exact_ends(flows) == pytest.approx([12, 6, 20.5])
    assert maxmin.simulated_ends(env, flows) == pytest.approx([12, 6, 20.5])


def test_the_oracle_hands_on_what_a_flow_cannot_use():
    env = simpy.Environment()
    narrow, wide = Link(env, "disk", 0, 1), Link(env, "network", 0, 10)
    assert maxmin.fair_rates({"a": [narrow, wide], "b": [wide]}) == {"a": 1, "b": 9}


def test_shuffles_take_nearly_as_long_as_under_exact_fairness():
    errors = [abs(maxmin.error_in_total_time(seed)) for seed in range(40)]
    assert median(errors) < 0.02
    assert max(errors) < 0.25


@pytest.mark.parametrize(("maps", "reduces"), [(24, 6), (400, 40)], ids=["exact", "batched"])
def test_bytes_are_conserved_and_no_link_beats_its_rate(maps, reduces):
    cluster = mrsim.Cluster(workers=12, racks=3, uplink="80 MB/s")
    workload = mrsim.Workload(
        "4 GB",
        map_tasks=maps,
        reduce_tasks=reduces,
        map_ratio=1.5,
        reduce_ratio=0.5,
        skew=1,
        map_speed="200 MB/s",
    )
    trace = mrsim.simulate(workload, cluster=cluster, policy=mrsim.Policy(backups=False)).trace
    moved, carried = defaultdict(float), defaultdict(list)
    hardware = Hardware(simpy.Environment(), cluster)
    for flow in trace.flows:
        moved[flow.kind] += flow.size
        disk = hardware.machines[flow.target if flow.kind == "replica" else flow.source].disk
        for link in (disk, *hardware.route(flow.source, flow.target)):
            carried[link].append(flow)
    expected = {"input": 4e9, "shuffle": 6e9, "output": 3e9, "replica": 6e9}
    assert {kind: moved[kind] for kind in expected} == pytest.approx(expected)
    for link, flows in carried.items():  # in every window, count the flows wholly inside it
        flows.sort(key=lambda flow: flow.end)
        for start in {flow.start for flow in flows}:
            total = 0
            for flow in flows:
                if flow.start >= start:
                    total += flow.size
                    assert total <= link.rate * (flow.end - start) * (1 + 1e-6)
