"""The limit of a probability about a growing sum, by the central limit theorem.

Where n independent terms are alike, with a finite variance that is not 0, the CDF of their sum is within o(1) of the
normal's at every point at once (Pólya). An event that is a few intervals then has the same limit under both, however
its ends move with n. The weak law of large numbers is a case of that.
"""

from collections.abc import Sequence
from dataclasses import replace

from sympy import S, Symbol

from symprob.inference.density.approximations import approximated_sum
from symprob.inference.density.joint_law import JointLaw
from symprob.inference.density.members import ANY_INDEX
from symprob.inference.density.term_values import TermValues
from symprob.maths.calculus.forms import linear
from symprob.maths.calculus.iterated import is_special
from symprob.maths.calculus.regions import Region
from symprob.maths.calculus.signs import POSITIVE
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    ONE,
    TRUE,
    Calculus,
    Const,
    Indexed,
    Member,
    Moment,
    Param,
    Prob,
    Term,
    Terms,
    has_probability,
    members_in,
    mentioned,
    parameters_in,
    replaced,
    walk,
)


def as_normal_limit(law: JointLaw, term: Calculus, allowed: Sequence[Region], at: TermValues) -> Calculus | None:
    """The same limit with the normal's probability in it, if the theorem applies."""
    chance, n = term.body, Symbol(term.dummy.name)
    if not isinstance(chance, Prob) or chance.given != TRUE or at.number(term.limits[0]) is not S.Infinity:
        return None
    form = approximated_sum(at.model, without_lets(at.model, chance.event))
    if form is None or len(form.weights) != 1 or n.name not in at.model.names.quantities:
        return None
    (total,) = form.weights
    if (found := _size_and_rest(law, total)) is None:
        return None
    size, rest = found
    moving = {n.name, *(x.name for region in allowed for x, value in region.solved.items() if value.has_free(n))}
    if not moving.isdisjoint(parameters_in(*rest)) or any(map(has_probability, rest)):
        return None
    if moving.intersection(parameters_in(size)) != {n.name} or mentioned(size):
        return None
    x, line = at.new_symbol("n", is_whole=True)
    slope = linear(at.on(line).number(replaced(size, {Param(n.name): Const(x)})), x)
    if not slope or not at.region.has(slope[0], POSITIVE) or not _has_a_spread(total, at):
        return None
    return replace(term, body=Moment("normal", (chance.event,), TRUE))


def _size_and_rest(law: JointLaw, total: Term) -> tuple[Term, Terms] | None:
    """For a sum of independent terms that are alike: what their number grows with, and all else that describes them."""
    if (named := law.named_law_of(total)) and named.additive_arguments == 1:
        return named.arguments[0], named.arguments[1:]
    if not isinstance(total, Indexed) or total.operator not in ("+", "count") or not isinstance(total.low, Const):
        return None
    body = with_dummies(total.body, {total.dummy: ANY_INDEX})
    families = [each.family for each in members_in(body)]
    rows = [row for row in law.member_rows if row.family in families]
    described = (
        replaced(body, {Member(each, ANY_INDEX): ONE for each in families}),
        *(t for row in rows for t in row.terms),
    )
    is_plain = not any(free_dummies(each) or mentioned(each) or members_in(each) for each in described)
    is_plain &= not any(isinstance(part, Indexed) for part in walk(body))
    are_alike = len(rows) == len(families) and not any(row.from_urn for row in rows)
    return (total.high, described) if is_plain and are_alike else None


def _has_a_spread(total: Term, at: TermValues) -> bool:
    one = with_dummies(total.body, {total.dummy: total.low}) if isinstance(total, Indexed) else total
    variance = at.or_nan(Moment("Var", (one,), TRUE))
    return not is_special(variance) and at.region.has(variance, POSITIVE)
