"""Lines up what code would print with what a document says that it printed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from symprob.apps.grade.code import figures
from symprob.apps.grade.code.code_values import PrintedValue
from symprob.apps.grade.code.figures import CodeNumber, Storage
from symprob.apps.grade.code.printing import FULL_DIGITS
from symprob.maths import numbers

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?![\d,])(?:\.\d+)?|\d+(?:\.\d+|\.(?=[\s\]e]))?|\.\d+)(?:[eE][-+]?\d{1,3}(?!\d))?"
_TRUTHS = {"TRUE": 1, "True": 1, "FALSE": 0, "False": 0}
_TOKEN = re.compile(
    rf"(?P<value>(?:(?<![\w)])-)?{_NUMBER}(?:/{_NUMBER})?|\b(?:TRUE|True|FALSE|False|NaN|nan|-?[iI]nf)\b)|[^\W\d]\w*",
    re.ASCII,
)
_MARGIN = re.compile(r"^(?:#[#>] ?)?(?: *\[\[?\d+\]\]?|Out ?\[\d*\]:)?")
_FRACTION = re.compile(r"Fraction\((-?\d+), (\d+)\)")
_WRAPPER = re.compile(r"\bnp\.(?:(?:float|int)\d+|(True|False)_)")
_NOTICE = re.compile(
    r"Warning\b|\S+:\d+: \w*Warning|Error\b|\w+Error\b|Traceback|Loading required|Attaching package|The following obj"
    r"|[─━ℹ✔✖]|-- |Rows: \d|Requirement already|Collecting |CPU times|Wall time|`\w+\(\)` using"
)
_MORE_NOTICE = re.compile(r"\s|$|[a-z][^=:]*$")
_OBJECT = re.compile(r"\s*(?:[\[(]?<[\w.]+[ :>]|Text\()")
# What R prints around a table of one cell: a tibble's size, the column's name and type, and the row's number.
_ONE_CELL = re.compile(
    r"^(?:# A tibble: 1 [x×] 1\n|A (?:tibble|data\.frame|matrix): 1 [x×] 1.{0,20}\n)?"
    r"(?: +\[,1\] *\n\[1,\]|(?P<name> +[^\s\d].{0,80}\n)\d+)"
    r"(?P<cell> +(?:-?\d[-+\d.e]*|TRUE|FALSE)) *$(?!\n(?:\d+ |\[2,))",
    re.MULTILINE,
)
_MOST_PAIRS = 100_000
_LONGEST_VALUE = 2_000
_FEWEST_DIGITS = 3
_ANY_VALUE, _OTHER_VALUE, _SAME_WORD, _SAME_VALUE = 2, 3, 4, 8  # what each kind of pair is worth


@dataclass(frozen=True)
class OutputToken:
    """A word or a value, and its place in the output."""

    text: str
    is_value: bool
    row: int = 0
    start: int = 0


def output_lines(output: str) -> list[str]:
    """The output without its margins, warnings, the names of plots and the frame around a lone cell."""
    lines, is_in_notice = [], False
    for typed in output.splitlines():
        line = _MARGIN.sub("", typed)
        is_indexed = "[" in typed[: len(typed) - len(line)]
        is_in_notice = bool(_NOTICE.match(line) or (is_in_notice and not is_indexed and _MORE_NOTICE.match(line)))
        if not is_in_notice and not _OBJECT.match(line):
            lines.append(_WRAPPER.sub(r"\1", _FRACTION.sub(r"\1/\2", line)))
    return _ONE_CELL.sub(r"\g<name>\g<cell>", "\n".join(lines)).split("\n")


def tokens_in(text: str, row: int = 0) -> list[OutputToken]:
    return [OutputToken(found[0], bool(found["value"]), row, found.start()) for found in _TOKEN.finditer(text)]


def _read(printed: str) -> Fraction | None:
    top, _, bottom = printed.replace(",", "").partition("/")
    if len(printed) > _LONGEST_VALUE or printed.lstrip("-")[0].isalpha():
        return None
    divisor = numbers.read_decimal(bottom or "1")
    return numbers.read_decimal(top) / divisor if divisor else None


def agrees(number: CodeNumber, printed: str, digits: int) -> bool:
    """Whether the output is the number, to the significant digits that are printed."""
    if number.storage == Storage.TRUTH or printed in _TRUTHS:
        return number.storage == Storage.TRUTH and _TRUTHS.get(printed) == number.value
    if (shown := _read(printed)) is None:
        return False
    if number.value == 0:
        return abs(shown) <= 2 * Fraction(number.error)
    written = len(printed.lower().partition("e")[0].replace(".", "").lstrip("-0"))
    if digits < FULL_DIGITS and "/" not in printed:  # a hidden setting may have asked for fewer
        digits = min(FULL_DIGITS, max(written, min(digits, _FEWEST_DIGITS)))
    unit = Fraction(10) ** (figures.leading_place(number.value) + 1 - digits)
    gap = max(abs(end - shown) for end in figures.enclosing_fractions(number.value))
    return gap <= (unit / 2 + unit / 1000 if digits < FULL_DIGITS else unit)


def agreeing(slot: PrintedValue, printed: str) -> CodeNumber | None:
    """The slot's number, or the side of its tie, that the output shows."""
    candidates = [slot.value] if isinstance(slot.value, CodeNumber) else slot.value.ties
    return next((number for number in candidates if agrees(number, printed, slot.digits)), None)


def aligned(expected: Sequence[OutputToken | PrintedValue], found: Sequence[OutputToken]) -> dict[int, int]:
    """The place in `found` of each expected word or value that has one, in the pairing that fits best."""
    kept = list(range(len(found)))
    if len(expected) * len(found) > _MOST_PAIRS:  # the middle of a long output is left untied
        half = _MOST_PAIRS // len(expected) // 2
        kept = kept[:half] + kept[len(kept) - half :]
    verdicts: dict[tuple[int, str], int] = {}

    def worth(at: int, token: OutputToken) -> int:
        wanted = expected[at]
        if isinstance(wanted, OutputToken):
            return _SAME_WORD * (wanted.text == token.text)
        if not token.is_value:
            return 0
        if not isinstance(wanted.value, CodeNumber) and not wanted.value.ties:
            return _ANY_VALUE
        if (at, token.text) not in verdicts:
            verdicts[at, token.text] = _SAME_VALUE if agreeing(wanted, token.text) else _OTHER_VALUE
        return verdicts[at, token.text]

    if len(expected) == len(found) and all(worth(at, token) not in (0, _OTHER_VALUE) for at, token in enumerate(found)):
        return {at: at for at in range(len(found))}
    best = [[0] * (len(kept) + 1) for _ in range(len(expected) + 1)]
    for i in reversed(range(len(expected))):
        for j in reversed(range(len(kept))):
            best[i][j] = max(best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + worth(i, found[kept[j]]))
    pairs, i, j = {}, 0, 0
    while i < len(expected) and j < len(kept):
        gain = worth(i, found[kept[j]])
        if gain and best[i][j] == best[i + 1][j + 1] + gain:
            pairs[i] = kept[j]
            i, j = i + 1, j + 1
        elif best[i][j] == best[i][j + 1]:
            j += 1
        else:
            i += 1
    return pairs
