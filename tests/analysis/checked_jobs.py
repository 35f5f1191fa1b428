"""Wrong and right jobs for `check`, each with data that it is checked on."""

import heapq
import itertools
import json
import math
import os
import random
import statistics
import threading
import time
import uuid
import zlib
from collections import Counter
from dataclasses import dataclass
from random import Random
from random import random as chance

from mrsim import Job, tagged

LINES = list(
    enumerate(
        [
            "the cat sat on the mat",
            "the dog sat by the door",
            "a cat and a dog ran to the door",
            "the cat ran",
            "a bird sat on the door",
            "the cat ran",
        ]
    )
)
_random = Random(0)
MARKS = [(f"class {n % 8}", _random.randrange(100)) for n in range(64)]
# Few values to a key, in cents, so that many a mean lies just where round() tips over.
PRICES = [(f"shop {n % 150}", _random.randrange(1, 9999) / 100) for n in range(600)]
LEDGER = [
    (account, amount)
    for account in range(12)
    for amounts in [[_random.uniform(1e7, 1e9) for _ in range(4)]]
    for amount in amounts + [-amount for amount in amounts]
]
SHOP = tagged(
    users={1: "Ada", 2: "Alan", 3: "Grace"},
    orders=[(1, "tea"), (2, "jam"), (1, "ink"), (3, "tea")],
)


def words(key, line):
    for word in line.split():
        yield word, 1


def places(number, line):
    for word in line.split():
        yield word, number


def followers(number, line):
    yield from itertools.pairwise(line.split())


def same(key, value):
    yield key, value


def with_one(key, value):
    yield key, (value, 1)


def by_user(key, value):
    yield key.key, (key.name, value)


def add(key, values):
    yield key, sum(values)


def length(key, values):
    yield key, len(values)


def mean(key, values):
    yield key, sum(values) / len(values)


def median(key, values):
    yield key, statistics.median(values)


def largest(key, values):
    yield key, max(values)


def add_pairs(key, pairs):
    yield key, (sum(total for total, _ in pairs), sum(count for _, count in pairs))


def mean_of_pairs(key, pairs):
    yield key, sum(total for total, _ in pairs) / sum(count for _, count in pairs)


def giving(function):
    """A reducer that yields `function(values)`."""
    return lambda key, values: [(key, function(values))]


def shouting(word, counts):
    yield word.upper(), sum(counts)


def frequent(word, counts):
    if sum(counts) >= 3:
        yield word, sum(counts)


def join_trusting_order(user, rows):
    (_, name), *orders = rows
    for _, item in orders:
        yield name, item


def join(user, rows):
    for name in [value for table, value in rows if table == "users"]:
        yield from ((name, value) for table, value in rows if table == "orders")


seen = set()
line_number = 0
documents = []
rank = 0
lengths = {}
STOP_WORDS = {"a", "the"}
LOCK = threading.Lock()


def unseen_words(key, line):
    for word in line.split():
        if word not in seen:
            seen.add(word)
            yield word, 1


def numbered(key, line):
    global line_number
    line_number += 1
    yield line_number, line


def noting_documents(key, line):
    documents.append(key)
    yield from words(key, line)


def share_of_documents(word, ones):
    yield word, sum(ones) / len(documents)


def ranked(word, ones):
    global rank
    rank += 1
    yield word, rank


def with_previous():
    previous = [None]

    def mapper(key, line):
        yield key, previous[0]
        previous[0] = line

    return mapper


def after_header(key, line, header=[]):  # noqa: B006
    if key == 0:
        header += line.split()
    yield header[0], 1


def cached_lengths(key, line):
    for word in line.split():
        yield lengths.setdefault(word, len(word)), 1


def locked_words(key, line):
    with LOCK:
        return list(words(key, line))


def round_robin():
    turn = [0]

    def partitioner(key, reduce_tasks):
        turn[0] += 1
        return turn[0] % reduce_tasks

    return partitioner


class CountsInMemory:
    def __init__(self):
        self.totals = Counter()

    def __call__(self, key, line):
        self.totals.update(line.split())

    def finish(self):
        yield from self.totals.items()


class AddsInMemory(CountsInMemory):
    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __call__(self, key, number):
        self.totals[key] += number
        self.counts[key] += 1

    def finish(self):
        for key, total in self.totals.items():
            yield key, (total, self.counts[key])


class AveragesInMemory(AddsInMemory):
    def finish(self):
        for key, (total, count) in super().finish():
            yield key, total / count


class TopThree:
    def __init__(self):
        self.totals = []

    def __call__(self, word, counts):
        self.totals.append((sum(counts), word))

    def finish(self):
        for total, word in heapq.nlargest(3, self.totals):
            yield word, total


def pairs_and_totals(number, line):
    for word, follower in followers(number, line):
        yield (word, ""), 1
        yield (word, follower), 1


class Frequencies:
    """Order inversion: a word's total comes first, and is kept for the keys that follow."""

    total = None

    def __call__(self, key, ones):
        if key[1] == "":
            self.total = sum(ones)
        else:
            yield key, sum(ones) / self.total


def by_first_word(key, reduce_tasks):
    return zlib.crc32(key[0].encode()) % reduce_tasks


class Tally:
    """It has no __eq__ and no __repr__."""

    def __init__(self, count):
        self.count = count


@dataclass
class Span:
    low: int
    high: int


def widest(key, spans):
    yield key, Span(min(span.low for span in spans), max(span.high for span in spans))


def vectors(key, number):
    import numpy

    yield key, numpy.array([number, number / 3], dtype="float32")


def variance(numbers):
    return sum(n * n for n in numbers) / len(numbers) - (sum(numbers) / len(numbers)) ** 2


def rounded_mean_of_pairs(key, pairs):
    yield key, round(sum(total for total, _ in pairs) / sum(count for _, count in pairs), 2)


WRONG = {
    "combiner": {
        "a mean of means": (Job(same, mean, combiner=mean), MARKS),
        "a mean of means of floats": (Job(same, mean, combiner=mean), PRICES),
        "a median of medians": (Job(same, median, combiner=median), MARKS),
        "counting by len": (Job(words, length, combiner=length), LINES),
        "a sum before a len": (Job(words, length, combiner=add), LINES),
        "a filter too early": (Job(words, frequent, combiner=frequent), LINES),
        "a changed key": (Job(words, add, combiner=shouting), LINES),
        "a changed form": (
            Job(same, mean_of_pairs, combiner=giving(lambda v: (sum(v), len(v)))),
            MARKS,
        ),
        "a form that the reducer cannot take": (
            Job(with_one, mean_of_pairs, combiner=mean_of_pairs),
            MARKS,
        ),
        "right once but not twice": (Job(words, add, combiner=length), LINES),
    },
    "order": {
        "the first value": (Job(same, giving(lambda v: v[0])), MARKS),
        "the last float": (Job(same, giving(lambda v: v[-1])), PRICES),
        "an unsorted index": (Job(places, giving(list)), LINES),
        "joined text": (Job(followers, giving(" ".join)), LINES),
        "a tie in max": (Job(followers, giving(lambda v: max(v, key=len))), LINES),
        "a join that expects the user first": (Job(by_user, join_trusting_order), SHOP),
        "a median without a sort": (Job(same, giving(lambda v: v[len(v) // 2])), MARKS),
        "timestamps a hair apart": (
            Job(same, giving(lambda v: v[-1] > v[0])),
            [("clock", 1.7e9 + n / 1000) for n in range(9)],
        ),
    },
    "shared-state": {
        "a global set": (Job(unseen_words, add), LINES),
        "a global counter": (Job(numbered), LINES),
        "a closure": (Job(with_previous()), LINES),
        "a header kept from the first record": (Job(after_header, add), LINES),
        "a global for the reducer": (Job(noting_documents, share_of_documents), LINES),
        "a global in the reducer": (Job(words, ranked), LINES),
        "means in memory": (Job(AveragesInMemory, mean), MARKS),
        "a top three in each partition": (Job(words, TopThree), LINES),
        "order inversion with no partitioner": (Job(pairs_and_totals, Frequencies), LINES),
    },
    "nondeterministic": {
        "a random sample": (Job(lambda k, v: [(k, v)] * (random.random() < 0.5)), MARKS),
        "an imported random function": (Job(lambda k, v: [(k, chance())], add), MARKS),
        "the clock": (Job(lambda k, v: [(k, time.perf_counter_ns())], largest), MARKS),
        "unique ids": (Job(lambda k, v: [(uuid.uuid4().hex, v)]), MARKS),
        "a random choice": (Job(same, giving(lambda v: random.choice(sorted(v)))), MARKS),
        "hash as a key": (Job(lambda k, v: [(hash(k) % 100, v)], add), MARKS),
        "the order of a set": (Job(followers, giving(lambda v: " ".join(set(v)))), LINES),
        "the process id": (Job(lambda k, v: [(k, os.getpid())]), MARKS),
    },
    "partitioner": {
        "hash": (Job(words, add, partitioner=lambda k, r: hash(k) % r), LINES),
        "no remainder": (Job(words, add, partitioner=lambda k, r: len(k)), LINES),
        "below zero": (Job(words, add, partitioner=lambda k, r: len(k) % r - 1), LINES),
        "a float": (Job(words, add, partitioner=lambda k, r: len(k) / r), LINES),
        "at random": (Job(words, add, partitioner=lambda k, r: random.randrange(r)), LINES),
        "round robin": (Job(words, add, partitioner=round_robin()), LINES),
    },
    "skew": {
        "one key for all": (Job(lambda k, v: [("all", v)], add), MARKS),
        "a lopsided partitioner": (Job(same, add, partitioner=lambda k, r: len(k) % r), MARKS),
    },
}

RIGHT = {
    "word count": (Job(words, add), LINES),
    "word count with a combiner": (Job(words, add, combiner=add), LINES),
    "float sums": (Job(same, add, combiner=add), PRICES),
    "float sums that cancel": (Job(same, add, combiner=add), LEDGER),
    "a rounded mean": (Job(same, giving(lambda v: round(sum(v) / len(v), 2))), PRICES),
    "a float sum as text": (Job(same, giving(lambda v: str(sum(v)))), PRICES),
    "floats parsed by the reducer": (
        Job(same, giving(lambda v: round(sum(map(float, v)) / len(v), 2))),
        [(shop, str(price)) for shop, price in PRICES],
    ),
    "a variance": (Job(lambda k, v: [(k, 1e5 + v / 100)], giving(variance)), PRICES),
    "a product": (Job(same, giving(math.prod), combiner=giving(math.prod)), PRICES),
    "float32 vectors": (Job(vectors, add, combiner=add), PRICES),
    "a mean by sum and count": (Job(with_one, mean_of_pairs, combiner=add_pairs), PRICES),
    "a class that combines in memory": (Job(CountsInMemory, add), LINES),
    "an object that combines in memory": (Job(CountsInMemory(), add, combiner=add), LINES),
    "floats combined in memory": (Job(AddsInMemory, rounded_mean_of_pairs), PRICES),
    "a reducer that sorts": (Job(places, giving(sorted)), LINES),
    "a median": (Job(same, median), MARKS),
    "a maximum": (Job(same, largest, combiner=largest), MARKS),
    "a set": (Job(followers, giving(set)), LINES),
    "a dict": (Job(followers, giving(lambda v: dict(Counter(v)))), LINES),
    "every value by itself": (Job(same, lambda k, v: [(k, each) for each in v]), MARKS),
    "a join": (Job(by_user, join), SHOP),
    "map only": (Job(lambda k, line: [(k, line)] * ("cat" in line)), LINES),
    "a loop over a set": (Job(lambda k, v: [(w, 1) for w in set(v.split())], add), LINES),
    "a set's order that the reducer undoes": (
        Job(
            lambda k, v: [(len(v), list(set(v.split())))],
            giving(lambda v: sorted(itertools.chain(*v))),
        ),
        LINES,
    ),
    "a global that is only read": (
        Job(lambda k, v: [(w, 1) for w in v.split() if w not in STOP_WORDS], add),
        LINES,
    ),
    "a global cache": (Job(cached_lengths, add), LINES),
    "a global that cannot be copied": (Job(locked_words, add), LINES),
    "seeded randomness": (Job(lambda k, v: [(k, Random(repr(k)).random())]), LINES),
    "a top three in one partition": (Job(words, TopThree, reduce_tasks=1), LINES),
    "order inversion": (Job(pairs_and_totals, Frequencies, partitioner=by_first_word), LINES),
    "hash of a number": (
        Job(lambda k, v: [(v, 1)], add, partitioner=lambda k, r: hash(k) % r),
        MARKS,
    ),
    "one key with a combiner": (Job(lambda k, v: [("all", v)], add, combiner=add), MARKS),
    "objects with no __eq__": (Job(words, giving(lambda v: Tally(len(v)))), LINES),
    "dataclasses": (Job(lambda k, v: [(k, Span(v, v))], widest, combiner=widest), MARKS),
    "NaN": (Job(same, giving(lambda v: math.nan)), MARKS),
    "a reducer that empties its values": (Job(same, giving(lambda v: v.sort() or v.pop())), MARKS),
    "JSON too long to cut": (
        Job(lambda k, text: [(n % 7, n) for n in json.loads(text)[:40]], add),
        [(name, json.dumps(list(range(20_000)))) for name in "abcde"],
    ),
}
