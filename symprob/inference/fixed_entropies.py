"""Entropies whose distribution the facts fix without giving tables, as a list of joint probabilities does."""

from collections import Counter
from fractions import Fraction

from symprob.budget import Share
from symprob.inference.cell_by_cell import combinations_of
from symprob.inference.engine import Engine
from symprob.inference.entropy import bits
from symprob.maths.numbers import from_sympy, is_rational, to_sympy
from symprob.model.distributions import Values
from symprob.model.terms import Const, Moment, Prob, Term, free_symbols, replaced, taking, walk


def with_fixed_entropies(engine: Engine, term: Term) -> Term:
    """The term with a number for each such entropy."""
    numbers: dict[Term, Term] = {}
    for part in dict.fromkeys(walk(term)):
        if isinstance(part, Moment) and part.kind == "entropy" and (chances := fixed_chances(engine, part)):
            counts = Counter(map(to_sympy, chances.values()))
            numbers[part] = Const(from_sympy(bits(counts.items())))
    return replaced(term, numbers)


def fixed_chances(engine: Engine, entropy: Moment) -> dict[Values, int | Fraction]:
    """The chance of each combination of values that can occur. Empty unless the facts fix them all as fractions."""
    if not engine.has_tables or free_symbols(entropy) or engine.model.unlisted(entropy):
        return {}
    chances = {}
    for values in combinations_of(engine.model, entropy.operands):
        chance = engine.fixed_value(Prob(taking(entropy.operands, values), entropy.given), Share.OPERAND)
        if not is_rational(chance):
            return {}
        if chance:
            chances[values] = chance
    return chances if sum(chances.values()) == 1 else {}
