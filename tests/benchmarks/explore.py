"""How well and how fast `explore` searches. From the checkout:

    python -m tests.benchmarks.explore [SCHEDULES]

Speed is CPU time, also given as the number of bare SimPy timeouts that cost as much.
"""

import sys
import time
import warnings

import simpy

import mrsim
from tests.masters import BUGGY, Tolerant

SEEDS = range(5)
MOST_FAULTS, LEAST_RATE, MOST_TIMEOUTS = 2, 100, 10_000


def seconds_per_timeout(count=500_000):
    def tick(env):
        for _ in range(count):
            yield env.timeout(1)

    env = simpy.Environment()
    env.process(tick(env))
    start = time.process_time()
    env.run()
    return (time.process_time() - start) / count


def breaks_for_real(found):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".* is wrong")
        try:
            found.replay(engine=mrsim.run)
        except (mrsim.JobFailed, UserWarning):
            return True
    return False


def catches(master):
    found = [mrsim.explore(master, seed=seed) for seed in SEEDS]
    caught = [each for each in found if not each.ok]
    faults = max((len(each.faults) for each in caught), default=0)
    print(
        f"{master.__name__:28} caught on {len(caught)} of {len(found)} seeds, within "
        f"{max(each.runs for each in found):3} schedules, with at most {faults} fault(s); "
        f"{sum(map(breaks_for_real, caught))} of those break it on real processes"
    )
    return len(caught) == len(found) and faults <= MOST_FAULTS


def survives(master, runs):
    timeout, start = seconds_per_timeout(), time.process_time()
    found = mrsim.explore(master, runs=runs)
    each = (time.process_time() - start) / found.runs
    print(f"{found} {1 / each:.0f} a second, each as costly as {each / timeout:,.0f} timeouts")
    return found.ok and 1 / each >= LEAST_RATE and each / timeout <= MOST_TIMEOUTS


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 10_000
    passed = [*map(catches, BUGGY), survives(mrsim.Master, runs), survives(Tolerant, runs)]
    sys.exit(not all(passed))
