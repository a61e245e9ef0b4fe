"""The inequalities behind a range, where variables are known by their moments."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from symprob import results
from symprob.maths.numbers import Scalar, is_rational, order
from symprob.model.claims import Relation
from symprob.model.events import de_morgan, negation
from symprob.model.terms import (
    LINKS,
    ONE,
    TRUE,
    ZERO,
    Const,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    all_of,
    conjuncts,
    is_op,
    is_random,
    measures_in,
    minus,
    op,
    walk,
)
from symprob.model.whole_terms import is_whole_by_form
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.moves import Move, after_moves, chain_of, quantities
from symprob.teaching.explain.numerals import TooLong, number_term, over, squared, times, worked_text
from symprob.teaching.explain.on_moments.moment_moves import MomentTerms, by_moment_rules
from symprob.teaching.explain.writer import SolutionWriter

_MOST_STEPS = 3
_AT_THE_EDGE = (
    "Equality would need all of the tail's probability to sit exactly at its edge, which the strict inequality leaves "
    "out. It can sit just beyond the edge."
)
_A_WALL = {RandomVar, Const}
_A, _D = Param("a"), Param("d")


class _Stretch(NamedTuple):
    """The event that the subject lies between two numbers, of which either may be missing; or that it does not."""

    subject: Term
    low: Term | None
    high: Term | None
    is_outside: bool = False


def write_bounds(writer: SolutionWriter, term: Term, answer: results.Range) -> None:
    """Appends the inequality that gives an end of the range, with the numbers put in."""
    ends = [each for each in (answer.parts[0].low, answer.parts[-1].high) if each is not None]
    with suppress(TooLong):
        if isinstance(term, Prob):
            first, last = answer.parts[0], answer.parts[-1]
            sides = ((first.low, first.low_included), (last.high, last.high_included))
            _of_a_probability(writer, term, ends, [end for end, is_in in sides if end is not None and not is_in])
        else:
            _of_a_moment(writer, term, ends)


def _is_among(context: Context, bound: Term, ends: list[Scalar]) -> bool:
    value = context.value(bound)
    return value is not None and value in ends


def _stretch(event: Term) -> _Stretch | None:
    match event:
        case Op("not", (inner,)):
            found = _stretch(inner)
            return found and found._replace(is_outside=not found.is_outside)
        case Op("or", parts):
            return _stretch(op("not", all_of(map(negation, parts))))
        case Op("and", (first, second)):
            a, b = _stretch(first), _stretch(second)
            if (
                a
                and b
                and a.subject == b.subject
                and not (a.is_outside or b.is_outside or (a.low and b.low) or (a.high and b.high))
            ):
                return _Stretch(a.subject, a.low or b.low, a.high or b.high)
        case Op("<" | "<=" | ">" | ">=" | "=" as link, (left, right)) if is_random(left) != is_random(right):
            subject, bound = (left, right) if is_random(left) else (right, left)
            is_below = link.startswith("<") == (subject == left)
            match subject:
                case _ if link == "=":
                    return _Stretch(subject, bound, bound)
                case Op("abs", (Op("+", (inner, shift)),)) if not is_random(shift):
                    return _Stretch(inner, op("neg", op("+", bound, shift)), minus(bound, shift), not is_below)
                case Op("abs", (inner,)):
                    return _Stretch(inner, op("neg", bound), bound, not is_below)
            return _Stretch(subject, None, bound) if is_below else _Stretch(subject, bound, None)
    return None


def _support(context: Context, subject: Term) -> tuple[Term | None, Term | None]:
    """The least and the greatest value that the facts allow, where they name them."""
    sure = (each for each, number in context.givens.stated.values() if isinstance(each, Prob) and number == ONE)
    found = [_stretch(part) for each in sure if each.given == TRUE for part in conjuncts(each.event)]
    own = [each for each in found if each and each.subject == subject and not each.is_outside]
    return next((each.low for each in own if each.low), None), next((each.high for each in own if each.high), None)


def _of_a_probability(writer: SolutionWriter, term: Prob, ends: list[Scalar], left_out: list[Scalar]) -> None:
    context, event = writer.context, _stretch(term.event)
    if event is None or term.given != TRUE:
        return
    mean = Moment("E", (event.subject,), TRUE)
    for words, bound, is_a_tail in _tail_bounds(context, event, mean):
        bound, link = (bound, "<=") if is_a_tail else (minus(ONE, bound), ">=")
        if _is_among(context, bound, ends) and context.value(bound) != int(is_a_tail):
            if not context.givens.look_up(mean) and mean not in quantities(bound):
                writer.solve(mean)
            which = "this gives" if is_a_tail else "it bounds the complement, so"
            sentence = f"{words[0]} With {words[1]}, {which} {worked_text(op(link, term, bound))}."
            writer.add([results.Prose(sentence)])
            writer.solve(bound)
            is_strict = _is_strict(term.event if is_a_tail else de_morgan(term.event))
            if _is_among(context, bound, left_out):
                remarks = words[2:3] if is_strict else words[2:]  # the example has mass on the edge itself
                writer.add(map(results.Prose, remarks or [_AT_THE_EDGE] * is_strict))
            break
    else:
        writer.add(map(results.Prose, _without_a_floor(context, term, mean, ends)))
    for chance, sure, other in ((0, de_morgan(term.event), term.event), (1, term.event, de_morgan(term.event))):
        if chance in left_out and (stretch := _stretch(sure)):
            said = _never_sure(context, f"{worked_text(term)} = {chance}", stretch, _is_strict(other))
            writer.add(map(results.Prose, said))


def _is_strict(event: Term) -> bool:
    links = [each.operator for each in walk(event) if is_op(each, "not", *LINKS)]
    return set(links) <= {"<", ">"}


def _never_sure(context: Context, supposed: str, stretch: _Stretch, has_its_ends: bool) -> Iterator[str]:
    """Why the subject cannot always be in the stretch, though it can be with a probability near 1."""
    if stretch.is_outside and stretch.low and stretch.high:
        return
    walls, mean = _support(context, stretch.subject), Moment("E", (stretch.subject,), TRUE)
    own_ends = (stretch.high, stretch.low) if stretch.is_outside else (stretch.low, stretch.high)
    low, high = (it and number_term(context.fixed(it)) for it in (own_ends[0] or walls[0], own_ends[1] or walls[1]))
    centre, own = context.value(mean), context.value(Moment("Var", (stretch.subject,), TRUE))
    name, far = worked_text(stretch.subject), "Yet a value far enough out can make up the"
    rarely = "with a probability as small as you like"
    for end, link, sign, wall in ((low, ">=", -1, walls[1]), (high, "<=", 1, walls[0])):
        if not (end and is_rational(centre) and is_rational(level := context.value(end))):
            continue
        kept = f"If {supposed}, then {name} {link} {worked_text(end)} always"
        if centre == level and is_rational(own) and own > 0:
            constant = f"With the mean {_said(centre)} it would be constant, but the variance is {_said(own)}."
            example = _nearly_constant(context, stretch.subject, sign) if low != high else ""
            yield f"{kept}. {constant} {far} variance, {rarely}{example}."
            return
        if order(centre, level) == sign:
            words = (
                f"{kept}, so {worked_text(op(link, mean, end))}. But the mean is {_said(centre)}. {far} mean, {rarely}"
            )
            usual = end if has_its_ends else wall if not (own_ends[0] and own_ends[1]) else None
            if usual and own is None and is_rational(start := context.value(usual)):
                shift = over(number_term(abs(centre - start)), Param("ε"))
                rare = worked_text(minus(usual, shift) if sign < 0 else op("+", usual, shift) if start else shift)
                words += f": take {worked_text(usual)} with probability 1 - ε, and {rare} with probability ε"
            yield f"{words}."
            return
    if low and high and (spread := _too_spread(context, stretch.subject, low, high)):
        kept = f"If {supposed}, then {worked_text(low)} <= {name} <= {worked_text(high)} always"
        product = worked_text(times(_from(low, stretch.subject, True), _from(high, stretch.subject, False)))
        example = _nearly_constant(context, stretch.subject, 1) or _nearly_constant(context, stretch.subject, -1)
        yield f"{kept}, so {product} >= 0. Taking means, the variance would be at most {spread}."
        yield f"{far} variance, {rarely}{example}."


def _mean_and_variance(context: Context, subject: Term) -> tuple[Fraction, Fraction] | None:
    """Those two numbers, if the facts say nothing else of the variable but where its values end."""
    moments = [Moment(kind, (subject,), TRUE) for kind in ("E", "Var", "SD")]
    for fact in context.engine.facts:
        match fact.content:
            case Relation(Op("=", (Moment() as moment, _)) as formula) if measures_in(formula) == [moment]:
                is_plain = moment in moments
            case Relation(Op("=", (Prob(event, given), Const(1)))):
                is_plain = given == TRUE and is_op(event, "<=", ">=") and {*map(type, event.operands)} == _A_WALL
            case _:
                is_plain = False
        if not is_plain:
            return None
    mean, variance = map(context.value, moments[:2])
    is_free = isinstance(subject, RandomVar) and not context.model.variables[subject.name].support.positions
    is_free = is_free and not is_whole_by_form(context.model, subject)
    return (Fraction(mean), Fraction(variance)) if is_free and is_rational(mean) and is_rational(variance) else None


def _nearly_constant(context: Context, subject: Term, side: int) -> str:
    """Words for two values with the right mean and variance: one near the mean, and a rare one far to this side."""
    if not (known := _mean_and_variance(context, subject)) or _support(context, subject)[side > 0]:
        return ""
    (mean, variance), small = map(Const, known), Param("ε")
    steps = [op("neg", small), over(variance, small)] if side > 0 else [small, op("neg", over(variance, small))]
    near, far = (worked_text(each if mean == ZERO else op("+", mean, each)) for each in steps)
    rare = worked_text(over(squared(small), op("+", variance, squared(small))))
    return f": for a small ε, take {far} with probability {rare}, and {near} otherwise"


def _near_markov(context: Context, subject: Term, wall: Term, end: Term) -> Iterator[str]:
    """Three values whose tail tends to Markov's bound, where the variance is too large for two."""
    known, level = _mean_and_variance(context, subject), context.value(end)
    if known and is_rational(level) and level > 0 and wall == ZERO and not _support(context, subject)[1]:
        (mean, variance), b = known, Param("b")
        excess, gap = variance - mean * (level - mean), minus(b, end)
        far, edge = over(Const(excess), times(b, gap)), minus(Const(mean / level), over(Const(excess / level), gap))
        yield (
            f"To come near the bound, take a large value b with probability {worked_text(far)}, {worked_text(end)} "
            f"with probability {worked_text(edge)}, and 0 otherwise. That has the right mean and variance."
        )


def _said(number: Scalar) -> str:
    return worked_text(number_term(number))


def _without_a_floor(context: Context, term: Prob, mean: Term, ends: list[Scalar]) -> Iterator[str]:
    """For an upper tail that can exceed Markov's bound, which shows that its subject can be negative."""
    event = _stretch(term.event)
    if not event or event.is_outside or event.high or not event.low or not ends:
        return
    centre, level, top = context.value(mean), context.value(event.low), ends[-1]
    if not (is_rational(centre) and is_rational(level) and is_rational(top) and 0 < centre < level * top):
        return
    name = worked_text(event.subject)
    bound = f"{worked_text(over(mean, event.low))} = {worked_text(number_term(Fraction(centre) / level))}"
    yield f"Markov's bound {bound} does not apply: it needs {name} >= 0, and the facts allow negative values."


def _tail_bounds(context: Context, event: _Stretch, mean: Term) -> Iterator[tuple[tuple[str, ...], Term, bool]]:
    """Each inequality with its setting and any remark, its bound, and whether that is on the event itself."""
    subject, centre = event.subject, context.fixed(mean)
    variance = Moment("Var", (subject,), TRUE)
    gaps = [(end, context.fixed(minus(end, mean))) if end else None for end in (event.low, event.high)]
    if not is_rational(centre) and context.value(variance) is None:
        return
    below, above = gaps
    setting = worked_text(op("=", mean, number_term(centre)))
    if below and above and order(below[1], 0) < 0 < order(above[1], 0):
        reach = number_term(-below[1] if order(-below[1], above[1]) < 0 else above[1])
        claim = op("<=", Prob(op(">=", op("abs", minus(subject, mean)), _D), TRUE), over(variance, squared(_D)))
        law = f"Chebyshev's inequality says that {worked_text(claim)}."
        yield (
            (law, f"{setting} and d = {worked_text(reach)}"),
            over(variance, squared(reach)),
            event.is_outside,
        )
        return
    for end, gap in filter(None, gaps):
        is_up = order(gap, 0) > 0
        is_a_tail = (end == (event.low if is_up else event.high)) != event.is_outside
        if not gap or (below and above and is_a_tail == event.is_outside):
            continue
        wall = _support(context, subject)[not is_up]
        if wall is not None:
            size, its, level = (_from(wall, each, is_up) for each in (subject, mean, end))
            claim = op("<=", Prob(op(">=", size, _A), TRUE), over(its, _A))
            law = f"Since {worked_text(size)} >= 0, Markov's inequality says that {worked_text(claim)}."
            spread = _too_spread(context, subject, *((wall, end) if is_up else (end, wall)))
            only = f"Equality would need only the values {worked_text(wall)} and {worked_text(end)}"
            remark = [f"{only}, and then the variance would be {spread}."] * bool(spread)
            remark += _near_markov(context, subject, wall, end) if spread and is_up else ()
            yield (law, f"a = {worked_text(level)}", *remark), over(its, level), is_a_tail
        reach = number_term(gap if is_up else -gap)
        tail = op(">=", subject, op("+", mean, _D)) if is_up else op("<=", subject, minus(mean, _D))
        claim = op("<=", Prob(tail, TRUE), over(variance, op("+", variance, squared(_D))))
        words = f"Cantelli's inequality says that {worked_text(claim)}.", f"{setting} and d = {worked_text(reach)}"
        yield words, over(variance, op("+", variance, squared(reach))), is_a_tail


def _too_spread(context: Context, subject: Term, low: Term, high: Term) -> str:
    """The variance that only the values `low` and `high` would give, beside the true one, if that is larger."""
    mean, variance = (Moment(kind, (subject,), TRUE) for kind in ("E", "Var"))
    room = times(_from(low, mean, True), _from(high, mean, False))
    most, own = context.value(room), context.value(variance)
    if not (is_rational(most) and is_rational(own) and 0 < most < own):
        return ""
    return f"{worked_text(room)} = {_said(most)}; but it is {_said(own)}"


def _from(wall: Term, term: Term, is_up: bool) -> Term:
    """How far the term is from the end of the support."""
    return minus(wall, term) if not is_up else term if wall == ZERO else minus(term, wall)


def _of_a_moment(writer: SolutionWriter, term: Term, ends: list[Scalar]) -> None:
    """Writes the term in the one covariance or variance that is open, and bounds that."""
    context, line, lines = writer.context, term, []
    for _ in range(_MOST_STEPS):
        loose = [each for each in quantities(line) if context.value(each) is None]
        if moves := {each: move for each in loose if (move := _towards_a_spread(context, each))}:
            lines.append(after_moves(line, moves))
            line = lines[-1].result
    loose = [each for each in quantities(line) if context.value(each) is None]
    if len(loose) != 1 or not isinstance(spread := loose[0], Moment) or spread.given != TRUE:
        return
    words, extremes = _extremes(context, spread)
    bounds = [after_moves(line, {spread: Move("given", each)}).result for each in extremes]
    if bounds and all(_is_among(context, each, ends) for each in bounds):
        writer.add([*(chain_of(term, lines) if lines else ()), results.Prose(words)])
        for each in (each for each in bounds if quantities(each)):
            writer.solve(each)


def _towards_a_spread(context: Context, term: Term) -> Move | None:
    moments = MomentTerms(context, TRUE)
    match term:
        case Moment("E", (Op("*", (a, b)) | Op("^", (a, b)) as whole,), given) if given == TRUE and is_random(a):
            other = a if is_op(whole, "^") else b
            if is_random(b) if is_op(whole, "*") else whole == squared(a):
                means = squared(moments.mean(a)) if other == a else times(moments.mean(a), moments.mean(b))
                return Move("variance" if other == a else "covariance", op("+", moments.covariance(a, other), means))
    return next((move for move in by_moment_rules(context, term) if move.result != term), None)


def _extremes(context: Context, spread: Moment) -> tuple[str, list[Term]]:
    name = worked_text(spread)
    if spread.kind == "Cov":
        most = times(*(Moment("SD", (each,), TRUE) for each in spread.operands))
        words = f"By the Cauchy–Schwarz inequality, |{name}| <= {worked_text(most)}. The two extremes give:"
        return words, [times(op("neg", most.operands[0]), *most.operands[1:]), most] if isinstance(most, Op) else []
    if spread.kind != "Var":
        return "", []
    (subject,), (low, high) = spread.operands, _support(context, spread.operands[0])
    if low is None or high is None:
        return f"A variance is never negative, so the end is at {name} = 0.", [ZERO]
    room, most = (
        times(_from(low, it, True), _from(high, it, False)) for it in (subject, Moment("E", (subject,), TRUE))
    )
    reason = f"{worked_text(room)} is never negative, and so nor is its mean"
    return f"A variance is at least 0. It is at most {worked_text(most)}, since {reason}.", [ZERO, most]
