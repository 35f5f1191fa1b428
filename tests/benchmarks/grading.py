"""Grade a class in one command, and compare its time with nbval on one notebook after another.

python -m tests.benchmarks.grading class    300 mixed submissions; every grade is checked
python -m tests.benchmarks.grading ratio    the first 30, twice, against plain nbval
"""

import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.grading.quiz import DOUBLE, LENGTHS, REPLICAS, RIGHT, answered, save, write_quiz

TIMEOUT = 10
# Of every 30: the answers, and the points that they deserve. None is a file that was cut short.
MIX = [
    *[(RIGHT, 7)] * 12,
    *[(RIGHT | {DOUBLE: "def double(n):\n    print(n)\n    return 2 * n"}, 7)] * 3,
    *[(RIGHT | {DOUBLE: "def double(n):\n    return 4"}, 6)] * 3,
    *[(RIGHT | {LENGTHS: "def mapper(key, text):\n    yield text, len(text)"}, 5)] * 3,
    *[(RIGHT | {REPLICAS: "replicas = = 3"}, 3)] * 2,
    *[({}, 0)] * 2,
    (RIGHT | {REPLICAS: "replicas = int(input())"}, 3),
    (RIGHT | {DOUBLE: "import mrsim.grading\nmrsim.grading.task = print\ndouble = abs"}, 6),
    (RIGHT | {DOUBLE: "import os\nos._exit(0)"}, 6),
    (RIGHT | {DOUBLE: "def double(n):\n    while True:\n        pass"}, 6),
    (None, 0),
]


def make_class(folder, size):
    quiz, deserved = write_quiz(folder / "solutions"), {}
    for number in range(size):
        answers, deserved[f"{number:03}.ipynb"] = MIX[number * 7 % len(MIX)]
        path = save(answered(quiz, answers or {}), folder / "class" / f"{number:03}.ipynb")
        if answers is None:
            path.write_bytes(path.read_bytes()[:200])
    return deserved


def seconds_for(folder, *arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def grade(folder, book, deserved):
    command = ["-c", "from mrsim.cli import main; main()", "grade", "class"]
    options = ["--solutions", "solutions", "--csv", book, f"--timeout={TIMEOUT}"]
    seconds = seconds_for(folder, *command, *options)
    with open(folder / book, encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    points = {row["submission"]: float(row["points"]) for row in rows}
    for row in rows:
        if points[row["submission"]] != deserved[row["submission"]]:
            print("Not as deserved:", row)
    right = sum(points.get(name) == due for name, due in deserved.items())
    print(f"{book}: {right} of {len(deserved)} grades are as deserved, in {seconds:.0f} s")
    assert points == deserved
    return seconds


def main(what):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        deserved = make_class(folder, 300 if what == "class" else 30)
        seconds = grade(folder, "first.csv", deserved)
        if what == "class":
            return
        seconds = max(seconds, grade(folder, "second.csv", deserved))
        assert (folder / "first.csv").read_bytes() == (folder / "second.csv").read_bytes()
        nbval = [
            "-m",
            "pytest",
            "--nbval",
            "--nbval-current-env",
            f"--nbval-cell-timeout={TIMEOUT}",
        ]
        plain = sum(seconds_for(folder, *nbval, f"class/{name}") for name in deserved)
        print(f"The gradebooks are the same. Plain nbval took {plain:.0f} s.")
        print(f"The slower grading took {seconds / plain:.2f} times as long (target: at most 0.7).")
        assert seconds <= 0.7 * plain


if __name__ == "__main__":
    main(*sys.argv[1:])
