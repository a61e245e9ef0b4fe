"""A term as a line of a worked solution has it: `16p`, `0 < X < 1`, and fractions in a textbook's brackets."""

import re
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

from symprob.limits import room_to_print
from symprob.model.claims import Query
from symprob.model.dummies import with_dummies
from symprob.model.terms import (
    Calculus,
    Const,
    DummyVariable,
    Indexed,
    Let,
    Member,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    is_op,
    joined,
    members_in,
    walk,
    with_children,
)
from symprob.model.unparse import (
    AND,
    ATOM,
    COMPARISON,
    IF,
    POWER,
    PRODUCT,
    SERIES,
    SIGN,
    SUM,
    TermWording,
    Unparsed,
    call_node,
    over_the_run,
    run_node,
    runs,
    text_of,
)
from symprob.syntax import ast
from symprob.syntax.printer import to_print, to_text

_LETTER = re.compile(r"(?![deElIoO]|[CPcp]\d)[A-Za-zΑ-ω]\d*")  # `5C2` is 5 choose 2
SHORTEST_COUNTED = 3
_DOTS, _DOTTED = Op("…", ()), ("+", "and", "or", "max", "min", "count_distinct")
_CALLED = ("C", "Γ", "Φ", "φ", "log", "sqrt", "sin", "cos", "arctan")


class Worked(Unparsed):
    """A line of a worked solution. It reads back as the same term."""

    def wording(self, stacked: bool) -> TermWording:
        return (_SideBySide if stacked else _Working)(stacked)

    @cached_property
    def in_print(self) -> str:
        """With a book's signs. It need not read back."""
        with room_to_print():
            return to_print(self.worded(stacked=False).claim)


def with_ellipses(term: Term) -> Term:
    """The term with `X1 + … + X9` and `A1, …, A9` for its long lists. It is only for showing."""
    match term:
        case Op("/", (Op("+", members), Const(count))) if runs(members) == [(members[0], count)]:
            return term  # a mean
        case Op(operator, operands) if operator in _DOTTED and len(found := runs(operands)) < len(operands):
            ends = accumulate(count for _, count in found)
            parts = (
                (first, _DOTS, operands[end - 1]) if count > 1 else (with_ellipses(first),)
                for (first, count), end in zip(found, ends, strict=True)
            )
            return Op(operator, tuple(each for part in parts for each in part))
        case Indexed("and" | "or" | "max" | "min" as operator, dummy, Const() as low, high, body) if members_in(body):
            first, last = (with_ellipses(with_dummies(body, {dummy: end})) for end in (low, high))
            return term if is_op(high, "oo") else Op(operator, (first, _DOTS, last))
    return with_children(term, with_ellipses)


class _SideBySide(TermWording):
    """Working as a textbook has it: `16p`, `λ e^(-λ t)` and `0 < X < 1`, and a decimal for a percentage."""

    def spells_powers_of_ten(self) -> bool:
        return True

    def query(self, query: Query) -> ast.Statement:
        if isinstance(query, Op) and query.operator == "if":
            return ast.Relation(self.at(SUM, query))
        return super().query(query)

    def _arithmetic(self, term: Op) -> tuple[int, ast.Expr]:
        match term:
            case Op("/", (Op("neg", (top,)), bottom)) if self.stacked:
                return self.worded(Op("neg", (Op("/", (top, bottom)),)))
            case Op("neg", (Const(Fraction() as size, ""),)) if size > 0:
                return self.worded(Const(-size))
            case Op("+", _) if len(runs(term.operands)) == len(term.operands):
                level, total = super()._arithmetic(term)
                assert isinstance(total, ast.Sum)
                first, *rest = total.operands
                return level, ast.Sum(
                    (first, *(ast.bracketed(each) if _is_signed(each) else each for each in rest)), total.operators
                )
            case Op("*", (*factors, last)) if factors and _is_a_total(last):
                front = joined("*", factors, term)
                parts = self.at(PRODUCT, front), self.at(SERIES, last)
                return SERIES, ast.Product(parts, ("*" if not self.stacked and "/" in to_text(parts[0]) else " ",))
            case Op("neg", (Op("*", (first, *rest)),)) if not is_op(first, "neg"):
                return self.worded(Op("*", (Op("neg", (first,)), *rest)))
        return super()._arithmetic(term)

    def _constant(self, constant: Const) -> tuple[int, ast.Expr]:
        value, written = constant.value, constant.written
        if written.endswith("%") and isinstance(value, int | Fraction):
            sign, figures, place = Decimal(written[:-1]).as_tuple()
            constant = Const(value, format(Decimal((sign, figures, int(place) - 2)), "f"))
        if written.startswith("."):
            constant = Const(value, f"0{written}")
        if re.fullmatch(r"-[\d.]+", written) and isinstance(value, Fraction):
            return SIGN, ast.Prefix("-", ast.Number(written[1:]))
        if isinstance(value, Fraction) and value < 0 and value.denominator > 1 and not self.stacked:
            return PRODUCT, ast.Prefix("-", self.at(PRODUCT, Const(-value)))
        return super()._constant(constant)

    def worded(self, term: Term) -> tuple[int, ast.Expr]:
        match term:
            case Op("/", (Op("+", members), Const(count))) if runs(members) == [(members[0], count)]:
                return ATOM, call_node("mean", self.listed(members))
            case Op("…"):
                return ATOM, ast.Dots()
            case Op("π", states):  # a stationary probability, in a line that is only shown
                return ATOM, call_node("π", self.listed(states))
            case Op("count", members) if members[1:] and runs(members, SHORTEST_COUNTED) == [
                (members[0], len(members))
            ]:
                return ATOM, call_node("count", (over_the_run(self.at(IF, members[0]), members[0], len(members)),))
        return super().worded(term)

    def _calculus(self, term: Calculus) -> tuple[int, ast.Expr]:
        level, found = super()._calculus(term)
        if not isinstance(found, ast.Calculus):
            return level, found
        if term.operator == "integral" and isinstance(found.body, ast.Sum):
            return level, replace(found, body=ast.bracketed(found.body))
        letters = {part for part in walk(term.body) if not isinstance(part, Const | Op)}
        return level, replace(found, variable=None) if term.operator == "bracket" and letters == {term.dummy} else found

    def events(self, event: Term) -> ast.Exprs:
        return _with_intervals(super().events(event))  # in any other list, a comma is not “and”

    def _logic(self, term: Op) -> tuple[int, ast.Expr] | None:
        found = super()._logic(term)
        if found and isinstance(found[1], ast.Conjunction):
            parts = _with_intervals(found[1].operands)
            return AND if parts[1:] else COMPARISON, run_node(ast.Conjunction, parts, "and")
        return found

    def _times(self, left: Term, worded: ast.Expr, right: Term) -> str:
        base = right.operands[0] if is_op(right, "^") else right
        number = worded.operand if isinstance(worded, ast.Prefix) else worded
        may_mean_times = isinstance(base, ValueSymbol) and text_of(base) == "x" and not isinstance(number, ast.Number)
        if may_mean_times or (base == left and _is_a_letter(base)):
            return "*"
        if isinstance(number, ast.Number):
            if _is_a_letter(base) or is_op(base, "pi") or (base != right and is_op(base, "e")):
                return "*" if "e" in number.text or number.text in ("0", "1") else ""
            if is_op(base, "+") and _has_letters(base):
                return ""
        elif _is_a_fraction(left) and not self.stacked:
            return super()._times(left, worded, right)
        elif _ends_in_a_name(worded) and not (_is_a_letter(_last_factor(left)) or is_op(left, "pi")):
            return "*"
        if _is_a_letter(base) or isinstance(base, Prob | Moment) or (base != right and is_op(base, "e")):
            return " "
        if is_op(base, "+"):
            if not _has_letters(base) or _may_be_called(_last_factor(left)):
                return "*"
            return "" if isinstance(worded, ast.Name | ast.Group) else " "
        is_a_power_of_a_number = is_op(left, "^") and not _has_letters(left)
        return " " if is_op(base, *_CALLED) and not is_a_power_of_a_number else "*"


class _Working(_SideBySide):
    """Fractions as a textbook brackets them: `0.8 * 1/3`, but `0.8 * (1/3) / (3/10)`."""

    def worded(self, term: Term) -> tuple[int, ast.Expr]:
        if isinstance(term, Prob | Moment):
            return _SideBySide(self.stacked).worded(term)  # in there a slash could be a bar
        return super().worded(term)

    def _arithmetic(self, term: Op) -> tuple[int, ast.Expr]:
        match term:
            case Op("/" | "mod" as operator, (top, bottom)):
                above = self._product(top.operands) if is_op(top, "*") else self.at(SIGN, top)
                return PRODUCT, ast.Product((above, self.at(POWER, bottom)), (operator,))
            case Op("*", factors) if not _is_a_total(factors[-1]):
                product = self._product(factors)
                pairs = zip(factors, product.operands, strict=True)
                parts = tuple(self.at(PRODUCT, factor) if _is_a_fraction(factor) else part for factor, part in pairs)
                return PRODUCT, ast.Product(parts, product.operators)
        return super()._arithmetic(term)


def _is_a_total(term: Term) -> bool:
    """Whether it is an integral, a sum or a product with a sign that takes in what follows."""
    return isinstance(term, Calculus | Indexed) and term.operator in ("integral", "series", "+", "*")


def _is_signed(expr: ast.Expr) -> bool:
    return _is_signed(expr.operands[0]) if isinstance(expr, ast.Product) else isinstance(expr, ast.Prefix)


def _is_a_letter(term: Term) -> bool:
    """Whether it is a name that cannot be taken for a digit, an exponent or the `d` of `dx` beside another factor."""
    if isinstance(term, Member):
        return _is_a_letter(Param(term.family))
    if isinstance(term, ValueSymbol):
        return _is_a_letter(Param(term.written or term.variable))
    return isinstance(term, RandomVar | Param | Let | DummyVariable) and bool(_LETTER.fullmatch(term.name))


def _has_letters(*terms: Term) -> bool:
    return any(not isinstance(part, Const | Op) for part in walk(*terms))


def _last_factor(term: Term) -> Term:
    return _last_factor(term.operands[-1]) if is_op(term, "neg", "^") else term


def _ends_in_a_name(expr: ast.Expr) -> bool:
    if isinstance(expr, ast.Prefix):
        return _ends_in_a_name(expr.operand)
    return _ends_in_a_name(expr.exponent) if isinstance(expr, ast.Power) else isinstance(expr, ast.Name)


def _may_be_called(term: Term) -> bool:
    """Whether a bracket after it could hold a function's argument or a family's index."""
    return isinstance(term, RandomVar) or (_is_a_letter(term) and not re.fullmatch(r"[^fgφϕA-ZΑ-Ω]\d*", text_of(term)))


def _with_intervals(items: ast.Exprs) -> ast.Exprs:
    """The events, with `0 < X` and `X < 1` as one."""
    found: list[ast.Expr] = []
    for item in items:
        match found[-1] if found else None, item:
            case ast.Comparison(before, links), ast.Comparison((first, last), (link,)) if (
                before[-1] == first
                and not isinstance(first, ast.Number)
                and ({*links, link} <= {"<", "<="} or ({*links, link} == {"="} and isinstance(first, ast.Name)))
            ):
                found[-1] = ast.Comparison((*before, last), (*links, link))
            case _:
                found.append(item)
    return tuple(found)


def _is_a_fraction(term: Term) -> bool:
    parts = term.operands if is_op(term, "/") else (term,)
    numbers = [part.value for part in parts if isinstance(part, Const) and isinstance(part.value, int | Fraction)]
    are_whole = all(number.denominator == 1 for number in numbers)
    return len(numbers) == len(parts) and min(numbers) >= 0 and (are_whole or len(parts) == 1)
