"""What `simulate` promises beyond right answers: equal traces, and workloads that mirror jobs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import mrsim
from tests.oracle import sequential

TRACED = """
import sys, mrsim
def mapper(key, line):
    for word in set(line.split()):
        yield (word, len(word)), {word}
job = mrsim.Job(mapper, lambda key, values: len(values), reduce_tasks=5)
data = {n: f"some words come and go {n} {n * n}" for n in range(40)}
faults = [mrsim.RandomFaults(crashes=1, stragglers=2), mrsim.Hang(3, at=4, duration=20)]
mrsim.simulate(job, data, faults=faults, scale=5e5, seed=3).trace.save(sys.argv[1])
"""


def test_equal_arguments_give_equal_traces_under_any_hash_seed(tmp_path):
    root = str(Path(mrsim.__file__).parent.parent)
    for seed in "012":
        environment = os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": root}
        subprocess.run([sys.executable, "-c", TRACED, tmp_path / seed], env=environment, check=True)
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1
    assert any(a.outcome == "lost" for a in mrsim.Trace.load(tmp_path / "0").attempts)


def test_the_seed_matters():
    first, second = (mrsim.simulate(mrsim.Workload("1 GB"), seed=seed).trace for seed in (0, 1))
    assert first.replicas != second.replicas


def test_without_locality_maps_read_over_the_network():
    def node_local(policy):
        attempts = mrsim.simulate(mrsim.Workload("5 GB"), policy=policy).trace.attempts
        return sum(attempt.locality == "node" for attempt in attempts)

    assert node_local(mrsim.Policy(locality=False)) < 0.6 * node_local(None)


def test_input_in_a_dfs_keeps_its_placement_and_its_cluster():
    files = mrsim.DFS(mrsim.Cluster(workers=5, replication=2), chunk_size=10)
    files.pipe("/a.txt", b"some line\n" * 6)
    trace = mrsim.simulate(mrsim.examples.word_count(), mrsim.read_lines("/a.txt", fs=files)).trace
    assert trace.workers == 5
    assert list(map(set, trace.replicas)) == [
        set(chunk.replicas) for chunk in files.chunks("/a.txt")
    ]


def test_skew_shares_the_partitions_by_a_power_law():
    trace = mrsim.simulate(mrsim.Workload("110 MB", reduce_tasks=3, skew=1)).trace
    sizes = {a.task: a.input_size for a in trace.attempts if a.kind == "reduce" and a.finished}
    assert sizes == pytest.approx({"reduce-0": 60e6, "reduce-1": 30e6, "reduce-2": 20e6})


def test_a_workload_is_measured_from_a_job():
    # Each record is 16 bytes, and gives 48: 32 for partition 0, and 16 for partition 1.
    job = mrsim.Job(
        lambda k, v: [(0, v), (0, v), (1, v)],
        lambda k, v: sum(v),
        partitioner=lambda k, r: k,
        reduce_tasks=2,
    )
    data = [(n, n) for n in range(100)]
    workload = mrsim.Workload.measure(job, data, input_size="640 MB")
    assert (workload.map_tasks, workload.reduce_tasks, workload.map_ratio) == (10, 2, 3)
    assert workload.reduce_ratio == 16 * len(sequential(job.mapper, lambda k, v: [k], data)) / 4800
    assert workload.skew == pytest.approx(1, abs=0.011)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: mrsim.simulate(mrsim.Workload("1 GB"), []), TypeError, "has no data"),
        (lambda: mrsim.simulate(mrsim.Job(max)), TypeError, "needs its input"),
        (lambda: mrsim.simulate(max, []), TypeError, "must be a mrsim.Job"),
        (lambda: mrsim.simulate(mrsim.Workload("1 GB"), cluster=4), TypeError, "a Cluster"),
        (lambda: mrsim.simulate(mrsim.Workload("1 GB"), scale=0), ValueError, "scale"),
        (lambda: mrsim.Workload("1 PB"), ValueError, "limit of 100,000"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call()
