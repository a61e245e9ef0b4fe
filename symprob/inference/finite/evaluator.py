"""Probabilities and moments from a network of tables."""

from collections.abc import Sequence
from typing import Protocol

from symprob.inference.evaluate import Evaluator, ImpossibleCondition, Symbols, share
from symprob.inference.finite.compiled import CompiledModel
from symprob.inference.finite.cumulative import CumulativeWeights
from symprob.inference.finite.means import Means
from symprob.inference.finite.network import Network, are_apart
from symprob.inference.tables import Joint, Underdetermined
from symprob.inference.unroll import symbol_values
from symprob.maths.numbers import Scalar, UndefinedValue, square_root
from symprob.model.claims import Independence
from symprob.model.distributions import Values
from symprob.model.facts import FactBase
from symprob.model.functions import UNDEFINED, outcome_of
from symprob.model.terms import (
    TRUE,
    Aggregate,
    Const,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    Value,
    ValueSymbol,
    all_of,
    children,
    conjuncts,
    is_observation,
    is_random,
    mentioned,
    with_children,
)
from symprob.model.unparse import text_of


class _NetworkSource(Protocol):
    """Where an evaluator gets its tables: the facts themselves, or one distribution that they allow."""

    model: FactBase
    known: dict[str, Value]

    def network_for(self, names: Sequence[str]) -> Network: ...


class NetworkEvaluator(Evaluator):
    """Weighs events in a network of tables, and keeps each joint table that it has worked out."""

    def __init__(self, source: _NetworkSource) -> None:
        super().__init__(source.model, source.known)
        self.source = source
        self._joints: dict[tuple[Terms, Term, bool], Joint] = {}
        self._sums: dict[tuple[Joint, int], dict[Values, int]] = {}
        self._cumulative = CumulativeWeights(self)

    def most_probable(self, targets: Sequence[str], given: Term) -> list[Values]:
        self._require_defined(tuple(map(RandomVar, targets)), given)
        found, tables = self.source.network_for([*targets, *mentioned(given)]).best(targets, given)
        if not found:
            raise ImpossibleCondition.of(self.random(given, {}))
        self.tables_used.append(tables)
        return found

    def posteriors(self, names: Sequence[str], given: Term) -> dict[str, list[int]]:
        return self.source.network_for(()).posteriors(names, given)

    def are_apart(self, claim: Independence) -> bool:
        return are_apart(self.source.network_for(mentioned(*claim.terms)), claim)

    def joint(self, targets: Terms, given: Term, in_proportion: bool = False) -> Joint:
        """`in_proportion` allows the weights to be off by one positive factor, which can save work."""
        if (joint := self._joints.get((targets, given, in_proportion))) is None:
            network = self.source.network_for(mentioned(*targets, given))
            joint = self._cumulative.joint(network, targets, given, in_proportion)
            self._joints[targets, given, in_proportion] = joint
            self.tables_used.append(joint.tables)
        return joint

    def random(self, term: Term, symbols: Symbols) -> Term:
        """A random term with numbers in place of its symbols, parameters and inner probabilities."""
        if isinstance(term, RandomVar | Const) or is_observation(term):
            return term
        if isinstance(term, Aggregate) and is_random(term):
            bodies = (
                self.random(term.body, {**symbols, **values}) for values in symbol_values(self.model, term.symbols)
            )
            return Op("+" if term.operator == "sum" else "*", tuple(bodies))
        if isinstance(term, Op):
            return with_children(term, lambda part: self.random(part, symbols))
        return Const(self._strictly(term, symbols))

    def _columns(self, event: Term, symbols: Symbols) -> tuple[Terms, Values, Term]:
        """Splits an event into the variables that it compares with symbols, those symbols' values, and the rest.

        The variables become columns of one joint table, which serves every value of the symbols.
        """
        columns, values, rest = [], [], []
        for part in conjuncts(event):
            match part:
                case Op("=", (RandomVar() as column, ValueSymbol() as symbol)):
                    columns.append(column)
                    values.append(symbols[symbol])
                case _:
                    rest.append(self.random(part, symbols))
        return tuple(columns), tuple(values), all_of(rest)

    def _summed(self, joint: Joint, kept: int) -> dict[Values, int]:
        """The joint table summed over all but its first `kept` columns."""
        if (joint, kept) not in self._sums:
            sums: dict[Values, int] = {}
            for values, weight in joint.weights.items():
                sums[values[:kept]] = sums.get(values[:kept], 0) + weight
            self._sums[joint, kept] = sums
        return self._sums[joint, kept]

    def _measure(self, term: Prob | Moment, symbols: Symbols) -> Scalar:
        return self._probability(term, symbols) if isinstance(term, Prob) else self._moment(term, symbols)

    def _probability(self, term: Prob, symbols: Symbols) -> Scalar:
        known, known_values, evidence = self._columns(term.given, symbols)
        asked, asked_values, event = self._columns(term.event, symbols)
        self._require_defined(known, evidence)
        self._require_defined(asked, evidence)
        columns, values, both = known + asked, known_values + asked_values, all_of([event, evidence])
        above = self._cumulative.looked_up(columns, values, both)
        if not above and (event == TRUE or (not asked and self._is_about_one_variable(event))):
            # One table gives both the numerator and the denominator.
            joint = self.joint(columns + tuple(map(RandomVar, mentioned(event))), evidence, in_proportion=True)
            top = sum(joint.weights.get(values + cell, 0) for cell in self._cells(event))
            bottom = self._summed(joint, len(known)).get(known_values, 0)
        else:
            below = self._cumulative.weight(known, known_values, evidence)
            above = above or (self._cumulative.weight(columns, values, both) if below[0] else below)
            top, bottom = above[0] * below[1], below[0] * above[1]
        if not bottom:
            raise ImpossibleCondition.of(self.random(term.given, symbols))
        return share(top, bottom)

    def _require_defined(self, columns: Terms, given: Term) -> None:
        """Raises `UndefinedValue` if a column such as `1/X` has no value on some outcome that can occur."""
        circuit = self.model.circuit
        for column in columns:
            may_be_undefined = circuit.domain(circuit.key(column))[-1] is UNDEFINED
            if may_be_undefined and (UNDEFINED,) in self.joint((column,), given).weights:
                raise UndefinedValue(f"`{text_of(column)}` is undefined on some outcome that can occur")

    def _cells(self, event: Term) -> list[Values]:
        """The values at which an event about one variable holds. For `TRUE`, the one empty combination."""
        if event == TRUE:
            return [()]
        match event:
            case Op("=", (RandomVar(name), Const(value))) if value in self.model.variables[name].support.positions:
                return [(value,)]
        (name,) = mentioned(event)
        return [(value,) for value in self.model.values(name) if outcome_of(event, {name: value})]

    def _is_about_one_variable(self, event: Term) -> bool:
        """Whether it mentions one variable, which is not a `let`, and is defined at each of its values."""
        names = mentioned(event)
        if len(names) != 1 or self.model.variables[names[0]].definition is not None:
            return False
        if is_observation(event) and UNDEFINED not in (
            part.value for part in children(event) if isinstance(part, Const)
        ):
            return True
        return all(outcome_of(event, {names[0]: value}) is not UNDEFINED for value in self.model.values(names[0]))

    def _moment(self, term: Moment, symbols: Symbols) -> Scalar:
        if term.kind == "entropy":
            from symprob.inference.entropy import entropy_in

            return entropy_in(self, term, symbols)
        operands = [self.random(operand, symbols) for operand in term.operands]
        given = self.random(term.given, symbols)
        if not self._cumulative.weight((), (), given)[0]:
            raise ImpossibleCondition.of(given)
        has_facts = isinstance(self.source, CompiledModel)
        network = self.source.network_for(mentioned(*operands, given)) if has_facts else None
        means = Means(self, self._cumulative, network, given)
        if term.kind == "E":
            return means.expectation(operands[0])
        covariance = means.covariance(operands[0], operands[-1])
        return square_root(covariance) if term.kind == "SD" else covariance


class InstanceEvaluator(NetworkEvaluator):
    """For one instance of variables of any size. What holds in it says nothing of them, so they count as open."""

    def value(self, term: Term, symbols: Symbols) -> Value:
        for name in self.model.unlisted(term) if isinstance(term, Prob | Moment | Aggregate | ValueSymbol) else ():
            raise Underdetermined(name)
        return super().value(term, symbols)

    def joint(self, targets: Terms, given: Term, in_proportion: bool = False) -> Joint:
        for name in self.model.unlisted(*targets, given):
            raise Underdetermined(name)
        return super().joint(targets, given, in_proportion)

    def posteriors(self, names: Sequence[str], given: Term) -> dict[str, list[int]]:
        return {}
