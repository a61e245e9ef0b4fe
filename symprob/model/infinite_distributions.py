"""The named distributions with infinitely many values. Importing this module adds them to `DISTRIBUTIONS`.

To add one, write a subclass of `Continuous` or `Unbounded` under `@distribution(...)` at the end of this file.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import ClassVar, Self

from symprob.model.distributions import (
    CHANCE_SYMBOLS,
    Argument,
    Chance,
    ClosedForm,
    NamedDistribution,
    NoRow,
    as_term,
    difference,
    distribution,
)
from symprob.model.functions import UNDEFINED, fold, outcome_of
from symprob.model.support import Integers, Reals, Support
from symprob.model.terms import (
    ONE,
    TRUE,
    ZERO,
    Calculus,
    Const,
    DummyVariable,
    Op,
    Param,
    Term,
    Terms,
    all_of,
    is_op,
    joined,
    minus,
    op,
    parameters_in,
    walk,
)

_TWO, _HALF, _PI = Const(2), as_term(Fraction(1, 2)), op("pi")
_MOST_ARRIVALS = 6  # whose Poisson masses are written one by one


def _exp(exponent: Term) -> Term:
    return op("^", op("e"), exponent)


def _times(*factors: Term) -> Term:
    return op("*", *factors)


def _negated(term: Term) -> Term:
    if isinstance(term, Const) and isinstance(term.value, int | Fraction) and term.value > 0:
        return Const(-term.value, term.written and f"-{term.written}")
    return op("neg", term)


def _decay(rate: Term, x: Term) -> Term:
    """e^(-λx), with a number first and no factor of 1."""
    first, *rest = sorted(
        (each for each in (rate, x) if each != ONE), key=lambda each: not isinstance(each, Const)
    ) or [ONE]
    return _exp(joined("*", [_negated(first), *rest], ONE))


def _squared(term: Term) -> Term:
    return op("^", term, _TWO)


def _is_false(test: Term) -> bool:
    """Whether a test on numbers fails. One with a name in it may yet hold."""
    is_plain = all(isinstance(part, Const | Op) for part in walk(test))
    return is_plain and outcome_of(test, {}) in (False, UNDEFINED)


class AnyNumber(Argument):
    """Any real number, or a formula in unknown parameters."""

    may_be_unknown = True

    def checked(self, term: Term) -> Term:
        if _is_false(op("=", term, term)):
            raise NoRow(f"{self.role} is undefined")
        return term


class Positive(AnyNumber):
    """A number above 0."""

    def allows(self, term: Term) -> Term:
        return op(">", term, ZERO)

    def checked(self, term: Term) -> Term:
        if _is_false(self.allows(term)):
            raise NoRow(f"{self.role} must be above 0")
        return term


class SuccessChance(Chance):
    """A chance above 0, so that a success comes in the end."""

    def allows(self, term: Term) -> Term:
        return op("and", op(">", term, ZERO), op("<=", term, ONE))

    def checked(self, term: Term) -> Term:
        if _is_false(self.allows(term)):
            raise NoRow(f"{self.role} must be above 0, and at most 1")
        return term


class InfiniteDistribution(NamedDistribution):
    """A named distribution with infinitely many values.

    Where books disagree on what its last argument means, or on what it counts, `readings` lists each choice with the
    symbols that name the argument so. A draw's `reading` is one of them, and its arguments stay as they were written.
    """

    readings: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    has_no_memory: ClassVar[bool] = False

    @property
    def is_disputed(self) -> bool:
        """Whether another reading would give another distribution, as it would not for `N(0, 1)`."""
        return bool(self.reading) and (isinstance(self, Unbounded) or self.arguments[-1] != ONE)

    def written(self, arguments: Sequence[str]) -> str:
        *first, last = arguments
        return super().written([*first, f"{self.reading} = {last}"] if self.reading else arguments)

    def reading_in_words(self) -> str:
        """Says which reading is in use, for the notes of an answer. Empty where there is only one."""
        return f"the last argument of `{self.name}` is its {self.reading}" if self.reading else ""

    def cdf(self, x: Term) -> ClosedForm | None:
        """P(X <= x) for an `x` that it `covers`. None if a book would use the `tail`, or a sum or an integral."""
        return None

    def tail(self, x: Term) -> ClosedForm | None:
        """P(X > x) for an `x` that it `covers`, or for the whole number before its first."""
        return None


class Continuous(InfiniteDistribution):
    """A distribution with a density."""

    def support(self) -> Support:
        return Reals()

    def mass(self, k: Term) -> Term:
        return ZERO

    def ends(self) -> tuple[Term | None, Term | None]:
        return None, None

    def covers(self, x: Term) -> Term:
        low, high = self.ends()
        return all_of([*([op(">", x, low)] if low else []), *([op("<", x, high)] if high else [])])

    @abstractmethod
    def density(self, x: Term) -> Term:
        """f(x) for an `x` that it `covers`, as a textbook writes it."""

    def quantile(self, level: Term) -> ClosedForm | None:
        """The x at which the CDF has this level, which is between 0 and 1."""
        return None


class Unbounded(InfiniteDistribution):
    """A distribution on the whole numbers from some first one."""

    def support(self) -> Support:
        return Integers()

    def written(self, arguments: Sequence[str]) -> str:
        return NamedDistribution.written(
            self, [*arguments, f"counting = {self.reading}"] if self.reading else arguments
        )


@distribution("geometric", aliases=("geom", "geo"))
class Geometric(Unbounded):
    """The trials up to the first success, p (1 - p)^(k - 1); or the failures before it, p (1 - p)^k."""

    example = "K ~ geometric(1/6, counting = trials)"
    summary = "until a success"
    in_words = "geometric with success probability {}{counting}"
    readings: ClassVar = {"trials": (), "failures": ()}
    has_no_memory = True

    chance = SuccessChance("the chance", *CHANCE_SYMBOLS)

    @classmethod
    def signature(cls) -> str:
        return "geometric(chance, counting = …)"

    def reading_in_words(self) -> str:
        return f"`geometric` counts {self.reading}, from {int(self.reading == 'trials')}"

    def ends(self) -> tuple[Term, None]:
        return (ONE if self.reading == "trials" else ZERO), None

    def mass(self, k: Term) -> Term:
        failures = difference(k, ONE) if self.reading == "trials" else k
        return _times(op("^", minus(ONE, self.chance), failures), self.chance)

    def tail(self, x: Term) -> ClosedForm:
        failures = x if self.reading == "trials" else fold(op("+", x, ONE), {})
        cited = "k" if self.reading == "trials" else "(k + 1)"
        return ClosedForm(op("^", minus(ONE, self.chance), failures), f"a geometric has tail (1 - p)^{cited}")

    def mean(self) -> ClosedForm:
        if self.reading == "trials":
            return ClosedForm(op("/", ONE, self.chance), "a geometric that counts trials has mean 1/p")
        odds = op("/", minus(ONE, self.chance), self.chance)
        return ClosedForm(odds, "a geometric that counts failures has mean (1 - p)/p")

    def variance(self) -> ClosedForm:
        return ClosedForm(
            op("/", minus(ONE, self.chance), _squared(self.chance)), "a geometric has variance (1 - p)/p²"
        )

    def general(self) -> NamedDistribution:
        return NegativeBinomial((ONE, self.chance), self.reading)


@distribution("negative_binomial", aliases=("negbin", "negbinom", "nbinom", "nb", "negativebinomial", "pascal"))
class NegativeBinomial(Unbounded):
    """The trials up to the r-th success, or the failures before it. With f failures: C(f + r - 1, f) p^r (1 - p)^f."""

    example = "M ~ negative_binomial(3, 1/2, counting = failures)"
    summary = "until some successes"
    additive_arguments = 1
    in_words = "negative binomial with {} successes and success probability {}{counting}"
    readings: ClassVar = {"trials": (), "failures": ()}
    sum_law = "Independent waits for successes that have the same chance add up to a negative binomial"

    successes = Positive("the number of successes", "r", "k", "m", "n", "size")
    chance = SuccessChance("the chance", *CHANCE_SYMBOLS)

    @classmethod
    def signature(cls) -> str:
        return "negative_binomial(successes, chance, counting = …)"

    def reading_in_words(self) -> str:
        return f"`negative_binomial` counts {self.reading}"

    def fits(self) -> Term:
        return op("=", op("floor", self.successes), self.successes) if self.reading == "trials" else TRUE

    def check(self) -> None:
        if _is_false(self.fits()):
            raise NoRow("to count trials, the number of successes must be whole")

    def ends(self) -> tuple[Term, None]:
        return (self.successes if self.reading == "trials" else ZERO), None

    def mass(self, k: Term) -> Term:
        r, p = self.successes, self.chance
        failures = difference(k, r) if self.reading == "trials" else k
        ways = op("/", op("Γ", op("+", failures, r)), _times(op("Γ", r), op("!", failures)))
        return _times(ways, op("^", p, r), op("^", minus(ONE, p), failures))

    def written_mass(self, k: Term) -> Term:
        r, p = self.successes, self.chance
        if fold(op("=", op("floor", r), r), {}) != TRUE:
            return self.mass(k)
        earlier = difference(r, ONE)
        trials, failures = (minus(k, ONE), minus(k, r)) if self.reading == "trials" else (op("+", k, earlier), k)
        return _times(op("C", fold(trials, {}), earlier), op("^", p, r), op("^", minus(ONE, p), fold(failures, {})))

    def mean(self) -> ClosedForm:
        r, p = self.successes, self.chance
        if self.reading == "trials":
            return ClosedForm(op("/", r, p), "a negative binomial that counts trials has mean r/p")
        failures = op("/", _times(r, minus(ONE, p)), p)
        return ClosedForm(failures, "a negative binomial that counts failures has mean r(1 - p)/p")

    def variance(self) -> ClosedForm:
        r, p = self.successes, self.chance
        return ClosedForm(
            op("/", _times(r, minus(ONE, p)), _squared(p)), "a negative binomial has variance r(1 - p)/p²"
        )


@distribution("poisson", aliases=("pois", "poi", "po"))
class Poisson(Unbounded):
    """A count of rare events: e^(-λ) λ^k / k!."""

    example = "N ~ poisson(2)"
    summary = "a count of rare events"
    is_eponymous = True
    additive_arguments = 1
    in_words = "Poisson with mean {}"
    sum_law = "A sum of independent Poissons is Poisson, and the means add"

    rate = Positive("the mean", "λ", "lambda", "μ", "mu", "mean", "m")

    def ends(self) -> tuple[Term, None]:
        return ZERO, None

    def mass(self, k: Term) -> Term:
        return op("/", _times(_exp(op("neg", self.rate)), op("^", self.rate, k)), op("!", k))

    def mean(self) -> ClosedForm:
        return ClosedForm(self.rate, "a Poisson has mean λ")

    def variance(self) -> ClosedForm:
        return ClosedForm(self.rate, "a Poisson has variance λ")


@distribution("continuous_uniform")
class ContinuousUniform(Continuous):
    """The density 1/(b - a) from a to b."""

    example = "X ~ uniform(0, 60)"
    summary = "any number between"

    low = AnyNumber("the lower end", "a", "min", "lower", "α", "θ1")
    high = AnyNumber("the upper end", "b", "max", "upper", "β", "θ2")

    @classmethod
    def signature(cls) -> str:
        return "uniform(a, b)"

    def fits(self) -> Term:
        return op("<", self.low, self.high)

    def check(self) -> None:
        if _is_false(self.fits()):
            raise NoRow("the lower end must be below the upper one")

    def ends(self) -> tuple[Term, Term]:
        return self.low, self.high

    def covers(self, x: Term) -> Term:
        return op("and", op(">=", x, self.low), op("<=", x, self.high))

    def mean(self) -> ClosedForm:
        return ClosedForm(op("/", op("+", self.low, self.high), _TWO), "a uniform has mean (a + b)/2")

    def variance(self) -> ClosedForm:
        width = minus(self.high, self.low)
        return ClosedForm(op("/", _squared(width), Const(12)), "a uniform has variance (b - a)²/12")

    def density(self, x: Term) -> Term:
        return op("/", ONE, difference(self.high, self.low))

    def quantile(self, level: Term) -> ClosedForm:
        x = op("+", self.low, _times(level, minus(self.high, self.low)))
        return ClosedForm(_times(level, self.high) if self.low == ZERO else x, "solve (x - a)/(b - a) = p for x")


@distribution("exponential", aliases=("exp", "expo", "expon"))
class Exponential(Continuous):
    """A wait with no memory: λ e^(-λx)."""

    example = "T ~ exponential(rate = 2)"
    summary = "a wait"
    in_words = "exponential with {reading} {}"
    readings: ClassVar = {"rate": ("λ", "lambda"), "mean": ("scale",)}
    has_no_memory = True

    pace = Positive("the rate or the mean", "β", "beta", "θ", "theta")

    @classmethod
    def signature(cls) -> str:
        return "exponential(rate = …)"

    def reading_in_words(self) -> str:
        return f"the argument of `exponential` is its {self.reading}"

    @property
    def rate(self) -> Term:
        return self.pace if self.reading == "rate" else fold(op("/", ONE, self.pace), {})

    def ends(self) -> tuple[Term, None]:
        return ZERO, None

    def covers(self, x: Term) -> Term:
        return op(">=", x, ZERO)

    def density(self, x: Term) -> Term:
        return _times(self.rate, _exp(op("neg", _times(self.rate, x))))

    def tail(self, x: Term) -> ClosedForm:
        if self.reading == "mean":
            return ClosedForm(_exp(op("/", _negated(x), self.pace)), "an exponential has tail e^(-x/θ)")
        return ClosedForm(_decay(self.rate, x), "an exponential has tail e^(-λx)")

    def quantile(self, level: Term) -> ClosedForm:
        log = op("log", minus(ONE, level))
        if self.reading == "mean":
            return ClosedForm(_times(op("neg", self.pace), log), "solve 1 - e^(-x/θ) = p for x")
        return ClosedForm(op("/", op("neg", log), self.rate), "solve 1 - e^(-λx) = p for x")

    def mean(self) -> ClosedForm:
        if self.reading == "mean":
            return ClosedForm(self.pace, "")
        return ClosedForm(op("/", ONE, self.rate), "an exponential has mean 1/λ")

    def variance(self) -> ClosedForm:
        if self.reading == "mean":
            return ClosedForm(_squared(self.pace), "an exponential with mean θ has variance θ²")
        return ClosedForm(op("/", ONE, _squared(self.rate)), "an exponential has variance 1/λ²")

    def general(self) -> NamedDistribution:
        return Gamma((ONE, self.rate), "rate")


@distribution("gamma", aliases=("γ", "erlang"))
class Gamma(Continuous):
    """The wait for the r-th arrival: λ^r x^(r - 1) e^(-λx) / Γ(r)."""

    example = "G ~ gamma(3, rate = 2)"
    summary = "a sum of waits"
    additive_arguments = 1
    in_words = "gamma with shape {} and {reading} {}"
    readings: ClassVar = {"rate": ("λ", "lambda"), "scale": ()}
    sum_law = "Independent exponentials or gammas with the same rate add up to a gamma"

    shape = Positive("the shape", "α", "alpha", "r", "k", "a", "n")
    pace = Positive("the rate or the scale", "β", "beta", "θ", "theta")

    @classmethod
    def signature(cls) -> str:
        return "gamma(shape, rate = …)"

    @property
    def rate(self) -> Term:
        return self.pace if self.reading == "rate" else fold(op("/", ONE, self.pace), {})

    def ends(self) -> tuple[Term, None]:
        return ZERO, None

    def density(self, x: Term) -> Term:
        r, rate = self.shape, self.rate
        kernel = _times(op("^", rate, r), op("^", x, difference(r, ONE)), _exp(op("neg", _times(rate, x))))
        return op("/", kernel, op("Γ", r))

    def tail(self, x: Term) -> ClosedForm | None:
        shape = fold(self.shape, {})
        if not isinstance(shape, Const) or _is_false(op("=", op("floor", shape), shape)):
            return None
        if shape == ONE:
            return ClosedForm(_decay(self.rate, x), "with shape 1 it is exponential")
        mean = fold(_times(self.rate, x), {}) if self.rate != ONE else x
        if (arrivals := int(shape.value)) > _MOST_ARRIVALS:
            k = DummyVariable("j" if "k" in parameters_in(mean) else "k")
            total: Term = Calculus("series", k, (ZERO, Const(arrivals - 1)), Poisson((mean,)).mass(k))
        else:
            powers = [ONE, mean, *(op("/", op("^", mean, Const(k)), op("!", Const(k))) for k in range(2, arrivals))]
            total = _times(_exp(_negated(mean)), op("+", *powers))
        return ClosedForm(total, f"a gamma's tail: fewer than {arrivals} Poisson arrivals")

    def mean(self) -> ClosedForm:
        if self.reading == "scale":
            return ClosedForm(_times(self.shape, self.pace), "a gamma has mean αθ")
        return ClosedForm(op("/", self.shape, self.rate), "a gamma has mean r/λ")

    def variance(self) -> ClosedForm:
        if self.reading == "scale":
            return ClosedForm(_times(self.shape, _squared(self.pace)), "a gamma has variance αθ²")
        return ClosedForm(op("/", self.shape, _squared(self.rate)), "a gamma has variance r/λ²")

    def plus(self, other: Self) -> "Gamma | None":
        shape = fold(op("+", self.shape, other.shape), {})
        return Gamma((shape, self.rate), "rate") if self.rate == other.rate else None

    def times(self, factor: Fraction) -> NamedDistribution | None:
        return Gamma((self.shape, fold(op("/", self.rate, Const(factor)), {})), "rate") if factor > 0 else None


@distribution("chisquare", aliases=("chisq", "chi2", "chisquared"))
class ChiSquare(Continuous):
    """The sum of k squares of standard normals: a gamma with shape k/2 and rate 1/2."""

    example = "Q ~ chisquare(5)"
    summary = "squares of normals"
    additive_arguments = 1
    in_words = "chi-square with {} degrees of freedom"

    df = Positive("the degrees of freedom", "k", "n", "r", "ν", "nu")

    def ends(self) -> tuple[Term, None]:
        return ZERO, None

    def mean(self) -> ClosedForm:
        return ClosedForm(self.df, "a chi-square has mean k")

    def variance(self) -> ClosedForm:
        return ClosedForm(_times(_TWO, self.df), "a chi-square has variance 2k")

    def general(self) -> Gamma:
        return Gamma((fold(op("/", self.df, _TWO), {}), _HALF), "rate")

    def density(self, x: Term) -> Term:
        return self.general().density(x)

    def tail(self, x: Term) -> ClosedForm | None:
        found = self.general().tail(x)
        return found and ClosedForm(found.term, "the tail of a gamma with rate 1/2")


class _Gaussian(Continuous):
    """A normal, or a function of one, given by that normal's mean and by its SD or variance."""

    readings: ClassVar = {"sd": ("σ", "sigma", "std", "stdev", "sdlog"), "var": ("variance",)}

    centre = AnyNumber("the mean", "mean", "μ", "mu", "m", "loc", "meanlog")
    spread = Positive("the SD or the variance")

    @classmethod
    def signature(cls) -> str:
        return f"{cls.name}(mean, sd = …)"

    def reading_in_words(self) -> str:
        return f"the second argument of `{self.name}` is {'an SD, `sd`' if self.reading == 'sd' else 'a variance'}"

    @property
    def sd(self) -> Term:
        """In `N(μ, σ^2)` it is σ, which `fits` holds above 0."""
        if self.reading == "sd":
            return self.spread
        if is_op(self.spread, "^") and isinstance(self.spread.operands[0], Param) and self.spread.operands[1] == _TWO:
            return self.spread.operands[0]
        return fold(op("sqrt", self.spread), {})

    @property
    def var(self) -> Term:
        return fold(op("^", self.spread, _TWO), {}) if self.reading == "sd" else self.spread

    def fits(self) -> Term:
        return op(">", self.sd, ZERO) if isinstance(self.sd, Param) else TRUE

    def _at_level(self, level: Term) -> Term:
        spread = op("Φ⁻¹", level) if self.sd == ONE else _times(self.sd, op("Φ⁻¹", level))
        return spread if self.centre == ZERO else op("+", self.centre, spread)

    def _bell(self, x: Term) -> Term:
        exponent = op("/", op("^", minus(x, self.centre), _TWO), _times(_TWO, self.var))
        return op("/", _exp(op("neg", exponent)), _times(self.sd, op("sqrt", _times(_TWO, _PI))))


@distribution("normal", aliases=("n", "norm", "gaussian", "gauss", "mvn", "n2"))
class Normal(_Gaussian):
    """The bell curve: e^(-(x - μ)² / (2σ²)) / (σ √(2π))."""

    example = "W ~ normal(100, sd = 15)"
    summary = "the bell curve"
    in_words = "normal with mean {} and {reading} {}"

    def density(self, x: Term) -> Term:
        return self._bell(x)

    def quantile(self, level: Term) -> ClosedForm:
        return ClosedForm(self._at_level(level), "solve Φ((x - μ)/σ) = p for x")

    def mean(self) -> ClosedForm:
        return ClosedForm(self.centre, "a normal has mean μ")

    def variance(self) -> ClosedForm:
        return ClosedForm(self.var, "a normal has variance σ²")

    def plus(self, other: Self) -> "Normal":
        centre, var = op("+", self.centre, other.centre), op("+", self.var, other.var)
        return Normal((fold(centre, {}), fold(var, {})), "var")

    def times(self, factor: Fraction) -> NamedDistribution | None:
        centre, var = _times(Const(factor), self.centre), _times(Const(factor**2), self.var)
        return Normal((fold(centre, {}), fold(var, {})), "var") if factor else None


@distribution("lognormal", aliases=("lognorm",))
class LogNormal(_Gaussian):
    """e^Z for a normal Z, which its arguments describe."""

    example = "S ~ lognormal(0, sd = 1)"
    summary = "its log is normal"

    def ends(self) -> tuple[Term, None]:
        return ZERO, None

    def density(self, x: Term) -> Term:
        return op("/", self._bell(op("log", x)), x)

    def mean(self) -> ClosedForm:
        return ClosedForm(_exp(op("+", self.centre, op("/", self.var, _TWO))), "a lognormal has mean e^(μ + σ²/2)")

    def variance(self) -> ClosedForm:
        spread = _times(minus(_exp(self.var), ONE), _exp(op("+", _times(_TWO, self.centre), self.var)))
        return ClosedForm(spread, "a lognormal has variance (e^(σ²) - 1) e^(2μ + σ²)")

    def quantile(self, level: Term) -> ClosedForm:
        return ClosedForm(_exp(self._at_level(level)), "solve Φ((log(x) - μ)/σ) = p for x")


@distribution("beta", aliases=("β",))
class Beta(Continuous):
    """A share between 0 and 1: x^(a - 1) (1 - x)^(b - 1) Γ(a + b) / (Γ(a) Γ(b))."""

    example = "Θ ~ beta(2, 3)"
    summary = "an unknown chance"
    in_words = "beta with parameters {} and {}"

    a = Positive("each argument", "α", "alpha", "r", "shape1")
    b = Positive("each argument", "β", "beta", "s", "shape2")

    def ends(self) -> tuple[Term, Term]:
        return ZERO, ONE

    def mean(self) -> ClosedForm:
        return ClosedForm(op("/", self.a, op("+", self.a, self.b)), "a beta has mean a/(a + b)")

    def variance(self) -> ClosedForm:
        total = op("+", self.a, self.b)
        spread = op("/", _times(self.a, self.b), _times(_squared(total), op("+", total, ONE)))
        return ClosedForm(spread, "a beta has variance ab/((a + b)² (a + b + 1))")

    def density(self, x: Term) -> Term:
        a, b = self.a, self.b
        scale = op("/", op("Γ", op("+", a, b)), _times(op("Γ", a), op("Γ", b)))
        return _times(scale, op("^", x, difference(a, ONE)), op("^", minus(ONE, x), difference(b, ONE)))


@distribution("pareto")
class Pareto(Continuous):
    """A heavy tail from a minimum m: α m^α / x^(α + 1)."""

    example = "L ~ pareto(1, 3)"
    summary = "a heavy tail"
    is_eponymous = True

    minimum = Positive("the minimum", "m", "xm", "x_m", "min")
    shape = Positive("the shape", "α", "alpha", "a")

    def ends(self) -> tuple[Term, None]:
        return self.minimum, None

    def covers(self, x: Term) -> Term:
        return op(">=", x, self.minimum)

    def density(self, x: Term) -> Term:
        top = _times(self.shape, op("^", self.minimum, self.shape))
        return op("/", top, op("^", x, op("+", self.shape, ONE)))

    def tail(self, x: Term) -> ClosedForm:
        return ClosedForm(op("^", op("/", self.minimum, x), self.shape), "a Pareto has tail (m/x)^α")

    def quantile(self, level: Term) -> ClosedForm:
        root = op("^", minus(ONE, level), op("/", ONE, self.shape))
        return ClosedForm(op("/", self.minimum, root), "solve 1 - (m/x)^α = p for x")


@distribution("cauchy")
class Cauchy(Continuous):
    """Tails so heavy that there is no mean: s / (π (s² + (x - m)²))."""

    example = "C ~ cauchy(0, 1)"
    summary = "it has no mean"
    is_eponymous = True
    additive_arguments = 2
    sum_law = "A sum of independent Cauchys is Cauchy, and the locations and the scales add"

    location = AnyNumber("the location", "m", "loc", "x0", "x_0", "median")
    scale = Positive("the scale", "s", "γ", "gamma")

    def density(self, x: Term) -> Term:
        squares = op("+", op("^", self.scale, _TWO), op("^", minus(x, self.location), _TWO))
        return op("/", self.scale, _times(_PI, squares))

    def cdf(self, x: Term) -> ClosedForm:
        standard = x if self.arguments == (ZERO, ONE) else op("/", minus(x, self.location), self.scale)
        return ClosedForm(op("+", _HALF, op("/", op("arctan", standard), _PI)), "the Cauchy CDF")

    def quantile(self, level: Term) -> ClosedForm:
        spread = _times(self.scale, op("tan", _times(_PI, minus(level, _HALF))))
        return ClosedForm(op("+", self.location, spread), "solve 1/2 + arctan((x - m)/s)/π = p for x")

    def times(self, factor: Fraction) -> Self | None:
        arguments = _times(Const(factor), self.location), _times(Const(abs(factor)), self.scale)
        return replace(self, arguments=tuple(fold(each, {}) for each in arguments)) if factor else None


@distribution("weibull")
class Weibull(Continuous):
    """A lifetime with shape k and scale s, whose tail is e^(-(x/s)^k)."""

    example = "L ~ weibull(shape = 2, scale = 10)"
    summary = "a lifetime"
    on_the_order = "the tail is `e^(-(x/scale)^shape)`"
    is_eponymous = True

    shape = Positive("the shape")
    scale = Positive("the scale")

    @classmethod
    def signature(cls) -> str:
        return "weibull(shape = …, scale = …)"

    def written(self, arguments: Sequence[str]) -> str:
        return super().written([f"{name} = {text}" for name, text in zip(self.parameters, arguments, strict=True)])

    def ends(self) -> tuple[Term, None]:
        return ZERO, None

    def density(self, x: Term) -> Term:
        k, power = self.shape, op("^", self.scale, self.shape)
        return op("/", _times(k, op("^", x, difference(k, ONE)), _exp(op("neg", op("/", op("^", x, k), power)))), power)

    def tail(self, x: Term) -> ClosedForm:
        power = op("^", op("/", x, self.scale), self.shape)
        return ClosedForm(_exp(op("neg", power)), "a Weibull has tail e^(-(x/s)^k)")

    def quantile(self, level: Term) -> ClosedForm:
        root = op("^", op("neg", op("log", minus(ONE, level))), op("/", ONE, self.shape))
        return ClosedForm(_times(self.scale, root), "solve 1 - e^(-(x/s)^k) = p for x")

    def _gamma(self, order: Term) -> Term:
        return op("Γ", op("+", ONE, op("/", order, self.shape)))

    def mean(self) -> ClosedForm:
        return ClosedForm(_times(self.scale, self._gamma(ONE)), "a Weibull has mean s Γ(1 + 1/k)")

    def variance(self) -> ClosedForm:
        spread = _times(_squared(self.scale), minus(self._gamma(_TWO), _squared(self._gamma(ONE))))
        return ClosedForm(spread, "a Weibull has variance s² (Γ(1 + 2/k) - Γ(1 + 1/k)²)")


@distribution("student_t", aliases=("t", "student", "studentt"))
class StudentT(Continuous):
    """Student's t with ν degrees of freedom, whose density is a multiple of (1 + x²/ν)^(-(ν + 1)/2)."""

    example = "T ~ student_t(5)"
    summary = "a bell with heavy tails"
    is_eponymous = True

    freedom = Positive("the degrees of freedom", "ν", "nu", "df", "n", "k", "r")

    def density(self, x: Term) -> Term:
        n = self.freedom
        power = fold(op("/", op("+", n, ONE), _TWO), {})
        height = op("/", op("Γ", power), _times(op("sqrt", _times(n, _PI)), op("Γ", fold(op("/", n, _TWO), {}))))
        return _times(height, op("^", op("+", ONE, op("/", _squared(x), n)), _negated(power)))


class JointNormal(InfiniteDistribution):
    """Several normals drawn together. Its arguments are the means, and then the covariances row by row."""

    name = "normal"

    def support(self) -> Support:
        return Reals()

    def mass(self, k: Term) -> Term:
        return ZERO

    def at(self, values: Mapping[str, object]) -> Self:
        return self

    def split(self, width: int) -> tuple[Terms, list[Terms]]:
        """The means and the rows of covariances, for a draw of this many variables."""
        return self.arguments[:width], [self.arguments[width * row : width * (row + 1)] for row in range(1, width + 1)]

    def legal(self) -> Term:
        return TRUE  # that the covariances are positive semidefinite is found as they are factored
