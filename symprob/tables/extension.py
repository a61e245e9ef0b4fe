"""Numbers that are known modulo some primes, modulo further ones, without ever being written out.

With M the primes' product, and y the residue of x / (M/p) modulo each prime p, the sum of y M/p is x + a M, and the
sum of y/p is x/M + a. M is over four times x, so the whole number a is the nearest to any close estimate of that sum.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from symprob.tables import moduli
from symprob.tables.moduli import Digits, Doubles

HEADROOM = 4

_ERROR_BITS = 30  # under 2^11 terms, each below 1, summed in doubles in any order, are off by less than 2^-31


class Extension:
    def __init__(self, residues: NDArray[np.float32]) -> None:
        """A row for each of the first primes, whose product is past `HEADROOM` times every number."""
        self._known, count = residues, len(residues)
        modulus, inverses, self._multipliers = _cofactors(count)
        primes = moduli.column(count)
        weights = moduli.reduced(residues * inverses, primes)
        sums = (1 / primes).T @ weights
        wraps = np.rint(sums)
        self._weights = np.vstack([weights, -wraps])
        share = int((sums - wraps).max() * 2**_ERROR_BITS) + 2
        self.bound = max(1, modulus * share >> _ERROR_BITS)

    def residues(self, primes: Doubles, first: int) -> Doubles:
        """`primes` is a column of ours, from number `first` on."""
        known = self._known[first : first + len(primes)]
        if not len(new := primes[len(known) :]):
            return known.astype(np.float64)
        found = moduli.matrix_product(self._multipliers.residues(new, first + len(known)), self._weights, new)
        return np.vstack([known, found]) if len(known) else found


@lru_cache(maxsize=128)
def _cofactors(count: int) -> tuple[int, Doubles, Digits]:
    """M; the inverse of each M/p modulo p; and the numbers M/p, followed by M."""
    primes = moduli.first_primes(count)
    modulus = math.prod(primes)
    cofactors = [modulus // prime for prime in primes]
    inverses = [[pow(cofactor % prime, -1, prime)] for cofactor, prime in zip(cofactors, primes, strict=True)]
    return modulus, np.array(inverses, dtype=np.float64), Digits([*cofactors, modulus], modulus)
