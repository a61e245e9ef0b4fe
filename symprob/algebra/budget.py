"""Shares of the solver's time, and a way to hold SymPy to them."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from symprob import limits
from symprob.limits import Undecided

# Making a context takes Z3 ten times as long as solving a small problem.
spare_contexts: ContextVar[list[Any] | None] = ContextVar("spare_contexts", default=None)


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

    # A trace function is the cheaper hook, but a debugger or a coverage tool may hold it.
    hooks: list[tuple[Any, Any]] = [(sys.gettrace, sys.settrace), (sys.getprofile, sys.setprofile)]
    install = next((setter for getter, setter in hooks if getter() is None), lambda _: None)
    install(look)
    try:
        yield
    finally:
        install(None)


@contextmanager
def question(seconds: float) -> Iterator[None]:
    """One question, whose Z3 context no other question sees."""
    token = spare_contexts.set([])
    try:
        with within(seconds):
            limits.check_time()
            yield
    finally:
        spare_contexts.reset(token)
