"""A counterexample made fit to show: with small fractions, and with numbers for the whole model."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations_with_replacement, islice, product

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.inference.constraints.problem import Problem
from symprob.inference.constraints.subproblems import Subproblem, subproblems_of
from symprob.inference.constraints.witness import NetworkWitness, samples
from symprob.inference.engine import Witness
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.judge import is_satisfied
from symprob.inference.tables import CPT
from symprob.model.claims import Goal
from symprob.model.facts import FactBase
from symprob.model.terms import Param

_MOST_FACTS = 300  # of a model that is completed whole
_MOST_CELLS = 32
_MOST_JOINTS = 30
_COARSE = (2,) * 6
_IRRATIONAL = 10**9  # counts as a denominator that large


def simplest(
    compiled: CompiledModel, witness: Witness, goals: Sequence[Goal], serves: Callable[[Witness], bool]
) -> Witness:
    """Of the witness and some plain distributions that serve as well, the one with the least common denominator."""
    subproblem = subproblems_of(compiled).touched_by(goals)
    names = [name for name in subproblem.names if name in compiled.model.variables]
    if compiled.model.cell_count(names) <= _MOST_CELLS:
        with suppress(Undecided), budget.allow(Share.PLAINER_EXAMPLE):
            found = list(islice(filter(serves, _nearly_even(compiled, subproblem)), 1))
            found = found or list(filter(serves, samples(compiled, goals, _COARSE)))
            return min([*found, witness], key=lambda each: _denominator(each, names))
    return witness


def _nearly_even(compiled: CompiledModel, subproblem: Subproblem) -> Iterator[Witness]:
    """Equally likely outcomes, one in each cell and up to three more: the smallest fractions that have no zero."""
    names = tuple(subproblem.outside)
    if compiled.tables or not names or len(names) < len(subproblem.unknowns):
        return
    claims = [each.claim for each in (*subproblem.constraints, *compiled.facts_about(names))]
    cells = list(product(*map(compiled.model.values, names)))
    extras = (extra for count in range(4) for extra in combinations_with_replacement(cells, count))
    for extra in islice(extras, _MOST_JOINTS):
        table, counts = CPT(names, ()), Counter([*cells, *extra])
        table.rows[()] = {cell: Fraction(count, counts.total()) for cell, count in counts.items()}
        witness = NetworkWitness(compiled, [], tables=dict.fromkeys(names, table))
        if all(is_satisfied(witness.evaluator(), claim) for claim in claims):
            yield witness


def _denominator(witness: Witness, names: Sequence[str]) -> int:
    """The least common denominator of the joint table of `names` and of the chosen parameters."""
    numbers = [*witness.joint(names).values(), *witness.chosen.values()]
    return math.lcm(*(each.denominator if isinstance(each, Fraction) else _IRRATIONAL for each in numbers))


def completed(own: CompiledModel, witness: Witness | None, goals: Sequence[Goal], model: FactBase) -> Witness:
    """The witness, or else the tables of `own`, with numbers for all else that the whole `model`'s facts mention."""
    mine = set(subproblems_of(own).touched_by(goals).names if witness else ())
    found = witness or NetworkWitness(own, [])
    assert isinstance(found, NetworkWitness)
    whole = CompiledModel(model, model.facts if len(model.facts) <= _MOST_FACTS else own.facts)
    solved = []
    for other in subproblems_of(whole).all():
        if mine.isdisjoint(other.names) and (other.constraints or whole.facts_about(other.outside)):
            problem = Problem(whole, (), other)
            if (point := problem.example(plain=True)) is None:
                raise Undecided("the other facts need other numbers of values")
            solved.append((problem, point))
    tables = {name: found.filled(found.tables[name]) for name in mine if name in found.tables}
    unset = {name: Fraction(1, 2) for name, each in model.names.quantities.items() if isinstance(each, Param)}
    chosen = {name: value for name, value in unset.items() if name not in whole.known}
    return NetworkWitness(whole, solved, tables=tables, chosen=chosen | found.chosen)
