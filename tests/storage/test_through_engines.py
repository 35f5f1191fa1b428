"""Files give the same records, and the same errors, on real processes and in a simulation."""

import re
from functools import partial

import pytest

import mrsim
from tests.storage.cases import READABLE, UNREADABLE
from tests.storage.reading import write

COPY = mrsim.Job(lambda key, value: [(key, value)])
TEXT = b"one\ntwo\nthree\nfour\n"


@pytest.fixture(params=["run", "simulate"])
def engine(request):
    return partial(mrsim.run, workers=2) if request.param == "run" else mrsim.simulate


def test_every_readable_file(engine, tmp_path):
    inputs = {
        name: case.data(tmp_path / str(number), split_size=5)
        for number, (name, case) in enumerate(READABLE.items())
    }
    found = {name: [] for name in READABLE}
    for key, value in engine(COPY, mrsim.tagged(**inputs)):
        found[key.name].append(value)
    assert found == {name: case.expected for name, case in READABLE.items()}


@pytest.mark.parametrize("name", UNREADABLE)
def test_every_unreadable_file(engine, name, tmp_path):
    with pytest.raises(mrsim.InputError, match=UNREADABLE[name].expected):
        engine(COPY, UNREADABLE[name].data(tmp_path))


def test_an_empty_file_gives_an_empty_result(engine, tmp_path):
    assert engine(COPY, mrsim.read_lines(write(tmp_path, {"a": ""}))).output == []


def test_a_failure_names_the_line_and_the_row(engine, tmp_path):
    write(tmp_path, {"a.txt": "1\n2\nx\n", "b.csv": "n\n1\n\nx\n"})
    job = mrsim.Job(
        lambda key, value: [(key, int(value if isinstance(value, str) else value["n"]))]
    )
    for data, place in [
        (mrsim.read_lines(tmp_path / "a.txt", split_size=3), "a.txt, line 3"),
        (mrsim.read_csv(tmp_path / "b.csv", split_size=3), "b.csv, row 2"),
    ]:
        with pytest.raises(mrsim.JobFailed, match=re.escape(place)):
            engine(job, data)


def test_a_dfs_is_read_after_a_failure(engine):
    dfs = mrsim.DFS(mrsim.Cluster(workers=4), chunk_size=6)
    dfs.pipe("a", TEXT)
    dfs.fail(0)
    result = engine(COPY, mrsim.read_lines("a", fs=dfs))
    assert [line for _, line in result] == TEXT.decode().split()
    if result.trace.engine == "simulated":
        assert result.trace.replicas == tuple(chunk.replicas for chunk in dfs.chunks("a"))


def test_part_files_can_be_read_back(tmp_path):
    pairs = [('a\t"b"\r\nc', "é"), ("d", "")]
    mrsim.run(COPY, pairs, workers=2, output=tmp_path)
    rows = mrsim.read_csv(tmp_path, delimiter="\t", columns=["key", "value"])
    assert [(row["key"], row["value"]) for _, row in rows] == pairs
