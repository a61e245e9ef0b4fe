"""Where the laws lead to no given: the facts as equations in a few unknowns, solved in the open.

They are solved as by hand: one unknown at a time, each put into the equations that are left.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations, islice, product

import sympy
from sympy import Expr

from symprob import results
from symprob.budget import Price, Share
from symprob.inference.decide import decide
from symprob.inference.propositions import Asserted
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import Scalar, parameters, sign, to_sympy
from symprob.maths.sympy_guard import spend_on
from symprob.model.claims import Relation
from symprob.model.distributions import Values, as_term
from symprob.model.functions import outcome_of
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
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
    Value,
    conjuncts,
    has_probability,
    is_op,
    joined,
    mentioned,
    op,
    taking,
)
from symprob.model.unparse import text_of
from symprob.model.variables import Kind
from symprob.teaching import laws
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_tables.on_networks import Walker, plainest_move
from symprob.teaching.explain.from_tables.overlaps import by_inclusion_and_exclusion
from symprob.teaching.explain.givens import assignment
from symprob.teaching.explain.moves import (
    Move,
    Reason,
    Route,
    WorkingLine,
    after_moves,
    chain_of,
    quantities,
    saying,
    with_quantities,
)
from symprob.teaching.explain.numerals import (
    TooLong,
    are_one_number,
    as_decimal,
    formula_term,
    is_in_decimals,
    number_term,
    polynomial_in_decimals,
    spelled_like,
    times,
    worked_text,
)
from symprob.teaching.explain.on_moments.moment_ways import moment_moves
from symprob.teaching.laws import Setting

_MOST_OPERATIONS = 80
_HIGHEST_POWER = 12
_MOST_LINES = 8
_MOST_CELLS = 16
_MOST_TERMS = 24
_MOST_EQUATIONS = 40


class _QuantitySymbols:
    """A SymPy symbol for each quantity."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._by_key: dict[Hashable, Expr] = {}
        self.meanings: dict[Expr, Term] = {}
        self.spellings = [number for _, number in context.givens.equations]  # with the numbers as they were written

    def formula(self, term: Term) -> Expr:
        match term:
            case _ if not quantities(term):
                return to_sympy(self._context.fixed(term))
            case Op("+", parts):
                return sympy.Add(*map(self.formula, parts))
            case Op("*", parts):
                return sympy.Mul(*map(self.formula, parts))
            case Op("neg", (inner,)):
                return -self.formula(inner)
            case Op("/", (top, bottom)):
                return self.formula(top) / self.formula(bottom)
            case Op("^", (base, Const(power))) if power in range(_HIGHEST_POWER + 1):
                return self.formula(base) ** int(power)
            case Op():
                raise TooLong
        key = self._context.givens.key(term)
        symbol = self._by_key.setdefault(key, sympy.Symbol(f"u{len(self._by_key):03}"))
        self.meanings.setdefault(symbol, term)
        return symbol

    def term(self, formula: Expr) -> Term:
        if not is_in_decimals(Op("+", tuple(self.spellings))):
            return formula_term(formula, self.meanings)
        if formula.is_Rational:
            return as_decimal(Fraction(formula.p, formula.q))
        return polynomial_in_decimals(formula, self.meanings) or formula_term(formula, self.meanings)

    def text(self, formula: Expr) -> str:
        return worked_text(self.term(formula))


@dataclass(eq=False)
class _Equation:
    """`shown` says where it comes from, and `uses` which solutions have been put into it."""

    left: Expr
    right: Expr
    shown: tuple[results.WorkPart, ...]
    uses: list["_Solution"] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.stated = self.left, self.right

    @property
    def polynomial(self) -> Expr:
        """The numerator of `left - right`, which the equation says is 0."""
        difference = self.left - self.right
        spend_on(difference, Price.REWRITTEN_NODE)
        return sympy.expand(sympy.cancel(difference).as_numer_denom()[0])

    def gives(self, unknown: Expr) -> bool:
        """Whether it was stated with the unknown alone on one side."""
        sides = (self.left, self.right)
        return not self.uses and unknown in sides and sum(bool(side.has(unknown)) for side in sides) == 1

    def put_in(self, solution: "_Solution") -> None:
        if self.left.has(solution.unknown) or self.right.has(solution.unknown):
            sides = (side.subs(solution.unknown, solution.formula) for side in (self.left, self.right))
            self.left, self.right = map(_simplified, sides)
            self.uses.append(solution)


@dataclass(frozen=True, eq=False)
class _Solution:
    """The formula for one unknown, and the equation that it was taken from."""

    unknown: Expr
    formula: Expr
    equation: _Equation
    is_a_root: bool = False  # of a polynomial that may have others


def _simplified(formula: Expr) -> Expr:
    spend_on(formula, Price.REWRITTEN_NODE)
    if sympy.count_ops(formula) > _MOST_OPERATIONS or formula.has(sympy.zoo, sympy.nan):
        raise TooLong
    return sympy.expand(formula) if formula.is_polynomial() else sympy.cancel(formula)


class _System:
    """The equations that are not used yet, and the solutions so far."""

    def __init__(self, context: Context, symbols: _QuantitySymbols, equations: list[_Equation]) -> None:
        self._context, self._symbols, self._pending = context, symbols, equations
        self._found: list[_Solution] = []  # kept, so that a second goal goes on from the first

    def solve_for(self, goal: _Equation, value: Expr) -> None:
        """Put solutions into the goal until it has no unknown left but the parameters of its value."""
        kept = {Param(name) for name in parameters(value)}
        unknowns = {symbol for symbol, term in self._symbols.meanings.items() if term not in kept}
        for earlier in self._found:
            goal.put_in(earlier)
        while wanted := goal.left.free_symbols & unknowns:
            goal.put_in(self._take(self._solutions(unknowns, wanted)))

    def equation_in(self, unknown: Expr) -> _Equation:
        """An equation with only this unknown, once others have been put in."""
        others = set(self._symbols.meanings) - {unknown}
        while not (found := [each for each in self._pending if each.polynomial.free_symbols == {unknown}]):
            self._take(self._solutions(others, set()))
        return found[0]

    def _take(self, solutions: Iterator[_Solution]) -> _Solution:
        if (solution := next(solutions, None)) is None:
            raise TooLong
        self._pending.remove(solution.equation)
        self._found.append(solution)
        self._put_in_the_rest(solution)
        return solution

    def _put_in_the_rest(self, solution: _Solution) -> None:
        """Puts the solution into the other equations, and drops any that grows too long."""
        for equation in list(self._pending):
            try:
                equation.put_in(solution)
            except TooLong:
                self._pending.remove(equation)

    def _solutions(self, unknowns: set[Expr], wanted: set[Expr]) -> Iterator[_Solution]:
        """Each way to solve one equation for one unknown: the easiest first, and what is wanted last."""
        options = []
        for equation in self._pending:
            polynomial = equation.polynomial
            present = sorted(polynomial.free_symbols & unknowns, key=str, reverse=True)
            for unknown in present:
                coefficients = sympy.Poly(polynomial, unknown).all_coeffs()
                is_easy = len(coefficients) == 2 and not coefficients[0].free_symbols
                rank = not is_easy, len(present), not equation.gives(unknown), unknown in wanted
                options.append((rank, equation, unknown, coefficients))
        for (_, count, _, _), equation, unknown, coefficients in sorted(options, key=lambda option: option[0]):
            if len(coefficients) == 2 and self._is_never_zero(coefficients[0]):
                yield _Solution(unknown, _simplified(-coefficients[1] / coefficients[0]), equation)
            elif count == 1:
                yield from self._root(equation, unknown, coefficients)

    def _is_never_zero(self, formula: Expr) -> bool:
        if not formula.free_symbols:
            return True
        claim = Asserted(Relation(op("!=", term := self._symbols.term(formula), ZERO)))
        return bool(self._context.value(term)) or bool(decide(self._context.engine, claim, Share.SIDE_QUESTION).holds)

    def _root(self, equation: _Equation, unknown: Expr, coefficients: list[Expr]) -> Iterator[_Solution]:
        """Solves a polynomial in one unknown, by asking the engine which root the other facts allow."""
        value = self._context.value(self._symbols.meanings[unknown])
        if value is None or parameters(value) or any(each.free_symbols for each in coefficients):
            return
        yield _Solution(unknown, to_sympy(value), equation, is_a_root=True)


class _Unknowns:
    """Writes a quantity in a few unknowns: parameters, and the probabilities that no law breaks down further."""

    def __init__(self, context: Context, walker: Walker) -> None:
        self._context, self._model, self._walker = context, context.model, walker
        self._tables = context.engine.tables
        self._outside = [name for name in self._model.bases(context.variables) if name not in self._tables]
        self._are_events = all(self._model.variables[name].kind is Kind.EVENT for name in self._outside)

    def lines(self, term: Term, is_stated: bool = False) -> list[WorkingLine]:
        """Lines that break the term down, laws first and then numbers. A stated term does not take its own number."""
        lines: list[WorkingLine] = []
        while moves := self._next_moves(term, is_stated and not lines):
            lines.append(after_moves(term, moves))
            term = lines[-1].result
            if len(lines) > _MOST_LINES or len(quantities(term)) > _MOST_TERMS:
                raise TooLong
        return lines

    def _next_moves(self, line: Term, is_stated: bool) -> Route:
        moves = {term: move for term in quantities(line) if (move := self._move(term, is_stated))}
        symbolic = {term: move for term, move in moves.items() if move.rule != "given" and quantities(move.result)}
        return symbolic or moves

    def _move(self, term: Term, is_stated: bool) -> Move | None:
        givens = self._context.givens
        if move := givens.definition(term) or (None if is_stated else givens.look_up(term)):
            return move
        match term:
            case Moment():
                return next((move for move in moment_moves(self._context, term) if move.result != term), None)
            case Prob():
                found = givens.unstated(term)
                if found and found.rule != "monotone":
                    return found
                with suppress(Underdetermined):
                    return next((move for move in self._laws(term) if self._changes(term, move)), None)
        return None

    def _changes(self, term: Term, move: Move) -> bool:
        key = self._context.givens.key
        return key(move.result) != key(term)

    def _laws(self, term: Prob) -> Iterator[Move]:
        names = self._model.bases(mentioned(term))
        is_in_the_graph = all(name in self._tables for name in names)
        if is_in_the_graph and set(mentioned(term)) == set(names):
            yield from self._walker.moves(term)
            if event := assignment(self._model, term.event):
                yield from self._last_of_its_row(term, *next(iter(event.items())))
                return
        if term.given != TRUE:
            yield plainest_move(laws.definition, term)
            return
        yield from self._independent_parts(term)
        expanded = by_inclusion_and_exclusion(self._context, term, _rule_for(term.event), Reason())
        if self._are_events and not is_in_the_graph and (move := next(expanded, None)):
            yield move
        else:
            yield from self._by_cells(term, names if is_in_the_graph else list(dict.fromkeys(self._outside + names)))

    def _last_of_its_row(self, term: Prob, name: str, value: object) -> Iterator[Move]:
        *others, last = self._model.values(name)
        if value == last and len(conjuncts(term.event)) == 1:
            chances = (Prob(taking((RandomVar(name),), (each,)), term.given) for each in others)
            yield Move("complement", op("+", ONE, *(op("neg", each) for each in chances)))

    def _independent_parts(self, term: Prob) -> Iterator[Move]:
        for rewrite in laws.independence(term, Setting()):
            if reason := self._context.reasons.for_claim(rewrite.assumes):
                yield Move.of(rewrite, reason)

    def _cells(self, names: list[str]) -> dict[Values, Prob]:
        if self._model.cell_count(names) > _MOST_CELLS or any(name in self._model.any_size for name in names):
            return {}
        domains = map(self._model.values, names)
        return {values: Prob(taking(tuple(map(RandomVar, names)), values), TRUE) for values in product(*domains)}

    def _by_cells(self, term: Prob, names: list[str]) -> Iterator[Move]:
        event = self._context.evaluator.random(without_lets(self._model, term.event), {})
        if cells := self._cells(names):
            fitting = (cells[each] for each in cells if outcome_of(event, dict(zip(names, each, strict=True))) is True)
            yield Move("addition-rule", joined("+", fitting, ZERO), Reason("disjoint cases"))

    def totals(self) -> Iterator[Term]:
        """Sums that must be 1."""
        if not self._are_events and (cells := self._cells(self._outside)):
            yield joined("+", cells.values(), ZERO)
        rows: dict[tuple[str, Term], dict[Value, Prob]] = {}
        for stated in (each for each in self._context.givens.probabilities if each.given != TRUE):
            if len(event := assignment(self._model, stated.event) or {}) == 1:
                ((name, value),) = event.items()
                rows.setdefault((name, stated.given), {})[value] = stated
        for (name, _), row in rows.items():
            if len(row) == len(self._model.values(name)):
                yield joined("+", row.values(), ZERO)
        for claim in self._context.givens.disjoint:
            if claim.exhaustive:
                yield joined("+", (Prob(event, TRUE) for event in claim.events), ZERO)
        for table in dict.fromkeys(self._tables.values()):
            for weights in table.rows.values():
                if any(isinstance(weight, Term) for weight in weights.values()):
                    yield joined("+", map(as_term, weights.values()), ZERO)


def _rule_for(event: Term) -> str:
    if is_op(event, "not"):
        return "complement"
    return "marginalization" if len(conjuncts(event)) > 1 else "addition-rule"


class Equations:
    """Works out a quantity by solving the facts for it."""

    def __init__(self, context: Context, walker: Walker) -> None:
        self._context, self._unknowns, self._symbols = context, _Unknowns(context, walker), _QuantitySymbols(context)

    @cached_property
    def _system(self) -> _System:
        return _System(self._context, self._symbols, list(self._equations()))

    def move_for(self, term: Term) -> Move:
        """The move whose lines solve for the quantity. Raises `TooLong` if substitution does not give it."""
        value, lines = self._context.fixed(term), self._unknowns.lines(term)
        last = lines[-1].result if lines else term
        goal = _Equation(_simplified(self._symbols.formula(last)), self._symbols.formula(ONE), ())
        try:
            self._system.solve_for(goal, value)
        except TooLong:
            return self._by_combining(term, lines, value)
        if not are_one_number(goal.left, self._symbols.formula(number_term(value))):
            raise TooLong
        solutions = _in_order(goal)
        shown = [part for solution in solutions for part in solution.equation.shown]
        if not lines and solutions and self._symbols.formula(term) == solutions[-1].unknown:
            *solutions, own = solutions  # the question's own chain gives the last solution
            lines = [self._line(own)]
        elif together := self._together(last, goal.uses):
            solutions[-1], regrouped = together
            is_asked = not lines and self._symbols.formula(term) == solutions[-1].unknown
            lines += [self._line(solutions.pop())] if is_asked else regrouped
        else:
            lines += self._put_in(last, goal.uses)
        shown += [part for each in solutions for part in chain_of(self._meaning(each), [self._line(each)])]
        opening = Move("algebra", term, Reason(shown=tuple(shown))).line
        result = spelled_like(lines[-1].result, value) if lines else number_term(value)
        return Move("algebra", result, before=(opening, *lines))

    def _together(self, line: Term, solutions: list[_Solution]) -> tuple[_Solution, list[WorkingLine]] | None:
        """A solution for a sum of unknowns, and the line in that sum, where the facts fix none of them alone."""
        symbols = self._symbols
        loose = [each for each, term in symbols.meanings.items() if not isinstance(term, Param)]
        if len(solutions) != 1 or solutions[0].is_a_root:
            return None
        rest, part = solutions[0].formula.as_independent(*loose, as_Add=True)
        whole, formula = solutions[0].unknown - part, sympy.expand(symbols.formula(line))
        size = formula.coeff(solutions[0].unknown)
        if part == 0 or not size.is_Rational or (start := sympy.expand(formula - size * whole)).has(*loose):
            return None

        def with_sum(total: Expr) -> Term:
            scaled = times(symbols.term(abs(size)), symbols.term(total))
            return joined("+", [symbols.term(start)] * (start != 0) + [scaled if size > 0 else op("neg", scaled)], ZERO)

        lines = [WorkingLine(with_sum(whole)), WorkingLine(with_sum(rest), uses_earlier=True)]
        return replace(solutions[0], unknown=whole, formula=rest), lines

    def _by_combining(self, term: Term, lines: list[WorkingLine], value: Scalar) -> Move:
        """From the sum or difference of two equations, which may fix a quantity and leave its unknowns open."""
        result, text = number_term(value), self._symbols.text
        gap = self._symbols.formula(lines[-1].result if lines else term) - self._symbols.formula(result)
        for (first, second), way in product(combinations(islice(self._equations(), _MOST_LINES), 2), (-1, 1)):
            left, right = (_simplified(b + way * a) for a, b in zip(first.stated, second.stated, strict=True))
            if left != right and (ratio := _simplified(gap / (left - right))).is_Rational and ratio:
                one, other = (" = ".join(map(text, each.stated)) for each in (first, second))
                how = f"Adding {one} to {other}" if way > 0 else f"Subtracting {one} from {other}"
                shown = (*first.shown, *second.shown, results.Prose(f"{how} gives {text(left)} = {text(right)}, so"))
                opening = Move("algebra", term, Reason(shown=shown)).line
                return Move("algebra", result, before=(opening, *lines, WorkingLine(result, uses_earlier=True)))
        raise TooLong

    def leading_to(self, term: Term, roots: Sequence[Scalar]) -> list[results.WorkPart]:
        """The working up to a polynomial in the quantity, where the facts leave it these few values."""
        unknown = self._symbols.formula(term)
        equation = self._system.equation_in(unknown)
        if not unknown.is_Symbol or sympy.degree(equation.polynomial, unknown) != len(roots):
            raise TooLong
        solutions = _in_order(equation)
        shown = [part for each in (*(its.equation for its in solutions), equation) for part in each.shown]
        shown += [part for each in solutions for part in chain_of(self._meaning(each), [self._line(each)])]
        name, listed = worked_text(term), " or ".join(self._symbols.text(to_sympy(root)) for root in roots)
        words = f"{self._as_a_polynomial(equation, unknown)} Each root fits the facts, so {name} is {listed}."
        return [*shown, results.Prose(words)]

    def _equations(self) -> Iterator[_Equation]:
        total = Reason("the probabilities add up to 1")
        stated = [(right, Move("given", left)) for left, right in self._context.givens.equations]
        totals = [(ONE, Move("axioms", each, total)) for each in self._unknowns.totals()]
        if len(stated) + len(totals) > _MOST_EQUATIONS:
            raise TooLong
        for number, move in (*stated, *totals):
            with suppress(TooLong):  # the others may be enough
                yield self._equation(number, move)

    def _equation(self, number: Term, move: Move) -> _Equation:
        """`number = move.result` in the unknowns. Its chain starts from the number, so its ends are the equation."""
        is_stated = isinstance(move.result, Prob | Moment) and not has_probability(number)
        lines = self._unknowns.lines(move.result, is_stated)
        others = self._unknowns.lines(number)
        left, right = (its[-1].result if its else side for its, side in ((lines, move.result), (others, number)))
        self._symbols.spellings += [left, right]
        start, chain = number, [move.line, *lines]
        if lines and len(others) == 1 and not has_probability(right):  # one chain then joins the two sides
            start, chain, others = right, [WorkingLine(number, others[0].moves), *chain], []
        shown = chain_of(start, chain) if lines or move.rule != "given" else []
        shown += chain_of(number, others) if others else []
        return _Equation(
            _simplified(self._symbols.formula(left)), _simplified(self._symbols.formula(right)), tuple(shown)
        )

    def _meaning(self, solution: _Solution) -> Term:
        return self._symbols.meanings.get(solution.unknown) or self._symbols.term(solution.unknown)

    def _line(self, solution: _Solution) -> WorkingLine:
        equation, result = solution.equation, self._symbols.term(solution.formula)
        if equation.gives(solution.unknown) and not equation.shown:
            return Move("given", result).line
        if not equation.uses and {equation.left, equation.right} == {solution.unknown, solution.formula}:
            return Move("algebra", result, saying("So")).line
        if solution.is_a_root:
            words = f"{self._as_a_polynomial(equation, solution.unknown)} {self._why_this_root(solution)}"
        else:
            sides = " = ".join(map(self._symbols.text, (equation.left, equation.right)))
            words = f"{self._with_others(equation)} {sides}, so"
        return Move("algebra", result, saying(words)).line

    def _with_others(self, equation: _Equation) -> str:
        used = " and ".join(self._symbols.text(each.unknown) for each in equation.uses)
        source = self._symbols.text(equation.stated[0]), self._symbols.text(equation.stated[1])
        return f"Substituting for {used} in {' = '.join(source)} gives" if used else "We have"

    def _as_a_polynomial(self, equation: _Equation, unknown: Expr) -> str:
        """The equation in one letter and, for a quadratic, how it is solved."""
        names, meaning, text = self._context.model.names, self._symbols.meanings[unknown], self._symbols.text
        free = (each for each in "xyztuw" if not names.spelled(each) and not names.variables_in_any_case(each))
        letter = unknown if isinstance(meaning, Param) else next(map(sympy.Symbol, free), unknown)
        start = "" if letter == unknown else f"Write {letter} for {worked_text(meaning)}. "
        start += self._with_others(equation)
        polynomial = sympy.Poly(equation.polynomial.subs(unknown, letter), letter).primitive()[1]
        polynomial = polynomial if polynomial.LC() > 0 else -polynomial
        standard = f"{start} {text(polynomial.as_expr())} = 0"
        if polynomial.degree() != 2 or not all(each.is_Integer for each in polynomial.all_coeffs()):
            return f"{standard}."
        a, b, c = polynomial.all_coeffs()
        if b == 0:
            sides = " = ".join(text(each.subs(unknown, letter)) for each in (equation.left, equation.right))
            square = f"{text(letter**2)} = {text(-c / a)}"
            steps = ", so ".join(dict.fromkeys([sides, square]))
            return f"{start} {steps} and {text(letter)} = ±{text(sympy.sqrt(-c / a))}."
        if sympy.sqrt(gap := b * b - 4 * a * c).is_Rational:
            roots = ((sympy.sqrt(gap) * each - b) / (2 * a) for each in (1, -1))
            factors = "".join(f"({text(root.q * letter - root.p)})" if root else text(letter) for root in roots)
            return f"{standard}, that is, {factors} = 0."
        return f"{standard}. By the quadratic formula, {text(letter)} = ({-b} ± √{gap}) / {2 * a}."

    def _why_this_root(self, solution: _Solution) -> str:
        unknown, symbols = solution.unknown, self._symbols
        coefficients = sympy.Poly(solution.equation.polynomial, unknown).all_coeffs()
        if len(coefficients) != 3:
            return "Only one root fits the facts:"
        other = sympy.expand(-coefficients[1] / coefficients[0] - solution.formula)
        if are_one_number(other, solution.formula):
            return "So"
        meaning = symbols.meanings[unknown]
        said = f"The root {f'{worked_text(meaning)} = ' if isinstance(meaning, Param) else ''}{symbols.text(other)}"
        if isinstance(meaning, Prob) and (sign(other) < 0 or sign(other - 1) > 0):
            return f"{said} is {'negative' if sign(other) < 0 else 'above 1'}, so it is not a probability. That leaves"
        rows = (row for table in self._context.engine.tables.values() for row in table.rows.values())
        chances = [number for stated, number in self._context.givens.equations if isinstance(stated, Prob)]
        chances += [weight for row in rows for weight in row.values() if isinstance(weight, Term)]
        for chance in (each for each in chances if quantities(each) == [meaning]):
            with suppress(TooLong):
                if (value := symbols.formula(chance).subs(unknown, other)).is_Rational and value < 0:
                    return f"{said} would make a probability negative. That leaves"
        claims = (fact.content for fact in self._context.engine.facts if isinstance(fact.content, Relation))
        orders = [text_of(each) for each in claims if is_op(each.formula, "<", "<=", ">", ">=", "!=")]
        return f"{said} does not fit the other facts{': ' + ', '.join(orders) if orders else ''}. That leaves"

    def _put_in(self, line: Term, solutions: list[_Solution]) -> Iterator[WorkingLine]:
        found = {each.unknown: self._symbols.term(each.formula) for each in solutions}
        while known := [term for term in quantities(line) if self._symbols.formula(term) in found]:
            line = with_quantities(line, {term: found[self._symbols.formula(term)] for term in known})
            yield WorkingLine(line, uses_earlier=True)


def _in_order(goal: _Equation) -> list[_Solution]:
    """The solutions that the goal rests on, each after those that it uses."""
    ordered: dict[_Solution, None] = {}

    def visit(equation: _Equation) -> None:
        for solution in equation.uses:
            if solution not in ordered:
                visit(solution.equation)
                ordered[solution] = None

    visit(goal)
    return list(ordered)
