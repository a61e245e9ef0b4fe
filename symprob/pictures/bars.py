"""Bars for a table of probabilities."""

from symprob.model.claims import Query
from symprob.model.terms import Prob
from symprob.pictures.canvas import BLUE, INK, Canvas, clipped, measure, number_label
from symprob.render.decimals import estimate
from symprob.results import Table

_MOST_ROWS = 120
_LENGTH = 260
_BAR_ROW = 22
_DIGITS = 20


def bars_svg(table: Table, query: Query) -> str | None:
    """The longest bar fills the width, and each has its number. None unless every row has a number."""
    if not isinstance(query, Prob) or not 2 <= len(table.rows) <= _MOST_ROWS:
        return None
    numbers = [row.exact for row in table.rows if row.exact is not None]
    sizes = [size for number in numbers if (size := estimate(number, _DIGITS)) is not None]
    if len(sizes) < len(table.rows) or not max(sizes):
        return None
    heading, most = ", ".join(map(clipped, table.variables)), max(sizes)
    names = [", ".join(map(clipped, row.values)) for row in table.rows]
    canvas, left, title = Canvas(), max(map(measure, [heading, *names])) + 8, clipped(table.query, 60)
    canvas.text(left - 8, 8, heading, "end", opacity=0.7)
    canvas.text(left + 6, 8, title, opacity=0.7)
    right = left + 6 + measure(title)
    for at, (name, number, size) in enumerate(zip(names, numbers, sizes, strict=True), 1):
        y, words = 8 + at * _BAR_ROW, number_label(number, with_decimal=True)
        length = max(float(size / most) * _LENGTH, 1) if size else 0  # only 0 has no bar
        canvas.text(left - 8, y, name, "end", tip=", ".join(table.rows[at - 1].values))
        canvas.add("rect", x=left, y=y - 8, width=length, height=16, fill=BLUE)
        canvas.text(left + length + 6, y, words)
        right = max(right, left + length + 6 + measure(words))
    bottom = len(names) * _BAR_ROW + 19
    canvas.line([(left, 19), (left, bottom)], INK, opacity=0.5)
    return canvas.svg(right, bottom, f"Bars for {table.query}")
