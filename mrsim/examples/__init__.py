"""The classic MapReduce jobs, and data to run them on. They are written to be read.

Each job's function passes its keywords on to `Job`, as in `word_count(reduce_tasks=2)`.

>>> import mrsim
>>> from mrsim import examples
>>> mrsim.simulate(examples.word_count(), examples.texts()).to_dict()["lighthouse"]
3
"""

# Workers import this package, so nothing in it may import networkx, NumPy or matplotlib early.
from importlib import import_module
from typing import TYPE_CHECKING

from mrsim.examples.algebra import matrix_product, matrix_vector, natural_join, selection
from mrsim.examples.classic import (
    distributed_sort,
    grep,
    inverted_index,
    reverse_links,
    term_vectors,
    url_frequency,
    word_count,
)
from mrsim.examples.generators import (
    link_graph,
    linked_pages,
    matrix,
    sort_records,
    tables,
    web_log,
    zipf_text,
)
from mrsim.examples.ranking import pagerank, pagerank_round
from mrsim.examples.samples import graph, texts, texts_folder

if TYPE_CHECKING:
    from mrsim.examples import paper

__all__ = [
    "distributed_sort",
    "graph",
    "grep",
    "inverted_index",
    "link_graph",
    "linked_pages",
    "matrix",
    "matrix_product",
    "matrix_vector",
    "natural_join",
    "pagerank",
    "pagerank_round",
    "paper",
    "reverse_links",
    "selection",
    "sort_records",
    "tables",
    "term_vectors",
    "texts",
    "texts_folder",
    "url_frequency",
    "web_log",
    "word_count",
    "zipf_text",
]


def __getattr__(name: str) -> object:
    if name == "paper":
        return import_module("mrsim.examples.paper")
    raise AttributeError(f"module 'mrsim.examples' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
