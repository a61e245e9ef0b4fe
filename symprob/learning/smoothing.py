"""Alpha and beta: what they may be, and how they are told."""

from collections.abc import Mapping
from fractions import Fraction

from symprob.errors import ModelError
from symprob.exact.numbers import exact_text
from symprob.learning.options import Options
from symprob.phrases import shown

# Of those that do equally well, the first is taken.
GRID = tuple(map(Fraction, ("1", "1/2", "2", "1/10", "5", "10", "1/100", "1/1000")))


def check(options: Options) -> None:
    for name in ("smoothing", "beta", "prior_smoothing"):
        value = getattr(options, name)
        if isinstance(value, Fraction | int) and value < 0:
            raise ModelError(f"`{name}` is {exact_text(value)}, but it cannot be negative", hint="0 means none")


def beta_for(alpha: Fraction, values: int, options: Options) -> Fraction:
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
    beta = "α × the number of values" if options.beta is None else exact_text(options.beta)
    text = f"smoothing α = {exact_text(alpha)}, β = {beta}" if alpha or options.beta else "no smoothing"
    if options.prior_smoothing:
        prior = f"α = {exact_text(options.prior_smoothing)}"
        text += f", and {prior} on the prior" if alpha or options.beta else f", except {prior} on the prior"
    return f"{text}; {choice}" if choice else text


def among(alphas: list[Fraction]) -> str:
    return "α was chosen by leave-one-out from " + ", ".join(map(exact_text, sorted(alphas)))
