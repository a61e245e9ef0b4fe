"""Graphs over the members of families that the facts entail, and d-separation in them for every size.

The members are cut into blocks at the ends of the ranges at hand. Two blocks have an edge if any of their members may.
Every path between members is then a path between blocks, so blocks that are separated have separated members.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cmp_to_key
from itertools import combinations, pairwise, product
from typing import NamedTuple

from symprob import budget
from symprob.budget import Price
from symprob.inference.any_n.index_cases import IndexCase
from symprob.inference.any_n.strips import PLACE, Strip, Strips
from symprob.maths.affine import Affine
from symprob.maths.graphs import Groups
from symprob.model.claims import Disjoint, Independence, Relation
from symprob.model.distributions import StatedPiece
from symprob.model.facts import FactBase
from symprob.model.family import Arrow, MemberDraw, Schema
from symprob.model.index_forms import affine, index_of, term_of
from symprob.model.terms import (
    TRUE,
    Const,
    Indexed,
    IndexRange,
    Member,
    MemberValue,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    ValueSymbol,
    conjuncts,
    is_op,
    op,
    walk,
)

_LONGEST_TAKEN_APART = 3
_HERE, _THERE = Affine.of("←"), Affine.of("→")  # the index of a parent, and of its child


class MemberRange(NamedTuple):
    """Members of a family, `X[]`; or one variable, at the index 0. None is no end."""

    subject: str
    low: Affine | None
    high: Affine | None

    def holds(self, index: Affine) -> list[Affine]:
        """The forms that are 0 or more where the index is in it."""
        return [*([index - self.low] if self.low else []), *([self.high - index] if self.high else [])]


class _Edge(NamedTuple):
    parent: str
    child: str
    where: tuple[Affine, ...]  # what holds of `_HERE` and `_THERE`
    is_local: bool = False  # it joins members whose indices are near


class MemberGraph(NamedTuple):
    """The joint distribution of `nodes` factorises by the edges; if there is a `context`, given one of its events."""

    nodes: tuple[MemberRange, ...]
    edges: tuple[_Edge, ...]
    context: MemberRange | None = None

    def covers(self, case: IndexCase, strip: Strip) -> bool:
        start, rest = strip.low, [each for each in self.nodes if each.subject == strip.subject]
        while not case.shows(start - strip.high - 1):
            fits = (
                it for it in rest if it.low and it.high and case.holds(start - it.low) and case.holds(it.high - start)
            )
            if (found := next(fits, None)) is None or found.high is None:
                return not case.holds(strip.high - start)
            rest.remove(found)
            start = found.high + 1
        return True

    def linked(self) -> Groups[str]:
        """The families that are cut at the same places."""
        groups = Groups[str]()
        for subject, _, _ in self.nodes:
            groups.join([subject])
        for edge in self.edges:
            for names in [(edge.parent, edge.child)] if edge.is_local else [(edge.parent,), (edge.child,)]:
                groups.join(names)
        return groups


def places_to_cut(case: IndexCase, strips: Iterable[Strip]) -> list[Affine]:
    """Where the strips start, and the places just past their ends, in order. A short one is cut at each member."""
    ends = ((it.low, it.high + 1, min((it.high - it.low).number or 0, _LONGEST_TAKEN_APART)) for it in strips)
    places = sorted({place for low, end, more in ends for place in (end, *(low + at for at in range(more + 1)))})

    def order(a: Affine, b: Affine) -> int:
        return case.holds(a - b) - case.holds(b - a)

    places.sort(key=cmp_to_key(order))
    return [place for at, place in enumerate(places) if not at or not case.holds(places[at - 1] - place)]


def cut_at(case: IndexCase, strip: Strip, starts: Sequence[Affine]) -> list[Strip]:
    """The parts of the strip between these places."""
    between = ((a, b - 1) for a, b in pairwise(starts))
    return [strip.between(a, b) for a, b in between if case.holds(a - strip.low) and case.holds(strip.high - b)]


class Blocks:
    """The moral graph of the ancestors of some strips, in blocks. `cells` are the strips, cut to fit them."""

    def __init__(self, graph: MemberGraph, case: IndexCase, strips: Strips) -> None:
        self.groups, self.cells = graph.linked(), list[Strip]()
        blocks: dict[str, list[MemberRange]] = {}
        for subjects in self.groups.all():
            own = sorted((strip for strip in strips if strip.subject in subjects), key=repr)
            starts = places_to_cut(case, own)
            self.cells += [cell for strip in own for cell in cut_at(case, strip, starts)]
            for subject in subjects:
                ends = pairwise([None, *starts, None])
                blocks[subject] = [MemberRange(subject, low, high and high - 1) for low, high in ends]
        self._around: dict[MemberRange, set[MemberRange]] = {}
        seen, pending = set[MemberRange](), list(map(_extent, self.cells))
        while pending:
            if (child := pending.pop()) in seen:
                continue
            seen.add(child)
            budget.spend(Price.GRAPH_NODE * len(graph.edges))
            edges = (edge for edge in graph.edges if edge.child == child.subject)
            pairs = ((edge, parent) for edge in edges for parent in blocks[edge.parent])
            parents = {it for edge, it in pairs if case.allows(*edge.where, *it.holds(_HERE), *child.holds(_THERE))}
            pending += parents
            for block in (child, *parents):
                self._around.setdefault(block, set()).update([child, *parents])

    def joined_to(self, cells: Iterable[Strip], given: Iterable[Strip]) -> list[Strip]:
        """The cells that a path joins to these, though `given` are known. They include these."""
        blocked, reached = set(map(_extent, given)), set(map(_extent, cells))
        pending = list(reached)
        while pending:
            fresh = self._around[pending.pop()] - blocked - reached
            reached |= fresh
            pending += fresh
        return [cell for cell in self.cells if _extent(cell) in reached]


def _extent(strip: Strip) -> MemberRange:
    return MemberRange(strip.subject, strip.low, strip.high)


class _Nodes(NamedTuple):
    """A variable, or the members `at` an index under these ranges."""

    subject: str
    at: Affine
    ranges: tuple[IndexRange, ...] = ()

    def where(self, place: Affine, mark: str = "") -> tuple[Affine, ...]:
        """What holds if `place` is the index of one. Indices with the same `mark` are the same."""
        own = {each.dummy.name: Affine.of(f"·{each.dummy.name}{mark}") for each in self.ranges}
        ends = [
            form
            for it in self.ranges
            for form in (index_of(it.dummy) - index_of(it.low), index_of(it.high) - index_of(it.dummy))
        ]
        return tuple(form.at(own) for form in (*ends, place - self.at, self.at - place))

    def extents(self, case: IndexCase) -> list[MemberRange]:
        """Members that are sure to be among them."""
        names = {each.dummy.name for each in self.ranges}
        ends = {each.dummy.name: (index_of(each.low), index_of(each.high)) for each in self.ranges}
        moving = [name for name in self.at.names if name in names]
        is_plain = len(moving) < 2 and all(self.at.times(name) == 1 for name in moving)
        if not is_plain or any(names.intersection(end.names) for its in ends.values() for end in its):
            return []
        if not all(case.shows(high - low) for name, (low, high) in ends.items() if name not in moving):
            return []
        return [MemberRange(self.subject, *(self.at.at({name: ends[name][at] for name in moving}) for at in (0, 1)))]


def _nodes(model: FactBase, term: Term, ranges: tuple[IndexRange, ...] = ()) -> _Nodes | None:
    match term:
        case RandomVar(name) if family := model.families.family_of(name):
            return _Nodes(f"{family.name}[]", Affine.of(int(name[len(family.name) :])), ranges)
        case RandomVar(name):
            return _Nodes(name, Affine(), ranges)
        case Member(name, index) if (at := affine(index)) is not None:
            return _Nodes(f"{name}[]", at, ranges)
        case Indexed("each" | "list", dummy, low, high, body) | Indexed("and", dummy, low, high, Op("=") as body):
            return _nodes(model, body, (*ranges, IndexRange(dummy, low, high)))
        case Op("=", (RandomVar(name) as variable, ValueSymbol(own, 0, among=()))) if name == own:
            return _nodes(model, variable, ranges)
        case Op("=", (Member(name, index) as variable, MemberValue(own, at, 0))) if (name, index) == (own, at):
            return _nodes(model, variable, ranges)
    return None


def _edge(parent: _Nodes, child: _Nodes, in_step: bool = True) -> _Edge:
    """Unless they go `in_step`, from each of the one to each of the other."""
    where = (*parent.where(_HERE, "" if in_step else "'"), *child.where(_THERE))
    return _Edge(parent.subject, child.subject, where, in_step and bool({*parent.at.names} & {*child.at.names}))


def _graph(
    case: IndexCase, nodes: Iterable[_Nodes], edges: Iterable[_Edge], context: MemberRange | None = None
) -> MemberGraph:
    return MemberGraph(tuple(dict.fromkeys(it for each in nodes for it in each.extents(case))), tuple(edges), context)


def entailed_graphs(model: FactBase, case: IndexCase) -> Iterator[MemberGraph]:
    """The stated graph, and one for each statement of independence."""
    if stated := _stated_graph(model, case):
        yield stated
    yield from filter(None, (_graph_of(model, case, schema) for schema in model.families.schemas))


def _stated_graph(model: FactBase, case: IndexCase) -> MemberGraph | None:
    if any(isinstance(made.law, StatedPiece) for draws in model.draws.values() for made in draws):
        return None  # such a variable is a node, and yet may depend on any other
    nodes, edges = list[_Nodes](), list[_Edge]()

    def add(child: Term, parents: Iterable[Term], ranges: tuple[IndexRange, ...]) -> None:
        own, *others = filter(None, (_nodes(model, each, ranges) for each in (child, *parents)))
        nodes.extend([own, *others])
        edges.extend(_edge(parent, own) for parent in others)

    for name, parents in model.parents.items():
        add(RandomVar(name), map(RandomVar, parents), ())
    for ranges, content, _, about in model.families.schemas:
        if isinstance(content, Arrow):
            add(content.child, [content.parent], ranges)
        elif isinstance(content, MemberDraw):
            add(content.target, content.parents, ranges)
        is_tied = content is None or (isinstance(content, MemberDraw) and content.from_urn)
        tied = [part for part in walk(*about) if isinstance(part, Member | RandomVar)] if is_tied else []
        names = {f"{it.family}[]" if isinstance(it, Member) else it.name for it in tied}
        names |= {each.subject for it in tied if (each := _nodes(model, it))}
        edges += [_Edge(a, b, ()) for a, b in product(sorted(names), repeat=2)]
    return _graph(case, nodes, edges) if nodes else None


def _graph_of(model: FactBase, case: IndexCase, schema: Schema) -> MemberGraph | None:
    claim = (
        _as_independence(model, case, schema.content.formula)
        if isinstance(schema.content, Relation)
        else schema.content
    )
    if not isinstance(claim, Independence) or claim.condition != TRUE:
        return None
    if any(isinstance(part, RandomVar) and model.variables[part.name].definition for part in walk(*claim.terms)):
        return None
    if not schema.ranges:
        return _given_the_rest(model, case, claim.groups, claim.given)
    if len(schema.ranges) > 1:
        return None
    (dummy, low, high), given = schema.ranges[0], claim.given
    is_once = all(dummy not in walk(term) for term in claim.members)
    if is_once and len(given) == 1 and isinstance(given[0], Member) and given[0].index == dummy:
        cases = MemberRange(f"{given[0].family}[]", index_of(low), index_of(high))
        graph = _given_the_rest(model, case, claim.groups, ())
        is_apart = graph and all(each.subject != cases.subject for each in graph.nodes)
        return graph._replace(context=cases) if graph and is_apart and cases in dict(disjoint_events(model)) else None
    if each := _each_of_the_later(model, case, claim, schema.ranges[0]):
        return _given_the_rest(model, case, [(each,)], given)
    return _in_order(model, case, claim, schema.ranges[0])


def _each_of_the_later(model: FactBase, case: IndexCase, claim: Independence, over: IndexRange) -> Term | None:
    """All the members, if the claim makes each independent of those after it, given no other member."""
    match claim.groups:
        case ((Member(name, index) as member,), others) if index == over.dummy:
            family, at = model.families.by_name[name], Affine.of(over.dummy.name)
            later = MemberRange(f"{name}[]", at + 1, high := index_of(family.high))
            is_whole = over.low == Const(family.low) and index_of(over.high) in (high, high - 1)
            nodes = [_nodes(model, term) for term in others]
            has_later = None not in nodes and any(later in its.extents(case) for its in nodes if its)
            if is_whole and has_later and not any(isinstance(part, Member) for part in walk(*claim.given)):
                return Indexed("each", over.dummy, over.low, family.high, member)
    return None


def _given_the_rest(model: FactBase, case: IndexCase, groups: Sequence[Terms], given: Terms) -> MemberGraph | None:
    """The graph in which the groups have `given` as parents, and no edge joins two of them."""
    parts = [[_nodes(model, term) for term in terms] for terms in (given, *groups)]
    found = [[each for each in part if each] for part in parts]
    if list(map(len, found)) != list(map(len, parts)):
        return None
    edges = [_edge(a, b, in_step=False) for a in found[0] for part in found for b in part]
    for group, nodes in zip(groups, found[1:], strict=True):
        if not (isinstance(group[0], Indexed) and group[0].operator == "each"):
            edges += [_edge(a, b, in_step=False) for a, b in product(nodes, repeat=2)]
    everything = [each for part in found for each in part]
    pairs = ((a, b) for a, b in combinations(everything, 2) if a.subject == b.subject)
    if any(case.allows(*a.where(_HERE, "'"), *b.where(_HERE)) for a, b in pairs):
        return None
    return _graph(case, everything, edges)


def _in_order(model: FactBase, case: IndexCase, claim: Independence, over: IndexRange) -> MemberGraph | None:
    """The graph of `X[i] ⊥ X[1..i-2] | X[i-1]`: each member needs only `given`, out of all that come before it."""
    if len(claim.groups) != 2:
        return None
    alone, before = sorted(claim.groups, key=lambda group: not (len(group) == 1 and isinstance(group[0], Member)))
    own = _nodes(model, alone[0], (over,))
    parents, others = ([_nodes(model, term, (over,)) for term in terms] for terms in (claim.given, before))
    if not own or len(alone) > 1 or None in parents + others or own.at.times(name := over.dummy.name) != 1:
        return None
    family = model.families.by_name[own.subject[:-2]]
    plain = [each for each in parents if each and each.subject != own.subject]
    earlier = [each for each in parents + others if each and each.subject == own.subject]
    inside = case.given(*_Nodes("", Affine.of(name), (over,)).where(Affine.of(name)))
    if any(each.subject.endswith("[]") for each in plain):
        return None
    spans = [it for each in earlier for it in each._replace(ranges=each.ranges[1:]).extents(inside)]
    start = Affine.of(family.low)
    for span in spans * len(spans):  # together they must be all the members before this one
        if span.low and span.high and (span.low - start).number is not None and (span.low - start).constant <= 0:
            start = span.high + 1 if start.times(name) == 0 or ((span.high + 1 - start).number or 0) > 0 else start
    if (
        start != own.at
        or not all(it.high and inside.shows(own.at - it.high - 1) for it in spans)
        or len(spans) < len(earlier)
    ):
        return None
    first, last = (own.at.at({name: index_of(end)}) for end in (over.low, over.high))
    edges = [_edge(parent, own) for parent in parents if parent]
    edges += [_Edge(it.subject, other.subject, (_HERE, _HERE * -1)) for it in plain for other in (*plain, own)]
    edges.append(_Edge(own.subject, own.subject, (first - 1 - _HERE, first - 1 - _THERE)))
    nodes = (
        MemberRange(own.subject, Affine.of(family.low), last),
        *(MemberRange(it.subject, Affine(), Affine()) for it in plain),
    )
    return MemberGraph(nodes, tuple(edges))


def _as_independence(model: FactBase, case: IndexCase, formula: Term) -> Independence | None:
    """What an equation between probabilities at each value says, if it is a textbook's way to state independence."""
    sides = formula.operands if is_op(formula, "=") else ()
    for pair in (sides, sides[::-1]):
        match pair:
            case Prob(Indexed("and", i, low, high, event) as whole, given), Indexed("*", j, a, b, Prob(factor, its)):
                is_product = given == its and case.canonical(whole) == case.canonical(Indexed("and", j, a, b, factor))
                if is_product and j not in walk(its) and _are_values(event, given):
                    return Independence(((Indexed("each", i, low, high, event),),), conjuncts(given), TRUE)
            case Prob(Op("=", (Member(family, index) as member, MemberValue())) as event, much), Prob(same, less):
                start, end = Const(model.families.by_name[family].low), term_of(index_of(index) - 1, ())
                each = op("=", Member(family, PLACE), MemberValue(family, PLACE))
                wider = set(map(case.canonical, conjuncts(much)))
                others = {
                    case.canonical(it) for it in conjuncts(less) if not any(isinstance(p, Member) for p in walk(it))
                }
                is_history = wider == {case.canonical(Indexed("and", PLACE, start, end, each)), *others}
                is_alone = len(others) == len(conjuncts(less)) and others <= wider and _are_values(much)
                if same == event and (is_history or is_alone) and _nodes(model, event) and _are_values(less):
                    return Independence(((member,), conjuncts(much)), conjuncts(less), TRUE)
    return None


def _are_values(*events: Term) -> bool:
    """Whether they are equations, unlike a bare event, which says nothing of its complement."""
    parts = (part.body if isinstance(part, Indexed) else part for event in events for part in conjuncts(event))
    return all(is_op(part, "=") for part in parts)


def disjoint_events(model: FactBase) -> Iterator[tuple[MemberRange, bool]]:
    """The ranges of members of which no two happen together, each with whether one must."""
    for ranges, content, _, _ in model.families.schemas:
        for item in content.events if isinstance(content, Disjoint) and not ranges else ():
            if not (isinstance(item, Indexed) and item.operator == "each"):
                continue
            if isinstance(item.body, Member) and item.body.index == item.dummy:
                is_whole = isinstance(content, Disjoint) and content.exhaustive and len(content.events) == 1
                yield MemberRange(f"{item.body.family}[]", index_of(item.low), index_of(item.high)), is_whole
