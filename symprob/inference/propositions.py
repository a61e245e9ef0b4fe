"""What `decide` is asked about: a step of a derivation, or a claim that is affirmed or denied."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import combinations, islice, product
from typing import ClassVar, Generic, Self, TypeVar

from symprob.inference.evaluate import Evaluator, Symbols
from symprob.inference.judge import Finding, judge
from symprob.inference.unroll import symbol_values
from symprob.maths.numbers import Scalar, UndefinedValue, multiply, order, sign
from symprob.model.claims import Claim, Goal, Independence, Relation, splits, terms_of
from symprob.model.distributions import Values
from symprob.model.events import OPPOSITES
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, apply, is_plain
from symprob.model.terms import (
    TRUE,
    ZERO,
    Aggregate,
    Const,
    Let,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    Value,
    ValueSymbol,
    all_of,
    children,
    conjuncts,
    free_symbols,
    is_op,
    mentioned,
    op,
    replaced,
    walk,
    with_children,
    with_values,
)
from symprob.model.variables import Kind

_MOST_VALUES_TO_TRY = 256
_PROVABLE = ("=", "<", "<=", ">", ">=")


@dataclass(frozen=True)
class Evaluation:
    """A step in one distribution, at one value of each symbol."""

    holds: bool
    left: Value | list[Values]  # a list for the maximisers of an `argmax`
    right: Value | list[Values]
    at: Symbols
    runs: tuple[tuple[Values, Scalar, Scalar], ...] = ()  # for `∝`: both sides at each value that it runs over


F = TypeVar("F", bound=Evaluation | Finding)


class Proposition(ABC, Generic[F]):
    """Something that holds, fails or is undefined in each distribution."""

    may_hold_but_for_zeros: ClassVar[bool]  # whether failing only where some outcome is impossible is its own verdict

    @property
    @abstractmethod
    def goals(self) -> Sequence[Goal]:
        """What an engine must be able to work out for it."""

    @property
    def terms(self) -> Terms:
        return tuple(term for goal in self.goals for term in terms_of(goal))

    @property
    def formula(self) -> Term | None:
        """A comparison of quantities that says what it affirms or denies, if there is one."""
        return None

    @abstractmethod
    def read(self, evaluator: Evaluator, thorough: bool = True) -> F:
        """What it comes to in one distribution. Raises `UndefinedValue` if it is not defined there.

        A search for a counterexample need not be thorough, and may try only a few values when there are very many.
        """

    def simplified(self, with_thresholds: Callable[[Term], Term]) -> Self:
        """The same proposition in the form that suits the solver. A step stays as it was written."""
        return self

    @abstractmethod
    def steps(self) -> list["Step"]:
        """Steps that together imply it, which is the form that a symbolic proof takes. There may be none."""


@dataclass(frozen=True)
class Step(Proposition[Evaluation]):
    """`left link right`, for each value of its symbols at which both sides are defined."""

    may_hold_but_for_zeros = True

    left: Term
    link: str
    right: Term
    within: Term = field(default=TRUE, kw_only=True)  # where its symbols run, if they have infinitely many values

    @property
    def sides(self) -> Terms:
        return self.left, self.right

    @property
    def goals(self) -> Terms:
        return self.sides if self.within == TRUE else (*self.sides, self.within)

    @property
    def formula(self) -> Term | None:
        return _where(self.within, op(self.link, *self.sides))

    def steps(self) -> list["Step"]:
        return [self]

    def between(self, left: Term, right: Term) -> Self:
        return replace(self, left=left, right=right)

    def symbols(self) -> tuple[ValueSymbol, ...]:
        return self._symbols

    @cached_property
    def _symbols(self) -> tuple[ValueSymbol, ...]:
        return free_symbols(op("=", *self.goals))

    def read(self, evaluator: Evaluator, thorough: bool = True) -> Evaluation:
        """Its sides where it first fails, or else where it holds."""
        symbols, found, fault = self.symbols(), None, UndefinedValue("it has no values")
        is_whole = thorough or any(map(evaluator.model.is_endless, symbols))
        domains = [] if is_whole else [each.among or evaluator.model.values(each.variable) for each in symbols]
        is_cut = math.prod(map(len, domains)) > _MOST_VALUES_TO_TRY
        few = (dict(zip(symbols, values, strict=True)) for values in islice(product(*domains), 4))
        for values in few if is_cut else self._values_that_tell(evaluator):
            step = self.between(*(with_values(side, values) for side in self.sides)) if is_cut else self
            try:
                found = step.read_at(evaluator, values)
            except UndefinedValue as undefined:
                fault = undefined
            if found and not found.holds:
                break
        if found is None:
            raise fault
        return found

    def _values_that_tell(self, evaluator: Evaluator) -> Iterator[Symbols]:
        formula = self.formula
        return (
            symbol_values(evaluator.model, self.symbols()) if formula is None else evaluator.values_that_tell(formula)
        )

    def read_at(self, evaluator: Evaluator, values: Symbols) -> Evaluation:
        if self.within != TRUE and not evaluator.value(self.within, values):
            raise UndefinedValue("that is outside its range")
        left, right = (evaluator.value(side, values) for side in self.sides)
        return Evaluation(bool(apply(self.link, left, right)), left, right, values)


def _where(within: Term, formula: Term) -> Term:
    return formula if within == TRUE else op("if", within, formula, Const(UNDEFINED))


@dataclass(frozen=True)
class Proportion(Step):
    """The ratio of the sides stays the same as `running` runs. A fixed value runs by trading places with each other."""

    running: tuple[tuple[str, Value | ValueSymbol], ...] = ()

    @property
    def formula(self) -> Term | None:
        return None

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
                if isinstance(written, ValueSymbol):
                    sides = tuple(with_values(side, {written: value}) for side in sides)
                else:
                    sides = tuple(_traded(side, name, written, value) for side in sides)
            yield sides

    def read_at(self, evaluator: Evaluator, values: Symbols) -> Evaluation:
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


@dataclass(frozen=True)
class CrossProduct(Proportion):
    """A proportion as one equation, l(x) r(x') = l(x') r(x), for where values or parameters cannot be listed.

    Each of `turns` has a value for all that runs: a symbol is itself or a copy, and a fixed value is any of its kind.
    """

    turns: tuple[tuple[Value | ValueSymbol, ...], ...] = ()

    @staticmethod
    def of(model: FactBase, step: Proportion) -> "CrossProduct":
        copies = 1 + max((symbol.copy for symbol in free_symbols(op("=", *step.sides))), default=0)
        choices = [
            [(its, replace(its, copy=copies))] if isinstance(its, ValueSymbol) else zip(values, values, strict=True)
            for name, its in step.running
            for values in [() if isinstance(its, ValueSymbol) else model.values(name)]
        ]
        turns = dict.fromkeys(turn for pairs in product(*choices) for turn in zip(*pairs, strict=True))
        return CrossProduct(step.left, step.link, step.right, step.running, tuple(turns), within=step.within)

    def _at(self, term: Term, turn: Sequence[Value | ValueSymbol]) -> Term:
        for (name, written), value in zip(self.running, turn, strict=True):
            if isinstance(written, ValueSymbol) and isinstance(value, ValueSymbol):
                term = replaced(term, {written: value})
            else:
                term = _traded(term, name, written, value)
        return term

    def runs(self, model: FactBase, values: Symbols) -> Iterator[Terms]:
        return (tuple(with_values(self._at(side, turn), values) for side in self.sides) for turn in self.turns)

    @property
    def formula(self) -> Term:
        runs = [[self._at(side, turn) for side in self.sides] for turn in self.turns]
        crossed = (op("=", op("*", a, d), op("*", c, b)) for (a, b), (c, d) in combinations(runs, 2))
        has_a_ratio = op("or", op("!=", self.right, ZERO), op("=", self.left, ZERO))
        return _where(all_of(self._at(self.within, turn) for turn in self.turns), all_of([has_a_ratio, *crossed]))

    def read(self, evaluator: Evaluator, thorough: bool = True) -> Evaluation:
        return super().read(evaluator)

    def read_at(self, evaluator: Evaluator, values: Symbols) -> Evaluation:
        holds = bool(evaluator.value(self.formula, values))
        runs = []
        for turn, sides in zip(self.turns, self.runs(evaluator.model, values), strict=True):
            with suppress(UndefinedValue):
                place = tuple(values.get(each, 0) if isinstance(each, ValueSymbol) else each for each in turn)
                left, right = (evaluator.value(side, {}) for side in sides)
                runs.append((place, left, right))
        own = free_symbols(op("=", *self.goals))
        at = {symbol: value for symbol, value in values.items() if symbol in own}
        return Evaluation(holds, runs[0][1], runs[0][2], at, tuple(runs))


def _traded(term: Term, name: str, one: Value, other: Value) -> Term:
    """The term with two values of a variable in each other's place."""
    match term:
        case RandomVar() if term.name == name and isinstance(one, bool):
            return term if one == other else op("not", term)
        case Op("=" | "!=" as link, (RandomVar() as variable, Const(value))) if variable.name == name:
            return op(link, variable, Const(other if value == one else one if value == other else value))
    return with_children(term, lambda part: _traded(part, name, one, other))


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
    """Its first probability, or its first density as if that were one."""
    for part in walk(first):
        if isinstance(part, Prob):
            return part
        if isinstance(part, Moment) and part.kind == "density":
            return Prob(all_of(part.operands), part.given)
    return Prob(TRUE, TRUE)


def running_in(model: FactBase, first: Term, right: Term) -> tuple[tuple[str, Value | ValueSymbol], ...]:
    """What is left of the bar in a chain's first term; nothing if that is not plain, or the right side lacks it."""
    found: list[tuple[str, Value | ValueSymbol]] = []
    for part in conjuncts(_subject(first).event):
        match part:
            case RandomVar(name) | Op("not", (RandomVar(name),)):
                found.append((name, isinstance(part, RandomVar)))
            case Op("=", (RandomVar(name), Const(value))) if not model.has_infinitely_many(name):
                found.append((name, bool(value) if model.variables[name].kind is Kind.EVENT else value))
            case Op("=", (RandomVar(name), ValueSymbol() as symbol)):
                found.append((name, symbol))
            case _:
                return ()
    if len(dict(found)) < len(found):
        return ()
    in_right = (
        (value in free_symbols(right) or model.is_endless(value))  # a flat density is in proportion to 1
        if isinstance(value, ValueSymbol)
        else name in mentioned(right)
        for name, value in found
    )
    return tuple(found) if any(in_right) else ()


@dataclass(frozen=True)
class SameChoice(Step):
    """Two `argmax` have the same maximisers. The right side may also be the one value that wins."""

    @property
    def formula(self) -> None:
        return None

    def _winners(self, evaluator: Evaluator, side: Term, values: Symbols) -> list[Values]:
        if not isinstance(side, Aggregate):
            return [tuple(evaluator.value(part, values) for part in values_chosen(side))]
        bound = with_values(side, values)
        assert isinstance(bound, Aggregate)
        return evaluator.maximisers(bound)

    def read_at(self, evaluator: Evaluator, values: Symbols) -> Evaluation:
        left, right = (self._winners(evaluator, side, values) for side in self.sides)
        holds = set(left) == set(right) or (_are_among(left, right) and _are_among(right, left))
        return Evaluation(holds, left, right, values)


def _are_among(some: Sequence[Values], others: Sequence[Values]) -> bool:
    """Whether each is one of the others, where an irrational number may be spelled in another way."""
    if all(is_plain(value) for values in (*some, *others) for value in values):
        return False
    return all(any(all(map(partial(apply, "="), one, other)) for other in others) for one in some)


def values_chosen(side: Term) -> Sequence[Term]:
    """The values that stand opposite an `argmax`, one for each of its symbols."""
    return side.operands if is_op(side, "values") else (side,)


@dataclass(frozen=True)
class Asserted(Proposition[Finding]):
    """That a claim holds, or with `is_affirmed` false, that it fails."""

    may_hold_but_for_zeros = False

    claim: Claim
    is_affirmed: bool = True

    @property
    def goals(self) -> Sequence[Goal]:
        return (self.claim,)

    @property
    def formula(self) -> Term | None:
        return None if isinstance(self.claim, Independence) else self.claim.formula

    def read(self, evaluator: Evaluator, thorough: bool = True) -> Finding:
        found = judge(evaluator, self.claim)
        return found if self.is_affirmed else replace(found, holds=not found.holds)

    def simplified(self, with_thresholds: Callable[[Term], Term]) -> Self:
        claim = self.claim
        return replace(self, claim=Relation(with_thresholds(claim.formula))) if isinstance(claim, Relation) else self

    def steps(self) -> list[Step]:
        match self.claim:
            case Relation(Op(link, (left, right))) if not self.is_affirmed and OPPOSITES.get(link) in _PROVABLE:
                return [Step(left, OPPOSITES[link], right)]
            case Relation(formula) if self.is_affirmed:
                parts = conjuncts(formula)
                links = [part for part in parts if is_op(part, *_PROVABLE)]
                steps = [Step(each.operands[0], each.operator, each.operands[1]) for each in links]
                return steps if len(steps) == len(parts) else []
            case Independence() as claim if self.is_affirmed:
                are_variables = all(isinstance(term, RandomVar) for term in claim.terms[:-1])
                return [_product_rule(claim, *sides) for sides in splits(claim)] if are_variables else []
        return []


def _product_rule(claim: Independence, left: Terms, right: Terms) -> Step:
    """P(a, b, z) P(z) = P(a, z) P(b, z), which has no divisor."""

    def chance(*terms: Term) -> Term:
        values = (
            op("=", term, ValueSymbol(term.name)) for term in (*terms, *claim.given) if isinstance(term, RandomVar)
        )
        return Prob(all_of([*values, claim.condition]), TRUE)

    joint = chance(*left, *right)
    whole = op("*", joint, chance()) if claim.given or claim.condition != TRUE else joint
    return Step(whole, "=", op("*", chance(*left), chance(*right)))
