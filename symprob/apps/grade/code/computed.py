"""What a piece of code comes to: the values that it assigns and shows, and its comments."""

from dataclasses import dataclass

from symprob.maths.numbers import Scalar


@dataclass(frozen=True)
class Comment:
    """A comment, or printed words with no value in them. `line` counts from 0 within the block."""

    line: int
    text: str


@dataclass(frozen=True)
class Computed:
    """One number or truth value that code assigns or shows. `line` counts from 0 within the block."""

    line: int
    source: str  # the statement, as typed
    is_shown: bool  # printed, or the value of a cell, a bare expression or inline code; otherwise only assigned
    value: Scalar | bool | None  # exactly, after any rounding by the code; None where it is not plain arithmetic
    formula: str = ""  # `value` before its last rounding, in our language, with every variable written out
    places: int | None = None  # the decimal places that its last rounding or its format keeps
    is_percent: bool = False  # it is shown before a `%` or the word, so `value` and `formula` are 100 times a share
    name: str = ""  # the variable that is assigned, or shown by itself
    before: str = ""  # the words that are printed before it on its line
    after: str = ""  # and after it
    comment: str = ""  # at the end of its statement
    printed: str = ""  # as the stored output has it, such as `0.4545455` or `TRUE`, without any `%`
    disagrees: bool = False  # the stored output is not `value`
    is_random: bool = False  # it rests on a random number
    is_one_of_many: bool = False  # an entry of a vector or a table that is shown whole
    inputs: frozenset[Scalar] = frozenset()  # every number that it was worked out from, at any depth
