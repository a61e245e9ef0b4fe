"""The gaussian columns of a classifier: from a row's cells to each class's normal densities."""

import sys
from collections.abc import Iterable, Sequence
from math import inf
from typing import TypeAlias

from symprob.apps.classify.doubles import Estimate, RoundedNormals
from symprob.io.data.counts import Measured, Options
from symprob.io.data.gaussians import no_number
from symprob.io.data.table import DataTable, clean, is_number, ratio_in
from symprob.maths.bell_products import BellProduct, BellShare, BellSum
from symprob.maths.bignum import Rational

Recorded: TypeAlias = Sequence[tuple[int, str]]  # numbers as they are written, each with its place among the columns


class Normals:
    """A row's cells for these columns stand together, from the place `start`."""

    def __init__(self, columns: Sequence[Measured], classes: Sequence[str], options: Options, start: int) -> None:
        self.columns, self._classes = columns, classes
        self._places = slice(start, start + len(columns))
        self._missing = options.unrecorded
        normals = [[column.normal(state) for column in columns] for state in classes]
        self._normals = [[tuple(map(Rational, normal)) for normal in each] for each in normals]
        self._doubles = RoundedNormals.of(normals)

    def count_rows(self, table: DataTable, rows: Iterable[tuple[int, Sequence[str], object]]) -> int:
        """Refuses a cell that is recorded and is no number."""
        count = 0
        for line, cells, _ in rows:
            count += 1
            for column, cell in zip(self.columns, cells[self._places], strict=True):
                if not is_number(cell) and (text := clean(cell)) not in self._missing and not is_number(text):
                    raise no_number(table.at(line), column.name, text)
        return count

    def recorded(self, cells: Sequence[str]) -> Recorded:
        """The row's cells that are recorded, which `count_rows` has found to be numbers."""
        return [(at, text) for at, text in enumerate(map(clean, cells[self._places])) if text not in self._missing]

    def factors(self, recorded: Recorded) -> list[tuple[str, list[BellProduct]]]:
        """Each cell, as `Height = 6`, with its density in each class."""
        return [(f"{self.columns[at].name} = {text}", self.bells([(at, text)])) for at, text in recorded]

    def bells(self, recorded: Recorded) -> list[BellProduct]:
        """For each class, the product of those densities."""
        numbers = [(at, _number(text)) for at, text in recorded]
        bells = []
        for normals in self._normals:
            squares, variances = Rational(0), Rational(1)
            for at, x in numbers:
                mean, variance = normals[at]
                squares += (x - mean) ** 2 / variance
                variances *= variance
            bells.append(BellProduct(1, squares / 2, variances, len(numbers)))
        return bells

    def weigh(
        self, weights: "Sequence[Rational | int]", recorded: Recorded
    ) -> "tuple[list[str], list[Rational | BellShare]]":
        """The best classes and the posterior, where some weight is above 0."""
        row = _Row(self, weights, recorded)
        estimate = self._doubles and self._doubles.estimate(weights, [(at, _double(text)) for at, text in recorded])
        if not estimate:
            return [self._classes[place] for place in row.scores().greatest], row.scores().shares()
        shares: list[Rational | BellShare] = [
            _Estimated(row, at, estimate) if weight else Rational(0) for at, weight in enumerate(weights)
        ]
        return [self._classes[estimate.best]], shares


def _number(text: str) -> Rational:
    number = ratio_in(text)
    assert number is not None
    return Rational(*number)


def _double(text: str) -> float:
    """The nearest to a number's text."""
    try:
        return float(text)
    except ValueError:  # a fraction, or a typeset minus
        number = _number(text)
        return int(number.numerator) / int(number.denominator) if abs(number) < sys.float_info.max else inf


class _Row:
    """Its exact scores are worked out only if doubles leave something open."""

    def __init__(self, normals: Normals, weights: "Sequence[Rational | int]", recorded: Recorded) -> None:
        self._normals, self._weights, self._recorded = normals, weights, recorded
        self._scores: BellSum | None = None

    def scores(self) -> BellSum:
        if self._scores is None:
            self._scores = BellSum(list(map(BellProduct.weighted, self._normals.bells(self._recorded), self._weights)))
        return self._scores


class _Estimated(BellShare):
    def __init__(self, row: _Row, place: int, estimate: Estimate) -> None:
        super().__init__(row.scores, (place,))
        self._place, self._estimate = place, estimate

    def figures(self, count: int) -> tuple[str, int]:
        return self._estimate.figures(self._place, count) or super().figures(count)
