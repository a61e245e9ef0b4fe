"""Shares of the solver's time, and a way to hold SymPy to them."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from symprob import limits
from symprob.limits import Undecided


def within(seconds: float) -> AbstractContextManager[None]:
    allowed = limits.current().solver_time
    return limits.solver_budget(seconds / allowed if allowed else 0)


@contextmanager
def attempt(share: float) -> Iterator[None]:
    """Work that is dropped when it has had this share of the time left, so that another method gets a turn."""
    with suppress(Undecided), within(limits.seconds_left() * share):
        yield


@contextmanager
def watched() -> Iterator[None]:
    """Look at the clock on each call inside a library, which has no clock of its own."""

    def look(_frame: object, event: str, _argument: object) -> None:
        if event == "call":
            limits.check_time()

    if sys.getprofile() is not None:
        yield
        return
    sys.setprofile(look)
    try:
        yield
    finally:
        sys.setprofile(None)
