"""A simulation of the local engine: worker processes on one machine, sharing its cores.

A cluster's worker maps and copies at once. A process does one errand at a time, takes a while to
start, and is replaced when its attempt is killed. This engine follows those rules, so with the
costs that `calibrate` has measured it predicts `run`.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import simpy

from mrsim.engines.driver import Driver
from mrsim.engines.engine import Engine
from mrsim.engines.local.engine import HEARTBEAT, MOST_FETCHED, TIMEOUT
from mrsim.engines.shuffle import first_few, members
from mrsim.engines.simulated.costs import Costs
from mrsim.engines.simulated.links import Link, Transfer
from mrsim.engines.simulated.work import JobWork, Product
from mrsim.engines.state import Live, Worker
from mrsim.model.blocks import StoredPairs
from mrsim.model.faults import Fault, Straggler
from mrsim.model.policy import Policy, with_clock
from mrsim.model.result import Result
from mrsim.model.trace import Flow, Trace


class ProcessCosts(Costs, Protocol):
    """Seconds for all that a process does when it has a core to itself."""

    cores: int
    busy: float  # the share of a task's time that needs a core; the rest is sleep or waiting
    startup: float  # of one process
    warm_up: float  # what a process's first task takes extra, to import what it needs

    def copying(self, regions: int, size: float) -> float: ...


class Step(Transfer):
    def __init__(self, needs: list[tuple[Link, float]], then: Callable[[Transfer], None]) -> None:
        super().__init__(needs)
        self._then = then

    def ended(self, slowest: Link) -> None:
        self._then(self)


@dataclass(eq=False)
class Errand:
    live: Live
    steps: deque[tuple[str, float]]  # the phases still to come, with their seconds
    then: Callable[[], None]
    records: int = 0  # how many calls of user code its progress is counted in


@dataclass(eq=False)
class Process:
    worker: Worker
    pace: Link  # its one thread, which a straggler slows and a hang stops
    slowdown: float = 1
    ready: bool = False
    warm: bool = False
    waiting: deque[Errand] = field(default_factory=deque)
    current: Errand | None = None
    step: Transfer | None = None


class SimulatedProcesses(Engine):
    parallel_fetches = 1

    def __init__(
        self,
        work: JobWork,
        costs: ProcessCosts,
        *,
        workers: int,
        planning: float,
        faults: Fault | Iterable[Fault],
        policy: Policy | None,
        master: type | None,
        memory: int,
    ) -> None:
        """The processes are started after `planning` seconds, in which the input is cut up."""
        self.work, self.costs, self.planning = work, costs, planning
        self.env = simpy.Environment()
        self.cores = Link(self.env, "cpu", 0, 1, costs.cores)
        self.trace = Trace(
            engine="simulated",
            name=work.name,
            rack_of=(0,) * workers,
            split_sizes=tuple(work.split_sizes),
            reduce_tasks=work.reduce_tasks,
        )
        policy = with_clock(policy, heartbeat=HEARTBEAT, timeout=TIMEOUT)
        self.driver = Driver(self, self.trace, policy, master, faults, memory=memory)
        self.processes = [
            Process(worker, Link(self.env, "cpu", worker.number, 1))
            for worker in self.driver.workers
        ]
        self._copies: dict[Live, dict[int, Product]] = {}

    def run(self) -> Result:
        driver = self.driver
        self.call_later(self.planning, self._begin)
        while not driver.over:
            self.env.step()
        products = [live.output for live in driver.outputs()]
        return driver.result(
            StoredPairs(made.file.getvalue(), made.report.output_pairs, made.report.output_size)
            for made in products
        )

    def _begin(self) -> None:
        for worker in self.driver.workers:
            self.power(worker, on=True)
        self.driver.begin()

    @property
    def now(self) -> float:
        return self.env.now

    def call_later(self, delay: float, action: Callable[[], None]) -> None:
        self.env.timeout(delay).callbacks.append(lambda _: action())

    # Attempts.

    def launch(self, live: Live) -> None:
        if live.task.kind == "reduce":
            self._copies[live] = {}
            self.driver.copying.begin(live)
            return
        product = self.work.map(live.task.number, self.driver.setbacks.orders(live.task))
        phases = ("map", "spill") if self.trace.reduce_tasks else ("map",)
        self._compute(live, product, phases, "map_input_records")

    def fetch(self, live: Live, wanted: int) -> int:
        maps, source = first_few(wanted, MOST_FETCHED), self.driver.copying.shuffle.source
        sources = {number: source[number] for number in members(maps)}
        size = math.fsum(each.regions[live.task.number] for each in sources.values())
        steps = deque([("copy", self.costs.copying(len(sources), size))])
        self._ask(Errand(live, steps, partial(self._fetched, live, maps, sources)))
        return maps

    def reduce(self, live: Live) -> None:
        self._forget_errands(live)
        orders = self.driver.setbacks.orders(live.task)
        product = self.work.reduce(live.task.number, self._copies.pop(live), 0, orders)
        self._compute(live, product, ("sort", "reduce"), "reduce_input_keys")

    def progress(self, live: Live) -> float:
        """As a real worker tells it: in whole records, so a map of one record shows none."""
        process = self.processes[live.worker.number]
        errand, step = process.current, process.step
        if not errand or not step or errand.live is not live or live.phase in ("copy", "sort"):
            return 0.0
        if live.phase == "spill":
            return 1.0
        return math.floor(step.progress() * errand.records) / max(1, errand.records)

    def stop(self, live: Live) -> None:
        process = self.processes[live.worker.number]
        self._forget_errands(live)
        self._copies.pop(live, None)
        if process.current and process.current.live is live and process.current.records:
            self._end(process)
            self._start(process)

    def publish(self, live: Live) -> None:
        """There is no file to rename: `run` takes the output from the committed attempts."""

    def _compute(self, live: Live, product: Product, phases: Iterable[str], counter: str) -> None:
        steps = deque((phase, self.costs.seconds(phase, product.report)) for phase in phases)
        records = max(1, product.report.counters[counter])
        self._ask(Errand(live, steps, partial(self._computed, live, product), records))

    def _computed(self, live: Live, product: Product) -> None:
        report = product.report
        if report.failure is not None:
            self.driver.failed(live, report, report.failure)
            return
        if live.task.kind == "map":
            self._flow("input", live, "map", report.input_size, live.worker)
        kind = "spill" if report.regions else "output"
        self._flow(kind, live, str(live.phase), report.output_size, live.worker)
        live.output, live.regions = product, product.regions
        self.driver.finished(live, report)

    def _fetched(self, live: Live, asked: int, sources: dict[int, Live]) -> None:
        if live.reducing:
            return
        got = 0
        for number, source in sources.items():
            if source.worker.state != "dead":
                got |= 1 << number
                self._copies[live][number] = source.output
                self._flow("shuffle", live, "copy", source.regions[live.task.number], source.worker)
        self.driver.copying.fetched(live, asked, got)

    def _flow(self, kind: str, live: Live, phase: str, size: float, source: Worker) -> None:
        """Note bytes that moved during `phase`, the attempt's current one or an earlier one."""
        earlier = (span[1:] for span in live.record.phases if span.name == phase != live.phase)
        start, end = next(earlier, (live.phase_start, self.now))
        if size:
            flow = Flow(kind, live.id, source.number, live.worker.number, start, end, size)
            self.trace.flows.append(flow)

    # One errand at a time.

    def _ask(self, errand: Errand) -> None:
        process = self.processes[errand.live.worker.number]
        process.waiting.append(errand)
        self._dispatch(process)
        if process.waiting:
            errand.live.enter("wait" if process.ready else "start", self.now)

    def _forget_errands(self, live: Live) -> None:
        process = self.processes[live.worker.number]
        process.waiting = deque(errand for errand in process.waiting if errand.live is not live)

    def _dispatch(self, process: Process) -> None:
        idle = process.ready and process.worker.state == "up" and not process.current
        if idle and process.waiting:
            process.current = process.waiting.popleft()
            self._next_step(process)

    def _next_step(self, process: Process) -> None:
        errand = process.current
        assert errand is not None
        if not errand.steps:
            process.current = process.step = None
            if errand.live.active:
                errand.then()
            self._dispatch(process)
            return
        phase, seconds = errand.steps.popleft()
        errand.live.enter(phase, self.now)
        if phase == "map" and not process.warm:
            seconds, process.warm = seconds + self.costs.warm_up, True
        needs = [(process.pace, seconds), (self.cores, seconds * self.costs.busy)]
        self._take(process, needs, partial(self._next_step, process))

    def _take(
        self, process: Process, needs: list[tuple[Link, float]], then: Callable[[], None]
    ) -> None:
        def ended(step: Transfer) -> None:
            if step is process.step:  # or else the process was killed in this very instant
                then()

        process.step = Step(needs, ended)

    # Workers.

    def power(self, worker: Worker, *, on: bool) -> None:
        process = self.processes[worker.number]
        if on:
            self._start(process)
        else:
            self._end(process)
            process.waiting.clear()

    def freeze(self, worker: Worker, *, frozen: bool) -> None:
        process = self.processes[worker.number]
        process.pace.set_speed(0 if frozen else 1 / process.slowdown)
        self._dispatch(process)

    def slow(self, fault: Straggler) -> None:
        process = self.processes[fault.worker]
        process.slowdown = fault.slowdown
        self.freeze(process.worker, frozen=process.worker.state == "hung")

    def _start(self, process: Process) -> None:
        process.pace.set_speed(1 / process.slowdown)
        self._take(process, [(self.cores, self.costs.startup)], partial(self._started, process))

    def _started(self, process: Process) -> None:
        process.ready, process.step = True, None
        self.driver.muster(process.worker.number)
        self._dispatch(process)

    def _end(self, process: Process) -> None:
        if process.step is not None:
            process.step.cancel()
        process.ready, process.warm, process.current, process.step = False, False, None, None
