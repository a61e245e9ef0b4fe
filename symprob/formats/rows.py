"""From the text of a table's numbers to whole weights over one denominator, whatever the format."""

import math
import re
from collections.abc import Sequence
from itertools import chain, compress, filterfalse
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symprob import budget, limits
from symprob.errors import FileError, LimitError
from symprob.exact.numbers import ratio, read_decimal, to_float
from symprob.formats.drafts import DraftFamily, DraftRow, DraftTable
from symprob.formats.network import NetworkNode
from symprob.phrases import counted, shown
from symprob.source import Span

_DECIMAL = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
_SHORT_DIGITS = 40
_POWERS = [10**places for places in range(_SHORT_DIGITS)]
_LONG_BITS = 10_000
_CELL_BITS = 64
_FULL_CELL = 1 << _CELL_BITS


class Normalised(NamedTuple):
    node: NetworkNode
    rescaled_rows: int


def read_number(text: str, row: DraftRow) -> tuple[int, int]:
    """A numerator and a denominator, which may share a factor."""
    whole, _, part = text.partition(".")
    digits = whole + part
    # Nearly every number is this plain, and a Fraction would take several times as long.
    if len(digits) < _SHORT_DIGITS and digits.isascii() and digits.isdigit():
        return int(digits), _POWERS[len(part)]
    budget.check_timeout()
    if not _DECIMAL.fullmatch(text):
        raise _not_a_number(text, row)
    try:
        number = read_decimal(text)
    except LimitError as error:
        raise LimitError(error.message, _place(text, row), error.hint) from None
    if number.numerator < 0:
        raise FileError(f"{shown(text)} is negative", _place(text, row), "a probability is from 0 to 1")
    return number.as_integer_ratio()


def wrong_count(subject: str, row: DraftRow, wanted: int, hint: str) -> FileError:
    """A stray word explains a wrong count better than the count does."""
    for text in filterfalse(_DECIMAL.fullmatch, dict.fromkeys(row.numbers)):
        return _not_a_number(text, row)
    return FileError(f"{subject} has {counted(len(row.numbers), 'number')}, but needs {wanted:,}", row.span, hint)


def _not_a_number(text: str, row: DraftRow) -> FileError:
    return FileError(f"{shown(text)} is not a number", _place(text, row), "write a decimal such as `0.25` or `1e-05`")


def _place(text: str, row: DraftRow) -> Span:
    source, start, end = row.span
    found = source.text.find(text, start, end)
    return Span(source, found, found + len(text)) if found >= 0 else row.span


def normalise(table: DraftTable, rows_are_weights: bool = False) -> Normalised:
    """Divide each row by its own sum, which must be within 1% of 1 unless the rows are weights."""
    table, uses = _rows_in_use(table)
    rows, one = whole_rows(table.family, table.rows)
    totals = list(map(sum, rows))
    rescaled = [index for index, total in enumerate(totals) if total != one]
    for index in rescaled:
        if not (totals[index] if rows_are_weights else is_near_one(totals[index], one)):
            raise _bad_sum(table, index, totals[index], one, rows_are_weights)
    is_plain = not rescaled and type(one) is int and one.bit_length() < _LONG_BITS
    weights, denominator = _reduced(rows, one) if is_plain else _over_one_denominator(table, rows, totals)
    family = table.family
    weights = weights[table.choices].reshape(*family.parent_sizes, len(family.states))
    node = NetworkNode(family.name, family.states, family.parents, weights, denominator)
    return Normalised(node, sum(uses[index] for index in rescaled))


def is_near_one(total: int, one: int) -> bool:
    return abs(total - one) * 100 <= one


def _rows_in_use(table: DraftTable) -> tuple[DraftTable, list[int]]:
    """A row that others override everywhere says nothing, so its sum does not matter."""
    uses = np.bincount(table.choices, minlength=len(table.rows)).tolist()
    if 0 not in uses:
        return table, uses
    choices = (np.cumsum(np.array(uses) > 0) - 1)[table.choices]
    return DraftTable(table.family, list(compress(table.rows, uses)), choices), list(filter(None, uses))


def whole_rows(family: DraftFamily, rows: Sequence[DraftRow]) -> tuple[list[list[int]], int]:
    """The rows scaled to whole numbers, and what 1 has become. Long numbers are GMP's."""
    cells = len(rows) * len(family.states)
    places = {text: row for row in reversed(rows) for text in row.numbers}
    numbers = {}
    for text, row in places.items():
        top, bottom = numbers[text] = read_number(text, row)
        # `1e-999999` is short to write and slow to read, so the first such number is weighed before the rest are read.
        if top > _FULL_CELL or bottom > _FULL_CELL:
            require_room(family, cells, max(top, bottom).bit_length())
    bottoms = {bottom for _, bottom in numbers.values()}
    one = common_multiple(family, cells, bottoms)
    factors = {bottom: one // bottom for bottom in bottoms}
    scaled = {text: top * factors[bottom] for text, (top, bottom) in numbers.items()}
    return [list(map(scaled.__getitem__, row.numbers)) for row in rows], one


def _reduced(rows: list[list[int]], one: int) -> tuple[NDArray[np.object_], int]:
    """For rows that all sum to `one`, as most do."""
    common, weights = math.gcd(*chain.from_iterable(rows)), np.array(rows, dtype=object)
    return weights if common == 1 else weights // common, one // common


def _over_one_denominator(
    table: DraftTable, rows: Sequence[list[int]], totals: Sequence[int]
) -> tuple[NDArray[np.object_], int]:
    gcd = arithmetic(max(totals)).gcd
    commons = [gcd(*row) for row in rows]
    bottoms = [total // common for total, common in zip(totals, commons, strict=True)]
    denominator = common_multiple(table.family, len(rows) * len(rows[0]), set(bottoms))
    factors = {bottom: denominator // bottom for bottom in set(bottoms)}
    weights = np.array(list(chain.from_iterable(rows)), dtype=object).reshape(len(rows), -1)
    weights //= np.array(commons, dtype=object)[:, None]
    weights *= np.array([factors[bottom] for bottom in bottoms], dtype=object)[:, None]
    if gcd is not math.gcd or type(denominator) is not int:
        weights = np.frompyfunc(int, 1, 1)(weights)
    return weights, int(denominator)


def arithmetic(largest: int) -> Any:
    """Python's own gcd and division are quadratic. GMP's results are GMP's numbers, so what follows is quick too."""
    if type(largest) is int and largest.bit_length() < _LONG_BITS:
        return math
    import gmpy2

    return gmpy2


def common_multiple(family: DraftFamily, cells: int, numbers: set[int]) -> int:
    multiple: int = 1
    for number in numbers:
        multiple = arithmetic(max(multiple, number)).lcm(multiple, number)
        if multiple.bit_length() > _CELL_BITS:
            require_room(family, cells, multiple.bit_length())
    return multiple


def require_room(family: DraftFamily, weights: int, bits: int) -> None:
    """Each row with a sum of its own lengthens every weight, and a long weight takes the room of many cells."""
    budget.check_timeout()
    child = family.heading.child
    cells = weights * (bits // _CELL_BITS)
    if cells > limits.current().max_cells:
        finding = f"the exact numbers of {shown(child.text)} are so long that they take the room of {cells:,} cells"
        raise limits.exceeded("max_cells", finding, child.span)


def sum_text(total: int, one: int) -> str:
    rounded = to_float(ratio(total, one))
    if rounded is None:
        return "far more than 1" if total > one else "nearly 0"
    return f"{rounded:.15g}"


def _bad_sum(table: DraftTable, index: int, total: int, one: int, rows_are_weights: bool) -> FileError:
    row = table.rows[index]
    name = table.family.row_name(int(np.argmax(table.choices == index)))
    rule = "give some state a weight above 0" if rows_are_weights else "a row must sum to 1, give or take 1%"
    hint = "; ".join(filter(None, (rule, row.advice)))
    return FileError(f"the row {name} sums to {sum_text(total, one)}", row.span, hint)
