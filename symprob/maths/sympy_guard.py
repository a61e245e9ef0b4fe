"""Guards on SymPy: a price for its work, and one thread at a time where it keeps its state in the process."""

import math
import threading
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from symprob import budget
from symprob.maths import bignum

if TYPE_CHECKING:
    from sympy import Expr


P = ParamSpec("P")
T = TypeVar("T")

_MOST_TERMS = 2_000
_MOST_BITS_TO_DIVIDE = 200_000  # by thousands of primes; a longer number is divided only by those below 10

sympy_lock = threading.RLock()


def with_sympy_lock(function: Callable[P, T]) -> Callable[P, T]:
    """The function, holding the lock while it runs."""

    @wraps(function)
    def locked(*arguments: P.args, **keywords: P.kwargs) -> T:
        with sympy_lock:
            return function(*arguments, **keywords)

    return locked


def spend_on(expression: "Expr", price: int) -> None:
    """Count `price` for each node. SymPy's own steps cannot be counted: they vary with its cache, and by chance."""
    pending, nodes = [expression], 0
    while pending:
        pending += pending.pop().args
        nodes += 1
    budget.spend(price * nodes)


def with_known_sign(number: int) -> "Expr":
    """SymPy's integer. Asked if it is negative before it is known to be positive, SymPy may test if it is prime."""
    import sympy

    bool((found := sympy.Integer(number)).is_positive)
    return found


def quick_factors(number: int, limit: int) -> dict[int, int]:
    """The primes below the limit in a long number, and what is left, each with its power.

    SymPy would go on to test whether what is left is prime, which takes seconds from a few thousand digits on.
    """
    import sympy

    found, rest = {}, bignum.Integer(number)
    for prime in sympy.sieve.primerange(limit if number.bit_length() <= _MOST_BITS_TO_DIVIDE else 10):
        if rest % prime == 0:
            found[prime] = int(sympy.multiplicity(prime, rest))
            rest //= bignum.Integer(prime) ** found[prime]
    return found | {int(rest): 1} if rest > 1 else found


def python_name(symbol: "Expr") -> str:
    """The symbol's name, but `λ` for Python's keyword."""
    return "λ" if symbol.name == "lambda" else str(symbol.name)


def is_a_long_log(expression: "Expr") -> bool:
    """Whether it is the log of a fraction in which SymPy would search for a perfect power for many seconds."""
    number = expression.args[0] if type(expression).__name__ == "log" else None
    return number is not None and number.is_Rational and bignum.is_long(max(number.p, number.q))


def is_expandable(expression: "Expr") -> bool:
    """Whether multiplying it out gives few enough terms to wait for."""
    return _terms_in(expression) <= _MOST_TERMS


def _terms_in(expression: "Expr") -> int:
    if is_a_long_log(expression):
        return _MOST_TERMS + 1
    counts = [_terms_in(each) for each in expression.args]
    if max(counts, default=1) > _MOST_TERMS:
        return max(counts)
    if expression.is_Add:
        return sum(counts)
    if expression.is_Pow and counts[0] > 1 and (power := expression.exp.as_coeff_Add()[0]).is_Rational:
        return math.comb(min(abs(power.p) // power.q, _MOST_TERMS) + counts[0] - 1, counts[0] - 1)
    return math.prod(counts) if expression.is_Mul else 1
