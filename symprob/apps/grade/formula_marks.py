"""Marks a question whose answer is a function, such as a density or a CDF, which may come in pieces.

A formula that is right on the support is right, unless a range is given with it that is not.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from symprob.apps.grade.chain_reading import ReadChain, Side
from symprob.apps.grade.extract import Passage
from symprob.apps.grade.formula_pieces import (
    FormulaPiece,
    FormulaStatement,
    bare_formula,
    formula_statements,
    with_inequalities,
)
from symprob.apps.grade.loose_typing import is_loosely_typed
from symprob.apps.grade.marks import FROM_AN_EARLIER_PART, IN_DOUBT, Mark
from symprob.apps.grade.misgivings import NEGATION
from symprob.apps.grade.part_finder import is_work
from symprob.apps.grade.problem_work import QuestionWork
from symprob.apps.grade.sameness import are_one_quantity
from symprob.apps.grade.working import Findings
from symprob.maths.numbers import Scalar, from_sympy, infinite_sign, parameters, proved_ends, to_sympy
from symprob.model.functions import outcome_of
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Calculus,
    Moment,
    Prob,
    RandomVar,
    Term,
    all_of,
    any_of,
    free_symbols,
    has_probability,
    is_op,
    minus,
    op,
    parameters_in,
    walk,
    with_children,
    with_values,
)
from symprob.model.unparse import text_of
from symprob.teaching.check.rounding.tolerance import MOST_DRIFT, is_within
from symprob.teaching.check.thresholds import is_real_valued

_MOST_PIECES = 12
_SAMPLES = (Fraction(1, 3), Fraction(3, 4), Fraction(2), Fraction(5))
_OWN_LETTER = re.compile(r"(?<![\w\\])[gGhH](?=(?:_\w)?\([a-z]\)[\s&]*=)")
_INTEGRAL = re.compile(r"(?:\\int|∫).*[fp](?:_\w)?\([a-z]\)\W*d[a-z]\W*$")  # of a density by name: a definition
_SAYS_MORE = re.compile(r"[\d<>≤≥=]|\\[lg]eq?\b|(?i:\b(?:between|positive|negative|only|wrong|not)\b)")


@dataclass(frozen=True)
class _ReadPiece:
    """A chain from the question to a formula, for the values in `chain.within`."""

    statement: FormulaStatement
    chain: ReadChain
    text: str
    is_the_rest: bool

    @property
    def where(self) -> Term:
        return self.chain.within or TRUE

    @property
    def claim(self) -> ReadChain:
        """That the question equals the formula, without the steps between."""
        return replace(self.chain, sides=(self.chain.sides[0], self.chain.sides[-1]), links=("=",))

    @property
    def is_finished(self) -> bool:
        term = self.chain.sides[-1].term
        return term is None or not (has_probability(term) or any(isinstance(part, Calculus) for part in walk(term)))


def formula_mark(work: QuestionWork, quantity: Term, key: Scalar) -> Mark | None:
    """The mark, or None if no formula is offered as the answer."""
    marker = _FormulaMarker(work, quantity, key)
    if not (statements := marker.statements()):
        return None
    last, pieces = statements[-1], marker.pieces(statements)
    if pieces is None:
        return work.mark("review", f"the formula in line {last.row.line} or its range could not be read")
    if not (finished := [each for each in pieces if each.is_finished]):
        return work.mark("review", f"the formula in line {last.row.line} is not worked out")
    mark = marker.mark(pieces, finished, last)
    return work.read_from(mark, Passage(last.row), "; ".join(dict.fromkeys(each.text for each in finished)))


class _FormulaMarker:
    def __init__(self, work: QuestionWork, quantity: Term, key: Scalar) -> None:
        self.work, self.checker, self.quantity, self.key = work, work.checker, quantity, key
        self.model = work.question.setting.model
        self.symbols = {each: each.written.lower() or each.variable.lower() for each in free_symbols(quantity)}
        self.letters = [*self.symbols.values(), *parameters_in(quantity)]

    def statements(self) -> list[FormulaStatement]:
        """Those under its part that name it; else those anywhere in its problem; else a `g(y)`, or its only row."""
        work = self.work
        elsewhere = [row for part in work.whole.parts if part is not work.part for row in part.rows]
        own = [*work.part.rows, *work.stretch.later, *work.stretch.again]
        for rows in (own, elsewhere if work.is_asked_once else ()):
            if found := [each for each in formula_statements(rows) if self._is_named_by(each)]:
                return found
        rows = [row for row in work.part.rows if is_work(row)]
        renamed = {replace(row, text=_OWN_LETTER.sub(_as_our_letter, row.text)): row for row in rows}
        found = formula_statements([*renamed]) if work.is_alone else []
        if found and all(map(self._is_named_by, found)):  # with no head they may earn credit, but are never wrong
            return [replace(each, head="", row=renamed[each.row]) for each in found]
        if work.is_alone and len(rows) == 1 and not any(each.links for each in work.part.passages[:1]):
            return [bare_formula(rows[0])]
        return []

    def _in_our_letter(self, statement: FormulaStatement, text: str) -> str:
        """`F(t) = t^2` says what `F(x) = x^2` does, unless t is another variable's letter."""
        theirs = statement.argument
        is_anothers = theirs.upper() in self.model.variables and not statement.index
        if len(self.letters) != 1 or not re.fullmatch("[a-z]", theirs) or is_anothers:
            return text
        swap = {theirs: self.letters[0], self.letters[0]: theirs}
        either = "|".join(map(re.escape, swap))
        return re.sub(rf"(?<![A-Za-z\\])(d?)({either})(?![A-Za-z])", lambda found: found[1] + swap[found[2]], text)

    def _is_named_by(self, statement: FormulaStatement) -> bool:
        if statement.head.startswith("M"):  # the moment-generating function
            is_one = isinstance(self.quantity, Moment) and is_op(self.quantity.operands[0], "^")
            return is_one and statement.index.strip("_{}") in ("", *self.model.subjects(self.quantity))
        term = self.checker.side(self._in_our_letter(statement, statement.head)).term
        return term is not None and are_one_quantity(self.model, term, self.quantity)

    def pieces(self, statements: Sequence[FormulaStatement]) -> list[_ReadPiece] | None:
        """None if a formula or a range cannot be read."""
        written = [(statement, piece) for statement in statements for piece in statement.pieces]
        read = [self._piece(*each) for each in written[:_MOST_PIECES]]
        found = [each for each in read if each]
        is_a_step = (each is not statements[-1] and _INTEGRAL.match(piece.sides[-1]) for each, piece in written)
        if not found or len(read) < len(written) or not all(map(any, zip(read, is_a_step, strict=True))):
            return None
        rest = op("not", any_of(each.where for each in found if each.where != TRUE))
        return [replace(each, chain=replace(each.chain, within=rest)) if each.is_the_rest else each for each in found]

    def _piece(self, statement: FormulaStatement, piece: FormulaPiece) -> _ReadPiece | None:
        head = self._in_our_letter(statement, statement.head)
        head = head if head and not head.startswith("M") else text_of(self.quantity)
        sides = [self.checker.beside(head, self._in_our_letter(statement, each)) for each in piece.sides]
        ranges = [self.checker.range_of(head, self._condition(statement, each)) for each in piece.conditions]
        if sides[-1].term is None or None in ranges:
            return None
        within = all_of(filter(None, ranges))
        chain = ReadChain((Side(head, self.quantity), *sides), tuple(piece.links), line=statement.row.line)
        where = f" for {', '.join(piece.conditions)}" if piece.conditions else " otherwise" * piece.is_the_rest
        return _ReadPiece(statement, replace(chain, within=within), piece.sides[-1] + where, piece.is_the_rest)

    def _condition(self, statement: FormulaStatement, text: str) -> str:
        """A bare interval, as in `on [0, 3]`, is the range of its only letter."""
        is_an_interval = text[0] in "([" and len(self.letters) == 1
        return (
            with_inequalities(f"{self.letters[0]} in {text}")
            if is_an_interval and "," in text
            else self._in_our_letter(statement, text)
        )

    def mark(self, pieces: Sequence[_ReadPiece], finished: Sequence[_ReadPiece], last: FormulaStatement) -> Mark:
        work, judge = self.work, self.checker.judge
        if any(each.where != TRUE for each in finished):  # one with no range is then a step to these
            answers = [each for each in finished if each.where != TRUE]
        else:
            answers = list(finished)
        failing = [each for each in answers if not _holds(judge(each.claim))]
        if doubt := next(self._doubts(last), ""):
            return work.mark("review", doubt)
        if failing:
            return self._not_right(failing, answers)
        if not self._covers(any_of(each.where for each in answers)):
            return work.mark("review", "the formula is right, but its range leaves something out", hint=IN_DOUBT)
        if rival := next(self._rivals(last), None):
            return work.mark("review", f"the formula in line {rival.row.line} may be a different answer")
        steps = [judge(each.chain) for each in pieces if each in answers or len(answers) == len(finished)]
        steps += (judge(each.chain) for each in finished if each not in answers and not self._is_a_branch(each))
        faults = [fault for each in steps for fault in each.faults]
        faults += work.faults_beside({each.statement.row for each in pieces})
        if faults or any(each.is_cut_short for each in steps):
            return work.mark("review", "the formula is right, but a step is in doubt", faults, "a step is in doubt")
        return work.mark("correct")

    def _doubts(self, last: FormulaStatement) -> Iterator[str]:
        work = self.work
        if work.is_alone and _SAYS_MORE.search(last.after):
            yield f"more follows the formula in line {last.row.line}, which may change it or its range"
        if NEGATION.search(last.before):
            yield f"the formula in line {last.row.line} may be denied"
        yield from filter(None, [work.misgiving(last.row)])

    def _rivals(self, last: FormulaStatement) -> Iterator[FormulaStatement]:
        """The later formulas under another name, as `f(y)` for `F(y)`, that hold neither as this nor as that."""
        own = formula_statements([*self.work.part.rows, *self.work.stretch.again])
        for each in own[own.index(last) + 1 :] if last in own else own if last.head and self.work.is_alone else ():
            if re.search(r"(?<![A-Za-z\\])[a-z]$", each.argument) and not self.is_right(replace(each, head="")):
                term = self.checker.side(self._in_our_letter(each, each.head)).term
                if term is None or not _FormulaMarker(self.work, term, self.key).is_right(each):
                    yield each

    def is_right(self, statement: FormulaStatement) -> bool:
        pieces = self.pieces([statement])
        return pieces is not None and all(_holds(self.checker.judge(each.claim)) for each in pieces)

    def _covers(self, ranges: Term) -> bool:
        """Whether outside the ranges it is only what goes without saying: 0, a CDF's 1, or infinite."""
        if ranges == TRUE or TRUE in getattr(ranges, "operands", ()):
            return True
        quantity = self.quantity
        if isinstance(quantity, Moment) and all(
            is_real_valued(self.model, RandomVar(each.variable)) for each in self.symbols
        ):
            ranges = _with_ends(ranges)
        is_a_tail = isinstance(quantity, Prob) and not is_op(quantity.event, "=")
        claims = [(op("*", quantity, minus(ONE, quantity)) if is_a_tail else quantity, ZERO), (quantity, op("oo"))]
        return any(self.checker.holds(left, right, op("not", ranges)) for left, right in claims)

    def _not_right(self, failing: Sequence[_ReadPiece], answers: Sequence[_ReadPiece]) -> Mark:
        work, judge = self.work, self.checker.judge
        piece = next((each for each in failing if not self._is_a_branch(each)), None)
        if piece is None:
            return work.mark("review", f"{failing[0].text} may be right, but not on all of its range", hint=IN_DOUBT)
        faults = judge(piece.chain).faults or judge(piece.claim).faults
        is_wrong = any(each.is_wrong and not each.may_be_rounding for each in judge(piece.claim).faults)
        rivals = (each for each in answers if each not in failing and each.statement is not piece.statement)
        if any(each.where in (TRUE, piece.where) for each in rivals):
            return work.mark("review", "two different answers are offered")
        if work.whole.open_keys:
            return work.mark("review", FROM_AN_EARLIER_PART)
        is_placed = work.stretch.is_sure and piece.statement.head and piece.statement.row in work.part.rows
        has_more = any(row.kind in ("picture", "value") for row in work.part.rows) or not self._is_last(answers)
        if is_loosely_typed(piece.chain.sides[-1].text):
            return work.mark("review", f"{piece.text} may not be all that is meant", hint=IN_DOUBT)
        if not is_wrong or not is_placed or has_more:
            return work.mark("review", f"{piece.text} could not be judged", faults, IN_DOUBT)
        return work.mark("wrong", faults=faults)

    def _is_last(self, answers: Sequence[_ReadPiece]) -> bool:
        """Whether nothing else is worked out after it, which might be the answer under another name."""
        last = formula_statements(self.work.part.rows)[-1:] if self.work.is_alone else ()
        return all(each.row == answers[-1].statement.row for each in last)

    def _is_a_branch(self, piece: _ReadPiece) -> bool:
        """Whether its formula may be one of the key's, whatever the ranges. A few points tell two formulas apart."""
        import sympy

        key, term = to_sympy(self.key), piece.chain.sides[-1].term
        assert term is not None
        symbols = {symbol: sympy.Symbol(letter) for symbol, letter in self.symbols.items()}
        with self.checker.attempt():
            formula = outcome_of(with_values(term, dict(symbols)), {})
            branches = [each.expr for each in key.args] if key.is_Piecewise else [key]
            branches = [each for each in branches if not infinite_sign(each)]
            fixed = {name: self.checker.side(name).term for name in parameters_in(term)}
            known = {sympy.Symbol(name): self.checker.fixed(each) for name, each in fixed.items() if each}
            if isinstance(formula, int | Fraction | sympy.Expr):
                formula = to_sympy(formula).xreplace({k: to_sympy(v) for k, v in known.items() if v is not None})
                return any(_may_be_alike(from_sympy(formula), from_sympy(each)) for each in branches)
        return True


def _as_our_letter(letter: re.Match[str]) -> str:
    return "F" if letter[0].isupper() else "f"


def _with_ends(ranges: Term) -> Term:
    if is_op(ranges, "<", ">"):
        return op(f"{ranges.operator}=", *ranges.operands)
    return with_children(ranges, _with_ends) if is_op(ranges, "and", "or") else ranges


def _holds(findings: Findings) -> bool:
    return bool(findings.steps) and not findings.faults


def _may_be_alike(one: Scalar, other: Scalar) -> bool:
    import sympy

    names = sorted({*parameters(one), *parameters(other)})
    for sample in _SAMPLES:
        point = {sympy.Symbol(name): to_sympy(sample + at) for at, name in enumerate(names)}
        values = [_roughly(to_sympy(each).xreplace(point)) for each in (one, other)]
        if values[0] is not None and values[1] is not None and not is_within(MOST_DRIFT, values[0], values[1]):
            return False
    return True


def _roughly(constant: Scalar) -> Fraction | None:
    """A fraction near it, if it is a real number."""
    if (number := to_sympy(constant)).is_Rational:
        return Fraction(number.p, number.q)
    ends = proved_ends(number, 20) if number.is_real else None
    return ends[0] if ends else None
