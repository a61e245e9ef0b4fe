"""How values are written into text: by `print`, `paste`, `sprintf`, `%` and Python's formats."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from symprob.apps.grade.code import figures
from symprob.apps.grade.code.code_values import (
    CodeItems,
    CodeTable,
    CodeText,
    CodeValue,
    PrintedValue,
    UnknownValue,
    holds_random,
    plain_text,
    string,
)
from symprob.apps.grade.code.figures import CodeNumber, NotWorkedOut, Storage

FULL_DIGITS = 12  # an output that matches to this many significant digits is the value
R_DIGITS = 7
_ARRAY_DIGITS = 3  # NumPy prints 8 places, which for a small number are few digits
_MOST_SHOWN = 12
_HUNDRED = figures.whole_figure(100, Storage.INTEGER)
_FORMAT = re.compile(r"(?:.?[<>^=])?[-+ ]?#?\d*,?(?:\.(\d{1,3}))?([a-zA-Z%]?)")
_PERCENT_FIELD = re.compile(r"(%[-+ #]*\d*(?:\.\d+)?.?)", re.DOTALL)


def rounded(value: CodeValue, places: int, is_half_even: bool = False) -> CodeNumber | UnknownValue:
    """The number to so many places. At a tie that floats decide, it is unknown, and one of two."""
    if isinstance(value, UnknownValue):
        return value if value.ties and (value.ties[0].places or 0) <= places else replace(value, ties=())
    if not isinstance(value, CodeNumber):
        raise NotWorkedOut
    if value.places is not None and value.places <= places:
        return value
    found = figures.roundings(value, places, is_half_even)
    return found[0] if len(found) == 1 else UnknownValue(ties=tuple(found))


def to_significant(value: CodeValue, digits: int, is_half_even: bool = False) -> CodeNumber | UnknownValue:
    if isinstance(value, UnknownValue):
        return replace(value, ties=())
    if not isinstance(value, CodeNumber):
        raise NotWorkedOut
    return rounded(value, max(digits, 1) - 1 - figures.leading_place(value.value), is_half_even)


def times_hundred(value: CodeValue) -> CodeNumber | UnknownValue:
    if isinstance(value, CodeNumber):
        return figures.combined("*", _HUNDRED, value)
    return UnknownValue(holds_random(value))


def joined_texts(texts: Iterable[CodeText], between: str = "") -> CodeText:
    pieces: list[str | PrintedValue] = []
    for at, text in enumerate(texts):
        pieces += [between, *text.pieces] if at and between else text.pieces
    return CodeText(tuple(pieces))


def as_text(value: CodeValue, digits: int = FULL_DIGITS, with_names: bool = True) -> CodeText:
    """The value as it is printed with no format. A table of several cells, or a long vector, is one unknown value."""
    if isinstance(value, CodeText):
        return value
    if isinstance(value, UnknownValue) and value.is_numberless:
        return CodeText(())
    if isinstance(value, CodeNumber | UnknownValue):
        is_fraction = isinstance(value, CodeNumber) and value.storage == Storage.FRACTION
        return CodeText((PrintedValue(value, FULL_DIGITS if is_fraction else digits),))
    if isinstance(value, CodeTable):
        if len(value.cells) != 1:
            return as_text(UnknownValue())
        return as_text(CodeItems("vector", value.cells, tuple(map(string, value.names))), digits, with_names)
    if not isinstance(value, CodeItems):
        return CodeText(())
    if value.flavour in ("range", "iterator", "set") or len(value.items) > _MOST_SHOWN or value.size > 36:
        return as_text(UnknownValue(value.is_random))
    digits = _ARRAY_DIGITS if value.flavour == "array" else digits
    labels = [_label(key) for key in value.keys] or [""] * len(value.items)
    entries = [as_text(item, digits) for item in value.items]
    is_many = sum(isinstance(piece, PrintedValue) for entry in entries for piece in entry.pieces) > 1

    def marked(entry: CodeText, label: str) -> Iterator[str | PrintedValue]:
        for piece in entry.pieces:
            yield piece if isinstance(piece, str) else replace(piece, label=label, is_one_of_many=is_many)

    return joined_texts((CodeText(tuple(marked(e, x * with_names))) for e, x in zip(entries, labels, strict=True)), " ")


def _label(key: CodeValue) -> str:
    if isinstance(key, CodeItems):
        return ", ".join(map(_label, key.items))
    if isinstance(key, CodeNumber):
        return str(bool(key.value)) if key.storage == Storage.TRUTH else key.written
    return plain_text(key)


def formatted(value: CodeValue, form: str) -> CodeText:
    """The value under a format of Python's, such as `.2f` or `>8.1%`."""
    if not (found := _FORMAT.fullmatch(form)):
        raise NotWorkedOut
    precision, letter = int(found[1] or 6), found[2].lower()
    if letter in ("", "s") and found[1] is None:
        return as_text(value)
    if letter in ("f", "%"):
        shown = rounded(times_hundred(value) if letter == "%" else value, precision, is_half_even=True)
        return joined_texts([as_text(shown), string("%" * (letter == "%"))])
    if letter in ("e", "g", ""):
        return as_text(to_significant(value, precision + (letter == "e"), is_half_even=True))
    if letter in ("d", "i") and isinstance(value, CodeNumber):
        figures.exact_integer(value)
        return as_text(figures.stored_as(value, max(value.storage, Storage.INTEGER)))
    if letter in ("d", "i"):
        return as_text(UnknownValue(holds_random(value)))
    raise NotWorkedOut


def filled(template: CodeValue, values: Sequence[CodeValue]) -> CodeText:
    """What `sprintf` and Python's `%` make."""
    parts, waiting = [], list(reversed(values))
    for at, stretch in enumerate(_PERCENT_FIELD.split(plain_text(template))):
        if at % 2 == 0 or stretch == "%%":
            parts.append(string(stretch.replace("%%", "%")))
        elif waiting and stretch[-1].isalpha():
            parts.append(formatted(waiting.pop(), stretch[1:].lstrip("-+ #").replace("r", "s")))
        else:
            raise NotWorkedOut
    if waiting:
        raise NotWorkedOut
    return joined_texts(parts)
