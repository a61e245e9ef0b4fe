"""Writing SVG. All text and all attributes pass through here, and are escaped here."""

import unicodedata
from collections.abc import Sequence
from html import escape

from symprob.maths.numbers import Exact
from symprob.render.decimals import decimal_of
from symprob.render.layout import NumberPiece
from symprob.render.screen import visible

Point = tuple[float, float]
Look = dict[str, str | float]  # attributes of an element

_FONT = 13
_MARGIN = 12
INK = "currentColor"
BLUE, ORANGE = "#3b82f6", "#d97706"  # these stand out from white and from black

_LONGEST_NAME = 30
_LONGEST_EXACT = 24
_LONGEST_DECIMAL = 8  # significant digits
# Inside a page the picture is not the root, so it takes the page's colours.
_STYLE = (
    "<style>svg:root{color:#1f2328;background:#fff}"
    "@media(prefers-color-scheme:dark){svg:root{color:#e6edf3;background:#14181d}}</style>"
)


class Canvas:
    """A picture being drawn. An attribute is given by its name with `_` for `-`, and a `tip` shows on hovering."""

    def __init__(self) -> None:
        self._parts: list[str] = []

    def add(self, tag: str, tip: str = "", **attributes: str | float) -> None:
        self._parts.append(_element(tag, _element("title", _safe(tip)) if tip else "", **attributes))

    def text(self, x: float, y: float, text: str, anchor: str = "start", tip: str = "", **more: str | float) -> None:
        """Writes a line of text whose middle is at the height `y`."""
        inside = _safe(text) + (_element("title", _safe(tip)) if tip and tip != text else "")
        self._parts.append(_element("text", inside, x=x, y=y + _FONT * 0.35, text_anchor=anchor, fill=INK, **more))

    def line(self, points: Sequence[Point], stroke: str = INK, **more: str | float) -> None:
        self.add("polyline", "", points=svg_points(points), fill="none", stroke=stroke, **more)

    def svg(self, width: float, height: float, title: str) -> str:
        """What was drawn from (0, 0) to this corner, with a margin."""
        across, down = round(width) + 2 * _MARGIN, round(height) + 2 * _MARGIN
        inside = "\n".join([_element("title", _safe(title)), _STYLE, *self._parts, ""])
        frame = {"viewBox": f"{-_MARGIN} {-_MARGIN} {across} {down}", "width": str(across), "height": str(down)}
        font = {"font_family": "system-ui, sans-serif", "font_size": str(_FONT)}
        return _element("svg", inside, xmlns="http://www.w3.org/2000/svg", role="img", **frame, **font) + "\n"


def _element(tag: str, inside: str, /, **attributes: str | float) -> str:
    written = "".join(
        f' {name.replace("_", "-")}="{_safe(value) if isinstance(value, str) else _short(value)}"'
        for name, value in attributes.items()
    )
    return f"<{tag}{written}>{inside}</{tag}>" if inside else f"<{tag}{written}/>"


def _safe(text: str) -> str:
    """A notebook would read what stands between two dollars as mathematics, so they are written as references."""
    return escape(visible(text)).replace("$", "&#36;")


def _short(number: float) -> str:
    return f"{number:.2f}".rstrip("0").rstrip(".")


def svg_points(points: Sequence[Point]) -> str:
    """The points as SVG lists them: `1,2 3.5,4`."""
    return " ".join(f"{_short(x)},{_short(y)}" for x, y in points)


def measure(text: str) -> float:
    """The text's width in pixels, on the generous side, since the reader's font is not known."""
    return _FONT * sum(map(_ems, visible(text)))


def _ems(char: str) -> float:
    if unicodedata.combining(char):
        return 0
    if unicodedata.east_asian_width(char) in "WF" or char in "MWmw@%…":
        return 1.02
    if char in " .,:;'|/()[]Iijlft":
        return 0.39
    return 0.64 if char.islower() or char.isdigit() else 0.74 if char.isalpha() else 0.84


def clipped(text: str, most: int = _LONGEST_NAME) -> str:
    """The text in `most` characters. Long names often differ only at the end, so the middle goes."""
    return text if len(text) <= most else f"{text[: most * 2 // 3]}…{text[-(most // 3 - 1) :]}"


def number_label(number: Exact, with_decimal: bool = False, in_decimals: bool = False) -> str:
    """The exact number if it is short. A decimal that is not exact always follows `≈`."""
    if in_decimals and (whole := decimal_of(number, _LONGEST_DECIMAL)) and whole.exact:
        return whole.text
    exact, decimal = NumberPiece(number).text, decimal_of(number)
    if decimal is None or decimal.text == exact:
        return exact
    if len(exact) > _LONGEST_EXACT:
        return decimal.text if decimal.exact else f"≈ {decimal.text}"
    return f"{exact} {'=' if decimal.exact else '≈'} {decimal.text}" if with_decimal else exact


def rough(number: float) -> str:
    """A number that a picture has worked out in floats, to the few digits that it may claim."""
    return f"{number:.{max(4, len(str(int(abs(number))))) if abs(number) < 1e9 else 4}g}".replace("-", "−")
