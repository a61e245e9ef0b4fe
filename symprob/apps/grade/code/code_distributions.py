"""The named distributions of R and SciPy whose probabilities can be had exactly."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from symprob.apps.grade.code import continuous_laws, figures
from symprob.apps.grade.code.code_values import CodeTable, CodeValue, LibraryName, number_in
from symprob.apps.grade.code.continuous_laws import LOWER_POINT, UPPER_POINT, on_side
from symprob.apps.grade.code.figures import CodeNumber, NotWorkedOut, Storage, combined, exact_integer, whole_figure
from symprob.apps.grade.code.invocation import Builtin, Invocation
from symprob.apps.grade.code.vectors import Dialect

_ZERO, _ONE = whole_figure(0, Storage.INTEGER), whole_figure(1, Storage.INTEGER)

# P(X = k) or the density, P(X <= k) or P(X > k), from the dialect, that sign, k and the parameters.
_Probability: TypeAlias = Callable[..., CodeNumber]


def _binomial(k: CodeNumber, n: CodeNumber, p: CodeNumber) -> CodeNumber:
    if not 0 <= exact_integer(k) <= exact_integer(n):
        return _ZERO
    p = figures.as_meant(p)
    hits = combined(
        "*", figures.choose(n, k), combined("**", p, replace(k, value=exact_integer(k), storage=Storage.INTEGER))
    )
    return combined(
        "*",
        hits,
        combined("**", combined("-", _ONE, p), whole_figure(exact_integer(n) - exact_integer(k), Storage.INTEGER)),
    )


def _hypergeometric(k: CodeNumber, good: CodeNumber, bad: CodeNumber, drawn: CodeNumber) -> CodeNumber:
    if not 0 <= exact_integer(k) <= exact_integer(drawn):
        return _ZERO
    ways = combined(
        "*",
        figures.choose(good, k),
        figures.choose(bad, whole_figure(exact_integer(drawn) - exact_integer(k), Storage.INTEGER)),
    )
    total = whole_figure(exact_integer(good) + exact_integer(bad), Storage.INTEGER)
    return combined("/", figures.as_meant(ways), figures.choose(total, drawn))


def _finite(dialect: Dialect, side: str, k: CodeNumber, *law: CodeNumber) -> CodeNumber:
    """P(X = k), P(X <= k) or P(X > k), of a binomial (n, p) or a hypergeometric (good, bad, drawn)."""
    is_binomial = len(law) == 2
    most = exact_integer(law[0] if is_binomial else law[2])
    if min(part.value for part in law) < 0 or (law[1].value > 1 if is_binomial else most > law[0].value + law[1].value):
        raise NotWorkedOut

    def mass(count: CodeNumber) -> CodeNumber:
        found = _binomial(count, *law) if is_binomial else _hypergeometric(count, *law)
        dialect.spend(5 * found.cost)
        return found

    if side == "=":
        found = mass(k)
    else:
        if (side == "<=" and 2 * (exact_integer(k) + 1) > most + 8) or (
            side == ">" and 2 * (exact_integer(k) + 1) + 8 < most
        ):
            other = range(exact_integer(k) + 1, most + 1) if side == "<=" else range(exact_integer(k) + 1)
            found = combined("-", _ONE, dialect.total("+", [mass(whole_figure(x, Storage.INTEGER)) for x in other]))
        else:
            counts = range(exact_integer(k) + 1) if side == "<=" else range(max(exact_integer(k) + 1, 0), most + 1)
            found = dialect.total("+", [mass(whole_figure(x, Storage.INTEGER)) for x in counts])
    found = figures.from_library(found)
    drift = 2 * most * law[1].error if is_binomial else 0.0
    return replace(found, inputs=found.inputs.union(*(x.inputs for x in (k, *law))), error=found.error + drift)


def _counts(dialect: Dialect, side: str, k: CodeNumber) -> list[CodeNumber]:
    """The count itself, or all those up to it."""
    if exact_integer(k) < 0:
        raise NotWorkedOut
    return dialect.counting(range(exact_integer(k) * (side == "="), exact_integer(k) + 1), Storage.INTEGER, [k])


def _complement(p: CodeNumber) -> CodeNumber:
    if not 0 < p.value <= 1:
        raise NotWorkedOut
    return combined("-", _ONE, figures.stored_as(p, Storage.FLOAT))


def _failures(dialect: Dialect, side: str, k: CodeNumber, size: CodeNumber, p: CodeNumber) -> CodeNumber:
    """Of the number of failures before so many successes."""
    if exact_integer(size) < 1:
        raise NotWorkedOut
    terms = []
    for count in _counts(dialect, side, k):
        ways = figures.choose(whole_figure(exact_integer(count) + exact_integer(size) - 1, Storage.INTEGER), count)
        terms.append(combined("*", ways, combined("**", _complement(p), count)))
        dialect.spend(5 * terms[-1].cost)
    hits = combined("**", figures.stored_as(p, Storage.FLOAT), size)
    return on_side(side, combined("*", dialect.total("+", terms), hits))


def _geometric(dialect: Dialect, side: str, k: CodeNumber, p: CodeNumber, first: int = 0) -> CodeNumber:
    """R counts the failures, from 0, and SciPy the trials, from 1."""
    if exact_integer(k) < first:
        raise NotWorkedOut
    run = combined("**", _complement(p), whole_figure(exact_integer(k) - first + (side != "="), Storage.INTEGER, [k]))
    dialect.spend(5 * run.cost)
    return figures.from_library(
        combined("*", run, p) if side == "=" else run if side == ">" else combined("-", _ONE, run)
    )


def _decay(dialect: Dialect, amount: CodeNumber) -> CodeNumber:
    if amount.value <= 0:
        raise NotWorkedOut
    found = figures.function_at("exp", figures.negated(amount))
    dialect.spend(found.cost)
    return found


def _poisson(dialect: Dialect, side: str, k: CodeNumber, mean: CodeNumber) -> CodeNumber:
    mean, terms = figures.stored_as(mean, Storage.FLOAT), []
    base = mean if mean.error else figures.as_meant(mean)  # whose powers do not overflow, as a float's would
    for count in _counts(dialect, side, k):
        terms.append(combined("/", combined("**", base, count), figures.factorial(count)))
        dialect.spend(5 * terms[-1].cost)
    return on_side(side, combined("*", _decay(dialect, mean), dialect.total("+", terms)))


def _scipy_hypergeometric(dialect: Dialect, side: str, k: CodeNumber, *law: CodeNumber) -> CodeNumber:
    total, good, drawn = law
    return _finite(
        dialect,
        side,
        k,
        good,
        whole_figure(exact_integer(total) - exact_integer(good), Storage.INTEGER, [total]),
        drawn,
    )


def _untabled(operands: list[CodeValue]) -> list[CodeValue]:
    """A matrix of one cell, which `%*%` gives, is that cell."""
    if any(isinstance(x, CodeTable) and (x.kind != "matrix" or len(x.cells) != 1) for x in operands):
        raise NotWorkedOut
    return [x.cells[0] if isinstance(x, CodeTable) else x for x in operands]


def _with_defaults(call: Invocation, first: str, parameters: str, options: str = "") -> list[CodeValue]:
    """The arguments of a call. A parameter that may be left out is written `sd=1`."""
    names, _, defaults = zip(*(each.partition("=") for each in f"{first} {parameters} {options}".split()), strict=True)
    given = zip(call.bound(" ".join(names)), defaults, strict=True)
    return [
        whole_figure(int(default), Storage.INTEGER) if value is None and default else value for value, default in given
    ]


def _r_mass(call: Invocation, probability: _Probability, parameters: str) -> CodeValue:
    *operands, is_log = _with_defaults(call, "x", parameters, "log")
    if call.is_set(is_log):
        raise NotWorkedOut
    return call.dialect.each_number(partial(probability, call.dialect, "="), *_untabled(operands))


def _r_tail(call: Invocation, probability: _Probability, parameters: str, is_a_quantile: bool = False) -> CodeValue:
    *operands, is_lower, is_log = _with_defaults(call, "p" if is_a_quantile else "q", parameters, "lower.tail log.p")
    if call.is_set(is_log):
        raise NotWorkedOut
    lower, upper = (LOWER_POINT, UPPER_POINT) if is_a_quantile else ("<=", ">")
    side = lower if is_lower is None or call.dialect.holds(is_lower) else upper
    return call.dialect.each_number(partial(probability, call.dialect, side), *_untabled(operands))


def _r_central(call: Invocation, probability: _Probability, parameters: str) -> CodeValue:
    """R's next parameter after these is `ncp`, so a further argument without a name is no `lower.tail`."""
    if len([name for name, _ in call.arguments if not name.startswith("lo")]) > 1 + len(parameters.split()):
        raise NotWorkedOut
    return _r_tail(call, probability, parameters)


def _r_failures(call: Invocation, function: Builtin) -> CodeValue:
    """`mu` is the fourth parameter of R's negative binomial, so a fourth argument without a name may be that."""
    if len(call.arguments) > 3 and not any(name.startswith("lo") for name, _ in call.arguments[3:4]):
        raise NotWorkedOut
    return function(call)


def _scipy_probability(
    call: Invocation, probability: _Probability, side: str, parameters: str, first: str = "k"
) -> CodeValue:
    return call.dialect.each_number(partial(probability, call.dialect, side), *_with_defaults(call, first, parameters))


def _binomial_moment(call: Invocation, name: str) -> CodeValue:
    n, p = map(number_in, call.bound("n p"))
    if exact_integer(n) < 0:
        raise NotWorkedOut
    mean = combined("*", n, p)
    variance = combined("*", mean, _complement(p))
    return figures.from_library(
        mean if name == "mean" else variance if name == "var" else figures.function_at("sqrt", variance)
    )


def _located(dialect: Dialect, side: str, x: CodeNumber, *law: CodeNumber, standard: _Probability) -> CodeNumber:
    """A continuous law of SciPy, whose last two parameters shift and stretch its standard form."""
    *shapes, start, scale = law
    if figures.ordered(scale, _ZERO) <= 0:
        raise NotWorkedOut
    if side in (LOWER_POINT, UPPER_POINT):
        return continuous_laws.unstandardised(standard(dialect, side, x, *shapes), start, scale)
    found = standard(dialect, side, continuous_laws.standardised(x, start, scale), *shapes)
    return combined("/", found, scale) if side == "=" else found


def _scipy_law(law: _Probability, shapes: str, *standard: CodeNumber) -> tuple[_Probability, str]:
    def in_standard_form(dialect: Dialect, side: str, *operands: CodeNumber) -> CodeNumber:
        return law(dialect, side, *operands, *standard)

    return partial(_located, standard=in_standard_form), f"{shapes} loc=0 scale=1"


def _r_gamma(call: Invocation) -> CodeValue:
    """It takes a rate or a scale."""
    x, shape, rate, scale, is_lower, is_log = call.bound("q shape rate scale lower.tail log.p")
    if call.is_set(is_log) or (rate and scale):
        raise NotWorkedOut
    side = "<=" if is_lower is None or call.dialect.holds(is_lower) else ">"
    rate = combined("/", _ONE, number_in(scale)) if scale else rate or _ONE
    return call.dialect.each_number(partial(continuous_laws.gamma, call.dialect, side), *_untabled([x, shape, rate]))


def _r_multinomial(call: Invocation) -> CodeValue:
    """R scales the probabilities so that they add up to 1."""
    x, size, prob = call.bound("x size prob")
    counts, shares = call.dialect.numbers(x), list(map(figures.as_meant, call.dialect.numbers(prob)))
    count, whole = call.dialect.total("+", counts), call.dialect.total("+", shares)
    if min(each.value for each in (*counts, *shares)) < 0 or (
        size is not None and number_in(size).value != count.value
    ):
        raise NotWorkedOut
    factors = [figures.as_meant(figures.factorial(count))]
    for hits, share in zip(counts, shares, strict=True):
        power = combined("**", combined("/", share, whole), whole_figure(exact_integer(hits), Storage.INTEGER))
        factors.append(combined("/", power, figures.factorial(hits)))
    return figures.from_library(call.dialect.total("*", factors))


def _frozen(call: Invocation, path: str, parameters: str) -> CodeValue:
    return LibraryName(path, tuple(map(number_in, _with_defaults(call, "", parameters))))


_R_LAWS: dict[str, tuple[_Probability, str]] = {
    "binom": (_finite, "size prob"),
    "hyper": (_finite, "m n k"),
    "geom": (_geometric, "prob"),
    "pois": (_poisson, "lambda"),
}
_R_CONTINUOUS: dict[str, tuple[_Probability, str]] = {
    "norm": (continuous_laws.normal, "mean=0 sd=1"),
    "exp": (continuous_laws.exponential, "rate=1"),
    "unif": (continuous_laws.uniform, "min=0 max=1"),
}
_R_WITH_NCP: dict[str, tuple[_Probability, str]] = {
    "pbeta": (continuous_laws.beta, "shape1 shape2"),
    "pchisq": (continuous_laws.chi_square, "df"),
}
_SCIPY_CONTINUOUS: dict[str, tuple[_Probability, str]] = {
    "scipy.stats.norm": _scipy_law(continuous_laws.normal, "", _ZERO, _ONE),
    "scipy.stats.expon": _scipy_law(continuous_laws.exponential, "", _ONE),
    "scipy.stats.uniform": _scipy_law(continuous_laws.uniform, "", _ZERO, _ONE),
    "scipy.stats.gamma": _scipy_law(continuous_laws.gamma, "a", _ONE),
    "scipy.stats.beta": _scipy_law(continuous_laws.beta, "a b"),
    "scipy.stats.chi2": _scipy_law(continuous_laws.chi_square, "df"),
}
_SCIPY_METHODS = {
    "pdf": ("=", "x"),
    "cdf": ("<=", "x"),
    "sf": (">", "x"),
    "ppf": (LOWER_POINT, "q"),
    "isf": (UPPER_POINT, "q"),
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
        for name, (probability, parameters) in (_R_LAWS | _R_CONTINUOUS).items()
        for letter, function in (("d", _r_mass), ("p", _r_tail))
    },
    **{
        "q" + name: partial(_r_tail, probability=probability, parameters=parameters, is_a_quantile=True)
        for name, (probability, parameters) in _R_CONTINUOUS.items()
    },
    **{
        name: partial(_r_central, probability=probability, parameters=parameters)
        for name, (probability, parameters) in _R_WITH_NCP.items()
    },
    "pgamma": _r_gamma,
    "dmultinom": _r_multinomial,
    "dnbinom": partial(_r_failures, function=partial(_r_mass, probability=_failures, parameters="size prob")),
    "pnbinom": partial(_r_failures, function=partial(_r_tail, probability=_failures, parameters="size prob")),
}

SCIPY_DISTRIBUTIONS: dict[str, Builtin] = {
    **{
        path: partial(_frozen, path=path, parameters=parameters)
        for path, (_, parameters) in (_SCIPY_LAWS | _SCIPY_CONTINUOUS).items()
    },
    **{
        f"{path}.{name}": partial(_scipy_probability, probability=probability, side=side, parameters=parameters)
        for path, (probability, parameters) in _SCIPY_LAWS.items()
        for name, side in (("pmf", "="), ("cdf", "<="), ("sf", ">"))
    },
    **{
        f"{path}.{name}": partial(_scipy_probability, probability=law, side=side, parameters=parameters, first=first)
        for path, (law, parameters) in _SCIPY_CONTINUOUS.items()
        for name, (side, first) in _SCIPY_METHODS.items()
    },
    **{f"scipy.stats.binom.{name}": partial(_binomial_moment, name=name) for name in ("mean", "var", "std")},
}
