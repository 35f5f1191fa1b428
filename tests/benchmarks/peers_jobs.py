"""The jobs that the benchmarks share. A record is `((file, position), line)`."""

import re
import shutil
from bisect import bisect
from pathlib import Path

WORD = re.compile(r"[^\W\d_]+")
REDUCE_TASKS = 4


def count_words(place, line):
    for word in WORD.findall(line):
        yield word, 1


def add_up(word, counts):
    yield word, sum(counts)


def index_words(place, line):
    file = place[0]
    for word in WORD.findall(line):
        yield word, file


def list_files(word, files):
    yield word, sorted(set(files))


def by_line(place, line):
    yield line, place[0]


def each(line, files):
    for file in files:
        yield line, file


def by_range(line, reduce_tasks):
    return bisect(("A", "a", "o"), line)


# The arguments of `mrsim.Job`.
JOBS = {
    "word count, combiner": {"mapper": count_words, "reducer": add_up, "combiner": add_up},
    "word count": {"mapper": count_words, "reducer": add_up},
    "inverted index": {"mapper": index_words, "reducer": list_files},
    "sort": {"mapper": by_line, "reducer": each, "partitioner": by_range},
}


def copies(texts, folder, megabytes):
    """Fill `folder` with as many copies of the `.txt` files in `texts` as come nearest the size."""
    files = sorted(Path(texts).glob("*.txt"))
    if not files:
        raise SystemExit(f"{texts} holds no .txt files")
    size = sum(file.stat().st_size for file in files)
    count = max(1, round(megabytes * 1e6 / size))
    folder.mkdir()
    for number in range(count):
        for file in files:
            shutil.copyfile(file, folder / f"{number:03}-{file.name}")
    return count * size
