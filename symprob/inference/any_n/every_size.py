"""Proofs of a step for every size: by the normal form, by induction on a size, or by the signs of its factors."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product

from symprob import budget
from symprob.budget import Price
from symprob.inference.any_n.choices import in_proportion, same_maximisers, uniform_variables
from symprob.inference.any_n.index_cases import IndexCase, NotShown, at_index
from symprob.inference.any_n.indexed_form import IndexedForm
from symprob.inference.any_n.masses import Assumed, StripMasses
from symprob.inference.any_n.member_graphs import cut_at, disjoint_events, entailed_graphs, places_to_cut
from symprob.inference.any_n.stated_values import with_stated_values
from symprob.inference.decision import Proof
from symprob.maths.affine import Affine
from symprob.maths.bignum import as_fraction
from symprob.maths.polynomial import Polynomial
from symprob.maths.quotients import Quotient
from symprob.model.claims import Edges, Independence, Relation
from symprob.model.dummies import free_dummies
from symprob.model.facts import FactBase, facts_of
from symprob.model.family import Arrow, MemberDraw, SizedFamily
from symprob.model.index_forms import affine, index_of, series_as_indexed
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    Aggregate,
    Calculus,
    DummyVariable,
    Indexed,
    Let,
    Member,
    MemberAggregate,
    MemberValue,
    Op,
    Param,
    Term,
    conjuncts,
    mentioned,
    minus,
    parameters_in,
    walk,
    with_children,
)
from symprob.model.unrolling import existence
from symprob.model.variables import Origin

_MOST_CELLS = 7  # whose outcomes are listed, to find the sign of a sum of probabilities
_TURN = "→ turn"  # the size in an induction


def prove_for_every_size(model: FactBase, lines: Sequence[Term], at: int, link: str, within: Term) -> Proof | None:
    """A proof of the step from line `at` to the next wherever both are defined, or None if it is not shown.

    It is for all sizes and free indices at which `within` holds and the members in the lines exist.
    """
    if not all(_are_alike(model, family) for family in model.families.by_name.values()):
        return None
    first, left, right = (_in_dummies(model, without_lets(model, lines[it])) for it in (0, at, at + 1))
    if link not in ("=", "≈", "<=", ">=", "∝") or any(name in model.families.lets for name in mentioned(left, right)):
        return None
    left, right = (right, left) if link == "<=" else (left, right)
    cases, weaker = list(_cases(model, lines, within)), None
    for side, extreme in ((left, "min"), (right, "max")) if link in ("<=", ">=") else ():
        if isinstance(side, Indexed) and side.operator == extreme:  # the bound holds for each of its terms
            one = Affine.of(f"→ {extreme}")
            left, right = (at_index(side.body, side.dummy.name, one) if it is side else it for it in (left, right))
            cases = [case.given(one - index_of(side.low), index_of(side.high) - one) for case in cases]

    def test(form: IndexedForm) -> bool | None:
        if is_a_choice(left):
            return same_maximisers(form, left, right, _sign)
        if link == "∝":
            return in_proportion(form, first, left, right)
        return _holds(form, form.of(minus(left, right)), link in ("<=", ">=")) or None

    for assumed, basis in _attempts(model, cases[0], left, right) if cases else ():
        if (is_whole := _in_all(model, cases, assumed, test)) is not None:
            proof = Proof(basis, is_general=True, needs_positive=not is_whole)
            if is_whole:
                return proof
            weaker = weaker or (proof if _may_have_no_zeros(model, *lines[at : at + 2]) else None)
    if weaker or is_a_choice(left) or link == "∝":
        return weaker
    for assumed, basis in _attempts(model, cases[0], left, right) if cases else ():
        if _in_all(model, cases, assumed, lambda form: with_stated_values(form, minus(left, right)) or None):
            return Proof("numbers", is_general=True)
        if _by_induction(model, cases, assumed, minus(left, right), link in ("<=", ">=")):
            return Proof(basis, is_general=True)
    return None


def _may_have_no_zeros(model: FactBase, *sides: Term) -> bool:
    """Whether the facts that bear on them only give structure, so that some distribution has no probability 0."""
    names = [name for side in sides for name in model.subjects(side) if name not in model.whole]
    stated = [
        *(it.content for it in facts_of(model.topics.about(names))),
        *(it.content for it in model.families.about(model, *sides)),
    ]
    return all(isinstance(it, Edges | Arrow | Independence) for it in stated)


def is_a_choice(term: Term) -> bool:
    return isinstance(term, Aggregate | Indexed | MemberAggregate) and term.operator == "argmax"


def _in_dummies(model: FactBase, term: Term) -> Term:
    """The term with a dummy for each whole parameter, so that sizes and indices are one kind of thing."""
    if isinstance(term, Param) and term.name in model.whole:
        return DummyVariable(term.name)
    if isinstance(term, Calculus) and model.whole.keys() >= {*parameters_in(*term.limits)}:
        term = series_as_indexed(term)
    return (
        _in_dummies(model, term.term)
        if isinstance(term, Let)
        else with_children(term, lambda it: _in_dummies(model, it))
    )


def least_size(model: FactBase, size: str, terms: Sequence[Term], within: Term) -> int:
    """The greatest number that a size is shown to be at least, where these terms are claimed."""
    cases, low = [case for case in _cases(model, terms, within) if case.allows()], 0
    for step in (2**power for power in reversed(range(20))):
        if cases and all(case.shows(Affine.of(size) - low - step) for case in cases):
            low += step
    return low


def index_bounds(model: FactBase, lines: Sequence[Term], within: Term) -> list[Affine]:
    """Forms that are 0 or more where the members exist. A free index with no lower end starts where families do."""
    forms = existence(model, *lines)
    stated = [its[0] for its in (_options(model, it) for it in conjuncts(within)) if len(its) == 1]
    bounded = {
        name
        for form in (*forms, *(it for each in stated for it in each))
        for name in form.names
        if form.times(name) > 0
    }
    start = min(family.low for family in model.families.by_name.values())
    free = {it.name for line in (*lines, within) for it in free_dummies(line)}
    forms += (Affine.of(name) - start for name in sorted(free - bounded))
    capped = {name for each in stated for form in each for name in form.names if form.times(name) < 0}
    forms += (form for name in sorted(free - capped) for form in _up_to_the_last(model, lines, name))
    return [*forms, *_apart(model, lines, forms)]


def _up_to_the_last(model: FactBase, lines: Sequence[Term], name: str) -> list[Affine]:
    """A free index that only ends ranges, as in `x_{<i}, x_{>i}`, still stands for a member."""
    index = DummyVariable(name)
    ranges = (it for it in walk(*lines) if isinstance(it, Indexed) and index in walk(it.low, it.high))
    highs = [index_of(model.families.by_name[it.family].high) for it in _members(*ranges)]
    picks = any(index in walk(it.index) for it in _members(*lines))
    return [] if picks or len({high.multiples for high in highs}) != 1 else [max(highs) - name]


def _members(*terms: Term) -> list[Member | MemberValue]:
    return [part for part in walk(*terms) if isinstance(part, Member | MemberValue)]


def _apart(model: FactBase, lines: Sequence[Term], known: Sequence[Affine]) -> Iterator[Affine]:
    """`sum_{x_{n-1}} P(x_{n-1} | x_0)` is about two members, and says nothing where they are one."""
    case = IndexCase(frozenset([*known, *(Affine.of(name) - 1 for name in model.families.sizes)]))
    for whole in (part for part in walk(*lines) if isinstance(part, MemberAggregate)):
        values = [part for part in walk(whole.body, stop=(Indexed,)) if isinstance(part, MemberValue)]
        for own, other in product(whole.members, values):
            if isinstance(own, MemberValue) and own.family == other.family and other not in whole.members:
                gap = index_of(own.index) - index_of(other.index)
                yield from (it - 1 for it in (gap, gap * -1) if gap.names and case.shows(it))


def _cases(model: FactBase, lines: Sequence[Term], within: Term) -> Iterator[IndexCase]:
    """Cases that together hold all that the step is claimed for."""
    stated = (fact.content for fact in facts_of(model.topics.about(model.whole)))
    conditions = [part for it in stated if isinstance(it, Relation) for part in conjuncts(it.formula)]
    bounds = index_bounds(model, lines, within)
    for forms in product(*(_options(model, it) for it in (*conditions, *conjuncts(within)))):
        yield IndexCase(frozenset([*bounds, *(form for each in forms for form in each)]))


def _options(model: FactBase, condition: Term) -> list[list[Affine]]:
    """Sets of inequalities of which one holds wherever the condition does."""
    if not isinstance(condition, Op) or len(condition.operands) != 2:
        return [[]]
    gap = affine(minus(*condition.operands))
    if gap is None or any(isinstance(it, Param) and it.name not in model.whole for it in walk(condition)):
        return [[]]
    up, down = gap, gap * -1
    known = {
        "=": [[up, down]],
        "!=": [[up - 1], [down - 1]],
        ">=": [[up]],
        ">": [[up - 1]],
        "<=": [[down]],
        "<": [[down - 1]],
    }
    return known.get(condition.operator, [[]])


def _attempts(model: FactBase, case: IndexCase, *sides: Term) -> Iterator[tuple[Assumed, str]]:
    """What to take from the facts, the least first, each with what a proof then rests on."""
    yield Assumed(), "nothing"
    are_disjoint = any(disjoint_events(model))
    if are_disjoint:
        yield Assumed(are_disjoint=True), "numbers"
    graphs = list(
        entailed_graphs(model, IndexCase(frozenset(it for it in case.known if set(it.names) <= {*model.whole})))
    )
    found = [Assumed(graph, bool(graph.context)) for graph in graphs]
    yield from ((each, "numbers" if each.are_disjoint else "independence") for each in found)
    listed = [name for name in mentioned(*sides) if IndexedForm(model, case, Assumed()).values_of(name)]
    for assumed in (Assumed(), *found):
        yield from (
            (replace(assumed, cases=name), "independence" if assumed.graph else "nothing") for name in listed[:2]
        )
        if uniform := uniform_variables(model, assumed.graph, mentioned(*sides)):
            yield replace(assumed, uniform=uniform), "numbers"


def _in_all(
    model: FactBase, cases: Sequence[IndexCase], assumed: Assumed, test: Callable[[IndexedForm], bool | None]
) -> bool | None:
    """True if the test gives that in every case; None if it does not show one; and otherwise False."""
    is_whole = True
    for case in cases:
        for outcome in case.outcomes(lambda part: test(IndexedForm(model, part, assumed))):
            if outcome is None:
                return None
            is_whole &= outcome
    return is_whole


def _holds(form: IndexedForm, value: Quotient, may_be_positive: bool) -> bool:
    """Whether the value is 0, or else never negative if that is enough."""
    if not value.scale or (may_be_positive and _sign(form, value) > 0):
        return True
    for factor in (it for it, power in value.powers.items() if power > 0 and len(it.terms) > 1):
        with suppress(NotShown):
            if _signs_on_outcomes(form, factor) == {0}:
                return True
    return False


def _by_induction(model: FactBase, cases: Sequence[IndexCase], assumed: Assumed, gap: Term, may_grow: bool) -> bool:
    """Whether the gap is 0 at the first value of a size and stays so up to that size; or is never less, if it may grow.

    The facts stay those of the whole size.
    """
    turn = Affine.of(_TURN)
    for size in sorted(it.name for it in free_dummies(gap)):

        def holds_at(form: IndexedForm, *ends: Affine, size: str = size) -> bool | None:
            now, *before = (form.of(at_index(gap, size, end)) for end in ends)
            divisors = (Quotient.of(it) for value in (now, *before) for it, power in value.powers.items() if power < 0)
            if not all(
                _sign(form, it) and not any(isinstance(term, DummyVariable | Indexed) for term in form.terms_in(it))
                for it in divisors
            ):
                return None  # it might have no value at some turn
            return _holds(form, now - Quotient.sum(before), may_grow) or None

        steps = [case.given(turn - 2, Affine.of(size) - turn) for case in cases]
        if not all(case.shows(Affine.of(size) - 1) for case in cases):
            continue
        if _in_all(model, cases, assumed, lambda form: holds_at(form, Affine.of(1))) and _in_all(
            model, steps, assumed, lambda form: holds_at(form, turn, turn - 1)
        ):
            return True
    return False


def _sign(form: IndexedForm, value: Quotient) -> int:
    """1 if the value is never negative, -1 if it is never positive, and 0 if neither is shown."""
    sign = 1 if value.scale > 0 else -1
    for factor, power in value.powers.items():
        sign *= _sign_of_factor(form, factor) if power % 2 else 1
    return sign


def _sign_of_factor(form: IndexedForm, factor: Polynomial) -> int:
    signs = {1 if scale > 0 else -1 for scale in factor.terms.values()}
    if len(signs) == 1 and all(_is_never_negative(form, at) for at in factor.unknowns):
        return signs.pop()
    if factor.degree == 1 and all(isinstance(it, DummyVariable) for it in form.terms_in(Quotient.of(factor))):
        common = math.lcm(*(as_fraction(scale).denominator for scale in factor.terms.values()))
        index = form.case.index(form.as_term(Quotient(Fraction(1), {factor * common: 1})))
        return form.case.shows(index) or -form.case.shows(index * -1)
    with suppress(NotShown):
        signs = _signs_on_outcomes(form, factor)
        return 0 if {1, -1} <= signs else -1 if -1 in signs else 1
    return 0


def _is_never_negative(form: IndexedForm, unknown: int) -> bool:
    match term := form.atoms.terms[unknown]:
        case DummyVariable(name):
            return form.case.shows(Affine.of(name))
        case Indexed("Π" | "Σ", dummy, _, high, body) if form.case.shows(end := form.case.index(high)):
            with form.supposing((at := Affine.of(f"{_TURN} {unknown}")) - 1, end - at):
                return _sign(form, form.of(at_index(body, dummy.name, at))) > 0
    strips = form.atoms.strips.get(unknown)
    return (
        strips is not None
        and not isinstance(term, Indexed)
        and all(it.power % 2 == 0 for it in strips if it.is_a_number)
    )


def _signs_on_outcomes(form: StripMasses, factor: Polynomial) -> set[int]:
    """For a sum of probabilities, the signs that the same sum of indicators may have."""
    sets = {at: form.atoms.strips.get(at) for at in factor.unknowns}
    strips = [strip for its in sets.values() for strip in its or ()]
    if factor.degree != 1 or not all(sets.values()) or any(strip.is_a_number for strip in strips):
        raise NotShown
    starts = {
        it.subject: places_to_cut(form.case, (other for other in strips if other.subject == it.subject))
        for it in strips
    }
    cells = {strip: [it[:4] for it in cut_at(form.case, strip, starts[strip.subject])] for strip in strips}
    every = sorted({cell for its in cells.values() for cell in its}, key=repr)
    if len(every) > _MOST_CELLS:
        raise NotShown
    signs = set()
    for states in product(*((0, 1) if cell[1] == cell[2] else (0, 1, None) for cell in every)):  # none, all or some
        budget.spend(Price.CUBE)
        outcome = dict(zip(every, states, strict=True))
        happens = {
            at: all(outcome[cell] == it.power for it in its or () for cell in cells[it]) for at, its in sets.items()
        }
        total = sum(scale for monomial, scale in factor.terms.items() if all(happens[at] for at, _ in monomial))
        signs.add((total > 0) - (total < 0))
    return signs


def _are_alike(model: FactBase, family: SizedFamily) -> bool:
    """Whether its values are those of every member. One that the draws or `let`s miss may have others."""
    if family.member is None or family.member.origin not in (Origin.DRAWN, Origin.LET):
        return True
    drawn = (name for name in model.draws if model.families.family_of(name) == family)
    ends = {first: first for first in (Affine.of(int(name[len(family.name) :])) for name in drawn)}
    for schema in model.families.schemas:
        target = schema.terms[0] if schema.content is None or isinstance(schema.content, MemberDraw) else None
        if isinstance(target, Member) and target.family == family.name and (at := affine(target.index)) is not None:
            low, high = ({it.dummy.name: index_of(getattr(it, end)) for it in schema.ranges} for end in ("low", "high"))
            if all(multiple == 1 for _, multiple in at.multiples):
                ends[at.at(low)] = at.at(high)
    reached = Affine.of(family.low)
    while reached in ends:
        reached = ends.pop(reached) + 1
    return family.definition is not None or reached == index_of(family.high) + 1
