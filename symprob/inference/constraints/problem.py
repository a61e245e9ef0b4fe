"""What can be said about some quantities and claims, over every distribution that the facts allow.

The solver cannot see into a log, or a power with an unknown exponent. It gets a stand-in for each such term: a new
unknown, with no tie to the term's operands. That relaxes the facts. What they then fix is truly fixed, but what they
leave free may not be: `2^n = 8` seems to say nothing of n.
"""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from fractions import Fraction
from typing import TYPE_CHECKING

from symprob import budget
from symprob.budget import Share, Undecided
from symprob.errors import ModelError
from symprob.inference.constraints.logs import UnknownPower, logs_of
from symprob.inference.constraints.subproblems import Subproblem, subproblems_of
from symprob.inference.constraints.translation import Translation
from symprob.inference.constraints.unknowns import JointCells
from symprob.inference.finite.compiled import CompiledModel
from symprob.maths.bignum import Rational
from symprob.maths.conditions import (
    ALWAYS,
    NEVER,
    Condition,
    Interval,
    Point,
    every,
    has_sign,
    negated_condition,
    signs,
    unknowns_of,
)
from symprob.maths.nra import solve
from symprob.maths.numbers import Exact, UndefinedValue, from_sympy, is_rational, order, parameters, to_sympy
from symprob.maths.polynomial import Polynomial, at
from symprob.maths.quotients import Quotient
from symprob.model.claims import Claim, Fact, Goal, Relation, terms_of
from symprob.model.functions import UNDEFINED, apply, outcome_of
from symprob.model.terms import (
    TRUE,
    Aggregate,
    Op,
    Param,
    Prob,
    Term,
    ValueSymbol,
    has_probability,
    is_op,
    mentioned,
    parameters_in,
    walk,
)
from symprob.model.unparse import text_of

if TYPE_CHECKING:
    from sympy import Expr


def _fixed_parameter(terms: Translation, name: str) -> Exact | None:
    """The only value that the facts leave the parameter, by its own bounds and those of its powers; or None."""
    if (unknown := terms.space.parameters.get(name)) is None:
        return None
    with suppress(Undecided), budget.allow(Share.OPERAND):
        powers = (power for power in terms.powers.values() if power.unknown == unknown)
        ranges = [_range(terms, _quotient(unknown))]
        ranges += [power.solutions(_range(terms, _quotient(power.result))) for power in powers]
        lows = [parts[0].low.value for parts in ranges if parts and parts[0].low.value is not None]
        highs = [parts[-1].high.value for parts in ranges if parts and parts[-1].high.value is not None]
        # Bounds that cross leave no value, and then the facts conflict with this one too. A fraction shows that best.
        ends = [end for low in lows for high in highs if order(low, high) >= 0 for end in (low, high)]
        return next(filter(is_rational, ends), ends[0] if ends else None)
    return None


def _varies_with(terms: Translation, quantity: Quotient, names: Sequence[str]) -> bool:
    """Whether the quantity and each parameter range over an interval, with the stand-ins that cannot move held still.

    This chooses between a formula and a refusal. The formula is true either way, but it must not hide a number.
    """
    point = solve.satisfy(terms.allowed(asked=[Polynomial.unknown(u) for u in terms.steps.by_unknown]), plain=True)
    if point is None:
        return False
    stand_ins = {_quotient(unknown): operands for unknown, operands in terms.operands.items()}
    held: list[Quotient] = []

    def moves(value: Quotient, still: Sequence[Quotient]) -> bool:
        parts = _range(terms, value, *(_holding(each, point) for each in still))
        return not all(map(_is_a_point, parts))

    for result, operands in stand_ins.items():
        # If the other stand-ins and its operands settle it, then the facts are an equation for those operands.
        if not moves(result, [*operands, *(each for each in stand_ins if each is not result)]):
            held += [result, *operands]
    for result, operands in stand_ins.items():
        if not any(moves(operand, held) for operand in operands if operand.powers):
            held.append(result)
    unknowns = (terms.space.parameters[name] for name in names if name in terms.space.parameters)
    return all(moves(each, held) for each in (*map(_quotient, unknowns), quantity))


def _quotient(unknown: int) -> Quotient:
    return Quotient.of(Polynomial.unknown(unknown))


def _range(terms: Translation, value: Quotient, *conditions: Condition) -> list[Interval]:
    ratio = value.numerator, value.denominator
    return solve.image(terms.allowed(*conditions, asked=ratio), *ratio)


def _holding(value: Quotient, point: Point) -> Condition:
    """That the value is what it is at the point. An unknown that no condition holds is taken as 1 there."""
    top, bottom = value.numerator, value.denominator
    values = {unknown: point.get(unknown, 1) for unknown in top.unknowns | bottom.unknowns}
    if not all(map(is_rational, values.values())):
        raise Undecided("a log or a power is taken of an irrational unknown")
    numbers = {unknown: Rational(number) for unknown, number in values.items()}
    return has_sign(top * at(bottom, numbers) - bottom * at(top, numbers), "=")


def _translated(compiled: CompiledModel, subproblem: Subproblem, goals: Sequence[Goal]) -> Translation:
    """The facts encoded, with numbers for the parameters in logs and powers that they fix.

    That can turn those terms into polynomials, and so fix more parameters.
    """
    fixed: dict[str, Fraction] = {}
    while True:
        terms = Translation(compiled, subproblem, goals, fixed)
        values = {name: _fixed_parameter(terms, name) for name in parameters_in(*terms.opaque) if name not in fixed}
        if not (more := {name: value for name, value in values.items() if isinstance(value, Fraction)}):
            return terms
        fixed |= more


class Problem:
    """The facts of one subproblem as polynomial conditions, and the questions that can be put to them.

    Only the goals, and quantities over no more variables at once than they have, may be asked about.
    """

    def __init__(self, compiled: CompiledModel, goals: Sequence[Goal], subproblem: Subproblem | None = None) -> None:
        self.compiled = compiled
        self.subproblem = subproblem or subproblems_of(compiled).touched_by(goals)
        self.terms = _translated(compiled, self.subproblem, goals)
        self.space = self.terms.space
        self._are_facts_polynomial = not self.terms.opaque
        self.terms.start_asking(self._may_be_possible)

    def _may_be_possible(self, condition: Condition) -> bool:
        with suppress(Undecided), budget.allow(Share.SIDE_QUESTION):
            return self.is_possible(condition)
        return True

    @property
    def unlisted(self) -> list[str]:
        """Variables that may have any number of values. They have a few here, so only examples can be trusted."""
        if not (any_size := self.compiled.model.any_size):
            return []
        tables = (*self.subproblem.tables, *self.space.tables.values())
        rows = (row for table in tables if not table.is_numeric for row in (table.rows | table.partial_rows).values())
        weights = (weight for row in rows for weight in row.values() if isinstance(weight, Term))
        parts = walk(*weights, *(term for each in self.space.constraints for term in terms_of(each.claim)))
        summed = [s.variable for part in parts if isinstance(part, Aggregate) for s in part.symbols if not s.among]
        nodes = self.subproblem.nodes  # the space fills these only on demand
        return [name for name in dict.fromkeys([*self.space.variables(), *nodes, *summed]) if name in any_size]

    def _lone_power(self, *uses: Polynomial) -> UnknownPower | None:
        """The only stand-in, if it is like (5/6)^n and n occurs neither in the facts elsewhere nor in `uses`.

        Such a stand-in can truly be any positive number, so it relaxes nothing.
        """
        if len(self.terms.opaque) != 1 or not (power := self.terms.powers.get(next(iter(self.terms.opaque)))):
            return None
        polynomials = [*uses, *self.terms.steps.forms(), *(each.polynomial for each in signs(self.terms.allowed()))]
        is_a_parameter = power.unknown in self.space.parameters.values()
        return power if is_a_parameter and not any(power.unknown in each.unknowns for each in polynomials) else None

    def _require_polynomial(self) -> None:
        for term in self.terms.opaque:
            advice = " (declare whole numbers as in `param n in 0..`)" if is_op(term, "C", "perm", "!") else ""
            raise Undecided(f"`{text_of(term)}` is not a polynomial in the unknowns{advice}")

    def require_listed(self) -> None:
        """Raises `Undecided` if a variable of any size bears on the goals."""
        for name in self.unlisted:
            raise Undecided(f"it depends on how many values `{name}` has")

    def is_possible(self, condition: Condition) -> bool:
        """Whether the facts allow the condition. False is proved, and so is true unless there is a stand-in."""
        allowed = self.terms.allowed(condition)
        return allowed != NEVER and solve.satisfy(allowed) is not None

    def is_really_possible(self, condition: Condition) -> bool:
        """As `is_possible`, but raises `Undecided` if true may rest on a value that a log in the facts cannot take."""
        if not self.is_possible(condition):
            return False
        if self._are_facts_polynomial or self._lone_power() or not self.is_possible(negated_condition(condition)):
            return True
        if len(stand_ins := set(self.terms.opaque.values())) == 1 and stand_ins.issubset(self.terms.constants):
            constant, one = Polynomial.unknown(*stand_ins), Polynomial.of(1)
            bounds = every(each for each in self.space.conditions if unknowns_of(each) == stand_ins)
            if _spans(self._image(condition, constant, one)) == _spans(solve.image(bounds, constant, one)):
                return True  # wherever between its bounds the constant lies
        raise Undecided(f"`{text_of(next(iter(self.terms.opaque)))}` is not a polynomial in the unknowns")

    def is_consistent(self) -> bool:
        return self.is_possible(ALWAYS) if self._lone_power() else self.example() is not None

    def example(self, condition: Condition = ALWAYS, plain: bool = False) -> Point | None:
        """An allowed distribution in which the condition holds, if there is one."""
        allowed = self.terms.allowed(condition)
        is_shown = all(isinstance(block, JointCells) for block in self.space.blocks.values())  # a flow is too large
        point = None if allowed == NEVER else solve.satisfy(allowed, plain and is_shown)
        if point is not None:
            self._require_polynomial()
        return point

    def range_of(self, term: Term) -> list[Interval]:
        """Every value that the quantity can take. It is empty where the quantity is never defined."""
        self.require_listed()
        return self.range_at_this_size(term)

    def range_at_this_size(self, term: Term) -> list[Interval]:
        """As `range_of`, but a variable of any size has only the values that it has in this instance."""
        if is_op(term, "log") and self._are_facts_polynomial:
            self.terms.opaque.pop(term, None)
            return list(logs_of(self.range_at_this_size(term.operands[0])))
        encoded = self.terms.quantity(term)
        top, bottom = encoded.value.numerator, encoded.value.denominator
        if (power := self._lone_power()) and isinstance(term, Param) and top == Polynomial.unknown(power.unknown):
            return power.solutions(self._image(ALWAYS, Polynomial.unknown(power.result), bottom))
        try:  # beside a constant's close bounds, a range is slow to find, and only a single point is of any use
            with budget.allow(Share.SIDE_QUESTION) if self.terms.constants else nullcontext():
                parts = self._image(encoded.defined, top, bottom)
        except Undecided:
            self._require_polynomial()
            raise
        is_a_range = len(parts) > 1 or not all(map(_is_a_point, parts))
        if is_a_range and not self._lone_power(top, bottom, *(each.polynomial for each in signs(encoded.defined))):
            self._require_polynomial()
        return parts

    def _image(self, condition: Condition, top: Polynomial, bottom: Polynomial) -> list[Interval]:
        allowed = self.terms.allowed(condition, asked=(top, bottom))
        return [] if allowed == NEVER else solve.image(allowed, top, bottom)

    def may_be_defined(self, term: Term) -> bool:
        """Whether the quantity has a value somewhere. False is proved, and so is true unless there is a stand-in."""
        return self.is_possible(self.terms.quantity(term).defined)

    def formula_for(self, term: Term) -> Exact | None:
        """The quantity in terms of the parameters, or None. One about parameters alone is given by the other ones."""
        encoded = self.terms.quantity(term)
        # A parameter is explained neither by itself nor by a function of itself.
        asked = () if has_probability(term) else parameters_in(term)
        declared = [name for name in self.compiled.model.names.quantities if name in self.space.parameters]
        # Constants come first: a parameter that equals one would only seem to vary between its bounds.
        names = {unknown: f"_{unknown}" for unknown in self.terms.constants}
        names |= {self.space.parameters[name]: name for name in declared if name not in asked}
        hidden = {f"_{unknown}": inner for inner, unknown in self.terms.opaque.items()}
        own = set(walk(term))
        usable = (
            u for inner, u in self.terms.opaque.items() if inner in own or not set(parameters_in(inner)) & {*asked}
        )
        names |= {unknown: f"_{unknown}" for unknown in usable}
        value = encoded.value
        if self.terms.steps.takes_few_values(*value.powers):
            return None
        allowed = self.terms.allowed(encoded.defined, asked=(value.numerator, value.denominator))
        if not names or allowed == NEVER:
            return None
        self.require_listed()
        found = solve.formula(allowed, value.numerator, value.denominator, names)
        if found is None:
            return None
        inner = {
            symbol: self._function_of(hidden[symbol.name]) for symbol in found.free_symbols if symbol.name in hidden
        }
        if None in inner.values():
            return None
        found = found.subs({symbol: to_sympy(function) for symbol, function in inner.items()})
        # A stand-in could be any number, but the log that it stands for may be 0 below a line, or negative in a root.
        if inner and not all(part.is_real for part in _constants(found)):
            return None
        shown = parameters(found)
        if shown and self.terms.operands and not _varies_with(self.terms, value, shown):
            return None
        return from_sympy(found)

    def _function_of(self, term: Term) -> Exact | None:
        """What a stand-in stands for, as a number or a formula. None if an operand is neither."""
        assert isinstance(term, Op)
        if self.terms.opaque[term] in self.terms.constants:
            return outcome_of(term, {})
        opaque, arguments = dict(self.terms.opaque), []
        for operand in term.operands:
            del self.terms.opaque[term]
            try:
                arguments.append(self._operand(operand))
            finally:
                self.terms.opaque = dict(opaque)
        try:
            return None if None in arguments else apply(term.operator, *arguments)
        except (UndefinedValue, ModelError):
            return None

    def _operand(self, term: Term) -> Exact | None:
        value = self.terms.quantity(term).value
        if not value.powers:
            return value.scale
        if not has_probability(term):
            values = {name: _fixed_parameter(self.terms, name) for name in parameters_in(term)}
            fixed = {name: value for name, value in values.items() if value is not None}
            return None if (found := outcome_of(term, self.compiled.known | fixed)) is UNDEFINED else found
        found = self.formula_for(term)
        if found is None and len(parts := self.range_of(term)) == 1 and _is_a_point(parts[0]):
            return parts[0].low.value
        return found


def _constants(formula: "Expr") -> "list[Expr]":
    """The largest parts of a SymPy expression that hold no symbol."""
    return [each for part in formula.args for each in _constants(part)] if formula.free_symbols else [formula]


def _is_a_point(part: Interval) -> bool:
    return part.low.value is not None and part.low.value == part.high.value


def _spans(parts: list[Interval]) -> list[tuple[object, bool]]:
    """The ends of a range, each with whether it is left out, but not the points that reach them."""
    return [(end.value, end.point is None) for part in parts for end in (part.low, part.high)]


def squeezed_range(problem: Problem, term: Term) -> list[Interval]:
    """The quantity's range at every size, if an inner and an outer bound on it agree. Otherwise raises `Undecided`.

    One size gives a part of the true range, and the facts that need no size give a range that holds all of it.
    """
    outer = Problem(CompiledModel(problem.compiled.model, without_any_size(problem.compiled)), [term]).range_of(term)
    if _spans(outer) != _spans(problem.range_at_this_size(term)):
        problem.require_listed()
    return outer


def without_any_size(compiled: CompiledModel) -> list[Fact]:
    """The facts that need no variable of any size. They allow every distribution that all the facts do."""
    return [fact for fact in compiled.facts if _stands_alone(compiled, fact)]


def _stands_alone(compiled: CompiledModel, fact: Fact) -> bool:
    """Whether the fact needs no such variable, and says no more without the graph than with it."""
    if not isinstance(fact.content, Claim):
        return False
    terms, model = terms_of(fact.content), compiled.model
    parts = list(walk(*terms))
    if model.unlisted(*terms) or any(isinstance(p, ValueSymbol | Aggregate) for p in parts):
        return False
    conditionals = (part for part in parts if isinstance(part, Prob) and part.given != TRUE)
    may_be_an_entry = any(name in compiled.parents for each in conditionals for name in mentioned(each.event))
    return not (isinstance(fact.content, Relation) and may_be_an_entry)
