"""The probability or the mean of a function of the chains' paths, as a number or as a formula in a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from flint import fmpq

from symprob.inference.engine import Unsupported
from symprob.inference.evaluate import Evaluator
from symprob.inference.markov.first_steps import TIME, FirstStep, FirstStepAnalysis, Mean
from symprob.inference.markov.over_time import OverTime, at_time, formula_in_time, mean_term
from symprob.inference.markov.parameter_cases import ParameterCase
from symprob.inference.markov.path_terms import path_term, rests_on_a_density
from symprob.inference.markov.process import Process, start_variables
from symprob.inference.markov.residuals import ResidualForms, linear_form, rational_constant, require_bounded_lookahead
from symprob.inference.markov.starts import Starts, conditional_mean, starts_of
from symprob.inference.tables import Underdetermined
from symprob.maths.numbers import infinite_sign
from symprob.model.drawn_sizes import DrawnSizes
from symprob.model.dummies import free_dummies, with_dummies
from symprob.model.facts import FactBase
from symprob.model.functions import fold
from symprob.model.terms import (
    TRUE,
    ZERO,
    Const,
    DummyVariable,
    Indexed,
    Member,
    Moment,
    Param,
    Prob,
    RandomVar,
    Term,
    free_symbols,
    is_op,
    measures_in,
    mentioned,
    op,
    parameters_in,
    replaced,
    taking,
    walk,
)
from symprob.model.unparse import text_of
from symprob.model.whole_terms import is_whole_by_form

_EARLIEST_TIME = -20  # down to which the times before 0 are taken one by one


class PathRatio(NamedTuple):
    """The mean of `top` over that of `bottom`, both functions of the paths and of the ordinary variables in them."""

    top: Term
    bottom: Term
    time: Term | None  # what `TIME` stands for


class PathMeans:
    """`evaluator` weighs the starts, and `reduced` takes the chains out of the quantities inside a random term."""

    def __init__(self, evaluator: Evaluator, whole: ParameterCase, reduced: Callable[[Term], Term]) -> None:
        self.model, self.evaluator, self.whole, self._reduced = evaluator.model, evaluator, whole, reduced
        self._analyses: dict[tuple[str, ...], FirstStepAnalysis] = {}

    def path(self, term: Term) -> Term:
        return path_term(self.model, term, self._quantity)

    def _quantity(self, term: Term) -> Term:
        found = fold(self._reduced(term), self.evaluator.known)
        if not (free_symbols(found) or free_dummies(found) or self.model.takes_calculus(found)):
            with suppress(Underdetermined):
                return Const(self.evaluator.value(found, {}))
        if measures_in(found):
            raise Unsupported(f"it needs a number for {text_of(term)}")
        return found

    def _valued(self, term: Term) -> Term:
        """A probability or a mean of one draw, as a number if the facts fix it."""
        with suppress(Underdetermined):
            if infinite_sign(value := self.evaluator.value(term, {})):
                raise Unsupported(f"{text_of(term)} is infinite")
            return Const(value)
        return term

    def along(self, case: ParameterCase, *terms: Term) -> FirstStepAnalysis:
        """For the chains that have members in these terms."""
        families = sorted({part.family for part in walk(*terms) if isinstance(part, Member)})
        if (key := (str(case), *families)) not in self._analyses:
            process = Process(self.model, families, case)
            if case.is_special:  # such a case is often a corner, where more weights are 0
                process.require_shape()
            self._analyses[key] = FirstStepAnalysis(process, self._valued)
        return self._analyses[key]

    def ratio(self, term: Prob | Moment) -> PathRatio:
        given = self.path(term.given)
        for part in walk(given):
            if is_op(part, "=", "in") and any(rests_on_a_density(self.model, each) for each in part.operands):
                raise Unsupported("no rule takes one value of a continuous variable as a condition along a chain")
        top: Term = op("if", given, self.path(term.event if isinstance(term, Prob) else term.operands[0]), ZERO)
        require_bounded_lookahead(top)
        ends = [end for part in walk(top) for end in _times_in(part)]
        if (time := self._time_of(top, ends)) is None:
            return PathRatio(top, given, None)
        algebra = self.along(self.whole, top).algebra
        forms = (linear_form(algebra.rebuilt(replaced(end, {time: TIME}))) for end in ends)
        pace = next((form[TIME] for form in forms if form.get(TIME, 0) > 0), 1)  # the 2 of `X[2n]`
        top, given = (with_time(each, time, op("/", TIME, Const(pace))) for each in (top, given))
        return PathRatio(top, given, op("*", Const(pace), time) if pace != 1 else time)

    def _time_of(self, term: Term, ends: Sequence[Term]) -> Term | None:
        """The one whole number in the term that cannot be listed: an unknown, or a variable such as a random count."""
        model = self.model
        sizes = (Param(name) for name in parameters_in(term) if name in model.whole)
        counts = (RandomVar(name) for name in mentioned(term) if model.has_infinitely_many(name))
        times = {*sizes, *free_symbols(term), *free_dummies(term)}
        times.update(each for each in counts if is_whole_by_form(model, each))
        for name in (each for each in walk(*ends, stop=(Indexed,)) if isinstance(each, Param) and each not in times):
            raise Unsupported(f"`{name.name}` is a time here, and may not be whole; declare `param {name.name} in 0..`")
        if len(times) > 1:
            raise Unsupported("it holds two unknown times, and a formula can be found in only one")
        return next(iter(times), None)

    def sums(self, case: ParameterCase, *terms: Term) -> tuple[FirstStepAnalysis, Starts, list[list[list[FirstStep]]]]:
        """For each term, and in it for each group of starts, the steps that lead to its mean.

        Given the members that an ordinary variable is drawn from, it says nothing more of the chains.
        """
        model, ordinary = self.model, mentioned(*terms)
        watched = _members_above(model, ordinary)
        members = tuple(self.path(RandomVar(name)) for name in watched)
        analysis = self.along(case, *terms, *members)
        process, algebra = analysis.process, analysis.algebra
        first = start_variables(model, process.families)
        if _members_above(model, [parent for name in first for parent in model.parents[name]]):
            raise Unsupported("the start of one chain is drawn from the later members of another")
        names = list(dict.fromkeys([*first, *ordinary, *watched]))
        starts, expansions = starts_of(self.evaluator, case, names), {}
        sums: list[list[list[FirstStep]]] = [[[] for _ in starts.groups] for _ in terms]
        for at, row, share in ((at, *each) for at, group in enumerate(starts.groups) for each in group.items()):
            values = dict(zip(names, row, strict=True))
            state = process.start(values)
            seen = algebra.rebuilt(taking(members, map(values.__getitem__, watched)))
            if case.is_zero(chance := analysis.mean_from(state, seen) if watched else fmpq(1)):
                continue
            if (key := tuple(values[name] for name in (*ordinary, *watched))) not in expansions:
                known: dict[Term, Term] = {RandomVar(name): Const(values[name]) for name in ordinary}
                filled = (algebra.rebuilt(op("if", seen, each, ZERO), known.get) for each in terms)
                expansions[key] = list(map(analysis.admit, filled))
            for groups, expansion in zip(sums, expansions[key], strict=True):
                groups[at].append(FirstStep(share / chance, state, expansion))
        return analysis, starts, sums

    def mean(self, ratio: PathRatio, case: ParameterCase) -> Term:
        if ratio.time is not None:
            return self._formula(ratio, ratio.time, case)
        analysis, starts, (above, below) = self.sums(case, ratio.top, ratio.bottom)
        bottoms = list(map(analysis.mean, below))
        tops = [fmpq(0) if it == 0 else analysis.mean(steps) for steps, it in zip(above, bottoms, strict=True)]
        return plain_mean(case, starts, tops, bottoms)

    def _formula(self, ratio: PathRatio, time: Term, case: ParameterCase) -> Term:
        earlier = self._before_time_zero(ratio, time, case)
        analysis, starts, sums = self.sums(case, ratio.top, ratio.bottom, *(it for pair in earlier for it in pair))
        later = iter(OverTime(analysis, [*sums[0], *sums[1]]).values())
        tops, bottoms = (
            [[*(analysis.mean(groups[at]) for groups in sums[side::2]), *next(later)] for at in range(len(sums[0]))]
            for side in (2, 3)
        )

        def written(means: Sequence[Mean]) -> Term:
            return formula_in_time(time, -len(earlier), means, case)

        if not (counts := mentioned(time)):
            return conditional_mean(case, starts, tops, bottoms, written)
        own = self.model.lineage(counts)
        is_apart = all(name in self.model.parents and name not in self.model.chains.members for name in own)
        if not is_apart or not set(own).isdisjoint(self.model.lineage(starts.variables)):
            raise Unsupported(f"`{counts[0]}` has infinitely many values, and may not be independent of the chain")
        least, most = analysis.algebra.extent(ratio.top)
        is_a_mixture = sum(map(self.model.has_infinitely_many, own)) > 1
        may_lack_moments = is_a_mixture and not DrawnSizes(self.model).has_all_moments(time)
        is_unbounded = least < 0 < most and math.inf in (-least, most)
        if is_unbounded and (may_lack_moments or any(map(_may_grow_fast, walk(ratio.top)))):
            raise Unsupported(f"it has either sign and grows with `{counts[0]}`, so it may have no mean")
        top, bottom = (starts.weighted(list(map(written, each))) for each in (tops, bottoms))
        return op("/", Moment("E", (top,), TRUE), Moment("E", (bottom,), TRUE))

    def _before_time_zero(self, ratio: PathRatio, time: Term, case: ParameterCase) -> list[tuple[Term, Term]]:
        """The terms at the last few times before 0, in order. The first pair holds for all earlier times too."""
        extents, found = self.along(case, ratio.top).process.extents, list[tuple[Term, Term]]()
        for at in range(-1, _EARLIEST_TIME, -1):
            is_early: Term = op("<=", time, Const(at))
            is_early = op(">", Prob(is_early, TRUE), ZERO) if mentioned(time) else is_early
            if not (free_symbols(time) or free_dummies(time) or case.allows(is_early)):
                return found
            algebra = ResidualForms(extents, {TIME: (-math.inf, at)})
            top, bottom = algebra.rebuilt(ratio.top), algebra.rebuilt(ratio.bottom)
            if TIME not in walk(top, bottom):
                return [(top, bottom), *found]
            found.insert(0, (at_time(algebra, top, at), at_time(algebra, bottom, at)))
        raise Unsupported("it keeps changing at times before 0; declare the time, as in `param n in 0..`")


def plain_mean(case: ParameterCase, starts: Starts, tops: Sequence[Mean], bottoms: Sequence[Mean]) -> Term:
    """`conditional_mean`, with no time in it."""
    above, below = ([[each] for each in part] for part in (tops, bottoms))
    return conditional_mean(case, starts, above, below, lambda means: mean_term(means[0], case))


def with_time(term: Term, time: Term, value: Term) -> Term:
    return with_dummies(term, {time: value}) if isinstance(time, DummyVariable) else replaced(term, {time: value})


def _times_in(term: Term) -> Iterator[Term]:
    if isinstance(term, Member):
        yield term.index
    elif isinstance(term, Indexed):
        yield from (term.low, term.high)


def _may_grow_fast(term: Term) -> bool:
    """Whether it is a product over times, or a power in the time of something that may be larger than 1."""
    if is_op(term, "^") and TIME in walk(term.operands[1]):
        return (base := rational_constant(fold(term.operands[0], {}))) is None or not -1 <= base <= 1
    return is_op(term, "!") or (isinstance(term, Indexed) and term.operator == "*")


def _members_above(model: FactBase, ordinary: Sequence[str]) -> list[str]:
    """The members past their chains' starts from which these variables are drawn, directly or through others."""
    found, watched = list(ordinary), []
    for name in found:
        if name in model.chains.members:
            family, time = model.chains.members[name]
            if time >= model.chains[family].ruled_from:
                watched.append(name)
        elif name not in model.parents:
            raise Unsupported(f"`{name}` is not drawn, so the facts do not say how it goes with the chain")
        else:
            found += [each for each in model.parents[name] if each not in found]
    return watched
