"""The named distributions of R and SciPy whose probabilities have a closed form."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from symprob.apps.grade.code import figures
from symprob.apps.grade.code.code_values import CodeTable, CodeValue, LibraryName, number_in
from symprob.apps.grade.code.figures import CodeNumber, NotWorkedOut, Storage, combined, counted, whole
from symprob.apps.grade.code.invocation import Builtin, Invocation
from symprob.apps.grade.code.vectors import Dialect

_ZERO, _ONE = counted(0, Storage.INTEGER), counted(1, Storage.INTEGER)

# P(X = k) or the density, P(X <= k) or P(X > k), from the dialect, that sign, k and the parameters.
_Probability: TypeAlias = Callable[..., CodeNumber]


def _binomial(k: CodeNumber, n: CodeNumber, p: CodeNumber) -> CodeNumber:
    if not 0 <= whole(k) <= whole(n):
        return _ZERO
    p = figures.as_fraction(p)
    hits = combined("*", figures.choose(n, k), combined("**", p, replace(k, value=whole(k), storage=Storage.INTEGER)))
    return combined("*", hits, combined("**", combined("-", _ONE, p), counted(whole(n) - whole(k), Storage.INTEGER)))


def _hypergeometric(k: CodeNumber, good: CodeNumber, bad: CodeNumber, drawn: CodeNumber) -> CodeNumber:
    if not 0 <= whole(k) <= whole(drawn):
        return _ZERO
    ways = combined(
        "*", figures.choose(good, k), figures.choose(bad, counted(whole(drawn) - whole(k), Storage.INTEGER))
    )
    total = counted(whole(good) + whole(bad), Storage.INTEGER)
    return combined("/", figures.as_fraction(ways), figures.choose(total, drawn))


def _finite(dialect: Dialect, side: str, k: CodeNumber, *law: CodeNumber) -> CodeNumber:
    """P(X = k), P(X <= k) or P(X > k), of a binomial (n, p) or a hypergeometric (good, bad, drawn)."""
    is_binomial = len(law) == 2
    most = whole(law[0] if is_binomial else law[2])
    if min(part.value for part in law) < 0 or (law[1].value > 1 if is_binomial else most > law[0].value + law[1].value):
        raise NotWorkedOut

    def mass(count: CodeNumber) -> CodeNumber:
        found = _binomial(count, *law) if is_binomial else _hypergeometric(count, *law)
        dialect.spend(5 * found.cost)
        return found

    if side == "=":
        found = mass(k)
    else:
        if (side == "<=" and 2 * (whole(k) + 1) > most + 8) or (side == ">" and 2 * (whole(k) + 1) + 8 < most):
            other = range(whole(k) + 1, most + 1) if side == "<=" else range(whole(k) + 1)
            found = combined("-", _ONE, dialect.total("+", [mass(counted(x, Storage.INTEGER)) for x in other]))
        else:
            counts = range(whole(k) + 1) if side == "<=" else range(max(whole(k) + 1, 0), most + 1)
            found = dialect.total("+", [mass(counted(x, Storage.INTEGER)) for x in counts])
    found = figures.from_library(found)
    drift = 2 * most * law[1].error if is_binomial else 0.0
    return replace(found, inputs=found.inputs.union(*(x.inputs for x in (k, *law))), error=found.error + drift)


def _counts(dialect: Dialect, side: str, k: CodeNumber) -> list[CodeNumber]:
    """The count itself, or all those up to it."""
    if whole(k) < 0:
        raise NotWorkedOut
    return dialect.counting(range(whole(k) * (side == "="), whole(k) + 1), Storage.INTEGER, [k])


def _on_side(side: str, found: CodeNumber) -> CodeNumber:
    return figures.from_library(combined("-", _ONE, found) if side == ">" else found)


def _complement(p: CodeNumber) -> CodeNumber:
    if not 0 < p.value <= 1:
        raise NotWorkedOut
    return combined("-", _ONE, figures.stored_as(p, Storage.FLOAT))


def _failures(dialect: Dialect, side: str, k: CodeNumber, size: CodeNumber, p: CodeNumber) -> CodeNumber:
    """Of the number of failures before so many successes."""
    if whole(size) < 1:
        raise NotWorkedOut
    terms = []
    for count in _counts(dialect, side, k):
        ways = figures.choose(counted(whole(count) + whole(size) - 1, Storage.INTEGER), count)
        terms.append(combined("*", ways, combined("**", _complement(p), count)))
        dialect.spend(5 * terms[-1].cost)
    hits = combined("**", figures.stored_as(p, Storage.FLOAT), size)
    return _on_side(side, combined("*", dialect.total("+", terms), hits))


def _geometric(dialect: Dialect, side: str, k: CodeNumber, p: CodeNumber, first: int = 0) -> CodeNumber:
    """R counts the failures, from 0, and SciPy the trials, from 1."""
    if whole(k) < first:
        raise NotWorkedOut
    run = combined("**", _complement(p), counted(whole(k) - first + (side != "="), Storage.INTEGER, [k]))
    dialect.spend(5 * run.cost)
    return figures.from_library(
        combined("*", run, p) if side == "=" else run if side == ">" else combined("-", _ONE, run)
    )


def _decay(dialect: Dialect, amount: CodeNumber) -> CodeNumber:
    if amount.value <= 0:
        raise NotWorkedOut
    found = figures.applied("exp", figures.negated(amount))
    dialect.spend(found.cost)
    return found


def _poisson(dialect: Dialect, side: str, k: CodeNumber, mean: CodeNumber) -> CodeNumber:
    mean, terms = figures.stored_as(mean, Storage.FLOAT), []
    for count in _counts(dialect, side, k):
        terms.append(combined("/", combined("**", mean, count), figures.factorial(count)))
        dialect.spend(5 * terms[-1].cost)
    return _on_side(side, combined("*", _decay(dialect, mean), dialect.total("+", terms)))


def _exponential(dialect: Dialect, side: str, x: CodeNumber, rate: CodeNumber) -> CodeNumber:
    if rate.value <= 0:
        raise NotWorkedOut
    tail = _decay(dialect, combined("*", rate, x))
    if side == "=":
        return figures.from_library(combined("*", rate, tail))
    return figures.from_library(tail if side == ">" else combined("-", _ONE, tail))


def _uniform(dialect: Dialect, side: str, x: CodeNumber, low: CodeNumber, high: CodeNumber) -> CodeNumber:
    if figures.ordered(low, high) >= 0 or figures.ordered(x, low) < 0 or figures.ordered(x, high) > 0:
        raise NotWorkedOut
    stretch = _ONE if side == "=" else combined("-", high, x) if side == ">" else combined("-", x, low)
    return figures.from_library(combined("/", stretch, combined("-", high, low)))


def _scipy_hypergeometric(dialect: Dialect, side: str, k: CodeNumber, *law: CodeNumber) -> CodeNumber:
    total, good, drawn = law
    return _finite(dialect, side, k, good, counted(whole(total) - whole(good), Storage.INTEGER, [total]), drawn)


def _untabled(operands: list[CodeValue]) -> list[CodeValue]:
    """A matrix of one cell, which `%*%` gives, is that cell."""
    if any(isinstance(x, CodeTable) and (x.kind != "matrix" or len(x.cells) != 1) for x in operands):
        raise NotWorkedOut
    return [x.cells[0] if isinstance(x, CodeTable) else x for x in operands]


def _r_mass(call: Invocation, probability: _Probability, parameters: str) -> CodeValue:
    *operands, is_log = call.bound(f"x {parameters} log")
    if call.is_set(is_log):
        raise NotWorkedOut
    return call.dialect.each_number(partial(probability, call.dialect, "="), *_untabled(operands))


def _r_tail(call: Invocation, probability: _Probability, parameters: str) -> CodeValue:
    *operands, is_lower, is_log = call.bound(f"q {parameters} lower.tail log.p")
    if call.is_set(is_log):
        raise NotWorkedOut
    side = "<=" if is_lower is None or call.dialect.holds(is_lower) else ">"
    return call.dialect.each_number(partial(probability, call.dialect, side), *_untabled(operands))


def _r_failures(call: Invocation, function: Builtin) -> CodeValue:
    """`mu` is the fourth parameter of R's negative binomial, so a fourth argument without a name may be that."""
    if len(call.arguments) > 3 and not any(name.startswith("lo") for name, _ in call.arguments[3:4]):
        raise NotWorkedOut
    return function(call)


def _scipy_probability(call: Invocation, probability: _Probability, side: str, parameters: str) -> CodeValue:
    return call.dialect.each_number(partial(probability, call.dialect, side), *call.bound("k " + parameters))


def _binomial_moment(call: Invocation, name: str) -> CodeValue:
    n, p = map(number_in, call.bound("n p"))
    if whole(n) < 0:
        raise NotWorkedOut
    mean = combined("*", n, p)
    variance = combined("*", mean, _complement(p))
    return figures.from_library(
        mean if name == "mean" else variance if name == "var" else figures.applied("sqrt", variance)
    )


def _expon(call: Invocation, side: str) -> CodeValue:
    x, start, scale = call.bound("x loc scale")

    def probability(x: CodeNumber, start: CodeNumber, scale: CodeNumber) -> CodeNumber:
        return _exponential(call.dialect, side, combined("-", x, start), combined("/", _ONE, scale))

    return call.dialect.each_number(probability, x, start or _ZERO, scale or _ONE)


def _frozen_expon(call: Invocation) -> CodeValue:
    start, scale = call.bound("loc scale")
    return LibraryName("scipy.stats.expon", (number_in(start or _ZERO), number_in(scale or _ONE)))


def _frozen(call: Invocation, path: str, parameters: str) -> CodeValue:
    return LibraryName(path, tuple(map(number_in, call.bound(parameters))))


_R_LAWS: dict[str, tuple[_Probability, str]] = {
    "binom": (_finite, "size prob"),
    "hyper": (_finite, "m n k"),
    "geom": (_geometric, "prob"),
    "pois": (_poisson, "lambda"),
    "exp": (_exponential, "rate"),
    "unif": (_uniform, "min max"),
}
_SCIPY_LAWS: dict[str, tuple[_Probability, str]] = {
    "scipy.stats.binom": (_finite, "n p"),
    "scipy.stats.hypergeom": (_scipy_hypergeometric, "M n N"),
    "scipy.stats.geom": (partial(_geometric, first=1), "p"),
    "scipy.stats.nbinom": (_failures, "n p"),
    "scipy.stats.poisson": (_poisson, "mu"),
}

R_DISTRIBUTIONS: dict[str, Builtin] = {
    **{
        letter + name: partial(function, probability=probability, parameters=parameters)
        for name, (probability, parameters) in _R_LAWS.items()
        for letter, function in (("d", _r_mass), ("p", _r_tail))
    },
    "dnbinom": partial(_r_failures, function=partial(_r_mass, probability=_failures, parameters="size prob")),
    "pnbinom": partial(_r_failures, function=partial(_r_tail, probability=_failures, parameters="size prob")),
}

SCIPY_DISTRIBUTIONS: dict[str, Builtin] = {
    **{path: partial(_frozen, path=path, parameters=parameters) for path, (_, parameters) in _SCIPY_LAWS.items()},
    **{
        f"{path}.{name}": partial(_scipy_probability, probability=probability, side=side, parameters=parameters)
        for path, (probability, parameters) in _SCIPY_LAWS.items()
        for name, side in (("pmf", "="), ("cdf", "<="), ("sf", ">"))
    },
    "scipy.stats.expon": _frozen_expon,
    **{f"scipy.stats.expon.{x}": partial(_expon, side=side) for x, side in (("pdf", "="), ("cdf", "<="), ("sf", ">"))},
    **{f"scipy.stats.binom.{name}": partial(_binomial_moment, name=name) for name in ("mean", "var", "std")},
}
