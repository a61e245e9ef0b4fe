"""A cell is text. This is what counts as the same text, and the order that values stand in."""

import re
import unicodedata
from collections.abc import Iterable
from fractions import Fraction

_UNSEEN = "\ufeff\u200b"
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?|[-+]?[0-9]+/[1-9][0-9]*")
_AMOUNT = re.compile(r"[-+−(]?[$€£₩¥]? ?[0-9.,][0-9.,' \xa0\u202f]*([eE][-+]?[0-9]+)? ?[%$€£)]?")
_LONGEST_NUMBER = 200


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip().strip(_UNSEEN).strip())


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())


def look(text: str) -> str:
    """What a reader sees, who takes no notice of full-width letters, kinds of space or a full stop at the end."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).removesuffix(".")


def number_in(text: str) -> Fraction | None:
    text = text.replace("−", "-")
    return Fraction(text) if len(text) <= _LONGEST_NUMBER and _NUMBER.fullmatch(text) else None


def looks_numeric(text: str) -> bool:
    """Also 1,5 and $1,200, which are surely numbers though it is not sure which."""
    return _AMOUNT.fullmatch(text) is not None and any(map(str.isdigit, text))


def ordered(values: Iterable[str]) -> tuple[str, ...]:
    """Numbers ascending, and then other text."""
    numbers = {value: number_in(value) for value in values}
    return tuple(sorted(numbers, key=lambda value: (numbers[value] is None, numbers[value] or 0, value)))


class Matcher:
    """Finds a cell among known values: exactly, or else apart from letter case, or else as the same number."""

    def __init__(self, states: Iterable[str], keep_case: bool = False) -> None:
        self._states = dict.fromkeys(states)
        self._alike: dict[str | Fraction | None, list[str]] = {}
        for state in self._states:
            if not keep_case:
                self._alike.setdefault(folded(state), []).append(state)
            if (number := number_in(state)) is not None:
                self._alike.setdefault(number, []).append(state)

    def matches(self, cell: str) -> list[str]:
        if cell in self._states:
            return [cell]
        return self._alike.get(folded(cell)) or self._alike.get(number_in(cell), [])
