"""The values that a gate can give. Sums and extremes of whole numbers are found without trying each pair."""

import math
from collections.abc import Callable, Collection, Sequence
from itertools import product
from typing import TypeAlias

from symprob import budget, limits
from symprob.exact.arithmetic import is_rational, representatives
from symprob.exact.numbers import parameters
from symprob.model.operations import UNDEFINED
from symprob.model.terms import Value
from symprob.model.variables import EVENT_VALUES

Domain: TypeAlias = Sequence[Value]  # a tuple, or a range, which costs nothing however long it is

_SUBJECT = "this expression"


def is_whole(domain: Domain) -> bool:
    """Truth values count as 0 and 1."""
    return isinstance(domain, range) or {int, bool}.issuperset(map(type, domain))


def is_truth(domain: Domain) -> bool:
    return len(domain) <= 2 and all(isinstance(value, bool) for value in domain)


def ascending(numbers: Collection[int]) -> Domain:
    """Distinct whole numbers in order, as a range if they are evenly spaced."""
    if isinstance(numbers, range):
        return numbers
    listed = sorted(map(int, numbers))
    spaced = range(listed[0], listed[-1] + 1, listed[1] - listed[0] if len(listed) > 1 else 1)
    is_even = spaced[: len(listed) + 1] == spaced and list(spaced) == listed
    return spaced if is_even else tuple(listed)


def combined(operator: str, first: Domain, second: Domain) -> Domain:
    """The values of `+`, `min` or `max` on two domains of whole numbers."""
    a, b = ascending(first), ascending(second)
    if operator == "+":
        found = _sums(a, b)
    elif a == b:
        found = a
    else:
        low, high = (max(a[0], b[0]), max(a[-1], b[-1])) if operator == "max" else (min(a[0], b[0]), min(a[-1], b[-1]))
        found = ascending({value for value in (*a, *b) if low <= value <= high})
    limits.require("max_values", len(found), _SUBJECT)
    return found


def _sums(a: Domain, b: Domain) -> Domain:
    for fine, coarse in ((a, b), (b, a)):
        if isinstance(fine, range) and isinstance(coarse, range):
            fills_the_gaps = coarse.step % fine.step == 0 and coarse.step <= fine.step * len(fine)
            if fills_the_gaps or len(coarse) == 1:
                return range(a[0] + b[0], a[-1] + b[-1] + 1, fine.step)
    limits.require("max_cells", len(a) * len(b), _SUBJECT)
    shorter, longer = sorted((a, b), key=len)
    found: set[int] = set()
    for value in shorter:
        budget.check_timeout()
        found.update(map(value.__add__, longer))
        limits.require("max_values", len(found), _SUBJECT)
    return ascending(found)


def image(function: Callable[..., Value], domains: Sequence[Domain]) -> Domain:
    """The values of any function, by trying every combination."""
    limits.require("max_cells", math.prod(map(len, domains)), _SUBJECT)
    found: dict[Value, None] = {}
    for values in product(*domains):
        if (value := function(*values)) not in found:
            found[value] = None
            limits.require("max_values", len(found), _SUBJECT)
    return _in_order(found)


def spellings(values: Collection[Value]) -> dict[Value, Value]:
    """For each value that is equal to another though spelled apart, the one that stands for both."""
    constants = [value for value in values if not (isinstance(value, str) or value is UNDEFINED or parameters(value))]
    return representatives(constants)


def with_equals_merged(function: Callable[..., Value], values: Domain) -> tuple[Callable[..., Value], Domain]:
    """A function and its values, where `log(6)` and `log(2) + log(3)` are one value and not two."""
    if not (chosen := spellings(values)):
        return function, values

    def merged(*inputs: Value) -> Value:
        value = function(*inputs)
        return chosen.get(value, value)

    return merged, _in_order(dict.fromkeys(chosen.get(value, value) for value in values))


def _in_order(found: Collection[Value]) -> Domain:
    defined = [value for value in found if value is not UNDEFINED]
    if all(isinstance(value, bool) for value in defined):
        defined = list(EVENT_VALUES)
    elif all(map(is_rational, defined)):
        defined = sorted(int(value) if isinstance(value, bool) else value for value in defined)
    return tuple(defined) + (UNDEFINED,) * (UNDEFINED in found)
