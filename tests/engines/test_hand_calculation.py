"""Simulated times, where pencil and paper can give them too."""

import pytest

import mrsim

INSTANT = 1e18  # a rate that takes no time
NO_CPU = {"map_speed": INSTANT, "sort_speed": INSTANT, "reduce_speed": INSTANT}
AFTER_THE_MAPS = mrsim.Policy(slowstart=1, backups=False)


def cluster(**given):
    plain = {"disk": INSTANT, "network": INSTANT, "uplink": INSTANT, "memory": "1 TB"}
    return mrsim.Cluster(**{"task_startup": 0, "output_replication": 1, **plain, **given})


def phases(attempt):
    seconds = {}
    for name, start, end in attempt.phases:
        seconds[name] = seconds.get(name, 0) + end - start
    return {name: round(time, 6) for name, time in seconds.items() if time > 1e-6}


def test_one_task_on_one_disk():
    workload = mrsim.Workload(
        "1 GB",
        map_tasks=1,
        reduce_tasks=1,
        map_ratio=0.5,
        reduce_ratio=0.2,
        map_speed="50 MB/s",
        sort_speed="250 MB/s",
        reduce_speed="125 MB/s",
    )
    result = mrsim.simulate(workload, cluster=cluster(workers=1, disk="100 MB/s"))
    mapping, reducing = map(phases, result.trace.attempts)
    assert mapping == {"read": 10, "map": 20, "spill": 5}
    assert reducing == {"copy": 5, "sort": 2, "reduce": 4, "write": 1}
    assert result.duration == pytest.approx(47)


def test_two_flows_share_one_link():
    # Three workers map 300 MB each. The one reducer fetches two of them through its one NIC.
    workload = mrsim.Workload("900 MB", map_tasks=3, reduce_tasks=1, **NO_CPU)
    hardware = cluster(workers=3, racks=1, network="100 MB/s")
    result = mrsim.simulate(workload, cluster=hardware, policy=AFTER_THE_MAPS)
    remote = [flow for flow in result.trace.flows if flow.source != flow.target]
    assert [(flow.end - flow.start, flow.limit) for flow in remote] == [
        (pytest.approx(6), "network")
    ] * 2
    assert result.duration == pytest.approx(6)


def test_a_shuffle_is_bound_by_the_uplink():
    # Half of the 8 GB crosses between the racks, 2 GB each way, at 100 MB/s.
    workload = mrsim.Workload("8 GB", map_tasks=8, reduce_tasks=8, **NO_CPU)
    hardware = cluster(workers=8, racks=2, replication=8, uplink="100 MB/s")
    assert mrsim.simulate(
        workload, cluster=hardware, policy=AFTER_THE_MAPS
    ).duration == pytest.approx(20)


@pytest.mark.parametrize(("cores", "seconds"), [(1, 40), (2, 20), (4, 10)])
def test_cores_map_side_by_side(cores, seconds):
    workload = mrsim.Workload("400 MB", map_tasks=4, map_ratio=0, map_speed="10 MB/s")
    result = mrsim.simulate(workload, cluster=cluster(workers=1, cores=cores))
    assert result.duration == pytest.approx(seconds)


@pytest.mark.parametrize(("copies", "seconds"), [(1, 0), (2, 10), (3, 10)])
def test_output_pays_for_its_replicas_and_crosses_racks_once(copies, seconds):
    workload = mrsim.Workload("1 GB", map_tasks=1, reduce_tasks=1, **NO_CPU)
    hardware = cluster(workers=4, uplink="100 MB/s", output_replication=copies)
    result = mrsim.simulate(workload, cluster=hardware)
    assert result.duration == pytest.approx(seconds, abs=1e-6)
    copied = sum(flow.size for flow in result.trace.flows if flow.kind == "replica")
    assert copied == pytest.approx((copies - 1) * 1e9)


@pytest.mark.parametrize(("memory", "passes"), [("1 GB", 0), ("100 MB", 1), ("10 MB", 2)])
def test_data_past_memory_pays_for_extra_passes(memory, passes):
    workload = mrsim.Workload("1 GB", map_tasks=1, reduce_tasks=1, **NO_CPU)
    result = mrsim.simulate(workload, cluster=cluster(workers=1, disk="100 MB/s", memory=memory))
    mapping, reducing = map(phases, result.trace.attempts)
    assert mapping["spill"] == 10 + 20 * passes
    assert reducing.get("sort", 0) == 20 * passes


@pytest.mark.parametrize(
    ("resource", "seconds"), [(None, 150), ("cpu", 110), ("disk", 70), ("network", 30)]
)
def test_a_straggler_slows_its_resource(resource, seconds):
    workload = mrsim.Workload("1 GB", map_tasks=1, map_ratio=0, map_speed="50 MB/s")
    fault = mrsim.Straggler(0, slowdown=5, resource=resource)
    result = mrsim.simulate(workload, cluster=cluster(workers=1, disk="100 MB/s"), faults=[fault])
    assert result.duration == pytest.approx(seconds)


def test_a_short_hang_costs_its_duration():
    workload = mrsim.Workload("100 MB", map_tasks=1, map_ratio=0, map_speed="10 MB/s")
    result = mrsim.simulate(
        workload, cluster=cluster(workers=1), faults=[mrsim.Hang(0, at=4, duration=3)]
    )
    assert result.duration == pytest.approx(13)


def test_scale_multiplies_times_and_leaves_output_and_counters():
    job, data = mrsim.Job(lambda k, v: [(v, 1)], lambda k, v: sum(v)), dict(enumerate("abcabc"))
    hardware = cluster(workers=1, disk="1 MB/s")
    small, large = (mrsim.simulate(job, data, cluster=hardware, scale=s) for s in (1, 200))
    assert large.duration == pytest.approx(200 * small.duration)
    assert (large.output, large.counters) == (small.output, small.counters)
