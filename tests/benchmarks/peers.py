"""Time mrsim beside its peers, as whole processes with 2 workers, and print a Markdown table.

    python tests/benchmarks/peers.py TEXTS --python /path/to/python/with/dask/and/pyspark

TEXTS is a folder of `.txt` files. The contestants take turns, the best time of each counts, and
all must give the same output.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peers_jobs import JOBS, copies
from peers_programs import PEERS, on_mrsim, pool

PROGRAM = Path(__file__).with_name("peers_programs.py")
FRAMEWORKS = ("dask.bag", "PySpark")
LONG = 4  # seconds; a loop or a framework that takes longer is timed only once


def timed(python, peer, job, folder):
    """The seconds of one process, less those that it spent on its digest, and the digest."""
    start = time.perf_counter()
    done = subprocess.run([python, PROGRAM, peer, job, folder], capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(f"{peer} failed on {job}:\n{done.stderr[-2000:]}")
    digest, checking = done.stdout.split()[-2:]
    return seconds - float(checking), digest


def race(job, folder, options):
    best, digests = {}, {}
    for _ in range(options.repeats):
        for peer in options.peers:
            if peer in ("Pool", "mrsim") or best.get(peer, 0) < LONG:
                python = options.python if peer in FRAMEWORKS else sys.executable
                seconds, digests[peer] = timed(python, peer, job, folder)
                best[peer] = min(seconds, best.get(peer, seconds))
    if len(set(digests.values())) > 1:
        raise SystemExit(f"the outputs of {job} differ: {digests}")
    return best


def ratio(above, below):
    return f"{above / below:.2f}" if above and below else "-"


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def whole_processes(scratch, options):
    row("Job", "Input", *options.peers, "mrsim / Pool", "faster framework / mrsim")
    row("---", *["---:"] * (len(options.peers) + 3))
    for megabytes in options.sizes:
        folder = scratch / str(megabytes)
        size = copies(options.texts, folder, megabytes)
        for job in options.jobs:
            best = race(job, folder, options)
            framework = min((best[peer] for peer in FRAMEWORKS if peer in best), default=None)
            row(
                job,
                f"{size / 1e6:.1f} MB",
                *(f"{seconds:.2f}" for seconds in best.values()),
                ratio(best.get("mrsim"), best.get("Pool")),
                ratio(framework, best.get("mrsim")),
            )


def three_lines(scratch):
    """From this process, which has imported everything. Each run starts new workers."""
    folder = scratch / "lines"
    folder.mkdir()
    (folder / "poem.txt").write_text("so much depends\nupon\na red wheel\n", encoding="utf-8")
    job, times = JOBS["word count"], {"Pool": [], "mrsim": []}
    for _ in range(10):
        for peer, program in (
            ("Pool", lambda: pool(folder, **job, start_method="spawn")),
            ("mrsim", lambda: on_mrsim(folder, **job)),
        ):
            start = time.perf_counter()
            program()
            times[peer].append(time.perf_counter() - start)
    theirs, ours = map(min, times.values())
    print()
    row("Three lines, from a warm process", "new spawn Pool", "mrsim", "mrsim / Pool")
    row("---", *["---:"] * 3)
    row("word count", f"{theirs:.3f}", f"{ours:.3f}", ratio(ours, theirs))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("texts", help="a folder of .txt files")
    parser.add_argument("--python", default=sys.executable, help="one with dask and pyspark")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--sizes", nargs="*", type=float, default=[3, 50], help="in MB")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"):  # they slow some peers
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as scratch:
        if options.sizes:
            whole_processes(Path(scratch), options)
        three_lines(Path(scratch))


if __name__ == "__main__":
    main()
