"""One thread at a time in the parts of SymPy that keep their state in the process.

These are mpmath's working precision, the intervals around algebraic numbers, and the random generator for factoring.
"""

import threading
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

sympy_lock = threading.RLock()


def with_sympy_lock(function: Callable[P, T]) -> Callable[P, T]:
    """The function, holding the lock while it runs."""

    @wraps(function)
    def locked(*arguments: P.args, **keywords: P.kwargs) -> T:
        with sympy_lock:
            return function(*arguments, **keywords)

    return locked
