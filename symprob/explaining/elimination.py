"""A network's answer by variable elimination: the factorization, what drops out, and each new table."""

from collections.abc import Iterator, Sequence
from itertools import product as combinations_of

from symprob import limits, results
from symprob.exact.numbers import ratio
from symprob.explaining.givens import Assignment
from symprob.inference.knowledge import Knowledge
from symprob.model.terms import Ref
from symprob.model.variables import label
from symprob.model.wording import text_of
from symprob.tables.factor import Factor, Key, product
from symprob.tables.planner import plan

_MOST_NAMES = 12


def _named(names: Sequence[object]) -> str:
    shown = [text_of(Ref(str(name))) for name in names[:_MOST_NAMES]]
    return ", ".join(shown) + f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)


def factorization(knowledge: Knowledge, names: Sequence[str]) -> list[results.WorkPart]:
    nodes = [node for node in knowledge.network.ancestors(names) if isinstance(node, str) and node in knowledge.tables]
    tables = list(dict.fromkeys(knowledge.tables[node] for node in nodes))
    if len(tables) < 3 or any(table.from_urn for table in tables) or not any(table.parents for table in tables):
        return []
    factors = [f"P({_named(t.targets)}{' | ' * bool(t.parents)}{_named(t.parents)})" for t in tables[:_MOST_NAMES]]
    more = f" and {len(tables) - _MOST_NAMES:,} more factors" * (len(tables) > _MOST_NAMES)
    parts: list[results.WorkPart] = [
        results.Prose(f"The graph factors the joint distribution as {' '.join(factors)}{more}.")
    ]
    if idle := [node for node in knowledge.tables if node not in set(nodes)]:
        why = "Neither asked about, observed nor above a node that is, so their tables sum to 1 and drop out"
        parts.append(results.Prose(f"{why}: {_named(idle)}."))
    return parts


def eliminations(knowledge: Knowledge, asked: Sequence[str], evidence: Assignment) -> list[results.WorkPart]:
    """Past the limit on lines, only the order and the largest table."""
    model = knowledge.model
    seen: dict[Key, list[int]] = {name: [model.values(name).index(value)] for name, value in evidence.items()}
    factors = [(each.condition(seen), name) for each, name in knowledge.network.factors([*asked, *evidence])]
    sizes = {key: size for factor, _ in factors for key, size in zip(factor.variables, factor.cells.shape, strict=True)}
    if not all(isinstance(key, str) for key in sizes):
        return []
    chosen = plan((factor.variables for factor, _ in factors), sizes, [sizes.keys() - set(asked)])
    if not chosen.order:
        return []
    if chosen.work // 2 + len(chosen.order) > limits.current().max_work:
        summary = f"{len(chosen.order):,} variables are summed out, in the order {_named(chosen.order)}"
        detail = f"{limits.flag('max_work')} {chosen.work} shows them all"
        return [results.Prose(f"{summary}. The largest table has {chosen.largest:,} cells; {detail}.")]
    return list(_steps(knowledge, factors, chosen.order))


def _steps(
    knowledge: Knowledge, factors: list[tuple[Factor, str]], order: Sequence[object]
) -> Iterator[results.WorkPart]:
    for turn, variable in enumerate(order, 1):
        used = [(factor, name) for factor, name in factors if variable in factor.variables]
        made = product([factor for factor, _ in used]).sum_out(variable)
        name = f"f{turn}({_named(made.variables)})" if made.variables else f"f{turn}"
        factors = [each for each in factors if variable not in each[0].variables] + [(made, name)]
        domains = [knowledge.model.values(str(key)) for key in made.variables]
        rows = tuple(
            results.Row(
                tuple(label(values[at]) for values, at in zip(domains, cell, strict=True)),
                ratio(made.cells[cell], made.denominator),
            )
            for cell in combinations_of(*map(range, made.cells.shape))
        )
        yield results.Prose(f"Sum out {_named([variable])}: {name} = Σ {' '.join(each for _, each in used)}")
        yield results.Listing((results.Example(f"f{turn}", tuple(map(str, made.variables)), rows),))
