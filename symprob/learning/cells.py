"""A cell is text. This is what counts as the same text, and the order that values stand in."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from fractions import Fraction

_UNSEEN = "\ufeff\u200b"
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?|[-+]?[0-9]+/[1-9][0-9]*")
_AMOUNT = re.compile(r"[-+−(]?[$€£₩¥]? ?[0-9.,][0-9.,' \xa0\u202f]*([eE][-+]?[0-9]+)? ?[%$€£)]?")
_LONGEST_NUMBER = 200

# What a spreadsheet shows, and exports, in place of a value that it could not work out.
NO_VALUE = "#N/A"
SPREADSHEET_ERRORS = frozenset(
    [NO_VALUE, "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"]
)


def clean(cell: str) -> str:
    """The cell's value, without the spaces round it. A spreadsheet's error, such as `#N/A`, is an empty cell."""
    text = unicodedata.normalize("NFC", cell.strip().strip(_UNSEEN).strip())
    return "" if text in SPREADSHEET_ERRORS else text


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


def is_free_text(cells: Sequence[str], fewest_words: int = 4) -> bool:
    """Whether most cells differ and they average so many words. A date spelt out has too many numbers to pass."""
    pieces = [piece for cell in cells for piece in cell.split()]
    words = sum(not any(map(str.isdigit, piece)) for piece in pieces)
    return words >= fewest_words * len(cells) and 3 * words > 2 * len(pieces) and 2 * len(set(cells)) > len(cells)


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
