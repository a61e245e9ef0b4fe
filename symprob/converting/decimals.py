"""Rows as decimals, which is all that the network formats hold.

A row such as 1/3, 2/3 is not rounded entry by entry. Its decimals keep the exact proportions and sum to just under 1,
so a reader that divides each row by its sum, as ours does, gets the fractions back.
"""

import math
from collections.abc import Iterator
from fractions import Fraction

from symprob import budget
from symprob.exact.digits import digits
from symprob.exact.numbers import exact_text, ratio
from symprob.formats.network import NetworkNode
from symprob.phrases import counted, shown

_SURE_PLACES = 16


class Decimals:
    """Remembers what it could not write as it is."""

    def __init__(self) -> None:
        self._examples: dict[str, Fraction] = {}

    def rows(self, node: NetworkNode) -> Iterator[list[str]]:
        """The last parent runs fastest."""
        known: dict[tuple[int, ...], list[str]] = {}
        for row in rows_of(node):
            if row not in known:
                known[row] = self._row(node.name, row)
            yield known[row]

    def _row(self, name: str, row: tuple[int, ...]) -> list[str]:
        common = math.gcd(*row)
        weights, total = [weight // common for weight in row], sum(row) // common
        if _ends(total):
            places = total.bit_length()
        else:
            places = _enough_places(total)
            if name not in self._examples:
                shares = (ratio(weight, total) for weight in weights)
                self._examples[name] = next(share for share in shares if not _ends(share.denominator))
        unit = 10**places // total
        return [_decimal(weight * unit, places) for weight in weights]

    def notes(self, names: dict[str, str]) -> list[str]:
        """`names` are the variables' own names, by those that they are written under."""
        if not self._examples:
            return []
        name, example = next(iter(self._examples.items()))
        others = f" and numbers of {counted(len(self._examples) - 1, 'other variable')}" * (len(self._examples) > 1)
        return [
            f"decimals cannot hold {shown(exact_text(example))} of {shown(names[name])}{others}; such rows keep their "
            f"proportions and fall short of 1 by at most 1e-{_SURE_PLACES}, so symprob reads them back exactly"
        ]


def rows_of(node: NetworkNode) -> Iterator[tuple[int, ...]]:
    for row in node.weights.reshape(-1, len(node.states)):
        budget.check_timeout()
        yield tuple(row)


def _ends(denominator: int) -> bool:
    return pow(10, denominator.bit_length(), denominator) == 0


def _enough_places(total: int) -> int:
    places = max(_SURE_PLACES, len(digits(total)))
    while pow(10, places, total) * 10**_SURE_PLACES > 10**places:
        places += 1
    return places


def _decimal(number: int, places: int) -> str:
    text = digits(number).rjust(places + 1, "0")
    return f"{text[:-places]}.{text[-places:].rstrip('0') or '0'}"
