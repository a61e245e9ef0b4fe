"""What may follow `with`."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal


@dataclass(frozen=True)
class Options:
    smoothing: Fraction | Literal["auto"] = Fraction(0)
    beta: Fraction | None = None
    prior_smoothing: Fraction = Fraction(0)
    features: tuple[str, ...] | None = None
    text: str | None = None
    model: Literal["multinomial", "bernoulli"] | None = None  # for text, None is multinomial
    missing: tuple[str, ...] = ()
    case: Literal["keep", "fold"] | None = None
    encoding: str | None = None
    header: bool | None = None  # None takes the first row for the header, with a note if it looks like data
