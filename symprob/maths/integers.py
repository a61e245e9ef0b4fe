"""GMP multiplies long numbers many times faster than Python, but is slow to import and no help on short ones."""

from collections.abc import Sequence

import numpy as np

from symprob import budget
from symprob.maths.factors.factor import Factor, are_integers, as_cells

_LONG_BITS = 10_000  # reducing an answer of this length imports GMP anyway


def in_gmp(factors: Sequence[Factor]) -> list[Factor] | None:
    """The factors with GMP's integers for cells, if their product is long and they hold only integers."""
    if sum([factor.denominator.bit_length() for factor in factors]) < _LONG_BITS:
        return None
    import gmpy2

    convert, converted = np.frompyfunc(gmpy2.mpz, 1, 1), []
    for factor in factors:
        budget.check_timeout()
        if not are_integers(factor.cells):
            return None
        converted.append(Factor(factor.variables, as_cells(convert(factor.cells)), factor.denominator))
    return converted
