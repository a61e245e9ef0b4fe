"""Whether a table's first row names its columns, or is data like the rows below it."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from itertools import zip_longest

from symprob.learning.cells import clean, is_free_text, looks_numeric

_DIGITS = re.compile(r"\d+")
_ROWS_PER_VALUE = 5  # in a column that repeats its values so often, a new one is a surprise


class FirstRow(Enum):
    NAMES = auto()
    MAYBE_DATA = auto()
    DATA = auto()


class _Sign(Enum):
    """What one column says about its first cell."""

    RECURS = auto()  # the cell is a value further down
    ALIKE = auto()  # it is a number above numbers, or D1 above D2
    UNLIKE = auto()  # it is a new value above a few that repeat, or one word above sentences
    WORD_ABOVE_NUMBERS = auto()
    NONE = auto()


def judge(first: Sequence[str], below: Sequence[Sequence[str]]) -> FirstRow:
    """Each column votes. This is a guess, so it only ever leads to a note, a hint or a suggestion."""
    columns = zip_longest(*below, fillvalue="")
    pairs = zip(first, columns, strict=False)
    signs = Counter(_sign(clean(cell), list(filter(None, map(clean, column)))) for cell, column in pairs)
    if signs[_Sign.RECURS] > signs[_Sign.UNLIKE] and not signs[_Sign.WORD_ABOVE_NUMBERS]:
        return FirstRow.DATA
    if signs[_Sign.RECURS] or (signs[_Sign.ALIKE] and not signs[_Sign.WORD_ABOVE_NUMBERS]):
        return FirstRow.MAYBE_DATA
    return FirstRow.NAMES


def _sign(cell: str, values: Sequence[str]) -> _Sign:
    if not cell or not values:
        return _Sign.NONE
    if cell in values:
        return _Sign.RECURS
    if looks_numeric(cell) or _DIGITS.sub("0", cell) in {_DIGITS.sub("0", value) for value in values}:
        return _Sign.ALIKE
    if any(map(str.isalpha, cell)) and all(map(looks_numeric, values)):
        return _Sign.WORD_ABOVE_NUMBERS
    if len(values) >= _ROWS_PER_VALUE * len(set(values)) or (len(cell.split()) == 1 and is_free_text(values)):
        return _Sign.UNLIKE
    return _Sign.NONE
