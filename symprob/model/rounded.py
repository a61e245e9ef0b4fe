"""What an accepted derivation leaves behind."""

from dataclasses import dataclass

from symprob.model.terms import Const, Term


@dataclass(frozen=True)
class RoundedResult:
    """A number that a chain arrived at by accepted roundings. A later chain may use it for the same quantity."""

    quantity: Term
    number: Const
