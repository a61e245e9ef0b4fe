"""A network's answer by variable elimination: the factorization, what drops out, and each new table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product as combinations_of

from symprob import limits, results
from symprob.exact.numbers import ratio
from symprob.explaining.context import Context
from symprob.explaining.readings import assignment
from symprob.explaining.reasons import named
from symprob.inference.knowledge import CompiledModel
from symprob.inference.node_tables import CPT
from symprob.model.terms import Prob, Term, conjuncts
from symprob.model.variables import label
from symprob.model.wording import text_of
from symprob.tables.factor import Factor, Key, product
from symprob.tables.planner import plan

_MOST_FACTORS = 12


def factorization(knowledge: CompiledModel, names: Sequence[str]) -> list[results.WorkPart]:
    """Nothing for a graph so small that the first line of the solution says as much."""
    if not names or not all(name in knowledge.tables for name in names):
        return []
    above = dict.fromkeys(map(str, knowledge.network.ancestors(names)))
    tables = list(dict.fromkeys(knowledge.tables[node] for node in above if node in knowledge.tables))
    if len(knowledge.tables) < 3 or any(each.from_urn for each in tables) or not any(each.parents for each in tables):
        return []
    parts: list[results.WorkPart] = []
    if idle := [node for node in knowledge.tables if node not in above]:
        why = "These sum to 1 and drop out, since neither they nor their descendants are in the question"
        parts.append(results.Prose(f"{why}: {named(idle)}."))
    factors = " ".join(map(_factor_name, tables[:_MOST_FACTORS]))
    if len(tables) > _MOST_FACTORS:
        factors += f" and {len(tables) - _MOST_FACTORS:,} more factors"
    return [*parts, results.Prose(f"By the graph, {'the rest' if idle else 'the joint distribution'} is {factors}.")]


def _factor_name(table: CPT) -> str:
    return f"P({named(table.targets)} | {named(table.parents)})" if table.parents else f"P({named(table.targets)})"


@dataclass(frozen=True)
class Eliminations:
    """`parts` holds every table, or past the limit on work only a summary."""

    parts: tuple[results.WorkPart, ...]
    summed_out: int
    is_whole: bool


def eliminations(context: Context, term: Prob) -> Eliminations | None:
    """None unless the question gives values to nodes, and some other node must be summed out."""
    model, given = context.model, context.unfolded(term.given)
    event, evidence = assignment(model, context.unfolded(term.event)), assignment(model, given)
    if not event or evidence is None or not event.keys().isdisjoint(evidence):
        return None
    tables = context.knowledge.tables
    above = map(str, context.knowledge.network.ancestors([*event, *evidence]))
    if not all(name in tables and not tables[name].from_urn for name in above):
        return None  # urns and `let`s have no table to show
    seen: dict[Key, list[int]] = {name: [model.values(name).index(value)] for name, value in evidence.items()}
    factors = [(each.condition(seen), name) for each, name in context.knowledge.network.factors([*event, *evidence])]
    sizes = {key: size for factor, _ in factors for key, size in zip(factor.variables, factor.cells.shape, strict=True)}
    if not all(isinstance(key, str) for key in sizes):
        return None
    chosen = plan((factor.variables for factor, _ in factors), sizes, [sizes.keys() - event.keys()])
    if not chosen.order:
        return None
    needed = chosen.work // 2 + len(chosen.order)
    if needed <= limits.current().max_work:
        return Eliminations((*_observed(given), *_steps(context, factors, chosen.order)), len(chosen.order), True)
    summary = (
        f"Sum out {named(chosen.order)}, in that order. The largest table has {chosen.largest:,} cells. "
        f"{limits.flag('max_work')} {needed} shows each step."
    )
    return Eliminations((results.Prose(summary),), len(chosen.order), False)


def _observed(given: Term) -> list[results.WorkPart]:
    seen = ", ".join(map(text_of, conjuncts(given)))
    return [results.Prose(f"Keep only the rows that agree with the evidence: {seen}.")] if seen else []


def _steps(context: Context, factors: list[tuple[Factor, str]], order: Sequence[Key]) -> Iterator[results.WorkPart]:
    for turn, variable in enumerate(order, 1):
        used = [(factor, name) for factor, name in factors if variable in factor.variables]
        made = product([factor for factor, _ in used]).sum_out(variable)
        name = f"f{turn}({named(made.variables)})" if made.variables else f"f{turn}"
        factors = [each for each in factors if variable not in each[0].variables] + [(made, name)]
        yield results.Prose(f"Sum {named([variable])} out of {' '.join(each for _, each in used)}, to get {name}:")
        yield _listing(context, f"f{turn}", made)
    if len(factors) > 1:
        yield results.Prose(f"Multiply what is left, {' '.join(name for _, name in factors)}:")
        yield _listing(context, "product", product([factor for factor, _ in factors]))


def _listing(context: Context, title: str, factor: Factor) -> results.Listing:
    domains = [context.model.values(str(key)) for key in factor.variables]
    rows = []
    for cell in combinations_of(*map(range, factor.cells.shape)):
        labels = tuple(label(values[at]) for values, at in zip(domains, cell, strict=True))
        rows.append(results.Row(labels, ratio(int(factor.cells[cell]), factor.denominator)))
    headings = tuple(named([key]) for key in factor.variables)
    return results.Listing((results.Example(title, headings, tuple(rows)),), with_decimals=True)
