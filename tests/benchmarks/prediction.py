"""Calibrate on a tenth of the data, predict `run`, and print the errors as a Markdown table.

    python tests/benchmarks/prediction.py TEXTS

TEXTS is a folder of `.txt` files. A machine's speed drifts, so each try calibrates afresh and then
runs. A set-up's row is the try with the median error.
"""

import argparse
import os
import tempfile
from itertools import combinations
from pathlib import Path
from random import Random
from statistics import median, median_low

from peers import row
from peers_jobs import JOBS, add_up, copies, count_words

import mrsim


def by_sensor(number, reading):
    sensor, value = reading
    yield (sensor % 10, sensor), value


def smallest_gap(sensor, values):
    """Slow on purpose: each value is compared with its 31 neighbours."""
    runs = (values[first : first + 32] for first in range(0, len(values), 32))
    gaps = (abs(a - b) for run in runs for a, b in combinations(run, 2))
    yield sensor, min(gaps, default=None)


def word_count(folder, size):
    """Whole files. The maps take nearly all the time, and little is shuffled."""
    books = mrsim.read_text(folder)
    return mrsim.Job(count_words, add_up, combiner=add_up), books, books.sample(0.1)


def sort(folder, size):
    """Lines. All of the input is shuffled and written out."""
    lines = mrsim.read_lines(folder)
    return mrsim.Job(**JOBS["sort"]), lines, lines.sample(0.1)


def sensors(folder, size):
    """A list in memory, with skewed keys and a costly reducer."""
    random = Random(0)
    readings = [(n, (int(random.expovariate(0.02)), random.random())) for n in range(size // 40)]
    return mrsim.Job(by_sensor, smallest_gap), readings, readings[::10]


CASES = {case.__name__: case for case in (word_count, sort, sensors)}


def faults_for(workers):
    """A lone worker has to come back. One of two stays dead, and the master has to notice."""
    crash = mrsim.Crash(workers - 1, after=10, restart_after=0.2 if workers == 1 else None)
    straggler = mrsim.Straggler(workers - 1, slowdown=2 if workers == 1 else 10)
    return {"plain": [], "crash": [crash], "straggler": [straggler]}


def errors_of(name, job, data, sample, options):
    for workers in options.workers:
        setups = faults_for(workers)
        tries_of = {setup: [] for setup in setups}
        for _ in range(options.repeats):
            machine = mrsim.calibrate(job, sample, workers=workers)
            for setup, faults in setups.items():
                settings = {"faults": faults, "memory": options.memory}
                real = mrsim.run(job, data, workers=workers, **settings).duration
                predicted = machine.simulate(data, **settings).duration
                tries_of[setup].append((predicted / real - 1, predicted, real))
        for setup, tries in tries_of.items():
            error, predicted, real = median_low(tries)
            spread = f"{min(tries)[0]:+.0%} to {max(tries)[0]:+.0%}"
            cells = f"{predicted:.2f}", f"{real:.2f}", f"{error:+.0%}", spread
            row(name, str(workers), setup, *cells)
            yield abs(error)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("texts", help="a folder of .txt files")
    parser.add_argument("--jobs", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--workers", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--size", type=float, default=13, help="of the text, in MB")
    parser.add_argument("--memory", default="100 MB")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    row("Job", "Workers", "Fault", "Predicted (s)", "Real (s)", "Error", "All tries")
    row("---", "---:", "---", *["---:"] * 4)
    errors = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "texts"
        size = copies(options.texts, folder, options.size)
        for name in options.jobs:
            errors += errors_of(name.replace("_", " "), *CASES[name](folder, size), options)
    print(f"\n{len(errors)} set-ups: median error {median(errors):.1%}, worst {max(errors):.1%}.")


if __name__ == "__main__":
    main()
