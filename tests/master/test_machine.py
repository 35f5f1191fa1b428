"""The master alone, in scripts that read as lessons. Sections are the paper's."""

import pytest

from mrsim import Master, Policy
from mrsim.protocol import (
    Abort,
    Commit,
    Copied,
    Done,
    Failed,
    Finished,
    GiveUp,
    Joined,
    Kill,
    Pings,
    Reduce,
    Setup,
    Start,
    Task,
)

M0, M1, R0, R1 = Task("map", 0), Task("map", 1), Task("reduce", 0), Task("reduce", 1)


def master(*, replicas=((0,), (1,)), reduces=(R0,), **policy):
    setup = Setup(
        maps=(M0, M1),
        reduces=reduces,
        split_sizes=(10, 10),
        replicas=replicas,
        rack_of=(0, 0, 1, 1),
        slots={"map": 1, "reduce": 1},
        policy=Policy(heartbeat=1, timeout=10, **policy),
    )
    machine = Master(setup)
    return lambda now, event: list(machine.handle(event, now))


def finished(task, worker):
    return Finished(task, worker, {"records": 1}, (5, 5))


def pings(*answered, progress=None):
    return Pings(frozenset(answered), progress or {})


def test_3_1_reducers_copy_early_but_reduce_only_with_every_region():
    at = master()
    assert at(0, Joined((0, 1))) == [Start(M0, 0), Start(M1, 1)]
    assert at(1, finished(M0, 0)) == [Commit(M0, 0), Start(R0, 0)]
    assert at(2, Copied(R0, 0, 1)) == []
    assert at(3, finished(M1, 1)) == [Commit(M1, 1)]
    assert at(4, Copied(R0, 0, 2)) == [Reduce(R0, 0)]
    assert at(5, finished(R0, 0)) == [Commit(R0, 0), Done({"records": 3})]


def test_3_3_a_silent_workers_maps_run_again_and_its_finished_reduces_stay():
    at = master(reduces=(R0, R1), backups=False)
    at(0, Joined((0, 1)))
    assert at(1, finished(M0, 0)) == [Commit(M0, 0), Start(R0, 0), Start(R1, 1)]
    at(1, finished(M1, 1))
    at(2, finished(R0, 0))
    assert at(9, pings(1)) == []  # worker 0 is silent, but not yet for long enough
    assert at(10, pings(1)) == [GiveUp(0), Start(M0, 1)]
    assert at(11, finished(M0, 0)) == []  # a stale report
    at(12, finished(M0, 1))
    assert at(13, finished(R1, 1)) == [Commit(R1, 1), Done({"records": 4})]  # 4.9: M0 counts once


def test_3_3_a_worker_that_joins_twice_has_lost_everything():
    at = master(slowstart=1)
    at(0, Joined((0, 1)))
    at(1, finished(M0, 0))
    assert at(2, Joined((0,))) == [Start(M0, 0)]


def test_3_4_a_map_goes_to_its_replica_or_else_its_rack():
    at = master(replicas=((3,), (1,)))
    assert at(0, Joined((0, 1, 2))) == [Start(M1, 1), Start(M0, 2)]


def test_3_6_a_laggard_gets_a_backup_and_the_first_to_finish_wins():
    at = master(slowstart=1)
    at(0, Joined((0, 1)))
    at(4, finished(M0, 0))
    assert at(5, pings(0, 1, progress={(M1, 1): 0.8})) == []
    assert at(20, pings(0, 1, progress={(M1, 1): 0.8})) == [Start(M1, 0, backup=True)]
    assert at(24, finished(M1, 0)) == [Commit(M1, 0), Kill(M1, 1), Start(R0, 0)]
    assert at(24, finished(M1, 1)) == []  # a second completion is ignored


@pytest.mark.parametrize(("will_skip", "last"), [(False, Abort("oops")), (True, Start(M0, 0))])
def test_4_6_a_task_that_keeps_failing_fails_the_job_unless_it_will_skip(will_skip, last):
    at = master(max_attempts=2)
    at(0, Joined((0, 1)))
    assert at(1, Failed(M0, 0, "oops", will_skip)) == [Start(M0, 0)]
    assert at(2, Failed(M0, 0, "oops", will_skip)) == [last]
