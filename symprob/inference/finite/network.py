"""Tables and gates together as one Bayesian network, which can weigh any event."""

import math
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from itertools import islice
from operator import getitem
from typing import Any, TypeAlias, cast

from symprob import budget, limits
from symprob.inference.finite.mechanisms import Dense, Deterministic, Mechanism, Outcomes, Positions, Rows, Urn
from symprob.inference.finite.query import NetworkQuery
from symprob.inference.tables import CPT, Joint, Underdetermined
from symprob.maths.factors.factor import Factor, Key
from symprob.maths.graphs import Groups, parents_first
from symprob.maths.numbers import UndefinedValue
from symprob.model.claims import Independence
from symprob.model.distributions import Values, WeightRow
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, outcome_of
from symprob.model.terms import (
    TRUE,
    Const,
    RandomVar,
    Term,
    Value,
    children,
    conjuncts,
    is_observation,
    mentioned,
    observed,
)
from symprob.model.unparse import text_of

_Fill: TypeAlias = Callable[[CPT], CPT]


class Network:
    """Turns a question about terms into a query over the mechanisms that they rest on.

    It raises `Underdetermined` where the answer needs a table or a row that is not given.
    """

    def __init__(
        self,
        model: FactBase,
        tables: Mapping[str, CPT],
        fill: _Fill | None = None,
        built: MutableMapping[object, Mechanism] | None = None,
    ) -> None:
        """`fill` puts numbers or polynomials in a table's gaps when it is first needed. `built` caches mechanisms."""
        self.model, self.tables, self._fill = model, tables, fill
        self._built = {} if built is None else built

    def extended(self, tables: dict[str, CPT], fill: _Fill | None = None) -> "Network":
        """This network with more tables. It shares the mechanisms built so far, but keeps filled ones to itself."""
        built = ChainMap({}, self._built) if fill else self._built
        return Network(self.model, ChainMap(tables, self.tables), fill, built)  # type: ignore[arg-type]

    def with_tables(self, tables: Mapping[str, CPT], replaced: Iterable[CPT]) -> "Network":
        """A network of tables that are mostly these. It starts with the mechanisms built so far."""
        built = dict(self._built)
        for table in replaced:
            built.pop(table, None)
        return Network(self.model, tables, built=built)

    def joint(
        self, targets: Sequence[Term], given: Term, extra: Sequence[Mechanism] = (), in_proportion: bool = False
    ) -> Joint:
        """P(targets = values, given), or weights `in_proportion` to that.

        Each of `extra` weighs outcomes by its inputs, and has one one-valued output.
        """
        keys = [*map(self.model.circuit.key, targets)]
        query, tables = self._query(keys, self._defined_evidence(given), extra)
        weights, denominator = query.joint(in_proportion)
        by_values = dict(zip(self._values(query, keys, weights), weights.values(), strict=True))
        return Joint(by_values, denominator, tables)

    def posterior(self, target: str, observed: Mapping[str, Value]) -> dict[Value, int]:
        """Weights in proportion to the target's posterior, given values of variables. All of these have tables."""
        variables = self.model.variables
        evidence: dict[Key, list[int]] = {key: [variables[key].support.positions[its]] for key, its in observed.items()}
        weights, _ = self._query([target], evidence)[0].joint(in_proportion=True)
        return {value: weights.get((at,), 0) for at, value in enumerate(self.model.values(target))}

    def best(self, targets: Sequence[str], given: Term) -> tuple[list[Values], tuple[CPT, ...]]:
        """The likeliest combinations of the targets' values given the event, in order, and the tables used."""
        query, tables = self._query(targets, self._defined_evidence(given))
        found = sorted(islice(query.best(), limits.current().max_rows + 1))
        if len(found) > limits.current().max_rows:
            raise limits.exceeded("max_rows", "there are too many ties")
        return self._values(query, targets, found), tables

    def posteriors(self, names: Sequence[str], given: Term) -> dict[str, list[int]]:
        """Weights in proportion to each variable's posterior, where sharing the work suits the tables."""
        from symprob.inference.finite.shared_posteriors import posteriors  # one question starts without it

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

    def _values(self, query: NetworkQuery, keys: Sequence[Key], found: Iterable[Positions]) -> list[Values]:
        columns = [(self.model.circuit.values(key), query.targets.index(key)) for key in keys]
        return [tuple([values[positions[at]] for values, at in columns]) for positions in found]

    def _query(
        self, targets: Sequence[Key], evidence: dict[Key, list[int]], extra: Sequence[Mechanism] = ()
    ) -> tuple[NetworkQuery, tuple[CPT, ...]]:
        goals = [*targets, *evidence]
        for each in extra:
            goals += each.inputs
            evidence[each.outputs[0]] = [0]
        mechanisms, tables = self._ancestry(goals, evidence)
        if gaps := [mechanism for mechanism in mechanisms if not mechanism.is_complete]:
            self._require_unreachable(gaps)
        return NetworkQuery([*mechanisms, *extra], list(dict.fromkeys(targets)), evidence), tables

    def _defined_evidence(self, given: Term) -> dict[Key, list[int]]:
        evidence, may_be_undefined = self._evidence(given)
        if may_be_undefined and (UNDEFINED,) in self.joint([given], TRUE).weights:
            raise UndefinedValue(f"`{text_of(given)}` is undefined on some outcome that can occur")
        return evidence

    def _evidence(self, given: Term) -> tuple[dict[Key, list[int]], bool]:
        """The positions that the event allows each node that it observes, and whether some part may be undefined."""
        evidence: dict[Key, list[int]] = {}
        may_be_undefined = False
        for part in conjuncts(given):
            key, allowed, is_partial = self._observed(part)
            may_be_undefined |= is_partial
            evidence[key] = sorted(set(allowed).intersection(evidence[key])) if key in evidence else allowed
        return evidence, may_be_undefined

    def _observed(self, event: Term) -> tuple[Key, list[int], bool]:
        """The node that decides the event, its positions at which that holds, and whether it is undefined at any."""
        if is_observation(event):
            variable, constant = cast("tuple[RandomVar, Const]", children(event))
            if (at := self.model.variables[variable.name].support.positions.get(constant.value)) is not None:
                return variable.name, [at], False
        if len(names := mentioned(event)) == 1:
            key: Key = names[0]
            results = tuple(outcome_of(event, {names[0]: value}) for value in self.model.values(names[0]))
        else:
            results = self.model.circuit.values(key := self.model.circuit.key(event))
        return key, [at for at, result in enumerate(results) if result is True], UNDEFINED in results

    def _require_unreachable(self, gaps: Sequence[Mechanism]) -> None:
        """Raises `Underdetermined` if a missing row can be reached, which is just when the rest weigh less than 1."""
        mechanisms, _ = self._ancestry([gap.outputs[0] for gap in gaps])
        # Evidence that rules nothing out keeps each gap in a query that drops what it does not need.
        anything = {gap.outputs[0]: list(range(gap.shape[len(gap.inputs)])) for gap in gaps}
        weights, denominator = NetworkQuery(mechanisms, [], anything).joint()
        if weights.get(()) != denominator:
            raise Underdetermined(str(gaps[0].outputs[0]))

    def ancestors(self, goals: Sequence[Key]) -> list[Key]:
        """The goals and their ancestors, parents first, and each chain of partial results in its own order."""
        return parents_first(goals, self._inputs)

    def _inputs(self, key: Key) -> Sequence[Key]:
        if table := self.tables.get(key):  # type: ignore[call-overload]
            return table.parents  # type: ignore[no-any-return]
        if gate := self.model.circuit.gate(key):
            return gate.inputs
        raise Underdetermined(str(key))

    def _ancestry(
        self, goals: Sequence[Key], evidence: Mapping[Key, list[int]] | None = None
    ) -> tuple[list[Mechanism], tuple[CPT, ...]]:
        """The mechanisms that the goals rest on, parents first, and the tables among them.

        With `evidence`, they serve only for a query that has it.
        """
        order, found = self.ancestors(goals), list[Mechanism]()
        tables: dict[CPT, None] = {}
        turns: dict[Key, int] = {}
        for key in order:
            if not (table := self.tables.get(key)):  # type: ignore[call-overload]
                found.append(self._gate(key))
            elif len(table.targets) == 1:
                if table.loaded:
                    found.append(self._loaded(table))
                else:
                    found.append(self._observed_row(table, evidence or {}) or self._mechanism_for(table, table.targets))
                tables[table] = None
            elif table not in tables:  # it comes once, at the first of its nodes
                turns = turns or {each: turn for turn, each in enumerate(order)}
                needed = sorted(turns.keys() & table.targets, key=turns.__getitem__)
                found.append(self._mechanism_for(table, needed))
                tables[table] = None
        return found, tuple(tables)

    def _gate(self, key: Key) -> Mechanism:
        circuit = self.model.circuit
        gate = circuit.gate(key)
        assert gate
        if gate not in self._built or self._built[gate].outputs != (key,):
            self._built[gate] = Deterministic(key, gate)
        return self._built[gate]

    def _loaded(self, table: CPT) -> Mechanism:
        if (built := self._built.get(table)) is None:
            node = table.loaded
            assert node
            built = self._built[table] = Dense(Factor(table.parents + table.targets, node.weights, node.denominator))
        return built

    def _observed_row(self, table: CPT, evidence: Mapping[Key, list[int]]) -> Mechanism | None:
        """The row that the evidence picks, of a table with gaps. No other row matters, whether it is given or not."""
        if self._fill or table.from_urn or not table.is_numeric or table.is_complete(self.model):
            return None
        if any(len(evidence.get(parent, ())) != 1 for parent in table.parents):
            return None
        row = table.rows.get(tuple([self.model.values(parent)[evidence[parent][0]] for parent in table.parents]))
        return None if row is None else self._build(CPT(table.targets, (), rows={(): row}))

    def _mechanism_for(self, table: CPT, needed: Sequence[str]) -> Mechanism:
        """The mechanism for the `needed` targets of a table, which is filled first if it has gaps."""
        table = self._fill(table) if self._fill else table
        if not (table.rows and table.is_numeric):
            raise Underdetermined(needed[0])
        if table.from_urn:
            return self._urn(table, needed)
        key = table if len(needed) == len(table.targets) else (table, frozenset(needed))
        if key not in self._built:
            self._built[key] = self._build(table if key is table else _marginal(table, needed))
        return self._built[key]

    def _build(self, table: CPT) -> Mechanism:
        places = [self.model.variables[target].support.positions for target in table.targets]

        def outcomes(row: WeightRow) -> Outcomes:
            return [(tuple(map(getitem, places, values)), weight) for values, weight in row.items()]

        shape = tuple(len(self.model.values(name)) for name in table.parents + table.targets)
        limits.require("max_cells", math.prod(shape[: len(table.parents)]), f"the table of `{table.targets[0]}`")
        return Rows(table.parents, table.targets, shape, self._by_position(table, outcomes))

    def _urn(self, table: CPT, needed: Sequence[str]) -> Urn:
        places = [self.model.variables[member].support.positions for member in needed]

        def contents(row: WeightRow) -> Outcomes:
            return [(tuple(at[value] for at in places), count) for (value,), count in row.items()]

        shape = tuple(len(self.model.values(name)) for name in (*table.parents, *needed))
        return Urn(table.parents, needed, shape, self._by_position(table, contents))

    def _by_position(self, table: CPT, convert: Callable[[WeightRow], Outcomes]) -> dict[Positions, Outcomes]:
        """The table's rows, converted, under their parents' positions. Rows that were shared stay so."""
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


def are_apart(network: Network, claim: Independence) -> bool:
    """Whether, without the given nodes, no chain of tables among the ancestors joins two of the claim's groups.

    That shows the independence of many terms at once with no joint distribution. False means "not shown".
    """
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
