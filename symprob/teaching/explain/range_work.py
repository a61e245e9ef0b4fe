"""The work behind a question with no one value: when each end of its range is reached, or why it is undefined."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, islice

from symprob import results
from symprob.budget import Share, Undecided
from symprob.errors import ModelError, UnsupportedError
from symprob.inference.decide import decide
from symprob.inference.engine import Engine, Witness
from symprob.inference.propositions import Asserted
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import Exact, UndefinedValue, number_text
from symprob.model.claims import Relation
from symprob.model.distributions import Draw, Listed, NamedDistribution, StatedPiece
from symprob.model.events import negation
from symprob.model.support import Reals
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
    children,
    conjuncts,
    has_probability,
    is_op,
    measures_in,
    mentioned,
    nested_operands,
    op,
    parameters_in,
    replaced,
    walk,
)
from symprob.model.variables import Kind
from symprob.phrases import with_and
from symprob.render.evidence import example
from symprob.render.notes import tabulated
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.counting import OutcomeCounter
from symprob.teaching.explain.from_tables.network_layout import name_for
from symprob.teaching.explain.moves import quantities, with_quantities
from symprob.teaching.explain.numerals import as_decimal, is_in_decimals, worked_text
from symprob.teaching.explain.writer import SolutionWriter, write_chains

_MOST_EVENTS = 4  # among which two are sought whose overlap settles the value
_MOST_TRIED = 4
_MOST_DEMANDS = 4  # of the distributions on a parameter, that are quoted
_LONGEST_TITLE = 20


def write_undefined(writer: SolutionWriter, term: Term) -> None:
    """Appends the probability of each condition, and what follows from one that is 0."""
    chances = {Prob(each.given, TRUE): each for each in walk(term) if isinstance(each, Prob) and each.given != TRUE}
    context = writer.context
    # With densities, a condition of probability 0 may have a meaning.
    chance = next((each for each in chances if context.engine.has_tables and context.value(each) == 0), None)
    if chance is None:
        if not _write_no_density(writer, term):
            its = [Prob(term.given, TRUE)] if isinstance(term, Moment) and term.given != TRUE else []
            write_chains(writer, [*chances, *its])
        return
    own = chances[chance]
    whole = "" if own == term else f", and so is {worked_text(term)}"
    name = name_for(context, conjuncts(own.given), [term])
    if rows := _rows_of(context, chance):
        none = f"None of the {rows:,} rows has {with_and([worked_text(it) for it in conjuncts(own.given)])}."
        own = replace(own, given=name or own.given)
        called = f"Call this evidence {worked_text(name)}. " if name else ""
        writer.add([results.Prose(f"{none} {called}Then {worked_text(Prob(own.given, TRUE))} = 0/{rows} = 0.")])
    else:
        write_chains(writer, [chance])
    ratio = op("/", Prob(all_of([own.event, own.given]), TRUE), Prob(own.given, TRUE))
    formula = "of the conditional probability" if name and not rows else worked_text(op("=", own, ratio))
    writer.conclude(f"The definition {formula} would divide by 0, so it is undefined{whole}.")


def _write_no_density(writer: SolutionWriter, term: Term) -> bool:
    """For a condition on one value of a continuous variable, at which its density is 0. False for any other."""
    match term:
        case Prob(given=Op("=", (RandomVar(name), _))) | Moment(given=Op("=", (RandomVar(name), _))):
            density = Moment("density", (term.given,), TRUE)
            if isinstance(writer.context.model.variables[name].support, Reals) and writer.context.value(density) == 0:
                why = f"Conditioning on {worked_text(term.given)} divides by the density there, but"
                writer.conclude(f"{why} {worked_text(density)} = 0. So {worked_text(term)} is undefined.")
                return True
    return False


def _rows_of(context: Context, chance: Prob) -> int:
    """How many rows of data the probability is a share of; 0 if it is no such share."""
    names = context.model.bases(mentioned(chance))
    data = tabulated(context.model, names[0]) if names and context.has_tables(chance) else None
    return data.size if data and OutcomeCounter(context, chance).total() == data.size else 0


def range_ends(engine: Engine, term: Term, answer: results.Range) -> list[results.WorkPart]:
    """When each end of a range is reached: in words if they can say it, else by a distribution. Or that it is not."""
    stated = all_of(fact.content.formula for fact in engine.facts if isinstance(fact.content, Relation))
    in_decimals, ends = is_in_decimals(stated), engine.solver(term).ends_of(term)
    texts = {
        end: worked_text(as_decimal(end)) if in_decimals and isinstance(end, Fraction) else number_text(end)
        for end in ends
    }
    reached = {end: witness for end, witness in ends.items() if witness is not None}
    sides = (each for it in answer.parts for each in ((it.low, it.low_included), (it.high, it.high_included)))
    left_out = [end for end, is_included in sides if not is_included]  # an end with no witness may yet be reached
    missed = [texts[end] for end in ends if end in left_out]
    which = "either" if missed[1:] else "it"
    near = f"{worked_text(term)} can come as near to {' or to '.join(missed)} as you like, but cannot equal {which}."
    legal = _legal_values(engine, term)
    is_said = isinstance(term, Param) and bool(legal) and missed == ["0"] and legal[0].endswith("> 0.")
    parts: list[results.WorkPart] = [*map(results.Prose, legal + [near] * bool(missed and not is_said))]
    if not reached:
        return parts
    cases = {end: _when(engine, term, stated, end, witness) for end, witness in reached.items()}
    if all(case for case, _ in cases.values()):
        if len(cases) == 1:
            ((end, (case, why)),) = cases.items()
            allowed = f"which is possible since {why}" if why else "which the facts allow"
            return [*parts, results.Prose(f"It is {texts[end]} when {case}, {allowed}.")]
        if len(cases) == len(ends) == 2:
            (low, first), (high, second) = (cases[end] for end in sorted(cases))
            allowed = f"Both are possible, since {first} and {second}" if first and second else "The facts allow both"
            words = f"The lower bound is reached when {low}, and the upper when {high}. {allowed}."
            return [*parts, results.Prose(words)]
    title = f"{worked_text(term)} =" if len(worked_text(term)) <= _LONGEST_TITLE else "for"
    columns = tuple(example(f"{title} {texts[end]}", witness, term) for end, witness in reached.items())
    if not columns[0].rows and [name for name, _ in columns[0].parameters] in ([], [worked_text(term)]):
        return parts  # the table would be empty, or would only repeat the ends
    held = ["values"] * bool(columns[0].parameters) + ["probabilities"] * bool(columns[0].rows)
    words = f"Both ends are reached. Under each are {' and '.join(held)} that fit the facts and give it:"
    if not columns[1:]:
        words = f"This distribution fits the facts, and gives {worked_text(term)} = {texts[next(iter(reached))]}:"
        columns = (replace(columns[0], title="value" if columns[0].parameters else "probability"),)
    return [*parts, results.Prose(words), results.Listing(columns, with_decimals=in_decimals)]


def _legal_values(engine: Engine, term: Term) -> list[str]:
    """What the distributions ask of the parameters in a term that has nothing else."""
    names = set() if has_probability(term) else set(parameters_in(term))
    draws = (fact.content for fact in engine.facts if isinstance(fact.content, Draw))
    found = (words for draw in draws if draw.condition == TRUE for words in _demands(draw, names))
    return list(islice(dict.fromkeys(found), _MOST_DEMANDS))


def _demands(draw: Draw, names: set[str]) -> Iterator[str]:
    def bears(part: Term) -> bool:
        return bool(names.intersection(parameters_in(part))) and not mentioned(part)

    law, subject = draw.law, with_and(draw.targets)
    if isinstance(law, NamedDistribution):
        whose = f"the {law.title} distribution of {subject}"
        for kind, argument in zip(law.parameters.values(), law.arguments, strict=False):
            if bears(argument) and (allowed := kind.allows(argument)) != TRUE:
                read = f"the {law.reading_title}"
                role = read if read in kind.role.split(" or ") else kind.role
                yield f"In {whose}, {worked_text(argument)} is {role}, so {_in_words(allowed)}."
        if bears(law.fits()):
            yield f"For {whose} to exist, we need {_in_words(law.fits())}."
    elif isinstance(law, Listed) and not law.relative and not draw.from_urn:
        if signs := [op(">=", weight, ZERO) for _, weight in law.outcomes if bears(weight)]:
            yield f"The probabilities of {subject} add up to 1 and none is negative, so {_in_words(all_of(signs))}."
    elif isinstance(law, StatedPiece) and not law.is_relative and names.intersection(parameters_in(law.formula)):
        taken = parameters_in(law.formula, law.range)
        points: dict[Term, Term] = {RandomVar(it): Param(it.lower()) for it in draw.targets if it.lower() not in taken}
        formula, where = (worked_text(replaced(each, points)) for each in (law.formula, law.range))
        where = f" for {where}" if law.range != TRUE else ""
        if law.kind == "cdf":
            yield f"A CDF rises from 0 to 1, so {formula} must stay between them and never fall{where}."
        else:
            name, total = ("density", "integrates") if law.kind == "density" else ("mass function", "sums")
            yield f"A {name} {total} to 1 and is never negative, so we need {formula} >= 0{where}."


def _in_words(condition: Term) -> str:
    def text(part: Term) -> str:
        is_whole = is_op(part, "=") and part.operands[0] == op("floor", part.operands[1])
        return f"{worked_text(children(part)[1])} is a whole number" if is_whole else worked_text(part)

    return with_and(list(dict.fromkeys(map(text, conjuncts(condition)))))


def _when(engine: Engine, term: Term, stated: Term, end: Exact, witness: Witness) -> tuple[str, str]:
    """How two events lie in the witness, if with the facts that gives the term this value, and why they can."""
    if not engine.has_tables or not isinstance(end, Fraction):
        return "", ""
    with suppress(Undecided, Underdetermined, UndefinedValue, ModelError, UnsupportedError):
        evaluator = witness.evaluator()
        empty = (each for each in _overlaps(engine, term, stated) if evaluator.value(each[0], {}) == 0)
        for chance, words, needed in islice(empty, _MOST_TRIED):
            follows = Relation(op("or", op(">", chance, ZERO), op("=", term, Const(end))))
            if decide(engine, Asserted(follows), Share.SIDE_QUESTION).holds:
                return words, _in_numbers(engine, needed)
    return "", ""


def _in_numbers(engine: Engine, needed: Op) -> str:
    """The comparison with the two probabilities put in, if each fact is about one variable, so that it is enough."""
    context, chances = Context(engine, needed), measures_in(needed)
    numbers = {each: context.givens.look_up(each) for each in chances}
    are_apart = all(len(engine.model.subjects(fact.content)) == 1 for fact in engine.facts)
    if not are_apart or len(engine.model.bases(mentioned(needed))) != 2 or any(mentioned(it)[1:] for it in chances):
        return ""
    read: dict[Term, Term] = {
        each: move.result for each, move in numbers.items() if move and not quantities(move.result)
    }
    return worked_text(with_quantities(needed, read)) if len(read) == len(chances) else ""


def _overlaps(engine: Engine, *terms: Term) -> Iterator[tuple[Prob, str, Op]]:
    """Each cell of the Venn diagram of two events in the terms, what it means if it is empty, and what that needs."""

    def events(event: Term) -> list[Term]:
        parts = nested_operands(event, "and", "or", "not")
        named = [each for each in parts if isinstance(each, RandomVar) and engine.model.kind(each) is Kind.EVENT]
        return [each for each in parts if each in named or is_op(each, *LINKS)]

    chances = (each for each in walk(*terms) if isinstance(each, Prob))
    found = dict.fromkeys(each for chance in chances for each in (*events(chance.event), *events(chance.given)))
    for first, second in combinations(islice(found, _MOST_EVENTS), 2):
        a, b = quoted_event(first), quoted_event(second)
        p, q, neither = Prob(first, TRUE), Prob(second, TRUE), all_of([negation(first), negation(second)])
        yield Prob(all_of([first, second]), TRUE), f"{a} and {b} are disjoint", op("<=", op("+", p, q), ONE)
        yield Prob(all_of([first, negation(second)]), TRUE), f"{a} lies inside {b}", op("<=", p, q)
        yield Prob(all_of([negation(first), second]), TRUE), f"{b} lies inside {a}", op("<=", q, p)
        yield Prob(neither, TRUE), f"{a} and {b} together cover every outcome", op(">=", op("+", p, q), ONE)


def quoted_event(event: Term) -> str:
    """The event for a sentence, in quotation marks unless it is a name."""
    return worked_text(event) if isinstance(event, RandomVar) else f"“{worked_text(event)}”"
