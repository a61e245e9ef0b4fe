"""A claim before `?` about families of unknown size. It is `yes` only if it is proved for every size."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Literal

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.errors import UnsupportedError
from symprob.inference.any_n.every_size import prove_for_every_size
from symprob.inference.any_n.indexed_form import at_own_value
from symprob.inference.decide import decide
from symprob.inference.propositions import Asserted
from symprob.maths.numbers import UndefinedValue
from symprob.model.claims import Claim, Independence, Relation, terms_of
from symprob.model.terms import (
    TRUE,
    Indexed,
    Member,
    MemberValue,
    Op,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    conjuncts,
    op,
    replaced,
    walk,
)
from symprob.model.unrolling import unrolled_claim
from symprob.phrases import with_and
from symprob.source import Span
from symprob.teaching.check.small_sizes import Sized, held_at, settings, sizes_in, visit_small_sizes


def verdict_for_every_size(
    workspace: Sized, claim: Claim, span: Span
) -> tuple[Literal["yes", "depends", "undecided"], str]:
    """The verdict and its reason. It `depends` if the claim holds at one size or distribution and fails at another."""
    model, terms = workspace.model, terms_of(claim)
    sizes, is_proved = sizes_in(model, *terms), False
    with suppress(Undecided), budget.allow(Share.VERDICT):
        steps = list(comparisons_for(claim))
        proofs = (it and prove_for_every_size(model, (*it.operands, *terms), 0, it.operator, TRUE) for it in steps)
        is_proved = all(proof and not proof.needs_positive for proof in proofs)
    holds, fails = list[Mapping[str, int]](), list[Mapping[str, int]]()

    def visit(values: dict[str, int]) -> bool:
        plain = unrolled_claim(model, claim, values)
        if isinstance(plain, Independence) and len(plain.groups) < 2:
            holds.append(values)
            return not (is_proved or fails)
        engine = workspace.about(plain)
        affirmed = decide(engine, Asserted(plain), Share.PROOF)
        if affirmed.verdict == "undecided" or isinstance(affirmed.obstacle, UndefinedValue):
            return affirmed.verdict != "undecided"
        fails.extend([values] * (not affirmed.holds))
        if affirmed.holds or (not holds and decide(engine, Asserted(plain, is_affirmed=False), Share.PROOF).failure):
            holds.append(values)
        return not (holds and (fails or is_proved))

    with suppress(Undecided, UnsupportedError), budget.allow(Share.SMALL_SIZES):
        visit_small_sizes(workspace, terms, TRUE, span, visit)
    if fails and holds:
        return "depends", f"it can hold with {settings(holds[0])}, and can fail with {settings(fails[0])}"
    if fails:
        return "undecided", f"it fails with {settings(fails[0])}, and no size was found at which it can hold"
    if is_proved and holds:
        return "yes", f"it holds for every {with_and(sizes)}, in every distribution that the facts allow"
    return "undecided", f"no proof was found for every {with_and(sizes)}{held_at(holds, sizes)}"


def comparisons_for(claim: Claim) -> Iterator[Op | None]:
    """Comparisons that together imply the claim. None stands for a part that is none."""
    if isinstance(claim, Relation):
        yield from (it if isinstance(it, Op) and len(it.operands) == 2 else None for it in conjuncts(claim.formula))
    elif isinstance(claim, Independence) and all(map(_is_a_variable, claim.terms[:-1])):
        given = all_of([*map(_at_each_value, claim.given), claim.condition])
        factors = (
            Indexed("*", first.dummy, first.low, first.high, Prob(_at_each_value(first.body), given))
            if isinstance(first := group[0], Indexed) and first.operator == "each"
            else Prob(all_of(map(_at_each_value, group)), given)
            for group in claim.groups
        )
        yield op("=", Prob(all_of(map(_at_each_value, claim.members)), given), op("*", *factors))
    else:
        yield None


def _is_a_variable(term: Term) -> bool:
    is_a_list = isinstance(term, Indexed) and term.operator in ("each", "list")
    return isinstance(term.body if isinstance(term, Indexed) and is_a_list else term, Member | RandomVar)


def _at_each_value(term: Term) -> Term:
    members: dict[Term, Term] = {it: MemberValue(it.family, it.index) for it in walk(term) if isinstance(it, Member)}
    return at_own_value(ValueSymbol(term.name) if isinstance(term, RandomVar) else replaced(term, members))
