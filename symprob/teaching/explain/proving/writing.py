"""A proof as a book sets it out: chains of equalities, with a sentence at each inequality."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby, permutations, takewhile
from typing import NamedTuple

from symprob import results
from symprob.model.functions import fold
from symprob.model.terms import (
    MIRRORED,
    Aggregate,
    ConditionalMoment,
    Const,
    Indexed,
    Prob,
    Term,
    measures_in,
    op,
    walk,
)
from symprob.phrases import with_and
from symprob.teaching.explain.moves import NO_REASON, Move, Reason, WorkingLine, chain_of
from symprob.teaching.explain.numerals import TooLong, spelled_like, worked_text
from symprob.teaching.explain.on_moments.linear_parts import expanded_term
from symprob.teaching.explain.proving.grounds import Grounds
from symprob.teaching.explain.proving.proof_lines import arranged, as_one_fraction, rewritable_parts, rewritten
from symprob.teaching.explain.proving.proof_search import STRICT, Meeting, Reached

Accepts = Callable[[Sequence[Term], str], bool]  # whether `check` proves these lines, joined by this link

_MOST_BOUNDS_IN_A_SENTENCE = 2
_LONGEST_TAIL = 40  # characters of arithmetic in a sentence


class ProofStep(NamedTuple):
    """Two lines of a proof, and the moves between them."""

    first: Term
    second: Term
    moves: tuple[Move, ...] = ()
    is_a_bound: bool = False

    def reversed(self) -> "ProofStep":
        return self._replace(first=self.second, second=self.first)


def _links(end: Reached) -> list[ProofStep]:
    """One for each line. Steps by one law at different places share theirs."""
    steps: list[tuple[Term, Reached, dict[Term, Move]]] = []
    for step in end.path():
        assert step.before
        if steps and steps[-1][1].law == step.law and _are_at_other_places(steps[-1][0], steps[-1][2], step.moves):
            steps[-1] = steps[-1][0], step, steps[-1][2] | step.moves
        else:
            steps.append((step.before.line, step, step.moves))
    found = []
    for start, step, moves in steps:
        line = start
        for left in range(max(len(move.before) for move in moves.values()), 0, -1):
            lines = {place: move.before[-left] for place, move in moves.items() if len(move.before) >= left}
            after = rewritten(start, {place: each.result for place, each in lines.items()})
            found.append(ProofStep(line, after, tuple(move for each in lines.values() for move in each.moves)))
            line = after
        found.append(ProofStep(line, step.line, tuple(moves.values()), bool(step.law and step.law.is_a_bound)))
    return found


def _are_at_other_places(line: Term, done: dict[Term, Move], moves: dict[Term, Move]) -> bool:
    made = {each for place, move in done.items() for each in (*rewritable_parts(place), *rewritable_parts(move.result))}
    return all(each in rewritable_parts(line) and made.isdisjoint(rewritable_parts(each)) for each in moves)


def _by_algebra(grounds: Grounds, first: Term, second: Term) -> list[ProofStep]:
    """From a line to one that has the same key: by the logic of events where it spells one anew, and by algebra."""
    if any(isinstance(each, Indexed) for each in walk(first, second)):
        products = sum(isinstance(each, Indexed) and each.operator == "*" for each in walk(first, second))
        is_cancelled = products == 1 and len(measures_in(first, second)) > 2
        return [
            ProofStep(
                first, second, (Move("algebra", second, Reason("the product telescopes" if is_cancelled else "")),)
            )
        ]
    key, own = grounds.keys.of, measures_in(first, second)
    spelled: dict[int, Term] = {0: Const(0), 1: Const(1)}
    for each in sorted(own, key=lambda each: len(worked_text(each))):
        spelled.setdefault(key(each), each)
    changes: dict[Term, Term] = {
        it: spelled[key(it)] for it in own if isinstance(it, Prob) and arranged(it) != arranged(spelled[key(it)])
    }
    one, other, logic = rewritten(first, changes), rewritten(second, changes), (Move("event-logic", second),)
    return [ProofStep(first, one, logic), ProofStep(one, other), ProofStep(other, second, logic)]


def _simplest(lines: Sequence[Term]) -> Term:
    forms = [*lines, *map(as_one_fraction, lines), fold(lines[0], {})]
    with suppress(TooLong):
        forms.append(expanded_term(lines[0]))
    return min(forms, key=lambda each: len(worked_text(each)))


def _to_a_number(line: Term) -> ProofStep:
    number = fold(line, {})
    assert isinstance(number, Const) and not isinstance(number.value, str)
    return ProofStep(line, spelled_like(line, number.value))


def written_proof(grounds: Grounds, link: str, meeting: Meeting, accepts: Accepts) -> list[results.WorkPart] | None:
    """The proof, from the side that it does more to. None unless `check` proves each step."""
    near, far = (meeting.left, meeting.right)
    start = grounds.sides[0]
    lengths = [len(worked_text(each.line)) for each in (near, far)]
    is_a_leap = len(_links(far)) > 1 and lengths[1] > 2 * lengths[0]  # nobody would think of that line
    if len(_links(far)) > 2 * len(_links(near)) or is_a_leap:
        near, far, start, link = far, near, grounds.sides[1], MIRRORED[link]
    there, back = _links(near), _links(far)
    if link == "=" and there and (len(back) > 2 or any(each.moves[0].rule == "definition" for each in back[1:])):
        end = _simplest([near.line, far.line])
        routes = [there + _by_algebra(grounds, near.line, end), back + _by_algebra(grounds, far.line, end)]
        first, second = (_parts(each[0].first, link, each, accepts) for each in routes)
        if first is None or second is None:
            return None
        words = ("Work on one side:", "Then on the other:", "The two sides are equal.")
        return [results.Prose(words[0]), *first, results.Prose(words[1]), *second, results.Prose(words[2])]
    middle = _by_algebra(grounds, near.line, far.line) if meeting.are_equal else []
    if not meeting.are_equal:
        ends = _to_a_number(near.line), _to_a_number(far.line)
        compared = Move(link, ends[1].second, Reason(worked_text(op(link[0], ends[0].second, ends[1].second))))
        middle = [ends[0], ProofStep(ends[0].second, ends[1].second, (compared,), is_a_bound=True), ends[1].reversed()]
    return _parts(start, link, [*there, *middle, *(each.reversed() for each in reversed(back))], accepts)


def one_way(start: Term, end: Reached, accepts: Accepts) -> list[results.WorkPart] | None:
    """The chain from a term to a line that it leads to."""
    return _parts(start, "=", [*_links(end), ProofStep(end.line, _simplest([end.line]))], accepts)


def _parts(start: Term, link: str, route: Sequence[ProofStep], accepts: Accepts) -> list[results.WorkPart] | None:
    parts: list[results.WorkPart] = []
    sign = weak = link if link == "=" else f"{link[0]}="
    steps: list[ProofStep] = []
    for each in route:
        if steps and arranged(each.first) == arranged(each.second):
            steps[-1] = steps[-1]._replace(second=each.second)
        elif worked_text(each.first) != worked_text(each.second):
            steps.append(each)
    steps = steps or [*route[:1]]
    tail = _numbers_put_in(steps)
    if tail and not accepts([tail[0].first, *(each.second for each in tail)], "="):
        return None
    steps = steps[: len(steps) - len(tail)]
    for (is_a_bound, is_said), run in groupby(steps, lambda each: (each.is_a_bound, _turns_discrete(each))):
        links = list(run)
        if is_said:  # the rest of the proof and the claim itself vouch for it
            said = (
                f"By the definition of expectation, {worked_text(op('=', each.first, each.second))}." for each in links
            )
            parts += [*links[0].moves[0].reason.shown, *map(results.Prose, said)]
            continue
        if not is_a_bound and not accepts([links[0].first, *(each.second for each in links)], "="):
            return None
        is_known = not links[1:] and any(move.uses == (links[0].first,) for move in links[0].moves)
        if not is_a_bound and not is_known:
            parts += chain_of(
                links[0].first,
                (WorkingLine(each.second, each.moves, any(it.uses for it in each.moves)) for each in links),
            )
        clauses: list[str] = []
        for each in links if is_a_bound else ():
            own = link if link in STRICT and any(move.rule in STRICT for move in each.moves) else weak
            if not accepts([each.first, each.second], own):
                return None
            sign = own if own == link else sign
            clauses += (move.reason.text for move in each.moves)
            if each is not links[-1] and len(links) <= _MOST_BOUNDS_IN_A_SENTENCE:
                continue
            since, clauses = with_and(list(dict.fromkeys(clauses))), []
            found = worked_text(op(sign, start, each.second))
            rest = "".join(f" = {worked_text(it.second)}" for it in tail if each is steps[-1])
            if since == found or since.startswith(f"{found} ("):
                parts.append(results.Prose(f"{found}{rest}{since.removeprefix(found)}."))
            else:
                parts.append(results.Prose(f"Since {since}, we have {found}{rest}."))
    if link != "=" and not steps[-1].is_a_bound and any(each.is_a_bound for each in steps):
        parts.append(results.Prose(f"So {worked_text(op(link, start, steps[-1].second))}."))
    return [each for at, each in enumerate(parts) if isinstance(each, results.Chain) or each not in parts[:at]]


def _numbers_put_in(steps: Sequence[ProofStep]) -> list[ProofStep]:
    """The steps after the last bound, if they only put stated numbers in, so that its sentence can hold them."""
    tail = list(takewhile(lambda each: not each.is_a_bound, reversed(steps)))[::-1]
    moves = [move for each in tail for move in each.moves]
    are_stated = all(move.rule in ("given", "algebra") and move.reason == NO_REASON and not move.uses for move in moves)
    is_short = 0 < len(tail) < len(steps) and sum(len(worked_text(each.second)) for each in tail) <= _LONGEST_TAIL
    return tail if are_stated and is_short and not measures_in(tail[-1].second) else []


def _turns_discrete(link: ProofStep) -> bool:
    """Whether it writes the mean of E[X | Y] as a sum. No chain may have both, as only the sum takes Y as discrete."""
    kinds = [{type(each) for each in walk(line)} for line in (link.first, link.second)]
    return any(ConditionalMoment in one - other and Aggregate in other - one for one, other in permutations(kinds))
