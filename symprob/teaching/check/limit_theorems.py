"""The approximations that a step by `≈` may be: the central limit theorem, and the Poisson limit."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from symprob.errors import ModelError
from symprob.maths.numbers import Scalar, floor, order, subtract
from symprob.model.distributions import Bernoulli, Binomial, Hypergeometric, NamedDistribution
from symprob.model.dummies import free_dummies
from symprob.model.linear_forms import LinearForm
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    APPROXIMATIONS,
    LINKS,
    LOGIC,
    MIRRORED,
    ONE,
    ZERO,
    Calculus,
    Moment,
    Op,
    Prob,
    RandomVar,
    Term,
    has_op,
    is_op,
    is_random,
    measures_in,
    minus,
    op,
    replaced,
    walk,
)
from symprob.model.variables import Kind
from symprob.resolve.continuity import is_whole
from symprob.teaching.check.known_values import Numbers
from symprob.teaching.check.thresholds import as_threshold, is_real_valued
from symprob.teaching.laws import probabilities_in

_MANY = 20  # terms of a sum, from which a bare number may be its approximation
_BY_THE_HEIGHT = "local"  # of the bell curve at one value: the local limit theorem
_OF_FAILURES = "failures"  # the Poisson limit, for a binomial whose failures are what is rare
_NEARLY_SURE = Fraction(9, 10)
_POISSON = ("poisson", _OF_FAILURES)
_LINEAR = ("+", "count", "neg", "abs")


@dataclass(frozen=True)
class LimitTheorem:
    """`line` is a line of the chain with each probability about a sum approximated, and `numbers` can work it out."""

    method: str  # one of `APPROXIMATIONS`, `_BY_THE_HEIGHT` or `_OF_FAILURES`
    line: Term
    numbers: Numbers
    exact: Scalar | None = None  # what it approximates, if that is one number and was found

    @property
    def rule(self) -> str:
        return "poisson-approximation" if self.method in _POISSON else "normal-approximation"

    @property
    def value(self) -> Scalar | None:
        return self.numbers.fixed(self.line)

    @property
    def error(self) -> Scalar | None:
        return None if self.exact is None or self.value is None else subtract(self.value, self.exact)


def shows_a_limit(left: Term, right: Term) -> bool:
    """Whether the right side has the look of an approximation: Φ, a power of e, or another probability."""
    is_new = not set(probabilities_in(right)) <= set(probabilities_in(left))
    return is_new or any(is_op(part, "Φ", "φ", "e", "pi") or isinstance(part, Calculus) for part in walk(right))


def approximations(numbers: Numbers, lines: Sequence[Term], right: Term) -> Iterator[LimitTheorem]:
    """Each approximation of these lines, which are equal, that the right side could be.

    A few terms make a sum if the right side shows that it is approximating, and else it takes many.
    """
    fewest = 2 if shows_a_limit(lines[0], right) else _MANY
    kept = set(measures_in(right))
    for line in lines:
        sums = {
            each: _Sum(numbers, each.event)
            for each in probabilities_in(line)
            if each not in kept and not free_dummies(each)
        }
        sums = {each: its for each, its in sums.items() if its.size >= fewest}
        for method in _methods(right) if sums else ():
            if method in _POISSON and not all(its.is_a_count for its in sums.values()):
                continue
            if method == "continuity" and any(is_real_valued(numbers.engine.model, each.event) for each in sums):
                continue
            changes: dict[Term, Term] = {each: _approximated(numbers, each, method) for each in sums}
            approximated = replaced(line, changes, stop=(Prob, Moment))
            calculating = numbers.with_calculus(approximated, right)
            with suppress(ModelError):  # it is about several sums, or has no steps to correct for
                # Without the correction, one value gets probability 0, which approximates nothing.
                if all(calculating.fixed(each) not in (0, 1) for each in changes.values()):
                    yield LimitTheorem(method, approximated, calculating)


def _approximated(numbers: Numbers, chance: Prob, method: str) -> Term:
    """The probability by this method, or 0 where that does not apply."""
    if method in APPROXIMATIONS:
        return Moment(method, (chance.event,), chance.given)
    model = numbers.engine.model
    place = as_threshold(model, chance.event)
    if method == _OF_FAILURES:
        draws = model.draws.get(place.subject.name, ()) if place and isinstance(place.subject, RandomVar) else ()
        if not (place and len(draws) == 1 and isinstance(law := draws[0].law, Binomial)):
            return ZERO
        failures, bound = (minus(law.trials, each) for each in (place.subject, place.bound))
        are_rare = (success := numbers.fixed(law.chance)) is not None and order(success, _NEARLY_SURE) >= 0
        return Moment("poisson", (op(MIRRORED[place.link], failures, bound),), chance.given) if are_rare else ZERO
    if place is None or place.link != "=" or not is_whole(model, place.subject):
        return ZERO
    mean, sd = (Moment(kind, (place.subject,), chance.given) for kind in ("E", "SD"))
    return op("/", op("φ", op("/", minus(place.bound, mean), sd)), sd)


def _methods(right: Term) -> tuple[str, ...]:
    if has_op(right, "Φ"):
        return "normal", "continuity"
    if has_op(right, "φ", "pi"):
        return _BY_THE_HEIGHT, "normal", "continuity"
    return (*(APPROXIMATIONS[::-1] if has_op(right, "e") else APPROXIMATIONS), _OF_FAILURES)


class _Sum:
    """The random terms that an event adds up: about how many they are, and whether they all count successes."""

    def __init__(self, numbers: Numbers, event: Term) -> None:
        self._numbers, self._model = numbers, numbers.engine.model
        self.size, self.is_a_count = 0, True
        pending, seen = [(event, True)], set()
        while pending:
            part, is_the_event = pending.pop()
            if part in seen or not is_random(part):
                continue
            seen.add(part)
            if is_the_event and is_op(part, *LINKS, "in"):
                self._weigh(minus(*part.operands[:2]))
            elif is_op(part, "abs"):
                self._weigh(part.operands[0])
            if isinstance(part, RandomVar) and (definition := self._model.variables[part.name].definition):
                pending.append((definition, is_the_event))
            elif is_the_event and is_op(part, *LOGIC):
                pending += ((each, part.operator in ("and", "or", "not")) for each in part.operands)
            elif isinstance(part, Op) and _is_linear(part):
                pending += ((each, False) for each in part.operands)
            elif not is_the_event:
                self._add(part)

    def _weigh(self, total: Term) -> None:
        """Counts add up to a count only with equal weights: X - Y and X + 2Y are none."""
        self.is_a_count &= len(set(LinearForm.of(without_lets(self._model, total)).weights.values())) == 1

    def _add(self, atom: Term) -> None:
        draws = self._model.draws.get(atom.name, []) if isinstance(atom, RandomVar) else []
        law = draws[0].law if draws else None
        size = law.drawn if isinstance(law, Hypergeometric) else ONE  # of how many like terms a draw is the sum
        if isinstance(law, NamedDistribution) and law.additive_arguments == 1:
            size = law.arguments[0]
        value = None if is_random(size) else self._numbers.fixed(size)
        self.size += _MANY if value is None else max(1, floor(value))
        is_a_count = isinstance(law, Binomial | Hypergeometric | Bernoulli) or self._is_an_indicator(atom)
        self.is_a_count &= is_a_count

    def _is_an_indicator(self, atom: Term) -> bool:
        if self._model.kind(atom) is Kind.EVENT:
            return True
        if is_op(atom, "if"):
            return all(self._numbers.plain(each) in (0, 1) for each in atom.operands[1:])
        values = self._model.variables[atom.name].support.positions if isinstance(atom, RandomVar) else ()
        return set(values) == {0, 1}


def _is_linear(term: Op) -> bool:
    if term.operator == "/":
        return not is_random(term.operands[1])
    return term.operator in _LINEAR or (term.operator == "*" and sum(map(is_random, term.operands)) == 1)
