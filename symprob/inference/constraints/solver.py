"""The `Solver` for finite variables: each question as polynomial conditions on the unknown probabilities."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any, NamedTuple

from symprob.budget import Share, Undecided
from symprob.inference.constraints.advice import what_would_settle
from symprob.inference.constraints.problem import Problem, squeezed_range
from symprob.inference.constraints.translation import Translation
from symprob.inference.constraints.witness import NetworkWitness
from symprob.inference.engine import Engine, Failing, Found, NeverDefined, Solver, Witness
from symprob.inference.evaluate import Symbols
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.hints import Hint
from symprob.inference.judge import is_satisfied
from symprob.inference.propositions import Asserted, Proportion, Proposition, SameChoice, Step, values_chosen
from symprob.inference.tables import CPT, Underdetermined
from symprob.inference.unroll import symbol_values
from symprob.maths.conditions import (
    ALWAYS,
    NEVER,
    Condition,
    Interval,
    Link,
    Point,
    every,
    negated_condition,
    signs,
    some,
)
from symprob.maths.numbers import Exact, UndefinedValue, tidied
from symprob.model.claims import Goal
from symprob.model.distributions import Values
from symprob.model.rewrite import scopes, without_logs
from symprob.model.terms import (
    Aggregate,
    Const,
    Moment,
    Param,
    Prob,
    Term,
    Value,
    ValueSymbol,
    free_symbols,
    has_entropy,
    op,
    replaced,
    walk,
    with_values,
)
from symprob.results import Part


class _Contest:
    """The scores of an `argmax`, compared in each allowed distribution in which their conditions can all happen.

    A score that is undefined there loses. With `zero_loses`, so does a score of 0.
    """

    def __init__(
        self, problem: Problem, term: Aggregate, rows: Sequence[dict[ValueSymbol, Value]], zero_loses: bool
    ) -> None:
        self.problem = problem
        product = without_logs(term.body)
        body = product or term.body
        scores = {tuple(row.values()): problem.terms.quantity(with_values(body, row)) for row in rows}
        self._scores = {key: each for key, each in scores.items() if problem.example(each.defined) is not None}
        self._can_win = [score.requires for score in self._scores.values()]
        if product or zero_loses:  # a log of 0 loses too, but some score must be left to win
            are_positive = [problem.terms.compare(score.value, ">") for score in self._scores.values()]
            self._can_win = list(map(every, zip(self._can_win, are_positive, strict=True)))
        conditions = (
            some([each.has_its_conditions, negated_condition(each.requires)]) for each in self._scores.values()
        )
        self._defined = every([*conditions, some(self._can_win)])

    def _against(self, a: Values, b: Values, link: Link) -> Condition:
        """Where `a` has a score, and `score of a link score of b`. Any score beats one that is undefined."""
        first, second = self._scores[a], self._scores[b]
        by_value = every([second.requires, self.problem.terms.compare(first.value - second.value, link)])
        return every(
            [first.requires, by_value if link == "=" else some([by_value, negated_condition(second.requires)])]
        )

    def _where(self, *conditions: Condition) -> Point | None:
        return self.problem.example(every([self._defined, *conditions]), plain=True)

    def winners(self) -> tuple[list[Values], list[Point]]:
        """The maximisers if they are always the same; or else two distributions in which they differ."""
        self.problem.require_listed()
        for leader in self._scores:
            rivals = [key for key in self._scores if key != leader]
            leads = every([self._scores[leader].requires, *(self._against(leader, rival, ">=") for rival in rivals)])
            if (first := self._where(leads)) is not None:
                break
        else:
            alone = (every([can, each.defined]) for can, each in zip(self._can_win, self._scores.values(), strict=True))
            if any(map(self.problem.is_possible, alone)):
                raise Undecided("the scores are never all defined at once")
            raise UndefinedValue(
                "in every distribution that the facts allow, a condition is impossible or no score is defined"
            )
        if (beaten := self._where(some(self._against(rival, leader, ">") for rival in rivals))) is not None:
            return [], [self._where(*(self._against(leader, rival, ">") for rival in rivals)) or first, beaten]
        ties = {
            rival: point for rival in rivals if (point := self._where(self._against(rival, leader, "="))) is not None
        }
        for rival, tied in ties.items():
            if (apart := self._where(self._against(leader, rival, ">"))) is not None:
                return [], [apart, tied]
        return [key for key in self._scores if key == leader or key in ties], []


class _Conditions(NamedTuple):
    """Where a proposition is defined, and where it fails."""

    defined: Condition
    fails: Condition  # which implies `defined`


def _conditions_of(proposition: Proposition[Any], terms: Translation) -> _Conditions:
    """Encodes a proposition. A step with symbols is defined, or fails, where it does so for some of their values."""
    if isinstance(proposition, Asserted):
        defined, holds = terms.claim(proposition.claim)
        return _Conditions(defined, every([defined, negated_condition(holds) if proposition.is_affirmed else holds]))
    assert isinstance(proposition, Step)
    cases = [_case(proposition, terms, values) for values in symbol_values(terms.space.model, proposition.symbols())]
    failures = (every([defined, negated_condition(holds)]) for defined, holds in cases)
    return _Conditions(some(defined for defined, _ in cases), some(failures))


def _case(step: Step, terms: Translation, values: Symbols) -> tuple[Condition, Condition]:
    """Where the step is defined at these values of its symbols, and where it then holds."""
    if isinstance(step, Proportion):
        return _in_proportion(step, terms, values)
    if isinstance(step, SameChoice):
        left, right = (_maximisers(terms, with_values(side, values)) for side in step.sides)
        pairs = [(left.get(key, NEVER), right.get(key, NEVER)) for key in left | right]
        differs = some(
            each for a, b in pairs for each in (every([a, negated_condition(b)]), every([b, negated_condition(a)]))
        )
        return every([some(left.values()), some(right.values())]), negated_condition(differs)
    return terms.formula(with_values(op(step.link, *step.sides), values))


def _in_proportion(step: Proportion, terms: Translation, values: Symbols) -> tuple[Condition, Condition]:
    """Where `left ∝ right` is defined, and where one factor then takes each right side to its left side."""
    pairs = [[terms.quantity(side) for side in sides] for sides in step.runs(terms.space.model, values)]
    runs = [(every([left.defined, right.defined]), left.value, right.value) for left, right in pairs]
    faults = [every([defined, terms.compare(b, "="), terms.compare(a, "!=")]) for defined, a, b in runs]
    for (first, a, b), (second, c, d) in combinations(runs, 2):
        faults.append(every([first, second, terms.compare(a * d - b * c, "!=")]))
    return some(defined for defined, _, _ in runs), negated_condition(some(faults))


def _maximisers(terms: Translation, side: Term) -> dict[Values, Condition]:
    """For each value, where it is a maximiser. One whose score is undefined, or the log of 0, loses."""
    if not isinstance(side, Aggregate):
        return {tuple(part.value for part in values_chosen(side) if isinstance(part, Const)): ALWAYS}
    unlogged = without_logs(side.body)
    scores = {}
    for row in symbol_values(terms.space.model, side.symbols):
        score = terms.quantity(with_values(unlogged or side.body, row))
        can_win = every([score.defined, terms.compare(score.value, ">") if unlogged else ALWAYS])
        scores[tuple(row.values())] = can_win, score.value
    return {
        key: every(
            [
                can_win,
                *(some([negated_condition(its), terms.compare(value - other, ">=")]) for its, other in scores.values()),
            ]
        )
        for key, (can_win, value) in scores.items()
    }


class ConstraintSolver(Solver):
    """Puts each question to one `Problem`, and turns the points that it finds into witnesses."""

    def __init__(self, engine: Engine, compiled: CompiledModel, goals: Sequence[Goal]) -> None:
        self._engine, self._compiled, self._goals = engine, compiled, goals
        self._problem = Problem(compiled, goals)

    @property
    def unlisted(self) -> list[str]:
        return self._problem.unlisted

    def tables_used(self) -> list[Sequence[CPT]]:
        compiled, found = self._compiled, list[Sequence[CPT]]()
        claims = [*self._goals, *(constraint.claim for constraint in self._problem.space.constraints)]
        for scope in (scope for claim in claims for scope in scopes(compiled.model, claim)):
            nodes = compiled.network.ancestors(compiled.sides(scope)[1])
            found.append(list(dict.fromkeys(filter(None, (compiled.tables.get(str(node)) for node in nodes)))))
        return found

    def values_of(self, term: Term, as_formula: bool = True) -> Found:
        problem = self._problem
        if has_entropy(term):
            from symprob.inference.fixed_entropies import with_fixed_entropies

            term = with_fixed_entropies(self._engine, term)
            with suppress(Underdetermined):
                return tidied(self._engine.evaluator().value(term, {}))
        as_formula = as_formula or bool(problem.terms.opaque)  # only a formula can hold π
        if (numbers := self._in_numbers(term)) is not None:
            return tidied(self._engine.evaluator().value(numbers, {}))
        formula = problem.formula_for(term) if as_formula and not problem.unlisted else None
        return tidied(formula) if formula is not None and self.can_be_defined(term) else self._range(term)

    def _in_numbers(self, term: Term) -> Term | None:
        """The term in numbers, if it has a log or the like, which the solver cannot take, and its parts are fixed."""
        self._problem.terms.quantity(term)
        parts = list(walk(term, stop=(Prob, Moment)))
        if self._problem.terms.opaque.keys().isdisjoint(parts):
            return None
        numbers: dict[Term, Term] = {}
        for part in dict.fromkeys(each for each in parts if isinstance(each, Prob | Moment | Param)):
            if free_symbols(part) or (number := self._engine.fixed_value(part, Share.OPERAND)) is None:
                return None
            numbers[part] = Const(number)
        return replaced(term, numbers) if self._problem.may_be_defined(term) else None

    def _range(self, term: Term) -> Found:
        intervals = squeezed_range(self._problem, term) if self.unlisted else self._problem.range_of(term)
        if not intervals or (self._problem.terms.opaque and not self.can_be_defined(term)):
            raise NeverDefined
        first, *rest = parts = tuple(map(Part.of, intervals))
        return first.low if not rest and first.low is not None and first.low == first.high else parts

    def range_of(self, term: Term) -> list[Interval]:
        return self._problem.range_of(term)

    def ends_of(self, term: Term) -> dict[Exact, Witness | None]:
        ends = (end for part in self.range_of(term) for end in (part.low, part.high))
        points = {end.value: end.point for end in ends if end.value is not None}
        return {value: None if point is None else self._witness(point) for value, point in points.items()}

    def maximisers(self, term: Aggregate, zero_loses: bool) -> tuple[list[Values], list[Witness]]:
        rows = list(symbol_values(self._compiled.model, term.symbols))
        winners, points = _Contest(self._problem, term, rows, zero_loses).winners()
        return winners, [self._witness(point) for point in points]

    def what_would_settle(self, term: Term) -> list[Hint]:
        return what_would_settle(self._engine, self._problem, term)

    def can_be_defined(self, goal: Term | Proposition[Any]) -> bool:
        terms = self._problem.terms
        if isinstance(goal, Term):
            return self._problem.is_really_possible(terms.quantity(goal).defined)
        if not self._problem.is_really_possible(defined := _conditions_of(goal, terms).defined):
            return False
        # To the solver a log is just another unknown, so it cannot show that a log of a log has a value.
        opaque = set(terms.opaque.values())
        if any(not opaque.isdisjoint(each.polynomial.unknowns) for each in signs(defined)):
            raise Undecided("no distribution was found in which both sides are defined")
        return True

    def where_defined(self, proposition: Proposition[Any]) -> Witness | None:
        point = self._problem.example(_conditions_of(proposition, self._problem.terms).defined)
        return None if point is None else self._witness(point)

    def can_fail(self, proposition: Proposition[Any]) -> bool:
        return self._problem.is_possible(_conditions_of(proposition, self._problem.terms).fails)

    def where_it_fails(self, proposition: Proposition[Any]) -> Failing | None:
        problem, point, is_only_at_zeros = self._problem, None, False
        defined, fails = _conditions_of(proposition, problem.terms)
        if proposition.may_hold_but_for_zeros:
            if not problem.is_possible(fails):
                return None
            positive = problem.space.positive()
            point = problem.example(every([fails, positive]), plain=True)
            is_only_at_zeros = point is None and problem.is_possible(every([defined, positive]))
        if point is None and (point := problem.example(fails, plain=True)) is None:
            return None
        evaluator = (witness := self._witness(point)).evaluator()
        if not all(is_satisfied(evaluator, each.claim) for each in problem.space.constraints):
            raise Undecided("a counterexample failed its check in fractions")
        return Failing(witness, is_only_at_zeros)

    def can_be_positive(self) -> bool:
        return self._problem.example(self._problem.space.positive()) is not None

    def _witness(self, point: Point) -> Witness:
        problem = self._problem
        return NetworkWitness(self._compiled, [(problem, point)], open_variables=problem.space.variables())
