"""What a step claims. Each kind says so twice: on one distribution, and as a condition for the solver."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, islice, product
from typing import TYPE_CHECKING, Any, Self

from symprob.inference.answers import maximisers
from symprob.inference.constraints.logs import without_logs
from symprob.inference.evaluate import Evaluator
from symprob.inference.finite.compiled import symbol_values
from symprob.maths.conditions import ALWAYS, NEVER, Condition, every, negated, some
from symprob.maths.numbers import UndefinedValue, multiply, order, sign
from symprob.model.distributions import Values
from symprob.model.facts import FactBase
from symprob.model.functions import apply
from symprob.model.terms import (
    TRUE,
    Aggregate,
    Const,
    Let,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    Value,
    ValueSymbol,
    children,
    conjuncts,
    free_symbols,
    mentioned,
    op,
    walk,
    with_children,
    with_values,
)
from symprob.model.variables import Kind

if TYPE_CHECKING:
    from symprob.inference.constraints.translation import Translation

Symbols = dict[ValueSymbol, Value]
_MOST_VALUES_TO_TRY = 256


@dataclass(frozen=True)
class Evaluation:
    """A step in one distribution, at one value of each symbol."""

    holds: bool
    left: Any
    right: Any
    at: Symbols
    runs: tuple[tuple[Values, Any, Any], ...] = ()  # for `∝`: both sides at each value that it runs over


@dataclass(frozen=True)
class Step:
    left: Term
    link: str
    right: Term

    @property
    def sides(self) -> Terms:
        return self.left, self.right

    def between(self, left: Term, right: Term) -> Self:
        return replace(self, left=left, right=right)

    def symbols(self) -> tuple[ValueSymbol, ...]:
        return free_symbols(op("=", *self.sides))

    def read(self, evaluator: Evaluator, thorough: bool = True) -> Evaluation:
        """Where it first fails, or else where it holds. Raises `UndefinedValue` if it is defined nowhere.

        A search for a counterexample need not be thorough, and tries only a few values when there are very many.
        """
        symbols, found, fault = self.symbols(), None, UndefinedValue("it has no values")
        domains = [symbol.among or evaluator.model.values(symbol.variable) for symbol in symbols]
        is_cut = not thorough and math.prod(map(len, domains)) > _MOST_VALUES_TO_TRY
        few = (dict(zip(symbols, values, strict=True)) for values in islice(product(*domains), 4))
        for values in few if is_cut else symbol_values(evaluator.model, symbols):
            step = self.between(*(with_values(side, values) for side in self.sides)) if is_cut else self
            try:
                found = step._read(evaluator, values)
            except UndefinedValue as undefined:
                fault = undefined
            if found and not found.holds:
                break
        if found is None:
            raise fault
        return found

    def conditions(self, terms: "Translation") -> tuple[Condition, Condition]:
        """Where it is defined, and where it fails."""
        cases = [self._conditions(terms, values) for values in symbol_values(terms.space.model, self.symbols())]
        return some(defined for defined, _ in cases), some(every([defined, negated(holds)]) for defined, holds in cases)

    def _read(self, evaluator: Evaluator, values: Symbols) -> Evaluation:
        left, right = (evaluator.value(side, values) for side in self.sides)
        return Evaluation(apply(self.link, left, right), left, right, values)

    def _conditions(self, terms: "Translation", values: Symbols) -> tuple[Condition, Condition]:
        return terms.formula(with_values(op(self.link, *self.sides), values))


@dataclass(frozen=True)
class Proportion(Step):
    """The ratio of the sides stays the same as `running` runs. A fixed value runs by trading places with each other."""

    running: tuple[tuple[str, Value | ValueSymbol], ...] = ()

    def symbols(self) -> tuple[ValueSymbol, ...]:
        return tuple(symbol for symbol in super().symbols() if symbol not in (value for _, value in self.running))

    def is_unclear(self, model: FactBase, first: Term) -> bool:
        """Whether a fixed value's variable is also in the evidence, or where trading places does not reach it."""
        fixed = {name for name, value in self.running if not isinstance(value, ValueSymbol)}
        names = [*mentioned(_subject(first).given), *(name for side in self.sides for name in _untraded(model, side))]
        return not fixed.isdisjoint(model.under(names))

    def _turns(self, model: FactBase) -> list[Values]:
        symbols = [ValueSymbol(name, -1 - at) for at, (name, _) in enumerate(self.running)]
        return [tuple(turn.values()) for turn in symbol_values(model, symbols)]

    def runs(self, model: FactBase, values: Symbols) -> Iterator[Terms]:
        for turn in self._turns(model):
            sides = tuple(with_values(side, values) for side in self.sides)
            for (name, written), value in zip(self.running, turn, strict=True):
                is_symbol = isinstance(written, ValueSymbol)
                sides = tuple(
                    with_values(s, {written: value}) if is_symbol else traded(s, name, written, value) for s in sides
                )
            yield sides

    def _read(self, evaluator: Evaluator, values: Symbols) -> Evaluation:
        readings = []
        for turn, sides in zip(self._turns(evaluator.model), self.runs(evaluator.model, values), strict=True):
            with suppress(UndefinedValue):
                left, right = (evaluator.value(side, {}) for side in sides)
                readings.append((turn, left, right))
        if not readings:
            raise UndefinedValue("a side is undefined at every value")
        a, b = next(((left, right) for _, left, right in readings if sign(right)), (0, 1))
        holds = not any(order(multiply(left, b), multiply(a, right)) for _, left, right in readings)
        turn, left, right = min(readings, key=lambda each: self._trades(each[0]))  # as written, where that is defined
        symbols = {
            its: value for (_, its), value in zip(self.running, turn, strict=True) if isinstance(its, ValueSymbol)
        }
        return Evaluation(holds, left, right, values | symbols, tuple(readings))

    def _trades(self, turn: Values) -> int:
        pairs = zip(self.running, turn, strict=True)
        return sum(not isinstance(written, ValueSymbol) and written != value for (_, written), value in pairs)

    def _conditions(self, terms: "Translation", values: Symbols) -> tuple[Condition, Condition]:
        pairs = [[terms.quantity(side) for side in sides] for sides in self.runs(terms.space.model, values)]
        runs = [(every([left.defined, right.defined]), left.value, right.value) for left, right in pairs]
        faults = [every([defined, terms.compare(b, "="), terms.compare(a, "!=")]) for defined, a, b in runs]
        for (first, a, b), (second, c, d) in combinations(runs, 2):
            faults.append(every([first, second, terms.compare(a * d - b * c, "!=")]))
        return some(defined for defined, _, _ in runs), negated(some(faults))


def traded(term: Term, name: str, one: Value, other: Value) -> Term:
    """The term with two values of a variable in each other's place."""
    match term:
        case RandomVar() if term.name == name and isinstance(one, bool):
            return term if one == other else op("not", term)
        case Op("=" | "!=" as link, (RandomVar() as variable, Const(value))) if variable.name == name:
            return op(link, variable, Const(other if value == one else one if value == other else value))
    return with_children(term, lambda part: traded(part, name, one, other))


def _untraded(model: FactBase, term: Term) -> Iterator[str]:
    """The variables that it holds inside a `let`, or in a comparison with anything but one value."""
    match term:
        case Op("=" | "!=", (RandomVar(name), Const())) | RandomVar(name):
            variable = model.variables[name]
            yield from [name] if isinstance(term, RandomVar) and variable.kind is not Kind.EVENT else []
            yield from mentioned(variable.definition) if variable.definition else ()
        case Op("=", (RandomVar(name), ValueSymbol(own))) if name == own:
            pass
        case Let():
            yield from mentioned(term)
        case _:
            yield from (name for part in children(term) for name in _untraded(model, part))


def _subject(first: Term) -> Prob:
    return next((part for part in walk(first) if isinstance(part, Prob)), Prob(TRUE, TRUE))


def running_in(model: FactBase, first: Term, right: Term) -> tuple[tuple[str, Value | ValueSymbol], ...]:
    """What is left of the bar in a chain's first term; nothing if that is not plain, or the right side lacks it."""
    found: list[tuple[str, Value | ValueSymbol]] = []
    for part in conjuncts(_subject(first).event):
        match part:
            case RandomVar(name) | Op("not", (RandomVar(name),)):
                found.append((name, isinstance(part, RandomVar)))
            case Op("=", (RandomVar(name), Const(value))):
                found.append((name, bool(value) if model.variables[name].kind is Kind.EVENT else value))
            case Op("=", (RandomVar(name), ValueSymbol() as symbol)):
                found.append((name, symbol))
            case _:
                return ()
    if len(dict(found)) < len(found):
        return ()
    in_right = (
        value in free_symbols(right) if isinstance(value, ValueSymbol) else name in mentioned(right)
        for name, value in found
    )
    return tuple(found) if any(in_right) else ()


@dataclass(frozen=True)
class SameChoice(Step):
    """Two `argmax` have the same maximisers. The right side may also be the one value that wins."""

    def _winners(self, evaluator: Evaluator, side: Term, values: Symbols) -> list[Values]:
        if not isinstance(side, Aggregate):
            return [tuple(evaluator.value(part, values) for part in _chosen(side))]
        bound = with_values(side, values)
        assert isinstance(bound, Aggregate)
        return maximisers(evaluator, bound)

    def _read(self, evaluator: Evaluator, values: Symbols) -> Evaluation:
        left, right = (self._winners(evaluator, side, values) for side in self.sides)
        return Evaluation(set(left) == set(right), left, right, values)

    def _conditions(self, terms: "Translation", values: Symbols) -> tuple[Condition, Condition]:
        left, right = (_best(terms, with_values(side, values)) for side in self.sides)
        pairs = [(left.get(key, NEVER), right.get(key, NEVER)) for key in left | right]
        differs = some(each for a, b in pairs for each in (every([a, negated(b)]), every([b, negated(a)])))
        return every([some(left.values()), some(right.values())]), negated(differs)


def _chosen(side: Term) -> Sequence[Term]:
    return side.operands if isinstance(side, Op) and side.operator == "values" else (side,)


def _best(terms: "Translation", side: Term) -> dict[Values, Condition]:
    """For each value, where it is a maximiser. One whose score is undefined, or the log of 0, loses."""
    if not isinstance(side, Aggregate):
        return {tuple(part.value for part in _chosen(side) if isinstance(part, Const)): ALWAYS}
    unlogged = without_logs(side.body)
    scores = {}
    for row in symbol_values(terms.space.model, side.symbols):
        score = terms.quantity(with_values(unlogged or side.body, row))
        scores[tuple(row.values())] = (
            every([score.defined, terms.compare(score.value, ">") if unlogged else ALWAYS]),
            score.value,
        )
    return {
        key: every(
            [defined, *(some([negated(its), terms.compare(value - other, ">=")]) for its, other in scores.values())]
        )
        for key, (defined, value) in scores.items()
    }
