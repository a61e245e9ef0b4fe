"""Where the laws lead to no given: the facts as equations in a few unknowns, solved in the open."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from symprob import results
from symprob.explaining.algebra import Equation, QuantitySymbols, Solution, System, simplified
from symprob.explaining.context import Context
from symprob.explaining.lines import chain_of
from symprob.explaining.moves import Move, Reason, TooLong, WorkingLine, quantities, substituted
from symprob.explaining.networks import Walker
from symprob.explaining.numerals import are_equal, number_term
from symprob.explaining.unknowns import Unknowns
from symprob.model.terms import ONE, Moment, Prob, Term, has_probability

_MOST_EQUATIONS = 40


class Equations:
    def __init__(self, context: Context, walker: Walker) -> None:
        self._context, self._unknowns, self._symbols = context, Unknowns(context, walker), QuantitySymbols(context)

    @cached_property
    def _system(self) -> System:
        return System(self._context, self._symbols, list(self._equations()))

    def move_for(self, term: Term) -> Move:
        """Raises `TooLong` if solving by substitution does not give it."""
        value, lines = self._context.fixed(term), self._unknowns.lines(term)
        last = lines[-1].result if lines else term
        goal = Equation(simplified(self._symbols.formula(last)), self._symbols.formula(ONE), ())
        self._system.solve_for(goal, value)
        if not are_equal(goal.left, self._symbols.formula(number_term(value))):
            raise TooLong
        solutions = _in_order(goal)
        shown = [part for solution in solutions for part in solution.equation.shown]
        if not lines and solutions and self._symbols.formula(term) == solutions[-1].unknown:
            *solutions, own = solutions  # the question's own chain gives the last solution
            lines = [self._line(own)]
        else:
            lines += self._put_in(last, goal.uses)
        shown += [part for each in solutions for part in chain_of(self._meaning(each), [self._line(each)])]
        opening = WorkingLine(term, (Move("algebra", term, Reason(shown=tuple(shown))),))
        return Move("algebra", number_term(value), before=(opening, *lines))

    def _equations(self) -> Iterator[Equation]:
        total = Reason("the probabilities add up to 1")
        stated = [(right, Move("given", left)) for left, right in self._context.givens.equations]
        totals = [(ONE, Move("axioms", each, total)) for each in self._unknowns.totals()]
        if len(stated) + len(totals) > _MOST_EQUATIONS:
            raise TooLong
        for number, move in (*stated, *totals):
            with suppress(TooLong):  # the others may be enough
                yield self._equation(number, move)

    def _equation(self, number: Term, move: Move) -> Equation:
        """The chain starts from the number, so that its two ends are the equation."""
        is_stated = isinstance(move.result, Prob | Moment) and not has_probability(number)
        lines = self._unknowns.lines(move.result, is_stated)
        others = self._unknowns.lines(number)
        left, right = (its[-1].result if its else side for its, side in ((lines, move.result), (others, number)))
        shown = chain_of(number, [WorkingLine(move.result, (move,)), *lines]) if lines or move.rule != "given" else []
        shown += chain_of(number, others) if others else []
        return Equation(simplified(self._symbols.formula(left)), simplified(self._symbols.formula(right)), tuple(shown))

    def _meaning(self, solution: Solution) -> Term:
        return self._symbols.meanings[solution.unknown]

    def _line(self, solution: Solution) -> WorkingLine:
        equation, text = solution.equation, self._symbols.text
        words = f"Solve {text(equation.left)} = {text(equation.right)} for {text(solution.unknown)}"
        if equation.uses:
            words = f"With {', '.join(text(each.unknown) for each in equation.uses)} put in, s{words[1:]}"
        prose = results.Prose(f"{words}; {solution.remark}:" if solution.remark else f"{words}:")
        result = self._symbols.term(solution.formula)
        return WorkingLine(result, (Move("algebra", result, Reason(shown=(prose,))),))

    def _put_in(self, line: Term, solutions: list[Solution]) -> Iterator[WorkingLine]:
        found = {each.unknown: self._symbols.term(each.formula) for each in solutions}
        while known := [term for term in quantities(line) if self._symbols.formula(term) in found]:
            line = substituted(line, {term: found[self._symbols.formula(term)] for term in known})
            yield WorkingLine(line, uses_earlier=True)


def _in_order(goal: Equation) -> list[Solution]:
    """The solutions that the goal rests on, each after those that it uses."""
    ordered: dict[Solution, None] = {}

    def visit(equation: Equation) -> None:
        for solution in equation.uses:
            if solution not in ordered:
                visit(solution.equation)
                ordered[solution] = None

    visit(goal)
    return list(ordered)
