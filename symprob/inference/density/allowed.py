"""The values of the parameters that the facts allow, as disjoint regions. With none, the facts are inconsistent."""

from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from operator import methodcaller
from typing import NamedTuple

from sympy import Expr, S, Symbol

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.inference.conflicts import Doubt
from symprob.inference.density.independent import are_independent
from symprob.inference.density.joint_law import JointLaw, worlds_of
from symprob.inference.density.linear_normals import ldl_factors
from symprob.inference.density.quantities import Quantities
from symprob.inference.density.stated_nodes import CdfNode, DensityNode, StatedNode
from symprob.inference.density.term_values import SIGNS_OF, TermValues
from symprob.inference.density.truths import holds_for_each_value
from symprob.inference.density.urn_nodes import UrnNode, has_enough
from symprob.inference.density.worlds import DrawnNode, LawNode, Unstated, World, can_occur
from symprob.inference.engine import Engine
from symprob.maths.calculus.cells import segments
from symprob.maths.calculus.forms import INFINITE, NoRule, has_floor, linear
from symprob.maths.calculus.monotone_roots import as_a_line
from symprob.maths.calculus.regions import Axes, Region, cases
from symprob.maths.calculus.sample_points import points_of
from symprob.maths.calculus.short_forms import short_form
from symprob.maths.calculus.signs import NIL, NONNEGATIVE, POSITIVE, Bracket
from symprob.maths.conditions import End, Interval
from symprob.maths.numbers import UndefinedValue
from symprob.model.claims import Claim, Disjoint, Fact, Independence, Relation
from symprob.model.distributions import Draw, Listed, NamedDistribution, StatedPiece, WeightRow, as_term, law_terms
from symprob.model.dummies import free_dummies
from symprob.model.infinite_distributions import JointNormal
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Op,
    Param,
    RandomVar,
    Term,
    all_of,
    any_of,
    conjuncts,
    free_symbols,
    has_probability,
    is_op,
    minus,
    op,
    parameters_in,
)

_FIRST, _OF_NODES, _OF_CLAIMS = range(3)  # a later test may need what an earlier one has made a distribution


class _Test(NamedTuple):
    """What some facts need of the parameters. `fault` says what is wrong if no values pass."""

    stage: int
    facts: Sequence[Fact]
    passes: Callable[[TermValues], bool]
    fault: str = ""
    is_a_model_error: bool = False
    may_wait: bool = False  # a further piece may yet mend it


@dataclass
class Allowed:
    """If `doubt` says that a fact could not be used, the regions may hold values that it rules out."""

    regions: list[Region]
    doubt: Doubt | None = None
    failed: _Test | None = None
    is_exact: bool = True


def allowed_by(law: JointLaw, facts: Sequence[Fact], finite: Engine, in_tables: Sequence[str]) -> Allowed:
    """What the facts allow, beside those of the engine for tabled variables, with the parameters `in_tables`."""
    quantities = Quantities(law)
    found = _by_the_tables(law, quantities, facts, finite, in_tables)
    is_shared = any(name in in_tables for fact in facts for name in law.model.subjects(fact.content))
    if is_shared and not found.is_exact:
        found.doubt = Doubt("both kinds")
    for test in sorted(_tests(law, facts), key=lambda each: each.stage):
        try:
            regions = _where(found.regions, quantities, test.passes)
        except (NoRule, Undecided) as why:
            found.doubt = Doubt("one fact", test.facts[-1].span.line, str(why))
            found.is_exact = False
            continue
        with suppress(NoRule, Undecided), budget.allow(Share.ONE_FACT):
            if test.stage != _OF_NODES and not all(map(_is_solvable, regions)):
                regions = _by_a_root(found.regions, quantities, test.facts[-1])
        if not regions:
            return Allowed([], failed=test)
        found.regions = regions
    for node in (each for each in nodes_of(law, facts) if isinstance(each, CdfNode) and not each.parents):
        with suppress(NoRule, Undecided):
            found.regions = _without_jumps(node, found.regions, quantities)
    if not found.doubt and not any(map(_has_a_point, found.regions)):
        found.doubt = Doubt("parameters")
    return found


def _by_the_tables(
    law: JointLaw, quantities: Quantities, facts: Sequence[Fact], finite: Engine, names: Sequence[str]
) -> Allowed:
    """Each parameter within its range, and each row a distribution. That is all that draws say, but claims say more."""
    laws = (fact.content.law for fact in facts if isinstance(fact.content, Draw))
    terms = [term for its in laws for term in ((its.range,) if isinstance(its, StatedPiece) else law_terms(its))]
    terms += (term for row in law.member_rows for term in row.terms)
    claims = (fact.content.formula for fact in facts if isinstance(fact.content, Relation))
    indices = (index.name for claim in claims for index in free_dummies(claim))
    whole, kept = frozenset(map(Symbol, [*law.model.whole, *indices])), frozenset(map(Symbol, parameters_in(*terms)))
    regions = [
        Region(Axes(whole, inner=tuple(_following_a_size(facts, whole, kept | set(map(Symbol, names)))), kept=kept))
    ]
    try:
        with budget.allow(Share.ONE_FACT):
            ranges = {name: finite.solver(Param(name)).range_of(Param(name)) for name in names}
        regions = _where(regions, quantities, methodcaller("holds", all_of(map(_in_a_range, ranges, ranges.values()))))
        free = [name for name in names if any(name not in map(str, each.solved) for each in regions)]
        if len(free) > 1:
            rows = {
                id(row): row
                for table in finite.tables.values()
                if len(table.parameters) > 1
                for row in table.rows.values()
            }
            regions = _where(regions, quantities, methodcaller("holds", all_of(map(_is_a_row, rows.values()))))
    except (NoRule, Undecided):
        return Allowed(regions, is_exact=False)
    has_claims = any(isinstance(fact.content, Claim) and fact not in facts for fact in finite.facts)
    return Allowed(regions, is_exact=len(free) < 2 or not has_claims)


def _following_a_size(facts: Sequence[Fact], whole: Set[Symbol], used: Set[Symbol]) -> Iterator[Symbol]:
    """The p of `p = λ/n` and of `λ = n p`: the parameter of a draw that is solved for, and so moves as n does."""
    claims = (fact.content.formula for fact in facts if whole and isinstance(fact.content, Relation))
    for equation in (part for claim in claims for part in conjuncts(claim) if is_op(part, "=")):
        if len(symbols := set(map(Symbol, parameters_in(equation)))) > 1 and symbols & whole:
            alone = [Symbol(side.name) for side in equation.operands if isinstance(side, Param)]
            chances = (symbols & used) - whole
            yield from chances if len(chances) == 1 else [each for each in alone if each in used][:1]


def _in_a_range(name: str, intervals: Sequence[Interval]) -> Term:
    def within(end: End, link: str) -> Term:
        return (
            TRUE if end.value is None else op(link if end.point is None else link + "=", Param(name), Const(end.value))
        )

    return any_of(all_of([within(each.low, ">"), within(each.high, "<")]) for each in intervals)


def _is_a_row(row: WeightRow) -> Term:
    weights = list(map(as_term, row.values()))
    return all_of([*(op(">=", weight, ZERO) for weight in weights), op("=", op("+", *weights), ONE)])


def _has_a_point(region: Region) -> bool:
    """False means "not found"."""
    with suppress(NoRule, Undecided), budget.allow(Share.SAMPLES):
        return next(points_of(region, ()), None) is not None
    return False


def _where(regions: Sequence[Region], quantities: Quantities, passes: Callable[[TermValues], bool]) -> list[Region]:
    def is_passed(region: Region) -> bool:
        with suppress(UndefinedValue):
            return passes(quantities.on(region))
        return False

    with budget.allow(Share.ONE_FACT):
        parts = (part for region in regions for part, holds in cases(region, is_passed) if holds)
        return [part for part in parts if part in regions or not part.is_empty()]


def _is_solvable(region: Region) -> bool:
    """Whether the rules find the values of each real parameter that brackets on it alone allow."""
    lone = [each for each in region.brackets if len(each.expression.free_symbols) == 1]
    curved = {x for each, _ in lone for x in each.free_symbols if not linear(each, x) and not has_floor(each)}
    try:
        for x in sorted(curved - region.axes.whole - set(region.solved), key=str):
            own = [each for each in lone if each.expression.has_free(x)]
            segments(x, (Bracket(each, NONNEGATIVE if signs == NIL else signs) for each, signs in own), Region(Axes()))
    except NoRule:
        return False
    return True


def _by_a_root(regions: Sequence[Region], quantities: Quantities, fact: Fact) -> list[Region]:
    """Where a comparison holds whose sides cross at one value of a parameter, as in `P(T > c) = 0.05`."""
    formula = fact.content.formula if isinstance(fact.content, Relation) else None
    if not isinstance(formula, Op) or formula.operator not in SIGNS_OF or free_symbols(formula):
        raise NoRule("it is not one comparison")
    gap, found = minus(*formula.operands), list[Region]()
    for region in regions:
        for part, value in cases(region, lambda its: its.reduced(quantities.on(its).or_nan(gap))):
            if value is not S.NaN and not part.is_empty():
                holds = methodcaller("has", as_a_line(value, part), SIGNS_OF[formula.operator])
                found += (each for each, is_met in cases(part, holds) if is_met and not each.is_empty())
    return found


def nodes_of(law: JointLaw, facts: Sequence[Fact]) -> dict[LawNode, list[Fact]]:
    """Each node that the facts draw or state in full, with those facts."""
    found: dict[str, list[Fact]] = {}
    for fact in facts:
        if isinstance(fact.content, Draw) and fact.content.targets[0] in law.untabled:
            found.setdefault(fact.content.targets[0], []).append(fact)
    nodes: dict[LawNode, list[Fact]] = {}
    for name, its in found.items():
        with suppress(NoRule):
            nodes[law.node(name)] = its
    return nodes


def _tests(law: JointLaw, facts: Sequence[Fact]) -> Iterator[_Test]:
    seen = set[object]()
    for node, its in nodes_of(law, facts).items():
        if isinstance(node, StatedNode):
            yield from _of_a_stated_node(law, node, its)
        elif isinstance(node, UrnNode):
            yield _Test(_FIRST, its, methodcaller("holds", has_enough(node.contents, Const(len(node.names)))))
        elif isinstance(node, DrawnNode) and node.rows not in seen:
            seen.add(node.rows)
            yield from _of_a_drawn_node(law, node, its)
    for fact in facts:
        if isinstance(claim := fact.content, Claim):
            is_plain = isinstance(claim, Relation) and not has_probability(claim.formula)
            yield _Test(_FIRST if is_plain else _OF_CLAIMS, [fact], partial(_is_satisfied, law, claim))


def _is_satisfied(law: JointLaw, claim: Claim, at: TermValues) -> bool:
    if isinstance(claim, Independence):
        with suppress(Unstated):  # then it is what gives the joint distribution, or says nothing that is used
            return are_independent(law, claim, at)
        return True
    if isinstance(claim, Disjoint):
        return at.holds(claim.formula)
    return holds_for_each_value(claim.formula, at)


def _almost_surely(law: JointLaw, node: LawNode, holds: Callable[[LawNode, TermValues], bool], at: TermValues) -> bool:
    """Whether something holds of the node for all values of its parents but some that have probability 0."""
    if not node.parents:
        return holds(node, at)
    parents = tuple(map(RandomVar, node.parents))
    ensemble = law.ensemble(parents, at)
    values = list(zip(parents, ensemble.terms, strict=True))

    def fails(inner: TermValues) -> Expr:
        try:
            return S(int(not holds(node, inner.on(inner.region, {key: inner.value(term) for key, term in values}))))
        except Unstated:  # a case that no line covers is refused when a question needs it
            return S.Zero
        except UndefinedValue:
            return S.One

    return not can_occur([each for world in worlds_of(ensemble, at) for each in world.weighed(fails)], at)


def _of_a_drawn_node(law: JointLaw, node: DrawnNode, facts: Sequence[Fact]) -> Iterator[_Test]:
    name, stage = node.names[0], _OF_NODES if node.parents else _FIRST
    for fact, (condition, drawn) in zip(facts, node.rows, strict=True):
        if isinstance(drawn, Listed | NamedDistribution):
            row = DrawnNode(node.names, ((condition, drawn),))
            fault = f"with positive probability, the arguments of this draw make no distribution for `{name}`"
            is_random = bool(row.parents) and not parameters_in(*law_terms(drawn))
            yield _Test(
                stage, [fact], partial(_almost_surely, law, row, _is_legal), fault if is_random else "", is_random
            )
    if len(node.rows) > 1:
        fault = f"the conditions of two draws of `{name}` overlap"
        conditions = DrawnNode(node.names, tuple((condition, Listed((), False)) for condition, _ in node.rows))
        yield _Test(stage, facts, partial(_almost_surely, law, conditions, _has_one_row), fault, is_a_model_error=True)


def _has_one_row(node: LawNode, at: TermValues) -> bool:
    assert isinstance(node, DrawnNode)
    return sum(at.or_nan(condition) == 1 for condition, _ in node.rows) < 2


def _is_legal(node: LawNode, at: TermValues) -> bool:
    assert isinstance(node, DrawnNode)
    ((condition, drawn),) = node.rows
    if at.or_nan(condition) != 1:
        return True
    for term in law_terms(drawn):
        if (value := at.value(term)) in INFINITE and not isinstance(value, str | bool):
            return False
    if isinstance(drawn, JointNormal):
        return ldl_factors(at, drawn.split(len(node.names))[1]) is not None
    assert isinstance(drawn, NamedDistribution | Listed)
    return at.holds(drawn.legal())


def _of_a_stated_node(law: JointLaw, node: StatedNode, facts: Sequence[Fact]) -> Iterator[_Test]:
    def test(holds: Callable[..., bool], fault: str, **traits: bool) -> _Test:
        return _Test(_OF_NODES, facts, partial(_almost_surely, law, node, holds), fault, **traits)

    what = {"cdf": "CDF", "mass": "mass function"}.get(node.pieces[0][1].kind, "density")
    if len(node.pieces) > 1:
        yield test(_has_no_overlap, f"two pieces of this {what} overlap", is_a_model_error=True)
    if isinstance(node, CdfNode):
        fault = "this is no CDF: it must rise from 0 to 1, never fall, and at a jump have the value that follows it"
        yield test(CdfNode.is_a_cdf, fault, may_wait=True)
    else:
        yield test(_is_never_negative, f"this {what} is negative or undefined on part of its range")
        yield test(_has_its_total, f"this {what} cannot both have a total of 1 and never be negative", may_wait=True)


def _has_no_overlap(node: StatedNode, at: TermValues) -> bool:
    both = (all_of([a.range, b.range]) for a, b in combinations(node.in_force(at), 2))
    line = node.spread(World(at), {})
    return not any(can_occur([each for each in line.where(event) if each.weight is not S.NaN], at) for event in both)


def _is_never_negative(node: DensityNode, at: TermValues) -> bool:
    def fails(inner: TermValues) -> Expr:
        return S(int((value := node.formula(inner)) is S.NaN or not inner.region.has(value, NONNEGATIVE)))

    return not can_occur(node.spread(World(at), {}).weighed(fails), at)


def _has_its_total(node: DensityNode, at: TermValues) -> bool:
    if (total := node.total(at)) in INFINITE or total is S.NaN:
        return False
    total = short_form(total, at.region)
    return at.region.has(total, POSITIVE) if node.pieces[0][1].is_relative else at.region.has(total - 1, NIL)


def _without_jumps(node: CdfNode, regions: list[Region], quantities: Quantities) -> list[Region]:
    """The values that avoid every jump that some values avoid, if there are such."""

    def is_level(place: int, at: TermValues) -> bool:
        jumps = node.shape(at).jumps
        return place >= len(jumps) or at.region.has(jumps[place][1], NIL)

    found = regions
    for place in range(2 * len(node.pieces) + 1):
        if _where(regions, quantities, partial(is_level, place)):
            found = _where(found, quantities, partial(is_level, place))
    return found or regions
