"""The ways to work out a moment in any engine, best first."""

from collections.abc import Iterator

from symprob.model.terms import Expanded, Moment, Op, Term
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.moves import Move, WorkingLine
from symprob.teaching.explain.on_moments.entropy_moves import by_its_table
from symprob.teaching.explain.on_moments.member_chances import of_a_few_members
from symprob.teaching.explain.on_moments.member_moments import (
    by_one_member,
    by_the_values_that_show,
    of_squared_deviations,
)
from symprob.teaching.explain.on_moments.moment_equations import from_stated_moments
from symprob.teaching.explain.on_moments.moment_moves import by_means, by_moment_rules, correlation
from symprob.teaching.explain.on_moments.tower_moves import by_conditioning, by_its_share, of_a_random_sum
from symprob.teaching.explain.on_moments.value_sums import over_its_values


def moment_moves(context: Context, term: Term) -> Iterator[Move]:
    for way in (
        of_squared_deviations,
        by_one_member,
        of_a_random_sum,
        by_moment_rules,
        by_the_values_that_show,
        from_stated_moments,
        by_conditioning,
        by_its_share,
        by_means,
        over_its_values,
        of_a_few_members,
        by_its_table,
    ):
        yield from way(context, term)


def by_its_name(term: Term) -> tuple[Term, WorkingLine] | None:
    """For a correlation or a conditional entropy, which a term holds by its definition: its name, and that line."""
    match term:
        case Expanded("+", parts, Moment(kind) as name):
            plain, rule = Op("+", parts), "chain-rule" if kind == "entropy" else "mutual-information"
            return name, Move(rule, plain).line
        case Op("/", (Moment("Cov", pair, given), _)) if term == correlation(pair, given):
            return Moment("Corr", pair, given), Move("correlation", term).line
    return None
