"""Sums over a family of unknown size, and counts of distinct values, by one term that stands for them all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from symprob import results
from symprob.model.distributions import Uniform
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.index_forms import affine, term_of
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    ONE,
    TRUE,
    Const,
    DummyVariable,
    Indexed,
    Member,
    Moment,
    Op,
    Prob,
    RandomVar,
    SetBuilder,
    Term,
    all_of,
    is_op,
    members_in,
    mentioned,
    minus,
    op,
    parameters_in,
    replaced,
    walk,
    with_children,
)
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.drawn_terms import (
    are_members_alike,
    are_members_independent,
    drawn_distribution,
    is_even,
    member_draw,
)
from symprob.teaching.explain.moves import Move, Reason, after_moves, in_turn, operands_of, quantities, with_quantities
from symprob.teaching.explain.numerals import are_one_number, over, squared, times
from symprob.teaching.explain.on_moments.linear_parts import Multiple, multiples, varies
from symprob.teaching.explain.on_moments.member_chances import of_a_few_members
from symprob.teaching.explain.on_moments.moment_moves import MomentTerms

_MOST_VALUES = 13
_SHOWS = (
    results.Prose("The count is a sum of indicators, one for each value, which is 1 unless every draw misses it."),
)
_INDEX = DummyVariable("i")


def by_one_member(context: Context, term: Term) -> Iterator[Move]:
    if isinstance(term, Moment) and term.given == TRUE and members_in(term) and term.kind in _RULES:
        operands, divisor = tuple(map(_as_a_sum, term.operands)), None
        if term.kind != "Cov" and is_op(whole := operands[0], "/") and not varies(whole.operands[1]):
            operands, divisor = whole.operands[:1], whole.operands[1]
        for move in _RULES[term.kind](MomentTerms(context, TRUE), *operands):
            if divisor:
                below = divisor if term.kind == "E" else squared(divisor)
                before = tuple(replace(each, result=over(each.result, below)) for each in move.before)
                move = replace(move, result=over(move.result, below), before=before)
            if any(each.index != members_in(move.result)[0].index for each in members_in(move.result)):
                move = _with_chances(context, move)
            if _is_exact(context, term, move):
                yield replace(
                    move, reason=replace(move.reason, shown=(*_indicators(term.kind, operands), *move.reason.shown))
                )


def _indicators(kind: str, sums: Sequence[Term]) -> list[results.WorkPart]:
    """What a reader needs to know of indicators, if one of the sums is a count."""
    if not any(isinstance(each, Indexed) and each.operator == "count" for each in sums):
        return []
    facts = "An indicator has the mean p and the variance p(1 - p), where p is its event's probability."
    pairs = "The covariance of two is the probability of both events, less the product of their probabilities."
    opening = "A count is a sum of indicators, one for each event, which is 1 if it happens and 0 if not."
    return [results.Prose(opening), *([] if kind == "E" else [results.Prose(pairs if kind == "Cov" else facts)])]


def _as_a_sum(term: Term) -> Term:
    if isinstance(term, SetBuilder) and term.operator == "count" and len(term.ranges) == 1:
        return Indexed("count", *term.ranges[0], term.condition)
    return term


def _with_chances(context: Context, move: Move) -> Move:
    """The numbers go in at once, since a second member has no distribution where there is only one."""
    found = {each: its for each in quantities(move.result) for its in of_a_few_members(context, each)}
    numbers = after_moves(move.result, found)
    return in_turn(move, replace(numbers.moves[-1], result=numbers.result)) if found else move


def _is_exact(context: Context, term: Term, move: Move) -> bool:
    """Whether the line holds at every size. A small one may be an exception."""
    own, found = context.value(term), context.value(move.result)
    return own is not None and found is not None and are_one_number(own, found)


def _plain(index: Term) -> Term:
    form = affine(index)
    return index if form is None else term_of(form, parameters_in(index))


def _size(whole: Indexed, less: int = 0) -> Term:
    return _plain(op("+", minus(whole.high, whole.low), Const(1 - less)))


def _term(whole: Indexed, place: int = 0) -> Term:
    """The term so many places after the first."""

    def plain(term: Term) -> Term:
        return Member(term.family, _plain(term.index)) if isinstance(term, Member) else with_children(term, plain)

    found = plain(with_dummies(whole.body, {whole.dummy: _plain(op("+", whole.low, Const(place)))}))
    return found.operands[0] if is_op(found, "count") and len(found.operands) == 1 else found


def _reach(context: Context, whole: Term) -> int | None:
    """For a sum whose terms are alike, how far apart the members in one term are. None for any other term."""
    if not isinstance(whole, Indexed) or whole.operator not in ("+", "count") or mentioned(whole):
        return None
    members = members_in(whole.body)
    forms = [affine(minus(each.index, whole.dummy)) for each in members]
    shifts = [each.number for each in forms if each is not None and each.number is not None]
    families = {each.family for each in members}
    if not members or len(shifts) < len(members) or not families <= context.model.families.by_name.keys():
        return None
    # A member that is as likely to be one value as another may be compared with its own index.
    tests = (
        each for each in walk(whole.body) if is_op(each, "=", "!=") and {*each.operands} == {*members, whole.dummy}
    )
    matches = [each for each in tests if is_even(drawn_distribution(context, members[0]))]
    if free_dummies(replaced(whole.body, dict.fromkeys([*members, *matches], TRUE))):
        return None
    if len(members) > 1 and not all(member_draw(context, each) for each in families):
        return None
    return max(shifts) - min(shifts) if all(are_members_alike(context, each) for each in families) else None


def _mean(moments: MomentTerms, whole: Term) -> Iterator[Move]:
    if isinstance(whole, Indexed) and _reach(moments.context, whole) is not None:
        words = "the events are equally likely" if moments.is_event(_term(whole)) else "the terms have the same mean"
        alike = times(_size(whole), moments.mean(_term(whole)))
        yield _term_by_term(whole, "E", Move("linearity", alike, Reason(words)))


def _term_by_term(whole: Indexed, kind: str, move: Move) -> Move:
    """The move, after a line with the sum of the members' own means or variances."""
    if whole.operator != "+" or not isinstance(whole.body, Member):
        return move
    apart = replace(whole, body=Moment(kind, (whole.body,), TRUE))
    first = Move("linearity", apart) if kind == "E" else replace(move, result=apart)
    words = f"the terms have the same {'mean' if kind == 'E' else 'variance'}"
    return in_turn(first, Move("given", move.result, Reason(words)))


def _variance(moments: MomentTerms, whole: Term) -> Iterator[Move]:
    reach = _reach(moments.context, whole)
    if not isinstance(whole, Indexed) or reach is None:
        return
    first = _term(whole)
    singles, pair = times(_size(whole), moments.covariance(first, first)), moments.covariance(first, _term(whole, 1))
    if are_members_independent(moments.context, whole) and reach == 0:
        yield _term_by_term(whole, "Var", Move("variance", singles, Reason("variances of independent terms add")))
    elif are_members_independent(moments.context, whole) and reach == 1:
        pairs = times(Const(2), _size(whole, 1), pair)
        yield Move("variance", op("+", singles, pairs), Reason("only neighbours have a covariance"))
    elif reach == 0 and all(member_draw(moments.context, each.family) for each in members_in(whole)):
        pairs = times(_size(whole), _size(whole, 1), pair)
        yield Move("variance", op("+", singles, pairs), Reason("every pair has the same covariance"))


def _covariance(moments: MomentTerms, first: Term, second: Term) -> Iterator[Move]:
    """Of two sums, or of a sum and one of its members, where only the terms at one index are dependent."""
    context = moments.context
    for whole, other in ((first, second), (second, first)):
        if isinstance(whole, Indexed) and _reach(context, whole) == 0 and not members_in(other):
            reason = Reason("the terms have the same covariance")
            yield Move("bilinearity", times(_size(whole), moments.covariance(_term(whole), other)), reason)
        if (
            isinstance(whole, Indexed)
            and _reach(context, whole) == 0
            and are_members_independent(context, whole, other)
        ):
            reason = Reason("independent terms have covariance 0")
            indices = {each.index for each in members_in(other)}
            if isinstance(other, Indexed) and _reach(context, other) == 0:
                pair = _term(whole), _term(other)
                if (whole.low, whole.high) == (other.low, other.high) and len(
                    {it.index for it in members_in(*pair)}
                ) == 1:
                    why = Reason("different draws are independent, so only pairs from one draw have a covariance")
                    yield Move("bilinearity", times(_size(whole), moments.covariance(*pair)), why)
            elif len(indices) == 1 and not free_dummies(index := indices.pop()):
                own = with_dummies(whole.body, {whole.dummy: index})
                yield Move("bilinearity", moments.covariance(other, own), reason)


_RULES: dict[str, Callable[..., Iterator[Move]]] = {"E": _mean, "Var": _variance, "Cov": _covariance}


def by_the_values_that_show(context: Context, term: Term) -> Iterator[Move]:
    """A count of distinct values has an indicator for each value: whether some draw gives it."""
    if not isinstance(term, Moment) or term.given != TRUE or term.kind not in ("E", "Var"):
        return
    whole = without_lets(context.model, term.operands[0], once=True)
    if isinstance(whole, Indexed) and whole.operator == "count_distinct" and isinstance(whole.body, Member):
        members: tuple[Term, ...] = (whole.body,)
    elif is_op(whole, "count_distinct"):
        members = whole.operands
    else:
        return

    def lacks(*values: Term) -> Prob:
        tests = [all_of(op("!=", each, value) for value in values) for each in members]
        if isinstance(whole, Indexed):
            return Prob(replace(whole, operator="and", body=tests[0]), TRUE)
        return Prob(all_of(op("!=", each, value) for value in values for each in members), TRUE)

    if isinstance(whole, Indexed):
        draws, is_a_sample = _size(whole), are_members_independent(context, whole)
    else:
        draws, is_a_sample = Const(len(members)), MomentTerms(context, TRUE).are_a_sample(members)
    if is_a_sample and isinstance(law := drawn_distribution(context, members[0]), Uniform):
        size, values = _plain(op("+", minus(law.last, law.first), ONE)), [law.first, _plain(op("+", law.first, ONE))]
    elif names := [
        each.name for each in members if isinstance(each, RandomVar) and not context.model.rests_on_infinite(each.name)
    ]:
        values = [*map(Const, dict.fromkeys(value for name in names for value in context.model.values(name)))]
        size = Const(len(values))
        if not 1 < len(values) <= _MOST_VALUES:
            return
        if len({context.value(lacks(each)) for each in values}) > 1:
            chances = Op("+", tuple(minus(ONE, lacks(each)) for each in values))
            yield from [Move("linearity", chances, Reason(shown=_SHOWS))] * (term.kind == "E")
            return
        is_a_sample = is_a_sample and is_even(drawn_distribution(context, members[0]))
    else:
        return
    one, both = lacks(values[0]), lacks(*values[:2])
    if term.kind == "E":
        move = Move("linearity", times(size, minus(ONE, one)), Reason("the indicators have the same mean", _SHOWS))
    else:
        pairs = times(size, _plain(minus(size, ONE)), minus(both, squared(one)))
        reason = Reason("the indicators' variances, and their covariances", _SHOWS)
        move = Move("variance", op("+", times(size, one, minus(ONE, one)), pairs), reason)
    if is_a_sample:
        misses: dict[Term, Term] = {
            each: op("^", over(_plain(minus(size, Const(at))), size), draws) for at, each in enumerate((one, both), 1)
        }
        move = in_turn(move, Move("independence", with_quantities(move.result, misses), Reason("every draw must miss")))
    if _is_exact(context, term, move):
        yield move


def of_squared_deviations(context: Context, term: Term) -> Iterator[Move]:
    """The mean of a sample variance, by Σ (X - X̄)² = Σ X² - n X̄²."""
    if not isinstance(term, Moment) or term.kind != "E" or term.given != TRUE:
        return
    moments = MomentTerms(context, TRUE)
    subject = moments.opened(term.operands[0])
    parts = multiples(subject, moments.opened)
    whole: Indexed | None
    match parts:
        case [Multiple(Indexed("+") as whole, size, False)]:
            squares: list[Term] = [whole.body]
            count = _size(whole)
        case [Multiple(_, size, False), _, *_] if len({each[1:] for each in parts}) == 1:
            squares, count, whole = [each.subject for each in parts], Const(len(parts)), None
        case _:
            return
    if whole and is_op(body := squares[0], "/") and not varies(body.operands[1]) and not free_dummies(body.operands[1]):
        squares, size = [body.operands[0]], over(size, body.operands[1])
    match squares[0]:
        case Op("^", (Op("+", (_, Op("neg", (centre,)))), Const(2))):
            members = [operands_of("+", operands_of("^", each)[0])[0] for each in squares]
        case _:
            return

    def added(terms: Iterable[Term]) -> Term:
        return replace(whole, body=next(iter(terms))) if whole else Op("+", tuple(terms))

    is_the_mean = _same_dummies(without_lets(context.model, centre)) == _same_dummies(over(added(members), count))
    if is_the_mean and squares == [squared(minus(each, centre)) for each in members]:
        plain = minus(moments.mean(added(map(squared, members))), times(count, moments.mean(squared(centre))))
        result = over(plain, size.operands[1]) if is_op(size, "/") and size.operands[0] == ONE else times(size, plain)
        yield Move("linearity", result, Reason("expand the squares and collect"))


def _same_dummies(term: Term) -> Term:
    if isinstance(term, Indexed):
        return replace(term, dummy=_INDEX, body=with_dummies(term.body, {term.dummy: _INDEX}))
    return with_children(term, _same_dummies)
