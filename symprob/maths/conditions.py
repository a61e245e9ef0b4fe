"""Conditions on polynomials, and the shapes of the answers about them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from symprob.maths.numbers import Exact
from symprob.maths.polynomial import Polynomial

Link: TypeAlias = Literal["=", "!=", ">", ">="]
Point: TypeAlias = Mapping[int, Exact]  # a Fraction for each unknown, or a SymPy algebraic number


@dataclass(frozen=True)
class Sign:
    """`polynomial link 0`."""

    polynomial: Polynomial
    link: Link


@dataclass(frozen=True)
class All:
    """A conjunction. With no parts it is true."""

    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class Some:
    """A disjunction, also called a choice. With no parts it is false."""

    parts: tuple["Condition", ...]


Condition: TypeAlias = Sign | All | Some
ALWAYS, NEVER = All(()), Some(())


def has_sign(polynomial: Polynomial, link: Link) -> Condition:
    """`polynomial link 0`, which is `ALWAYS` or `NEVER` for a constant."""
    if not polynomial.is_constant:
        return Sign(polynomial, link)
    value = polynomial.constant
    return ALWAYS if {"=": value == 0, "!=": value != 0, ">": value > 0, ">=": value >= 0}[link] else NEVER


def every(conditions: Iterable[Condition]) -> Condition:
    """The conjunction, flattened and without repeats."""
    parts = tuple(dict.fromkeys(p for each in conditions for p in (each.parts if isinstance(each, All) else (each,))))
    return NEVER if NEVER in parts else parts[0] if len(parts) == 1 else All(parts)


def some(conditions: Iterable[Condition]) -> Condition:
    """The disjunction, flattened and without repeats."""
    parts = tuple(dict.fromkeys(p for each in conditions for p in (each.parts if isinstance(each, Some) else (each,))))
    return ALWAYS if ALWAYS in parts else parts[0] if len(parts) == 1 else Some(parts)


def negated_condition(condition: Condition) -> Condition:
    match condition:
        case Sign(polynomial, "=" | "!=" as link):
            return Sign(polynomial, "!=" if link == "=" else "=")
        case Sign(polynomial, link):
            return Sign(-polynomial, ">" if link == ">=" else ">=")
    return (some if isinstance(condition, All) else every)(map(negated_condition, condition.parts))


def unknowns_of(condition: Condition) -> set[int]:
    return {unknown for each in signs(condition) for unknown in each.polynomial.unknowns}


def signs(condition: Condition) -> Iterator[Sign]:
    """Every `Sign` in the condition, at any depth."""
    if isinstance(condition, Sign):
        yield condition
    else:
        yield from (each for part in condition.parts for each in signs(part))


@dataclass(frozen=True)
class End:
    """An end of an interval. `value` is None where there is no bound. `point` attains it, and is None if it is open."""

    value: "Exact | None"
    point: Point | None


@dataclass(frozen=True)
class Interval:
    """The values between two ends, which is one value if they are equal."""

    low: End
    high: End
