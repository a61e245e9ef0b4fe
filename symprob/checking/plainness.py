"""A counterexample with smaller fractions than the one that happened to be found."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations_with_replacement, islice, product

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.checking.counterexamples import names_in
from symprob.checking.deciding import Decision
from symprob.checking.steps import Step
from symprob.exact.arithmetic import UndefinedValue
from symprob.inference.knowledge import CompiledModel
from symprob.inference.node_tables import CPT
from symprob.inference.quantities import Evaluator
from symprob.solving.consistency import is_satisfied
from symprob.solving.distribution import Witness
from symprob.solving.pieces import Subproblem
from symprob.solving.problem import pieces_of
from symprob.solving.sampling import samples

_MOST_CELLS_TO_SHRINK = 32
_MOST_JOINTS = 30
_COARSE = (2,) * 6
_IRRATIONAL = 10**9  # counts as a denominator that large


def plainest(knowledge: CompiledModel, step: Step, ruling: Decision) -> Decision:
    if ruling.verdict != "wrong" or ruling.distribution is None:
        return ruling
    model = ruling.distribution.model
    knowledge = knowledge if model is knowledge.model else CompiledModel(model, knowledge.facts)
    piece = pieces_of(knowledge).touched_by(step.sides)
    names = [name for name in names_in(piece) if name in model.variables]
    if model.cell_count(names) > _MOST_CELLS_TO_SHRINK:
        return ruling
    with suppress(Undecided), budget.allow(Share.PLAINER_EXAMPLE):
        found = list(islice(_failures(step, ruling, _nearly_even(knowledge, piece)), 1))
        found = found or list(_failures(step, ruling, samples(knowledge, step.sides, _COARSE)))
        return min([*found, ruling], key=lambda each: _denominator(each.distribution, names))
    return ruling


def _failures(step: Step, ruling: Decision, distributions: Iterator[Witness]) -> Iterator[Decision]:
    for distribution in distributions:
        with suppress(UndefinedValue):
            if not (reading := step.read(Evaluator(distribution))).holds:
                yield replace(ruling, failure=reading, distribution=distribution)


def _nearly_even(knowledge: CompiledModel, piece: Subproblem) -> Iterator[Witness]:
    """Equally likely outcomes, one in each cell and up to three more: the smallest fractions that have no zero."""
    names = tuple(piece.outside)
    if knowledge.tables or not names or len(names) < len(piece.unknowns):
        return
    claims = [each.claim for each in (*piece.constraints, *knowledge.facts_about(names))]
    cells = list(product(*map(knowledge.model.values, names)))
    extras = (extra for count in range(4) for extra in combinations_with_replacement(cells, count))
    for extra in islice(extras, _MOST_JOINTS):
        table, counts = CPT(names, ()), Counter([*cells, *extra])
        table.rows[()] = {cell: Fraction(count, counts.total()) for cell, count in counts.items()}
        distribution = Witness(knowledge, [], tables=dict.fromkeys(names, table))
        if all(is_satisfied(Evaluator(distribution), claim) for claim in claims):
            yield distribution


def _denominator(distribution: Witness | None, names: Sequence[str]) -> int:
    numbers = [*distribution.joint(names).values(), *distribution.chosen.values()] if distribution else []
    return math.lcm(*(each.denominator if isinstance(each, Fraction) else _IRRATIONAL for each in numbers))
