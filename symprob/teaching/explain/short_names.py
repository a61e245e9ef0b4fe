"""Letters for the counts and the means in a solution, as a book has `N` for `count(D[1..6] = 6)`."""

from collections.abc import Iterator
from dataclasses import replace

from symprob import results
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.facts import FactBase
from symprob.model.terms import Const, Indexed, Member, Op, RandomVar, Term, free_symbols, is_op, replaced, walk
from symprob.model.unparse import runs, text_of
from symprob.model.worked_lines import SHORTEST_COUNTED
from symprob.phrases import with_and
from symprob.teaching.explain.moves import abridged, line_term, lines_in, with_lines
from symprob.teaching.explain.numerals import worked_text

_COUNTS, _MEANS = "NKJRV", "MAW"


def with_short_names(model: FactBase, work: results.Work) -> results.Work:
    """The work after a sentence that gives the letters. Each line also stays as it was, for `check`."""
    terms = dict.fromkeys(walk(*map(line_term, lines_in(work.parts))))
    taken = {*model.variables, *model.names.quantities, *model.families.by_name}
    taken |= {str(each.value) for each in terms if isinstance(each, Const) and isinstance(each.value, str)}
    names, said = dict[Term, Term](), list[str]()
    for term in terms:
        for letters, words in _meaning(term):
            if (letter := next((each for each in letters if each not in taken), None)) is None:
                return work
            taken.add(letter)
            names[term] = RandomVar(letter)
            said.append(f"{letter} {'' if said else 'be '}{words}")
    if not names:
        return work

    def in_text(text: str) -> str:
        """A count or a mean is spelled as a call, so its text is part of no other term's."""
        for term, name in names.items():
            text = text.replace(worked_text(term), text_of(name)).replace(text_of(term), text_of(name))
        return text

    def in_line(line: results.WorkLine) -> results.WorkLine:
        return abridged(replace(line, reason=in_text(line.reason)), lambda term: replaced(term, names))

    parts = [
        results.Prose(in_text(it.text)) if isinstance(it, results.Prose) else it
        for it in with_lines(work.parts, in_line)
    ]
    at = next(at for at, part in enumerate(parts) if part != work.parts[at])
    while at and isinstance(parts[at - 1], results.Prose):
        at -= 1
    return replace(work, parts=(*parts[:at], results.Prose(f"Let {with_and(said)}."), *parts[at:]))


def _meaning(term: Term) -> Iterator[tuple[str, str]]:
    """The letters that suit a count or a mean over a family, and what it is in words."""
    match term:
        case Op("count", events) if len(events) > len(runs(events, SHORTEST_COUNTED)) == 1:
            first, last = events[0], events[-1]
        case Op("/", (Op("+", members), Const(count))) if members[1:] and runs(members) == [(members[0], count)]:
            first, last = members[0], members[-1]
        case Indexed("count", dummy, low, high, body) if not is_op(high, "oo"):
            first, last = (with_dummies(body, {dummy: end}) for end in (low, high))
        case Op("/", (Indexed("+", dummy, Const(1) as low, high, Member() as body), size)) if size == high:
            first, last = (with_dummies(body, {dummy: end}) for end in (low, high))
        case _:
            return
    if free_symbols(term) or free_dummies(term):
        return
    if is_op(term, "/"):
        yield _MEANS, f"the mean ({worked_text(first)} + … + {worked_text(last)}) / {worked_text(term.operands[1])}"
    elif is_op(first, "=") and is_op(last, "=") and first.operands[1] == last.operands[1]:
        one, other, value = map(worked_text, (first.operands[0], *last.operands))
        yield _COUNTS, f"the number of {one}, …, {other} that equal {value}"
    else:
        yield _COUNTS, f"the number of the events {worked_text(first)}, …, {worked_text(last)} that happen"
