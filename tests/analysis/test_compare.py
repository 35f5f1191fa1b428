from dataclasses import dataclass

import numpy as np
import pytest

import mrsim

COPY = mrsim.Job(lambda key, value: [(key, value)])


@dataclass(frozen=True)
class Mean:
    value: float


class Plain:
    def __init__(self, value):
        self.value = value


def compare(first, second):
    return mrsim.compare(mrsim.simulate(COPY, first), mrsim.simulate(COPY, second))


@pytest.mark.parametrize(
    "wrap", [float, Mean, Plain, np.float64, lambda x: np.array([x]), lambda x: {"a": [x]}]
)
def test_floats_agree_to_a_tolerance_wherever_they_are(wrap):
    assert compare([("k", wrap(0.1 + 0.2))], [("k", wrap(0.3))]).same_output is True
    assert compare([("k", wrap(0.3001))], [("k", wrap(0.3))]).same_output is False


def test_outputs_are_multisets():
    nan = float("nan")
    assert compare(
        [("a", 1), ("b", nan), (1, {2})], [(1.0, {2}), ("b", nan), ("a", 1.0)]
    ).same_output
    differing = compare([("a", 1), ("a", 1), ("<b>", 10**15)], [("a", 1), ("<b>", 10**15 + 1)])
    assert differing.differences == [("a", [1], []), ("<b>", [10**15], [10**15 + 1])]
    assert "&lt;b&gt;" in differing._repr_html_()


def test_small_floats_and_kinds_of_container_still_differ():
    assert not compare([("k", 1e-10)], [("k", 5e-10)]).same_output
    assert not compare([("k", [1, 2])], [("k", (1, 2))]).same_output


def test_many_rounded_floats_under_number_keys_agree():
    first, second = ([(n, (n % 7 + 1) * unit) for n in range(3000)] for unit in (0.1 + 0.2, 0.3))
    assert compare(first, second[::-1]).same_output
    assert len(compare(first, [(n, -x if n < 99 else x) for n, x in second]).differences) == 99


def test_times_are_compared_only_at_one_scale_and_size():
    workload = mrsim.Workload("1 GB")
    healthy, crashed = (
        mrsim.simulate(workload),
        mrsim.simulate(workload, faults=[mrsim.Crash(1, after=9)]),
    )
    comparison = mrsim.compare(crashed, healthy)
    assert comparison.same_output is None
    assert comparison.time_error == crashed.duration / healthy.duration - 1 > 0
    assert comparison.phases["map"][0] > comparison.phases["map"][1] >= 100
    assert comparison._repr_png_().startswith(b"\x89PNG")
    for other in ({"scale": 2}, {"cluster": mrsim.Cluster(workers=3)}):
        assert mrsim.compare(healthy, mrsim.simulate(workload, **other)).time_error is None
