"""The named distribution of a random term given an event, with the sentence that states the law behind it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from symprob.maths.separation import dependency_graph, with_ancestors
from symprob.model.distributions import Bernoulli, Binomial, NamedDistribution
from symprob.model.facts import FactBase
from symprob.model.functions import fold, outcome_of
from symprob.model.infinite_distributions import (
    Beta,
    ChiSquare,
    ContinuousUniform,
    Exponential,
    Gamma,
    Geometric,
    JointNormal,
    NegativeBinomial,
    Normal,
    Poisson,
)
from symprob.model.linear_forms import LinearForm
from symprob.model.rewrite import without_lets
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Const,
    Moment,
    Op,
    Prob,
    Term,
    Terms,
    all_of,
    conjuncts,
    is_op,
    is_random,
    joined,
    mentioned,
    minus,
    op,
)
from symprob.render.decimals import decimal_of
from symprob.teaching.explain.from_formulas.dependence import are_alike, are_known_independent, relevant_conditions
from symprob.teaching.explain.from_formulas.drawn_terms import drawn_law, pinned_variables
from symprob.teaching.explain.from_formulas.number_line import worked_out
from symprob.teaching.explain.numerals import as_decimal, over, worked_text

if TYPE_CHECKING:
    from symprob.io.data.counts import Measured

_TWO = Const(2)
_LINEAR = ("+", "*", "/")
_MOST_SHOWN = 4  # terms of a sum of arguments
_LARGEST_PLAIN = 20  # numerator that needs no decimal


class Named(NamedTuple):
    """A distribution, whose arguments may hold quantities that are still to be worked out, and why it holds."""

    law: NamedDistribution
    why: str = ""  # the closure law, if it is not simply drawn
    is_linear: bool = False  # a sum or a mixture, whose mean and variance need no law


def distribution_of(model: FactBase, term: Term, given: Term = TRUE) -> Named | None:
    """None unless a draw or a closure law names it."""
    if not is_random(term):
        return None
    given = relevant_conditions(model, term, given)
    subject = _Subject(model, term, given)
    return next((found for law in _LAWS for found in law(subject)), None)


def law_text(law: NamedDistribution, worked: Terms = ()) -> str:
    """As a book names it: `gamma with shape 2 and rate 1 + 5 = 6`, where `worked` has the arguments worked out."""
    pairs = zip(law.arguments, worked or law.arguments, strict=True)
    arguments = [" = ".join(dict.fromkeys(map(worked_text, each))) + _its_decimal(each[1]) for each in pairs]
    counting = f", counting the {law.reading}" if law.reading else ""
    words = law.in_words.format(*arguments, reading=law.reading_title or "rate", counting=counting)
    return words or law.written(arguments)


def _its_decimal(number: Term) -> str:
    """What follows a fraction whose size is hard to see."""
    value = number.value if isinstance(number, Const) and not number.written else None
    is_long = isinstance(value, Fraction) and value.denominator > 1 and abs(value.numerator) > _LARGEST_PLAIN
    decimal = decimal_of(value) if isinstance(value, Fraction) and is_long else None
    return f" {'=' if decimal.exact else '≈'} {decimal.text}" if decimal else ""


class _Subject:
    """A random term and the conditions that bear on it."""

    def __init__(self, model: FactBase, written: Term, given: Term) -> None:
        self.model, self.written, self.given = model, written, given
        self.term = without_lets(model, written)
        self.form = LinearForm.of(self.term)
        self.weights = {atom: weight for atom, weight in self.form.weights.items() if weight}
        self.is_shifted = fold(self.form.constant, {}) != ZERO

    def law_of(self, term: Term) -> NamedDistribution | None:
        """The law of a variable that is drawn from one, given its parents and nothing else that bears on it."""
        law = drawn_law(self.model, term, self.given)
        if law is None or isinstance(law, JointNormal) or any(map(is_random, law.arguments)):
            return None
        bearing = set(mentioned(relevant_conditions(self.model, term, self.given)))
        return law if bearing <= set(self.model.parents.get(mentioned(term)[0], ())) else None

    def separate_laws(self, terms: list[Term]) -> list[NamedDistribution]:
        """The laws of several independent draws; empty if they are not that."""
        laws = [law for law in map(self.law_of, terms) if law]
        return laws if len(laws) == len(terms) > 1 and are_known_independent(self.model, terms, self.given) else []


def _as_drawn(subject: _Subject) -> Iterator[Named]:
    if law := subject.law_of(subject.term):
        column = subject.model.measured.get(mentioned(subject.term)[0])
        yield _fitted(column, law) if column else Named(law)


def _fitted(column: "Measured", law: NamedDistribution) -> Named:
    """A class's normal, with its mean and its variance as the sums over the rows that give them."""
    sizes = {it.size for name, it in column.moments.items() if tuple(map(Const, column.normal(name))) == law.arguments}
    divisor = "n - 1" if column.is_sample else "n"
    why = (
        "Each class's normal is fitted to that class's n values. Its mean is their sum over n, "
        f"and its variance is the sum of their squared deviations from that mean, over {divisor}"
    )
    if len(sizes) != 1:
        return Named(law, why)
    counts = (size := sizes.pop()), size - column.is_sample
    sums = (as_decimal(Fraction(outcome_of(it, {})) * n) for it, n in zip(law.arguments, counts, strict=True))
    return Named(replace(law, arguments=tuple(map(over, sums, counts))), why)


def _is_linear_in_normals(model: FactBase, term: Term, given: Term) -> bool:
    """Whether the term is a linear combination of variables that are jointly normal, given the values of parents."""
    for atom in LinearForm.of(without_lets(model, term)).weights:  # also those whose weights cancel
        law = drawn_law(model, atom, given)
        if not isinstance(law, Normal | JointNormal):
            return False
        centre, *others = law.arguments
        if any(map(is_random, others)) or not _is_linear_in_normals(model, centre, given):
            return False
    return True


def _observed(model: FactBase, given: Term) -> tuple[list[Term], Term]:
    """The conditions that tell of continuous variables, and those on finite ones that are drawn from none."""
    graph = dependency_graph(model.parents)

    def tells(event: Term) -> bool:
        names = model.bases(mentioned(event))
        above = with_ancestors(graph, [each for each in names if each in graph])
        return model.rests_on_infinite(*names, *map(str, above))

    observed = list(filter(tells, conjuncts(given)))
    return observed, all_of(each for each in conjuncts(given) if each not in observed)


def regression(model: FactBase, moment: Moment) -> Term | None:
    """The mean or variance of a normal term, given the value of one that is jointly normal with it."""
    (term,), (observed, cases) = moment.operands, _observed(model, moment.given)
    match observed:
        case [Op("=", (seen, value))] if not is_random(value) and _is_linear_in_normals(
            model, op("+", term, seen), cases
        ):
            shared, spread = Moment("Cov", (term, seen), cases), Moment("Var", (seen,), cases)
            if moment.kind == "Var":
                return minus(Moment("Var", (term,), cases), op("/", op("^", shared, _TWO), spread))
            surprise = minus(value, Moment("E", (seen,), cases))
            return op("+", Moment("E", (term,), cases), op("*", op("/", shared, spread), surprise))
    return None


def _of_normals(subject: _Subject) -> Iterator[Named]:
    """A linear combination, also given the value of another."""
    model, (observed, cases) = subject.model, _observed(subject.model, subject.given)
    if not subject.weights or not _is_linear_in_normals(model, subject.term, cases):
        return
    mean, variance = (Moment(kind, (subject.written,), subject.given) for kind in ("E", "Var"))
    law = Normal((mean, variance), "var")
    if observed:
        if regression(model, mean):
            yield Named(law, "Of jointly normal variables, one is normal given another", is_linear=True)
    elif (laws := subject.separate_laws(list(subject.weights))) and (of_a_sample := _of_a_sample(subject, laws)):
        yield of_a_sample
    elif laws:
        yield Named(law, "A linear combination of independent normals is normal", is_linear=True)
    elif len(subject.weights) > 1:
        yield Named(law, "A linear combination of jointly normal variables is normal", is_linear=True)
    elif isinstance(drawn := drawn_law(model, subject.term, cases), JointNormal):
        yield Named(law, "Each variable of a joint normal is normal", is_linear=True)
    elif drawn:
        yield Named(law, "A normal whose mean is normal is itself normal", is_linear=True)
    else:
        yield Named(law, "A linear function of a normal is normal", is_linear=True)


def _of_a_sample(subject: _Subject, laws: list[NamedDistribution]) -> Named | None:
    """The mean of independent draws from one normal."""
    first, size = laws[0], len(laws)
    is_a_mean = set(subject.weights.values()) == {Fraction(1, size)} and not subject.is_shifted
    if not is_a_mean or len(set(laws)) > 1 or not isinstance(first, Normal):
        return None
    variance = op("^", first.spread, _TWO) if first.reading == "sd" else first.spread
    why = "The mean of n independent draws from a normal is normal, with mean μ and variance σ²/n"
    return Named(Normal((first.centre, op("/", variance, Const(size))), "var"), why, is_linear=True)


def _of_a_sum(subject: _Subject) -> Iterator[Named]:
    weights = set(subject.weights.values())
    if subject.is_shifted or len(weights) != 1 or not (laws := subject.separate_laws(list(subject.weights))):
        return
    total: NamedDistribution | None = laws[0].general()
    for law in (each.general() for each in laws[1:]):
        total = total.plus(law) if total and type(law) is type(total) else None
    if total and all(isinstance(law, ChiSquare) for law in laws) and weights == {1}:
        degrees = _sum_of([law.arguments[0] for law in laws])
        yield Named(ChiSquare((degrees,)), "Independent chi-squares add, and so do their degrees of freedom", True)
    elif total and weights == {1}:
        first = _sum_of([law.general().arguments[0] for law in laws])
        yield Named(replace(total, arguments=(first, *total.arguments[1:])), total.sum_law, is_linear=True)
    elif total and (scaled := total.times(weights.pop())):
        yield Named(scaled, f"{total.sum_law}; a multiple of it stays in the family", is_linear=True)


def _sum_of(terms: list[Term]) -> Term:
    if len(terms) > _MOST_SHOWN or set(terms) == {ONE}:
        return (
            worked_out(op("+", *terms))
            if len(set(terms)) > 1 or terms[0] == ONE
            else op("*", Const(len(terms)), terms[0])
        )
    return joined("+", terms, ZERO)


def _of_squares(subject: _Subject) -> Iterator[Named]:
    roots = [atom.operands[0] for atom in subject.weights if is_op(atom, "^") and atom.operands[1] == _TWO]
    if subject.is_shifted or len(roots) < len(subject.weights) or set(subject.weights.values()) != {1}:
        return
    if not roots[1:] or not are_known_independent(subject.model, roots, subject.given):
        return
    parts = [_Subject(subject.model, each, subject.given) for each in roots]
    sums = list(map(_variance_about_zero, parts))
    variances = {each and fold(each, {}) for each in sums}
    said = [
        _as_a_normal(part, its) for part, its in zip(parts, sums, strict=True) if its and is_op(part.term, *_LINEAR)
    ]
    lead = "".join(said[:_MOST_SHOWN])
    if variances == {ONE}:
        why = "A sum of squares of independent standard normals is chi-square"
        yield Named(ChiSquare((Const(len(roots)),)), lead + why)
    elif len(variances) == 1 and (variance := variances.pop()):
        law = Gamma((op("/", Const(len(roots)), _TWO), op("/", ONE, op("*", _TWO, variance))), "rate")
        why = "A sum of k squares of independent N(0, σ²) variables is gamma with shape k/2 and rate 1/(2σ²)"
        yield Named(law, lead + why)


def _as_a_normal(subject: _Subject, variance: Term) -> str:
    """The sentence on a linear combination of independent normals with mean 0."""
    where = f"Given {worked_text(subject.given)}, " if subject.given != TRUE else ""
    steps = " = ".join(dict.fromkeys(map(worked_text, (variance, fold(variance, {})))))
    why = ", by independence" if len(subject.weights) > 1 else ""
    return f"{where}{worked_text(subject.written)} is normal with mean 0 and variance {steps}{why}. "


def _variance_about_zero(subject: _Subject) -> Term | None:
    """The variance of a normal with mean 0, or of a linear combination of independent ones that has that mean."""
    atoms = list(subject.weights)
    laws = subject.separate_laws(atoms) if atoms[1:] else list(map(subject.law_of, atoms))
    normals = [
        (law, Const(weight))
        for law, weight in zip(laws, subject.weights.values(), strict=False)
        if isinstance(law, Normal)
    ]
    mean = op("+", subject.form.constant, *(op("*", weight, law.centre) for law, weight in normals))
    if not normals or len(normals) < len(atoms) or fold(mean, {}) != ZERO:
        return None
    terms = (law.var if it.value in (1, -1) else op("*", op("^", it, _TWO), law.var) for law, it in normals)
    return joined("+", terms, ZERO)


def _of_a_count(subject: _Subject) -> Iterator[Named]:
    events = list(subject.term.operands) if is_op(subject.term, "count") else []
    if len(events) > 1 and are_alike(subject.model, events, subject.given):
        chance = Prob(events[0], relevant_conditions(subject.model, events[0], subject.given))
        why = "A count of independent events with the same chance is binomial"
        yield Named(Binomial((Const(len(events)), chance)), why, is_linear=True)


def _of_the_least(subject: _Subject) -> Iterator[Named]:
    laws = subject.separate_laws(list(subject.term.operands)) if is_op(subject.term, "min") else []
    if laws and len(rates := [law.rate for law in laws if isinstance(law, Exponential)]) == len(laws):
        why = "The minimum of independent exponentials is exponential, and the rates add"
        yield Named(Exponential((_sum_of(rates),), "rate"), why)
    elif laws and all(isinstance(law, Geometric) and law.reading == laws[0].reading for law in laws):
        chance = minus(ONE, op("*", *(minus(ONE, law.arguments[0]) for law in laws)))
        why = "The minimum of independent geometrics is geometric, since a round succeeds unless all of them fail"
        yield Named(Geometric((chance,), laws[0].reading), why)


def ranked(term: Term) -> tuple[int, list[Term]] | None:
    """The rank and the members of an extreme or an order statistic."""
    match term:
        case Op("min" | "max" as extreme, members):
            return 1 if extreme == "min" else len(members), list(members)
        case Op("order_statistic", (Const(int(rank)), *listed)) if 1 <= rank <= len(listed):
            return rank, listed
    return None


def _of_ordered_uniforms(subject: _Subject) -> Iterator[Named]:
    rank, members = ranked(subject.term) or (0, [])
    if set(subject.separate_laws(members)) == {ContinuousUniform((ZERO, ONE))}:
        why = "The kth smallest of n independent uniforms from 0 to 1 is beta(k, n - k + 1)"
        yield Named(Beta((Const(rank), Const(len(members) - rank + 1))), why)


def _given_a_total(subject: _Subject) -> Iterator[Named]:
    match without_lets(subject.model, subject.given):
        case Op("=", (total, count)) if not is_random(count):
            whole = _Subject(subject.model, total, TRUE)
        case _:
            return
    if subject.is_shifted or whole.is_shifted or {*subject.weights.values(), *whole.weights.values()} != {1}:
        return
    laws = dict(zip(whole.weights, whole.separate_laws(list(whole.weights)), strict=False))
    means = {atom: law.rate for atom, law in laws.items() if isinstance(law, Poisson)}
    if len(means) == len(laws) and subject.weights.keys() < means.keys():
        share = op("/", _sum_of([means[atom] for atom in subject.weights]), _sum_of(list(means.values())))
        why = "A part of a known total of independent Poissons is binomial, with its share of the mean as the chance"
        yield Named(Binomial((count, share)), why)


def _of_a_mixture(subject: _Subject) -> Iterator[Named]:
    """A variable whose first argument is drawn too."""
    law = drawn_law(subject.model, subject.term) if subject.given == TRUE else None
    if law is None or any(map(is_random, law.arguments[1:])):
        return
    prior = subject.law_of(law.arguments[0])
    if isinstance(law, Binomial) and isinstance(prior, Poisson):
        why = "If each of a Poisson number of items is kept with the same chance, the number kept is Poisson"
        yield Named(Poisson((op("*", prior.rate, law.chance),)), why, is_linear=True)
    elif isinstance(law, Poisson) and prior and isinstance(gamma := prior.general(), Gamma):
        chance = op("/", gamma.rate, op("+", gamma.rate, ONE))
        why = "A Poisson whose mean is gamma, with rate λ, is negative binomial with chance λ/(λ + 1)"
        yield Named(NegativeBinomial((gamma.shape, chance), "failures"), why, is_linear=True)


def _posterior(subject: _Subject) -> Iterator[Named]:
    """A conjugate prior, given the values of draws that have it as their one random argument."""
    model, unknown, values = subject.model, subject.term, pinned_variables(subject.model, subject.given)
    prior = _Subject(model, unknown, TRUE).law_of(unknown)
    if prior is None or not values or len(values) != len(conjuncts(subject.given)):
        return
    laws = [(drawn_law(model, each), value) for each, value in values.items()]
    if any(list(model.parents.get(name, ())) != list(mentioned(unknown)) for name in mentioned(*values)):
        return
    seen = [(law, value) for law, value in laws if law and list(filter(is_random, law.arguments)) == [unknown]]
    if isinstance(prior, Normal) and len(seen) == len(laws):
        yield from _normal_posterior(prior, unknown, seen)
        return
    steps = [_update(law, unknown, value) for law, value in seen]
    prior = Beta((ONE, ONE)) if prior == ContinuousUniform((ZERO, ONE)) else prior.general()
    if len(seen) < len(laws) or any(step is None or step.family is not type(prior) for step in steps):
        return
    start = (prior.shape, prior.rate) if isinstance(prior, Gamma) else prior.arguments
    gains = zip(*(step.gains for step in steps if step), strict=True)
    after = tuple(op("+", each, worked_out(joined("+", its, ZERO))) for each, its in zip(start, gains, strict=True))
    why = " ".join(dict.fromkeys(step.why for step in steps if step))
    yield Named(type(prior)(after, "rate" if isinstance(prior, Gamma) else ""), why)


def _normal_posterior(prior: Normal, unknown: Term, seen: list[tuple[NamedDistribution, Term]]) -> Iterator[Named]:
    noises = {law.var if isinstance(law, Normal) and law.centre == unknown else None for law, _ in seen}
    if len(noises) == 1 and (noise := noises.pop()):
        precision = op("+", op("/", ONE, prior.var), op("/", Const(len(seen)), noise))
        total = worked_out(joined("+", (value for _, value in seen), ZERO))
        mean = op("/", op("+", op("/", prior.centre, prior.var), op("/", total, noise)), precision)
        why = (
            "A normal prior for a mean gives a normal posterior. The precisions (1/variance) add, and the new mean is "
            "the average of the prior mean and the data, weighted by them"
        )
        yield Named(Normal((mean, op("/", ONE, precision)), "var"), why)


class _Update(NamedTuple):
    """What one observation adds to each argument of a prior from this family."""

    family: type[NamedDistribution]
    gains: tuple[Term, Term]
    why: str


def _update(law: NamedDistribution, unknown: Term, value: Term) -> _Update | None:
    by_counts = "A beta prior gives a beta posterior: add the successes and the failures to its two parameters"
    if isinstance(law, Bernoulli) and isinstance(value, Const):
        value = Const(Fraction(bool(value.value)))
    match law.general():
        case Binomial() as trials if trials.chance == unknown:
            return _Update(Beta, (value, minus(trials.trials, value)), by_counts)
        case NegativeBinomial() as wait if wait.chance == unknown:
            failures = minus(value, wait.successes) if wait.reading == "trials" else value
            return _Update(Beta, (wait.successes, failures), by_counts)
        case Poisson():
            why = "A gamma prior gives a gamma posterior: add the counts to its shape, and their number to its rate"
            return _Update(Gamma, (value, ONE), why)
        case Gamma() if isinstance(law, Exponential) and law.reading == "rate":
            why = "A gamma prior gives a gamma posterior: add the number of waits to its shape, their total to its rate"
            return _Update(Gamma, (ONE, value), why)
    return None


_LAWS: tuple[Callable[[_Subject], Iterator[Named]], ...] = (
    _as_drawn,
    _posterior,
    _of_normals,
    _of_a_sum,
    _of_squares,
    _of_a_count,
    _of_the_least,
    _of_ordered_uniforms,
    _given_a_total,
    _of_a_mixture,
)
