"""A mean as a sum over values, with the mass function shown once."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import TypeAlias

from symprob import limits, results
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import is_rational
from symprob.model.distributions import Bernoulli, Binomial, Listed, Uniform
from symprob.model.dummies import free_dummies
from symprob.model.functions import fold
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    Aggregate,
    ConditionalMoment,
    Const,
    Indexed,
    Member,
    Moment,
    Op,
    Param,
    Prob,
    RandomVar,
    Term,
    Terms,
    ValueSymbol,
    all_of,
    as_number,
    has_op,
    is_op,
    is_random,
    joined,
    members_in,
    mentioned,
    minus,
    op,
    parameters_in,
    replaced,
    taking,
    walk,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.dependence import are_pairwise_independent
from symprob.teaching.explain.from_formulas.drawn_terms import are_members_independent, drawn_distribution
from symprob.teaching.explain.from_tables.counting import OutcomeCounter
from symprob.teaching.explain.moves import NO_REASON, Move, Reason, in_turn, operands_of, saying
from symprob.teaching.explain.numerals import number_term, over, spelled_like, times, worked_text
from symprob.teaching.explain.on_moments.linear_parts import varies
from symprob.teaching.explain.on_moments.moment_moves import MomentTerms
from symprob.teaching.explain.reasons import named

MassFunction: TypeAlias = dict[Terms, Term]  # the probability of each combination of values, as it was written

_TAIL_SUM = Reason("the tail-sum formula")
_K = Param("k")
_FEW = 3
_MOST_CELLS = 16
_MOST_TO_ADD = 1_000
_ARITHMETIC = ("+", "neg", "*", "/", "^", "sqrt", "log")


def over_its_values(context: Context, term: Term) -> Iterator[Move]:
    if not isinstance(term, Moment) or term.kind != "E":
        return
    model, (subject,) = context.model, term.operands
    with suppress(Underdetermined):
        yield from _of_an_extreme(context, subject) if term.given == TRUE else ()
        plain = without_lets(model, subject)
        atoms = (*map(RandomVar, mentioned(plain)), *members_in(plain))
        if any(free_dummies(each) != free_dummies(term) for each in members_in(plain) if free_dummies(each)):
            return  # under a sum or a product, `X[i]` is many variables
        if len(atoms) == 1:
            yield from _over_a_range(context, plain, atoms[0], term.given)
        if len(atoms) == 1 and (masses := drawn_masses(context, atoms[0], term.given)):
            yield from _summed(context, term, plain, atoms, masses)
        names = model.under(mentioned(term))
        if members_in(plain) or any(isinstance(each, ConditionalMoment) for each in walk(plain)):
            return
        if model.rests_on_infinite(*names):
            return
        yield from _from_the_table(context, term, plain, atoms)
        yield from _of_independent_draws(context, term, plain, atoms)
        yield from _by_its_own_values(context, term)


def _is_arithmetic(term: Term) -> bool:
    return all(is_op(each, *_ARITHMETIC) for each in walk(term) if isinstance(each, Op) and varies(each))


def _at(term: Term, values: dict[Term, Term]) -> Term:
    """The term at these values, with plain arithmetic left showing."""
    if is_op(term, "^") and term not in values and not varies(term.operands[1]):
        return op("^", _at(term.operands[0], values), term.operands[1])
    numbers: dict[Term, Term] = {key: Const(int(it == TRUE)) if _is_a_truth(it) else it for key, it in values.items()}
    return replaced(term, numbers) if _is_arithmetic(term) else fold(op("+", replaced(term, values), ZERO), {})


def _is_a_truth(term: Term) -> bool:
    return isinstance(term, Const) and isinstance(term.value, bool)


def _weighted(function: Term, atoms: Terms, masses: MassFunction) -> Term:
    """Σ g(x) p(x), over a common denominator where the masses are written with one."""
    sizes = [_at(function, dict(zip(atoms, values, strict=True))) for values in masses]
    chances = list(masses.values())
    shares = [each.operands for each in chances if is_op(each, "/") and isinstance(each.operands[0], Const)]
    if len(shares) == len(chances) > 2 and len({bottom for _, bottom in shares}) == 1:
        counts = [top for top, _ in shares]
        parts = sizes if set(counts) == {ONE} else map(_times, sizes, counts)
        return over(joined("+", parts, ZERO), shares[0][1])
    return joined("+", map(_times, sizes, chances), ZERO)


def _times(size: Term, chance: Term) -> Term:
    return op("*", *operands_of("*", size), *operands_of("*", chance))


def _summed(
    context: Context, term: Moment, function: Term, atoms: Terms, masses: MassFunction, reason: Reason = NO_REASON
) -> Iterator[Move]:
    """The sum in symbols, where they say something that the numbers do not, and then in numbers."""
    numbers = _weighted(function, atoms, masses)
    if is_random(numbers):
        return
    taken = {"e", *context.model.names.quantities, *context.model.variables}
    variables = [
        each for each in atoms if isinstance(each, RandomVar) and not each.name[1:] and each.name.lower() not in taken
    ]
    is_plain = _is_arithmetic(function) and not any(_is_a_truth(each) for key in masses for each in key)
    if len(variables) < len(atoms) or term.given != TRUE or not is_plain:
        shown = reason.shown or _values_of(function, atoms, masses)
        yield Move("expectation", numbers, Reason(reason.text or "each value times its probability", shown))
        return
    symbols = tuple(ValueSymbol(each.name, written=each.name.lower()) for each in variables)
    values: dict[Term, Term] = dict(zip(variables, symbols, strict=True))
    chance = Prob(all_of(op("=", *each) for each in values.items()), TRUE)
    general = Aggregate("sum", symbols, _times(replaced(function, values), chance))
    if not reason.text and len(masses) > 2 and len(set(masses.values())) == 1:
        reason = replace(reason, text=f"each has probability {worked_text(next(iter(masses.values())))}")
    yield in_turn(Move("expectation", general), Move("given", numbers, reason))


def _values_of(function: Term, atoms: Terms, masses: MassFunction) -> tuple[results.Prose, ...]:
    """What a function of one variable comes to, where the sum does not show it."""
    is_long = len(masses) > _MOST_CELLS or has_op(function, "if")
    if atoms[1:] or is_long or _is_arithmetic(function):
        return ()
    values = ", ".join(text_of(key) for (key,) in masses)
    sizes = ", ".join(worked_text(_at(function, {atoms[0]: key})) for (key,) in masses)
    sentence = f"For {worked_text(atoms[0])} = {values}, the values of {worked_text(function)} are {sizes}."
    return (results.Prose(sentence),)


def drawn_masses(context: Context, subject: Term, given: Term) -> MassFunction | None:
    """The masses of a variable or a member that is drawn from a short list."""
    law = drawn_distribution(context, subject, given)
    if isinstance(law, Uniform):
        first, last = (fold(each, {}) for each in law.ends())
        if isinstance(first, Const) and isinstance(last, Const):
            values = range(int(as_number(first.value)), int(as_number(last.value)) + 1)
            return {(Const(each),): over(1, len(values)) for each in values} if len(values) <= _MOST_CELLS else None
    if isinstance(law, Bernoulli) and isinstance(subject, Member):
        return {(TRUE,): law.chance, (FALSE,): minus(ONE, law.chance)}
    if not isinstance(law, Listed) or len(law.outcomes) > limits.current().max_work:
        return None
    whole = fold(Op("+", tuple(weight for _, weight in law.outcomes)), {})
    masses = {keys: over(weight, whole) if law.relative else weight for keys, weight in law.outcomes}
    return masses if len(masses) == len(law.outcomes) and all(len(each) == 1 for each in masses) else None


def _long_range(law: object) -> ValueSymbol | None:
    """An index over the values of a uniform distribution that has too many to write out."""
    match [fold(each, {}) for each in law.ends()] if isinstance(law, Uniform) else []:
        case [Const(int(first)), Const(int(last))] if _MOST_CELLS <= last - first < _MOST_TO_ADD:
            return ValueSymbol("k", written="k", among=tuple(range(first, last + 1)))
    return None


def _over_a_range(context: Context, function: Term, subject: Term, given: Term) -> Iterator[Move]:
    law = drawn_distribution(context, subject, given)
    if (index := _long_range(law)) and not parameters_in(function):
        whole: Term = Aggregate("sum", (index,), replaced(function, {subject: index}))
        yield Move("expectation", over(whole, len(index.among)), Reason("the values are equally likely"))
    match function:
        case Op("^", (base, power)) if isinstance(law, Binomial) and power == subject and not varies(base):
            whole = op("+", ONE, op("neg", law.chance), times(base, law.chance))
            yield Move("expectation", op("^", whole, law.trials), Reason("the binomial theorem"))


def _of_independent_draws(context: Context, term: Moment, function: Term, atoms: Terms) -> Iterator[Move]:
    """Over the few pairs of values, unless they are equally likely and so can be counted."""
    laws = [drawn_masses(context, each, TRUE) for each in atoms] if len(atoms) == 2 and term.given == TRUE else []
    match laws:
        case [dict(first), dict(second)] if len(first) * len(second) <= _MOST_CELLS and are_pairwise_independent(
            context, atoms
        ):
            if len({*first.values()}) * len({*second.values()}) > 1:
                masses: MassFunction = {a + b: op("*", first[a], second[b]) for a, b in product(first, second)}
                yield from _summed(
                    context, term, function, atoms, masses, Reason("each pair's value times both probabilities")
                )


def _from_the_table(context: Context, term: Moment, function: Term, atoms: Terms) -> Iterator[Move]:
    """Where a fact or a table gives each mass. Under a condition, those that meet it are divided by its probability."""
    names = mentioned(*atoms)
    if context.model.cell_count(names) > (_MOST_CELLS if atoms[1:] else limits.current().max_work):
        return
    cells: MassFunction = {
        tuple(map(Const, each)): taking(atoms, each) for each in product(*map(context.model.values, names))
    }
    for given, also in dict.fromkeys([(term.given, TRUE), (TRUE, term.given)]):
        is_within = set(mentioned(without_lets(context.model, also))) <= set(names)
        chances: MassFunction = {
            key: Prob(event if is_within else all_of([event, also]), given) for key, event in cells.items()
        }
        possible = {
            key: it for key, it in chances.items() if context.value(Prob(all_of([cells[key], also]), given)) != 0
        }
        found = {key: move.result for key, it in possible.items() if (move := context.givens.look_up(it))}
        if len(found) < len(possible) or not found:
            continue
        sums = {key: its for key, its in found.items() if is_op(its, "+") and isinstance(fold(its, {}), Const)}
        totals = {key: spelled_like(its, context.fixed(its)) for key, its in sums.items()}
        lines = [
            f"{text_of(possible[key])} = {worked_text(sums[key])} = {worked_text(its)}" for key, its in totals.items()
        ]
        lead = f"Add up the probabilities for each value of {named(names)}:"
        reason = saying("\n".join([lead, *lines]), text="the totals above") if lines else NO_REASON
        unknowns = tuple(it for it in map(Param, parameters_in(*found.values())) if not context.is_a_symbol(it))
        if unknowns and all(context.value(each) is not None for each in possible.values()):
            totals = {key: number_term(context.fixed(each)) for key, each in possible.items()}
            settings = ", ".join(worked_text(op("=", it, number_term(context.fixed(it)))) for it in unknowns)
            reason = Reason(f"with {settings}")
        if also != TRUE and is_within and len(cells) - len(possible) < _FEW < len(possible) // 2:
            whole = replace(term, given=TRUE)
            others = {key: it for key, it in chances.items() if key not in possible}
            top = minus(whole, _weighted(function, atoms, others))
            reason = Reason("the mean without the other values, rescaled")
            yield Move("expectation", over(top, Prob(also, TRUE)), reason)
        if also == TRUE:
            yield from (
                replace(it, uses=unknowns) for it in _summed(context, term, function, atoms, found | totals, reason)
            )
        else:
            top = _weighted(function, atoms, found | totals)
            reason = Reason("the values that meet the condition, over its probability", reason.shown)
            yield Move("expectation", over(top, Prob(also, TRUE)), reason, uses=unknowns)


def _by_its_own_values(context: Context, term: Moment) -> Iterator[Move]:
    """Over the values of the term, or of the one thing that it is a function of."""
    function = subject = term.operands[0]
    while is_op(subject, "+", "neg", "*", "/", "^") and len(inner := {*filter(varies, subject.operands)}) == 1:
        subject = inner.pop()
    if len(names := mentioned(function)) == 1:
        subject = RandomVar(names[0])
    if context.model.kind(subject) is not Kind.NUMBER:
        subject = function
    circuit = context.model.circuit
    values = circuit.values(circuit.key(context.evaluator.random(subject, {})))
    if not all(map(is_rational, values)) or len(values) > limits.current().max_work:
        return
    chances = {(Const(each),): Prob(op("=", subject, Const(each)), term.given) for each in sorted(values)}
    possible: MassFunction = {key: chance for key, chance in chances.items() if _may_occur(context, chance)}
    if context.has_tables(term) and (total := OutcomeCounter(context, term).total()):
        yield from _by_counts(context, term, subject, possible, total)
    needed: MassFunction = {
        key: it for key, it in possible.items() if fold(_at(function, {subject: key[0]}), {}) != ZERO
    }
    reason = Reason("each value times its probability" + (", and 0 adds nothing" if needed != possible else ""))
    yield Move("expectation", _weighted(function, (subject,), needed), reason, uses=tuple(needed.values()))


def _by_counts(context: Context, term: Moment, subject: Term, chances: MassFunction, total: int) -> Iterator[Move]:
    fitting = context.fixed(Prob(term.given, TRUE)) * total
    counts = {key: context.fixed(chance) * fitting for key, chance in chances.items()}
    names = context.model.bases(mentioned(term))
    outcomes = f"equally likely outcomes of {named(names) if len(names) == 1 else f'({named(names)})'}"
    which = "" if term.given == TRUE else f" with {text_of(term.given)}"
    values, sizes = ", ".join(text_of(key) for (key,) in counts), ", ".join(str(int(each)) for each in counts.values())
    sentence = f"{worked_text(subject)} takes the values {values} in {sizes} of the {int(fitting):,} {outcomes}{which}."
    masses: MassFunction = {key: over(int(count), int(fitting)) for key, count in counts.items()}
    reason = saying(sentence, text="each value times its count")
    yield from _summed(context, term, term.operands[0], (subject,), masses, reason)


def _may_occur(context: Context, chance: Prob) -> bool:
    with suppress(Underdetermined):
        return bool(context.evaluator.value(chance, {}))
    return True


def _of_an_extreme(context: Context, function: Term) -> Iterator[Move]:
    """The greatest or least of three or more draws that are independent and alike. Its mean is the sum of its tails."""
    subject = function.operands[0] if is_op(function, "^") and not varies(function.operands[1]) else function
    match whole := without_lets(context.model, subject, once=True):
        case Indexed("max" | "min", dummy, Const(1), size, Member(_, index) as one) if index == dummy:
            members: Sequence[Term] = [one] if are_members_independent(context, whole) else []
        case Op("max" | "min", members) if len(members) > 2 and MomentTerms(context, TRUE).are_a_sample(members):
            size = Const(len(members))
        case _:
            return
    if (
        members
        and function == subject
        and (k := _long_range(drawn_distribution(context, members[0])))
        and k.among[0] == 1
    ):
        count = Const(len(k.among))
        below, rest = (op("^", over(each, count), size) for each in (minus(k, ONE), op("+", minus(count, k), ONE)))
        tail = minus(ONE, below) if isinstance(whole, Indexed | Op) and whole.operator == "max" else rest
        first = Move("expectation", Aggregate("sum", (k,), Prob(op(">=", subject, k), TRUE)), _TAIL_SUM)
        yield in_turn(first, Move("independence", Aggregate("sum", (k,), tail)))
    masses = drawn_masses(context, members[0], TRUE) if members else None
    folded = {fold(key, {}): fold(mass, {}) for (key,), mass in (masses or {}).items()}
    values = sorted(key.value for key in folded if isinstance(key, Const) and is_rational(key.value))
    if not masses or len(values) < len(folded) or not isinstance(whole, Indexed | Op):
        return
    is_max, bottoms = whole.operator == "max", {its.operands[1] if is_op(its, "/") else None for its in masses.values()}

    def all_within(count: int) -> Term:
        """The chance that every draw is among so many of the values, from the far end."""
        share = fold(joined("+", (folded[Const(it)] for it in values[:: 1 if is_max else -1][:count]), ZERO), {})
        if share not in (ZERO, ONE) and len(bottoms) == 1 and (bottom := next(iter(bottoms))):
            share = over(fold(times(share, bottom), {}), bottom)
        return share if share in (ZERO, ONE) else op("^", share, size)

    last = len(values)
    if function == subject and values == list(range(1, last + 1)):
        chances = (minus(ONE, all_within(at)) if is_max else all_within(last - at) for at in range(1, last))
        single = Prob(op("<" if is_max else ">=", members[0], _K), TRUE)
        event, every = Prob(op(">=", subject, _K), TRUE), op("^", single, size)
        sentence = (
            f"The mean is the sum of {worked_text(event)} for k from 1 to {last}. The draws are independent, "
            f"so this chance is {worked_text(minus(ONE, every) if is_max else every)}."
        )
        yield Move("expectation", op("+", ONE, *chances), replace(_TAIL_SUM, shown=(results.Prose(sentence),)))
    places = (at + 1 if is_max else last - at for at in range(last))
    steps = (minus(all_within(at), all_within(at - 1)) if at > 1 else all_within(at) for at in places)
    result = _weighted(function, (subject,), {(Const(each),): step for each, step in zip(values, steps, strict=True)})
    side, strictly = ("at most", "below") if is_max else ("at least", "above")
    yield Move("expectation", result, Reason(f"P(all are {side} k), less P(all are {strictly} k)"))
