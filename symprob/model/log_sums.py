"""Sums of logs, as the products that they are the logs of."""

from collections.abc import Callable
from fractions import Fraction

from symprob.model.terms import ONE, ZERO, Aggregate, Const, Let, Op, Prob, Term, children, op, walk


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
