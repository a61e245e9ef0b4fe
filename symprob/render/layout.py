"""What each kind of answer shows, as blocks that every format can draw. A new kind registers one function here.

A block is a line, a remark, a grid or a chain of equalities. Its phrases are made of pieces, each of which spells
itself as text or as LaTeX only when asked.
"""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, singledispatch
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar, Protocol

from symprob.deferred import regex
from symprob.maths.bignum import digits
from symprob.maths.numbers import Exact, exact_text
from symprob.model.terms import Prob, Term, free_symbols, is_op, walk
from symprob.model.unparse import Unparsed, text_of
from symprob.phrases import with_and
from symprob.records import record
from symprob.render import typesetting
from symprob.render.decimals import Rounded, decimal_of, nearby_fraction
from symprob.render.formulas import WrittenCase, formula_cases, formula_latex, formula_text
from symprob.render.screen import Role
from symprob.results import (
    Answer,
    Chain,
    Choice,
    Derivation,
    Example,
    Listing,
    Part,
    Prose,
    Range,
    Reading,
    Row,
    Table,
    Undefined,
    ValueAnswer,
    Verdict,
    WorkLine,
    WorkPart,
)
from symprob.syntax import ast
from symprob.syntax.printer import to_text

if TYPE_CHECKING:
    from symprob.model.worked_lines import Worked

_LONGEST_PLAIN_INTEGER = 10**15
_LONGEST_ENTRY = 8
_MOST_TIES_IN_A_LINE = 3
_LONGEST_RESULT = 21  # characters; a longer one is given by its decimal
_LONGEST_FRACTION = 15
LONGEST_AFTER_DECIMALS = 7
_LONGEST_HEADING = 40
_DIGITS_IN_AN_ENTRY = 10
_DIGITS_FOR_A_BAR = 15
_DECIMAL = regex(r"-?\d+\.\d+")
_RULES = {
    "bayes": "Bayes' rule",
    "monotone": "monotonicity",
    "event-logic": "the same event",
    "poisson-approximation": "Poisson approximation",
}
BROAD_RULES = ("given", "expectation", "variance", "axioms", "event-logic", "cdf", "quantile", "comparison")


class Piece(Protocol):
    """A part of a line. `latex` is for use inside mathematics, and `role` picks its colour."""

    @property
    def text(self) -> str: ...

    @property
    def latex(self) -> str: ...

    @property
    def role(self) -> Role: ...


@record
class SignPiece:
    """A sign or a mark, with the spaces round it."""

    text: str
    latex: str
    role: ClassVar[Role] = "plain"


_EQUALS = SignPiece(" = ", " = ")
_ABOUT = SignPiece(" ≈ ", r" \approx ")
_BRACKET_ABOUT = SignPiece(" (≈ ", r"\ ({\approx}\ ")
COLON = SignPiece(": ", r"\colon\allowbreak\ ")
_COMMA = SignPiece(", ", r",\allowbreak\ ")


@record
class WordsPiece:
    """Words, or a name, set as text."""

    text: str
    role: Role = "plain"

    @property
    def latex(self) -> str:
        return typesetting.words_latex(self.text)


@record
class QueryPiece:
    """A question, or a line of a derivation, as it was read."""

    reading: Reading
    role: ClassVar[Role] = "plain"

    @cached_property
    def text(self) -> str:
        return self.reading.text

    @property
    def latex(self) -> str:
        return typesetting.query_latex(typesetting.with_tall_brackets(self.reading.latex), self.text)


@record
class _WorkedPiece(QueryPiece):
    """A line of a solution, with the signs that a book has."""

    reading: "Worked"

    @cached_property
    def text(self) -> str:
        return self.reading.in_print


def _worked(line: Reading) -> QueryPiece:
    from symprob.model.worked_lines import Worked, with_ellipses  # a plain answer starts without it

    if not isinstance(line, Worked):
        return QueryPiece(line)
    return _WorkedPiece(Worked(with_ellipses(line.query)) if isinstance(line.query, Term) else line)


@record
class NumberPiece:
    """An exact number or a formula."""

    exact: Exact
    as_typed: bool = False  # for a screen that has few signs
    role: ClassVar[Role] = "answer"

    @cached_property
    def text(self) -> str:
        return exact_text(self.exact) if isinstance(self.exact, Fraction) else formula_text(self.exact, self.as_typed)

    @cached_property
    def cases(self) -> list[WrittenCase]:
        """The lines to stand beside a brace, if it needs one."""
        cases = [] if isinstance(self.exact, Fraction) else formula_cases(self.exact, self.as_typed)
        return cases if len(cases) > 1 else []

    @property
    def latex(self) -> str:
        return typesetting.with_tall_brackets(self.plain_latex)

    @property
    def plain_latex(self) -> str:
        """With brackets of one size, for a reader that stretches them itself."""
        return _fraction_latex(self.exact) if isinstance(self.exact, Fraction) else formula_latex(self.exact)


def is_long_fraction(piece: Piece, longest: int) -> bool:
    """Whether it is a fraction of more characters than this."""
    return isinstance(piece, NumberPiece) and isinstance(piece.exact, Fraction) and len(piece.text) > longest


def brace(height: int) -> list[str]:
    """A left brace, as a character for each of at least two lines."""
    return ["⎧", *("⎨" if at == (height - 3) // 2 else "⎪" for at in range(height - 2)), "⎩"]


def cases_ending(phrase: Sequence[Piece]) -> list[WrittenCase]:
    """The pieces of the formula that ends the phrase, if it needs a brace."""
    return phrase[-1].cases if phrase and isinstance(phrase[-1], NumberPiece) else []


def _fraction_latex(number: Fraction) -> str:
    top, bottom = digits(abs(number.numerator)), digits(number.denominator)
    sign = "-" if number.numerator < 0 else ""
    if bottom == "1":
        return sign + typesetting.digits_latex(top)
    if max(len(top), len(bottom)) <= typesetting.LONGEST_UNBROKEN:
        return rf"{sign}\frac{{{top}}}{{{bottom}}}"
    return rf"{sign}{typesetting.digits_latex(top)}\;\big/\;\allowbreak {typesetting.digits_latex(bottom)}"


@record
class DecimalPiece:
    """The decimal beside an exact number."""

    rounded: Rounded
    role: ClassVar[Role] = "plain"

    @property
    def text(self) -> str:
        return self.rounded.text

    @property
    def latex(self) -> str:
        return typesetting.digits_latex(self.rounded.latex)


Phrase = tuple[Piece, ...]


def phrase_latex(phrase: Phrase) -> str:
    return "".join(piece.latex for piece in phrase)


_MARKS = {
    "proved": SignPiece("✓", r"\checkmark"),
    "rounded": SignPiece("≈", r"{\approx}"),
    "approximated": SignPiece("≈", r"{\approx}"),
    "provided": SignPiece("✓", r"\checkmark"),
    "wrong": SignPiece("✗", r"\times"),
    "undecided": SignPiece("?", "?"),
}
_LINKS = {"≈": r"\approx", "∝": r"\propto", "<=": r"\le", ">=": r"\ge", "!=": r"\ne"}


@record
class Line:
    """One line of an answer."""

    phrase: Phrase


@record
class Remark:
    """Prose under a line, such as the reason for a verdict. One that `flows` may be wrapped."""

    lines: tuple[str, ...]
    flows: bool = False


@record
class Grid:
    """A table. The first `keys` columns say which row it is. `bars` has a share of 1 for each row, or is empty."""

    head: tuple[Phrase, ...]
    rows: tuple[tuple[Phrase, ...], ...]
    keys: int
    bars: tuple[Fraction, ...] = ()


@record
class Aligned:
    """`left` leads to each row in turn by its link, which is `=` or `≈`. Each row has its reason."""

    left: Phrase
    rows: tuple[tuple[Phrase, str], ...]
    links: tuple[SignPiece, ...]


Block = Line | Remark | Grid | Aligned


def blocks(answer: Answer, digits: int) -> list[Block]:
    """The answer and its worked solution, with decimals to `digits` significant digits."""
    own = answer_blocks(answer, digits)
    if answer.work is None:
        return own
    work = [block for part in answer.work.parts for block in work_blocks(part, digits)]
    if isinstance(answer, Derivation):
        return [*own, Remark(("from the last good line:",)), *work]
    is_ended = isinstance(answer, ValueAnswer) and bool(work) and isinstance(answer.work.parts[-1], Chain)
    if is_ended or answer.work.states_the_answer:
        return [*_supposed(answer.reading), *work]
    if isinstance(answer, Table | Choice):
        return [*work, *own]
    return [*own, *work]


def _supposed(reading: Reading) -> list[Block]:
    """What follows a question's `where`, as a sentence."""
    facts = reading.suppositions if isinstance(reading, Unparsed) else ()
    said = [to_text(each) if isinstance(each, ast.Statement) else text_of(each) for each in facts]
    return [Remark((f"Suppose {with_and(said)}.",), flows=True)] if said else []


def work_blocks(part: WorkPart, digits: int) -> list[Block]:
    if isinstance(part, Prose):
        return [Remark(tuple(part.text.split("\n")), flows=True)]
    if isinstance(part, Listing):
        return _side_by_side(part.columns, digits if part.with_decimals else None)
    return [] if part.is_a_recap else [_chain(part, digits)]


def _chain(chain: Chain, digits: int) -> Aligned:
    """Long numbers are rounded, unless the chain ends in a formula. A line that is rounded has `≈` on both sides."""
    first, *rest = chain.lines
    lines = rest or [first]
    decimal = () if chain.value is None else _decimal(chain.value, digits)
    rounded = [line.rounded if chain.value is None or decimal else None for line in lines]
    rows: list[tuple[Phrase, str]] = [
        ((_worked(short or line.abridged or line.expression),), _why(line))
        for line, short in zip(lines, rounded, strict=True)
    ]
    links = [_ABOUT if any(pair) else _EQUALS for pair in pairwise([None, *rounded])]
    if chain.value is not None:
        exact, why = NumberPiece(chain.value), rows[-1][1]
        follows_a_rounding = any(rounded[-2:-1])
        longest = _LONGEST_RESULT
        if isinstance(chain.value, Fraction):
            is_after_decimals = any(_DECIMAL.search(each.expression.text) for each in lines[-2:-1])
            longest = LONGEST_AFTER_DECIMALS if is_after_decimals else _LONGEST_FRACTION
        if exact.cases or getattr(chain.value, "is_Piecewise", False):
            rows[-1] = (exact,), why
        elif decimal and not rest and decimal[0] is _ABOUT and not isinstance(chain.value, Fraction):
            rows[-1], links[-1] = (decimal[1:], why), _ABOUT
        elif decimal and (follows_a_rounding or (rounded[-1] and len(exact.text) > longest)):
            is_worth_saying = isinstance(chain.value, Fraction) and len(exact.text) <= LONGEST_AFTER_DECIMALS
            aside = f"exactly {exact.text}" if is_worth_saying else ""
            rows[-1] = decimal[1:], "; ".join(filter(None, [why, aside]))
        elif decimal and (rounded[-1] or not any(_DECIMAL.fullmatch(each.expression.text) for each in lines[-2:])):
            rows[-1], links[-1] = ((_worked(lines[-1].expression), *decimal), why), _EQUALS
    kept = [at for at, row in enumerate(rows) if not at or row[0][0].text != rows[at - 1][0][0].text or row[0][1:]]
    return Aligned(
        (_worked(first.abridged or first.expression),),
        tuple(rows[at] for at in kept),
        tuple(links[at] for at in kept),
    )


def _why(line: WorkLine) -> str:
    """The rules and the reason. A reason says more than a broad rule, and takes its place."""
    broad = (*BROAD_RULES, "counting") if line.reason.endswith(" formula") else BROAD_RULES
    rules = [rule for rule in line.rules if rule != "algebra" and not (line.reason and rule in broad)]
    names = ", ".join(_RULES.get(rule, rule.replace("-", " ")) for rule in rules)
    why = ("; " if set(line.rules) & set(broad) else ": ").join(filter(None, [names, line.reason]))
    if not line.uses_earlier:
        return why
    return f"{why}; the rest from above" if line.reason else ", ".join(filter(None, [why, "from above"]))


@singledispatch
def answer_blocks(answer: Answer, digits: int) -> list[Block]:
    """The answer alone, in the form that suits its work if it has any."""
    raise TypeError(f"no layout for a result of kind {answer.kind}")


@answer_blocks.register
def _value(answer: ValueAnswer, digits: int) -> list[Block]:
    query, number, decimal = QueryPiece(answer.reading), NumberPiece(answer.exact), _decimal(answer.exact, digits)
    if decimal and decimal[-1].text == query.text:
        decimal = ()
    if number.text.replace("−", "-") == query.text:
        return [Line((number, *decimal))]
    return [Line((query, COLON if _ends_in_a_fact(query.text) else _EQUALS, number, *decimal))]


@answer_blocks.register
def _range(answer: Range, digits: int) -> list[Block]:
    return [Line((QueryPiece(answer.reading), COLON, *_parts(answer.parts, digits)))]


@answer_blocks.register
def _table(answer: Table, digits: int) -> list[Block]:
    if answer.work:
        return _worked_table(answer, digits)
    head = [*_names(_headings(answer)), (WordsPiece("exact"),), (WordsPiece("decimal"),)]
    rows = [(*_names(row.values), *_cells(row, digits)) for row in answer.rows]
    used = len(head) if any(row[-1] for row in rows) else len(head) - 1
    numbers = [row.exact for row in answer.rows if row.exact is not None]
    bars = _bars(numbers) if len(numbers) == len(rows) else ()
    grid = Grid(tuple(head[:used]), tuple(row[:used] for row in rows), len(answer.variables), bars)
    return [Line((QueryPiece(answer.reading),)), grid]


def _worked_table(answer: Table, digits: int) -> list[Block]:
    """As a book ends a solution: one column, which the question heads if it is short."""
    query = QueryPiece(answer.reading)
    is_short = len(query.text) <= _LONGEST_HEADING
    name = "probability" if isinstance(getattr(answer.reading, "query", None), Prob) else "value"
    head = (*_names(_headings(answer)), (query if is_short else WordsPiece(name),))
    chains = (part for part in (answer.work.parts if answer.work else ()) if isinstance(part, Chain))
    in_fractions = any("/" in each.lines[-1].expression.text for each in chains)
    cells = (
        _parts(row.parts, digits) if row.exact is None else _entry(row.exact, digits, in_fractions)
        for row in answer.rows
    )
    rows = tuple((*_names(row.values), cell) for row, cell in zip(answer.rows, cells, strict=True))
    return [*([] if is_short else [Line((query,))]), Grid(head, rows, len(answer.variables))]


def _headings(table: Table) -> Sequence[str]:
    """The variables; but the x of P(X > x) is no value that X takes, and goes by its own name."""
    query = table.reading.query if isinstance(table.reading, Unparsed) else None
    if not isinstance(query, Term):
        return table.variables
    taken = {side for part in walk(query) if is_op(part, "=") for side in part.operands}
    bounds = {it.heading: it.written for it in free_symbols(query) if it.written and it not in taken}
    return [bounds.get(name, name) for name in table.variables]


def _cells(row: Row, digits: int) -> tuple[Phrase, Phrase]:
    return (
        (_parts(row.parts, digits), ())
        if row.exact is None
        else ((NumberPiece(row.exact),), _decimal(row.exact, digits))
    )


def _parts(parts: Sequence[Part], digits: int) -> Phrase:
    are_points = all(part.low is not None and part.low == part.high for part in parts)
    return _joined(WordsPiece(" or " if are_points else ", or "), [_part(part, digits) for part in parts])


def _joined(separator: Piece, phrases: Sequence[Phrase]) -> Phrase:
    return tuple(piece for phrase in phrases for piece in (separator, *phrase))[1:]


def _with_its_decimal(number: Exact, digits: int) -> Phrase:
    """`1/3 (≈ 0.3333)`, for a number among words."""
    if not (decimal := _decimal(number, digits)):
        return (NumberPiece(number),)
    return (
        NumberPiece(number),
        _BRACKET_ABOUT if decimal[0] is _ABOUT else WordsPiece(" ("),
        decimal[1],
        WordsPiece(")"),
    )


def _part(part: Part, digits: int) -> Phrase:
    def number(end: Exact) -> Phrase:
        return _with_its_decimal(end, digits)

    if part.low is not None and part.high is not None and part.low_included and part.high_included:
        return (
            number(part.low)
            if part.low == part.high
            else (WordsPiece("between "), *number(part.low), WordsPiece(" and "), *number(part.high))
        )
    low = () if part.low is None else (WordsPiece("at least " if part.low_included else "above "), *number(part.low))
    high = () if part.high is None else (WordsPiece("at most " if part.high_included else "below "), *number(part.high))
    return (*low, WordsPiece(" and "), *high) if low and high else low or high or (WordsPiece("any number"),)


def _entry(number: Exact, digits: int | None, in_fractions: bool = False) -> Phrase:
    """In a table of working, a long exact number would only hide its decimal."""
    exact, decimal = NumberPiece(number), _decimal(number, digits) if digits else ()
    if not decimal:
        return (exact,)
    is_short = isinstance(number, Fraction) and len(exact.text) <= _LONGEST_ENTRY
    if (whole := _decimal(number, _DIGITS_IN_AN_ENTRY)) and whole[0] is _EQUALS and not (is_short and in_fractions):
        return whole[1:]
    return (exact, *decimal) if is_short else decimal


def _side_by_side(examples: Sequence[Example], digits: int | None = None) -> list[Block]:
    """Distributions over the same variables, a column each, and then their parameters."""
    if not examples:
        return []
    variables, titles = examples[0].variables, tuple((WordsPiece(example.title),) for example in examples)
    if any(example.variables != variables for example in examples):
        return [block for example in examples for block in _side_by_side([example], digits)]
    columns = [{row.values: row.exact for row in example.rows} for example in examples]
    every = dict.fromkeys(
        key for column in columns for key in column
    )  # a variable of any size has other values in each
    keys = [key for key in every if digits or any(column.get(key) for column in columns)]
    rows = tuple(
        (*_names(key), *(_entry(column.get(key) or Fraction(0), digits) for column in columns)) for key in keys
    )
    values = [dict(example.parameters) for example in examples]
    names = [name for name in values[0] if all(name in each for each in values)]
    settings: tuple[tuple[Phrase, ...], ...] = tuple(
        ((WordsPiece(name),), *((NumberPiece(each[name]),) for each in values)) for name in names
    )
    grids = [
        Grid((*_names(variables), *titles), rows, len(variables)),
        Grid(((WordsPiece("parameter"),), *(titles if titles[1:] else [(WordsPiece("value"),)])), settings, 1),
    ]
    return [grid for grid in grids if grid.rows]


@answer_blocks.register
def _choice(answer: Choice, digits: int) -> list[Block]:
    if answer.numbers:
        rows = tuple(tuple(_with_its_decimal(each, digits) for each in numbers) for numbers in answer.numbers)
    else:
        role: Role = "answer" if len(answer.best) == 1 else "plain"
        rows = tuple(tuple((WordsPiece(_quoted(value), role),) for value in values) for values in answer.best)
    if len(rows) == 1:
        return [Line((QueryPiece(answer.reading), COLON, *assignment_phrase(_names(answer.variables), rows[0])))]
    if answer.work and len(rows) <= _MOST_TIES_IN_A_LINE:
        each = [assignment_phrase(_names(answer.variables), row) for row in rows]
        return [Line((QueryPiece(answer.reading), COLON, *_joined(WordsPiece(", or "), each)))]
    ties = Grid(_names(answer.variables), rows, len(answer.variables))
    return [_headline(answer, f"a tie between {len(answer.best):,}"), ties]


@answer_blocks.register
def _verdict(answer: Verdict, digits: int) -> list[Block]:
    work = answer.work.parts if answer.work and answer.work.is_derivation else ()
    examples = () if any(isinstance(part, Listing) for part in work) else answer.examples
    verdict = "depends on the distribution" if work and answer.verdict == "depends" else answer.verdict
    return [_headline(answer, verdict), *_reason(answer), *_side_by_side(examples)]


@answer_blocks.register
def _undefined(answer: Undefined, digits: int) -> list[Block]:
    return [_headline(answer, "undefined"), *_reason(answer)]


@answer_blocks.register
def _derivation(answer: Derivation, digits: int) -> list[Block]:
    where = f" at step {answer.first_wrong}" if answer.first_wrong else ""
    found: list[Block] = [
        Line((WordsPiece("check "), QueryPiece(answer.reading), COLON, WordsPiece(answer.verdict + where, "answer")))
    ]
    for step in answer.steps:
        mark, link = _MARKS[step.verdict], SignPiece(f" {step.link} ", f" {_LINKS.get(step.link, step.link)} ")
        found += [Line((mark, link, QueryPiece(step.expression))), *_remark(step.message)]
        found += _side_by_side([step.counterexample.table]) if step.counterexample and step.counterexample.table else []
    return found


def assignment_phrase(variables: Sequence[Phrase], values: Sequence[Phrase]) -> Phrase:
    """`X = a, Y = b`."""
    return _joined(_COMMA, [(*variable, _EQUALS, *value) for variable, value in zip(variables, values, strict=True)])


def _headline(answer: Answer, outcome: str) -> Line:
    return Line((QueryPiece(answer.reading), COLON, WordsPiece(outcome, "answer")))


def _reason(answer: Verdict | Undefined) -> list[Block]:
    """Above a worked solution it is in sentences, as the solution is."""
    if answer.work is None:
        return _remark(answer.reason)
    from symprob.render.sentences import as_sentence

    is_said = answer.work.replaces_the_reason or not answer.reason.strip()
    return [] if is_said else [Remark(tuple(map(as_sentence, answer.reason.strip("\n").split("\n"))))]


def _remark(text: str) -> list[Block]:
    return [Remark(tuple(text.strip("\n").split("\n")))] if text.strip() else []


def _ends_in_a_fact(query: str) -> bool:
    """In `P(A) where P(B) = 1/2`, one more `=` would seem to go on with the fact."""
    return " where " in re.sub('"[^"]*"', "", query)


def _names(names: Sequence[str]) -> tuple[Phrase, ...]:
    return tuple((WordsPiece(_quoted(name)),) for name in names)


def _quoted(name: str) -> str:
    """In quotes if it could not otherwise be told where the name starts and ends."""
    return name if name and name == name.strip() and "," not in name and "  " not in name else f'"{name}"'


def _decimal(number: Exact, digits: int) -> Phrase:
    """` = 0.25` or ` ≈ 0.3333`; nothing for a formula, or for an integer that can be read at a glance."""
    if isinstance(number, Fraction) and number.denominator == 1 and abs(number.numerator) < _LONGEST_PLAIN_INTEGER:
        return ()
    rounded = decimal_of(number, digits)
    if rounded is None or (rounded.exact and rounded.exponent >= 0 and rounded.text.isdigit()):
        return ()
    return _EQUALS if rounded.exact else _ABOUT, DecimalPiece(rounded)


def _bars(numbers: Sequence[Exact]) -> tuple[Fraction, ...]:
    """A full bar always means 1, so a table with any number outside 0 to 1, or a formula, has none."""
    shares = []
    for number in numbers:
        share = nearby_fraction(number, _DIGITS_FOR_A_BAR)
        if share is None or not 0 <= share.numerator <= share.denominator:
            return ()
        shares.append(share)
    return tuple(shares)
