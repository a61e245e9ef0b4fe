"""A plain question on a loaded network, straight from its tables."""

from fractions import Fraction

from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.finite.network import NetworkQuery
from symprob.inference.notes import independence_used
from symprob.maths.numbers import ratio


def posterior(knowledge: CompiledModel, positions: dict[str, int]) -> tuple[Fraction, list[str]] | None:
    """The chance of the first value given the others, with its notes. None where there is more to say than that."""
    if not (loaded := knowledge.network.loaded_ancestry(list(positions))):
        return None
    (mechanisms, tables), ((target, asked), *given) = loaded, positions.items()
    weights, _ = NetworkQuery(mechanisms, [target], {name: (at,) for name, at in given}).joint()
    if not weights:
        return None
    return ratio(weights.get((asked,), 0), sum(weights.values())), independence_used(knowledge, [tables])
