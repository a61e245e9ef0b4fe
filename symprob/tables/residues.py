"""Runs many steps in machine arithmetic: once if the numbers fit a double, and otherwise once for each prime.

Each table carries a proved bound on its cells, and is reduced only when the next product could pass `EXACT`.
Primes share nothing, so they go in batches that fit the cache, and on all cores.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from symprob.tables import moduli, threads
from symprob.tables.extension import HEADROOM, Extension
from symprob.tables.factor import Factor, Key
from symprob.tables.moduli import EXACT, REDUCED, Digits, Doubles
from symprob.tables.trees import Contraction

_CELLS_IN_A_BATCH = 2**19
_CELLS_IN_A_JOB = 2**21  # of the inputs' residues
_PRIMES_IN_A_JOB = 256
_CELLS_WORTH_THREADS = 2_000_000


@dataclass(slots=True)
class Residues:
    """A factor as a run leaves it. The next run can take it as it is."""

    variables: tuple[Key, ...]
    shape: tuple[int, ...]
    rows: NDArray[np.float32]  # for each of the first primes; exact to 2^24
    denominator: int


def as_factor(table: Factor | Residues) -> Factor:
    if isinstance(table, Factor):
        return table
    return Factor(table.variables, moduli.recovered(table.rows).reshape(table.shape), table.denominator)


@dataclass(slots=True)
class _Table:
    """A row of cells for each prime, or one row for them all."""

    rows: Doubles
    bound: int

    def reduce(self, primes: Doubles) -> None:
        if self.bound > REDUCED:
            self.rows, self.bound = moduli.reduced(self.rows, primes), REDUCED


class _Matrices:
    """How to see a table as a stack of matrices, copying it only where its axes are out of order."""

    def __init__(self, variables: Sequence[Key], sizes: Mapping[Key, int], *groups: list[Key]) -> None:
        stack, rows, columns = groups
        self._flipped = bool(rows) and variables[-1] in rows
        groups = (stack, columns, rows) if self._flipped else groups
        self._shape = (-1, *(sizes[variable] for variable in variables))
        self._axes = (0, *(1 + variables.index(variable) for group in groups for variable in group))
        self._stacked = (-1, *(math.prod([sizes[variable] for variable in group]) for group in groups))

    def of(self, table: _Table) -> Doubles:
        matrices = table.rows.reshape(self._shape).transpose(self._axes).reshape(self._stacked)
        return matrices.swapaxes(2, 3) if self._flipped else matrices


class _Product:
    """One step. The larger part sets the order of the axes, so that it is copied in long runs or not at all."""

    def __init__(
        self, step: Contraction, variables: Mapping[Contraction, Sequence[Key]], sizes: Mapping[Key, int]
    ) -> None:
        self.parts = small, large = sorted(step.parts, key=lambda part: part.cells)
        stack = [key for key in variables[large] if key in small.scope and key in step.scope]
        inner = [key for key in variables[large] if key not in step.scope]
        rows = [key for key in variables[small] if key not in large.scope]
        columns = [key for key in variables[large] if key not in small.scope]
        self.variables, self.terms = (*stack, *rows, *columns), step.products // step.cells
        self._left = _Matrices(variables[small], sizes, stack, rows, inner)
        self._right = _Matrices(variables[large], sizes, stack, inner, columns)

    def __call__(self, small: _Table, large: _Table, primes: Doubles) -> _Table:
        if large.bound * min(small.bound, REDUCED) * self.terms > EXACT:
            large.reduce(primes)
        if large.bound * small.bound * self.terms > EXACT:
            small.reduce(primes)
        left, right = self._left.of(small), self._right.of(large)
        if (bound := small.bound * large.bound * self.terms) <= EXACT:
            return _Table(_times(left, right), bound)
        return _Table(moduli.matrix_product(left, right, primes), REDUCED)


def _times(left: Doubles, right: Doubles) -> Doubles:
    found = left * right if left.shape[3] == 1 else left @ right
    return found.reshape(len(found), -1)


def _prepared(table: Factor | Residues) -> _Table | Digits | Extension:
    if isinstance(table, Residues):
        return Extension(table.rows)
    numbers = table.cells.ravel().tolist()
    if (bound := max(1, int(max(numbers)))) > EXACT:
        return Digits(numbers, bound)
    return _Table(table.cells.astype(np.int64).astype(np.float64).reshape(1, -1), bound)


class Program:
    """`steps` come parts first. A part that is not among them is among the `inputs`, which hold natural numbers."""

    def __init__(
        self,
        inputs: Mapping[Contraction, Factor | Residues],
        steps: Sequence[Contraction],
        outputs: Sequence[Contraction],
    ) -> None:
        self._sizes = {
            key: size for each in inputs.values() for key, size in zip(each.variables, each.shape, strict=True)
        }
        self._inputs, self._outputs = {step: _prepared(table) for step, table in inputs.items()}, outputs
        bounds = {step: each.bound for step, each in self._inputs.items()}
        self._variables = {step: table.variables for step, table in inputs.items()}
        self._denominators = {step: table.denominator for step, table in inputs.items()}
        self._products: dict[Contraction, _Product] = {}
        for step in steps:
            first, second = step.parts
            self._products[step] = product = _Product(step, self._variables, self._sizes)
            self._variables[step] = product.variables
            bounds[step] = bounds[first] * bounds[second] * product.terms
            self._denominators[step] = self._denominators[first] * self._denominators[second]
        self._last_uses = {part: step for step in steps for part in step.parts} | dict.fromkeys(outputs)
        self._bound = max(bounds[step] for step in outputs) * HEADROOM

    @property
    def fits(self) -> bool:
        return self._bound.bit_length() <= moduli.MOST_BITS

    def run(self, advance: Callable[[float], None]) -> Sequence[Factor | Residues]:
        """The outputs. `advance` is told each share of the work as it is done."""
        short = {step: each for step, each in self._inputs.items() if isinstance(each, _Table)}
        shapes = {step: tuple([self._sizes[key] for key in self._variables[step]]) for step in self._outputs}
        if self._bound > EXACT or len(short) < len(self._inputs):
            found = zip(self._outputs, self._by_primes(short, advance), strict=True)
            return [Residues(self._variables[s], shapes[s], rows, self._denominators[s]) for s, rows in found]
        cells = [each.rows.astype(np.int64).astype(object) for each in self._through(short, np.empty((0, 1)))]
        advance(1)
        return [
            Factor(self._variables[step], its.reshape(shapes[step]), self._denominators[step])
            for step, its in zip(self._outputs, cells, strict=True)
        ]

    def _by_primes(
        self, short: dict[Contraction, _Table], advance: Callable[[float], None]
    ) -> list[NDArray[np.float32]]:
        primes = moduli.column(moduli.count_past(self._bound))
        found = [np.empty((len(primes), step.cells), dtype=np.float32) for step in self._outputs]
        batch = max(1, _CELLS_IN_A_BATCH // max(step.cells for step in self._variables))

        def job(first: int, last: int) -> None:
            long = {
                step: each.residues(primes[first:last], first)
                for step, each in self._inputs.items()
                if not isinstance(each, _Table)
            }
            for start in range(first, last, batch):
                end = min(start + batch, last)
                tables = {step: _Table(each.rows, each.bound) for step, each in short.items()}
                tables |= {step: _Table(rows[start - first : end - first], REDUCED) for step, rows in long.items()}
                for place, table in zip(found, self._through(tables, primes[start:end]), strict=True):
                    table.reduce(primes[start:end])
                    place[start:end] = table.rows
                advance((end - start) / len(primes))

        cells = [step.cells for step in self._products]
        cores = threads.affordable(max(cells)) if sum(cells) * len(primes) > _CELLS_WORTH_THREADS else 1
        most = max(1, min(_PRIMES_IN_A_JOB, _CELLS_IN_A_JOB // sum(step.cells for step in self._inputs)))
        count = min(len(primes), cores * math.ceil(len(primes) / (cores * most)))
        cuts = [len(primes) * at // count for at in range(count + 1)]
        threads.run([partial(job, *cuts[at : at + 2]) for at in range(count)], cores)
        return found

    def _through(self, tables: dict[Contraction, _Table], primes: Doubles) -> list[_Table]:
        for step, product in self._products.items():
            threads.check()
            small, large = product.parts
            tables[step] = product(tables[small], tables[large], primes)
            for part in product.parts:
                if self._last_uses[part] is step:
                    del tables[part]
        return [tables[step] for step in self._outputs]
