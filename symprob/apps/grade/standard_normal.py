"""The standard normal as students use it: a Z that the sheet never names, and a table that is read to two places."""

import re
from fractions import Fraction
from itertools import product

from symprob.apps.grade.event_phrases import probability_mentions
from symprob.maths.numbers import Scalar, from_sympy, order, parameters, to_sympy
from symprob.teaching.check.rounding.normal_table import needs_a_table

_BELOW, _ABOVE = r"<=?|[≤⩽]|\\l(?:eq?(?:slant)?|t)(?![A-Za-z])", r">=?|[≥⩾]|\\g(?:eq?(?:slant)?|t)(?![A-Za-z])"
_INEQUALITY = re.compile(f"({_BELOW}|{_ABOVE})")
_SCORE = re.compile(r"(?i)z(?:[\W_].*|\d*|scores?|val\w*)|.*[_. ]z")
_ROUGH_Z = Fraction(1, 20)
_MOST_ENTRIES = 4


def with_z_as_phi(text: str) -> str:
    """The text with Φ for each probability that only compares Z with something: `P(Z > 2)` is `(1 - Φ(2))`."""
    for mention in reversed(list(probability_mentions(text))):
        if area := _area([each.strip() for each in _INEQUALITY.split(mention.inside)]):
            text = f"{text[: mention.start]} ({area}){text[mention.end :]}"
    return text


def _area(pieces: list[str]) -> str:
    sides, rises = pieces[::2], {re.fullmatch(_BELOW, each) is not None for each in pieces[1::2]}
    if len(rises) != 1:
        return ""
    match sides if rises.pop() else sides[::-1]:
        case ["Z" | "z", high]:
            return f"Φ({high})"
        case [low, "Z" | "z"]:
            return f"1 - Φ({low})"
        case [low, "Z" | "z", high]:
            return f"Φ({high}) - Φ({low})"
        case ["|Z|" | "|z|", high]:
            return f"2 Φ({high}) - 1"
        case [low, "|Z|" | "|z|"]:
            return f"2 - 2 Φ({low})"
    return ""


def is_a_z_score(name: str) -> bool:
    return _SCORE.fullmatch(name) is not None


def may_be_read_roughly(value: Scalar, key: Scalar, margin: Scalar) -> bool:
    """Whether the key may come to within `margin` of the value, if each z in it is taken to one place only."""
    if parameters(key) or not needs_a_table(key):
        return False
    from symprob.maths.special import Phi, Phi_inv

    formula = to_sympy(key)
    entries = sorted(formula.atoms(Phi, Phi_inv), key=str)[:_MOST_ENTRIES]
    shifts = [to_sympy(_ROUGH_Z), to_sympy(-_ROUGH_Z)]
    moved = ([Phi(each.args[0] + by) if isinstance(each, Phi) else each + by for by in shifts] for each in entries)
    ends = [formula.xreplace(dict(zip(entries, corner, strict=True))) - to_sympy(value) for corner in product(*moved)]
    gaps = [from_sympy(each) for each in ends if each.is_finite is not False]
    return any(order(each, margin) <= 0 for each in gaps) and any(order(each, -margin) >= 0 for each in gaps)
