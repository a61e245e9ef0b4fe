"""Counts the work of SymPy's polynomial algorithms, whose cost no size foretells, by tracing their calls."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import CO_GENERATOR
from types import FrameType

from sympy.core.random import rng

from symprob import budget
from symprob.algebra.polynomial import words_in
from symprob.budget import Price
from symprob.exact.locking import sympy_lock

# These modules keep no cache, so the same input makes the same calls.
_COUNTED = frozenset(
    f"sympy.polys.{name}"
    for name in ("densebasic", "densearith", "densetools", "galoistools", "euclidtools", "factortools", "rootisolation")
)
# Functions that loop without calling others, with the arguments whose lengths multiply to give their turns.
_LOOPS = {
    "dup_mul": ("f", "g"),
    "dup_sqr": ("f", "f"),
    "dup_shift": ("f", "f"),
    "dup_mul_ground": ("f",),
    "gf_mul": ("f", "g"),
    "gf_sqr": ("f", "f"),
    "gf_div": ("f", "g"),
    "gf_quo": ("f", "g"),
    "leading_expv": ("self",),
    "heugcd": ("f",),
}


def _count(frame: FrameType, _event: str, _argument: object) -> None:
    code = frame.f_code
    if code.co_name in _LOOPS:
        budget.spend(_loop_price(frame))
    # Python drops an error raised in a generator that is being closed, and from 3.12 a comprehension is no call.
    elif frame.f_globals.get("__name__") in _COUNTED and not code.co_flags & CO_GENERATOR and code.co_name[0] != "<":
        budget.spend(Price.SYMPY_CALL)


def _loop_price(frame: FrameType) -> int:
    arguments, turns, words = frame.f_locals, 1, 0
    for name in _LOOPS[frame.f_code.co_name]:
        polynomial = arguments.get(name, ())
        turns *= len(polynomial)
        words += words_in(next(iter(polynomial.values() if isinstance(polynomial, dict) else polynomial), 0))
    return Price.SYMPY_CALL + turns * (Price.SYMPY_TURN + Price.WORD * words)


@contextmanager
def metered() -> Iterator[None]:
    """Count the calls inside. Factoring makes random choices, so SymPy's generator is seeded, and then put back."""
    budget.spend(Price.SYMPY_RING)
    with sympy_lock:
        state, tracer = rng.getstate(), sys.gettrace()
        rng.seed(0)
        sys.settrace(_count)
        try:
            yield
        finally:
            sys.settrace(tracer)
            rng.setstate(state)
