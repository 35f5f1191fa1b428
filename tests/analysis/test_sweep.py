import numpy as np
import pytest
from matplotlib.figure import Figure

import mrsim
from mrsim import Cluster, Crash, Policy, Workload, simulate, sweep

SMALL = Workload("500 MB")


def parity(key, number):
    yield number % 2, number


def total(key, numbers):
    return sum(numbers)


JOB, NUMBERS = mrsim.Job(parity, total), dict(enumerate(range(64)))


@pytest.mark.parametrize(
    ("setting", "job", "keywords"),
    [
        ({"workers": [1]}, SMALL, {"cluster": Cluster(workers=1)}),
        ({"disk": ["5 MB/s"]}, SMALL, {"cluster": Cluster(disk="5 MB/s")}),
        ({"replication": [1]}, SMALL, {"cluster": Cluster(replication=1)}),
        ({"locality": [False]}, SMALL, {"policy": Policy(locality=False)}),
        ({"input_size": ["1 GB"]}, Workload("1 GB"), {}),
        ({"skew": np.array([1.0]), "scale": 2}, Workload("500 MB", skew=1), {"scale": 2}),
    ],
)
def test_each_figure_is_what_simulate_gives(setting, job, keywords):
    [durations] = sweep(SMALL, seeds=2, **setting).durations.values()
    assert durations == [simulate(job, seed=seed, **keywords).duration for seed in (0, 1)]


def test_a_job_on_data_that_can_be_read_only_once():
    found = sweep(JOB, iter(NUMBERS.items()), combiner=[None, total], scale=10**6, seeds=1)
    combining = mrsim.Job(parity, total, combiner=total)
    assert found.means[total] == simulate(combining, NUMBERS, scale=10**6).duration
    assert found.best is total


def test_racks_that_were_asked_for_are_capped_at_the_workers():
    found = sweep(SMALL, workers=[2, 8], cluster=Cluster(racks=4), seeds=1)
    assert found.means[8] == simulate(SMALL, cluster=Cluster(racks=4)).duration
    assert found.means[2] == simulate(SMALL, cluster=Cluster(workers=2)).duration


def test_random_faults_differ_from_seed_to_seed():
    found = sweep(SMALL, backups=[True], faults=mrsim.RandomFaults(stragglers=1), seeds=2)
    second = simulate(SMALL, faults=mrsim.RandomFaults(stragglers=1, seed=1), seed=1)
    assert found.durations[True][1] == second.duration


def test_a_run_that_a_fault_ends_is_marked_and_never_the_best():
    faults = [Crash(0, at=1)]
    found = sweep(SMALL, replication=[1, 2], workers=2, faults=faults, seeds=2)
    assert found.durations[1] == [None, None] and found.means[1] is None
    assert found.best == 2
    assert "2 runs failed" in found._repr_html_()
    lines = {line.get_gid(): line for line in found.plot().figure.axes[0].lines}
    assert list(lines["the job failed"].get_xdata()) == [1]
    assert lines["mean"].get_ydata()[1] == found.means[2]


def test_a_bug_in_the_job_is_raised():
    with pytest.raises(mrsim.JobFailed, match="ZeroDivisionError"):
        sweep(mrsim.Job(lambda key, n: [(key, 1 / n)]), NUMBERS, workers=[2])


def test_labels_stay_text_and_it_draws_on_given_axes():
    found, ax = sweep(JOB, NUMBERS, name=["<b>", "$x^$"], seeds=1), Figure().add_subplot()
    assert found.plot(ax=ax)._repr_png_().startswith(b"\x89PNG")
    assert [label.get_text() for label in ax.get_xticklabels()] == ["<b>", "$x^$"]
    assert "&lt;b&gt;" in found._repr_html_()


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({}, TypeError, "was given none"),
        ({"workers": [2], "racks": [1]}, TypeError, "given workers and racks"),
        ({"worker": [2]}, TypeError, "did you mean workers"),
        ({"workers": []}, ValueError, "empty list"),
        ({"workers": [4, 0]}, ValueError, "at least 1"),
        ({"workers": [4], "seed": 1}, TypeError, "seeds=5"),
        ({"workers": [8, 2], "faults": [Crash(5)]}, ValueError, "does not exist"),
    ],
)
def test_wrong_arguments(keywords, error, words):
    with pytest.raises(error, match=words):
        sweep(SMALL, **keywords)
