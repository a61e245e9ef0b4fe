"""`bignum.digits`, under the path that other packages import."""

from symprob.maths.bignum import digits as digits
