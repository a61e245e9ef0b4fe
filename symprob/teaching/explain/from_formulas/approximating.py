"""The normal and Poisson approximations: the mean and the variance first, and then Φ or the masses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from symprob.maths.numbers import common_step
from symprob.model.distributions import Binomial
from symprob.model.facts import FactBase
from symprob.model.infinite_distributions import Normal, Poisson
from symprob.model.linear_forms import LinearForm
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    APPROXIMATIONS,
    TRUE,
    Const,
    Indexed,
    Moment,
    RandomVar,
    Term,
    all_of,
    is_op,
    is_random,
    mentioned,
    minus,
    op,
)
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.closure_laws import law_text
from symprob.teaching.explain.from_formulas.dependence import are_alike
from symprob.teaching.explain.from_formulas.drawn_terms import drawn_law
from symprob.teaching.explain.from_formulas.named_ways import discrete_steps
from symprob.teaching.explain.from_formulas.number_line import (
    Bounds,
    on_the_line,
    shifted,
    union_of,
    with_numbers,
    worked_out,
)
from symprob.teaching.explain.from_formulas.solved_events import EventSolver
from symprob.teaching.explain.from_formulas.standardising import normal_steps
from symprob.teaching.explain.moves import Move, in_turn, saying
from symprob.teaching.explain.numerals import are_one_number, are_seen_to_differ, as_decimal, worked_text


class _ForTheSum(EventSolver):
    """Solves an event for the sum that is approximated. Unless steps are counted, that may be a mean."""

    def __init__(self, context: Context, counts_steps: bool) -> None:
        super().__init__(context, TRUE)
        self._counts_steps = counts_steps

    def is_plain(self, term: Term) -> bool:
        whole = without_lets(self.model, term)
        if is_op(whole, "/") and not is_random(whole.operands[1]):
            return not self._counts_steps and _is_a_sum(whole.operands[0])
        if is_op(term, "+", "*"):
            return all(map(is_random, term.operands))
        return not is_op(whole, "abs") and not is_op(term, "neg")

    def takes_differences(self, difference: Term) -> bool:
        return True


def _is_a_sum(term: Term) -> bool:
    return isinstance(term, Indexed) or (is_op(term, "+", "count") and all(map(is_random, term.operands)))


def by_an_approximation(context: Context, term: Term) -> Iterator[Move]:
    if not isinstance(term, Moment) or term.kind not in APPROXIMATIONS:
        return
    (written,), used = with_numbers(context, term.operands[0])
    solver = _ForTheSum(context, counts_steps=term.kind != "normal")
    solved = solver.event(written)
    # A Poisson may stand for a count as it is written, such as `400 - X`.
    for event in dict.fromkeys([solved, written] if term.kind == "poisson" else [solved]):
        yield from _of_one_subject(context, term, written, event, used)


def _of_one_subject(context: Context, term: Moment, written: Term, event: Term, used: Sequence[Term]) -> Iterator[Move]:
    if not (found := on_the_line(context, event)) or not found[1]:
        return
    subject, intervals = found
    if on_the_line(context, all_of([written, term.given])) and term.given != TRUE:
        both, given = (Moment(term.kind, (each,), TRUE) for each in (all_of([written, term.given]), term.given))
        yield Move("definition", op("/", both, given))
        return
    said = [] if (same := union_of(subject, intervals)) == written else [f"The event is {worked_text(same)}."]
    moments = [Moment(kind, (subject,), term.given) for kind in ("E", "Var")]
    arguments, uses = with_numbers(context, *moments[: 1 if term.kind == "poisson" else 2])
    if term.kind == "poisson":
        law = Poisson(arguments)
        said.append(f"Approximate {worked_text(subject)} as {law_text(law)}.")
        steps = [] if intervals[1:] else discrete_steps(context, law, intervals[0], None)
    else:
        normal = Normal(arguments, "var")
        opening = "By the central limit theorem, approximate" if _has_many_terms(context, subject) else "Approximate"
        said.append(f"{opening} {worked_text(subject)} as {law_text(normal)}.")
        if term.kind == "continuity":
            intervals = list(filter(None, (_widened(context, subject, each) for each in intervals)))
            said.append(f"With the continuity correction, the event is {worked_text(union_of(subject, intervals))}.")
        steps = normal_steps(context, normal, intervals)
    if not steps or are_seen_to_differ(value := context.fixed(steps[-1].result), context.fixed(term)):
        return
    if are_one_number(value, context.fixed(term)):  # as the sum may have other steps
        rule = "poisson-approximation" if term.kind == "poisson" else "normal-approximation"
        first = Move(rule, steps[0].result, saying(" ".join(said)))
        yield replace(in_turn(first, *steps[1:]), uses=(*used, *uses))


def _has_many_terms(context: Context, subject: Term) -> bool:
    """Whether it is a multiple of a binomial, or of a sum of independent terms with one distribution."""
    weights = LinearForm.of(without_lets(context.model, subject)).weights
    first, *others = weights
    if not others:
        return isinstance(drawn_law(context.model, first), Binomial)
    return len(set(weights.values())) == 1 and are_alike(context.model, list(weights), TRUE)


def _widened(context: Context, subject: Term, interval: Bounds) -> Bounds | None:
    """From half a step below the first value that the sum can have in it, to half a step above the last."""
    start, step = _lattice(context.model, subject)

    def counted(end: Term | None) -> Term | None:
        return end and (end if start == 0 and step == 1 else worked_out(op("/", minus(end, Const(start)), Const(step))))

    whole = interval._replace(low=counted(interval.low), high=counted(interval.high)).in_whole_numbers(context)
    if whole is None:
        return None
    ends = (
        end and shifted(end if step == 1 else op("*", Const(step), end), as_decimal(start + sign * step / 2))
        for end, sign in zip(whole[:2], (-1, 1), strict=True)
    )
    low, high = ends
    return Bounds(low, high, False, False)


def _lattice(model: FactBase, subject: Term) -> tuple[Fraction, Fraction]:
    """Its least value that is not negative, and the step, where an unlisted term is taken to move by 1."""
    start, steps = Fraction(0), []
    for atom, weight in LinearForm.of(without_lets(model, subject)).weights.items():
        is_listed = isinstance(atom, RandomVar) and model.is_listed(atom.name)
        values = (
            [Fraction(each) for each in model.values(mentioned(atom)[0])] if is_listed else [Fraction(0), Fraction(1)]
        )
        start += weight * values[0]
        steps += [weight * (each - values[0]) for each in values]
    step = common_step(steps) or Fraction(1)
    return start % step, step
