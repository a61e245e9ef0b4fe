"""Finished work with distributions or a Markov chain, in the order and the notation that a book gives it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symprob import results
from symprob.maths.numbers import infinite_sign, is_rational, parameters, tidied
from symprob.model.chains import is_stationary
from symprob.model.terms import TRUE, Const, Moment, Op, Prob, RandomVar, Term, is_op, op, walk, with_children
from symprob.render.decimals import decimal_of
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.moves import abridged, line_term, quantities
from symprob.teaching.explain.numerals import worked_text

TOGETHER = "the pieces together"  # the reason beside a formula whose ranges each have a chain above it
ELSEWHERE = "Elsewhere, "  # starts the sentence on where that formula is 0
_MOST_FIGURES = 9  # in the whole numbers of an irrational result that is worth reading
_MOST_READ = 3  # values of Φ beside one line


def in_book_form(context: Context, parts: Sequence[results.WorkPart]) -> list[results.WorkPart]:
    """Only sentences, reasons and the way that lines are shown change, and a chain that repeats others is left out."""
    names_pi = any(isinstance(it, results.Prose) and "π(" in it.text for it in parts)
    kept = _with_its_definition_first(list(_said_once(parts)))
    return [_shown(context, it, names_pi) if isinstance(it, results.Chain) else it for it in kept]


def puts_together(part: results.WorkPart) -> bool:
    """Whether it only repeats, as one formula in pieces, what the chains above it have found."""
    return isinstance(part, results.Chain) and part.lines[-1].reason == TOGETHER


def _said_once(parts: Sequence[results.WorkPart]) -> Iterator[results.WorkPart]:
    """A formula in pieces is put together only if it is the answer, and then that alone says where it is 0."""
    for at, part in enumerate(parts):
        if puts_together(part) and parts[at + 1 :]:
            continue
        is_repeated = isinstance(part, results.Prose) and part.text.startswith(ELSEWHERE) and at == len(parts) - 2
        if is_repeated and isinstance(last := parts[-1], results.Chain) and puts_together(last):
            ranges = [it for it in parts if isinstance(it, results.Chain) and it.condition]
            if sum(it.lines[0] == last.lines[0] for it in ranges) == 1:
                yield from (part, replace(last, is_a_recap=True))
                return
            yield replace(last, lines=(*last.lines[:-1], replace(last.lines[-1], reason="as above, and 0 elsewhere")))
            return
        yield part


def _with_its_definition_first(parts: list[results.WorkPart]) -> list[results.WorkPart]:
    """A conditional probability is defined before its numerator and its denominator are worked out."""
    if not parts or not isinstance(last := parts[-1], results.Chain) or len(last.lines) < 3:
        return parts
    asked, ratio, following = map(line_term, last.lines[:3])
    if not isinstance(asked, Prob) or last.lines[1].rules != ("definition",) or not is_op(ratio, "/"):
        return parts
    needed = {*quantities(ratio), *quantities(following)}
    places = [at for at, it in enumerate(parts) if isinstance(it, results.Chain) and line_term(it.lines[0]) in needed]
    if len(places) < 2 or not all(isinstance(each, Prob) for each in needed):
        return parts
    at = places[0]
    while at and isinstance(parts[at - 1], results.Prose):
        at -= 1
    ratio = following if last.lines[2].rules == ("event-logic",) else ratio
    words = f"By the definition of conditional probability, we need {worked_text(ratio)}."
    return [*parts[:at], results.Prose(words), *parts[at:]]


def _shown(context: Context, chain: results.Chain, names_pi: bool) -> results.Chain:
    *lines, last = (abridged(each, _with_pi) if names_pi else each for each in chain.lines)
    value, result = chain.value, line_term(last)
    if value is not None and lines and not (is_rational(value) or parameters(value) or infinite_sign(value)):
        if last.uses_earlier and last.rounded:  # or else the decimal would take the place of the numbers put in
            lines, last = [*lines, last], replace(last, rules=("algebra",), reason="", uses_earlier=False)
        elif not last.uses_earlier and (read := _from_the_table(context, result)):
            own = "" if last.reason.startswith("z ≈") else last.reason
            last = replace(last, reason="; ".join(filter(None, [own, read])))
        elif len("".join(re.findall(r"(?<![.\d])\d{3,}(?![.\d])", last.expression.text))) > _MOST_FIGURES and lines[1:]:
            last = replace(last, rounded=last.rounded or last.expression)  # so that its decimal stands alone
    return replace(chain, lines=(*lines, last))


def _from_the_table(context: Context, result: Term) -> str:
    """`Φ(0.5774) ≈ 0.7181`, for each value that a normal table gives to the result."""

    def about(term: Term) -> str:
        value = context.value(term)
        decimal = None if value is None else decimal_of(tidied(value))
        return decimal.text if decimal else ""

    entries = dict.fromkeys(it for it in walk(result) if is_op(it, "Φ", "Φ⁻¹") and it != result)
    read = [(it.operator, about(it.operands[0]), about(it)) for it in entries if isinstance(it, Op)]
    is_plain = len(read) <= _MOST_READ and all(re.fullmatch(r"-?[\d.]+", each) for _, *its in read for each in its)
    return ", ".join(f"{name}({z}) ≈ {value}" for name, z, value in read) if is_plain else ""


def _with_pi(term: Term) -> Term:
    """`stationary(X = 3)` as π(3), which the balance equations call it."""
    match term:
        case Moment(_, (Op("=", (RandomVar(), Const() as state)),), given) if is_stationary(term) and given == TRUE:
            return op("π", state)
    return term if isinstance(term, Prob | Moment) else with_children(term, _with_pi)
