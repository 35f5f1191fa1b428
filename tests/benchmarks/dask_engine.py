"""Word count on two `dask worker` processes: its time beside dask.bag, and the client's memory.

    python -m tests.benchmarks.dask_engine [speed] [memory]

The text is seeded Zipf text, in files of 6.25 MB. It prints Markdown tables, in which a ratio is
dask.bag's time over mrsim's.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from operator import add, itemgetter, sub
from pathlib import Path

import psutil

import mrsim
from mrsim import examples
from tests.benchmarks.peers_jobs import WORD, add_up, count_words
from tests.engines.dask_cluster import dask_cluster

FILE_BYTES = 6_250_000
REPEATS = 2


def first_lines(text, size):
    return text[: text.index("\n", size) + 1]


def write_files(folder, text, count):
    folder.mkdir()
    for number in range(count):
        (folder / f"{number:02}.txt").write_text(text, encoding="utf-8")
    return folder


class ByLine:
    def __init__(self):
        self.counts = Counter()

    def __call__(self, place, line):
        self.counts.update(WORD.findall(line))

    def finish(self):
        yield from self.counts.items()


def on_mrsim(client, folder, mapper=count_words, combiner=add_up):
    job = mrsim.Job(mapper, add_up, combiner=combiner)
    return mrsim.run_on_dask(job, mrsim.read_lines(folder), client=client).to_dict()


def by_file(client, folder):
    job = mrsim.Job(lambda name, text: Counter(WORD.findall(text)).items(), add_up)
    return mrsim.run_on_dask(job, mrsim.read_text(folder), client=client).to_dict()


def lines(folder):
    import dask.bag

    return dask.bag.read_text(str(folder / "*.txt"), encoding="utf-8")


def pairs(folder):
    return lines(folder).map(lambda line: count_words(None, line)).flatten()


def by_foldby(client, folder):
    bag = pairs(folder).foldby(itemgetter(0), lambda total, pair: total + pair[1], 0, add, 0)
    return dict(bag.compute(scheduler=client))


def by_groupby(client, folder):
    groups = pairs(folder).groupby(itemgetter(0), shuffle="tasks")
    bag = groups.starmap(lambda word, own: (word, sum(map(itemgetter(1), own))))
    return dict(bag.compute(scheduler=client))


def by_frequencies(client, folder):
    return dict(lines(folder).map(WORD.findall).flatten().frequencies().compute(scheduler=client))


def timed(cluster, program, folder):
    """The answer, the seconds by the wall clock, and those of the workers' processors."""

    def clocks():
        times = [psutil.Process(worker.pid).cpu_times() for worker in cluster.workers]
        return time.perf_counter(), sum(each.user + each.system for each in times)

    before, answer = clocks(), program(cluster.client, folder)
    return answer, *map(sub, clocks(), before)


def speed(cluster, scratch, text):
    small = write_files(scratch / "small", first_lines(text, FILE_BYTES // 20), 4)
    large = write_files(scratch / "large", text, 4)
    races = [
        ("pairs, with a combiner", large, on_mrsim, by_foldby),
        ("pairs, no combiner", small, partial(on_mrsim, combiner=None), by_groupby),
        ("counts, by line", large, partial(on_mrsim, mapper=ByLine, combiner=None), by_frequencies),
        ("counts, by file", large, by_file, by_frequencies),
    ]
    print("| The mapper yields | Input | `run_on_dask` | dask.bag | Wall ratio | CPU ratio |")
    print("|---|---:|---:|---|---:|---:|")
    for name, folder, ours, theirs in races:
        runs = [timed(cluster, program, folder) for program in [ours, theirs] * REPEATS]
        answers, walls, cpus = zip(*runs, strict=True)
        assert all(answer == answers[0] for answer in answers)
        mine, other = min(walls[::2]), min(walls[1::2])
        size = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
        print(
            f"| {name} | {size:.3g} MB | {mine:.1f} s | {other:.1f} s, `{theirs.__name__[3:]}` "
            f"| {other / mine:.2f} | {min(cpus[1::2]) / min(cpus[::2]):.2f} |",
            flush=True,
        )


def memory(cluster, scratch, text):
    """Each size has a new client process, whose resident memory is sampled every 10 ms."""
    print("\n| Input | Client's peak memory | Time |\n|---:|---:|---:|")
    peaks, words, address = [], len(WORD.findall(text)), cluster.client.scheduler.address
    for files in (8, 80):
        folder = write_files(scratch / f"memory-{files}", text, files)
        command = [sys.executable, "-m", __spec__.name, "client", address, folder]
        peak, start = 0, time.perf_counter()
        with psutil.Popen(command, stdout=subprocess.PIPE) as process:
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.01)
            assert int(process.stdout.read()) == words * files
        peaks.append(peak)
        seconds = time.perf_counter() - start
        print(f"| {len(text) * files / 1e6:.0f} MB | {peak / 1e6:.1f} MB | {seconds:.0f} s |")
    print(f"\nTen times the input took {peaks[1] / peaks[0]:.2f} times the client's memory.")


def be_client(address, folder):
    from distributed import Client

    with Client(address) as client:
        print(sum(on_mrsim(client, folder).values()))


def main(*parts):
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):
        os.environ.pop(name, None)
    (text,) = examples.zipf_text(1_500_000, documents=1, vocabulary=30_000).values()
    text = first_lines(text, FILE_BYTES)
    with tempfile.TemporaryDirectory() as scratch, dask_cluster(Path(scratch)) as cluster:
        for part in (speed, memory):
            if not parts or part.__name__ in parts:
                part(cluster, Path(scratch), text)


if __name__ == "__main__":
    if sys.argv[1:2] == ["client"]:
        be_client(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
