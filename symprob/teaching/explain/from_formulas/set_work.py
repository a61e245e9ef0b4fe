"""The least or greatest n that meets a condition, and the number of tuples that do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice, pairwise, permutations, product

from sympy import Expr, Symbol, log

from symprob import budget, results
from symprob.budget import Price
from symprob.maths.numbers import is_rational, parameters, sign, tidied, to_sympy
from symprob.maths.special import Phi, Phi_inv
from symprob.model.dummies import with_dummies
from symprob.model.events import de_morgan
from symprob.model.functions import fold, outcome_of
from symprob.model.terms import (
    MIRRORED,
    ONE,
    ZERO,
    Const,
    Op,
    Param,
    RandomVar,
    SetBuilder,
    Term,
    all_of,
    has_probability,
    is_op,
    is_random,
    joined,
    minus,
    op,
    parameters_in,
    replaced,
    walk,
    with_children,
)
from symprob.phrases import counted
from symprob.render.decimals import decimal_of
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.number_line import is_proved_that
from symprob.teaching.explain.moves import Move, Reason, in_turn, quantities, saying, with_a_chain
from symprob.teaching.explain.numerals import TooLong, formula_term, number_term, over, spelled_like, worked_text

_IN_WORDS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least"}
_MOST_TRIED = 30  # values of n in a table
_MOST_LISTED, _MOST_TUPLES, _MOST_ORDERS = 12, 20_000, 24


def least_or_greatest(context: Context, term: Term) -> Iterator[Move]:
    match term:
        case SetBuilder("min" | "max", ((dummy, Const(int(low)), _),), Op(link, sides)) if link in _IN_WORDS:
            if is_random(term) or (best := context.value(term)) is None:
                return
        case _:
            return
    n = Param(dummy.name)
    subject, bound = (with_dummies(each, {dummy: n}) for each in sides)
    if n not in walk(subject) and not has_probability(subject):
        subject, bound, link = bound, subject, MIRRORED[link]
    uses = tuple(each for each in quantities(subject) if not context.is_a_symbol(each))
    formula, level = context.value(subject), context.value(bound)
    if formula is None or level is None or parameters(formula) != [n.name] or parameters(level):
        return
    search = _SearchInN(context, term, n, to_sympy(formula), link, bound)
    moves = [search.solved(to_sympy(level)), search.tried(low, int(best)) if is_rational(best) else None]
    for move in filter(None, moves):
        if context.value(move.result) == best:
            yield replace(move, uses=uses)


class _SearchInN:
    """For the condition `formula link bound`."""

    def __init__(self, context: Context, term: SetBuilder, n: Param, formula: Expr, link: str, bound: Term) -> None:
        self._context, self._term, self._n, self._formula, self._link, self._bound = (
            context,
            term,
            n,
            formula,
            link,
            bound,
        )

    def _with(self, link: str, left: Term, right: Term) -> Term:
        is_a_parameter = self._n.name in parameters_in(self._term) or has_probability(self._term)
        index = self._n if is_a_parameter else self._term.ranges[0].dummy
        return replace(self._term, condition=op(link, replaced(left, {self._n: index}), right))

    def solved(self, level: Expr) -> Move | None:
        """Undoes one operation at a time, where n stands only once."""
        n, left, link, bound = Symbol(self._n.name), self._formula, self._link, self._bound
        if left.count(n) != 1:
            return None
        steps = [Move("given", self._with(link, _written(left), bound), Reason("the formula above"))] * has_probability(
            self._term
        )
        while True:
            shift, left = left.as_independent(n, as_Add=True)
            scale, left = left.as_independent(n, as_Add=False)
            if (shift, scale) != (0, 1):
                level, link = (level - shift) / scale, link if sign(scale) > 0 else MIRRORED[link]
                bound = spelled_like(bound, level) if level.is_Rational else _undone(bound, shift, scale)
                steps.append(Move("algebra", self._with(link, _written(left), bound)))
            if left == n:
                break
            if isinstance(left, Phi) and sign(level) > 0 and sign(1 - level) > 0:
                left, level, bound, why = left.args[0], Phi_inv(level), op("Φ⁻¹", bound), "Φ is increasing"
            elif left.is_Pow and not left.base.has(n) and left.base.is_positive:
                root, exponent = (1 / left.base, n) if left.exp == -n else left.args
                base = formula_term(root, {})
                if sign(level) <= 0:
                    never = Move("comparison", op("oo"), Reason(f"{worked_text(_written(left))} is always positive"))
                    return in_turn(*steps, never) if link.startswith("<") else None
                is_turned = sign(1 - root) > 0
                why = f"take logs; {worked_text(op('log', base))} is {'negative' if is_turned else 'positive'}"
                link, level = MIRRORED[link] if is_turned else link, log(level) / log(root)
                left, bound = exponent, over(op("log", bound), op("log", base))
            elif left.is_Pow and left.exp.is_Rational and sign(level) > 0 and self._is_positive(left.base):
                power, why = 1 / left.exp, "both sides are positive"
                left, level, link = left.base, level**power, link if power > 0 else MIRRORED[link]
                bound = spelled_like(bound, level) if level.is_Rational else op("^", bound, number_term(power))
            else:
                return None
            steps.append(Move("algebra", self._with(link, _written(left), bound), Reason(why)))
        nearest = op("ceil" if link in (">=", "<") else "floor", bound)
        line = {">": op("+", nearest, ONE), "<": minus(nearest, ONE)}.get(link, nearest)
        if link.startswith(">") != (self._term.operator == "min"):
            return None
        decimal = decimal_of(tidied(self._context.fixed(bound)))
        size = f", and the bound is {'' if decimal.exact else 'about '}{decimal.text}" if decimal else ""
        return in_turn(*steps, Move("rounding", line, Reason(f"{self._n.name} is a whole number{size}")))

    def _is_positive(self, formula: Expr) -> bool:
        low = self._term.ranges[0].low
        if formula.is_Symbol and is_proved_that(self._context, low, ">", ZERO):
            return True
        return is_proved_that(self._context, formula_term(formula, {}), ">", ZERO)

    def tried(self, low: int, best: int) -> Move | None:
        """The two values at which the condition changes, if the formula is monotone; and else all that must fail."""
        n, is_least, high = self._n, self._term.operator == "min", self._term.ranges[0].high
        formula = _written(self._formula)
        last = int(high.value) if isinstance(high, Const) and is_rational(high.value) else None
        failing = best - 1 if is_least else best + 1
        rises = self._link.startswith(">") == is_least
        before = all_of([op(">=", n, Const(low)), op("<", n, Const(best))])
        stretch = before if is_least else op(">=", n, Const(best))
        if (best - low if is_least else (last or best + _MOST_TRIED) - best) >= _MOST_LISTED:
            following = replaced(formula, {n: op("+", n, ONE)})
            against = op("if", all_of([stretch, op("<" if rises else ">", following, formula)]), ONE, ZERO)
            is_monotone = self._context.value(against) == 0
        else:
            is_monotone = False
        if is_monotone:
            where = f"Up to {n.name} = {best}" if is_least else f"From {n.name} = {best} on"
            words, tried = (
                f"{where} it never {'falls' if rises else 'rises'}, so two values decide:",
                sorted([failing, best]),
            )
        else:
            tried = list(range(low, best + 1) if is_least else range(best, (last or best - 1) + 1))
            words = f"Try each {n.name} in turn:"
        if not 0 < len(tried) <= _MOST_TRIED:
            return None
        values = [self._context.value(replaced(formula, {n: Const(at)})) for at in tried]
        rows = tuple(
            results.Row((str(at),), tidied(it)) for at, it in zip(tried, values, strict=True) if it is not None
        )
        table = results.Listing((results.Example("value", (n.name,), rows),), with_decimals=True)
        met = f"{_IN_WORDS[self._link]} {worked_text(self._bound)}"
        reason = f"the {'first' if is_least else 'last'} {n.name} at which it is {met}"
        first = Move("given", self._with(self._link, formula, self._bound), Reason("the formula above"))
        return in_turn(first, Move("comparison", Const(best), Reason(reason, (results.Prose(words), table))))


def _written(formula: Expr) -> Term:
    """With (1/2)^n for 2^(-n)."""

    def upright(term: Term) -> Term:
        match term:
            case Op("^", (Const(Fraction() as base), Op("neg", (exponent,)))):
                return op("^", Const(1 / base), exponent)
        return with_children(term, upright)

    return upright(formula_term(formula, {}))


def _undone(bound: Term, shift: Expr, scale: Expr) -> Term:
    rest = minus(bound, formula_term(shift, {})) if shift else bound
    return rest if scale == 1 else op("*", formula_term(1 / scale, {}), rest)


def by_counting_tuples(context: Context, term: Term) -> Iterator[Move]:
    if not isinstance(term, SetBuilder) or term.operator != "count" or is_random(term) or quantities(term.condition):
        return
    names, tuples = [each.dummy.name for each in term.ranges], _tuples(term)
    if len(names) == 1:
        yield from _on_a_line(term, [each for (each,) in tuples])
    if not tuples:
        yield Move("counting", ZERO, Reason("no values in these ranges meet the condition"))
    for order in islice(permutations(range(len(names))), _MOST_ORDERS) if len(names) > 1 and tuples else ():
        if sizes := _stages([tuple(each[at] for at in order) for each in tuples]):
            stages = ", then ".join(
                f"{names[at]} in {counted(size, 'way')}" for at, size in zip(order, sizes, strict=True)
            )
            words = f"To meet the condition, choose {stages}. The earlier choices do not change these numbers."
            yield Move("counting", op("*", *map(Const, sizes)), saying(words, text="the choices multiply"))
    if 0 < len(tuples) <= _MOST_LISTED:
        shown = [", ".join(map(str, each)) for each in [names, *tuples]]
        heading, *rest = (f"({each})" if names[1:] else each for each in shown)
        words = f"The values of {heading} that meet the condition are {', '.join(rest)}."
        yield Move("counting", Const(len(tuples)), saying(words))
    if len(names) > 1 and len(cases := Counter(each[0] for each in tuples)) <= _MOST_LISTED:
        words = f"For {names[0]} = {', '.join(map(str, cases))} in turn, count the choices of {', '.join(names[1:])}."
        yield Move("counting", joined("+", map(Const, cases.values()), ZERO), saying(words))


def _tuples(term: SetBuilder) -> list[tuple[int, ...]]:
    """Those that meet the condition. Raises `TooLong` if there are too many to try."""
    names = {each.dummy: RandomVar(each.dummy.name) for each in term.ranges}
    found: list[dict[str, int]] = [{}]
    for dummy, *ends in term.ranges:
        longer: list[dict[str, int]] = []
        for values in found:
            match [fold(with_dummies(each, names), values) for each in ends]:
                case [Const(int(low)), Const(int(high))] if len(longer) + high - low < _MOST_TUPLES:
                    longer += (values | {dummy.name: at} for at in range(low, high + 1))
                case _:
                    raise TooLong
        found = longer
    test = with_dummies(term.condition, names)
    if not all(isinstance(part, Op | Const | RandomVar) for part in walk(test)):
        raise TooLong
    budget.spend(Price.VALUE * len(found))
    return [tuple(values.values()) for values in found if outcome_of(test, values) is True]


def _stages(tuples: Sequence[tuple[int, ...]]) -> list[int] | None:
    """How many choices each place has, if that never depends on the places before it."""
    budget.spend(Price.STEP * len(tuples))
    prefixes = ({each[: size + 1] for each in tuples} for size in range(len(tuples[0])))
    sizes = [set(Counter(prefix[:-1] for prefix in each).values()) for each in prefixes]
    return [each.pop() for each in sizes] if all(len(each) == 1 for each in sizes) else None


def _on_a_line(term: SetBuilder, found: list[int]) -> Iterator[Move]:
    def count(condition: Term) -> Term:
        return replace(term, condition=condition)

    steps, (_, low, high) = {b - a for a, b in pairwise(found)}, term.ranges[0]
    if len(steps) == 1 and len(found) > 3:
        line = op("+", over(minus(Const(found[-1]), Const(found[0])), step := steps.pop()), ONE)
        yield with_a_chain("counting", line, f"from {found[0]} to {found[-1]} in steps of {step}")
    elif len(found) <= _MOST_LISTED:
        return
    elif is_op(term.condition, "or"):
        parts = term.condition.operands
        groups = (
            [it for it, is_in in zip(parts, flags, strict=True) if is_in]
            for flags in product((1, 0), repeat=len(parts))
        )
        signed = (
            count(all_of(it)) if len(it) % 2 else op("neg", count(all_of(it)))
            for it in sorted(filter(None, groups), key=len)
        )
        yield Move("counting", op("+", *signed), Reason("inclusion and exclusion"))
    elif is_op(term.condition, "and", "not", "!="):
        size = fold(op("+", minus(high, low), ONE), {})
        yield Move("complement", minus(size, count(de_morgan(term.condition))))
