"""What a question is about: one random term, or two variables, and its events as conditions on those."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import sympy
from sympy import Expr, S, Symbol

from symprob.maths.analytic import ANALYTIC
from symprob.maths.numbers import Scalar, to_sympy
from symprob.maths.sympy_guard import with_sympy_lock
from symprob.model.facts import FactBase
from symprob.model.terms import (
    APPROXIMATIONS,
    LINKS,
    LOGIC,
    TRUE,
    ZERO,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    conjuncts,
    free_symbols,
    is_op,
    is_random,
    mentioned,
    minus,
    op,
    replaced,
    walk,
    with_children,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind
from symprob.render.svg.sampling import Sampled, Undrawable

_RELATIONS = dict(zip(LINKS, (sympy.Eq, sympy.Ne, sympy.Lt, sympy.Le, sympy.Gt, sympy.Ge), strict=True))
_FUNCTIONS: dict[str, Callable[..., Expr]] = {
    "+": sympy.Add,
    "*": sympy.Mul,
    "neg": lambda a: -a,
    "/": lambda a, b: a / b,
    "^": lambda a, b: sympy.Pow(a, b),
    "sqrt": sympy.sqrt,
    "abs": lambda a: sympy.Abs(a, evaluate=False),
    "min": lambda *all: sympy.Min(*all, evaluate=False),
    "max": lambda *all: sympy.Max(*all, evaluate=False),
    "log": sympy.log,
    "floor": sympy.floor,
    "ceil": lambda a: -sympy.floor(-a),
    "mod": lambda a, b: a - b * sympy.floor(a / b),
    **{name: each[0] for name, each in ANALYTIC.items()},
}


def event_text(event: Term) -> str:
    return text_of(Prob(event, TRUE))[2:-1]


def given_text(given: Term) -> str:
    return "" if given == TRUE else f" given {event_text(given)}"


def with_events_defined(model: FactBase, event: Term) -> Term:
    """The event with the definitions of the `let`s in it that are events, and a constant side to each comparison."""
    if isinstance(event, RandomVar) and (definition := model.variables[event.name].definition):
        return with_events_defined(model, definition) if model.kind(event) is Kind.EVENT else event
    if is_op(event, *LINKS) and all(is_random(each) and model.kind(each) is Kind.NUMBER for each in event.operands):
        return event if len(mentioned(event)) == 1 else op(event.operator, minus(*event.operands), ZERO)
    return (
        with_children(event, lambda part: with_events_defined(model, part))
        if is_op(event, "and", "or", "not")
        else event
    )


def is_about(event: Term, *subjects: Term) -> bool:
    """Whether the values of these terms settle the event."""
    return not is_random(replaced(event, dict.fromkeys(subjects, ZERO), stop=(Prob, Moment)))


def _subject_of(model: FactBase, event: Term) -> Term | None:
    """The one number that an event is about: its only variable, or else the side that all its comparisons share."""
    parts = [each for each in walk(event, stop=(Prob, Moment)) if is_random(each) and not is_op(each, *LOGIC, "abs")]
    candidates = [*(each for each in parts if isinstance(each, RandomVar)), *parts[:1]]
    return next((each for each in candidates[:1] + candidates[-1:] if _settles(model, each, event)), None)


def _settles(model: FactBase, term: Term, event: Term) -> bool:
    return model.kind(term) is Kind.NUMBER and is_about(event, term)


@dataclass(frozen=True)
class Topic:
    """What a picture shows: the distribution of `term` given `given`, and on it an event within a condition."""

    term: Term
    given: Term = TRUE
    event: Term | None = None
    condition: Term = TRUE
    event_words: str = ""
    is_the_answer: bool = False  # the question asks for this very density or mass function


def topic_of(model: FactBase, query: Prob | Moment) -> Topic | None:
    """None unless it is about one random number: one that takes calculus, or any in a quantile or an `approx`."""
    kind, operands = ("P", (query.event,)) if isinstance(query, Prob) else (query.kind, query.operands)
    if kind == "Cov" or (kind == "density" and len(operands) > 1) or free_symbols(query.given):
        return None
    if is_op(operand := operands[0], "=") and (kind == "density" or isinstance(operand.operands[1], ValueSymbol)):
        term, value = operand.operands
        is_the_answer = isinstance(value, ValueSymbol)
        return (
            Topic(term, query.given, is_the_answer=is_the_answer) if is_the_answer or not free_symbols(value) else None
        )
    event = with_events_defined(model, operand) if kind in ("P", *APPROXIMATIONS) else None
    subject = _subject_of(model, event) if event else operand
    if subject is None or free_symbols(query) or model.kind(subject) is not Kind.NUMBER or not is_random(subject):
        return None
    if not model.rests_on_infinite(*mentioned(subject)) and kind not in ("quantile", *APPROXIMATIONS):
        return None
    own, rest = divided(query.given, lambda part: is_about(with_events_defined(model, part), subject))
    if kind == "quantile" or (kind in APPROXIMATIONS and rest != TRUE):
        own, rest = TRUE, query.given
    return Topic(subject, rest, event, own, event_text(operand) if event else "")


class Conditions(NamedTuple):
    """A condition in two parts: what it says of the subjects themselves, and the rest."""

    own: Term
    rest: Term


def divided(given: Term, is_own: Callable[[Term], bool]) -> Conditions:
    parts = conjuncts(given)
    return Conditions(all_of(filter(is_own, parts)), all_of(each for each in parts if not is_own(each)))


@with_sympy_lock
def indicator(event: Term, symbols: Mapping[Term, Symbol], number: Callable[[Term], Scalar]) -> Sampled:
    """The event as a function of its subjects' values. `number` gives the value of each quantity in it."""

    def formula(term: Term) -> Expr:
        if term in symbols:
            return symbols[term]
        if not is_random(term):
            return to_sympy(number(term))
        if not isinstance(term, Op) or term.operator not in _FUNCTIONS:
            raise Undrawable("the event has a part that cannot be drawn")
        return _FUNCTIONS[term.operator](*map(formula, term.operands))

    def comparisons(term: Op) -> Iterator[Expr]:
        left, *others = map(formula, term.operands)
        return (_RELATIONS.get(term.operator, sympy.Eq)(left, each, evaluate=False) for each in others)

    def condition(term: Term) -> Expr:
        if not is_random(term):
            return S(term == TRUE or bool(number(term)))
        if is_op(term, *LINKS, "in"):
            return sympy.Or(*comparisons(term))
        if not is_op(term, "and", "or", "not"):
            raise Undrawable("the event has a part that cannot be drawn")
        return {"and": sympy.And, "or": sympy.Or, "not": sympy.Not}[term.operator](*map(condition, term.operands))

    return Sampled.indicator(condition(event), *symbols.values())
