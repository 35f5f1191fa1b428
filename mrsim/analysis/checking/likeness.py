"""When two answers are the same: in any order, and but for the rounding of floats."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Set
from datetime import date, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

from mrsim.model.blocks import Pair
from mrsim.model.keys import order
from mrsim.model.pickling import CALLER

TOLERANCE = 1e-9
_EXACT_BITS = 14  # so few that sums of floats, and of their squares, need no rounding
_PLAIN = frozenset({str, int, bool, bytes, type(None)})
_DECIMAL = re.compile(r"-?\d+\.\d+")


def unmatched(these: list[Pair], those: list[Pair]) -> tuple[list[Pair], list[Pair]]:
    """The pairs that only one of two answers has.

    >>> unmatched([("a", 0.1 + 0.2), ("b", 1)], [("b", 2), ("a", 0.3)])
    ([('b', 1)], [('b', 2)])
    """
    forms = [[_form(pair) for pair in pairs] for pairs in (these, those)]
    left, right = map(Counter, forms)
    left, right = left - right, right - left
    near: dict[Any, list[Any]] = {}  # forms that differ in their numbers alone
    for form in sorted(right.elements(), key=order):
        near.setdefault(_outline(form), []).append(form)
    for form in sorted(left.elements(), key=order):
        others = near.get(_outline(form), [])
        match = next((other for other in others[:50] if _close(form, other)), None)
        if match is not None:
            others.remove(match)
            left[form] -= 1
            right[match] -= 1
    return _counted(these, forms[0], left), _counted(those, forms[1], right)


def same(these: list[Pair], those: list[Pair]) -> bool:
    if len(these) != len(those):
        return False
    return CALLER.dumps(these) == CALLER.dumps(those) or not any(unmatched(these, those))


def _counted(pairs: list[Pair], forms: list[Any], wanted: Counter[Any]) -> list[Pair]:
    kept = []
    for pair, form in zip(pairs, forms, strict=True) if wanted else ():
        if wanted[form] > 0:
            wanted[form] -= 1
            kept.append(pair)
    return kept


def _form(value: Any, within: tuple[int, ...] = ()) -> Any:
    """`value` as something that could be a key, and so can be compared, counted and sorted."""
    if type(value) in _PLAIN:
        return value
    if type(value) is tuple:
        return tuple([item if type(item) in _PLAIN else _form(item, within) for item in value])
    if hasattr(value, "tolist") and not isinstance(value, type):  # a NumPy array or scalar
        return _form(value.tolist(), within)
    if isinstance(value, Real | Decimal):
        return "NaN" if value != value else value
    if isinstance(value, str | bytes | date | timedelta):
        return value
    if id(value) in within or hasattr(value, "__qualname__"):  # a cycle, a class or a function
        return getattr(value, "__qualname__", "...")
    within = (*within, id(value))
    if isinstance(value, Mapping | Set):
        items = value.items() if isinstance(value, Mapping) else value
        return "set", *sorted([_form(item, within) for item in items], key=order)
    if isinstance(value, list | tuple):
        return _form(tuple(value), within)
    # Any other object may have no __eq__, so it is judged by what its pickle would hold.
    parts = value.__reduce_ex__(4)[1:]
    contents = [list(part) if hasattr(part, "__next__") else part for part in parts]
    return type(value).__name__, _form(contents, within)


def _outline(form: Any) -> Any:
    if isinstance(form, tuple):
        return tuple(map(_outline, form))
    return 0 if isinstance(form, Real | Decimal) else form


def _close(this: Any, that: Any) -> bool:
    """For two forms with one outline."""
    if isinstance(this, tuple):
        return all(map(_close, this, that))
    if this == that or (isinstance(this, int) and isinstance(that, int)):
        return bool(this == that)
    return math.isclose(this, that, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def made_exact(values: list[Any]) -> list[Any]:
    """`values` with each float moved to a near one that adds without rounding.

    Rounding can grow past any tolerance: a sum may cancel, or `round` may tip it over. But a
    difference that is only rounding vanishes on these values. Unequal floats stay unequal.

    >>> a, b, c = made_exact([0.1, 0.2, 0.3])
    >>> (a + b) + c == a + (b + c), round(a, 3)
    (True, 0.1)
    """
    sizes: set[float] = set()

    def note(number: float) -> float:
        sizes.add(abs(number))
        return number

    with_floats(values, note)
    sizes.discard(0)
    if not sizes:
        return values
    unit = math.ldexp(1, max(math.frexp(max(sizes))[1] - _EXACT_BITS, -1000))
    moved, units = {0.0: 0.0}, 0
    for size in sorted(sizes):
        units = max(round(size / unit), units + 1)
        moved[size] = units * unit
    return list(with_floats(values, lambda number: math.copysign(moved[abs(number)], number)))


def with_floats(value: Any, change: Callable[[float], float]) -> Any:
    """A copy of plain data with `change` made to each finite float, even one written as text."""

    def changed(items: Iterable[Any]) -> list[Any]:
        return [item if type(item) is int else with_floats(item, change) for item in items]

    if isinstance(value, float):
        return type(value)(change(value)) if math.isfinite(value) else value
    if isinstance(value, str):
        return str(with_floats(float(value), change)) if _DECIMAL.fullmatch(value) else value
    if type(value) is list:
        return changed(value)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), changed(value))
    if type(value) is dict:
        return dict(zip(value, changed(value.values()), strict=True))
    if type(value).__module__ == "numpy" and value.dtype.kind == "f":
        return value.dtype.type(with_floats(value.tolist(), change))
    return value
