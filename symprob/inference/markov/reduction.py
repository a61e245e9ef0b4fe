"""Quantities about chains, rewritten as arithmetic on the parameters and on the probabilities of the starts.

An engine that knows no chain can then give their values, formulas and ranges.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from symprob.inference.cell_by_cell import combinations_of
from symprob.inference.engine import Unsupported
from symprob.inference.evaluate import Evaluator
from symprob.inference.markov.first_steps import TIME
from symprob.inference.markov.long_run import LongRun
from symprob.inference.markov.over_time import NoPlainLimit
from symprob.inference.markov.parameter_cases import ParameterCase, in_each_case
from symprob.inference.markov.path_means import PathMeans, with_time
from symprob.inference.markov.residuals import NEVER_AGAIN, NO_VALUE, linear_form
from symprob.inference.tables import Underdetermined
from symprob.inference.unroll import term_by_term, values_of_symbol
from symprob.maths.numbers import UndefinedValue
from symprob.model.chains import is_stationary
from symprob.model.claims import Relation
from symprob.model.distributions import Values
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.facts import FactBase, facts_of
from symprob.model.information import by_its_chances
from symprob.model.rewrite import by_definition
from symprob.model.support import Reals
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    Calculus,
    Const,
    DummyVariable,
    Indexed,
    Let,
    Moment,
    Op,
    Param,
    Prob,
    SetBuilder,
    Term,
    ValueSymbol,
    all_of,
    any_of,
    as_number,
    conjuncts,
    free_symbols,
    is_random,
    op,
    replaced,
    with_children,
    with_values,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind
from symprob.model.whole_terms import is_whole_by_form

_LONGEST_SEARCH = 500  # for the least time at which a condition holds, before a formula is looked for


class Reduction:
    """`evaluator` weighs the starts, and `is_possible` tells whether the facts allow a condition on quantities."""

    def __init__(self, evaluator: Evaluator, is_possible: Callable[[Term], bool]) -> None:
        self.model, self._evaluator = evaluator.model, evaluator
        self._whole = ParameterCase(evaluator.known, is_possible, [])
        self._means = PathMeans(evaluator, self._whole, self.reduced)
        self.long_run = LongRun(self._means, self.reduced)
        self._reduced: dict[Term, Term] = {}

    def reduced(self, term: Term) -> Term:
        """The quantity with no chain in it. Raises `UndefinedValue` or `Unsupported`."""
        if not self.model.chains.are_run_by(term):
            return term
        if term not in self._reduced:
            self._reduced[term] = self._rewritten(term)
        return self._reduced[term]

    def _or_no_value(self, term: Term) -> Term:
        try:
            return self.reduced(term)
        except UndefinedValue:
            return NO_VALUE

    def _rewritten(self, term: Term) -> Term:
        listed = [symbol for symbol in free_symbols(term) if not self.model.is_endless(symbol)]
        match term:
            case Prob() | Moment() | Calculus() | SetBuilder() if listed:
                return self._for_each_value(term, listed[0])
            case Let(_, inner):
                return self.reduced(inner)
            case Moment("entropy", operands):
                return self.reduced(by_its_chances(term, combinations_of(self.model, operands)))
            case Moment("likelihood", events, given) if not _may_be_continuous(self.model, term):
                return self.reduced(Prob(all_of(events), given))
            case Moment("E" | "Var" | "SD" | "Cov", operands) if Kind.LABEL in map(self.model.kind, operands):
                raise UndefinedValue("its values are not numbers")
            case Aggregate("sum" | "prod"):
                return self.reduced(term_by_term(self.model, term))
            case Moment(_, (event,), given) if is_stationary(term):
                return in_each_case(self._whole, partial(self.long_run.stationary, event, given))
            case Moment("E" | "Var" | "SD" as kind, (Op("/", (top, size)),), given) if not is_random(size):
                size = op("^", size, Const(2)) if kind == "Var" else op("abs", size) if kind == "SD" else size
                return self.reduced(op("/", Moment(kind, (top,), given), size))
            case Prob() | Moment("E"):
                return in_each_case(self._whole, partial(self._means.mean, self._means.ratio(term)))
            case Moment("Var" | "SD" | "Cov"):
                return self._central_moment(term)
            case Moment("quantile", (operand, level), given) if is_whole_by_form(self.model, operand):
                if found := self._quantile(operand, level, given):
                    return found
            case Calculus("limit", dummy, (Op("oo"),), body) if timed := self._in_time(body, dummy):
                with suppress(NoPlainLimit):
                    return in_each_case(self._whole, partial(self.long_run.limit, timed))
            case Calculus("series", dummy, (low, high), Prob(event, given)) if dummy not in free_dummies(given):
                with suppress(Unsupported):  # the mean number of times that it happens
                    if self.model.chains.are_run_by(event) and isinstance(low, Const):
                        return self.reduced(Moment("E", (Indexed("count", dummy, low, high, event),), given))
            case SetBuilder("min", ((dummy, low, high),), condition) if timed := self._in_time(condition, dummy):
                if found := self._least(low, high, timed, dummy):
                    return found
            case Op("*", factors):  # one that has no value may stand beside a weight of 0
                return op("*", *(self._excused(each, factors) for each in factors))
        if isinstance(term, Moment):
            raise Unsupported(f"no rule gives {text_of(term)} for a chain")
        return with_children(term, self.reduced)

    def _excused(self, factor: Term, factors: Sequence[Term]) -> Term:
        """As in textbooks, P(B | A) P(A) is 0 where P(A) is 0."""
        if isinstance(factor, Prob | Moment) and Prob(factor.given, TRUE) in factors:
            with suppress(UndefinedValue):
                return self.reduced(factor)
            if self.reduced(Prob(factor.given, TRUE)) == ZERO:
                return ZERO
        return self.reduced(factor)

    def _for_each_value(self, term: Term, symbol: ValueSymbol) -> Term:
        def by_halves(values: Values) -> Term:
            if len(values) == 1:
                return self._or_no_value(with_values(term, {symbol: values[0]}))
            first, second = values[: len(values) // 2], values[len(values) // 2 :]
            return op("if", any_of(op("=", symbol, Const(each)) for each in first), by_halves(first), by_halves(second))

        return by_halves(values_of_symbol(self.model, symbol))

    def _in_time(self, term: Term, index: DummyVariable) -> Term | None:
        """With `TIME` for an index. None if it is a parameter that the model holds, other than to bound it below."""
        n = Param(index.name)
        for fact in facts_of(self.model.topics.about([n.name])):
            if not isinstance(fact.content, Relation) or not all(
                _leaves_large_values(each, n) for each in conjuncts(fact.content.formula)
            ):
                return None
        found = with_time(with_time(_without_lets(term), n, TIME), index, TIME)
        return None if index.name in self.model.subjects(found) else found

    def _quantile(self, operand: Term, level: Term, given: Term) -> Term | None:
        path = self._means.path(operand)
        least, _ = self._means.along(self._whole, path).algebra.extent(path)
        is_reached = op(">=", Prob(op("<=", operand, TIME), given), level)
        is_legal = self._whole.allows(all_of([op(">", level, ZERO), op("<=", level, ONE)]))
        return (
            self._least(Const(math.floor(least)), NEVER_AGAIN, is_reached) if is_legal and least > -math.inf else None
        )

    def _least(self, low: Term, high: Term, condition: Term, index: DummyVariable = TIME) -> Term | None:
        """The first `TIME` that meets a condition, if it comes soon and is the same in every distribution."""
        is_bounded = index is not TIME and bool(self.model.topics.about([index.name]))
        with suppress(Underdetermined, UndefinedValue):
            first = self._evaluator.value(low, {})
            last = math.inf if high == NEVER_AGAIN else as_number(self._evaluator.value(high, {}))
            for number in range(first, first + _LONGEST_SEARCH) if isinstance(first, int) else ():
                if number > last:
                    return NEVER_AGAIN
                if is_bounded and not self._whole.allows(op("=", Param(index.name), Const(number))):
                    continue
                test = self.reduced(with_dummies(condition, {TIME: Const(number)}))
                if self.model.takes_calculus(test) or free_dummies(test):
                    break
                if self._whole.allows(test):
                    return None if self._whole.allows(op("not", test)) else Const(number)
                if not self._whole.allows(op("not", test)):  # it has no value
                    break
        return None

    def _central_moment(self, term: Moment) -> Term:
        """It has no value where a mean is infinite."""
        if term.kind == "SD":
            return self.reduced(by_definition(term))
        means = [self.reduced(Moment("E", (each,), term.given)) for each in term.operands]
        if any(NEVER_AGAIN in linear_form(each) for each in means):
            raise UndefinedValue("a mean in it is infinite")
        return replaced(self.reduced(by_definition(term)), {NEVER_AGAIN: NO_VALUE})


def _leaves_large_values(claim: Term, n: Param) -> bool:
    """Whether it says only that n is whole, or above some number."""
    match claim:
        case Op(">=" | ">", (above, Const())) | Op("<=" | "<", (Const(), above)):
            return above == n
    return claim == op("=", op("floor", n), n)


def _may_be_continuous(model: FactBase, term: Term) -> bool:
    variables = filter(None, map(model.variables.get, model.subjects(term)))
    return any(isinstance(each.support, Reals) for each in variables)


def _without_lets(term: Term) -> Term:
    return _without_lets(term.term) if isinstance(term, Let) else with_children(term, _without_lets)
