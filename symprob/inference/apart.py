"""Independence of many terms at once, from which tables they rest on, with no joint distribution."""

from symprob.inference.groups import Groups
from symprob.inference.network import Network
from symprob.model.claims import Independence
from symprob.model.terms import Op, Term, conjuncts, is_observation
from symprob.tables.factor import Key


def are_apart(network: Network, claim: Independence) -> bool:
    """Whether, without the given nodes, no chain of tables among the ancestors joins two groups."""
    circuit = network.model.circuit
    given = dict.fromkeys(map(circuit.key, (*claim.given, *map(_observed, conjuncts(claim.condition)))))
    members = [(circuit.key(term), at) for at, group in enumerate(claim.groups) for term in group]
    joined = Groups[object]()
    for key in network.ancestors([*given, *(key for key, _ in members)]):
        if isinstance(key, str) and (table := network.tables.get(key)):
            together = [table] if len(table.targets) > 1 else []  # it ties its targets, given or not
            joined.join([*together, *(each for each in (key, *table.parents) if each not in given)])
        elif gate := circuit.gate(key):
            joined.join(each for each in (key, *gate.inputs) if each not in given)
    owners: dict[Key, int] = {}
    return all(owners.setdefault(joined.first(key), at) == at for key, at in members if key not in given)


def _observed(event: Term) -> Term:
    """`X = 1` and `not X` give X itself."""
    return event.operands[0] if isinstance(event, Op) and (event.operator == "not" or is_observation(event)) else event
