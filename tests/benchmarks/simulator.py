"""What a simulation costs, in bare SimPy timeouts: python -m tests.benchmarks.simulator"""

import resource
import time

import simpy

import mrsim


def best_of(repeats, action):
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        action()
        seconds.append(time.process_time() - start)
    return min(seconds)


def timeout_seconds(timeouts=100_000):
    """The cost of one timeout, in a process that does nothing else."""

    def tick():
        env = simpy.Environment()

        def clock():
            for _ in range(timeouts):
                yield env.timeout(1)

        env.run(env.process(clock()))

    return best_of(7, tick) / timeouts


def seconds_for(workers, maps, reduces, repeats):
    workload = mrsim.Workload(maps * 64e6, map_tasks=maps, reduce_tasks=reduces)
    return best_of(
        repeats, lambda: mrsim.simulate(workload, cluster=mrsim.Cluster(workers=workers))
    )


def main():
    unit = timeout_seconds()
    print(f"One timeout: {unit * 1e6:.2f} microseconds\n")
    print("| Simulation | Timeouts | Target | Ten times the maps (target 13) |\n|---|---|---|---|")
    for workers, maps, reduces, target in [(8, 32, 8, 30_000), (50, 500, 50, 1_000_000)]:
        base = seconds_for(workers, maps, reduces, 9)
        growth = seconds_for(workers, 10 * maps, reduces, 3) / base
        name = f"{workers} workers, M = {maps}, R = {reduces}"
        print(f"| {name} | {base / unit:,.0f} | {target:,} | {growth:.1f} times |")
    sort = best_of(1, lambda: mrsim.examples.paper.reproduce("sort"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6  # Linux counts in KiB
    print(f"| The paper's sort | {sort / unit:,.0f}, in {peak:.0f} MB | 15,000,000, in 600 MB | |")


if __name__ == "__main__":
    main()
