"""Rewrites that every part of the program shares: `let`s, moments, sums, products and logs, taken apart."""

from collections.abc import Callable, Container
from fractions import Fraction

from symprob.model.claims import Claim, Disjoint, Independence, terms_of
from symprob.model.facts import FactBase
from symprob.model.functions import FUNCTIONS
from symprob.model.support import Reals
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    Calculus,
    Const,
    Let,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    children,
    conjuncts,
    free_symbols,
    is_op,
    is_random,
    mentioned,
    minus,
    op,
    walk,
    with_children,
)

_MOST_SUMMANDS = 10_000  # lets that each use the one before twice would double it each time


def is_partial(term: Term) -> bool:
    """Whether its own operation has no value for some operands."""
    match term:
        case Op("^", (_, Const(int(exponent)))):
            return exponent < 0
    return isinstance(term, Op) and term.operator in FUNCTIONS and FUNCTIONS[term.operator].is_partial


def may_be_undefined(line: Term) -> bool:
    """Whether some operation or condition in it can fail to have a value."""
    return any(
        is_partial(part) or isinstance(part, Calculus) or (isinstance(part, Prob | Moment) and part.given != TRUE)
        for part in walk(line)
    )


def without_lets(model: FactBase, term: Term, keep: Container[str] = (), once: bool = False) -> Term:
    """The term with its definition in place of each random `let` that is not in `keep`.

    With `once`, the `let`s inside those definitions stay.
    """
    if not isinstance(term, RandomVar):
        return with_children(term, lambda part: without_lets(model, part, keep, once))
    if term.name in keep or (definition := model.variables[term.name].definition) is None:
        return term
    return definition if once else without_lets(model, definition, keep)


def by_definition(moment: Moment, mean_of: Callable[[Term, Term], Term] | None = None) -> Term:
    """A moment in terms of simpler ones: SD = √Var, Var X = E[X²] - E[X]², and Cov(X, Y) = E[XY] - E[X] E[Y].

    `mean_of` may say how to write the mean of a term given an event.
    """

    def mean(term: Term) -> Term:
        return mean_of(term, moment.given) if mean_of else Moment("E", (term,), moment.given)

    match moment:
        case Moment("SD", operands, given):
            return op("sqrt", Moment("Var", operands, given))
        case Moment("Var", (only,)):
            return minus(mean(op("^", only, Const(2))), op("^", mean(only), Const(2)))
        case Moment("Cov", (first, second)):
            return minus(mean(op("*", first, second)), op("*", mean(first), mean(second)))
    return moment


def by_densities(model: FactBase, choice: Aggregate) -> Aggregate:
    """The `argmax` of a `map` or an `mle`, scored by a density where a value in it may be continuous."""
    chance = choice.body
    assert isinstance(chance, Prob)
    parts = conjuncts(chance.event)
    names = model.bases(mentioned(*(each for each in parts if is_op(each, "="))))
    if not any(isinstance(model.variables[name].support, Reals) for name in names):
        return choice
    is_a_mode = not set(choice.symbols).isdisjoint(free_symbols(chance.event))
    kind = "density" if is_a_mode and all(is_op(each, "=") for each in parts) else "likelihood"
    return Aggregate("argmax", choice.symbols, Moment(kind, parts, chance.given))


def scopes(model: FactBase, goal: Claim | Term) -> list[tuple[str, ...]]:
    """The sets of variables whose joint distributions a quantity or a claim needs."""
    if isinstance(goal, Independence | Disjoint):
        return [mentioned(*terms_of(goal))]
    found = []
    for atom in walk(*terms_of(goal)):
        if isinstance(atom, Moment) and atom.kind == "E":
            found += [mentioned(part, atom.given) for part in summands(model, atom.operands[0])]
        elif isinstance(atom, Prob | Moment):
            found.append(mentioned(atom))
    return found


def summands(model: FactBase, term: Term) -> list[Term]:
    """Terms that add up to this one. Expectation is linear, so it needs no joint distribution of them."""
    found: list[Term] = []
    pending = [term]
    while pending and len(found) + len(pending) < _MOST_SUMMANDS:
        match part := pending.pop():
            case Op("+" | "count", parts):
                pending += reversed(parts)
            case RandomVar(name) if _is_a_sum(model, definition := model.variables[name].definition) and definition:
                pending.append(definition)
            case Op("neg", (inner,)) if _is_a_sum(model, inner):
                found += [op("neg", each) for each in summands(model, inner)]
            case Op("/", (inner, divisor)) if _is_a_sum(model, inner) and not is_random(divisor):
                found += [op("/", each, divisor) for each in summands(model, inner)]
            case Op("*", (factor, inner)) if _is_a_sum(model, inner) and not is_random(factor):
                found += [op("*", factor, each) for each in summands(model, inner)]
            case _:
                found.append(part)
    return found + pending


def _is_a_sum(model: FactBase, term: Term | None) -> bool:
    if isinstance(term, RandomVar):
        term = model.variables[term.name].definition
    return is_op(term, "+", "count")


def factors_and_divisors(term: Term) -> list[tuple[Term, bool]]:
    """Each factor of a product, and whether it is a divisor."""
    match term:
        case Op("*", parts):
            return [factor for part in parts for factor in factors_and_divisors(part)]
        case Op("/", (top, bottom)):
            return [*factors_and_divisors(top), (bottom, True)]
    return [(term, False)]


def product_of_logs(term: Term) -> Term | None:
    """If the term is a sum of natural logs: the product that it is the log of, wherever it is defined."""
    return _product(term, None, lambda argument: argument)


def without_logs(score: Term) -> Term | None:
    """If the score is a sum of logs to one base: a product with the same maximisers, in which a loser has 0."""
    bases = dict.fromkeys(part for part in walk(score) if _is_a_base(part))
    return next(filter(None, (_product(score, base, _at_least_zero) for base in (None, *bases))), None)


def _product(term: Term, base: Term | None, factor: Callable[[Term], Term]) -> Term | None:
    """The product whose log the term is, with `factor` applied to each argument; None if it is no sum of logs.

    Each log must be divided by `base`, if there is one.
    """
    match term:
        case Op("log", (argument,)) if base is None:
            return factor(argument)
        case Op("/", (inner, divisor)) if divisor == base:
            return _product(inner, None, factor)
        case Op("+", parts):
            factors = [_product(part, base, factor) for part in parts]
            return None if None in factors else Op("*", tuple(filter(None, factors)))
        case Op("neg", (inner,)) if product := _product(inner, base, factor):
            return op("/", ONE, product)
        case Op("*", (Const(int(times)), inner)) if times and (product := _product(inner, base, factor)):
            return op("^", product, Const(times))
        case Aggregate("sum", symbols, body) if product := _product(body, base, factor):
            return Aggregate("prod", symbols, product)
    return None


def _is_a_base(term: Term) -> bool:
    match term:
        case Op("log", (Const(int() | Fraction() as base),)):
            return base > 1
    return False


def _at_least_zero(argument: Term) -> Term:
    """The argument, or 0 where it is negative: two negative ones have no logs, but have a positive product."""
    return argument if _is_never_negative(argument) else op("max", argument, ZERO)


def _is_never_negative(term: Term) -> bool:
    match term:
        case Prob() | Op("+", (Const(1), Op("neg", (Prob(),)))):
            return True
        case Const(int() | Fraction() as number):
            return number >= 0
        case Op("+" | "*" | "/" | "^" | "sqrt") | Aggregate() | Let():
            return all(map(_is_never_negative, children(term)))
    return False
