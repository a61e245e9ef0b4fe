"""Tables and gates together as one network, which can weigh any event."""

import math
from collections import ChainMap
from collections.abc import Callable, Collection, Iterator, Mapping, MutableMapping, Sequence
from itertools import islice
from itertools import product as combinations_of
from typing import Any, NamedTuple

from symprob import budget, limits
from symprob.budget import Price
from symprob.inference.finite.frontier import CELLS_IN_A_STATE, Evidence, SweepPlan, Weights, plan_sweep, sweep
from symprob.inference.finite.mechanisms import Computed, Dense, Mechanism, Outcomes, Positions, Rows, chain
from symprob.inference.finite.structure import simplified
from symprob.inference.tables import CPT, Joint, Underdetermined
from symprob.maths.factors.elimination import maximisers, sum_out, whole_sum
from symprob.maths.factors.factor import MOST_CELLS, Factor, Key, are_integers, product, sizes_of
from symprob.maths.factors.marginals import marginals
from symprob.maths.factors.ordering import Plan, plan, quick_plan, require_cells
from symprob.maths.graphs import Groups
from symprob.maths.integers import in_gmp
from symprob.maths.numbers import UndefinedValue
from symprob.model.claims import Independence
from symprob.model.distributions import Values, WeightRow
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, outcome_of
from symprob.model.terms import TRUE, Const, Op, RandomVar, Term, conjuncts, mentioned, observed
from symprob.model.unparse import text_of
from symprob.progress import Meter

_FEW_TABLES = 12
_FEW_PRODUCTS = 1_000
_SHORT_BITS = 1_000
_CELLS_TO_START = 20_000
_CELLS_FOR_A_VARIABLE = 150
_MANY_TABLES = 60  # with this many large ones, a plan is not needed to see that the work is large
_LARGE_TABLE = 50
_FEW_CANDIDATES = 1_000  # for a maximum, these are all weighed, since sums have the quicker ways

Fill = Callable[[CPT], CPT]

_MOST_CELLS_BUILT = 100_000  # a larger table from draws or gates is mostly zeros, and better swept
_CELLS_FOR_A_TABLE = 1_500  # what handling one costs
_BITS_OF_OVERHEAD = 1_000


# § Runs a query over mechanisms: by elimination, or by a sweep where the plans say that it is cheaper.


def is_large(chosen: Plan) -> bool:
    """Below this, plain elimination is over before pruning and a better plan have paid for themselves."""
    return chosen.work > _CELLS_TO_START + _CELLS_FOR_A_VARIABLE * len(chosen.order)


def is_natural(mechanism: Mechanism) -> bool:
    """Whether its table holds natural numbers, and no formula. This builds the table."""
    return isinstance(mechanism, Dense) or (are_integers(cells := mechanism.factor.cells) and cells.min() >= 0)


class NetworkQuery:
    """`mechanisms` come parents first, and hold every ancestor of the targets and the evidence."""

    def __init__(self, mechanisms: Sequence[Mechanism], targets: Sequence[Key], evidence: Evidence) -> None:
        budget.spend(Price.QUERY + Price.MECHANISM * len(mechanisms))
        mechanisms, evidence = simplified(mechanisms, targets, evidence)
        self._is_built = set(map(type, mechanisms)) <= {Dense}
        self.mechanisms, self.targets = mechanisms, targets
        self.sizes = {key: m.shape[at] for m in mechanisms for at, key in enumerate(m.outputs, len(m.inputs))}
        self.evidence = {key: (0,) for key, size in self.sizes.items() if size == 1} | dict(evidence)
        self.sizes |= {key: len(positions) for key, positions in evidence.items()}
        self.kept = [key for key in targets if self.sizes[key] > 1]

    def joint(self) -> tuple[Weights, int]:
        """The weights of the targets' combinations with the evidence, those of 0 left out, and their denominator."""
        if not all(self.evidence.values()):
            return {}, 1
        if self._is_built:
            return self._from_built_tables(self._factors())
        chosen = self._plan(maximised=())
        if isinstance(chosen, SweepPlan):
            return sweep(chosen, self.targets, self.evidence)
        if is_large(chosen) and all(map(is_natural, self.mechanisms)):
            return self._tuned(self._factors(), chosen)
        return self._eliminated(self._factors(), chosen)

    def _from_built_tables(self, factors: list[Factor]) -> tuple[Weights, int]:
        """Large work is pruned first, and only then held to the limit."""
        count, most = len(factors), limits.current().max_cells
        if 1 < count <= _FEW_TABLES and self._has_few_worlds(factors):
            table = whole_sum(factors, list(self.sizes), self.kept)
            return self._weights(table), table.denominator
        if count > _MANY_TABLES and sum([factor.cells.size for factor in factors]) > _LARGE_TABLE * count:
            return self._tuned(factors, None)
        quick = quick_plan([factor.variables for factor in factors], self.sizes, [self.sizes.keys() - self.kept])
        if is_large(quick) or quick.largest > most:
            return self._tuned(factors, None)
        return self._eliminated(factors, quick)

    def _has_few_worlds(self, factors: list[Factor]) -> bool:
        worlds = math.prod(self.sizes.values())
        bits = sum([factor.denominator.bit_length() for factor in factors])
        return worlds * len(factors) <= _FEW_PRODUCTS and bits <= _SHORT_BITS and worlds <= limits.current().max_cells

    def _eliminated(self, factors: list[Factor], chosen: Plan) -> tuple[Weights, int]:
        long = in_gmp(factors)
        table = product(sum_out(long or factors, chosen.order)).ordered(self.kept)
        weights = self._weights(table)
        return {at: int(weight) for at, weight in weights.items()} if long else weights, table.denominator

    def _tuned(self, factors: list[Factor], known: Plan | None) -> tuple[Weights, int]:
        from symprob.maths.factors import contraction  # a small question starts without it

        require_cells(math.prod([self.sizes[key] for key in self.kept]))
        table = contraction.summed(factors, {key: self.sizes[key] for key in self.kept}, known)
        return {at: int(weight) for at, weight in self._weights(table).items()}, table.denominator

    def best(self) -> Iterator[Positions]:
        """The targets' combinations of greatest weight. There are none if the evidence is impossible."""
        if not all(self.evidence.values()):
            return
        is_narrow = self._is_built and math.prod([self.sizes[key] for key in self.kept]) <= _FEW_CANDIDATES
        chosen = None if is_narrow else self._plan(maximised=self.kept)
        if not isinstance(chosen, Plan):
            weights, _ = sweep(chosen, self.targets, self.evidence) if chosen else self.joint()
            most = max(weights.values(), default=0)
            yield from (positions for positions, weight in weights.items() if weight == most)
        else:
            summed = len(chosen.order) - len(self.kept)
            factors = self._factors()
            factors = sum_out(in_gmp(factors) or factors, chosen.order[:summed])
            yield from map(self._positions, maximisers(factors, chosen.order[summed:]))

    def _weights(self, table: Factor) -> Weights:
        rows = combinations_of(*(self.evidence.get(key) or range(self.sizes[key]) for key in self.targets))
        weights: Weights = {}
        for positions, weight in zip(rows, table.cells.ravel(), strict=True):
            budget.spend(Price.ROW)
            if weight:
                weights[positions] = weight
        return weights

    def _positions(self, narrowed: dict[Key, int]) -> Positions:
        found = ((key, narrowed.get(key, 0)) for key in self.targets)
        return tuple(self.evidence[key][at] if key in self.evidence else at for key, at in found)

    def _factors(self) -> list[Factor]:
        return [mechanism.factor.condition(self.evidence) for mechanism in self.mechanisms]

    def _plan(self, maximised: Collection[Key]) -> Plan | SweepPlan:
        unbuilt = [mechanism for mechanism in self.mechanisms if not isinstance(mechanism, Dense)]
        chosen = self._cheaper(maximised, unbuilt) if unbuilt else self._elimination(maximised)
        require_cells(chosen.largest)
        return chosen

    def _elimination(self, maximised: Collection[Key]) -> Plan:
        scopes = [[key for key in each.inputs + each.outputs if self.sizes[key] > 1] for each in self.mechanisms]
        return plan(scopes, self.sizes, [self.sizes.keys() - self.kept, set(maximised)])

    def _cheaper(self, maximised: Collection[Key], unbuilt: list[Mechanism]) -> Plan | SweepPlan:
        """Elimination pays for building its tables. Where nothing fits, the smaller."""
        most = min(limits.current().max_cells, MOST_CELLS)
        building = sum(each.cells + each.rows * each.branching * CELLS_IN_A_STATE for each in unbuilt)
        swept = plan_sweep(self.mechanisms, self.targets, self.evidence)
        if swept.largest <= most and swept.work <= building:
            return swept
        dense = self._elimination(maximised)
        dense = Plan(dense.order, max(dense.largest, *(each.cells for each in unbuilt)), dense.work + building)
        plans: list[Plan | SweepPlan] = [dense, swept]
        return min(plans, key=lambda each: (max(each.largest, most), each.work))


class Network:
    def __init__(self, model: FactBase, tables: Mapping[str, CPT], fill: Fill | None = None) -> None:
        """`fill` puts numbers or polynomials in the gaps of a table, when it is first needed."""
        self.model, self.tables, self._fill = model, tables, fill
        self._built: MutableMapping[object, Mechanism] = {}

    def extended(self, tables: dict[str, CPT], fill: Fill | None = None) -> "Network":
        network = Network(self.model, ChainMap(tables, self.tables), fill)  # type: ignore[arg-type]
        network._built = ChainMap({}, self._built) if fill else self._built
        return network

    def joint(self, targets: Sequence[Term], given: Term, extra: Sequence[Mechanism] = ()) -> Joint:
        """Each of `extra` weighs the outcomes by its inputs, and has one output with one value."""
        keys = [self.model.circuit.key(target) for target in targets]
        query, tables = self._query(keys, given, extra)
        weights, denominator = query.joint()
        return Joint(
            dict(zip(self._values(query, keys, iter(weights)), weights.values(), strict=True)), denominator, tables
        )

    def best(self, targets: Sequence[str], given: Term) -> tuple[list[Values], tuple[CPT, ...]]:
        query, tables = self._query(targets, given)
        found = sorted(islice(query.best(), limits.current().max_rows + 1))
        if len(found) > limits.current().max_rows:
            raise limits.exceeded("max_rows", "there are too many ties")
        return list(self._values(query, targets, iter(found))), tables

    def posteriors(self, names: Sequence[str], given: Term) -> dict[str, list[int]]:
        """Weights in proportion to each variable's posterior, where sharing the work suits the tables."""

        evidence, may_be_undefined = self._evidence(given)
        found = {} if may_be_undefined else posteriors(lambda goals: self._ancestry(goals)[0], names, evidence)
        return {name: found[name] for name in names if name in found}

    def factors(self, goals: Sequence[str]) -> list[tuple[Factor, str]]:
        """The tables that the goals rest on, each with its name as a textbook writes it."""
        named = []
        for each in self._ancestry(goals)[0]:
            limits.require("max_cells", each.cells, "this table")
            sides = (", ".join(text_of(RandomVar(str(key))) for key in keys) for keys in (each.outputs, each.inputs))
            named.append((each.factor, f"P({' | '.join(filter(None, sides))})"))
        return named

    def _values(self, query: NetworkQuery, keys: Sequence[Key], found: Iterator[Positions]) -> Iterator[Values]:
        columns = [(self.model.circuit.values(key), query.targets.index(key)) for key in keys]
        return (tuple(values[positions[at]] for values, at in columns) for positions in found)

    def _query(
        self, targets: Sequence[Key], given: Term, extra: Sequence[Mechanism] = ()
    ) -> tuple[NetworkQuery, tuple[CPT, ...]]:
        evidence, may_be_undefined = self._evidence(given)
        if may_be_undefined and (UNDEFINED,) in self.joint([given], TRUE).weights:
            raise UndefinedValue(f"`{text_of(given)}` is undefined on some outcome that can occur")
        mechanisms, tables = self._ancestry([*targets, *evidence, *(key for each in extra for key in each.inputs)])
        if gaps := [mechanism for mechanism in mechanisms if not mechanism.is_complete]:
            self._require_unreachable(gaps)
        evidence.update((each.outputs[0], [0]) for each in extra)
        return NetworkQuery([*mechanisms, *extra], list(dict.fromkeys(targets)), evidence), tables

    def _evidence(self, given: Term) -> tuple[dict[Key, list[int]], bool]:
        evidence: dict[Key, list[int]] = {}
        may_be_undefined = False
        for part in conjuncts(given):
            key, results = self._observed(part)
            may_be_undefined |= UNDEFINED in results.values()
            evidence[key] = [at for at in evidence.get(key, results) if results.get(at) is True]
        return evidence, may_be_undefined

    def _observed(self, event: Term) -> tuple[Key, dict[int, Any]]:
        """The node that decides the event, and what the event is at its positions. Those left out are false."""
        match event:
            case Op("=", (RandomVar(name), Const(value))) if (
                at := self.model.variables[name].support.positions.get(value)
            ) is not None:
                return name, {at: True}
        if len(names := mentioned(event)) == 1:
            values = self.model.values(names[0])
            return names[0], {at: outcome_of(event, {names[0]: value}) for at, value in enumerate(values)}
        key = self.model.circuit.key(event)
        return key, dict(enumerate(self.model.circuit.values(key)))

    def _require_unreachable(self, gaps: Sequence[Mechanism]) -> None:
        """A missing row weighs nothing, so the rest weigh 1 just when it cannot be reached."""
        mechanisms, _ = self._ancestry([gap.outputs[0] for gap in gaps])
        # Evidence that rules nothing out keeps each gap in a query that drops what it does not need.
        anything = {gap.outputs[0]: list(range(gap.shape[len(gap.inputs)])) for gap in gaps}
        weights, denominator = NetworkQuery(mechanisms, [], anything).joint()
        if weights.get(()) != denominator:
            raise Underdetermined(str(gaps[0].outputs[0]))

    def ancestors(self, goals: Sequence[Key]) -> list[Key]:
        """The goals and their ancestors, parents first, and each chain of partial results in its own order."""
        order: list[Key] = []
        seen: set[Key] = set()
        pending = [(goal, False) for goal in reversed(goals)]
        while pending:
            key, is_ready = pending.pop()
            if is_ready:
                order.append(key)
            elif key not in seen:
                seen.add(key)
                pending.append((key, True))
                pending.extend((parent, False) for parent in reversed(self._inputs(key)) if parent not in seen)
        return order

    def _inputs(self, key: Key) -> Sequence[Key]:
        table = self.tables.get(key)  # type: ignore[call-overload]
        gate = None if table else self.model.circuit.gate(key)
        if not table and not gate:
            raise Underdetermined(str(key))
        return gate.inputs if gate else table.parents

    def _ancestry(self, goals: Sequence[Key]) -> tuple[list[Mechanism], tuple[CPT, ...]]:
        if not self._fill and (loaded := self._loaded_ancestry(goals)):
            return loaded
        order = self.ancestors(goals)
        members: dict[CPT, list[str]] = {}
        for key in order:
            if isinstance(key, str) and key in self.tables:
                members.setdefault(self.tables[key], []).append(key)
        links = {table: iter(self._mechanisms(table, names)) for table, names in members.items()}
        found = (next(links[self.tables[key]], None) if key in self.tables else self._gate(key) for key in order)  # type: ignore[index]
        return [mechanism for mechanism in found if mechanism], tuple(members)

    def _loaded_ancestry(self, goals: Sequence[Key]) -> tuple[list[Mechanism], tuple[CPT, ...]] | None:
        """The mechanisms and tables that the goals rest on, parents first, if they are all from network files."""
        tables: Mapping[Any, CPT] = self.tables
        found: dict[CPT, Mechanism] = {}
        built, pending = self._built, [iter(goals)]
        path: list[CPT] = []
        while pending:
            for key in pending[-1]:
                if (table := tables.get(key)) not in found:
                    if not table or not table.loaded:
                        return None
                    path.append(table)
                    pending.append(iter(table.parents))
                    break
            else:
                pending.pop()
                if path:
                    table = path.pop()
                    found[table] = built.get(table) or built.setdefault(table, self._mechanism(table))
        return list(found.values()), tuple(found)

    def _gate(self, key: Key) -> Mechanism:
        circuit = self.model.circuit
        gate = circuit.gate(key)
        assert gate
        if gate not in self._built or self._built[gate].outputs != (key,):
            self._built[gate] = Computed(key, gate)
        return self._built[gate]

    def _mechanisms(self, table: CPT, needed: list[str]) -> Sequence[Mechanism]:
        table = self._fill(table) if self._fill else table
        if not table.loaded and not (table.rows and table.is_numeric):
            raise Underdetermined(needed[0])
        if table.from_urn:
            return self._urn(table, needed)
        key = table if len(needed) == len(table.targets) else (table, frozenset(needed))
        if key not in self._built:
            self._built[key] = self._mechanism(table if key is table else _marginal(table, needed))
        return [self._built[key]]

    def _mechanism(self, table: CPT) -> Mechanism:
        if table.loaded:
            return Dense(Factor(table.parents + table.targets, table.loaded.weights, table.loaded.denominator))
        places = [self.model.variables[target].support.positions for target in table.targets]

        def outcomes(row: WeightRow) -> Outcomes:
            return [
                (tuple(at[value] for at, value in zip(places, values, strict=True)), w) for values, w in row.items()
            ]

        shape = tuple(len(self.model.values(name)) for name in table.parents + table.targets)
        limits.require("max_cells", math.prod(shape[: len(table.parents)]), f"the table of `{table.targets[0]}`")
        return Rows(table.parents, table.targets, shape, self._by_position(table, outcomes))

    def _urn(self, table: CPT, needed: list[str]) -> Sequence[Mechanism]:
        places = [self.model.variables[member].support.positions for member in needed]

        def contents(row: WeightRow) -> Outcomes:
            return [(tuple(at[value] for at in places), count) for (value,), count in row.items()]

        sizes: dict[Key, int] = {name: len(self.model.values(name)) for name in (*table.parents, *needed)}
        return chain(table.parents, needed, sizes, self._by_position(table, contents))

    def _by_position(self, table: CPT, convert: Any) -> dict[Positions, Outcomes]:
        places = [{value: at for at, value in enumerate(self.model.values(parent))} for parent in table.parents]
        converted = {key: convert(row) for key, row in {id(row): row for row in table.rows.values()}.items()}
        return {
            tuple(at[value] for at, value in zip(places, values, strict=True)): converted[id(row)]
            for values, row in table.rows.items()
        }


def _marginal(table: CPT, needed: Sequence[str]) -> CPT:
    """Of a joint table, such as a data file's, only the columns that a question needs."""
    places, rows = [table.targets.index(name) for name in needed], {}
    for key, row in table.rows.items():
        budget.check_timeout()
        summed: dict[Values, Any] = {}
        for outcome, weight in row.items():
            part = tuple([outcome[at] for at in places])
            summed[part] = summed[part] + weight if part in summed else weight
        rows[key] = summed
    return CPT(tuple(needed), table.parents, rows=rows)


# § Many variables' posteriors at once. Variables go in groups, and each group shares one tree of products. One group
# for the whole network shares the most, but a small group needs only its own ancestors, whose tables can be far
# smaller. So the set of leaves is halved for as long as the plans say that it pays.


class _Group(NamedTuple):
    factors: list[Factor]
    cost: int


def posteriors(
    ancestry: Callable[[Sequence[Key]], Sequence[Mechanism]], targets: Sequence[Key], evidence: Evidence
) -> dict[Key, list[int]]:
    """Weights in proportion to each target's posterior. `ancestry` gives the mechanisms that some nodes rest on.

    It is empty if the evidence is impossible, or if these tables are better asked one question at a time.
    """
    mechanisms = ancestry([*targets, *evidence])
    if not all(evidence.values()) or not all(map(_is_suitable, mechanisms)):
        return {}
    sizes = {key: each.shape[at] for each in mechanisms for at, key in enumerate(each.outputs, len(each.inputs))}
    evidence = {**{key: (0,) for key in targets if sizes[key] == 1}, **evidence}
    parents = {key for each in mechanisms for key in each.inputs}

    def factors(leaves: Sequence[Key]) -> list[Factor]:
        return [each.factor.condition(evidence) for each in ancestry([*leaves, *evidence])]

    groups = _groups([key for key in targets if key not in parents], factors)
    meter, pending = Meter(sum(group.cost for group in groups)), set(targets)
    found: dict[Key, list[int]] = {}
    for group in groups:
        wanted = {key: size for key, size in sizes_of(group.factors).items() if key in pending}
        with meter.part(group.cost):
            if (more := marginals(group.factors, wanted)) is None:
                return {}
        found |= more
        pending -= more.keys()
    found |= {key: [1] for key in targets if len(evidence.get(key, ())) == 1}
    return {key: _spread(weights, evidence.get(key), sizes[key]) for key, weights in found.items()}


def _is_suitable(mechanism: Mechanism) -> bool:
    if not isinstance(mechanism, Rows | Computed):
        return isinstance(mechanism, Dense)
    is_small = mechanism.cells <= min(_MOST_CELLS_BUILT, limits.current().max_cells)
    return is_small and mechanism.is_complete and is_natural(mechanism)


def _groups(leaves: Sequence[Key], factors_for: Callable[[Sequence[Key]], list[Factor]]) -> list[_Group]:
    budget.spend(Price.STEP)
    sizes = sizes_of(factors := factors_for(leaves))
    chosen, handling = plan([each.variables for each in factors], sizes, [sizes]), _CELLS_FOR_A_TABLE * len(factors)
    bits = sum(each.denominator.bit_length() for each in factors)
    whole = _Group(factors, (chosen.work + handling) * (bits + _BITS_OF_OVERHEAD))
    fits = chosen.largest <= limits.current().max_cells
    if len(leaves) < 2 or (fits and chosen.work <= handling):
        return [whole]
    middle = len(leaves) // 2
    halves = _groups(leaves[:middle], factors_for) + _groups(leaves[middle:], factors_for)
    return [whole] if fits and whole.cost <= sum(group.cost for group in halves) else halves


def _spread(weights: list[int], allowed: Sequence[int] | None, size: int) -> list[int]:
    """With 0 at the positions that the evidence rules out."""
    by_position = dict(zip(allowed or range(size), weights, strict=True))
    return [by_position.get(position, 0) for position in range(size)]


# § Independence of many terms at once, from which tables they rest on, with no joint distribution.


def are_apart(network: Network, claim: Independence) -> bool:
    """Whether, without the given nodes, no chain of tables among the ancestors joins two groups."""
    circuit = network.model.circuit
    given = dict.fromkeys(map(circuit.key, (*claim.given, *map(observed, conjuncts(claim.condition)))))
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
