"""The 2004 experiments against the paper: python -m tests.benchmarks.paper [NAME...]"""

import argparse
from itertools import accumulate, pairwise
from statistics import median

from mrsim.examples import paper

SHARES = (0.1, 0.5, 0.9)


def milestones(stretches):
    """When the net bytes first reach each share of their final total, on the figures' clock."""
    totals = list(accumulate(size for _, _, size in stretches))
    times = []
    for share in SHARES:
        goal = share * totals[-1]
        (start, end, size), total = next(
            x for x in zip(stretches, totals, strict=True) if x[1] >= goal
        )
        times.append(end - (end - start) * (total - goal) / size - paper.STARTUP)
    return times


def published(points):
    return milestones([(a, b, (b - a) * (x + y) / 2) for (a, x), (b, y) in pairwise(points)])


def measure(name, seed):
    trace = paper.reproduce(name, seed=seed).trace
    rates = trace.rates(2)
    figures = {"duration": trace.duration}
    for series in paper.published_rates(name) if name != "grep" else ():
        times = milestones([(time, time + 2, 2 * rate) for time, rate in rates[series]])
        figures |= {(series, n): time for n, time in enumerate(times)}
    lost = {a.task for a in trace.attempts if a.kind == "map" and a.outcome == "lost"}
    figures["again"] = len(lost) / trace.map_tasks
    # The pause: the longest stretch between the first and the last bytes at under 5% of the peak.
    shuffle = [rate for _, rate in rates["shuffle"]]
    busy = [n for n, rate in enumerate(shuffle) if rate > 0.05 * max(shuffle)]
    hump = [(a, b) for a, b in pairwise(busy) if sum(shuffle[:b]) < 0.6 * sum(shuffle)]
    figures["pause"] = max((2 * (b - a - 1) for a, b in hump), default=0)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(paper.DURATIONS))
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    durations = [
        "| Run | Paper | Simulated | Error | Range | Maps run again | Shuffle pause |",
        "|---" * 7 + "|",
    ]
    curves = ["| Run | Series | 10% | 50% | 90% |", "|---" * 5 + "|"]
    for name in options.names:
        runs = [measure(name, seed) for seed in range(options.seeds)]
        middle = {figure: median(run[figure] for run in runs) for figure in runs[0]}
        times, goal = [run["duration"] for run in runs], paper.DURATIONS[name]
        durations.append(
            f"| {name} | {goal} s | {median(times):.0f} s | {median(times) / goal - 1:+.1%} "
            f"| {min(times):.0f} to {max(times):.0f} s | {middle['again']:.1%} "
            f"| {middle['pause']:.0f} s |"
        )
        for series, points in paper.published_rates(name).items() if name != "grep" else ():
            cells = []
            for n, time in enumerate(published(points)):
                allowed = max(20, (0.3 if name == "sort_killed" else 0.25) * time)
                miss = " **miss**" if abs(middle[series, n] - time) > allowed else ""
                cells.append(f"{middle[series, n]:.0f} ({time:.0f}){miss}")
            curves.append(f"| {name} | {series} | {' | '.join(cells)} |")
    print("\n".join([*durations, "", *curves]))


if __name__ == "__main__":
    main()
