"""The entropy of terms with finitely many values, whose chances may be formulas."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from math import prod

from sympy import Add, Expr, log

from symprob import limits
from symprob.inference.density.joint_law import JointLaw
from symprob.inference.density.term_values import TermValues
from symprob.inference.entropy import UNDEFINED_TERM, bits
from symprob.inference.evaluate import ImpossibleCondition
from symprob.maths.calculus.forms import NoRule
from symprob.maths.calculus.short_forms import short_form
from symprob.maths.calculus.signs import NIL
from symprob.maths.numbers import UndefinedValue, parameters
from symprob.model.functions import UNDEFINED
from symprob.model.infinity import few_values
from symprob.model.terms import TRUE, Prob, Term, Terms, op, taking
from symprob.model.unparse import text_of


def entropy_on(law: JointLaw, terms: Terms, given: Term, at: TermValues) -> Expr:
    """One formula on the region of `at`, which is split wherever a chance may be 0."""
    region = at.region
    weights = [short_form(region.reduced(each), region) for each in _weights(law, terms, given, at)]
    counts = Counter(each for each in weights if not region.has(each, NIL))
    if not counts:
        raise ImpossibleCondition("its condition has probability 0")
    total = short_form(Add(*(weight * count for weight, count in counts.items())), region)
    chances = [(short_form(weight / total, region), count) for weight, count in counts.items()]
    unknown = Add(*(chance * count * log(chance) for chance, count in chances if not chance.is_Rational))
    return bits([each for each in chances if each[0].is_Rational]) - unknown / log(2)


def _weights(law: JointLaw, terms: Terms, given: Term, at: TermValues) -> Iterator[Expr]:
    """Numbers in proportion to the chance of each combination of values, given the event."""
    if all(map(law.is_tabled, (*terms, given))):
        for values, weight in law.table(terms if given == TRUE else (*terms, given)).items():
            if UNDEFINED in values and not at.region.has(weight, NIL):
                raise UndefinedValue(UNDEFINED_TERM)
            yield from [weight] if given == TRUE or values[-1] else []
        return
    domains = []
    for term in terms:
        listed = few_values(term, at.model.variables, at.model.values)
        if listed is None or any(
            each is UNDEFINED or (not isinstance(each, str) and parameters(each)) for each in listed
        ):
            raise NoRule(f"an entropy needs finitely many known values, and `{text_of(term)}` does not have them")
        domains.append(listed)
        at.number(Prob(op("=", term, term), given))  # which is undefined if the term may be
    limits.require("max_rows", prod(map(len, domains)), "this list of values")
    yield from (at.number(Prob(taking(terms, values), given)) for values in product(*domains))
