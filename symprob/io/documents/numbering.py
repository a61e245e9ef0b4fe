"""A list item's number, in the styles that documents show it in."""

from typing import Literal, TypeAlias

NumberStyle: TypeAlias = Literal["1", "a", "A", "i", "I"]
BULLET = "•"

_ROMAN = {"c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def styled(number: int, style: NumberStyle) -> str:
    """The number in the style whose first item is `style`: 4 is `d` in the style `a`, and `IV` in the style `I`."""
    if style == "1" or not 0 < number < 400:
        return str(number)
    if style in "aA":
        turns, letter = divmod(number - 1, 26)
        return chr(ord(style) + letter) * (turns + 1)
    shown = ""
    for letters, worth in _ROMAN.items():
        times, number = divmod(number, worth)
        shown += letters * times
    return shown.upper() if style == "I" else shown


def whole_number(text: str | None, default: int) -> int:
    """The small whole number that a document gives, or the default if it gives anything else."""
    text = (text or "").strip()
    return int(text) if len(text) < 7 and text.removeprefix("-").isdecimal() else default
