"""An event solved for its variable, as `|X - 3| < 1` is `2 < X < 4`."""

from fractions import Fraction

from symprob.maths.numbers import add, is_rational, square_root, subtract
from symprob.model.events import OPPOSITES, negation
from symprob.model.functions import outcome_of
from symprob.model.infinite_distributions import Normal
from symprob.model.linear_forms import LinearForm
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    FALSE,
    LINKS,
    MIRRORED,
    ONE,
    TRUE,
    ZERO,
    Const,
    Member,
    Op,
    RandomVar,
    Term,
    all_of,
    any_of,
    is_op,
    is_random,
    joined,
    mentioned,
    minus,
    op,
)
from symprob.model.variables import Kind
from symprob.teaching.explain.context import Context
from symprob.teaching.explain.from_formulas.closure_laws import distribution_of, ranked
from symprob.teaching.explain.from_formulas.family_ways import law_in_a_family
from symprob.teaching.explain.from_formulas.number_line import is_plainly_whole, is_proved_that, shifted, worked_out
from symprob.teaching.explain.numerals import number_term


def _connected(operator: str, parts: list[Term]) -> Term:
    """`and` or `or` of the events, without those that are certain or impossible."""
    settles, idle = (FALSE, TRUE) if operator == "and" else (TRUE, FALSE)
    kept = [each for each in parts if each != idle]
    return settles if settles in parts else all_of(kept) if operator == "and" else any_of(kept)


def _denied(event: Term) -> Term:
    return Const(not event.value) if isinstance(event, Const) else negation(event)


def _degree(term: Term) -> int:
    """At least the degree of a polynomial with plain coefficients; 3 or more for any other term."""
    match term:
        case RandomVar():
            return 1
        case Const(value) if is_rational(value):
            return 0
        case Op("+" | "neg" | "*" as operator, parts):
            return sum(map(_degree, parts)) if operator == "*" else max(map(_degree, parts))
        case Op("^", (base, Const(int(power)))) if power > 0:
            return _degree(base) * power
        case Op("/", (top, Const(divisor))) if is_rational(divisor) and divisor:
            return _degree(top)
    return 3


class EventSolver:
    """Turns each comparison that can be solved into bounds on a plain term."""

    def __init__(self, context: Context, given: Term) -> None:
        self._context, self.model, self._given = context, context.model, given

    def event(self, event: Term) -> Term:
        model = self.model
        if not is_random(event):
            is_plain = is_op(event, *LINKS) and model.kind(event.operands[0]) is not Kind.LABEL
            if isinstance(event, Op) and is_plain:
                (left, right), link = event.operands, event.operator
                truths = (Const(each == link) for each in (link, OPPOSITES[link]) if self._holds(left, each, right))
                return next(truths, event)
            return worked_out(event)
        match event:
            case Op("and" | "or" as operator, parts):
                return _connected(operator, list(map(self.event, parts)))
            case Op("not", (inner,)):
                return _denied(self.event(inner))
            case Op("in", (subject, *members)):
                return self.event(any_of(op("=", subject, each) for each in members))
            case RandomVar(name) if definition := model.variables[name].definition:
                return self.event(definition)
            case Op(link, (left, right)) if link in LINKS:
                return self._comparison(event, left, link, right) or event
        return event

    def _holds(self, left: Term, link: str, right: Term) -> bool:
        return is_proved_that(self._context, left, link, right)

    def _comparison(self, event: Term, left: Term, link: str, right: Term) -> Term | None:
        if not is_random(left):
            left, link, right = right, MIRRORED[link], left
        if not is_random(right):
            return (
                event
                if self.is_plain(left) and self.model.kind(left) is Kind.NUMBER
                else self._peeled(left, link, right)
            )
        difference = minus(left, right)
        form = LinearForm.of(without_lets(self.model, difference))
        if quadratic := self._quadratic(difference, link, ZERO):
            return quadratic
        if len(atoms := [atom for atom, weight in form.weights.items() if weight]) == 1:
            return self._bound(form.part(atoms), link, worked_out(op("neg", form.constant)))
        return op(link, difference, ZERO) if self.takes_differences(difference) else None

    def takes_differences(self, difference: Term) -> bool:
        """Whether `X < Y` is better as `X - Y < 0`."""
        named = distribution_of(self.model, difference, self._given)
        return named is not None and isinstance(named.law, Normal)

    def is_plain(self, term: Term) -> bool:
        """Whether it is a variable, an extreme, or a term in several variables whose distribution has a name."""
        whole = without_lets(self.model, term)
        if isinstance(whole, RandomVar | Member) or law_in_a_family(self._context, term, self._given):
            return True
        if (members := ranked(whole)) and all(map(is_random, members[1])):
            return True
        return len(mentioned(whole)) > 1 and distribution_of(self.model, term, self._given) is not None

    def _bound(self, term: Term, link: str, bound: Term) -> Term | None:
        if not is_random(term):
            return self.event(op(link, term, bound))
        bound = worked_out(bound)
        return op(link, term, bound) if self.is_plain(term) else self._peeled(term, link, bound)

    def _either(self, operator: str, *parts: Term | None) -> Term | None:
        return None if None in parts else _connected(operator, list(filter(None, parts)))

    def _peeled(self, term: Term, link: str, bound: Term) -> Term | None:
        """`term link bound` with the term's outermost operation undone, and then the others."""
        mirrored = MIRRORED[link]
        if link == "!=":
            return (equal := self._peeled(term, "=", bound)) and _denied(equal)
        match term:
            case RandomVar(name) if definition := self.model.variables[name].definition:
                return self._bound(definition, link, bound)
            case Op("if", (test, then, otherwise)):
                test = self.event(test)
                first = self._either("and", test, self._bound(then, link, bound))
                return self._either(
                    "or", first, self._either("and", _denied(test), self._bound(otherwise, link, bound))
                )
            case Op("neg", (inner,)):
                return self._bound(inner, mirrored, op("neg", bound))
            case Op("+", parts) if numbers := [each for each in parts if not is_random(each)]:
                rest = joined("+", filter(is_random, parts), ZERO)
                if is_op(taken := joined("+", numbers, ZERO), "neg"):
                    return self._bound(
                        rest, link, taken.operands[0] if bound == ZERO else op("+", *taken.operands, bound)
                    )
                return self._bound(rest, link, shifted(bound, op("neg", taken)))
            case Op("*", parts) if numbers := [each for each in parts if not is_random(each)]:
                factor = joined("*", numbers, ONE)
                share = bound if factor == ONE else op("/", bound, factor)
                return self._scaled(joined("*", filter(is_random, parts), ONE), link, share, factor)
            case Op("/", (inner, divisor)) if not is_random(divisor):
                return self._scaled(inner, link, op("*", divisor, bound), divisor)
            case Op("/", (top, inner)) if not is_random(top) and all(map(self._is_positive, (top, inner, bound))):
                return self._bound(inner, mirrored, op("/", top, bound))
            case Op("abs", (inner,)):
                return self._in_size(inner, link, bound, bound)
            case Op("^", (inner, Const(2))):
                return self._in_size(inner, link, bound, op("sqrt", bound))
            case Op("^", (inner, Const(power))) if is_rational(power) and power > 0 and self._is_positive(bound):
                if power % 2 == 1 or self._is_positive(inner):
                    return self._bound(inner, link, op("^", bound, op("/", ONE, Const(power))))
            case Op("^", (base, inner)) if not is_random(base) and self._is_positive(base) and self._is_positive(bound):
                log = op("log", bound) if base == op("e") else op("/", op("log", bound), op("log", base))
                return self._scaled(inner, link, log, minus(base, ONE))
            case Op("log", (inner,)):
                return self._bound(inner, link, op("^", op("e"), bound))
            case Op("sqrt", (inner,)) if self._is_positive(bound):
                return self._bound(inner, link, op("^", bound, Const(2)))
            case Op("floor" | "ceil" as rounding, (inner,)) if is_plainly_whole(self.model, bound):
                return self._rounded(rounding, inner, link, bound)
            case Op("min" | "max" as extreme, parts) if not all(map(is_random, parts)):
                if link == "=":
                    return self._either("and", self._peeled(term, ">=", bound), self._peeled(term, "<=", bound))
                every = (extreme == "min") == link.startswith(">")
                return self._either("and" if every else "or", *(self._bound(each, link, bound) for each in parts))
        return self._quadratic(term, link, bound)

    def _quadratic(self, term: Term, link: str, bound: Term) -> Term | None:
        """A polynomial of degree 2 in one variable, by its two roots."""
        whole = without_lets(self.model, minus(term, bound))
        if len(names := mentioned(whole)) != 1 or _degree(whole) != 2:
            return None
        left, c, right = (Fraction(outcome_of(whole, {names[0]: x})) for x in (-1, 0, 1))
        a, b = (left + right) / 2 - c, (right - left) / 2
        if not a or b * b <= 4 * a * c:
            return None
        half = square_root((b * b - 4 * a * c) / (4 * a * a))
        low, high = (number_term(each(-b / (2 * a), half)) for each in (subtract, add))
        variable, link = RandomVar(names[0]), link if a > 0 else MIRRORED[link]
        sides = op(MIRRORED[link], variable, low), op(link, variable, high)
        return _connected("and" if link in ("<", "<=", "!=") else "or", list(sides))

    def _is_positive(self, term: Term) -> bool:
        """For a random term: with probability 1."""
        if not is_random(term):
            return self._holds(term, ">", ZERO)
        named = distribution_of(self.model, term, self._given)
        low = named and named.law.ends()[0]
        return bool(named and low and self._holds(low, ">=" if named.law.mass(low) == ZERO else ">", ZERO))

    def _scaled(self, inner: Term, link: str, bound: Term, factor: Term) -> Term | None:
        """A bound that was divided by a number with the sign of `factor`."""
        if self._holds(factor, ">", ZERO):
            return self._bound(inner, link, bound)
        return self._bound(inner, MIRRORED[link], bound) if self._holds(factor, "<", ZERO) else None

    def _in_size(self, inner: Term, link: str, bound: Term, size: Term) -> Term | None:
        if not self._holds(bound, ">", ZERO):
            return None
        if self._is_positive(inner):
            return self._bound(inner, link, size)
        left, right = self._bound(inner, MIRRORED[link], op("neg", size)), self._bound(inner, link, size)
        return self._either("and" if link.startswith("<") else "or", left, right)

    def _rounded(self, rounding: str, inner: Term, link: str, bound: Term) -> Term | None:
        is_down = rounding == "floor"
        ends = (bound, shifted(bound, ONE)) if is_down else (shifted(bound, Const(-1)), bound)
        above, below = (">=", "<") if is_down else (">", "<=")
        if link == "=":
            return self._either("and", self._bound(inner, above, ends[0]), self._bound(inner, below, ends[1]))
        return self._bound(inner, above if link.startswith(">") else below, ends[link in (">", "<=")])
