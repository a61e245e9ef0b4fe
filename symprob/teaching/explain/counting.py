"""Moves that count: a probability as the outcomes that make it up, and a moment as a sum over values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations

from symprob import limits, results
from symprob.inference.tables import Underdetermined
from symprob.maths.bignum import ratio
from symprob.maths.numbers import is_rational
from symprob.model.distributions import Listed, NamedDistribution, Values
from symprob.model.rewrite import by_definition, summands
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    as_number,
    is_op,
    is_random,
    joined,
    mentioned,
    minus,
    op,
    taking,
)
from symprob.model.unparse import text_of
from symprob.model.variables import label
from symprob.render.notes import tabulated
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.moves import NO_REASON, Move, Reason
from symprob.teaching.explain.numerals import over
from symprob.teaching.explain.reasons import named

_MOST_OUTCOMES = 50_000
_MOST_CELLS = 6
_MOST_SIZES = 12  # different probabilities among the cells
_MOST_SUMMANDS = 12
_FEW_VALUES = 6


class OutcomeCounter:
    """The outcomes of the variables that a term rests on."""

    def __init__(self, context: Context, term: Term) -> None:
        self._context, self._model = context, context.model
        place = {name: at for at, name in enumerate(self._model.variables)}
        self._names = sorted(self._model.bases(mentioned(term)), key=place.__getitem__)
        self._counted = self._how_many_counted()

    def _how_many_counted(self) -> int:
        """How many rows or counted things there are, if the variables all come from one such table; else 0."""
        draws = {draw for name in self._names for draw in self._model.draws.get(name, [None])}
        draw = draws.pop() if len(draws) == 1 else None
        if draw is None or draw.parents or draw.from_urn:
            return 0
        if isinstance(draw.law, Listed) and draw.law.relative:
            counts = [as_number(weight.value) for _, weight in draw.law.outcomes if isinstance(weight, Const)]
            are_whole = len(counts) == len(draw.law.outcomes) and all(each.denominator == 1 for each in counts)
            return int(sum(counts)) if are_whole else 0
        data = tabulated(self._model, self._names[0])
        return data.size if data else 0

    def _outcomes(self, event: Term) -> dict[Values, Fraction] | None:
        if self._model.cell_count(self._names) > _MOST_OUTCOMES and not self._counted:
            return None
        evaluator = self._context.evaluator
        joint = evaluator.joint(tuple(map(RandomVar, self._names)), evaluator.random(event, {}))
        places = [self._model.variables[name].support.positions for name in self._names]
        order = sorted(joint.weights, key=lambda values: [at[value] for at, value in zip(places, values, strict=True)])
        return {values: ratio(joint.weights[values], joint.denominator) for values in order}

    def total(self) -> int:
        """How many outcomes there are, if they were counted or were drawn as equally likely; else 0."""
        if self._counted or any(self._context.engine.tables[name].parents for name in self._names):
            return self._counted
        everything = self._outcomes(TRUE) or {}
        return len(everything) if len(set(everything.values())) == 1 else 0

    def favourable_over_possible(self, event: Term, total: int) -> Move:
        """The outcomes that fit over all `total` of them, with a sentence that lists the first few."""
        counts = {values: int(chance * total) for values, chance in (self._outcomes(event) or {}).items()}
        listing = results.Prose(self._listing(event, counts, total))
        return Move("counting", over(sum(counts.values()), total), Reason(shown=(listing,)))

    def _listing(self, event: Term, counts: dict[Values, int], total: int) -> str:
        most = limits.current().max_work * 2 // 5
        cells = [self._cell(values, count) for values, count in list(counts.items())[:most]]
        if len(counts) > most:
            cells.append(f"and {len(counts) - most:,} more")
        subject = named(self._names) if len(self._names) == 1 else f"({named(self._names)})"
        among = f"counted, by {subject}" if self._counted else f"equally likely outcomes of {subject}"
        sentence = f"The event {text_of(event)} holds for {sum(counts.values()):,} of the {total:,} {among}"
        return f"{sentence}: {', '.join(cells)}." if cells else f"{sentence}."

    def _cell(self, values: Values, count: int) -> str:
        cell = label(values[0]) if len(values) == 1 else f"({', '.join(map(label, values))})"
        return f"{count:,} with {cell}" if self._counted else cell

    def by_cells(self, term: Prob) -> Iterator[Move]:
        """The probability as a sum of cells: a few by name, or many in groups that are equally likely."""
        cells = self._outcomes(term.event)
        if cells is None:
            return
        if len(cells) <= _MOST_CELLS:
            total = joined("+", map(self._chance, cells), ZERO)
            yield (
                Move("addition-rule", total, Reason("disjoint cases")) if len(cells) > 1 else Move("event-logic", total)
            )
        sizes = Counter(cells.values())
        if len(sizes) <= _MOST_SIZES:
            first = {chance: values for values, chance in reversed(cells.items())}
            terms = [_times(count, self._chance(first[chance])) for chance, count in sizes.items()]
            reason = Reason("equally likely outcomes are taken together") if len(sizes) < len(cells) else NO_REASON
            yield Move("counting", joined("+", terms, ZERO), reason)

    def _chance(self, values: Values) -> Prob:
        return Prob(taking(tuple(map(RandomVar, self._names)), values), TRUE)


def _times(count: int, term: Term) -> Term:
    return term if count == 1 else op("*", Const(count), term)


def without_a_repeat(context: Context, term: Prob) -> Iterator[Move]:
    """The chance that separate draws from the same equally likely values all differ, or that some two do not."""
    event = term.event.operands[0] if is_op(term.event, "not") else term.event
    match event:
        case Op("=", (Op("count_distinct", members), Const(count))) if count == len(members) and term.given == TRUE:
            names = mentioned(*members)
            if tuple(map(RandomVar, names)) != members or not (size := _shared_size(context, names)):
                return
            if event != term.event:
                yield Move("complement", minus(ONE, Prob(event, TRUE)))
                return
            sizes = Const(size), Const(count)
            reason = Reason("the outcomes with no repeat, over all outcomes")
            yield Move("counting", op("/", op("perm", *sizes), op("^", *sizes)), reason)


def _shared_size(context: Context, names: Sequence[str]) -> int:
    """How many values there are, if each variable is a draw of its own that makes them equally likely; else 0."""
    rows = []
    for name in names:
        table = context.engine.tables.get(name)
        if table is None or table.parents or table.from_urn or len(table.targets) > 1 or () not in table.rows:
            return 0
        rows.append(table.rows[()])
    even = dict.fromkeys(rows[0], Fraction(1, len(rows[0])))
    return len(even) if all(row == even for row in rows) else 0


def moment_moves(context: Context, term: Moment) -> Iterator[Move]:
    """The ways to work out a moment, best first."""
    first = term.operands[0]
    yield from _by_closed_form(context, term)
    if term.kind != "E":
        yield from _variance_of_a_sum(context, term) if term.kind == "Var" else ()
        yield Move("expectation", by_definition(term, _mean))
    else:
        parts = summands(context.model, first)
        linear = joined("+", (_mean(part, term.given) for part in parts), ZERO)
        if len(parts) <= _MOST_SUMMANDS and linear != term:
            yield Move("expectation", linear, Reason("linearity"))
        with suppress(Underdetermined):
            yield from _by_values(context, first, term.given)


def _mean(random: Term, given: Term) -> Term:
    match random:
        case Op("neg", (inner,)):
            return op("neg", _mean(inner, given))
        case Op("*", (factor, inner)) if not is_random(factor):
            return op("*", factor, _mean(inner, given))
        case Op("/", (inner, divisor)) if not is_random(divisor):
            return op("/", _mean(inner, given), divisor)
    return Moment("E", (random,), given) if is_random(random) else random


def _by_closed_form(context: Context, term: Moment) -> Iterator[Move]:
    """The mean or variance of a variable with no parents, if its distribution has a formula for it."""
    subject = term.operands[0]
    if not isinstance(subject, RandomVar) or term.given != TRUE or context.model.parents.get(subject.name):
        return
    if term.kind not in ("E", "Var"):
        return
    for law in (draw.law for draw in context.model.draws.get(subject.name, ())):
        if isinstance(law, NamedDistribution) and (formula := law.mean() if term.kind == "E" else law.variance()):
            yield Move("expectation", formula.term, Reason(formula.reason))


def _variance_of_a_sum(context: Context, term: Moment) -> Iterator[Move]:
    parts = [part for part in summands(context.model, term.operands[0]) if is_random(part)]
    if term.given != TRUE or not 0 < len(parts) <= _MOST_SUMMANDS:
        return
    names = [tuple(context.model.bases(mentioned(part))) for part in parts]
    if all(context.reasons.are_separated(a, b, ()) for a, b in combinations(names, 2)):
        reason = (
            "variances of independent terms add" if len(parts) > 1 else "a shift is ignored, and a scale is squared"
        )
        yield Move("expectation", joined("+", map(_variance, parts), ZERO), Reason(reason))


def _variance(random: Term) -> Term:
    match random:
        case Op("neg", (inner,)):
            return _variance(inner)
        case Op("*", (factor, inner)) if not is_random(factor):
            return op("*", op("^", factor, Const(2)), _variance(inner))
        case Op("/", (inner, divisor)) if not is_random(divisor):
            return op("/", _variance(inner), op("^", divisor, Const(2)))
    return Moment("Var", (random,), TRUE)


def _by_values(context: Context, random: Term, given: Term) -> Iterator[Move]:
    """E[X] as the sum of x P(X = x). A power is summed over the values of its base."""
    match random:
        case Op("^", (subject, Const(power) as exponent)) if is_rational(power) and power > 0:
            pass
        case _:
            subject, exponent = random, ONE
    circuit = context.model.circuit
    values = circuit.values(circuit.key(context.evaluator.random(subject, {})))
    if all(isinstance(value, bool) for value in values):
        yield Move("expectation", Prob(subject, given), Reason("an event counts as 1 or 0"))
    elif all(map(is_rational, values)) and len(values) <= limits.current().max_work:
        sizes = {value: Const(value) if exponent == ONE else op("^", Const(value), exponent) for value in values}
        chances: dict[Term, Prob] = {
            sizes[value]: Prob(op("=", subject, Const(value)), given) for value in sorted(values)
        }
        possible = {size: chance for size, chance in chances.items() if _may_occur(context, chance)}
        if len(possible) > _FEW_VALUES and given == TRUE and context.has_tables(subject):
            yield from _by_counts(context, subject, possible)
        yield Move("expectation", joined("+", (op("*", *each) for each in possible.items()), ZERO))


def _by_counts(context: Context, subject: Term, chances: dict[Term, Prob]) -> Iterator[Move]:
    if total := OutcomeCounter(context, subject).total():
        terms = (op("*", size, Const(context.fixed(chance) * total)) for size, chance in chances.items())
        reason = Reason(f"each value times how many of the {total:,} outcomes give it")
        yield Move("expectation", over(joined("+", terms, ZERO), total), reason)


def _may_occur(context: Context, chance: Prob) -> bool:
    with suppress(Underdetermined):
        return bool(context.evaluator.value(chance, {}))
    return True
