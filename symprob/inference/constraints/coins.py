"""Distributions made of two fair coins, which give the counterexamples to independence that books do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, product

from symprob.inference.constraints.subproblems import subproblems_of
from symprob.inference.constraints.witness import NetworkWitness
from symprob.inference.engine import Witness
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.judge import is_satisfied
from symprob.inference.tables import CPT
from symprob.model.claims import Claim, Goal, Independence
from symprob.model.terms import TRUE, RandomVar

_MOST_VARIABLES = 5
# Which of its first two values a variable has at each toss: by one coin, the other, whether they agree, or neither.
_COLUMNS = ((0, 0, 1, 1), (0, 1, 0, 1), (0, 1, 1, 0), (0, 0, 0, 0))


def from_two_coins(compiled: CompiledModel, goals: Sequence[Goal]) -> Iterator[Witness]:
    """Those that the facts allow. There are none if a draw or a parameter bears on the goals."""
    model, names = compiled.model, subproblems_of(compiled).touched_by(goals).names
    if not 0 < len(names) <= _MOST_VARIABLES or any(it not in model.variables or it in model.draws for it in names):
        return
    parents = {name: model.parents[name] for name in names if name in model.parents}
    if any(len(model.values(it)) < 2 for it in names) or not set(names).issuperset(chain(*parents.values())):
        return
    claims = [fact.content for fact in compiled.facts if isinstance(fact.content, Claim)]
    nodes = sorted(parents, key=lambda name: len(compiled.network.ancestors([name])))
    for at, name in enumerate(nodes):  # the graph factorizes just when each node needs only its parents
        if others := tuple(RandomVar(each) for each in nodes[:at] if each not in parents[name]):
            claims.append(Independence(((RandomVar(name),), others), tuple(map(RandomVar, parents[name])), TRUE))
    for rest in product(_COLUMNS, repeat=len(names) - 1):
        tosses = zip(_COLUMNS[0], *rest, strict=True)
        counts = Counter(tuple(model.values(name)[at] for name, at in zip(names, it, strict=True)) for it in tosses)
        table = CPT(tuple(names), ())
        table.rows[()] = {cell: Fraction(count, counts.total()) for cell, count in counts.items()}
        witness = NetworkWitness(compiled, [], tables=dict.fromkeys(names, table), open_variables=names)
        if all(is_satisfied(witness.evaluator(), claim) for claim in claims):
            yield witness
