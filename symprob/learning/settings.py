"""Options as a program or a command line gives them."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from symprob.errors import ModelError
from symprob.learning.cells import number_in
from symprob.learning.options import Options


def options_from(settings: Mapping[str, Any]) -> Options:
    smoothing, beta, features = settings["smoothing"], settings["beta"], settings["features"]
    return Options(
        smoothing="auto" if smoothing == "auto" else _number("smoothing", smoothing),
        beta=None if beta is None else _number("beta", beta),
        prior_smoothing=_number("prior_smoothing", settings["prior_smoothing"]),
        features=None if features is None else _texts(features),
        text=settings["text"],
        model=None if settings["model"] is None else _choice("model", settings["model"], "multinomial", "bernoulli"),
        missing=() if settings["missing"] is None else _texts(settings["missing"]),
        case=None if settings["case"] is None else _choice("case", settings["case"], "keep", "fold"),
        encoding=settings["encoding"],
        header=None if settings["header"] is None else bool(_choice("header", settings["header"], True, False)),
    )


def _number(name: str, value: object) -> Fraction:
    """A float stands for the decimal that it prints as."""
    number = value if isinstance(value, Fraction) else number_in(str(value).strip())
    if number is None:
        hint = "give one such as 1, 0.5 or 1/2" + (", or `auto`" if name == "smoothing" else "")
        raise ModelError(f"`{name}` must be a number, not `{value}`", hint=hint)
    return number


def _texts(value: Any) -> tuple[str, ...]:
    return (str(value),) if isinstance(value, str | int | float) else tuple(map(str, value))


def _choice(name: str, value: Any, first: object, second: object) -> Any:
    if value not in (first, second):
        raise ModelError(f"`{name}` cannot be `{value}`", hint=f"it is `{first}` or `{second}`")
    return value
