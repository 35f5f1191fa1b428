"""How quickly the lab redraws, and whether it leaks: python -m tests.benchmarks.lab [CHANGES]

Times are CPU seconds, as ratios to drawing one new 500-bar Figure in the same run.
"""

import gc
import io
import sys
import time
from collections import defaultdict
from random import Random
from statistics import fmean, median

import psutil
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

import mrsim
from tests.widgets.driving import fault_buttons, find, open_widgets

MOST_FOR_A_CHANGE, MOST_FOR_A_FRAME, MOST_GROWTH = 4, 0.7, 1.05
SLIDERS = ("workers", "racks", "R", "timeout", "disk", "network", "uplink")
BOXES = ("combiner", "locality", "backups")


def yardstick():
    """A new 900 x 400 Figure with 500 bars in one collection, as a PNG."""
    figure = Figure((9, 4), dpi=100)
    ax = figure.add_subplot()
    places = [divmod(n, 10) for n in range(500)]
    bars = [[(x, y), (x + 0.9, y), (x + 0.9, y + 0.8), (x, y + 0.8)] for x, y in places]
    ax.add_collection(PolyCollection(bars, facecolors=["C0", "C1", "C2"]))
    ax.set(xlim=(0, 50), ylim=(0, 10), xlabel="time (s)", ylabel="worker")
    figure.savefig(io.BytesIO(), format="png")


def seconds(action, *arguments):
    start = time.process_time()
    action(*arguments)
    return time.process_time() - start


def change(lab, name, random, home):
    """Move one control: a slider to within two stops of where it began."""
    if name == "fault":
        (fault_buttons(lab) or [find(lab, "Crash")])[0].click()
    elif name in BOXES:
        find(lab, name).value = not find(lab, name).value
    else:
        slider = find(lab, name)
        stops = range(max(0, home[name] - 2), min(len(slider.options), home[name] + 3))
        slider.index = random.choice([stop for stop in stops if stop != slider.index])


def counts():
    gc.collect()
    things = gc.get_objects()
    figures = sum(isinstance(thing, Figure) for thing in things)
    return open_widgets(), figures, len(things), psutil.Process().memory_info().rss / 1e6


def main(changes=200):
    lab, random, times, tallies = mrsim.lab(), Random(0), defaultdict(list), []
    home, cursor = {name: find(lab, name).index for name in SLIDERS}, find(lab, "cursor")
    names = [*SLIDERS, *BOXES, "fault"]
    for number in range(-4 * len(names), changes):  # the first rounds fill the caches
        if number == 0:
            times.clear()
        if number >= 0 and number % (changes // 4) == 0:
            tallies.append(counts())
        if number % len(names) == 0:
            random.shuffle(names)
        name = names[number % len(names)]
        times[name].append(seconds(change, lab, name, random, home))
        gc.disable()  # the yardstick pays for no collection, and leaves no garbage to the lab
        times["yardstick"].append(seconds(yardstick))
        gc.collect(0)
        gc.enable()
        step = random.randrange(1, cursor.max)
        times["frame"].append(seconds(setattr, cursor, "value", (cursor.value + step) % cursor.max))
    tallies.append(counts())

    unit = median(times.pop("yardstick"))
    print(f"one new 500-bar Figure: {unit * 1000:.0f} ms")
    ratios = {name: median(each) / unit for name, each in times.items()}
    for name, ratio in ratios.items():
        print(f"{name:>10}: {ratio:.2f} x ({ratio * unit * 1000:.0f} ms)")
    every = [took / unit for name in names for took in times[name]]
    slow = fmean(ratio > MOST_FOR_A_CHANGE for ratio in every)
    print(f"all changes: median {median(every):.2f} x, mean {fmean(every):.2f} x,", end=" ")
    print(f"worst {max(every):.2f} x; {slow:.0%} are over {MOST_FOR_A_CHANGE} x")
    for widgets, figures, objects, memory in tallies:
        print(f"{widgets} widgets, {figures} figures, {objects} objects, {memory:.0f} MB")
    before, after = tallies[0], tallies[-1]
    flat = after[:2] == before[:2] and after[3] <= MOST_GROWTH * before[3]
    quick = ratios.pop("frame") <= MOST_FOR_A_FRAME and max(ratios.values()) <= MOST_FOR_A_CHANGE
    return 0 if flat and quick else "a target was missed"


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
