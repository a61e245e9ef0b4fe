"""The pieces that a line of an answer is made of. Each spells itself as text and as LaTeX, only when asked."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import ClassVar, Protocol

from symprob.exact.digits import digits
from symprob.exact.numbers import Exact, exact_text
from symprob.render import typesetting
from symprob.render.decimals import Rounded
from symprob.render.screen import Role
from symprob.results import Reading


class Piece(Protocol):
    """`latex` is for use inside mathematics."""

    @property
    def text(self) -> str: ...

    @property
    def latex(self) -> str: ...

    @property
    def role(self) -> Role: ...


@dataclass(frozen=True)
class SignPiece:
    text: str
    latex: str
    role: ClassVar[Role] = "plain"


EQUALS = SignPiece(" = ", " = ")
ABOUT = SignPiece(" ≈ ", r" \approx ")
COLON = SignPiece(": ", r"\colon\allowbreak\ ")
COMMA = SignPiece(", ", r",\allowbreak\ ")


@dataclass(frozen=True)
class WordsPiece:
    text: str
    role: Role = "plain"

    @property
    def latex(self) -> str:
        return typesetting.words(self.text)


@dataclass(frozen=True)
class QueryPiece:
    reading: Reading
    role: ClassVar[Role] = "plain"

    @cached_property
    def text(self) -> str:
        return self.reading.text

    @property
    def latex(self) -> str:
        return typesetting.mathematics(typesetting.with_tall_brackets(self.reading.latex), self.text)


@dataclass(frozen=True)
class Worked(QueryPiece):
    """A line of a solution, where `×` reads better than `*`. Both parse."""

    @cached_property
    def text(self) -> str:
        return re.sub(r'("(?:[^"\\]|\\.)*")| \* ', lambda found: found[1] or " × ", self.reading.text)


@dataclass(frozen=True)
class NumberPiece:
    exact: Exact
    role: ClassVar[Role] = "answer"

    @cached_property
    def text(self) -> str:
        if isinstance(self.exact, Fraction):
            return exact_text(self.exact)
        from symprob.render.formulas import TextFormula

        return TextFormula().write(self.exact)

    @property
    def latex(self) -> str:
        if isinstance(self.exact, Fraction):
            return _fraction_latex(self.exact)
        from symprob.render.formulas import LatexFormula

        return LatexFormula().write(self.exact)


def _fraction_latex(number: Fraction) -> str:
    top, bottom = digits(abs(number.numerator)), digits(number.denominator)
    sign = "-" if number.numerator < 0 else ""
    if bottom == "1":
        return sign + typesetting.figures(top)
    if max(len(top), len(bottom)) <= typesetting.LONGEST_UNBROKEN:
        return rf"{sign}\frac{{{top}}}{{{bottom}}}"
    return rf"{sign}{typesetting.figures(top)}\;\big/\;\allowbreak {typesetting.figures(bottom)}"


@dataclass(frozen=True)
class Decimal:
    rounded: Rounded
    role: ClassVar[Role] = "plain"

    @property
    def text(self) -> str:
        return self.rounded.text

    @property
    def latex(self) -> str:
        return typesetting.figures(self.rounded.latex)
