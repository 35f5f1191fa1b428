"""When two outputs count as the same: as multisets of pairs, with floats equal to 1e-9.

A float sum depends a little on its order, which MapReduce does not fix.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import is_dataclass
from enum import Enum
from typing import Any

from mrsim.model.blocks import Pair

TOLERANCE = 1e-9
_NEAR_ZERO = 1e-12
_PLAIN = frozenset({str, bytes, type(None)})


def unmatched(first: Iterable[Pair], second: Iterable[Pair]) -> tuple[list[Pair], list[Pair]]:
    """The pairs of each side that have no equal on the other.

    >>> unmatched([("a", 0.1 + 0.2), ("b", 1), ("b", 1)], [("b", 1), ("a", 0.3)])
    ([('b', 1)], [])
    """
    sides = [[(_apart(pair), pair) for pair in side] for side in (first, second)]
    exact = Counter(form for form, _ in sides[0]) & Counter(form for form, _ in sides[1])
    alike: defaultdict[Hashable, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    for which, side in enumerate(sides):
        cancel = exact.copy()
        for form, pair in side:
            if cancel[form]:
                cancel[form] -= 1
            else:
                alike[form[0]][which].append((form[1], pair))
    only_first: list[Pair] = []
    only_second: list[Pair] = []
    for ours, theirs in alike.values():
        for left in (ours, theirs):
            left.sort(key=lambda item: item[0])
        for numbers, pair in ours:
            at = next((i for i, (other, _) in enumerate(theirs) if _close(numbers, other)), None)
            if at is None:
                only_first.append(pair)
            else:
                del theirs[at]
        only_second += [pair for _, pair in theirs]
    return only_first, only_second


def _close(ours: tuple[float, ...], theirs: tuple[float, ...]) -> bool:
    return all(
        a == b
        or (
            float in (type(a), type(b))
            and math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=_NEAR_ZERO)
        )
        for a, b in zip(ours, theirs, strict=True)
    )


def _apart(pair: Pair) -> tuple[Hashable, tuple[float, ...]]:
    """A pair's shape with the numbers taken out, and those numbers."""
    numbers: list[float] = []
    key, value = pair
    # A whole number in a key names the pair, so it stays. That keeps each shape's pairs few.
    return (_shape(key, numbers, float), _shape(value, numbers, int | float)), tuple(numbers)


def _shape(value: Any, numbers: list[float], taken: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind.__module__ == "numpy":
        return _shape(value.tolist(), numbers, taken)
    if isinstance(value, float) and math.isnan(value):
        return ("NaN",), None
    if isinstance(value, taken) and not (taken is float and value.is_integer()):
        numbers.append(value)
        return ...
    if isinstance(value, tuple | list):
        return isinstance(value, list), *[_shape(item, numbers, taken) for item in value]
    if isinstance(value, set | frozenset):
        return frozenset(value)
    if isinstance(value, Mapping):
        return dict, *[(key, _shape(value[key], numbers, taken)) for key in sorted(value, key=repr)]
    has_equality = "__eq__" in {name for base in kind.__mro__[:-1] for name in vars(base)}
    if callable(value) or isinstance(value, Enum) or (has_equality and _is_opaque(value)):
        return value
    # Any other object is what pickle would rebuild it from.
    _, arguments, *state = value.__reduce_ex__(2)
    contents = [list(part) if isinstance(part, Iterator) else part for part in state]
    return kind.__name__, _shape([arguments, *contents], numbers, taken)


def _is_opaque(value: object) -> bool:
    """Whether it is a thing such as a date, with no attributes that floats could hide in."""
    return isinstance(value, Hashable) and not is_dataclass(value)
