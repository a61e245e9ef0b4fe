"""The proof of a comparison that the facts entail. Whatever the search finds is judged as `check` would judge it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice

from symprob import budget, results
from symprob.budget import Share, Undecided
from symprob.errors import ModelError, UnsupportedError
from symprob.inference.any_n.every_size import prove_for_every_size
from symprob.inference.decide import decide
from symprob.inference.engine import Engine
from symprob.inference.propositions import Step
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import UndefinedValue
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Indexed,
    Op,
    Param,
    Prob,
    Term,
    Terms,
    measures_in,
    minus,
    op,
    walk,
)
from symprob.source import Span
from symprob.teaching.check.chain import judge_chain
from symprob.teaching.check.known_values import Numbers
from symprob.teaching.check.small_sizes import Sized, check_every_size
from symprob.teaching.explain.moves import Move, Reason, chain_of, with_quantities
from symprob.teaching.explain.numerals import TooLong, fraction_value, power_term, times, worked_text
from symprob.teaching.explain.proving.grounds import Grounds
from symprob.teaching.explain.proving.member_laws import with_size
from symprob.teaching.explain.proving.proof_search import STRICT, Meeting, Reached, is_a_citation, meetings, reductions
from symprob.teaching.explain.proving.writing import one_way, written_proof
from symprob.teaching.explain.writer import work_in_one_form, write_chains

FAULTS = (TooLong, Undecided, Underdetermined, UndefinedValue, ModelError, UnsupportedError, RecursionError)
_MOST_TRIED = 3  # quantities in which a square is sought


class Prover:
    """Writes proofs from the facts of an engine. Each method gives nothing where it finds none within the budget."""

    def __init__(self, workspace: Sized, engine: Engine, span: Span) -> None:
        self._workspace, self._engine = workspace, engine
        self._accepts = partial(_accepts, workspace, span)

    def _grounds(self, *sides: Term) -> Grounds:
        return Grounds(self._workspace.model, self._engine, sides, cache(partial(_holds, self._workspace)))

    def proof(self, comparison: Op, is_from_scratch: bool = True) -> list[results.WorkPart]:
        """If `is_from_scratch`, a comparison that is itself a theorem is proved, and not just cited."""
        found, grounds, link = [], self._grounds(*comparison.operands), comparison.operator
        if link == ">=" and isinstance(grounds.sides[0], Prob) and grounds.sides[1] == ZERO:
            why = "it is a ratio of two probabilities, and " if grounds.sides[0].given != TRUE else ""
            return [
                results.Prose(f"{worked_text(comparison)}, since {why}it is an axiom that no probability is negative.")
            ]
        with suppress(*FAULTS), budget.allow(Share.FULL_SOLUTION):
            for meeting in islice(meetings(grounds, link), None if is_from_scratch else 1) if link != "!=" else ():
                found.append(meeting)
        if link == "=" and found and is_a_citation(grounds, found[-1]) and (parts := self._by_induction(grounds.sides)):
            return parts
        return self._first_accepted(grounds, link, found[::-1]) or self._by_a_square(comparison)

    def _by_a_square(self, comparison: Op) -> list[results.WorkPart]:
        """For an inequality whose sides differ by a quadratic in one quantity: that, with its square completed."""
        link = comparison.operator
        if link[0] not in "<>":
            return []
        large, small = comparison.operands if link[0] == ">" else comparison.operands[::-1]
        gap = large if small == ZERO else minus(large, small)
        with suppress(*FAULTS), budget.allow(Share.VERDICT):
            own = [(gap, list[results.WorkPart])] * (len(measures_in(gap)) == 1)
            for line, lead_in in islice(chain(own, self.in_one_quantity(gap)), _MOST_TRIED):
                square = _completed(line, is_strict=link in STRICT)
                if square and self._accepts([line, square], "=") and ((parts := lead_in()) or line == gap):
                    step = Move("algebra", square, Reason("complete the square")).line
                    *earlier, last = parts or chain_of(gap, [])
                    if isinstance(last, results.Chain) and isinstance(end := chain_of(gap, [step])[0], results.Chain):
                        words = f"A square is never negative, so {worked_text(comparison)}."
                        return [*earlier, results.Chain((*last.lines, *end.lines[1:]), None), results.Prose(words)]
        return []

    def _by_induction(self, sides: Terms) -> list[results.WorkPart]:
        """For two sides with sums from 1 to one size, which are the same term where that is 1."""
        ranges = {(each.low, each.high) for each in walk(*sides) if isinstance(each, Indexed)}
        for low, size in ranges if len(ranges) == 1 else ():
            first, second = (with_size(side, size, ONE) for side in sides)
            if low == ONE and isinstance(size, Param) and first == second:
                grounds, found = self._grounds(*sides), []
                grounds.hypothesis = tuple(with_size(side, size, minus(size, ONE)) for side in sides)
                with suppress(*FAULTS), budget.allow(Share.FULL_SOLUTION):
                    found = list(islice(meetings(grounds, "="), 1))
                words = (
                    f"By induction on {size.name}. For {size.name} = 1, both sides are {worked_text(first)}. "
                    f"For a larger {size.name}, suppose that {worked_text(Op('=', grounds.hypothesis))}. Then:"
                )
                if step := self._first_accepted(grounds, "=", found):
                    return [results.Prose(words), *step]
        return []

    def _first_accepted(self, grounds: Grounds, link: str, found: Sequence[Meeting]) -> list[results.WorkPart]:
        for meeting in found:
            with suppress(*FAULTS), budget.allow(Share.VERDICT):
                if parts := written_proof(grounds, link, meeting, self._accepts):
                    return [*_numbers_for(grounds, meeting.left, meeting.right), *parts]
        return []

    def in_one_quantity(self, term: Term) -> Iterator[tuple[Term, Callable[[], list[results.WorkPart]]]]:
        """Lines that equal the term and have just one quantity, each with what writes the chain to it."""
        found, grounds = [], self._grounds(term, ZERO)
        with suppress(*FAULTS), budget.allow(Share.BRIEF_SOLUTION):
            found = reductions(grounds)

        def lead_in(end: Reached) -> list[results.WorkPart]:
            parts = one_way(term, end, self._accepts)
            return [*_numbers_for(grounds, end), *parts] if parts else []

        return ((each.line, partial(lead_in, each)) for each in found)


def _completed(line: Term, is_strict: bool) -> Term | None:
    """a(x - h)^2 + k that agrees with the line at three values of its quantity x, if that is never negative."""
    (x,) = measures_in(line)
    left, c, right = (fraction_value(with_quantities(line, {x: Const(at)})) for at in (-1, 0, 1))
    if left is None or c is None or right is None:
        return None
    a, b = (left + right) / 2 - c, (right - left) / 2
    if a <= 0 or (k := c - b * b / (4 * a)) < 0 or (is_strict and not k):
        return None
    shift = Const(abs(b) / (2 * a))
    square = times(Const(a), power_term(minus(x, shift) if b < 0 else op("+", x, shift) if b else x, 2))
    return op("+", square, Const(k)) if k else square


def _numbers_for(grounds: Grounds, *ends: Reached) -> Sequence[results.WorkPart]:
    """The chains for the numbers that the steps take as known. Raises `TooLong` if one has no derivation."""
    moves = (move for end in ends for step in end.path() for move in step.moves.values())
    if not (needed := list(dict.fromkeys(each for move in moves for each in move.uses))):
        return ()
    work = work_in_one_form(grounds.context, False, lambda writer: write_chains(writer, needed))
    if not work or not work.is_derivation:
        raise TooLong
    return work.parts


def _holds(workspace: Sized, left: Term, link: str, right: Term) -> bool:
    model = workspace.model
    with suppress(*FAULTS), budget.allow(Share.SIDE_QUESTION):
        has_sizes = model.families and model.families.bear_on(model, left, right)
        proof = prove_for_every_size(model, (left, right), 0, link, TRUE) if has_sizes else None
        if proof and not proof.needs_positive:
            return True
        return decide(workspace.about(left, right), Step(left, link, right)).verdict == "proved"
    return False


def _accepts(workspace: Sized, span: Span, lines: Sequence[Term], link: str) -> bool:
    model, links = workspace.model, [link] * (len(lines) - 1)
    if model.families and model.families.bear_on(model, *lines):
        steps = check_every_size(workspace, lines, links, [span] * len(lines), False, TRUE)
        return all(step.verdict == "proved" for step in steps)
    judged = judge_chain(Numbers(workspace.about(*lines)), lines, links)
    return all(each.decision.verdict == "proved" for each in judged)
