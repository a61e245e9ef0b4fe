"""Plain distributions that satisfy the facts, found by filling in what is open and checking. They can only refute."""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise, takewhile

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.exact.arithmetic import UndefinedValue, order
from symprob.inference.knowledge import CompiledModel
from symprob.inference.network import Underdetermined
from symprob.inference.node_tables import CPT
from symprob.inference.quantities import Evaluator
from symprob.model.claims import Claim
from symprob.model.terms import Param, Term
from symprob.solving.consistency import is_satisfied
from symprob.solving.distribution import Shares, Witness, evenly
from symprob.solving.pieces import Subproblem
from symprob.solving.problem import pieces_of
from symprob.solving.space import Space

_FINENESS = (2, 2, 3, 3, 5)  # how many times its number of entries a row's denominator is
_MOST_REJECTIONS = 3
_MOST_CELLS = 20_000  # of a joint table to fill; the solver may still manage, as it leaves out impossible cells


def _in_parts(chance: random.Random, fineness: int) -> Shares:
    def shares(count: int) -> list[int]:
        if fineness == 2 and count == 2 and chance.random() < 1 / 3:  # even rows keep the joint's fractions small
            return evenly(count)
        cuts = sorted(chance.sample(range(1, fineness * count), count - 1))
        return [high - low for low, high in zip([0, *cuts], [*cuts, fineness * count], strict=True)]

    return shares


def samples(
    knowledge: CompiledModel,
    goals: Sequence[Claim | Term],
    fineness: Sequence[int] = _FINENESS,
    piece: Subproblem | None = None,
) -> Iterator[Witness]:
    """The uniform one first, then ever finer fractions. None has a zero that the facts do not force."""
    piece = piece or pieces_of(knowledge).touched_by(goals)
    space, chance, rejections = Space(knowledge, piece, goals), random.Random(len(fineness)), 0
    names = [each.name for each in piece.unknowns if isinstance(each, Param)]
    for shares in (evenly, *(_in_parts(chance, each) for each in fineness)):
        if shares is not evenly and any(
            knowledge.model.cell_count(a + b) > _MOST_CELLS for a, b in space.loose_groups()
        ):
            return
        tables = dict(space.tables)
        for variables, anchors in space.loose_groups() if shares is not evenly else ():
            tables |= dict.fromkeys(variables, CPT(tuple(variables), tuple(anchors)))
        halves = ((name, shares(2)) for name in names)
        distribution = Witness(knowledge, [], shares, tables, {name: Fraction(a, a + b) for name, (a, b) in halves})
        evaluator = Evaluator(distribution)
        if all(is_satisfied(evaluator, constraint.claim) for constraint in space.constraints):
            yield distribution
        elif (rejections := rejections + 1) == _MOST_REJECTIONS:
            return


def is_seen_to_vary(knowledge: CompiledModel, term: Term, with_parameters: bool) -> bool:
    """Two samples that differ spare the solver a search for the whole range.

    Unless `with_parameters`, samples that choose a parameter show nothing: the quantity may be a formula in it.
    """
    with suppress(UndefinedValue, Undecided, Underdetermined), budget.allow(Share.SAMPLES):
        usable = takewhile(lambda each: with_parameters or not each.chosen, samples(knowledge, [term]))
        return any(order(a, b) for a, b in pairwise(Evaluator(each).value(term, {}) for each in usable))
    return False
