"""A smaller network with the same answer, made from what the question does not tell apart."""

from collections.abc import Collection, Sequence

from symprob.inference.lumping import lumped
from symprob.inference.mechanisms import Computed, Mechanism
from symprob.inference.pooling import pooled
from symprob.inference.sweep import Evidence
from symprob.inference.urns import Urn
from symprob.tables.factor import Key

FEWEST_ROWS = 2000  # with fewer in all its gates, a question is answered sooner than it is made smaller


def simplified(
    mechanisms: Sequence[Mechanism], targets: Collection[Key], evidence: Evidence
) -> tuple[Sequence[Mechanism], Evidence]:
    """Mechanisms go in and come out parents first. Only the targets are sure to keep their keys and positions."""
    if not _is_worth_it(mechanisms):
        return mechanisms, evidence
    mechanisms, evidence = pooled(mechanisms, targets, evidence)
    goals = [*targets, *evidence]
    mechanisms = _parents_first(mechanisms, goals)
    if _is_worth_it(mechanisms):
        mechanisms, evidence = lumped(mechanisms, targets, evidence)
    links = [link for each in mechanisms for link in (each.links() if isinstance(each, Urn) else [each])]
    return _parents_first(links, goals), evidence


def _is_worth_it(mechanisms: Sequence[Mechanism]) -> bool:
    kinds = set(map(type, mechanisms))
    if Urn in kinds or Computed not in kinds:
        return Urn in kinds
    return sum(each.rows for each in mechanisms if isinstance(each, Computed)) >= FEWEST_ROWS


def _parents_first(mechanisms: Sequence[Mechanism], goals: Sequence[Key]) -> list[Mechanism]:
    """What the goals need, depth first, so that each draw comes just before the partial result that reads it."""
    makers = {key: each for each in mechanisms for key in each.outputs}
    order: list[Mechanism] = []
    seen: set[Mechanism] = set()
    pending = [(makers[goal], False) for goal in reversed(goals)]
    while pending:
        mechanism, is_ready = pending.pop()
        if is_ready:
            order.append(mechanism)
        elif mechanism not in seen:
            seen.add(mechanism)
            pending.append((mechanism, True))
            pending.extend((makers[key], False) for key in reversed(mechanism.inputs))
    return order
