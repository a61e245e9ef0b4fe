"""Moments by conditioning: the tower rule and total variance, for hierarchies, mixtures and random sums."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

from symprob.budget import Undecided
from symprob.model.claims import Relation
from symprob.model.distributions import NamedDistribution
from symprob.model.known_by_moments import at_the_outcome, is_a_sample
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    ConditionalMoment,
    Const,
    Indexed,
    Member,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    Terms,
    all_of,
    any_of,
    conjuncts,
    free_symbols,
    has_op,
    is_op,
    is_random,
    joined,
    mentioned,
    minus,
    op,
    replaced,
    taking,
    walk,
)
from symprob.model.unparse import text_of
from symprob.phrases import with_and
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.dependence import are_pairwise_independent
from symprob.teaching.explain.from_formulas.drawn_terms import law_given_parents, observations
from symprob.teaching.explain.moves import (
    Move,
    Reason,
    chain_of,
    in_turn,
    operands_of,
    quantities,
    saying,
    with_quantities,
)
from symprob.teaching.explain.numerals import TooLong, number_term, over, squared, times, worked_text
from symprob.teaching.explain.on_moments.linear_parts import (
    Multiple,
    expanded_term,
    linearly,
    monomials_of,
    multiples,
    varies,
)
from symprob.teaching.explain.on_moments.moment_moves import MomentTerms
from symprob.teaching.explain.reasons import named

_MOST_CASES = 6
_MOST_VALUES = 12


def by_conditioning(context: Context, term: Term) -> Iterator[Move]:
    with suppress(TooLong):
        yield from _by_conditioning(context, term)


def _by_conditioning(context: Context, term: Term) -> Iterator[Move]:
    if isinstance(term, Prob):
        yield from _of_a_conditional_moment(context, term)
    if isinstance(term, Moment) and term.given == TRUE and term.kind in ("E", "Var", "Cov"):
        yield from _of_a_conditional_moment(context, term)
        if term.kind != "Cov":
            yield from (_by_the_tower_rule if term.kind == "E" else _by_total_variance)(context, term.operands[0])
        if term.kind == "E":
            yield from _by_cases(context, term.operands[0])
    elif isinstance(term, Moment) and term.kind in ("E", "Var"):
        yield from _within_a_case(context, term)


def of_a_random_sum(context: Context, term: Term) -> Iterator[Move]:
    """A listed family's sum up to a random index is also a plain sum, whose rules are a longer way."""
    with suppress(TooLong):
        if isinstance(term, Moment) and _random_sum(context, without_lets(context.model, term.operands[0], once=True)):
            yield from _by_conditioning(context, term)


def by_its_share(context: Context, term: Term) -> Iterator[Move]:
    """The mean of one of several terms that are drawn alike, given their sum."""
    match term:
        case Moment("E", (subject,), Op("=", (whole, value))) if not is_random(value):
            if share := _share(context, subject, whole, value):
                yield share


def _given(kind: str, subject: Term, on: Terms) -> ConditionalMoment:
    return ConditionalMoment(Moment(kind, (subject,), TRUE), on)


def _mean(term: Term) -> Term:
    return Moment("E", (term,), TRUE) if varies(term) else term


def _plainer(term: Term) -> Term:
    """With its numbers multiplied together, unless that would make more terms."""
    with suppress(TooLong):
        if not is_op(plain := expanded_term(term), "+"):
            return plain
    return term


def _as_drawn(subject: Term, law: NamedDistribution) -> Reason:
    return Reason(f"given {named(law.variables)}, {text_of(subject)} ~ {law.written([*map(text_of, law.arguments)])}")


def _within_a_case(context: Context, term: Moment) -> Iterator[Move]:
    """A moment given values: by its formula in them, or by the tower rule over what is still random."""
    seen = observations(term.given) or {}
    if (found := _conditional(context, term.kind, term.operands[0])) and {*found[0]} == {*seen}:
        yield replace(found[1], result=replaced(found[1].result, seen, stop=(Prob, Moment)))
    if term.kind != "E":
        return
    subject = operands_of("^", term.operands[0])[0]
    law = law_given_parents(context, subject, term.given)
    if isinstance(law, NamedDistribution) and law.variables and (mean := law.mean()) and (spread := law.variance()):
        formulas = {subject: mean.term, squared(subject): op("+", spread.term, squared(mean.term))}
        if formula := formulas.get(term.operands[0]):
            yield Move("tower-rule", Moment("E", (_plainer(formula),), term.given), _as_drawn(subject, law))


def _conditional(context: Context, kind: str, subject: Term) -> tuple[Terms, Move] | None:
    """The variables given which a draw, a fact or a random sum tells the moment, and its formula in them."""
    model = context.model
    if isinstance(law := law_given_parents(context, subject, TRUE), NamedDistribution) and law.variables:
        formula, parents = law.mean() if kind == "E" else law.variance(), tuple(map(RandomVar, law.variables))
        return formula and (parents, Move("given", _plainer(formula.term), _as_drawn(subject, law)))
    for claim in (fact.content for fact in context.engine.facts):
        for part in conjuncts(claim.formula) if isinstance(claim, Relation) and free_symbols(claim.formula) else ():
            match at_the_outcome(part):
                case Op("=", (ConditionalMoment(measure, on), stated)) if measure == Moment(kind, (subject,), TRUE):
                    return on, Move("given", stated)
                case Op("=", (ConditionalMoment(measure, on), stated)) if kind == "Var" and measure == Moment(
                    "SD", (subject,), TRUE
                ):
                    return on, Move("given", squared(stated))
    if found := _random_sum(context, without_lets(model, subject, once=True)):
        count, one = found
        moments, reason = MomentTerms(context, TRUE), Reason(f"a sum of {text_of(count)} independent terms")
        its = moments.mean(one) if kind == "E" else moments.covariance(one, one)
        return (count,), Move("expectation" if kind == "E" else "variance", times(count, its), reason)
    return None


def _random_sum(context: Context, whole: Term) -> tuple[Term, Term] | None:
    """The number of terms and the first, where the terms are alike and independent of each other and of that number."""
    model = context.model
    match whole:
        case Indexed("+" | "count", dummy, Const(1), RandomVar() as count, Member(family, index)) if index == dummy:
            above = {model.chains.members[it][0] for it in model.lineage([count.name]) if it in model.chains.members}
            is_apart = is_a_sample(model, family) and not model.chains.are_run_by(count) and family not in above
            return (count, Member(family, ONE)) if is_apart else None
        case Op("+", (Const(0), Op("if", (Op(">=", (RandomVar(name) as count, _)), _, _)), *_) as parts):
            terms = [each.operands[1] for each in parts[1:] if is_op(each, "if")]
            listed = (op("if", op(">=", count, Const(at)), each, ZERO) for at, each in enumerate(terms, 1))
            if parts == (ZERO, *listed) and not model.rests_on_infinite(name) and name not in model.any_size:
                is_within = set(model.values(name)) <= set(range(len(terms) + 1))
                moments = MomentTerms(context, TRUE)
                groups = (moments.alike((Multiple(each), (each,) * size) for each in terms) for size in (1, 2))
                is_apart = moments.are_mutually_independent([count, *terms])
                return (count, terms[0]) if is_within and is_apart and all(len(it) == 1 for it in groups) else None
    return None


def _by_the_tower_rule(context: Context, subject: Term) -> Iterator[Move]:
    """E[g(X) Y] = E[g(X) E[Y | X]]."""
    match subject:
        case Op("^", (base, Const(2))) if _conditional(context, "Var", base):
            yield Move("variance", op("+", Moment("Var", (base,), TRUE), squared(_mean(base))))
    factors = operands_of("*", subject)
    laws = [law_given_parents(context, each, TRUE) for each in factors]
    means = [_conditional(context, "E", each) for each, law in zip(factors, laws, strict=True) if law]
    if len(means) == len({*factors}) == 2 and means[0] and means[1] and means[0][0] == means[1][0]:
        on = means[0][0]
        first = Move(
            "tower-rule",
            _mean(times(*(_given("E", each, on) for each in factors))),
            Reason(f"they are independent given {named(mentioned(*on))}"),
        )
        yield in_turn(first, Move("given", _mean(_plainer(times(means[0][1].result, means[1][1].result)))))
    for at, factor in enumerate(factors):
        others = factors[:at] + factors[at + 1 :]
        if found := _conditional(context, "E", factor):
            on, formula = found
            if set(mentioned(*others)) <= set(mentioned(*on)):
                first = Move("tower-rule", _mean(times(*others, _given("E", factor, on))))
                whole = expanded_term(times(*others, formula.result)) if others else formula.result
                yield in_turn(first, Move(formula.rule, _mean(whole), formula.reason))


def _by_total_variance(context: Context, subject: Term) -> Iterator[Move]:
    mean, spread = (_conditional(context, kind, subject) for kind in ("E", "Var"))
    if not mean or not spread or mean[0] != spread[0]:
        return

    def both(within: Term, between: Term) -> Term:
        return op("+", _mean(within), Moment("Var", (between,), TRUE) if varies(between) else ZERO)

    on, formulas = mean[0], (spread[1], mean[1])
    reason = formulas[0].reason
    moves = [
        Move("total-variance", both(_given("Var", subject, on), _given("E", subject, on))),
        Move(formulas[0].rule, both(*(each.result for each in formulas)), reason),
    ]
    parts = multiples(mean[1].result, lambda term: term)
    if len(parts) == 1:
        scaled = times(squared(parts[0].size), Moment("Var", (parts[0].subject,), TRUE))
        if (plain := op("+", linearly(spread[1].result, _mean), scaled)) != moves[-1].result:
            moves.append(Move("variance", plain, Reason("the constants come out")))
    yield in_turn(*moves)


def _by_cases(context: Context, subject: Term) -> Iterator[Move]:
    """The mean of a mixture, over the cases in which the facts describe it."""
    if cases := _cases_of_draws(context, subject) or _stated_cases(context, subject):
        possible = (each for each in cases if context.value(Prob(each, TRUE)) != 0)
        parts = (times(MomentTerms(context, each).mean(subject), Prob(each, TRUE)) for each in possible)
        move = Move("total-expectation", joined("+", parts, ZERO))
        yield from _where_it_recurs(context, _mean(subject), move)
        yield move


def _where_it_recurs(context: Context, mean: Term, move: Move) -> Iterator[Move]:
    """Where the facts give the mean in some cases by the mean itself, the sum over cases is an equation for it."""
    stated = dict(context.givens.equations)
    needed = quantities(move.result)
    if any(mean in quantities(stated.get(each, ZERO)) for each in needed):
        numbers = {each: stated.get(each) or number_term(context.fixed(each)) for each in needed}
        line = with_quantities(move.result, numbers)
        sizes = monomials_of(line)
        if sizes.keys() == {mean, ONE} and sizes[mean] != 1:
            moves = [move, Move("given", line), Move("algebra", expanded_term(line))]
            chain = chain_of(mean, [each.line for each in moves])
            reason = Reason(f"solving this for {text_of(mean)}", tuple(chain))
            yield Move("expectation", over(Const(sizes[ONE]), minus(ONE, Const(sizes[mean]))), reason)


def _cases_of_draws(context: Context, subject: Term) -> list[Term]:
    model = context.model
    draws = [draw for name in model.bases(mentioned(subject)) for draw in model.draws.get(name, ())]
    names = mentioned(*(draw.condition for draw in draws)) or tuple({it: None for draw in draws for it in draw.parents})
    if not names or model.rests_on_infinite(*names):
        return []
    if set(names) & set(mentioned(subject)) and context.engine.has_tables:
        return []
    if any(name in model.any_size for name in names) or model.cell_count(names) > _MOST_CASES:
        return []
    return [taking(tuple(map(RandomVar, names)), values) for values in product(*map(model.values, names))]


def _stated_cases(context: Context, subject: Term) -> list[Term]:
    """The conditions of the stated moments, if exactly one of them always holds."""
    stated = (each for each, _ in context.givens.equations if isinstance(each, Moment) and each.given != TRUE)
    cases = list(dict.fromkeys(it.given for it in stated if set(mentioned(*it.operands)) & set(mentioned(subject))))
    if not 1 < len(cases) <= _MOST_CASES:
        return []
    wholes = (Prob(any_of(cases), TRUE), Op("+", tuple(Prob(each, TRUE) for each in cases)))
    return cases if all(context.value(each) == 1 for each in wholes) else []


def _of_a_conditional_moment(context: Context, term: Prob | Moment) -> Iterator[Move]:
    """A moment of `E[X | Y]` or the like: by the tower rule, by its formula in Y, or over the values of Y."""
    if not context.model.conditionals:
        return
    lets = [name for name in mentioned(term) if _inner(without_lets(context.model, RandomVar(name)))]
    meanings = {name: without_lets(context.model, RandomVar(name), once=True) for name in lets}
    opened = replaced(term, {RandomVar(name): meaning for name, meaning in meanings.items()})
    if opened != term:
        yield Move("given", opened, Reason(f"the definition of {named(lets)}"))
    if opened != term or not (inner := _inner(term)):
        return
    match term:
        case Moment("E", (ConditionalMoment(Moment("E", _, given) | Prob(_, given) as measure),)) if given == TRUE:
            yield Move("tower-rule", measure)
        case Moment("E", (ConditionalMoment(Moment("Var", (subject,), given) as whole, on) as within,)) if (
            given == TRUE
        ):
            if not _formula(context, within) and _formula(context, between := _given("E", subject, on)):
                yield Move("total-variance", minus(whole, Moment("Var", (between,), TRUE)))
    formulas = {each: _formula(context, each) for each in inner}
    if found := {each: move for each, move in formulas.items() if move}:
        first = next(iter(found.values()))
        yield replace(first, result=replaced(term, {each: move.result for each, move in found.items()}))
    if isinstance(term, Moment) and term.kind == "E" and len({each.on for each in inner}) == 1:
        yield from _over_the_condition(context, term.operands[0], inner)


def _inner(term: Term) -> list[ConditionalMoment]:
    return list(dict.fromkeys(each for each in walk(term) if isinstance(each, ConditionalMoment)))


def _share(context: Context, subject: Term, whole: Term, value: Term) -> Move | None:
    """The mean of a term given the sum, or given a value of it, if the terms are all drawn alike."""
    terms = operands_of("+", without_lets(context.model, whole, once=True))
    if not (terms[1:] and subject in terms and MomentTerms(context, TRUE).are_exchangeable(terms)):
        return None
    given, share = text_of(whole if value == whole else op("=", whole, value)), over(value, len(terms))
    means = [f"E[{text_of(each)} | {given}]" for each in terms]
    alike, own = " = ".join(means if len(means) < 4 else [means[0], "…", means[-1]]), means[terms.index(subject)]
    sentence = f"By symmetry, {alike}. These add up to E[{text_of(whole)} | {given}] = {text_of(value)}, "
    return Move("symmetry", share, saying(f"{sentence}so {own} = {worked_text(share)}.", is_a_plan=True))


def _formula(context: Context, moment: ConditionalMoment) -> Move | None:
    measure = moment.measure
    if isinstance(measure, Moment) and measure.given == TRUE and measure.kind in ("E", "Var"):
        found = _conditional(context, measure.kind, measure.operands[0])
        if found and found[0] == moment.on:
            return found[1]
        is_a_mean_given_one = measure.kind == "E" and len(moment.on) == 1
        if is_a_mean_given_one and (share := _share(context, measure.operands[0], moment.on[0], moment.on[0])):
            return share
        parts = operands_of("+", without_lets(context.model, measure.operands[0], once=True))
        others = [each for each in parts if not {*map(RandomVar, mentioned(each))} <= {*moment.on}]
        if measure.kind == "E" and others != [*parts] and not _inner(Op("+", parts)):
            means = {
                each: context.value(_mean(each))
                for each in others
                if are_pairwise_independent(context, [each, Op("values", moment.on)])
            }
            if len(means) == len(others) and None not in means.values():
                known = joined(
                    "+", (number_term(context.fixed(_mean(it))) if it in means else it for it in parts), ZERO
                )
                on, apart = named(mentioned(*moment.on)), with_and(list(map(text_of, means)))
                steps = (joined("+", (_mean(it) if it in means else it for it in parts), ZERO), known)
                sentence = f"Given {on}, a function of {on} is a constant"
                sentence += (f", and by independence the mean of {apart} is unchanged" if means else "") + ". So "
                sentence += " = ".join(dict.fromkeys(map(worked_text, (moment, *steps))))
                reason = saying(f"{sentence}.")
                return Move("linearity", known, reason, uses=tuple(map(_mean, means)))
    with suppress(Undecided):
        plain = context.engine.in_basic_moments(moment, with_facts=True)
        if not _inner(plain) and not has_op(plain, "if", "="):
            return Move("given", plain, Reason("the conditional moment as a formula"))
    return None


def _over_the_condition(context: Context, subject: Term, inner: list[ConditionalMoment]) -> Iterator[Move]:
    on = [each.operands[0] if is_op(each, "count") else each for each in inner[0].on]
    names, model = mentioned(*on), context.model
    if (
        tuple(map(RandomVar, names)) != tuple(on)
        or model.rests_on_infinite(*names)
        or model.cell_count(names) > _MOST_VALUES
    ):
        return
    parts = []
    for case in (taking(tuple(on), values) for values in product(*map(model.values, names))):
        value = replaced(subject, {each: _within(each.measure, case) for each in inner})
        if is_random(value):
            return
        parts += [times(value, Prob(case, TRUE))] * (context.value(Prob(case, TRUE)) != 0)
    yield Move("expectation", joined("+", parts, ZERO))


def _within(measure: Prob | Moment, case: Term) -> Term:
    return replace(measure, given=all_of([measure.given, case]))
