"""Mistakes with densities, parameters and limits, each found by working the step out again as it was misread.

Every guess is a step, with the facts under which to judge it. Its name is a key of `mistakes.WORDS`.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

from symprob import budget
from symprob.budget import Price
from symprob.inference.evaluate import Evaluator
from symprob.inference.propositions import Step
from symprob.maths.numbers import Scalar, divide, from_sympy, square_root, to_sympy
from symprob.model.claims import Fact
from symprob.model.distributions import Draw, StatedPiece
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.infinite_distributions import InfiniteDistribution, LogNormal, Normal
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    LINKS,
    ONE,
    TRUE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Moment,
    Prob,
    RandomVar,
    Term,
    ValueSymbol,
    all_of,
    children,
    free_symbols,
    has_op,
    is_a_density,
    is_op,
    is_random,
    measures_in,
    mentioned,
    minus,
    op,
    replaced,
    walk,
    with_values,
)
from symprob.model.variables import Kind
from symprob.resolve.continuity import is_whole
from symprob.teaching.check.chain import Judged, judge_alone
from symprob.teaching.check.known_values import NO_VALUE, Numbers
from symprob.teaching.check.limit_theorems import approximations, shows_a_limit
from symprob.teaching.check.nested_integrals import Nest, outermost
from symprob.teaching.check.rounding.normal_table import needs_a_table
from symprob.teaching.check.rounding.tolerance import decimals_in
from symprob.teaching.check.thresholds import is_real_valued, thresholds_in
from symprob.teaching.laws import probabilities_in

_MOST_GUESSES = 24  # for each mistake
_MOST_DRAWS = 4
_OTHER_COUNT = {"trials": "failures", "failures": "trials"}
_INFINITY = op("oo")
_TRIAL_POINTS = [Fraction(each) for each in ("2/5", "3/4", "5/4", "7/3", "-1/3", "9/2", "15/2", "25", "-3", "1/8")]


class _Guess(NamedTuple):
    numbers: Numbers
    step: Step


def misread_as(numbers: Numbers, judged: Judged, evaluator: Evaluator) -> Iterator[str]:
    """The names of the misreadings under which a wrong equation holds. `evaluator` is for where it fails."""
    search = _Misreadings(numbers, judged)
    kinds: dict[str, Callable[[], Iterator[_Guess]]] = {
        "density-as-probability": search.densities,
        "rate-for-mean": search.rates,
        "sd-for-variance": search.spreads,
        "missing-jacobian": search.slopes,
        "off-by-one": search.neighbours,
        "wrong-limits": search.limits,
        "flipped-complement": search.other_tails,
    }
    for name, guesses in kinds.items():
        with suppress(*NO_VALUE):
            if any(map(search.holds, islice(guesses(), _MOST_GUESSES))):
                yield name
                return
    with suppress(*NO_VALUE):
        yield from ["missing-jacobian"] if _lacks_its_jacobian(numbers, judged.step, evaluator) else ()


class _Misreadings:
    def __init__(self, numbers: Numbers, judged: Judged) -> None:
        self._numbers, self._engine, self._model = numbers, numbers.engine, numbers.engine.model
        self._step, (self._left, self._right) = judged.step, judged.step.sides
        self._may_approximate = judged.is_about and shows_a_limit(*judged.step.sides)
        self._is_precise = all(each.significant_digits >= 2 or each.places >= 2 for each in decimals_in(self._right))

    def holds(self, guess: _Guess) -> bool:
        budget.spend(Price.STEP)
        with suppress(*NO_VALUE):
            verdict = judge_alone(*guess)[0].decision.verdict
            if verdict == "undecided":  # a name is only a guess, so a few values of the parameters will do
                samples = list(guess.numbers.engine.samples(*guess.step.goals))
                return len(samples) > 1 and all(guess.step.read(each.evaluator()).holds for each in samples)
            return verdict == "proved" or (verdict == "rounded" and self._is_precise)
        return False

    def _with_left(self, left: Term) -> Iterator[_Guess]:
        """The step with another left side; after `≈`, with that side's approximations if it has any."""
        found = list(approximations(self._numbers, [left], self._right)) if self._may_approximate else []
        yield from (_Guess(each.numbers, self._step.between(each.line, self._right)) for each in found)
        yield from [] if found else [_Guess(self._numbers, self._step.between(left, self._right))]

    def _changed(self, old: Term, new: Term) -> Iterator[_Guess]:
        """The step with one part replaced, on whichever one side has it."""
        if (left := replaced(self._left, {old: new})) != self._left:
            yield from self._with_left(left)
        if (right := replaced(self._right, {old: new})) != self._right:
            yield _Guess(self._numbers, self._step.between(self._left, right))

    def _redrawn(self, change: Callable[[InfiniteDistribution], InfiniteDistribution | None]) -> Iterator[_Guess]:
        """The step under facts in which the draws are misread: all that can be, and then each by itself."""
        changed: dict[Fact, Fact] = {}
        for fact in self._engine.facts:
            draw = fact.content
            if isinstance(draw, Draw) and isinstance(draw.law, InfiniteDistribution) and (law := change(draw.law)):
                changed[fact] = Fact(Draw(draw.targets, draw.condition, law, False, draw.parents), fact.span)
        singly = [{old: new} for old, new in islice(changed.items(), _MOST_DRAWS)]
        for choice in [changed, *singly] if len(changed) > 1 else singly:
            facts = [choice.get(fact, fact) for fact in self._engine.facts]
            yield _Guess(Numbers(self._engine.under(facts, *self._step.goals)), self._step)

    def densities(self) -> Iterator[_Guess]:
        """The height of a density, for the probability of that one value or of all up to it."""
        is_an_area = has_op(self._right, "Φ") or outermost(self._right, "integral")
        for chance in () if is_an_area else probabilities_in(self._left, self._right):
            places = thresholds_in(self._model, chance.event)
            if places and all(is_real_valued(self._model, each.subject) for each in places):
                heights = [Moment("density", (each.equation,), chance.given) for each in places]
                if len({each.subject for each in places}) == len(places):
                    yield from self._changed(chance, Moment("density", tuple(p.equation for p in places), chance.given))
                elif len(places) == 2:
                    yield from self._changed(chance, op("abs", minus(*heights)))
                if len(places) == 1 and places[0].link[0] == ">":
                    yield from self._changed(chance, minus(ONE, heights[0]))

    def other_tails(self) -> Iterator[_Guess]:
        """The area on the other side of z, where the numbers come from a table or an approximation."""
        if self._may_approximate or not self._engine.has_tables:
            for chance in probabilities_in(self._left):
                yield from self._with_left(replaced(self._left, {chance: minus(ONE, chance)}))

    def rates(self) -> Iterator[_Guess]:
        def inverted(law: InfiniteDistribution) -> InfiniteDistribution | None:
            others = [each for each in law.readings if each != law.reading]
            return replace(law, reading=others[0]) if "rate" in law.readings else None

        return self._redrawn(inverted)

    def spreads(self) -> Iterator[_Guess]:
        """A variance for an SD or the reverse: as the answer, under a z, or as the argument of a draw."""
        for each in measures_in(self._left, self._right):
            if isinstance(each, Moment) and each.kind in ("Var", "SD"):
                yield from self._changed(each, replace(each, kind="SD" if each.kind == "Var" else "Var"))
        if self._may_approximate or not self._engine.has_tables:
            yield from self._rescaled()
        for reading in ("sd", "var"):

            def swapped(law: InfiniteDistribution, reading: str = reading) -> InfiniteDistribution | None:
                if not isinstance(law, Normal | LogNormal) or law.spread == ONE:
                    return None
                return replace(law, arguments=(law.centre, law.var if reading == "sd" else law.sd), reading=reading)

            yield from self._redrawn(swapped)

    def _rescaled(self) -> Iterator[_Guess]:
        """Each z of the left side, divided by the variance of what it standardises, or by the root of its SD."""
        chances = probabilities_in(self._left)
        subjects = {each.subject for chance in chances for each in thresholds_in(self._model, chance.event)}
        sides = [each.event.operands for each in chances if is_op(each.event, *LINKS)]
        subjects = subjects or {minus(*pair) for pair in sides if Kind.LABEL not in map(self._model.kind, pair)}
        for numbers, step in self._with_left(self._left) if len(subjects) == 1 else ():
            value = None if numbers.engine.has_tables else numbers.fixed(step.left)
            sd = numbers.fixed(Moment("SD", tuple(subjects), TRUE))
            if value is not None and sd is not None and needs_a_table(value):
                for factor in (divide(1, sd), square_root(sd)):
                    yield _Guess(numbers, step.between(Const(_with_z_times(value, factor)), step.right))

    def slopes(self) -> Iterator[_Guess]:
        """Each density on the right at a function of a symbol, times the slope of that function."""
        if not any(is_a_density(part) or _is_a_derivative(part) for part in walk(self._left)):
            return
        dummy = DummyVariable("#")
        for symbol in filter(self._model.is_endless, free_symbols(self._left)):
            places = {
                part: [each for each in self._arguments(part) if symbol in free_symbols(each) and each != symbol]
                for part in walk(self._right)
            }
            for wrap in (lambda slope: op("abs", slope), lambda slope: slope):
                changes: dict[Term, Term] = {
                    part: op(
                        "*", part, wrap(Calculus("derivative", dummy, (symbol,), replaced(its[0], {symbol: dummy})))
                    )
                    for part, its in places.items()
                    if its
                }
                if changes:
                    yield _Guess(self._numbers, self._step.between(self._left, replaced(self._right, changes)))

    def _arguments(self, part: Term) -> list[Term]:
        if is_op(part, "φ"):
            return list(part.operands)
        return [each.bound for each in thresholds_in(self._model, *children(part)[:-1])] if is_a_density(part) else []

    def neighbours(self) -> Iterator[_Guess]:
        """A count that starts or ends one away: in an event, in the limits of a series, or in what a draw counts."""
        for chance in probabilities_in(self._left, self._right):
            for each in thresholds_in(self._model, chance.event, chance.given):
                is_endless = self._model.rests_on_infinite(*mentioned(each.subject))
                if is_whole(self._model, each.subject) and (is_endless or each.link not in ("=", "!=")):
                    for shift in (1, -1):
                        moved = op(each.link, each.subject, op("+", each.bound, Const(shift)))
                        yield from self._changed(chance, replaced(chance, {each.written: moved}))
        for series, shift in product(outermost(op("=", self._right, self._left), "series"), (1, -1)):
            for at in (at for at, end in enumerate(series.limits) if _INFINITY not in walk(end)):
                yield from self._changed(series, _with_limit(series, at, op("+", series.limits[at], Const(shift))))

        def recounted(law: InfiniteDistribution) -> InfiniteDistribution | None:
            return replace(law, reading=_OTHER_COUNT[law.reading]) if "trials" in law.readings else None

        yield from self._redrawn(recounted)

    def limits(self) -> Iterator[_Guess]:
        """The same integrand or antiderivative over the region that the left side is about, or between other ends."""
        for written in outermost(self._right, "integral", "series"):
            for subject in measures_in(self._left)[:1]:
                nest = Nest.of(self._model, written, subject)
                for mended in self._over_the_support(nest, subject) if nest else ():
                    yield from self._changed(written, mended)
        found = [part for part in walk(self._right) if isinstance(part, Calculus) and part.operator != "derivative"]
        for written in found:
            before = [part for part in walk(self._left) if isinstance(part, Calculus) and len(part.limits) == 2]
            others = [each.limits for each in before]
            others += (limits for each in before if each.dummy != written.dummy for limits in _substituted(each))
            changed = [replace(written, limits=each) for each in (*others, written.limits[::-1])]
            changed += (_with_limit(written, at, end) for end in self._ends() for at in (1, 0))
            for each in dict.fromkeys(changed):
                if each != written and each.limits[0] != each.limits[1] and free_dummies(each) <= free_dummies(written):
                    yield from self._changed(written, each)

    def _over_the_support(self, nest: Nest, subject: Prob | Moment) -> Iterator[Term]:
        inside = op(">", nest.weight(subject), ZERO)
        event = nest.in_dummies(subject.event) if isinstance(subject, Prob) else None
        yield _restricted(nest, inside, keeps_limits=True)
        for each in [event, op("not", event)] if event else [TRUE]:
            yield _restricted(nest, all_of([each, inside]), keeps_limits=False)

    def _ends(self) -> list[Term]:
        """The bounds in the left side's events, the ends of its variables' ranges, and where its functions bend."""
        events = [part for each in probabilities_in(self._left) for part in children(each)]
        laws = [
            draw.law for name in self._model.bases(mentioned(self._left)) for draw in self._model.draws.get(name, ())
        ]
        events += (law.range for law in laws if isinstance(law, StatedPiece))
        ends = [end for law in laws if isinstance(law, InfiniteDistribution) for end in law.ends() if end]
        opened = without_lets(self._model, self._left)
        kinks = (part for part in walk(opened) if is_op(part, "max", "min", "abs", "if") and is_random(part))
        ends += (part for part in walk(*kinks) if isinstance(part, Const) and self._model.kind(part) is Kind.NUMBER)
        return list(dict.fromkeys([*(each.bound for each in thresholds_in(self._model, *events)), *ends]))


def _is_a_derivative(term: Term) -> bool:
    return isinstance(term, Calculus) and term.operator == "derivative"


def _substituted(integral: Calculus) -> Iterator[tuple[Term, ...]]:
    """The limits that it would have, were some part of its integrand the new variable."""
    for part in walk(integral.body, stop=(Calculus, Prob, Moment)):
        if children(part) and free_dummies(part) == {integral.dummy}:
            yield tuple(with_dummies(part, {integral.dummy: end}) for end in integral.limits)


def _with_limit(term: Calculus, at: int, end: Term) -> Calculus:
    return replace(term, limits=(end, term.limits[1]) if at == 0 else (term.limits[0], end))


def _restricted(nest: Nest, region: Term, keeps_limits: bool) -> Term:
    body: Term = op("if", region, nest.integrand, ZERO)
    for level in reversed(nest.levels):
        body = replace(level, body=body, limits=level.limits if keeps_limits else (op("neg", _INFINITY), _INFINITY))
    return body


def _with_z_times(value: Scalar, factor: Scalar) -> Scalar:
    from symprob.maths.special import Phi

    formula = to_sympy(value)
    return from_sympy(formula.xreplace({each: Phi(each.args[0] * to_sympy(factor)) for each in formula.atoms(Phi)}))


def _lacks_its_jacobian(numbers: Numbers, step: Step, evaluator: Evaluator) -> bool:
    """Whether the right side at y = g(x) is the left side without its factor 1/|g'(x)|, or with that upside down.

    It is tried at a few points, for one variable or two, so that g need not be inverted.
    """
    model = numbers.engine.model
    if not any(is_a_density(part) or _is_a_derivative(part) for part in walk(step.left, stop=(Calculus,))):
        return False
    symbols: list[ValueSymbol] = [each for each in free_symbols(step.left) if each.variable in model.variables]
    images = [without_lets(model, RandomVar(each.variable)) for each in symbols]
    sources = [RandomVar(name) for name in mentioned(*images)]
    if set(sources) == set(images) or len(sources) != len(symbols) or len(symbols) not in (1, 2):
        return False
    agreed: dict[int, list[bool]] = {1: [], 2: []}
    for point in islice(product(_TRIAL_POINTS[: 10 // len(symbols)], repeat=len(symbols)), _MOST_GUESSES):
        with suppress(*NO_VALUE):
            place: dict[Term, Term] = dict(zip(sources, map(Const, point), strict=True))
            weight = Moment("density", tuple(op("=", *each) for each in place.items()), TRUE)
            if len(agreed[1]) < 3 and evaluator.value(op(">", weight, ZERO), {}):
                values = [evaluator.value(replaced(each, place), {}) for each in images]
                left, right = (with_values(side, dict(zip(symbols, values, strict=True))) for side in step.sides)
                for power, its in agreed.items() if evaluator.value(op("!=", left, right), {}) else ():
                    scaled = op("*", left, op("^", _jacobian(images, place), Const(power)))
                    its.append(bool(evaluator.value(op("=", scaled, right), {})))
    return any(its and all(its) for its in agreed.values())


def _jacobian(images: list[Term], place: dict[Term, Term]) -> Term:
    dummy = DummyVariable("#")
    rows = [
        [Calculus("derivative", dummy, (at,), replaced(image, place | {source: dummy})) for source, at in place.items()]
        for image in images
    ]
    if len(rows) == 1:
        return op("abs", rows[0][0])
    (a, b), (c, d) = rows
    return op("abs", minus(op("*", a, d), op("*", b, c)))
