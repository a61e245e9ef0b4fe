"""Guards on SymPy: a price for its work, and one thread at a time where it keeps its state in the process."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from symprob import budget

if TYPE_CHECKING:
    from sympy import Expr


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


def spend_on(expression: "Expr", price: int) -> None:
    """Count `price` for each node. SymPy's own steps cannot be counted: they vary with its cache, and by chance."""
    pending, nodes = [expression], 0
    while pending:
        pending += pending.pop().args
        nodes += 1
    budget.spend(price * nodes)
