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
from symprob.tables.factor import Factor, Key, sizes_of
from symprob.tables.moduli import EXACT, REDUCED, Digits, Doubles
from symprob.tables.trees import Step

_MOST_TERMS = EXACT // REDUCED**2
_CELLS_IN_A_BATCH = 2**17
_CELLS_IN_A_JOB = 2**22  # of the inputs' residues
_PRIMES_IN_A_JOB = 256
_CELLS_WORTH_THREADS = 2_000_000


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

    def __init__(self, step: Step, variables: Mapping[Step, Sequence[Key]], sizes: Mapping[Key, int]) -> None:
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
        starts = range(0, self.terms, _MOST_TERMS)
        cuts = (slice(start, start + _MOST_TERMS) for start in starts)
        sums = (moduli.reduced(_times(left[..., cut], right[:, :, cut]), primes) for cut in cuts)
        return _Table(sum(sums, next(sums)), len(starts) * REDUCED)


def _times(left: Doubles, right: Doubles) -> Doubles:
    found = left * right if left.shape[3] == 1 else left @ right
    return found.reshape(len(found), -1)


class Program:
    """`steps` come parts first. A part that is not among them is among the `inputs`, which hold natural numbers."""

    def __init__(self, inputs: Mapping[Step, Factor], steps: Sequence[Step], outputs: Sequence[Step]) -> None:
        self._sizes, self._outputs = sizes_of(list(inputs.values())), outputs
        self._numbers = {step: factor.cells.ravel().tolist() for step, factor in inputs.items()}
        self._bounds = {step: max(1, int(max(numbers))) for step, numbers in self._numbers.items()}
        self._variables = {step: factor.variables for step, factor in inputs.items()}
        self._denominators = {step: factor.denominator for step, factor in inputs.items()}
        self._products: dict[Step, _Product] = {}
        for step in steps:
            first, second = step.parts
            self._products[step] = product = _Product(step, self._variables, self._sizes)
            self._variables[step] = product.variables
            self._bounds[step] = self._bounds[first] * self._bounds[second] * product.terms
            self._denominators[step] = self._denominators[first] * self._denominators[second]
        self._last_uses = {part: step for step in steps for part in step.parts} | dict.fromkeys(outputs)
        self._bound = max(self._bounds[step] for step in outputs)

    @property
    def fits(self) -> bool:
        return self._bound.bit_length() <= moduli.MOST_BITS

    def run(self, advance: Callable[[float], None]) -> list[Factor]:
        """The outputs. `advance` is told each share of the work as it is done."""
        inputs = {step: self._input(step) for step in self._numbers}
        if self._bound <= EXACT:
            tables = {step: each for step, each in inputs.items() if isinstance(each, _Table)}
            found = [each.rows.astype(np.int64).astype(object) for each in self._through(tables, np.empty((0, 1)))]
            advance(1)
        else:
            found = self._by_primes(inputs, advance)
        factors = []
        for step, cells in zip(self._outputs, found, strict=True):
            shape = [self._sizes[variable] for variable in self._variables[step]]
            factors.append(Factor(self._variables[step], cells.reshape(shape), self._denominators[step]))
        return factors

    def _input(self, step: Step) -> _Table | Digits:
        numbers, bound = self._numbers[step], self._bounds[step]
        if bound > EXACT:
            return Digits(numbers, bound)
        return _Table(np.fromiter(numbers, np.int64, len(numbers)).astype(np.float64)[None], bound)

    def _by_primes(
        self, inputs: dict[Step, _Table | Digits], advance: Callable[[float], None]
    ) -> list[NDArray[np.object_]]:
        primes = np.array(moduli.primes_past(self._bound), dtype=np.float64)[:, None]
        found = [np.empty((len(primes), step.cells), dtype=np.float32) for step in self._outputs]  # exact to 2^24
        batch = max(1, _CELLS_IN_A_BATCH // max(step.cells for step in self._bounds))

        def job(first: int, last: int) -> None:
            long = {
                step: each.residues(primes[first:last], first)
                for step, each in inputs.items()
                if isinstance(each, Digits)
            }
            for start in range(first, last, batch):
                end = min(start + batch, last)
                tables = {
                    step: _Table(each.rows, each.bound) for step, each in inputs.items() if isinstance(each, _Table)
                }
                tables |= {step: _Table(rows[start - first : end - first], REDUCED) for step, rows in long.items()}
                for place, table in zip(found, self._through(tables, primes[start:end]), strict=True):
                    table.reduce(primes[start:end])
                    place[start:end] = table.rows
                advance((end - start) / len(primes))

        cells = [step.cells for step in self._products]
        cores = threads.affordable(max(cells)) if sum(cells) * len(primes) > _CELLS_WORTH_THREADS else 1
        most = max(1, min(_PRIMES_IN_A_JOB, _CELLS_IN_A_JOB // sum(step.cells for step in inputs)))
        count = min(len(primes), cores * math.ceil(len(primes) / (cores * most)))
        cuts = [len(primes) * at // count for at in range(count + 1)]
        threads.run([partial(job, *cuts[at : at + 2]) for at in range(count)], cores)
        return [moduli.recovered(residues, primes) for residues in found]

    def _through(self, tables: dict[Step, _Table], primes: Doubles) -> list[_Table]:
        for step, product in self._products.items():
            threads.check()
            small, large = product.parts
            tables[step] = product(tables[small], tables[large], primes)
            for part in product.parts:
                if self._last_uses[part] is step:
                    del tables[part]
        return [tables[step] for step in self._outputs]
