"""`calibrate`: time a job on a sample, so that a simulation can predict `run` on all the data."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from typing import Any

from mrsim.analysis.prices import MeasuredCosts, Timing, copied, counted, fit_prices
from mrsim.engines.local.run import run, worker_count
from mrsim.engines.simulated.processes import SimulatedProcesses
from mrsim.engines.simulated.work import JobWork
from mrsim.model.arguments import whole
from mrsim.model.cluster import MEMORY
from mrsim.model.errors import JobFailed
from mrsim.model.faults import Fault
from mrsim.model.job import Job
from mrsim.model.policy import Policy
from mrsim.model.result import Result
from mrsim.model.trace import Trace
from mrsim.model.units import parse_size
from mrsim.storage.inputs import sample_of
from mrsim.tasks.report import Orders, Report

SHARES = (1, 0.25, 0.02, 1)  # of the sample, in each timed run


class Calibration:
    """What one job costs on this machine."""

    def __init__(self, job: Job, workers: int, costs: MeasuredCosts) -> None:
        self._job, self._workers, self._costs = job, workers, costs

    def __repr__(self) -> str:
        return f"<Calibration of {self._job}>"

    def simulate(
        self,
        data: Any,
        *,
        workers: int | None = None,
        faults: Fault | Iterable[Fault] = (),
        policy: Policy | None = None,
        master: type | None = None,
        memory: float | str = MEMORY,
    ) -> Result:
        """Predict `run` with these arguments. Left out, `workers` is as in `calibrate`.

        The job runs once in this process, to count its records, keys and bytes. It is not timed.
        """
        return SimulatedProcesses(
            JobWork(self._job, data, remember=True),
            self._costs,
            workers=self._workers if workers is None else _processes(workers),
            planning=0,
            faults=faults,
            policy=policy,
            master=master,
            memory=parse_size("memory", memory),
        ).run()


def calibrate(job: Job, sample: Any, *, workers: int | None = None) -> Calibration:
    """Measure what `job` costs on this machine, from a few short runs on `sample`.

    >>> import mrsim
    >>> job = mrsim.Job(lambda key, n: [(n % 2, n)], lambda parity, numbers: sum(numbers))
    >>> machine = calibrate(job, dict(enumerate(range(100))), workers=2)
    >>> prediction = machine.simulate(dict(enumerate(range(1000))))
    >>> sorted(prediction), prediction.trace.workers
    ([(0, 249500), (1, 250000)], 2)
    """
    workers, cores = _processes(workers), worker_count(None)
    sample = sample_of(sample, 1)
    trials: list[Trial] = []
    for share in SHARES:
        with suppress(*[JobFailed] * (share < 1)):
            trials.append(_try(job, sample_of(sample, share), min(workers, cores)))
    prices = fit_prices(timing for trial in trials for timing in _timings(trial))
    startup = median(trial.trace.attempts[0].start for trial in trials)
    warm_up = prices["map"].pop("first")
    return Calibration(job, workers, MeasuredCosts(cores, 1, startup, warm_up, prices))


def _processes(workers: int | None) -> int:
    return whole("workers", worker_count(workers), least=1)


@dataclass
class Trial:
    trace: Trace
    reports: dict[str, Report]


def _try(job: Job, data: Any, workers: int) -> Trial:
    trace = run(job, data, workers=workers, policy=Policy(backups=False)).trace
    if not trace.map_tasks:
        raise ValueError("the sample is empty, so there is nothing to time: pass some of the data")
    work, orders = JobWork(job, data), Orders(memory=parse_size("memory", MEMORY), prints="ignore")
    maps = {number: work.map(number, orders) for number in range(trace.map_tasks)}
    reports = {f"map-{number}": product.report for number, product in maps.items()}
    for number in range(trace.reduce_tasks):
        reports[f"reduce-{number}"] = work.reduce(number, maps, 0, orders).report
    return Trial(trace, reports)


def _timings(trial: Trial) -> Iterator[Timing]:
    warm = set()
    for attempt in trial.trace.attempts:
        seconds: Counter[str] = Counter()
        for phase in attempt.phases:
            seconds[phase.name] += phase.end - phase.start  # type: ignore[assignment]
        report = trial.reports[attempt.task]
        for name in ("map", "spill", "sort", "reduce"):
            if name in seconds:
                work, counts = counted(name, report)
                if name == "map":
                    counts["first"] = attempt.worker not in warm
                    warm.add(attempt.worker)
                yield Timing(work, counts, seconds[name])
        if attempt.kind == "reduce":
            yield Timing("copy", copied(trial.trace.map_tasks, report.input_size), seconds["copy"])
