"""Steps between two `argmax`, and steps by `∝`, for every size.

Each side is brought to a joint probability over something that is the same for each value, and is not 0 where the side
is defined. The step holds if those joint probabilities agree, and no value drops out of just one side.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from symprob.inference.any_n.index_cases import NotShown, Unsettled, at_index
from symprob.inference.any_n.indexed_form import IndexedForm
from symprob.inference.any_n.masses import UNIT
from symprob.inference.any_n.member_graphs import MemberGraph
from symprob.inference.any_n.strips import Strips
from symprob.inference.tables import is_said_to_be_uniform
from symprob.maths.affine import Affine
from symprob.maths.numbers import is_rational
from symprob.maths.quotients import Quotient
from symprob.model.distributions import Listed, Uniform
from symprob.model.dummies import free_dummies
from symprob.model.facts import FactBase, facts_of
from symprob.model.functions import fold
from symprob.model.rewrite import factors_and_divisors
from symprob.model.terms import (
    ONE,
    TRUE,
    Aggregate,
    Const,
    DummyVariable,
    Indexed,
    Member,
    MemberAggregate,
    MemberValue,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    children,
    conjuncts,
    free_symbols,
    has_probability,
    is_op,
    op,
    replaced,
    walk,
)

_Moves: TypeAlias = Callable[[Term], bool]
_Sign: TypeAlias = Callable[[IndexedForm, Quotient], int]
_CHOSEN = "→ chosen"  # the index of an `argmax` over members


def uniform_variables(model: FactBase, graph: MemberGraph | None, names: Sequence[str]) -> frozenset[str]:
    """Those of the variables with no parents whose values the facts make equally likely."""

    def is_uniform(name: str) -> bool:
        if is_said_to_be_uniform(name, facts_of(model.topics.about([name]))):
            return True
        draws = model.draws.get(name, [])
        if len(draws) != 1 or draws[0].parents or len(draws[0].targets) > 1 or not model.is_listed(name):
            return False
        law = draws[0].law
        if not isinstance(law, Listed | Uniform) or any(map(model.takes_calculus, draws)):
            return False
        row = draws[0].rows(model.values)[()]
        return isinstance(row, dict) and len(row) == len(model.values(name)) and len(set(row.values())) == 1

    children = {edge.child for edge in graph.edges} if graph else set()
    return frozenset(name for name in names if name not in children and is_uniform(name))


def same_maximisers(form: IndexedForm, left: Term, right: Term, sign: _Sign) -> bool | None:
    """True if they agree; False if that is only shown where no probability is 0; None if it is not shown."""
    match left, right:
        case Aggregate("argmax", ours, a), Aggregate("argmax", theirs, b):
            if [(it.variable, it.among) for it in ours] != [(it.variable, it.among) for it in theirs]:
                return None
            if set(ours) & set(free_symbols(right)):
                return None
            b = _renamed(b, dict(zip(theirs, ours, strict=True)))
            return _compared(form, a, b, lambda term: not set(ours).isdisjoint(free_symbols(term)), sign)
        case MemberAggregate("argmax", ours, a), MemberAggregate("argmax", theirs, b):
            if list(map(form.case.canonical, ours)) != list(map(form.case.canonical, theirs)):
                return None
            families = {part.family for part in walk(*ours) if isinstance(part, MemberValue)}
            return _compared(form, a, b, lambda term: _holds_a_value_of(term, families), sign)
        case Indexed("argmax", i, low, high, a), Indexed("argmax", j, start, end, b) if (low, high) == (start, end):
            at = Affine.of(_CHOSEN)
            with form.supposing(at - form.case.index(low), form.case.index(high) - at):
                a, b = at_index(a, i.name, at), at_index(b, j.name, at)
                try:
                    return _compared(form, a, b, lambda term: DummyVariable(_CHOSEN) in free_dummies(term), sign)
                except Unsettled as split:  # each part of the range would have a ratio of its own
                    if _CHOSEN not in split.form.names:
                        raise
    return None


def _renamed(term: Term, symbols: dict[ValueSymbol, ValueSymbol]) -> Term:
    bound = {each for part in walk(term) if isinstance(part, Aggregate) for each in part.symbols}
    if any(old != new and bound & {old, new} for old, new in symbols.items()):
        raise NotShown
    return replaced(term, dict(symbols.items()))


def _holds_a_value_of(term: Term, families: set[str]) -> bool:
    """Whether it may. Under a sum over all of a family's values, none of those is free."""
    if isinstance(term, MemberValue):
        return term.family in families
    return any(_holds_a_value_of(part, families) for part in children(term))


def _compared(form: IndexedForm, left: Term, right: Term, moves: _Moves, sign: _Sign) -> bool | None:
    scores = [_plain_score(form, side, moves, sign) for side in (left, right)]
    (a, lost), (b, dropped) = (_joint(form, score, moves) for score in scores)
    ratio, is_alike = form.divided(a, b), lost == dropped
    if _is_a_number(form, ratio) and ratio.scale > 0:
        return is_alike
    return False if not any(map(moves, form.terms_in(ratio))) and _is_positive(form, ratio) else None


def _is_a_number(form: IndexedForm, value: Quotient) -> bool:
    """Whether it is its scale, but for a power of one over a number of values."""
    return all(len(it.terms) == 1 for it in value.powers) and all(is_op(it, "share") for it in form.terms_in(value))


def _is_positive(form: IndexedForm, value: Quotient) -> bool:
    """Whether it is a product of the probabilities of values, and so positive wherever none of those is 0."""
    terms = form.terms_in(value)
    are_masses = all(isinstance(it, Prob) or is_op(it, "share") or _is_a_prefix_of_masses(it) for it in terms)
    are_values = not any(is_op(it, "<", "<=", "in", "or") for it in walk(*terms))
    return value.scale > 0 and all(len(it.terms) == 1 for it in value.powers) and are_masses and are_values


def _is_a_prefix_of_masses(term: Term) -> bool:
    return (
        isinstance(term, Indexed)
        and term.operator == "Π"
        and (isinstance(term.body, Prob) or _is_a_prefix_of_masses(term.body))
    )


def _plain_score(form: IndexedForm, score: Term, moves: _Moves, sign: _Sign) -> Term:
    """A product of probabilities with the same maximisers, wherever the score has any."""

    def is_a_scale(factor: Term, is_a_divisor: bool) -> bool:
        value = form.of(factor)
        if is_op(factor, "log") and isinstance(base := factor.operands[0], Const) and is_rational(base.value):
            return bool(base.value > 1)
        is_a_size = isinstance(factor, DummyVariable) and form.case.shows(form.case.index(factor) - 1)
        is_a_fraction = is_op(factor, "/") and all(is_a_scale(part, at > 0) for at, part in enumerate(factor.operands))
        return (
            is_a_size
            or is_a_fraction
            or (bool(value.scale) and (is_a_divisor or not value.powers) and sign(form, value) > 0)
        )

    match score:
        case Op("neg", (Op("neg", (inner,)),)) | Op("^", (Op("e"), inner)):
            return _plain_score(form, inner, moves, sign)
        case Op("neg", (Op("+", parts),)):
            return _plain_score(form, op("+", *map(_negated, parts)), moves, sign)
        case Op("neg", (Indexed("+") as inner,)) if is_op(inner.body, "neg"):
            return _plain_score(form, _negated(inner), moves, sign)
        case Op("sqrt", (inner,)) | Op("^", (inner, Const(int(1 | 2 | 3)))) if _is_a_product(inner):
            return _plain_score(form, inner, moves, sign)
        case Op("+", parts) if len(moving := list(filter(moves, parts))) < len(parts):
            return _plain_score(form, op("+", *moving) if moving[1:] else moving[0] if moving else ONE, moves, sign)
    if (product := _without_logs(score)) is not None:
        return product
    kept = [each for each in factors_and_divisors(score) if moves(each[0]) or not is_a_scale(*each)]
    if len(kept) == 1 and not kept[0][1] and kept[0][0] != score and not _is_a_product(score):
        return _plain_score(form, kept[0][0], moves, sign)
    if any(is_a_divisor and not moves(it) for it, is_a_divisor in kept):
        raise NotShown
    return score


def _negated(term: Term) -> Term:
    if isinstance(term, Indexed) and term.operator == "+" and is_op(term.body, "neg"):
        return Indexed("+", term.dummy, term.low, term.high, _negated(term.body))
    return term.operands[0] if is_op(term, "neg") else op("neg", term)


def _is_a_product(term: Term) -> bool:
    if is_op(term, "*", "/"):
        return all(map(_is_a_product, term.operands))
    if isinstance(term, Indexed) and term.operator == "*":
        return _is_a_product(term.body)
    return isinstance(term, Prob)


def _without_logs(score: Term, base: Term | None = None) -> Term | None:
    """The product whose log the score is, to one base. A value whose log is undefined has 0 there, and loses."""
    match score:
        case Op("log", (inner,)) if base is None and _is_a_product(inner):
            return inner
        case Op("/", (Op("log", (inner,)), divisor)) if divisor == base and _is_a_product(inner):
            return inner
        case Op("+", parts):
            factors = [it for part in parts if (it := _without_logs(part, base)) is not None]
            if len(factors) == len(parts):
                return op("*", *factors)
        case Indexed("+", dummy, low, high, body) if (factor := _without_logs(body, base)) is not None:
            return Indexed("*", dummy, low, high, factor)
    bases = (it for it in walk(score) if it in (op("log", Const(2)), op("log", Const(10))))
    return _without_logs(score, found) if base is None and (found := next(bases, None)) else None


def in_proportion(form: IndexedForm, first: Term, left: Term, right: Term) -> bool | None:
    """As `same_maximisers`, for the claim that the ratio stays the same as the values left of the first bar run."""
    subject: Term = next((part for part in walk(first) if isinstance(part, Prob)), Prob(TRUE, TRUE))
    for part in conjuncts(children(subject)[0]):  # a fixed value runs by trading places with each other
        variable = part.operands[0] if is_op(part, "=") and isinstance(part.operands[1], Const) else part
        if isinstance(variable, RandomVar | Member):
            value = (
                ValueSymbol(variable.name, -1)
                if isinstance(variable, RandomVar)
                else MemberValue(variable.family, variable.index, -1)
            )
            if any(_is_about(it, variable) for side in (left, right) for it in walk(replaced(side, {part: TRUE}))):
                return None
            subject, left, right = (replaced(it, {part: op("=", variable, value)}) for it in (subject, left, right))
    parts = [
        it.body if isinstance(it, Indexed) and it.operator == "and" else it for it in conjuncts(children(subject)[0])
    ]
    values = [
        it.operands[1] for it in parts if is_op(it, "=") and isinstance(it.operands[1], ValueSymbol | MemberValue)
    ]
    if not parts or len(values) < len(parts):
        return None
    families = {it.family for it in values if isinstance(it, MemberValue)}

    def moves(term: Term) -> bool:
        return any(it in values for it in free_symbols(term)) or _holds_a_value_of(term, families)

    ratio = form.divided(*(_joint(form, side, moves)[0] for side in (left, right)))
    if _is_a_number(form, ratio):
        return True if ratio.scale else None
    return False if not any(map(moves, form.terms_in(ratio))) and _is_positive(form, ratio) else None


def _is_about(term: Term, variable: RandomVar | Member) -> bool:
    return term == variable or (
        isinstance(term, Member) and isinstance(variable, Member) and term.family == variable.family
    )


def _joint(form: IndexedForm, score: Term, moves: _Moves) -> tuple[Quotient, set[Term]]:
    """The score without its fixed divisors and conditions; and the conditions at whose zeros a value drops out."""
    value, factors, gaps = UNIT, list[Term](), set[Term]()
    for factor, is_a_divisor in factors_and_divisors(score):
        if is_a_divisor and not moves(factor):
            continue
        value = form.divided(value, form.of(factor)) if is_a_divisor else value * form.of(factor)
        if isinstance(factor, Prob) and not is_a_divisor and not moves(factor.given):
            value *= form.mean([factor.given])
        if is_a_divisor or not (_is_a_product(factor) or is_rational(getattr(fold(factor, {}), "value", ""))):
            if moves(factor) and not _is_a_marginal_sum(factor):
                gaps.add(form.case.canonical(op("/", ONE, factor) if is_a_divisor else factor))
        else:
            factors += _flattened(factor) if has_probability(factor) else []
    return value, gaps | _unweighted(form, factors, moves)


def _is_a_marginal_sum(term: Term) -> bool:
    """Whether it is a sum of probabilities with no conditions, and so always has a value."""
    parts = list(walk(term, stop=(Prob,)))
    return (
        all(
            (isinstance(it, Prob) and it.given == TRUE) or (isinstance(it, Aggregate) and it.operator == "sum")
            for it in parts
        )
        and len(parts) > 1
    )


def _flattened(product: Term) -> Iterator[Term]:
    """Its factors, each a probability or a product of one over an index."""
    if is_op(product, "*"):
        yield from (factor for part in product.operands for factor in _flattened(part))
    elif isinstance(product, Indexed):
        for factor in _flattened(product.body):
            if not isinstance(factor, Prob):
                raise NotShown
            yield Indexed("*", product.dummy, product.low, product.high, factor)
    elif isinstance(product, Prob):
        yield product
    else:
        raise NotShown


def _unweighted(form: IndexedForm, factors: list[Term], moves: _Moves) -> set[Term]:
    """The conditions that may be impossible though no factor before them is 0, in the order of the chain rule."""
    positive: list[Term] = []  # factors that are defined, unless one before them is 0
    waiting, gaps = list(factors), set[Term]()
    while waiting:
        ready = [it for it in waiting if _is_weighted(form, it, positive, moves)]
        if not ready:
            ready = [min(waiting, key=lambda it: len(repr(_condition(it))))]
            gaps.add(_gap(form, ready[0]))
        positive += ready
        waiting = [it for it in waiting if it not in ready]
    return gaps


def _condition(factor: Term) -> Term:
    inner = factor.body if isinstance(factor, Indexed) else factor
    assert isinstance(inner, Prob)
    return inner.given


def _gap(form: IndexedForm, factor: Term) -> Term:
    """The condition of a factor, spelt so that it is the same for one that is as often impossible."""
    given = _condition(factor)
    if isinstance(factor, Indexed):
        is_sure = form.case.holds(form.case.index(factor.high) - form.case.index(factor.low))
        if factor.dummy in free_dummies(given) or not is_sure:
            return form.case.canonical(Indexed("*", factor.dummy, factor.low, factor.high, Prob(given, TRUE)))
    return form.case.canonical(op("and", *sorted(conjuncts(form.case.canonical(given)), key=repr)))


def _is_weighted(form: IndexedForm, factor: Term, positive: Sequence[Term], moves: _Moves) -> bool:
    given = _condition(factor)
    is_uniform = is_op(given, "=") and any(given.operands[0] == RandomVar(it) for it in form.assumed.uniform)
    if not moves(given) or (is_uniform and isinstance(children(given)[1], ValueSymbol)):
        return True
    if isinstance(factor, Prob):
        ends = [
            at_index(it.body, it.dummy.name, form.case.index(end))
            for it in positive
            if isinstance(it, Indexed)
            for end in (it.low, it.high)
            if form.case.holds(form.case.index(it.high) - form.case.index(it.low))
        ]
        return any(_implies(form, it, factor.given) for it in (*positive, *ends) if isinstance(it, Prob))
    assert isinstance(factor, Indexed)
    low, high = form.case.index(factor.low), form.case.index(factor.high)
    if not form.case.holds(high - low):
        return True

    def at(term: Indexed, index: Affine) -> Term:
        return at_index(term.body, term.dummy.name, index)

    def is_weighted_at(index: Affine, *earlier: Term) -> bool:
        ranged = (it for it in positive if isinstance(it, Indexed))
        inside = [
            at(it, index)
            for it in ranged
            if form.case.shows(index - form.case.index(it.low)) and form.case.shows(form.case.index(it.high) - index)
        ]
        return _is_weighted(form, at(factor, index), [*positive, *inside, *earlier], moves)

    if not is_weighted_at(low):
        return False
    if not form.case.holds(high - low - 1):
        return True
    with form.supposing((index := Affine.of("→ later")) - low - 1, high - index):
        return is_weighted_at(index, at(factor, index - 1))


def _implies(form: IndexedForm, factor: Prob, condition: Term) -> bool:
    """Whether the condition is possible wherever the factor is positive."""
    ours, theirs = (_only_strips(form, event) for event in (all_of(children(factor)), condition))
    if ours is None or theirs is None:
        return False
    return all(
        any(
            it[3:] == own[3:]
            and it.subject == own.subject
            and form.case.shows(it.low - own.low)
            and form.case.shows(own.high - it.high)
            for own in ours
        )
        for it in theirs
    )


def _only_strips(form: IndexedForm, event: Term) -> Strips | None:
    cubes = form.reader.event(event)
    return next(iter(cubes)) if list(cubes.values()) == [1] else None
