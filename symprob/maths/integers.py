"""`factor.with_long_cells`, under the path that the finite engine imports."""

from symprob.maths.factors.factor import with_long_cells

in_gmp = with_long_cells
