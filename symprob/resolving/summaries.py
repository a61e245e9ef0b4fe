"""A draw that sees many parents only through a sum, count or extreme gets that as its parent, as if by a `let`.

`B[t] ~ bernoulli((1 + count(B[1..t-1]))/(t + 1))` then has t rows, and not one for each of 2^(t-1) histories.
"""

import math

from symprob.model.draws import Listed, NamedDistribution, law_terms, with_terms
from symprob.model.operations import ASSOCIATIVE
from symprob.model.stated import FactBase
from symprob.model.terms import (
    Op,
    RandomVar,
    Term,
    all_of,
    conjuncts,
    is_random,
    mentioned,
    parameters_in,
    with_children,
)
from symprob.model.variables import Kind, Origin, Variable
from symprob.model.wording import text_of
from symprob.source import Span

MOST_ROWS = 512
# Two conditions are known not to overlap only if they are about the same parents, so these are left alone for longer.
MOST_ROWS_IN_A_CONDITION = 2**14
_FEWEST_PARENTS = 3


def summarised(
    model: FactBase, condition: Term, law: NamedDistribution | Listed, parents: tuple[str, ...], span: Span
) -> tuple[Term, NamedDistribution | Listed, tuple[str, ...]]:
    if len(parents) < _FEWEST_PARENTS:
        return condition, law, parents
    summaries = _Summaries(model, span)
    condition = all_of(summaries.within(part, MOST_ROWS_IN_A_CONDITION) for part in conjuncts(condition))
    law = with_terms(law, lambda term: summaries.within(term, MOST_ROWS))
    listed = (name for name in parents if name not in summaries.covered)
    return condition, law, tuple(dict.fromkeys([*listed, *mentioned(condition, *law_terms(law))]))


class _Summaries:
    def __init__(self, model: FactBase, span: Span) -> None:
        self._model, self._span = model, span
        self.covered: set[str] = set()

    def within(self, term: Term, most: int) -> Term:
        if not (isinstance(term, Op) and term.operator in ASSOCIATIVE and self._is_long(term, most)):
            return with_children(term, lambda part: self.within(part, most))
        self.covered.update(mentioned(term))
        name = text_of(term)
        if name not in self._model.variables:
            kind = Kind.EVENT if term.operator in ("and", "or") else Kind.NUMBER
            self._model.put_variable(Variable(name, kind, (), Origin.LET, self._span, term))
        return RandomVar(name) if self._model.variables[name].definition == term else term

    def _is_long(self, term: Op, most: int) -> bool:
        if sum(map(is_random, term.operands)) < _FEWEST_PARENTS or parameters_in(term):
            return False
        return math.prod(len(self._model.values(name)) for name in mentioned(term)) > most
