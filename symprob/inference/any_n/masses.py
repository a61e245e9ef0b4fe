"""The probability of a set of strips, or the mean of their product, as a ratio of polynomials in simpler ones.

It splits wherever a graph separates it, M(a, b, z) = M(a, z) M(b, z) / M(z), and along a range of members wherever each
depends only on the last few. As in `inference.symbolic`, such identities hold where no probability is 0, and so by
continuity wherever both sides are defined.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import combinations

from symprob import budget
from symprob.budget import Price
from symprob.inference.any_n.index_cases import IndexCase, NotShown, Unsettled
from symprob.inference.any_n.member_graphs import Blocks, MemberGraph, MemberRange, disjoint_events
from symprob.inference.any_n.strips import Strip, StripReader, Strips, measure_of
from symprob.maths.affine import Affine
from symprob.maths.polynomial import Polynomial
from symprob.maths.quotients import Quotient
from symprob.model.facts import FactBase
from symprob.model.support import Finite
from symprob.model.terms import Const, Member, RandomVar, Term, ValueSymbol, children, op
from symprob.model.variables import Kind

UNIT, NOTHING = Quotient.of(1), Quotient.of(0)
_MOST_VALUES = 12  # of a variable whose last value is what the others leave
_LONGEST_MEMORY = 2  # members before it that one may depend on


@dataclass(frozen=True)
class Assumed:
    """What one attempt at a proof takes from the facts."""

    graph: MemberGraph | None = None
    are_disjoint: bool = False
    uniform: frozenset[str] = frozenset()  # variables with no parents, whose values are equally likely
    cases: str = ""  # a variable with listed values, by which every probability is split


@dataclass
class FormAtoms:
    """The term that each unknown stands for, and its strips if it is a probability or a mean."""

    terms: list[Term] = field(default_factory=list)
    strips: dict[int, Strips] = field(default_factory=dict)
    _places: dict[Term, int] = field(default_factory=dict)

    def of(self, term: Term, strips: Strips | None = None) -> Quotient:
        if (place := self._places.setdefault(term, len(self.terms))) == len(self.terms):
            self.terms.append(term)
        if strips is not None:
            self.strips[place] = strips
        return Quotient.of(Polynomial.unknown(place))


class StripMasses(ABC):
    """The part of the normal form that knows the graph and the partitions."""

    def __init__(self, model: FactBase, case: IndexCase, assumed: Assumed) -> None:
        self.model, self.case, self.assumed, self.atoms = model, case, assumed, FormAtoms()
        self.disjoint = list(disjoint_events(model)) if assumed.are_disjoint else []
        self._found: dict[tuple[Strips, IndexCase], Quotient] = {}
        self._given, self._coarse = set[str](), set[str]()

    @abstractmethod
    def over(self, operator: str, low: Affine, high: Affine, body: Callable[[Affine], Quotient]) -> Quotient:
        """The sum or the product of `body` over a range."""

    @property
    def reader(self) -> StripReader:
        return StripReader(self.model, self.case)

    @contextmanager
    def supposing(self, *forms: Affine) -> Iterator[None]:
        before, self.case = self.case, self.case.given(*forms)
        try:
            yield
        finally:
            self.case = before

    def mass(self, *strips: Strip) -> Quotient:
        nonempty = [strip for strip in strips if self.case.holds(strip.high - strip.low)]
        if (merged := self.reader.merged(map(self._shortened, nonempty))) is None:
            return NOTHING
        if (key := (merged, self.case)) not in self._found:
            budget.spend(Price.MARGINAL)
            self._note(coarse=[strip.subject for strip in merged if strip.value is None])
            self._found[key] = (
                (self._by_disjointness(merged) or self._split(merged) or self._atom(merged)) if merged else UNIT
            )
        return self._found[key]

    def _shortened(self, strip: Strip) -> Strip:
        is_one = not strip.is_single and self.case.shows(strip.low - strip.high)
        return strip.between(strip.low, strip.low) if is_one else strip

    def _note(self, given: list[str] | None = None, coarse: list[str] | None = None) -> None:
        """A test such as `X > 1` counts as a part of the variable's value, so one that has any is never given."""
        self._given.update(given or ())
        self._coarse.update(coarse or ())
        if self._given & self._coarse:
            raise NotShown

    def is_inside(self, strip: Strip, extent: MemberRange) -> bool:
        ends = (*extent.holds(strip.low), *extent.holds(strip.high))
        return strip.subject == extent.subject and isinstance(strip.test, Member) and all(map(self.case.holds, ends))

    def _by_disjointness(self, strips: Strips) -> Quotient | None:
        for extent, is_whole in self.disjoint:
            own = sorted((it for it in strips if not it.is_a_number and self.is_inside(it, extent)), key=repr)
            true, false = ([it for it in own if it.power == power] for power in (1, 0))
            if true[1:] or any(self.case.holds(it.high - it.low - 1) for it in true):
                return NOTHING
            if false:
                return self.mass(*strips.difference(false)) if true else self._none_of(false[0], strips - {false[0]})
            if true and is_whole and extent.low and extent.high and self.case.shows(extent.low - extent.high):
                return self.mass(*strips.difference(true))
        return None

    def _none_of(self, strip: Strip, rest: Strips) -> Quotient:
        def one(at: Affine) -> Quotient:
            return self.mass(*rest, Strip(strip.subject, at, at, strip.test, 1))

        return self.mass(*rest) - self.over("+", strip.low, strip.high, one)

    def _split(self, strips: Strips) -> Quotient | None:
        graph, context = self.assumed.graph, list[Strip]()
        if graph and graph.context:
            context = [it for it in strips if it.power and it.is_single and self.is_inside(it, graph.context)]
        strips = strips.difference(context)
        if (
            graph is None
            or len(context) != bool(graph.context)
            or (len(strips) < 2 and all(it.is_single for it in strips))
        ):
            return None
        if any(strip.subject == extent.subject for strip in strips for extent, _ in self.disjoint):
            return None
        if not all(graph.covers(self.case, strip) for strip in sorted(strips, key=repr)):
            return None
        blocks = Blocks(graph, self.case, strips)
        for a, b in combinations(cells := blocks.cells, 2):
            given = [it for it in cells if it.value and it[:3] not in (a[:3], b[:3])]
            if b not in (side := blocks.joined_to([a], given)):
                self._note(given=[it.subject for it in given])
                others = [it for it in cells if it not in side]
                parts = self.mass(*side, *given, *context) * self.mass(*others, *context)
                return self.divided(parts, self.mass(*given, *context))
        for cell in (it for it in cells if not it.is_single):
            together = blocks.groups.with_all_joined([cell.subject])
            column = [it for it in cells if it.subject in together and it[1:3] == cell[1:3]]
            if found := self._along(graph, column, [it for it in cells if it not in column], context):
                return found
        return None

    def _along(
        self, graph: MemberGraph, column: list[Strip], rest: list[Strip], context: list[Strip]
    ) -> Quotient | None:
        """The chain rule along a range, if the members at each index depend only on the few before them."""
        low, high = column[0].low, column[0].high

        def part(first: Affine, last: Affine) -> list[Strip]:
            return [strip.between(first, last) for strip in column]

        def window(at: Affine, memory: int) -> list[Strip]:
            return [*rest, *(strip for back in range(memory) for strip in part(at - back - 1, at - back - 1))]

        at = Affine.of("→ along")
        for memory in range(_LONGEST_MEMORY + 1):
            given = window(at, memory)
            if not all(strip.value for strip in given):
                return None
            inside = self.case.given(at - low - memory - 1, high - at)
            try:
                blocks = Blocks(graph, inside, frozenset([*given, *part(low, at - memory - 1), *part(at, at)]))
            except Unsettled as split:
                if split.form.times("→ along"):
                    return None
                raise
            earlier = {strip[:2] for strip in column}
            fixed = [it for it in blocks.cells if it.high != at and it[:2] not in earlier]
            if all(it.high == at for it in blocks.joined_to(part(at, at), fixed)):
                if not all(
                    self.case.holds(high - low - more) for more in range(1, memory + 2)
                ):  # so short is one length
                    continue
                self._note(given=[strip.subject for strip in given])

                def step(index: Affine, memory: int = memory) -> Quotient:
                    before = [*window(index, memory), *context]
                    return self.divided(self.mass(*before, *part(index, index)), self.mass(*before))

                return self.mass(*rest, *context, *part(low, low + memory)) * self.over(
                    "*", low + memory + 1, high, step
                )
        return None

    def divided(self, top: Quotient, bottom: Quotient) -> Quotient:
        if not bottom.scale:
            raise NotShown
        return top * bottom**-1

    def values_of(self, subject: str) -> tuple[Const, ...]:
        """Those of a variable or a family, if they are listed and few."""
        family = self.model.families.by_name.get(subject.removesuffix("[]")) if subject.endswith("[]") else None
        variable = family.member if family else self.model.variables.get(subject)
        values = variable.support.values if variable and isinstance(variable.support, Finite) else ()
        return tuple(map(Const, values)) if len(values) <= _MOST_VALUES else ()

    def taking(self, subject: str, at: Affine, variable: Term, value: Const) -> Strip:
        """The strip that gives the variable, or one member, this value."""
        if self.model.kind(variable) is Kind.EVENT:
            return Strip(subject, at, at, variable, int(bool(value.value)))
        return Strip(subject, at, at, op("=", variable, value), 1)

    def _atom(self, strips: Strips) -> Quotient:
        """An event that is false, or the last value of a variable, is what the others leave."""
        for strip in sorted((it for it in strips if it.is_single and not it.is_a_number), key=repr):
            rest, values = strips - {strip}, self.values_of(strip.subject)
            is_its_own = isinstance(strip.value, ValueSymbol) and strip.value.variable == strip.subject
            if strip.subject in self.assumed.uniform and not rest and (is_its_own or strip.value in values):
                share = self.atoms.of(op("share", RandomVar(strip.subject)), frozenset())
                return Quotient.of(len(values)) ** -1 if values else share
            if not strip.power:
                return self.mass(*rest) - self.mass(*rest, strip._replace(power=1))
            if isinstance(strip.value, Const) and children(strip.test)[1:] and strip.value in values[-1:]:
                others = (self.taking(strip.subject, strip.low, children(strip.test)[0], it) for it in values[:-1])
                return self.mass(*rest) - Quotient.sum(self.mass(*rest, other) for other in others)
        return self.atoms.of(self.case.canonical(measure_of(strips)), strips)
