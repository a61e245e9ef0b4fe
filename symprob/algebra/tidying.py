"""Simplify a condition by the signs that its own parts give. The unknowns and the solutions stay the same."""

from collections.abc import Mapping
from typing import TypeAlias

from symprob import budget
from symprob.algebra.conditions import ALWAYS, NEVER, Condition, Sign, every, sign, some
from symprob.algebra.operations import leading, monic, quotient
from symprob.algebra.polynomial import Monomial, Polynomial
from symprob.algebra.problems import SIGNS, mapped, parts_of
from symprob.budget import Price

Signs: TypeAlias = frozenset[int]
Known: TypeAlias = Mapping[Polynomial, Signs]  # by monic polynomial
_ANY = frozenset({-1, 0, 1})
_MOST_TERMS_TO_DIVIDE = 200


def _with_signs(polynomial: Polynomial, allowed: Signs) -> Condition:
    for link, meant in SIGNS.items():
        if allowed == meant:
            return sign(polynomial, link)
        if allowed == {-each for each in meant}:
            return sign(-polynomial, link)
    return ALWAYS if allowed else NEVER


def _times(a: Signs, b: Signs) -> Signs:
    return frozenset(x * y for x in a for y in b)


def _of_number(number: float) -> Signs:
    return frozenset({1 if number > 0 else -1})


def _normal(part: Sign) -> tuple[Polynomial, Signs]:
    budget.spend(Price.SIGN + Price.TERM_SCAN * len(part.polynomial.terms))
    return monic(part.polynomial), _times(SIGNS[part.link], _of_number(leading(part.polynomial)))


def tidied(condition: Condition) -> Condition:
    known: dict[Polynomial, Signs] = {}
    for part in parts_of(condition):
        if isinstance(part, Sign):
            polynomial, allowed = _normal(part)
            known[polynomial] = known.get(polynomial, _ANY) & allowed
    if not all(known.values()):
        return NEVER
    single = {min(each.unknowns): known[each] for each in known if len(each.terms) == 1 and each.degree == 1}
    parts = [_simplest(polynomial, known, single) for polynomial in known]
    choices = (
        mapped(part, lambda each: _decided(each, known)) for part in parts_of(condition) if type(part) is not Sign
    )
    return every([*parts, *choices])


def _decided(part: Sign, known: Known) -> Condition:
    polynomial, allowed = _normal(part)
    possible = known.get(polynomial, _ANY)
    return ALWAYS if possible <= allowed else part if possible & allowed else NEVER


def _simplest(polynomial: Polynomial, known: Known, single: Mapping[int, Signs]) -> Condition:
    """Each rule leans only on parts of lower degree or on bare unknowns, so no two parts excuse each other."""
    allowed, degree = known[polynomial], polynomial.degree
    if degree == 1 and len(polynomial.terms) == 1:
        return _with_signs(polynomial, allowed)
    if (settled := _by_terms(polynomial, allowed, single)) is not None:
        return settled
    if degree > 1 and len(polynomial.terms) <= _MOST_TERMS_TO_DIVIDE:
        unknowns = polynomial.unknowns
        for divisor, possible in known.items():
            possible = possible if 0 in allowed else possible - {0}  # no factor of a product that is not 0 is 0
            is_usable = 0 not in possible and (len(possible) == 1 or allowed in (SIGNS["="], SIGNS["!="]))
            if not (is_usable and divisor.degree < degree and divisor.unknowns <= unknowns):
                continue
            if rest := quotient(polynomial, divisor):
                return every([_with_signs(divisor, possible), _with_signs(rest, _times(allowed, possible))])
    return _with_signs(polynomial, allowed)


def _term_signs(monomial: Monomial, coefficient: float, single: Mapping[int, Signs]) -> Signs:
    found = _of_number(coefficient)
    for unknown, power in monomial:
        found = _times(found, frozenset(each**power for each in single.get(unknown, _ANY)))
    return found


def _by_terms(polynomial: Polynomial, allowed: Signs, single: Mapping[int, Signs]) -> Condition | None:
    """Where no two terms have opposite signs, the sum is 0 only if each term is."""
    possible = {0}
    for monomial, coefficient in polynomial.terms.items():
        term = _term_signs(monomial, coefficient, single)
        possible |= term
        if {-1, 1} <= possible:
            return None
    if any(0 not in _term_signs(monomial, each, single) for monomial, each in polynomial.terms.items()):
        possible.remove(0)
    if possible <= allowed or not possible & allowed:
        return ALWAYS if possible & allowed else NEVER
    if possible & allowed != {0}:
        return None
    return every(some(Sign(Polynomial.unknown(u), "=") for u, _ in monomial) for monomial in polynomial.terms)
