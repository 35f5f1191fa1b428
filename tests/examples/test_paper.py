"""The 2004 experiments. tests/benchmarks/paper.py runs all four, on five seeds."""

from dataclasses import replace
from itertools import pairwise

import pytest

from mrsim.examples import paper


def test_grep_at_full_size_takes_about_as_long_as_in_the_paper():
    result = paper.reproduce("grep")
    assert (result.trace.map_tasks, result.trace.workers) == (15_000, 1750)
    assert result.duration == pytest.approx(150, rel=0.1)
    assert paper.plot("grep", result)._repr_png_().startswith(b"\x89PNG")


def test_the_sorts_differ_only_in_backups_and_crashes():
    sort, no_backups, killed = map(paper.settings, ["sort", "sort_no_backups", "sort_killed"])
    assert no_backups == sort | {"policy": replace(sort["policy"], backups=False)}
    assert killed == sort | {"faults": killed["faults"]}
    assert len(set(killed["faults"]) - set(sort["faults"])) == 200
    assert paper.settings("grep")["cluster"] == sort["cluster"]


@pytest.mark.parametrize("name", paper.DURATIONS)
def test_each_published_input_curve_adds_up_to_a_terabyte(name):
    points = paper.published_rates(name)["input"]
    assert sum((b - a) * (x + y) / 2 for (a, x), (b, y) in pairwise(points)) == pytest.approx(
        1e12, rel=0.02
    )


def test_an_unknown_experiment_lists_the_known():
    with pytest.raises(ValueError, match="grep, sort, sort_no_backups, sort_killed"):
        paper.reproduce("Sort")
