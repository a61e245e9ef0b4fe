"""Shares of the solver's time, and a way to hold SymPy to them."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from inspect import CO_GENERATOR
from types import FrameType
from typing import Any

from symprob import limits
from symprob.limits import Undecided

# The statement's alarm must not ring while nested budgets are being left: it would leave one of them in force.
_SECONDS_TO_UNWIND = 0.5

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


def _can_raise_in(frame: FrameType) -> bool:
    """Python prints and drops an error in a finaliser, a collector's callback or a generator that is being closed."""
    code, module = frame.f_code, frame.f_globals.get("__name__", "")
    return module.startswith("sympy.") and code.co_name != "__del__" and not code.co_flags & CO_GENERATOR


@contextmanager
def watched() -> Iterator[None]:
    """Look at the clock on each call inside SymPy, which has no clock of its own."""

    def look(frame: FrameType, event: str, _argument: object) -> None:
        if event == "call" and limits.seconds_left() < 0 and _can_raise_in(frame):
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
        with within(seconds - min(seconds / 20, _SECONDS_TO_UNWIND)):
            limits.check_time()
            yield
    finally:
        spare_contexts.reset(token)
