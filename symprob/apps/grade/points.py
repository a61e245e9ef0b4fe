"""Points, which are exact fractions: what a mark earns, and how they are read and written."""

import re
from dataclasses import dataclass
from fractions import Fraction

from symprob.apps.grade.marks import Mark, SheetQuestion

_WRITTEN = re.compile(r"[0-9]{1,30}/0{0,9}[1-9][0-9]{0,29}|[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30}")
_PLACES = 4


@dataclass(frozen=True)
class Scheme:
    """What a question is worth where the sheet does not say, and the share of that which a slip earns."""

    points: Fraction = Fraction(1)
    slip_share: Fraction = Fraction(1, 2)

    def worth(self, question: SheetQuestion) -> Fraction:
        return self.points if question.points is None else question.points

    def earned(self, mark: Mark) -> Fraction | None:
        """None while it is to be reviewed."""
        if mark.status == "review":
            return None
        if mark.status in ("correct", "carried"):
            return self.worth(mark.question)
        return self.worth(mark.question) * (self.slip_share if mark.status == "wrong" and mark.is_a_slip else 0)


def read_points(text: str) -> Fraction | None:
    """The number written as `2`, `0.5` or `1/3`, or None."""
    return Fraction(text) if _WRITTEN.fullmatch(text) else None


def points_decimal(points: Fraction) -> str:
    """To at most four places. A spreadsheet would take `1/3` for a date."""
    whole, part = divmod(round(points * 10**_PLACES), 10**_PLACES)
    return f"{whole}.{part:0{_PLACES}}".rstrip("0").rstrip(".")


def points_text(points: Fraction) -> str:
    """Exact: a short decimal, or else a fraction."""
    decimal = points_decimal(points)
    return decimal if Fraction(decimal) == points else str(points)


def points_number(points: Fraction) -> int | float:
    """For JSON, which has no fractions."""
    return points.numerator if points.denominator == 1 else float(points)
