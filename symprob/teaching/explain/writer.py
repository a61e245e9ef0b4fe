"""Writes a route as chains of equations."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, pairwise, permutations

from symprob import budget, limits, results
from symprob.budget import Share, Undecided
from symprob.errors import ModelError
from symprob.inference.tables import Underdetermined
from symprob.inference.unroll import symbol_values
from symprob.maths.numbers import Scalar, UndefinedValue, is_rational, parameters, tidied
from symprob.model.functions import fold
from symprob.model.terms import (
    TRUE,
    Const,
    Indexed,
    Let,
    Op,
    Param,
    Prob,
    Term,
    children,
    free_symbols,
    has_op,
    has_probability,
    is_op,
    mentioned,
    op,
    walk,
    with_values,
)
from symprob.model.worked_lines import Worked
from symprob.phrases import with_and
from symprob.render.layout import LONGEST_AFTER_DECIMALS
from symprob.render.notes import tabulated
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.alike_rows import for_every_value
from symprob.teaching.explain.from_tables.count_terms import arithmetic_lines, bare_arithmetic
from symprob.teaching.explain.givens import collected
from symprob.teaching.explain.long_numbers import digits_carried, is_awkward, with_short_numbers
from symprob.teaching.explain.moves import (
    NO_REASON,
    Move,
    Reason,
    Route,
    WorkingLine,
    after_moves,
    chain_of,
    has_calculus,
    line_term,
    quantities,
    unrolled_sums,
    with_quantities,
)
from symprob.teaching.explain.numerals import TooLong, are_one_number, number_term, spelled_like, worked_text
from symprob.teaching.explain.on_moments.moment_ways import by_its_name
from symprob.teaching.explain.planner import SHARE_A_CHAIN, Planner

NO_WORKING = results.Prose("No working could be written out within the limits.")
_MOST_RATIOS = 2  # of lengths, that one line spells out
_LONGEST_LINE = 16  # quantities
_LONGEST_CARRIED = 18  # characters of an irrational number; a longer one goes on as a decimal
_WORK_PER_ROW = 10
_WORKED = ("entropy", "expectation", "variance", "density")  # rules whose results get a chain of their own


class SolutionWriter:
    """Collects the parts of one worked solution, and works no quantity out twice.

    It writes a route as chains of equations: symbols first, then the numbers as they were written, then the result.
    """

    def __init__(self, planner: Planner) -> None:
        self._planner, self.context = planner, planner.context
        self.parts: list[results.WorkPart] = []
        self._results: dict[Hashable, Term] = {}  # of the chains so far, as each was spelled
        self._said: set[Hashable] = set()
        self._is_concluded = False

    @property
    def work(self) -> results.Work:
        is_derivation = all(move.is_derivation for move in self._planner.route.values())
        return results.Work(_with_digits_carried(self.parts), is_derivation, states_the_answer=self._is_concluded)

    def conclude(self, sentence: str) -> None:
        """Ends with a sentence that gives the whole answer."""
        self.parts.append(results.Prose(sentence))
        self._is_concluded = True

    def add(self, parts: Iterable[results.WorkPart]) -> None:
        """Appends the parts that are new. Words that lead to a new table, or give a range, may be repeated."""
        for part, following in pairwise([*parts, None]):
            assert part is not None
            has_a_range = isinstance(following, results.Chain) and bool(following.condition)
            leads_on = isinstance(part, results.Prose) and (has_a_range or isinstance(following, results.Listing))
            if _as_said(part) not in self._said or (leads_on and _as_said(following) not in self._said):
                self._said.add(_as_said(part))
                self.parts.append(part)

    def plan(self, term: Term) -> None:
        """Settles the route to a quantity and writes nothing, so that its parts can be written in any order."""
        self._planner.plan(term)

    def settle(self, term: Term, move: Move) -> None:
        """Gives a quantity the move that other working has found for it."""
        self._planner.route[term] = move

    def solve(self, term: Term) -> None:
        """Appends the chain for a quantity or a whole expression, after those that it needs."""
        self._planner.plan(term)
        lines, value = self._lines(term), self.context.fixed(term)
        self._results[self.context.givens.key(term)] = result = _result(lines[-1].result, value)
        lines = [self._as_a_share(term, lines[0]), *lines[1:]]
        start = opening[0] if (opening := by_its_name(term)) else term
        *shown, chain = chain_of(start, [*lines, WorkingLine(result)], tidied(value))
        self.add(shown)
        self.parts.append(_ending_in_a_decimal(chain) if term == self.context.asked else chain)

    def _as_a_share(self, term: Term, line: WorkingLine) -> WorkingLine:
        """The line with a reason, if it is a bare count from an urn or from a list of faces."""
        match line:
            case WorkingLine(Op("/", (Const(int(top)), Const(int(bottom)))), (Move("counting") as move,)):
                is_drawn = not any(tabulated(self.context.model, name) for name in mentioned(term))
                if is_drawn and move.reason == NO_REASON:
                    reason = Reason(f"{top} of the {bottom} equally likely cases")
                    return replace(line, moves=(replace(move, reason=reason),))
        return line

    def _needs(self, line: Term) -> Route:
        route = self._planner.route
        return {term: route[term] for term in quantities(line) if term in route}

    def _is_read_off(self, move: Move) -> bool:
        is_worked = bool(move.before or move.uses) or has_calculus(move.result) or move.rule in _WORKED
        is_worked |= move.rule == "counting" and any(isinstance(part, Indexed) for part in walk(move.result))
        return not is_worked and all(map(_names_a_number, self._needs(move.result)))

    def _opened(self, move: Move) -> list[WorkingLine]:
        """The move's lines, once the chains are written for the quantities that it uses."""
        self.add(move.reason.shown if move.reason.is_a_plan else ())
        self._work_first(move)
        return [*move.before, move.line]

    def _work_first(self, *moves: Move) -> None:
        for each in (used for move in moves for used in move.uses):
            if its := self._planner.route.get(each):
                is_a_formula = bool(its.reason.text and parameters(self.context.value(each) or 0))
                is_a_formula |= isinstance(each, Prob) and is_op(its.result, "+", "*", "/", "^")
                self._number(each, its, is_apart=is_a_formula or bool(its.reason.shown))

    def _lines(self, term: Term) -> list[WorkingLine]:
        """The lines of the term's chain, apart from the result."""
        move = self._planner.route.get(term)
        lines = self._opened(move) if move else [WorkingLine(term)]
        if not move and (opening := by_its_name(term)):
            lines = [opening[1]]
        if move and move.before and move.rule == "algebra":
            return lines[:-1]
        while (renamed := self._planner.route.get(last := lines[-1].result)) and last != term:
            if self.context.givens.key(last) in self._results or self._is_read_off(renamed):
                break
            lines += self._opened(renamed)
            self._results[self.context.givens.key(last)] = number_term(self.context.fixed(last))
        while inner := self._simpler(lines[-1].result):
            self._work_first(*inner.values())
            lines.append(after_moves(lines[-1].result, inner))
        while self._needs(lines[-1].result):
            if (short := collected(lines[-1].result)) != lines[-1].result:
                lines.append(WorkingLine(short))
            lines.append(self._with_numbers(lines[-1].result))
        if formulas := self._formulas_in(lines[-1].result):
            line = with_quantities(lines[-1].result, formulas)
            said = with_and([worked_text(op("=", *each)) for each in formulas.items()])
            lines.append(Move("given", line, Reason(f"with {said}")).line)
        self._confirm(term, lines[-1].result)
        if has_calculus(lines[-1].result):
            from symprob.teaching.explain.integration.in_pieces import carried_out  # it needs SymPy

            return [*lines, *carried_out(self.context, lines[-1].result)]
        if any(each.rule in ("counting", "complement", "given") for each in lines[-1].moves):
            lines += arithmetic_lines(lines[-1].result)
        if not move and not quantities(term):
            lines.append(bare_arithmetic(term))
        return lines

    def _formulas_in(self, line: Term) -> dict[Term, Term]:
        """The parameters in a line that the facts give as formulas in others, as they may p by 3/n."""
        stated = (each for pair in self.context.givens.equations for each in permutations(pair))
        names = [each for each in quantities(line) if isinstance(each, Param) and not has_calculus(line)]
        formulas = {name: its for name, its in stated if name in names and not has_probability(its)}
        return {
            name: its
            for name, its in formulas.items()
            if name not in walk(its) and number_term(self.context.value(name) or 0) == its
        }

    def _confirm(self, term: Term, line: Term) -> None:
        """Drops the work, by raising `TooLong`, unless the numbers shown give the engine's answer."""
        value = self.context.fixed(term)
        if not quantities(line) and not parameters(value) and not are_one_number(self.context.fixed(line), value):
            raise TooLong

    def _simpler(self, line: Term) -> Route:
        needs, key = self._needs(line), self.context.givens.key
        inner = {
            term: move
            for term, move in needs.items()
            if move.rule in SHARE_A_CHAIN
            and not (move.before or self._is_read_off(move))
            and key(term) not in self._results
        }
        is_short = len(quantities(after_moves(line, inner).result)) <= _LONGEST_LINE
        return inner if is_short or len(needs) <= 2 else {}

    def _with_numbers(self, line: Term) -> WorkingLine:
        needs = self._needs(line)
        # Arguments for different cases would run together above one chain.
        cases = {term.given for term, move in needs.items() if isinstance(term, Prob) and move.reason.shown}
        found = {
            term: self._number(term, move, is_apart=len(cases) > 1 and bool(move.reason.shown))
            for term, move in needs.items()
        }
        shares = [term for term, each in found.items() if _is_a_ratio_of_lengths(each)]
        if len(shares) > _MOST_RATIOS:
            found |= {term: replace(found[term], result=fold(found[term].result, {})) for term in shares}
        result = with_quantities(line, {term: each.result for term, each in found.items()})
        moves = tuple(move for each in found.values() for move in each.moves)
        to_round = with_quantities(line, {term: self._to_round(term, each) for term, each in found.items()})
        return WorkingLine(result, moves, any(each.uses_earlier for each in found.values()), to_round)

    def _to_round(self, term: Term, number: WorkingLine) -> Term:
        if not number.uses_earlier or isinstance(number.result, Const) or quantities(number.result):
            return number.result
        value = self.context.fixed(term)
        is_a_mouthful = len(worked_text(number.result)) > _LONGEST_CARRIED and not parameters(value)
        return Const(value) if is_a_mouthful else number.result

    def _number(self, term: Term, move: Move, is_apart: bool = False) -> WorkingLine:
        key = self.context.givens.key(term)
        if self._is_read_off(move) and not (
            is_apart or (key in self._results and (move.reason.shown or move.reason.text))
        ):
            self._work_first(move)
            stated = {each: its.result for each, its in self._needs(move.result).items() if self._is_read_off(its)}
            return WorkingLine(with_quantities(move.result, stated), (move,))
        if key not in self._results:
            if self._is_a_plain_complement(move):
                return self._complement(move)
            lines = self._lines(term)
            self._results[key] = _result(lines[-1].result, value := self.context.fixed(term))
            needs_a_decimal = is_awkward(self._results[key]) if is_rational(value) else not parameters(value)
            shown = tidied(value) if needs_a_decimal or is_op(self._results[key], "if") else None
            self.add(chain_of(term, [*lines, WorkingLine(self._results[key])], shown))
        return WorkingLine(self._results[key], uses_earlier=True)

    def _is_a_plain_complement(self, move: Move) -> bool:
        """Whether it is 1 minus a quantity that is given or already worked out, and so needs no chain."""
        needs = self._needs(move.result)
        if move.rule != "complement" or len(needs) != 1:
            return False
        ((term, its),) = needs.items()
        is_turned = isinstance(term, Prob) and term.given != TRUE and is_op(term.event, "not")  # as a specificity is
        if move.reason.text or (is_turned and self._is_read_off(its)):  # there is a step to see
            return False
        is_a_number = self._is_read_off(its) and not has_op(its.result, "*", "^", "C")
        return is_a_number or self.context.givens.key(term) in self._results

    def _complement(self, move: Move) -> WorkingLine:
        """The complement as one number, spelled like its partner: 0.2 for 0.8, and 2/3 for 1/3."""
        line = self._with_numbers(move.result)
        number = fold(line.result, {})
        result = spelled_like(line.result, number.value) if isinstance(number, Const) else line.result
        return WorkingLine(result, (*line.moves, move), line.uses_earlier)


def _with_digits_carried(parts: Sequence[results.WorkPart]) -> tuple[results.WorkPart, ...]:
    """The parts, with each rounded result worked to as many digits as a later line uses."""
    later, found = set[Term](), list[results.WorkPart]()

    def longer(line: results.WorkLine, digits: int) -> results.WorkLine:
        short = line.rounded and with_short_numbers(line_term(line), digits=digits)
        return replace(line, rounded=Worked(short)) if short else line

    for part in reversed(parts):
        if isinstance(part, results.Chain):
            if later and (digits := digits_carried(line_term(part.lines[-1]), later)):
                part = replace(part, lines=tuple(longer(line, digits) for line in part.lines))
            later.update(walk(*(line_term(replace(it, expression=it.rounded)) for it in part.lines if it.rounded)))
        found.append(part)
    return tuple(reversed(found))


def _ending_in_a_decimal(chain: results.WorkPart) -> results.WorkPart:
    """The chain with its result rounded, if that is a long fraction and the line before it has decimals."""
    match chain:
        case results.Chain((*lines, before, last)) if "." in before.expression.text and not last.rounded:
            if len(last.expression.text) > LONGEST_AFTER_DECIMALS and is_awkward(result := line_term(last)):
                short = with_short_numbers(result, is_awkward)
                return replace(chain, lines=(*lines, before, replace(last, rounded=Worked(short) if short else None)))
    return chain


def _is_a_ratio_of_lengths(number: WorkingLine) -> bool:
    """Whether it is a value of a CDF with only differences of numbers in it, as (2 - 1) / (6 - 1) is."""
    is_plain = all(isinstance(each, Const) or is_op(each, "/", "+", "neg") for each in walk(number.result))
    return is_plain and is_op(number.result, "/") and [each.rule for each in number.moves] == ["cdf"]


def _names_a_number(term: Term) -> bool:
    return isinstance(term, Param) or (isinstance(term, Let) and all(isinstance(it, Const) for it in children(term)))


def _result(line: Term, value: Scalar) -> Term:
    """The value that ends a chain. Unless it is a fraction, the last line may be its plainest form."""
    result = spelled_like(line, value)
    is_finished = not has_calculus(line) and set(quantities(line)) == set(quantities(result))
    if is_rational(value) or is_op(result, "if") or not is_finished:
        return result
    return min(line, result, key=_clutter)


def _clutter(number: Term) -> int:
    """Its length, with each long run of digits counting against it."""
    text = worked_text(number)
    return len(text) + 3 * sum(map(len, re.findall(r"(?<![.\d])\d{5,}", text)))


def _as_said(part: results.WorkPart | None) -> Hashable:
    return (part.condition, *(each.expression.text for each in part.lines)) if isinstance(part, results.Chain) else part


def work_in_one_form(context: Context, is_brief: bool, write: Callable[[SolutionWriter], None]) -> results.Work | None:
    """The work in one form, or None if it does not fit. Whoever asks for more detail allows a larger budget."""
    detail = max(Fraction(1), Fraction(limits.current().max_work, limits.Limits().max_work))
    share = (Share.BRIEF_SOLUTION if is_brief else Share.FULL_SOLUTION) * detail
    faults = (TooLong, Undecided, Underdetermined, UndefinedValue, ModelError, RecursionError)
    with suppress(*faults), budget.allow(share):
        write(writer := SolutionWriter(Planner(context, is_brief)))
        return writer.work
    return None


def write_chains(writer: SolutionWriter, terms: Sequence[Term]) -> None:
    for term in terms:
        if all(map(writer.context.model.is_endless, free_symbols(term))) and writer.context.value(term) is not None:
            writer.solve(unrolled_sums(writer.context.model, term))


def _is_stated(context: Context, term: Term) -> bool:
    move = context.givens.look_up(unrolled_sums(context.model, term))
    return (
        move is not None and move.rule == "given" and not move.reason.text and isinstance(fold(move.result, {}), Const)
    )


def write_rows(writer: SolutionWriter, term: Term) -> None:
    """A chain for each value of the term's symbols, if it has any."""
    if all(map(writer.context.model.is_endless, free_symbols(term))):
        write_chains(writer, [term])
        return
    most = max(1, limits.current().max_work // _WORK_PER_ROW)
    rows = list(islice(symbol_values(writer.context.model, free_symbols(term)), most + 1))
    cases = [with_values(term, values) for values in rows[:most]]
    if cases[1:] and all(_is_stated(writer.context, each) for each in cases) and len(rows) <= most:
        writer.add([results.Prose("These probabilities are given:")])
        return
    if formula := for_every_value(writer.context, term, cases):
        writer.add(formula)
        write_chains(writer, [next((it for it in cases[1:] if writer.context.value(it) != 0), cases[0])])
        return
    write_chains(writer, cases)
    if len(rows) > most:
        writer.add([results.Prose("The other rows go the same way.")])
