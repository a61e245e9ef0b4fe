"""What would turn a range into a value. A hint that quotes a value was solved with that fact added."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, islice, product
from typing import TypeAlias

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.errors import InconsistentError
from symprob.inference.constraints.problem import Problem
from symprob.inference.constraints.subproblems import subproblems_of
from symprob.inference.constraints.unknowns import JointCells
from symprob.inference.engine import Engine
from symprob.inference.hints import (
    Hint,
    LikelyPartition,
    LooseParts,
    MissingRows,
    Supposition,
    UnknownParameter,
    UnlistedValues,
)
from symprob.inference.tables import CPT, StatedEntry, Underdetermined, as_entry
from symprob.inference.unroll import symbol_values
from symprob.maths.conditions import Interval
from symprob.maths.nra import solve
from symprob.maths.nra.systems import RatioProblem
from symprob.maths.numbers import UndefinedValue
from symprob.model.claims import Claim, Disjoint, Edges, Fact, Independence, Relation, terms_of
from symprob.model.distributions import Values
from symprob.model.terms import (
    ONE,
    TRUE,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    ValueSymbol,
    all_of,
    any_of,
    conjuncts,
    free_symbols,
    has_probability,
    is_op,
    measures_in,
    mentioned,
    op,
    parameters_in,
    taking,
    with_values,
)
from symprob.model.variables import Kind, Origin
from symprob.source import NOWHERE

_MOST_TRIES = 6
_MOST_PARTITIONS = 2
_MOST_VARIABLES = 6
_MOST_QUANTITIES = 4
_MOST_ROWS = 3

_Assumption: TypeAlias = Independence | Disjoint


def what_would_settle(engine: Engine, problem: Problem, term: Term) -> list[Hint]:
    """Hints on the rows, edges, independence or numbers that would fix a quantity for which the facts give a range."""
    if unlisted := problem.unlisted:
        origin = problem.compiled.model.variables[unlisted[0]].origin
        return [UnlistedValues(unlisted[0], is_declared=origin is not Origin.PROVISIONAL)]
    hints: list[Hint] = []
    with suppress(Undecided), budget.allow(Share.HINTS):
        entries = _entries(problem)
        hints += _missing_partition(engine, problem, term, entries)
        tables = _stated_tables(problem, entries)
        hints += _missing_rows(problem, term, tables)
        edges = _missing_edges(engine, problem, term, tables)
        hints += edges or _missing_assumptions(engine, problem, term, _priors(entries))
    return hints or _in_general(engine, problem, term)


def _in_general(engine: Engine, problem: Problem, term: Term) -> list[Hint]:
    """The hint where no particular fact was found: a number for a parameter, or the parts that are not fixed."""
    names = [name for name in problem.space.parameters if name in problem.compiled.model.names.quantities]
    others = [name for name in names if has_probability(term) or name not in parameters_in(term)]
    if names:
        return [UnknownParameter(name) for name in others[:1]]
    if free_symbols(term):
        return [LooseParts()]
    bounded, unstated = _not_fixed(engine, _bounded(problem)), _unstated(engine, _parts(term))
    # If only one part is left, the range itself shows that it is not fixed, with no more solving.
    return [LooseParts(bounded, tuple(unstated) if len(unstated) == 1 else _not_fixed(engine, unstated))]


def _unstated(engine: Engine, terms: Iterable[Term]) -> list[Term]:
    """Those that no fact plainly sets to a number."""
    stated = set()
    for fact in engine.facts:
        match fact.content:
            case Relation(Op("=", (quantity, number))) if not has_probability(number) and not parameters_in(number):
                stated.add(quantity)
    return [term for term in dict.fromkeys(terms) if term not in stated]


def _not_fixed(engine: Engine, terms: Iterable[Term]) -> Terms:
    """Those of the quantities that the facts do not fix. Empty if there are too many to help."""
    listed = list(islice(dict.fromkeys(terms), _MOST_QUANTITIES + 1))
    if len(listed) > _MOST_QUANTITIES:
        return ()
    return tuple(term for term in listed if engine.fixed_value(term, Share.QUOTED_VALUE) is None)


def _bounded(problem: Problem) -> Iterator[Term]:
    """The quantities that a fact compares with a number, without saying that they are equal."""
    stated = (fact.content for fact in problem.compiled.facts if isinstance(fact.content, Relation))
    for link in (part for claim in stated for part in conjuncts(claim.formula) if not free_symbols(part)):
        if is_op(link, "<", "<=", ">", ">="):
            sides = [side for side in link.operands if has_probability(side)]
            yield from sides if len(sides) == 1 else ()


def _parts(term: Term) -> list[Term]:
    """Simpler quantities that give this one, by its own arithmetic or by one law."""
    match term:
        case Prob(event, given) if given != TRUE:
            return [Prob(all_of(dict.fromkeys(conjuncts(event) + conjuncts(given))), TRUE), Prob(given, TRUE)]
        case Prob(Op("and", (first, *rest))):
            return [Prob(first, TRUE), Prob(all_of(rest), first)]
        case Prob(Op("or", (first, second))):
            return [Prob(event, TRUE) for event in (first, second, all_of([first, second]))]
        case Prob() | Moment():
            return []
    quantities = measures_in(term)
    return [] if any(map(free_symbols, quantities)) else list(quantities)


def _supposing(engine: Engine, problem: Problem, term: Term, claim: _Assumption, priors: Collection[str]) -> list[Hint]:
    """The hint to state this claim, if it would fix the quantity. `priors` has the events with a stated probability."""
    is_linear = isinstance(claim, Disjoint) or (not claim.given and set(mentioned(*claim.terms)).issubset(priors))
    narrowed = _linear_range(problem, term, claim) if is_linear else None
    return _supposing_afresh(engine, term, claim) if narrowed is None else _if_a_point(claim, narrowed)


def _linear_range(problem: Problem, term: Term, claim: Claim) -> list[Interval] | None:
    """The quantity's range with the claim added to the problem's own linear program. None if there is no such program.

    That spares compiling and encoding all the facts again, which costs more than the solving.
    """
    space, names = problem.space, set(mentioned(*terms_of(claim)))
    blocks = (block for block in dict.fromkeys(space.blocks.values()) if isinstance(block, JointCells))
    has_its_cells = any(names.issubset(block.anchors + block.variables) for block in blocks)
    if not has_its_cells or space.parameters or not isinstance(term, Prob) or free_symbols(term):
        return None
    with suppress(Undecided), budget.allow(Share.ONE_HINT):
        quantity, stated = problem.terms.quantity(term), problem.terms.claim(claim)
        ratio = quantity.value.numerator, quantity.value.denominator
        allowed = problem.terms.allowed(*stated, quantity.defined, asked=ratio)
        if not problem.terms.opaque and RatioProblem(allowed, ratio).is_flat:
            return solve.image(allowed, *ratio)
    return None


def _if_a_point(claim: _Assumption, narrowed: Sequence[Interval]) -> list[Hint]:
    """The hint to state the claim, if the range that it leaves is one value."""
    match narrowed:
        case [Interval(low, high)] if low.value is not None and low.value == high.value:
            return [Supposition(claim, low.value)]
    return []


def _supposing_afresh(engine: Engine, term: Term, fact: Edges | _Assumption) -> list[Hint]:
    """The hint to state this fact, if a new engine that has it fixes the quantity, and otherwise none."""
    supposed = engine.under([*engine.facts, Fact(fact, NOWHERE)])
    with suppress(UndefinedValue, Undecided, Underdetermined), budget.allow(Share.ONE_HINT):
        solver = supposed.solver(term, *(() if isinstance(fact, Edges) else (fact,)))
        rows = symbol_values(engine.model, free_symbols(term))
        found = [solver.values_of(with_values(term, values)) for values in rows]
        values = [each for each in found if not isinstance(each, tuple)]
        if len(values) == len(found):
            return [Supposition(fact, None if free_symbols(term) else values[0])]
    return []


def _missing_partition(engine: Engine, problem: Problem, term: Term, entries: Sequence[StatedEntry]) -> list[Hint]:
    """Events whose priors sum to 1 may be meant as a partition. The hint needs that to be possible, and to be news."""
    for events in islice(_summing_to_one(entries), _MOST_PARTITIONS):
        claim, union = Disjoint(events, True), Prob(any_of(events), TRUE)
        narrowed = _linear_range(problem, term, Relation(op("=", union, ONE)))  # with these priors, the same claim
        if narrowed and (hints := _if_a_point(claim, narrowed)):
            return hints  # what turns a range into a value is possible, and is news
        with suppress(InconsistentError, Undecided), budget.allow(Share.ONE_HINT):
            may_overlap = engine.fixed_value(union, Share.QUOTED_VALUE) is None
            if not may_overlap or engine.under([*engine.facts, Fact(claim, NOWHERE)]).check_consistency():
                continue
            hints = _supposing_afresh(engine, term, claim) if narrowed is None else []
            return hints or [LikelyPartition(claim)]
    return []


def _entries(problem: Problem) -> list[StatedEntry]:
    """The facts about variables outside the graph that each give one entry of a table."""
    compiled = problem.compiled
    facts = compiled.facts_about(problem.subproblem.outside)
    return [entry for fact in facts if (entry := as_entry(compiled.model, fact, compiled.known))]


def _priors(entries: Iterable[StatedEntry]) -> dict[str, Fraction]:
    """The probability of each event for which an entry with no condition gives a number."""
    return {
        entry.variable: entry.weight if entry.value else 1 - entry.weight
        for entry in entries
        if not entry.given and isinstance(entry.value, bool) and isinstance(entry.weight, Fraction)
    }


def _summing_to_one(entries: Sequence[StatedEntry]) -> Iterator[Terms]:
    """Sets of events outside the graph whose stated priors sum to 1. Those that are conditions in facts come first."""
    priors, conditions = _priors(entries), {name for entry in entries for name in entry.given}
    names = tuple(name for name, prior in priors.items() if 0 < prior < 1)
    sizes = range(len(names) - 1, 1, -1) if len(names) <= _MOST_VARIABLES else ()
    subsets = [tuple(filter(conditions.__contains__, names)), names]
    subsets += (subset for size in sizes for subset in combinations(names, size))
    return (tuple(map(RandomVar, each)) for each in dict.fromkeys(subsets) if sum(map(priors.__getitem__, each)) == 1)


def _missing_assumptions(engine: Engine, problem: Problem, term: Term, priors: Collection[str]) -> list[Hint]:
    """The first independence, or else disjointness, that would fix the quantity."""
    model = problem.compiled.model
    asked = sorted(model.bases(mentioned(term)), key=list(model.variables).index)
    names = list(dict.fromkeys([*asked, *problem.subproblem.outside]))
    if not problem.space.blocks:
        return []
    if len(names) > _MOST_VARIABLES:  # too many to try all ways, but with only their priors stated one way is sure
        has_only_priors = set(names) == set(priors) and len(problem.compiled.facts_about(names)) == len(names)
        apart = Independence(tuple((RandomVar(name),) for name in names), (), TRUE)
        return _supposing_afresh(engine, term, apart) if has_only_priors else []
    claims = (each for each in _independences(list(map(RandomVar, names)), len(asked)) if _is_plausible(problem, each))
    for claim in islice(claims, _MOST_TRIES):
        if hints := _supposing(engine, problem, term, claim, priors):
            return hints
    are_events = len(names) > 1 and all(model.variables[name].kind is Kind.EVENT for name in names)
    disjoint = Disjoint(tuple(map(RandomVar, names)), False)
    return _supposing(engine, problem, term, disjoint, priors) if are_events and not free_symbols(term) else []


def _is_plausible(problem: Problem, claim: Independence) -> bool:
    """False if it makes disjoint events independent. Then one of them is impossible, which nobody means."""
    members = {term for group in claim.groups for term in group}
    stated = (fact.content for fact in problem.compiled.facts)
    return not any(isinstance(each, Disjoint) and len(members.intersection(each.events)) > 1 for each in stated)


def _independences(variables: Sequence[RandomVar], asked: int) -> Iterator[Independence]:
    """Independences to try, the likeliest first: all the variables, then all given one, then pairs."""
    for members in dict.fromkeys([tuple(variables[:asked]), tuple(variables)]):
        if len(members) > 1:
            yield Independence(tuple((each,) for each in members), (), TRUE)
    for given in reversed(variables) if len(variables) > 2 else ():
        yield Independence(tuple((each,) for each in variables if each != given), (given,), TRUE)
    for a, b in combinations(variables, 2) if len(variables) > 2 else ():
        yield Independence(((a,), (b,)), (), TRUE)


def _stated_tables(problem: Problem, entries: Iterable[StatedEntry]) -> dict[str, CPT]:
    """For each variable outside the graph, the fullest table that its facts begin."""
    compiled, found = problem.compiled, {}
    by_table: dict[tuple[str, frozenset[str]], list[StatedEntry]] = {}
    for entry in entries:
        if entry.variable not in compiled.parents:
            by_table.setdefault((entry.variable, frozenset(entry.given)), []).append(entry)
    for (name, _), its in sorted(by_table.items(), key=lambda item: len(item[0][1])):
        found[name] = table = CPT((name,), tuple(its[0].given))
        list(table.add_entries(compiled.model, its))
    return found


def _is_acyclic(tables: dict[str, CPT]) -> bool:
    with suppress(CycleError):
        TopologicalSorter({name: table.parents for name, table in tables.items()}).prepare()
        return True
    return False


def _missing_edges(engine: Engine, problem: Problem, term: Term, tables: dict[str, CPT]) -> list[Hint]:
    """The edges to add, if the stated probabilities are the whole tables of a network that fixes the quantity."""
    model = problem.compiled.model
    if not all(name in tables and tables[name].is_complete(model) for name in problem.subproblem.outside):
        return []
    pairs = tuple((parent, name) for name, table in tables.items() for parent in table.parents)
    return _supposing_afresh(engine, term, Edges(pairs)) if pairs and _is_acyclic(tables) else []


def _missing_rows(problem: Problem, term: Term, begun: dict[str, CPT]) -> list[Hint]:
    """The first few rows that the tables lack."""
    compiled, model = problem.compiled, problem.compiled.model
    tables = [each for each in subproblems_of(compiled).unknowns_of(term) if isinstance(each, CPT)]
    if _is_acyclic(begun) and all(name in begun for name in problem.subproblem.outside):
        tables += begun.values()
    gaps = (_entry(table, key, model.values) for table in tables for key in _gaps(problem, table))
    first = list(islice(gaps, _MOST_ROWS + 1))
    return [MissingRows(tuple(first[:_MOST_ROWS]), len(first) > _MOST_ROWS)] if first else []


def _gaps(problem: Problem, table: CPT) -> Iterator[Values]:
    return (key for key in product(*map(problem.compiled.model.values, table.parents)) if key not in table.rows)


def _entry(table: CPT, key: Values, values_of: Callable[[str], Values]) -> Prob:
    """A row of the table as a probability, such as `P(Y = y | X = 1)`."""
    targets = tuple(
        RandomVar(name) if isinstance(values_of(name)[0], bool) else op("=", RandomVar(name), ValueSymbol(name))
        for name in table.targets
    )
    return Prob(all_of(targets), taking(tuple(map(RandomVar, table.parents)), key))
