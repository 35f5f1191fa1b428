"""Each example job with its data, and an answer that was worked out without MapReduce.

Any engine can take them: `assert_right(case, engine)`, and `assert_pagerank_right(engine)`.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from html.parser import HTMLParser
from itertools import groupby
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest

import mrsim
from mrsim import examples


class Case(NamedTuple):
    name: str
    job: mrsim.Job
    data: object
    answer: Callable[[], list]  # the pairs that the job must give
    ordered: bool = False  # whether their order is part of the answer


def assert_right(case, engine):
    output, answer = engine(case.job, case.data).output, case.answer()
    assert answer, "an empty answer would prove little"
    if not case.ordered:
        output, answer = sorted(output, key=_spelling), sorted(answer, key=_spelling)
    assert output == answer


def _spelling(pair):
    key, value = pair
    return key, repr(sorted(value.items()) if isinstance(value, dict) else value)


def assert_pagerank_right(engine, links=None, *, damping=0.5, tolerance=1e-3):
    """The low damping settles in a few rounds, which suits an engine that is slow to start."""
    links = links or examples.link_graph(30, dangling=0.2)
    ranks, rounds = examples.pagerank(links, engine=engine, damping=damping, tolerance=tolerance)
    graph = nx.DiGraph(links)
    values, vectors = np.linalg.eig(nx.google_matrix(graph, alpha=damping).T)
    steady = vectors[:, values.real.argmax()].real
    exact = dict(zip(graph, steady / steady.sum(), strict=True))
    assert ranks == pytest.approx(exact, abs=tolerance * damping / (1 - damping))
    assert sum(ranks.values()) == pytest.approx(1)
    assert len(rounds) > 1


TEXTS = examples.texts() | {"accents": "Déjà vu: 2 cafés,\r\nDÉJÀ_vu", "empty": ""}
LOG = examples.web_log(500)
PAGES = examples.linked_pages(30)
SHOP = examples.tables(customers=30, orders=80, skew=1)
SHOP["customers"][31] = {"customer": 1, "town": "York"}  # so that the join is many to many
SHOP["customers"][32] = {"customer": None, "town": "York"}
SHOP["orders"][81] = {"order": 81, "customer": None, "item": "tea", "price": 3}
SHOP["orders"][82] = {"order": 82, "customer": 99, "item": "tea", "price": 3}
RECORDS = examples.sort_records(500, skew=1)
A, B = examples.matrix(6, 9, density=0.4), examples.matrix(9, 5, density=0.4, seed=1)
VECTOR = [3, -1, 4, 1, -5, 9, 2, 6, 5]


def words(text):
    return ["".join(run) for is_word, run in groupby(text.lower(), str.isalpha) if is_word]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.links, self.words = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.links += [value for name, value in attrs if name == "href"]

    def handle_data(self, data):
        self.words += words(data)


def word_counts():
    return list(Counter(words(" ".join(TEXTS.values()))).items())


def lines_with_boat():
    lines = [(name, line) for name, text in TEXTS.items() for line in text.split("\n")]
    return [(name, line) for name, line in lines if "boat" in line or "Boat" in line]


def url_counts():
    return list(Counter(line.split()[6] for line in LOG.values()).items())


def predecessors():
    graph = nx.DiGraph({url: Page(html).links for url, html in PAGES.items()})
    return [(url, sorted(graph.predecessors(url))) for url in graph if graph.in_degree(url)]


def host_words():
    hosts = defaultdict(list)
    for url, html in PAGES.items():
        hosts[url.split("/")[2]] += Page(html).words
    return [
        (host, {word: seen.count(word) for word in seen if seen.count(word) >= 2})
        for host, seen in hosts.items()
    ]


def index():
    held = {name: set(words(text)) for name, text in sorted(TEXTS.items())}
    return [(word, [name for name in held if word in held[name]]) for word, _ in word_counts()]


def sql(query, key):
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        for name, table in SHOP.items():
            database.execute(f"CREATE TABLE {name} ({', '.join(f'[{c}]' for c in table[1])})")
            slots = ", ".join(f":{column}" for column in table[1])
            database.executemany(f"INSERT INTO {name} VALUES ({slots})", table.values())
        return [(row[key], dict(row)) for row in database.execute(query)]


def dense(cells, shape):
    array = np.zeros(shape, dtype=int)
    for cell, number in cells.items():
        array[cell] = number
    return array


def a_times_vector():
    product = dense(A, (6, 9)) @ VECTOR
    return [(row, int(product[row])) for row in {row for row, _ in A}]


def a_times_b():
    return [(cell, int(n)) for cell, n in np.ndenumerate(dense(A, (6, 9)) @ dense(B, (9, 5))) if n]


CASES = [
    Case("word_count", examples.word_count(), TEXTS, word_counts),
    Case("grep", examples.grep("[Bb]oat"), TEXTS, lines_with_boat, ordered=True),
    Case("url_frequency", examples.url_frequency(), LOG, url_counts),
    Case("reverse_links", examples.reverse_links(), PAGES, predecessors),
    Case("term_vectors", examples.term_vectors(), PAGES, host_words),
    Case("inverted_index", examples.inverted_index(), TEXTS, index),
    Case(
        "distributed_sort",
        examples.distributed_sort(RECORDS),
        RECORDS,
        lambda: sorted(RECORDS),
        ordered=True,
    ),
    Case(
        "selection",
        examples.selection(lambda row: row["price"] > 5),
        SHOP["orders"],
        lambda: sql("SELECT * FROM orders WHERE price > 5", "order"),
    ),
    Case(
        "natural_join",
        examples.natural_join("customer"),
        mrsim.tagged(**SHOP),
        lambda: sql("SELECT * FROM customers NATURAL JOIN orders", "customer"),
    ),
    Case("matrix_vector", examples.matrix_vector(VECTOR), A, a_times_vector),
    Case("matrix_product", examples.matrix_product(6, 5), mrsim.tagged(a=A, b=B), a_times_b),
]
