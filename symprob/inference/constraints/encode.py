"""Quantities as ratios of polynomials, each with the condition under which it is defined."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING

from symprob import budget
from symprob.budget import Price, Undecided
from symprob.inference.constraints.logs import UnknownPower, logs_in
from symprob.inference.constraints.unknowns import Space
from symprob.inference.unroll import term_by_term
from symprob.maths.conditions import ALWAYS, NEVER, Condition, Link, every, has_sign, negated_condition, some
from symprob.maths.numbers import Exact, UndefinedValue, enclosure, is_rational, plainest
from symprob.maths.polynomial import Polynomial
from symprob.maths.quotients import Quotient, expanded
from symprob.model.functions import UNDEFINED, apply, count_of_new_ones, fold, outcome_of
from symprob.model.rewrite import factors_and_divisors
from symprob.model.terms import (
    LINKS,
    LOGIC,
    Aggregate,
    Const,
    Let,
    Moment,
    Op,
    Param,
    Prob,
    Term,
    has_probability,
    minus,
    op,
    walk,
)
from symprob.model.weights import weights_of

if TYPE_CHECKING:
    from sympy import Expr

NOTHING, _UNIT = Quotient.of(0), Quotient.of(1)
_HIGHEST_POWER = 2_000
_UPWARDS: dict[str, Link] = {"=": "=", "!=": "!=", "<": ">", ">": ">", "<=": ">=", ">=": ">="}
_OPERATORS = {"Add": "+", "Mul": "*", "Pow": "^", "log": "log", "Abs": "abs", "Mod": "mod"}
_CONSTANTS = {"Exp1": "e", "Pi": "pi"}
_JOINS = {"and": every, "or": some}


@dataclass(frozen=True)
class Encoded:
    """A quantity's value, and where it is defined.

    `requires` must hold outright. `needs` are the probabilities of its conditions: if one is 0, the quantity is
    undefined unless a factor of 0 beside it saves it. `saved` is a further condition of that second kind, for a value
    that is put together from cases or is a root.
    """

    value: Quotient
    requires: Condition = ALWAYS
    needs: tuple[Polynomial, ...] = ()
    saved: Condition = ALWAYS

    @property
    def has_its_conditions(self) -> Condition:
        return every([self.saved, *(has_sign(need, ">") for need in self.needs)])

    @property
    def defined(self) -> Condition:
        return every([self.requires, self.has_its_conditions])


def built_from(value: Quotient, *parts: Encoded) -> Encoded:
    """This value, defined wherever all the parts are."""
    needs = dict.fromkeys(need for part in parts for need in part.needs)
    return Encoded(value, every(part.requires for part in parts), tuple(needs), every(part.saved for part in parts))


def _uncancelled(whole: Encoded, weights: Sequence[Encoded]) -> tuple[Polynomial, ...]:
    """The conditions that still matter. In P(B | A) P(A), P(A) cancels, and what is left is 0 where P(A) is.

    A factor covers a need only if its own needs are covered already or will stay, so that no two cover each other.
    """
    waiting = list(weights)
    needs: dict[Polynomial, None] = {}
    covered: set[Polynomial] = set()
    while waiting:
        part = next((each for each in waiting if covered.issuperset(each.needs)), None) or min(
            waiting, key=_size_of_needs
        )
        waiting = [each for each in waiting if each is not part]
        needs.update(dict.fromkeys(need for need in part.needs if need not in covered))
        covered |= {f for f, power in part.value.powers.items() if power > 0 and whole.value.powers.get(f, 0) >= 0}
    return tuple(needs)


def _size_of_needs(part: Encoded) -> int:
    return -sum(len(need.terms) for need in part.needs)


class Algebra(ABC):
    """Arithmetic and logic over quantities. A subclass says what a probability and a moment are."""

    space: Space

    def __init__(self) -> None:
        self.is_stating = True  # a fact says that all its parts are defined
        self.is_possible: Callable[[Condition], bool] = lambda condition: True
        self.opaque: dict[Term, int] = {}  # logs and the like, which stand as unknowns of their own
        self.operands: dict[int, Sequence[Quotient]] = {}  # of each of those, by its unknown
        self.constants: list[int] = []  # those of them that stand for a constant
        self._by_value: dict[Exact, int] = {}  # so that one constant is one unknown, however it is written
        self.powers: dict[Term, UnknownPower] = {}  # those of them that are like (5/6)^n
        self.never_negative: set[Polynomial] = set()
        self._encoded: dict[Term, Encoded] = {}

    @abstractmethod
    def atom(self, term: Prob | Moment | Param) -> Encoded: ...

    def start_asking(self, is_possible: Callable[[Condition], bool]) -> None:
        """Turns from encoding the facts to encoding questions, in which a part may be undefined.

        `is_possible` says whether the facts may allow a condition, so that cases which cannot arise are left out.
        """
        self.is_stating, self.is_possible = False, is_possible
        self._encoded.clear()

    def quantity(self, term: Term) -> Encoded:
        """The term encoded. This may add unknowns to the space, with the conditions that define them."""
        if term not in self._encoded:
            budget.spend(Price.ENCODING)
            self._encoded[term] = self._quantity(term)
        return self._encoded[term]

    def _quantity(self, term: Term) -> Encoded:
        match term:
            case Const(value) if value is UNDEFINED:
                return Encoded(NOTHING, NEVER)
            case Const(value):
                return Encoded(Quotient.of(Fraction(value))) if is_rational(value) else self.quantity(_term_of(value))
            case Prob() | Moment() | Param():
                return self.atom(term)
            case Let(_, inner):
                return self.quantity(inner)
            case Aggregate():
                return self.quantity(term_by_term(self.space.model, term))
            case Op("+" | "count", parts):
                terms = [self.quantity(part) for part in parts]
                return built_from(Quotient.sum(each.value for each in terms), *terms)
            case Op("neg", (part,)):
                return built_from(-self.quantity(part).value, self.quantity(part))
            case Op("*" | "/"):
                return self._product(factors_and_divisors(term))
            case Op(operator) if operator in LOGIC:
                return self.quantity(op("if", term, Const(1), Const(0)))
            case Op("if", (test, then, otherwise)):
                defined, holds = self.formula(test)
                return self._either(
                    [(every([defined, holds]), then), (every([defined, negated_condition(holds)]), otherwise)]
                )
            case Op("count_distinct", parts) if len(parts) > 1:
                return self.quantity(count_of_new_ones(parts))
            case Op("abs", (part,)):
                return self.quantity(op("max", part, op("neg", part)))
            case Op("min" | "max" as operator, parts):
                link = "<=" if operator == "min" else ">="
                return self.quantity(reduce(lambda a, b: op("if", op(link, a, b), a, b), parts))
        if not isinstance(term, Op):
            raise Undecided("an integral or a series is not a polynomial in the unknowns")
        return self._function(term)

    def _function(self, term: Op) -> Encoded:
        """A power or a root, exactly, or else a stand-in for the function's value."""
        if _is_transcendental(term):
            return self._constant(term)
        parts = [self.quantity(operand) for operand in term.operands]
        defined, first = every(part.defined for part in parts), parts[0].value
        if not any(part.value.powers or part.needs for part in parts):
            try:
                if is_rational(value := apply(term.operator, *(part.value.scale for part in parts))):
                    return Encoded(Quotient.of(Fraction(value)), defined)
            except UndefinedValue:
                return Encoded(NOTHING, NEVER)
        # A stand-in could have any sign, but the logs that it stands for cannot.
        signed = self._with_sign_of(logs).value if (logs := logs_in(term.operands[0])) else first
        exponent = Fraction(1, 2) if term.operator == "sqrt" else None
        exponent = parts[1].value.scale if term.operator == "^" and not parts[1].value.powers else exponent
        if exponent is not None and max(abs(exponent.numerator), exponent.denominator) <= _HIGHEST_POWER:
            if exponent.denominator == 1 and exponent > 0:
                return built_from(first ** int(exponent), *parts)
            domain = [self.compare(first, "!=")] if exponent < 0 else []
            if exponent.denominator % 2 == 0:
                domain.append(self.compare(signed, ">="))
            defined = every([defined, *domain])
            value = self._root(first, exponent.denominator, defined) ** exponent.numerator
            if term.operator == "sqrt" or (has_conditions := parts[0].has_its_conditions) == ALWAYS:
                return Encoded(value, defined)
            in_domain = some([every(domain), negated_condition(has_conditions)])
            return Encoded(value, every([parts[0].requires, parts[1].defined, in_domain]), (), defined)
        domain = [self.compare(signed, ">")] if term.operator == "log" else []
        return Encoded(self._stand_in(term, [part.value for part in parts]), every([defined, *domain]))

    def _constant(self, term: Op) -> Encoded:
        """An unknown between two close fractions stands in for a constant such as π or log(2)."""
        if (value := outcome_of(term, {})) is UNDEFINED:
            return Encoded(NOTHING, NEVER)
        if is_rational(value := plainest(value)):
            return Encoded(Quotient.of(Fraction(value)))
        if value not in self._by_value:
            self.constants.append(self._by_value.setdefault(value, self.space.new_unknown()))
            unknown, (low, high) = Polynomial.unknown(self._by_value[value]), enclosure(value)
            self.space.conditions += [has_sign(unknown - low, ">"), has_sign(high - unknown, ">")]
        return Encoded(Quotient.of(Polynomial.unknown(self.opaque.setdefault(term, self._by_value[value]))))

    def _stand_in(self, term: Op, operands: Sequence[Quotient]) -> Quotient:
        """A new unknown for a term that is not a polynomial, with no tie to its operands."""
        if term not in self.opaque:
            self.opaque[term] = result = self.space.new_unknown()
            self.operands[result] = operands
            base, exponent = operands[0], operands[-1].numerator
            if term.operator == "^" and not base.powers and base.scale > 0:
                self.space.conditions.append(has_sign(Polynomial.unknown(result), ">"))
                is_linear = exponent.degree == len(exponent.unknowns) == 1 and operands[-1].denominator.is_constant
                if is_linear and base.scale != 1:
                    self.powers[term] = UnknownPower(base.scale, exponent, result)
        return Quotient.of(Polynomial.unknown(self.opaque[term]))

    def _root(self, value: Quotient, degree: int, defined: Condition) -> Quotient:
        if degree == 1:
            return value
        root = Polynomial.unknown(self.space.new_unknown())
        is_root = has_sign(root**degree * value.denominator - value.numerator, "=")
        self._define(defined, every([is_root, has_sign(root, ">=")] if degree % 2 == 0 else [is_root]))
        return Quotient.of(root)

    def _define(self, where: Condition, definition: Condition) -> None:
        """Adds a new unknown's definition, only for `where` it has a value, so that no distribution is ruled out."""
        self.space.conditions.append(some([definition, negated_condition(where)]))

    def weight(self, term: Term) -> Polynomial:
        """An entry of a table as a polynomial, which must be defined. A divisor gets an unknown for its inverse."""
        encoded = self.quantity(term)
        self.space.conditions.append(encoded.defined)
        if (divisor := encoded.value.denominator).is_constant:
            return encoded.value.numerator
        if (key := Const(divisor)) not in self._encoded:
            inverse = Polynomial.unknown(self.space.new_unknown())
            self.space.conditions.append(has_sign(inverse * divisor - 1, "="))
            self._encoded[key] = Encoded(Quotient.of(inverse))
        return encoded.value.numerator * self._encoded[key].value.numerator

    def _cases(self, cases: Sequence[tuple[Condition, Term | Encoded]]) -> Encoded:
        """A value that is one of several, by conditions that exclude each other."""
        parts = [
            (when, each if isinstance(each, Encoded) else self.quantity(each)) for when, each in cases if when != NEVER
        ]
        live = [(every([when, part.defined]), part.value) for when, part in parts]
        live = [(when, value) for when, value in live if when != NEVER and self.is_possible(when)]
        if len(live) < 2:
            return Encoded(live[0][1], live[0][0]) if live else Encoded(NOTHING, NEVER)
        chosen = Polynomial.unknown(self.space.new_unknown())
        defined = some(when for when, _ in live)
        options = (every([when, has_sign(chosen * value.denominator - value.numerator, "=")]) for when, value in live)
        self._define(defined, some(options))
        return Encoded(Quotient.of(chosen), defined)

    def _either(self, cases: Sequence[tuple[Condition, Term]]) -> Encoded:
        """The value of an `if`. A branch that has an impossible condition can still be saved by a factor of 0."""
        chosen, parts = self._cases(cases), [(when, self.quantity(term)) for when, term in cases if when != NEVER]
        if all(part.has_its_conditions == ALWAYS for _, part in parts):
            return chosen
        return Encoded(chosen.value, some(every([when, part.requires]) for when, part in parts), (), chosen.defined)

    def _product(self, factors: Sequence[tuple[Term, bool]]) -> Encoded:
        """The product of factors and divisors. In a question, P(B | A) P(A) is 0 where P(A) is 0."""
        parts = [self._inverse(self.quantity(term)) if below else self.quantity(term) for term, below in factors]
        whole = built_from(reduce(Quotient.__mul__, (part.value for part in parts)), *parts)
        if self.is_stating or (not whole.needs and whole.saved == ALWAYS):
            return whole
        weights = [
            part for part, (term, below) in zip(parts, factors, strict=True) if not below and has_probability(term)
        ]
        needs = _uncancelled(whole, weights)
        above = [Const(1) if below else term for term, below in factors]
        vanishes = every(self._is_harmless(above, parts, place) for place in range(len(parts)))
        is_whole = every([whole.saved, *(has_sign(need, ">") for need in needs)])
        saved = every([whole.requires, negated_condition(is_whole), vanishes])
        if saved == NEVER or not self.is_possible(saved):
            return Encoded(whole.value, whole.requires, needs, whole.saved)
        chosen = self._cases([(is_whole, Encoded(whole.value, whole.requires)), (saved, Encoded(NOTHING))])
        return Encoded(chosen.value, whole.requires, (), chosen.defined)

    def _is_harmless(self, factors: Sequence[Term], parts: Sequence[Encoded], place: int) -> Condition:
        """Where this factor's conditions are possible, or have a weight of 0 among the other factors."""
        if (has_its_conditions := parts[place].has_its_conditions) == ALWAYS:
            return ALWAYS
        weights = (parts[at] for at in weights_of(self.space.model, factors, place))
        return some([has_its_conditions, *(every([each.defined, self.compare(each.value, "=")]) for each in weights)])

    def _inverse(self, part: Encoded) -> Encoded:
        return Encoded(part.value**-1, every([part.defined, self.compare(part.value, "!=")]))

    def compare(self, value: Quotient, link: Link) -> Condition:
        """`value link 0`, wherever the value is defined."""
        budget.spend(Price.ENCODING)
        above = [factor for factor, power in value.powers.items() if power > 0]
        is_zero = some(has_sign(factor, "=") for factor in above) if value.scale else ALWAYS
        if link in ("=", "!="):
            return is_zero if link == "=" else negated_condition(is_zero)
        signed = [f for f, power in value.powers.items() if power % 2 and f not in self.never_negative]
        unsigned = [has_sign(factor, "=") for factor in above if factor not in signed]
        core = has_sign(expanded(signed) * value.scale, link)
        return every([core, *map(negated_condition, unsigned)]) if link == ">" else some([core, *unsigned])

    def formula(self, term: Term) -> tuple[Condition, Condition]:
        """Where a comparison of quantities is defined, and where it then holds."""
        match term:
            case Op(link, (left, right)) if link in LINKS:
                if isinstance(left, Const) and isinstance(right, Const) and UNDEFINED not in (left.value, right.value):
                    return ALWAYS, ALWAYS if apply(link, left.value, right.value) else NEVER
                difference = minus(right, left) if link[0] == "<" else minus(left, right)
                gap = self._with_sign_of(logs) if (logs := logs_in(difference)) else self.quantity(difference)
                return gap.defined, self.compare(gap.value, _UPWARDS[link])
            case Op("in", (value, *members)):
                return self.formula(Op("or", tuple(op("=", value, member) for member in members)))
            case Op("and" | "or" | "not" as operator, operands):
                defined, holds = zip(*map(self.formula, operands), strict=True)
                return every(defined), negated_condition(holds[0]) if operator == "not" else _JOINS[operator](holds)
        return self.formula(op("!=", term, Const(0)))

    def _with_sign_of(self, logs: Sequence[tuple[Term, int]]) -> Encoded:
        """A quantity with the sign of a sum of logs: the product of their arguments, less 1."""
        parts = [(self.quantity(argument), times) for argument, times in logs]
        product = reduce(Quotient.__mul__, (part.value**times for part, times in parts))
        return Encoded(
            product - _UNIT, every(every([part.defined, self.compare(part.value, ">")]) for part, _ in parts)
        )


def _is_transcendental(term: Op) -> bool:
    """Whether it is a constant that may have no polynomial form. `e^2` has one in e, and `2^0.5` one in its root."""
    if not all(isinstance(part, Op | Const | Let) for part in walk(term)):
        return False
    if term.operator != "^":
        return term.operator in ("e", "pi", "log", "floor", "ceil")
    base, exponent = (fold(operand, {}) for operand in term.operands)
    if not (isinstance(exponent, Const) and is_rational(exponent.value)):
        return True
    return exponent.value.denominator != 1 and not isinstance(base, Const)


def _term_of(expression: "Expr") -> Term:
    """A SymPy expression as a term. Such are the values of a random term that hold parameters or are irrational."""
    if expression.is_Rational:
        return Const(Fraction(expression.p, expression.q))
    if name := _CONSTANTS.get(type(expression).__name__):
        return op(name)
    if type(expression).__name__ == "exp":
        return op("^", op("e"), _term_of(expression.args[0]))
    if expression.is_Symbol:
        return Param(expression.name)
    if (operator := _OPERATORS.get(type(expression).__name__)) is None:
        raise Undecided(f"`{expression}` is not a polynomial in the unknowns")
    return Op(operator, tuple(map(_term_of, expression.args)))
