"""What is learned from data: counts, and the smoothing that turns them into fractions."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from symprob.errors import ModelError
from symprob.io.data.table import clean, number_in_cell
from symprob.maths.numbers import exact_text
from symprob.phrases import shown

States: TypeAlias = tuple[str, ...]

# Of those that do equally well, the first is taken.
GRID = tuple(map(Fraction, ("1", "1/2", "2", "1/10", "5", "10", "1/100", "1/1000")))


@dataclass(frozen=True, eq=False)
class Counted:
    """P(x | parents) = (N(x, parents) + alpha) / (N(parents) + beta). A row that the data never shows is left out."""

    name: str
    states: States
    parents: tuple[str, ...]
    counts: Mapping[States, Mapping[str, int]]  # by the parents' states; a count of 0 may be left out
    alpha: Fraction
    beta: Fraction  # at least alpha times the number of states

    def total(self, key: States) -> int:
        return sum(self.counts.get(key, {}).values())

    def row(self, key: States) -> dict[str, Fraction] | None:
        """None where nothing is known of it. It sums to less than 1 if beta leaves room for values never seen."""
        below, counts = self.total(key) + self.beta, self.counts.get(key, {})
        return {state: (counts.get(state, 0) + self.alpha) / below for state in self.states} if below else None


class Moments(NamedTuple):
    """Of some numbers. `scatter` is the sum of their squared distances from the mean."""

    size: int
    mean: Fraction
    scatter: Fraction

    def without(self, number: Fraction) -> "Moments":
        """Those of the others, of which there is at least one."""
        mean = (self.size * self.mean - number) / (self.size - 1)
        return Moments(self.size - 1, mean, self.scatter - (number - self.mean) * (number - mean))

    def variance(self, is_sample: bool) -> Fraction:
        return self.scatter / (self.size - is_sample)


@dataclass(frozen=True, eq=False)
class Measured:
    """A column of numbers that is normal in each class. Every variance is above 0."""

    name: str
    parent: str
    moments: Mapping[str, Moments]  # by the class
    is_sample: bool  # variances are over N - 1

    def normal(self, state: str) -> tuple[Fraction, Fraction]:
        """The mean and the variance."""
        return self.moments[state].mean, self.moments[state].variance(self.is_sample)


@dataclass(frozen=True)
class WordFactor:
    """((count + alpha) / (total + beta)) ** times, or with 1 minus that fraction for a word that is absent."""

    word: str
    count: int
    total: int
    alpha: Fraction
    beta: Fraction
    times: int
    is_absent: bool = False


class TextModel(Protocol):
    """A column of free text, given the class."""

    name: str
    parent: str

    @property
    def is_bernoulli(self) -> bool:
        """Whether it counts the messages that hold a word, and not the word's occurrences."""

    @property
    def size(self) -> int:
        """The number of words in the vocabulary."""

    def unknown_words(self, message: str) -> list[str]: ...

    def likelihood(self, message: str, state: str) -> Fraction | None:
        """None where the class has no words to go by."""

    def factors(self, message: str, state: str) -> list[WordFactor]: ...


@dataclass(frozen=True, eq=False)
class Learned:
    """`tables` come parents first. `smoothing` says in words which was used, and which variance."""

    tables: tuple[Counted, ...]
    text: TextModel | None
    smoothing: str
    notes: tuple[str, ...]
    gaussians: tuple[Measured, ...] = ()


@dataclass(frozen=True, eq=False)
class DataRows:
    """Each distinct row with how often it occurs. A missing cell is the empty string."""

    columns: tuple[str, ...]
    states: tuple[States, ...]
    counts: Mapping[States, int]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Options:
    """What may follow `with` in `naive_bayes`, `learn` and `data`."""

    smoothing: Fraction | Literal["auto"] = Fraction(0)
    beta: Fraction | None = None
    prior_smoothing: Fraction = Fraction(0)
    features: tuple[str, ...] | None = None
    text: str | None = None
    model: Literal["multinomial", "bernoulli"] | None = None  # for text, None is multinomial
    gaussian: tuple[str, ...] | Literal[True] = ()  # True is every feature
    variance: Literal["population", "sample"] | None = None  # None is population
    missing: tuple[str, ...] = ()
    case: Literal["keep", "fold"] | None = None
    encoding: str | None = None
    header: bool | None = None  # None takes the first row for the header, with a note if it looks like data

    @property
    def unrecorded(self) -> set[str]:
        """The cells that mean "not recorded", once they are cleaned."""
        return {"", *map(clean, self.missing)}


def require_no_negative(options: Options) -> None:
    """Refuse a negative `smoothing`, `beta` or `prior_smoothing`."""
    for name in ("smoothing", "beta", "prior_smoothing"):
        value = getattr(options, name)
        if isinstance(value, Fraction | int) and value < 0:
            raise ModelError(f"`{name}` is {exact_text(value)}, but it cannot be negative", hint="0 means none")


def beta_for(alpha: Fraction, values: int, options: Options) -> Fraction:
    """What is added to each total: `beta` if it is given, and else alpha for each value."""
    return alpha * values if options.beta is None else options.beta


def candidates(options: Options, sizes: Mapping[str, int]) -> list[Fraction]:
    """The alphas to choose from. `sizes` is the number of values of each column that is smoothed."""
    alphas = list(GRID) if options.smoothing == "auto" else [Fraction(options.smoothing)]
    if options.beta is None or not sizes:
        return alphas
    widest = max(sizes, key=sizes.__getitem__)
    if allowed := [alpha for alpha in alphas if alpha * sizes[widest] <= options.beta]:
        return allowed
    least = exact_text(min(alphas) * sizes[widest])
    message = f"with β = {exact_text(options.beta)}, the chances of the {sizes[widest]:,} values of {shown(widest)}"
    raise ModelError(f"{message} sum to more than 1", hint=f"make `beta` at least {least}, or leave it out")


def described(alpha: Fraction, options: Options, choice: str = "") -> str:
    """The smoothing in words, followed by `choice`, which says how alpha was picked."""
    beta = "α × the number of values" if options.beta is None else exact_text(options.beta)
    text = f"smoothing α = {exact_text(alpha)}, β = {beta}" if alpha or options.beta else "no smoothing"
    if options.prior_smoothing:
        prior = f"α = {exact_text(options.prior_smoothing)}"
        text += f", and {prior} on the prior" if alpha or options.beta else f", except {prior} on the prior"
    variance = "sample variances, over N − 1" if options.variance == "sample" else "population variances, over N"
    return "; ".join(filter(None, [text, choice, variance if options.gaussian else ""]))


def among(alphas: list[Fraction]) -> str:
    """The words for the alphas that leave-one-out chose from."""
    return "α was chosen by leave-one-out from " + ", ".join(map(exact_text, sorted(alphas)))


def options_from(settings: Mapping[str, Any]) -> Options:
    """Options as a program or a command line gives them, by name."""
    smoothing, beta, features = settings["smoothing"], settings["beta"], settings["features"]
    gaussian = settings["gaussian"]
    return Options(
        smoothing="auto" if smoothing == "auto" else _number("smoothing", smoothing),
        beta=None if beta is None else _number("beta", beta),
        prior_smoothing=_number("prior_smoothing", settings["prior_smoothing"]),
        features=None if features is None else _texts(features),
        text=settings["text"],
        model=_choice(settings, "model", "multinomial", "bernoulli"),
        gaussian=gaussian is True or (() if gaussian is None or gaussian is False else _texts(gaussian)),
        variance=_choice(settings, "variance", "population", "sample"),
        missing=() if settings["missing"] is None else _texts(settings["missing"]),
        case=_choice(settings, "case", "keep", "fold"),
        encoding=settings["encoding"],
        header=None if settings["header"] is None else bool(_choice(settings, "header", True, False)),
    )


def _number(name: str, value: object) -> Fraction:
    """A float stands for the decimal that it prints as."""
    number = value if isinstance(value, Fraction) else number_in_cell(str(value).strip())
    if number is None:
        hint = "give one such as 1, 0.5 or 1/2" + (", or `auto`" if name == "smoothing" else "")
        raise ModelError(f"`{name}` must be a number, not `{value}`", hint=hint)
    return number


def _texts(value: Any) -> tuple[str, ...]:
    return (str(value),) if isinstance(value, str | int | float) else tuple(map(str, value))


def _choice(settings: Mapping[str, Any], name: str, first: object, second: object) -> Any:
    if (value := settings[name]) is not None and value not in (first, second):
        raise ModelError(f"`{name}` cannot be `{value}`", hint=f"it is `{first}` or `{second}`")
    return value
