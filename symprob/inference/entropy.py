"""The entropy of a joint table, in bits."""

from collections import Counter
from collections.abc import Collection

import sympy
from sympy import Add, Expr

from symprob import budget
from symprob.budget import Price
from symprob.inference.evaluate import Evaluator, ImpossibleCondition, Symbols
from symprob.inference.judge import FEW_TERMS
from symprob.maths.identities import over_primes
from symprob.maths.numbers import Scalar, UndefinedValue, from_sympy, sign, to_sympy
from symprob.maths.sympy_guard import with_sympy_lock
from symprob.model.claims import Independence
from symprob.model.functions import UNDEFINED
from symprob.model.terms import TRUE, Moment, Term, Terms

UNDEFINED_TERM = "one of its terms is undefined on some outcome that can occur"


def entropy_in(evaluator: Evaluator, term: Moment, symbols: Symbols) -> Scalar:
    """Many terms that nothing joins are taken one by one, since their joint table would be too large."""
    terms = tuple(evaluator.random(each, symbols) for each in term.operands)
    given, alone = evaluator.random(term.given, symbols), tuple(zip(terms, strict=True))
    are_apart = len(terms) > FEW_TERMS and given == TRUE and evaluator.are_apart(Independence(alone, (), TRUE))
    return from_sympy(Add(*(_of_a_table(evaluator, each, given) for each in (alone if are_apart else [terms]))))


def _of_a_table(evaluator: Evaluator, terms: Terms, given: Term) -> Expr:
    weights = {values: weight for values, weight in evaluator.joint(terms, given).weights.items() if sign(weight)}
    if not weights:
        raise ImpossibleCondition.of(given)
    if any(UNDEFINED in values for values in weights):
        raise UndefinedValue(UNDEFINED_TERM)
    counts = Counter(weights.values())
    total = Add(*(to_sympy(weight) * count for weight, count in counts.items()))
    return bits([(to_sympy(weight) / total, count) for weight, count in counts.items()])


@with_sympy_lock
def bits(chances: Collection[tuple[Expr, int]]) -> Expr:
    """-Σ p log₂ p, for chances above 0 that each come with how often they occur.

    The log of a fraction is written over its primes, so that entropies cancel as they are added.
    """
    budget.spend(Price.FACTORED_NODE * len(chances))
    logs = ((chance * count, Add.make_args(over_primes(sympy.log(chance)))) for chance, count in chances)
    return Add(*(-weight * part / sympy.log(2) for weight, parts in logs for part in parts))
