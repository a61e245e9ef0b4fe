"""What an accepted derivation leaves behind."""

from dataclasses import dataclass
from fractions import Fraction

from symprob.exact.arithmetic import Scalar
from symprob.model.terms import Term


@dataclass(frozen=True)
class RoundedResult:
    """A number that a chain arrived at by accepted roundings. A later chain may use it for the same quantity."""

    quantity: Term
    exact: Scalar  # the value that the facts gave the quantity
    spelling: tuple[Fraction, int]  # the size of the number, and the places that it was written with
