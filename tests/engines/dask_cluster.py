"""A `dask scheduler` and `dask worker` processes on 127.0.0.1, started as on a real cluster."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


@contextmanager
def dask_cluster(folder):
    """Gives `.client`, the `.workers` as processes, and `.add_worker()`. It starts with two."""
    from distributed import Client

    processes, contact = [], folder / "scheduler.json"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, f"--scheduler-file={contact}"]
        with open(folder / f"log-{len(processes)}", "wb") as log:
            processes.append(
                subprocess.Popen(command + LOOPBACK, stdout=log, stderr=log, env=environment)
            )
        return processes[-1]

    def add_worker():
        scratch = f"--local-directory={folder / f'scratch-{len(processes)}'}"
        workers.append(start("worker", "--nthreads=1", "--no-nanny", scratch))

    try:
        workers = []
        start("scheduler", "--port=0")
        add_worker()
        add_worker()
        with Client(scheduler_file=str(contact), set_as_default=False, timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
            yield SimpleNamespace(client=client, workers=workers, add_worker=add_worker)
    finally:
        for process in processes:
            process.kill()
            process.wait()
