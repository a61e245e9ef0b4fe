"""Where prefix sums stand in for queries: a term that meets many thresholds, and a comparison of two wide terms."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from symprob import budget, limits
from symprob.budget import Price
from symprob.errors import LimitError
from symprob.inference.evaluate import Evaluator
from symprob.inference.finite.mechanisms import Outcomes, Positions, Rows
from symprob.inference.finite.network import Network
from symprob.inference.finite.prefix_sums import PrefixSums, linear_subject
from symprob.inference.tables import CPT, Joint, Underdetermined
from symprob.maths.numbers import Scalar, UndefinedValue, divide, is_rational
from symprob.model.circuit import WIDE_GATE
from symprob.model.claims import Independence
from symprob.model.distributions import Values
from symprob.model.functions import fold
from symprob.model.rewrite import may_be_undefined
from symprob.model.terms import (
    LINKS,
    TRUE,
    Const,
    Op,
    RandomVar,
    Term,
    Terms,
    all_of,
    as_number,
    conjuncts,
    is_observation,
    is_op,
    is_random,
    mentioned,
    replaced,
)

FEW_THRESHOLDS = 6  # until a term has met more, its whole distribution may well cost more than the events

_MOST_CELLS = 4_000_000
_GONE = RandomVar("")  # stands for the side that is summed out, which may itself be a sum


class _Lookup(NamedTuple):
    """Prefix sums, the part of an event that they weigh, and the factor and denominator that the rest of it brings."""

    sums: PrefixSums
    event: Term
    factor: Any
    denominator: int


class CumulativeWeights:
    """The weights of one evaluator's events. It notes the subjects of those that it has seen."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._circuit = evaluator, evaluator.model.circuit
        self._asked = 0
        self._subjects: dict[Term, tuple[Term, Term]] = {}  # each term seen, folded, with its subject
        self._uses: dict[Term, int] = {}  # how many different terms each subject has been in
        self._unsuited: set[Term] = set()
        self._rational: dict[Hashable, bool] = {}
        self._sums: dict[tuple[Terms, Term, Term], tuple[dict[Values, PrefixSums], int]] = {}
        self._apart: dict[tuple[Terms, ...], bool] = {}

    def weight(self, columns: Terms, values: Values, event: Term) -> tuple[Any, int]:
        """P(columns = values, event), as a weight and its denominator."""
        if found := self.looked_up(columns, values, event):
            return found
        joint = self._evaluator.joint(columns, event)
        return joint.weights.get(values, 0), joint.denominator

    def looked_up(self, columns: Terms, values: Values, event: Term) -> tuple[Any, int] | None:
        """The same, if the event has a subject that has met many thresholds."""
        found = self._lookup(columns, values, event, None)
        return (found.sums.total(found.event) * found.factor, found.denominator) if found else None

    def mean(self, term: Term, power: int, given: Term) -> Scalar | None:
        """The mean of a power of the term given a possible event, if its subject has met many thresholds."""
        folded, subject = self._read(term)
        found = self._lookup((), (), given, subject)
        return divide(found.sums.total(found.event, folded, power), found.sums.total(found.event)) if found else None

    def _read(self, term: Term) -> tuple[Term, Term]:
        if term not in self._subjects:
            folded = fold(term, {})
            self._subjects[term] = folded, (subject := linear_subject(folded))
            self._uses[subject] = self._uses.get(subject, 0) + 1
        return self._subjects[term]

    def _lookup(self, columns: Terms, values: Values, event: Term, subject: Term | None) -> _Lookup | None:
        self._asked += 1
        if self._asked <= FEW_THRESHOLDS:  # a single question pays nothing
            return None
        parts = [(part, *self._read(_with_columns(part, columns, values))) for part in conjuncts(event)]
        subject = subject or max((its for _, _, its in parts), key=self._uses.__getitem__, default=None)
        if not subject or self._uses[subject] <= FEW_THRESHOLDS or subject in self._unsuited or not is_random(subject):
            return None
        own = all_of(folded for _, folded, its in parts if its == subject)
        rest = all_of(part for part, _, its in parts if its != subject)
        try:
            factor, below = 1, 1
            if (columns or rest != TRUE) and self._are_apart([subject], [*columns, rest]):
                factor, below = self.weight(columns, values, rest)
                columns, values, rest = (), (), TRUE
            if self._is_rational(subject):
                sums, denominator = self._table(columns, subject, rest)
                return _Lookup(sums.get(values) or PrefixSums(subject, {}), own, factor, denominator * below)
        except (LimitError, UndefinedValue):  # the rest may have a value only where the subject's parts hold
            pass
        self._unsuited.add(subject)
        return None

    def _is_rational(self, term: Term) -> bool:
        key = self._circuit.key(term)
        if key not in self._rational:
            self._rational[key] = all(map(is_rational, self._circuit.domain(key)))
        return self._rational[key]

    def _table(self, columns: Terms, subject: Term, given: Term) -> tuple[dict[Values, PrefixSums], int]:
        """Prefix sums for each combination of the columns' values, and their denominator."""
        if (key := (columns, subject, given)) not in self._sums:
            with limits.tightened(max_cells=_MOST_CELLS):
                joint = self._evaluator.joint((*columns, subject), given)
            rows: dict[Values, dict[Any, Any]] = {}
            for values, weight in joint.weights.items():
                rows.setdefault(values[:-1], {})[values[-1]] = weight
            self._sums[key] = {values: PrefixSums(subject, its) for values, its in rows.items()}, joint.denominator
        return self._sums[key]

    def _are_apart(self, *groups: Sequence[Term]) -> bool:
        if (key := tuple(tuple(map(RandomVar, mentioned(*group))) for group in groups)) not in self._apart:
            self._apart[key] = False
            with suppress(Underdetermined):
                self._apart[key] = self._evaluator.are_apart(Independence(key, (), TRUE))
        return self._apart[key]

    def joint(self, network: Network, targets: Terms, given: Term, in_proportion: bool) -> Joint:
        """The network's joint. In `X < Y` with many values each, a Y that nothing else touches is summed out first."""
        parts = conjuncts(given)
        if (targets or len(parts) > 1) and (
            wide := {part: sides for part in parts if (sides := self._wide_sides(part))}
        ):
            with suppress(UndefinedValue):  # the other parts may have a value only where these hold
                return self._with_weighings(network, targets, parts, wide)
        return network.joint(targets, given, (), in_proportion)

    def _with_weighings(self, network: Network, targets: Terms, parts: Terms, wide: Mapping[Term, Terms]) -> Joint:
        weighed: list[Term] = []
        weighings: list[Rows] = []
        tables: list[CPT] = []
        for event, sides in wide.items():
            others = tuple(part for part in parts if part != event)
            for kept, gone in (sides, sides[::-1]):
                if not self._are_apart([gone], [kept, *targets, *others, *weighed]):
                    continue
                if weighing := self._weighing(event, kept, gone, alone := network.joint([gone], TRUE)):
                    weighings.append(weighing)
                    parts, weighed, tables = others, [*weighed, kept], [*tables, *alone.tables]
                    break
        found = network.joint(targets, all_of(parts), weighings)
        return Joint(found.weights, found.denominator, (*found.tables, *tables))

    def _wide_sides(self, event: Term) -> Terms:
        """Its two variables, or else the sides that it compares, if they have many pairs of values. Otherwise none."""
        if not isinstance(event, Op) or is_observation(event):
            return ()
        names = mentioned(event)
        sides = tuple(map(RandomVar, names)) if len(names) == 2 else event.operands if is_op(event, *LINKS) else ()
        if not sides or not all(map(is_random, sides)):
            return ()
        first, second = (len(self._circuit.domain(self._circuit.key(side))) for side in sides)
        return sides if first * second >= WIDE_GATE and all(map(self._is_rational, sides)) else ()

    def _weighing(self, event: Term, kept: Term, gone: Term, alone: Joint) -> Rows | None:
        """The event's chance at each value of the kept side. None unless it is piecewise linear in the other."""
        sums = PrefixSums(_GONE, {as_number(value): weight for (value,), weight in alone.weights.items()})
        rows: dict[Positions, Outcomes] = {}
        for at, value in enumerate(self._circuit.domain(key := self._circuit.key(kept))):
            budget.spend(Price.VALUE)
            there = fold(replaced(event, {kept: Const(value), gone: _GONE}), {})
            if linear_subject(there) != _GONE:
                return None
            rows[at,] = [((0,), sums.total(there))]
        return Rows((key,), (("chance of", event),), (len(rows), 1), rows).over(alone.denominator)


def _with_columns(event: Term, columns: Terms, values: Values) -> Term:
    """`X < Y` is a threshold on X, where Y is a column."""
    if not columns or may_be_undefined(event):
        return event
    known = {column.name: value for column, value in zip(columns, values, strict=True) if isinstance(column, RandomVar)}
    names = mentioned(event)
    return fold(event, known) if 0 < len(known.keys() & names) < len(names) else event
