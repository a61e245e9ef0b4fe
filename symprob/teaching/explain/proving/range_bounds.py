"""Why a quantity cannot leave its range: the short argument for each end, where the search finds one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from symprob import budget, results
from symprob.budget import Share
from symprob.inference.engine import Engine
from symprob.maths.numbers import Exact
from symprob.model.claims import Relation
from symprob.model.terms import TRUE, Const, Prob, Term, all_of, is_op, measures_in, op
from symprob.teaching.check.small_sizes import Sized
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.moves import with_quantities
from symprob.teaching.explain.numerals import as_decimal, fraction_value, worked_text
from symprob.teaching.explain.proving.grounds import as_the_facts_spell
from symprob.teaching.explain.proving.judged_proofs import FAULTS, Prover
from symprob.teaching.explain.writer import work_in_one_form

_MOST_NAMES = 12  # in the facts; with more, each step is slow to judge
_MOST_TRIED = 6  # quantities in which the term may be written
_LINE = 40  # characters of a sentence that weigh as much as a line of a chain
_LONGEST_DENOMINATOR = 100
_Ends = tuple[Exact | None, Exact | None]


def why_bounded(
    workspace: Sized, engine: Engine, term: Term, answer: results.Range, work: results.Work
) -> results.Work:
    """The argument for the bounds, then the `work` that shows when they are reached, and the conclusion."""
    reaching = work.parts
    first, last, text = answer.parts[0], answer.parts[-1], worked_text(term)
    ends, opening = (first.low, last.high), f"The facts do not determine {text}."
    are_closed = len(answer.parts) == 1 and first.low_included and first.high_included
    argument: list[results.WorkPart] = []
    is_free = False
    names = {name for fact in engine.facts for name in engine.model.subjects(fact.content)}
    if engine.has_tables and len(names) <= _MOST_NAMES and not (isinstance(term, Prob) and ends == (0, 1)):
        prover = Prover(workspace, engine, answer.span)
        argument = _by_its_numerator(prover, engine, term, ends)
        if not argument:
            argument, is_free = _shortest(prover, engine, term, ends)
        reaching = () if is_free and are_closed else reaching
    if not argument and engine.has_tables and are_closed:
        argument = list(map(results.Prose, _of_a_union(Context(engine, term), term, ends)))
    parts = [results.Prose(opening), *argument, *reaching]
    low, high = ends
    if answer.parts[1:] or not (isinstance(low, Fraction) and isinstance(high, Fraction)):
        return replace(work, parts=tuple(parts))
    a, b = _plainly(engine, low), _plainly(engine, high)
    above, below = "at least" if first.low_included else "above", "at most" if first.high_included else "below"
    extent = f"lies between {a} and {b}" if are_closed else f"is {above} {a} and {below} {b}"
    if not (is_free and are_closed):
        parts.append(results.Prose(f"So all that can be said is that {text} {extent}."))
    return replace(work, parts=tuple(parts), states_the_answer=True)


def _of_a_union(context: Context, term: Term, ends: _Ends) -> Iterator[str]:
    """The ends that the stated probabilities of its events give, where those are the ends of its range."""
    if isinstance(term, Prob) and is_op(term.event, "or"):
        moves = [context.givens.look_up(Prob(each, term.given)) for each in term.event.operands]
        chances = [number for each in moves if each and (number := fraction_value(each.result)) is not None]
        if len(chances) == len(moves) and ends[0] == max(chances):
            most = _plainly(context.engine, max(chances))
            yield f"The union is at least as likely as its likeliest event: {most}, reached if that contains the rest."
        if len(chances) == len(moves) and ends[1] == sum(chances):
            total = _plainly(context.engine, Fraction(sum(chances)))
            yield f"By the union bound, it is at most the sum of the probabilities: {total}, reached if none overlap."


def _plainly(engine: Engine, number: Fraction) -> str:
    """A fraction with a long denominator is rounded."""
    spelled = worked_text(as_the_facts_spell(engine, number))
    is_long = "/" in spelled and number.denominator > _LONGEST_DENOMINATOR and abs(number) > Fraction(1, 100)
    return f"about {worked_text(as_decimal(round(number, 4)))}" if is_long else spelled


def _by_its_numerator(prover: Prover, engine: Engine, term: Term, ends: _Ends) -> list[results.WorkPart]:
    """For a probability given an event whose own is fixed: the bounds on the joint probability, divided by that."""
    if not isinstance(term, Prob) or term.given == TRUE:
        return []
    joint, below = Prob(all_of([term.event, term.given]), TRUE), Prob(term.given, TRUE)
    context, (low, high) = Context(engine, term), ends
    with suppress(*FAULTS), budget.allow(Share.VERDICT):
        size = context.value(below)
        if not (isinstance(size, Fraction) and isinstance(low, Fraction) and isinstance(high, Fraction)):
            return []
        divisor = work_in_one_form(context, False, lambda writer: writer.solve(below))
        proofs = _at_each_end(prover, engine, joint, (low * size, high * size))
        if divisor and divisor.is_derivation and all(proofs):
            a, b, c = (as_the_facts_spell(engine, each) for each in (low * size, high * size, size))
            start = f"By definition {worked_text(op('=', term, op('/', joint, below)))}, so bound the numerator."
            least, most = (worked_text(op("/", each, c)) for each in (a, b))
            end = f"Dividing by {worked_text(op('=', below, c))} puts {worked_text(term)} between {least} and {most}."
            steps = [part for proof in proofs for part in proof]
            steps += (
                []
                if context.givens.key(below) in context.givens.stated
                else [it for it in divisor.parts if it not in steps]
            )
            return [results.Prose(start), *steps, results.Prose(end)]
    return []


def _shortest(prover: Prover, engine: Engine, term: Term, ends: _Ends) -> tuple[list[results.WorkPart], bool]:
    """A proof for each end, or the term in one other quantity; and whether that is a probability that is left free."""
    whole: list[tuple[list[results.WorkPart], bool]] = []
    direct = []
    with suppress(*FAULTS), budget.allow(Share.VERDICT):
        direct = _at_each_end(prover, engine, term, ends)
        whole += [([part for proof in direct for part in proof], False)] * all(direct)
        for line, chain in islice(prover.in_one_quantity(term), _MOST_TRIED):
            (inner,) = measures_in(line)
            for its, end in _carried(engine, term, line, ends):
                if is_free := isinstance(inner, Prob) and its == (0, 1):
                    proofs: list[list[results.WorkPart]] = [[results.Prose(f"Nothing fixes {worked_text(inner)}.")]]
                else:
                    proofs = [[]] if whole else _at_each_end(prover, engine, inner, its)
                if all(proofs) and (parts := chain()):
                    whole.append(([*parts, *(part for proof in proofs for part in proof), results.Prose(end)], is_free))
    partial = [part for proof in direct for part in proof], False
    return min(whole, key=lambda each: _length(each[0]), default=partial)


def _length(parts: list[results.WorkPart]) -> int:
    sentences = sum(1 + len(each.text) // _LINE for each in parts if isinstance(each, results.Prose))
    return sentences + sum(2 * len(each.lines) - 2 for each in parts if isinstance(each, results.Chain))


def _at_each_end(prover: Prover, engine: Engine, term: Term, ends: _Ends) -> list[list[results.WorkPart]]:
    """A proof for each finite end. It is empty if none is found."""
    proofs: list[list[results.WorkPart]] = []
    for end, link, plain, name in zip(ends, (">=", "<="), (0, 1), ("lower", "upper"), strict=True):
        if isinstance(term, Prob) and end == plain:
            words = "at least 0" if name == "lower" else "at most 1"
            words = f"Like any probability, {worked_text(term)} is {words}."
            if not plain and term.given == TRUE and (stated := _conditioned_on(engine, term.event)):
                words = f"{worked_text(term)} is above 0, or {worked_text(stated)} would not be defined."
            proofs.append([results.Prose(words)])
        elif end is not None:
            proof = prover.proof(op(link, term, as_the_facts_spell(engine, end)), is_from_scratch=False)
            proofs.append(_headed(f"For the {name} bound:", proof) if proof else [])
    return proofs


def _conditioned_on(engine: Engine, event: Term) -> Term | None:
    """A probability given the event, whose value is stated."""
    stated = (it.content.formula for it in engine.facts if isinstance(it.content, Relation))
    sides = (side for each in stated if is_op(each, "=") for side in each.operands)
    return next((each for each in sides if isinstance(each, Prob) and each.given == event), None)


def _headed(heading: str, proof: list[results.WorkPart]) -> list[results.WorkPart]:
    """The proof after its heading, which opens its first sentence if it begins with one."""
    match proof:
        case [results.Prose(bound), *rest]:
            return [results.Prose(f"{heading} {bound.replace('Since', 'since', bound.startswith('Since '))}"), *rest]
    return [results.Prose(heading), *proof]


def _carried(engine: Engine, term: Term, line: Term, ends: _Ends) -> Iterator[tuple[_Ends, str]]:
    """The ends of the inner quantity's range, if the line has the given ends there; and the sentence that says so."""
    (inner,) = measures_in(line)
    with suppress(*FAULTS), budget.allow(Share.SIDE_QUESTION):
        parts = engine.solver(inner).range_of(inner)
        its = (parts[0].low.value, parts[0].high.value) if len(parts) == 1 else (None, None)
        if not (isinstance(its[0], Fraction | int) and isinstance(its[1], Fraction | int)):
            return
        places = [Fraction(each) for each in its if each is not None]
        values = [fraction_value(with_quantities(line, {inner: Const(each)})) for each in places]
        if None not in values and set(values) == set(ends):
            a, b, c, d = (worked_text(as_the_facts_spell(engine, each)) for each in (*places, *values))
            yield its, f"As {worked_text(inner)} goes from {a} to {b}, {worked_text(term)} goes from {c} to {d}."
