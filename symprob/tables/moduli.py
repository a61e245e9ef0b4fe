"""Natural numbers as their residues modulo many primes, held in doubles, and back.

A double holds every integer up to 2^53, and sums and products that stay below it are exact in any order. Every
array here holds integers of magnitude at most `EXACT`, so nothing is ever rounded.
"""

import math
from functools import cache, lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from symprob import budget
from symprob.tables.cells import Cells

Doubles: TypeAlias = NDArray[np.float64]

EXACT = 2**52
REDUCED = 2**22  # no residue is greater in magnitude
PRIME_BITS = 22.98  # for estimates
MOST_BITS = 40_000  # 2,500 digits of 16 bits, or 1,750 primes: either times 2^16 times 2^23 is below `EXACT`

_MOST_TERMS = EXACT // REDUCED**2
_SIEVED = 2**15
_CELLS_IN_CACHE = 2**15
_DIGITS_AT_ONCE = 2**18


@cache
def _primes() -> list[int]:
    """The greatest below 2^23, of which the first is 2^23 - 15."""
    start = 2 * REDUCED - _SIEVED
    is_prime = np.ones(_SIEVED, dtype=bool)
    for divisor in (2, *range(3, math.isqrt(2 * REDUCED) + 1, 2)):
        is_prime[-start % divisor :: divisor] = False
    return [start + int(at) for at in np.flatnonzero(is_prime)[::-1]]


def first_primes(count: int) -> list[int]:
    return _primes()[:count]


def column(count: int) -> Doubles:
    return np.array(first_primes(count), dtype=np.float64)[:, None]


def count_past(bound: int) -> int:
    """How many primes have a product greater than the bound, which has at most `MOST_BITS`."""
    count = bound.bit_length() // 23
    product = math.prod(first_primes(count))
    while product <= bound:
        product *= _primes()[count]
        count += 1
    return count


def reduced(numbers: Doubles, primes: Doubles) -> Doubles:
    """A row for each prime, from one row or as many. `primes` is a column.

    The quotient is only an estimate, but whatever whole number it is, the remainder is exact and congruent. It is
    within 1/2 + 2^-21 of the true one, so the remainder is at most p/2 + 4 in magnitude, which is below `REDUCED`.
    """
    found, inverses = np.empty((len(primes), numbers.shape[1])), 1 / primes
    rows = max(1, _CELLS_IN_CACHE // (numbers.shape[1] or 1))
    for row in range(0, len(primes), rows):
        for start in range(0, numbers.shape[1], _CELLS_IN_CACHE):
            across, along = slice(row, row + rows), slice(start, start + _CELLS_IN_CACHE)
            part, place = numbers[across if len(numbers) > 1 else slice(1), along], found[across, along]
            np.multiply(part, inverses[across], out=place)
            np.rint(place, out=place)
            place *= primes[across]
            np.subtract(part, place, out=place)
    return found


def matrix_product(left: Doubles, right: Doubles, primes: Doubles) -> Doubles:
    """`left @ right` for reduced numbers, reduced. Its first axis is for the primes, and the rest come out flat."""
    starts = range(0, left.shape[-1], _MOST_TERMS)
    parts = (left[..., start : start + _MOST_TERMS] @ right[..., start : start + _MOST_TERMS, :] for start in starts)
    sums = (reduced(part.reshape(len(part), -1), primes) for part in parts)
    total = sum(sums, next(sums))
    return reduced(total, primes) if len(starts) > 1 else total


class Digits:
    """Long numbers in base 2^16, from which one matrix product gives their residues."""

    def __init__(self, numbers: list[int], bound: int) -> None:
        self.bound, self._cells, self._places = bound, len(numbers), None
        if 4 * numbers.count(0) > len(numbers):
            self._places = np.flatnonzero(np.fromiter(map(bool, numbers), bool, len(numbers)))
            numbers = list(filter(None, numbers))
        width = bound.bit_length() // 16 + 1
        packed = b"".join([number.to_bytes(2 * width, "little") for number in numbers])
        self._digits = np.frombuffer(packed, "<u2").reshape(-1, width)

    def residues(self, primes: Doubles, first: int) -> Doubles:
        """`primes` is a column of ours, from number `first` on."""
        width = self._digits.shape[1]
        powers = _powers((first + len(primes)).bit_length(), width.bit_length())[first : first + len(primes), :width]
        sums, step = np.empty((len(primes), len(self._digits))), _DIGITS_AT_ONCE // width
        for start in range(0, len(self._digits), step):
            np.matmul(
                powers, self._digits[start : start + step].astype(np.float64).T, out=sums[:, start : start + step]
            )
        if self._places is None:
            return reduced(sums, primes)
        found = np.zeros((len(primes), self._cells))
        found[:, self._places] = reduced(sums, primes)
        return found


@lru_cache(maxsize=64)
def _powers(count_bits: int, width_bits: int) -> Doubles:
    """The powers of 2^16 modulo each prime."""
    primes = np.array(first_primes(2**count_bits), dtype=np.int64)[:, None]
    powers, step = np.ones_like(primes), 2**16 % primes
    for _ in range(width_bits):
        powers, step = np.hstack([powers, powers * step % primes]), step * step % primes
    return powers.astype(np.float64)


@lru_cache(maxsize=32)
def _basis(count: int) -> tuple[int, NDArray[np.uint16]]:
    """The primes' product, and the digits of the numbers that are 1 modulo one prime and 0 modulo the others."""
    modulus = math.prod(primes := first_primes(count))
    width = 2 * (modulus.bit_length() // 32 + 3)  # an even number, with room for a sum of `count` multiples
    units = ((others := modulus // prime) * pow(others % prime, -1, prime) for prime in primes)
    packed = b"".join(unit.to_bytes(2 * width, "little") for unit in units)
    return modulus, np.frombuffer(packed, "<u2").reshape(count, width)


def recovered(residues: NDArray[np.float32]) -> Cells:
    """The least natural number with each column of reduced residues, by the Chinese remainder theorem."""
    (modulus, digits), primes = _basis(len(residues)), column(len(residues))
    basis, step = digits.astype(np.float64), _DIGITS_AT_ONCE // digits.shape[1]
    found, places = np.zeros(residues.shape[1], dtype=object), np.flatnonzero(residues.any(axis=0))
    for start in range(0, len(places), step):
        budget.check_timeout()
        part = residues[:, places[start : start + step]]
        sums = (part + primes * (part < 0)).T @ basis
        found[places[start : start + step]] = np.array([each % modulus for each in _carried(sums)], dtype=object)
    return found


def _carried(sums: Doubles) -> list[int]:
    """Each row as a number in base 2^16, whose digits may be as large as `EXACT`."""
    digits = sums.astype(np.int64)
    words = digits[:, ::2] + ((digits[:, 1::2] & 0xFFFF) << 16)
    carries = digits[:, 1::2] >> 16
    while True:
        words[:, 1:] += carries[:, :-1]
        if not (carries := words >> 32).any():
            rows = np.ascontiguousarray(words, dtype="<u4").view(f"V{4 * words.shape[1]}").ravel().tolist()
            return [int.from_bytes(row, "little") for row in rows]
        words &= 0xFFFFFFFF
