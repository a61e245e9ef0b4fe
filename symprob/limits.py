"""The limits on size and time, and the clock that holds work to them."""

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields
from typing import Any

from symprob.errors import LimitError
from symprob.source import Span

_FRAMES_PER_BRACKET = 40
_MOST_FRAMES = 10_000  # deeper than this, comparing two trees could overflow the C stack


def _limit(default: float, what: str) -> Any:
    return field(default=default, metadata={"what": what})


@dataclass(frozen=True)
class Limits:
    """Each field is also a command-line flag: `max_cells` is `--max-cells`."""

    max_file_bytes: int = _limit(5_000_000, "bytes in a .prob file")
    max_network_bytes: int = _limit(200_000_000, "bytes in a network file, unpacked")
    max_nesting: int = _limit(100, "levels of brackets")
    max_values: int = _limit(100_000, "values of a variable, members of a family or turns of a loop")
    max_digits: int = _limit(1_000_000, "digits in a number")
    max_cells: int = _limit(200_000_000, "cells in a table")
    max_rows: int = _limit(100_000, "rows in an answer")
    max_work: int = _limit(60, "quantities or cells in a worked solution, past which it is summarised")
    solver_time: float = _limit(5.0, "seconds of solving for one verdict, which is then undecided")
    timeout: float = _limit(60.0, "seconds for one statement")


DESCRIPTIONS: dict[str, str] = {limit.name: limit.metadata["what"] for limit in fields(Limits)}

_DEFAULTS = Limits()
_limits = ContextVar("limits", default=_DEFAULTS)
_deadline = ContextVar("deadline", default=math.inf)


def current() -> Limits:
    return _limits.get()


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def exceeded(name: str, finding: str, span: Span | None = None) -> LimitError:
    limit = getattr(current(), name)
    amount = f"{limit:g}" if isinstance(limit, float) else f"{limit:,}"
    return LimitError(f"{finding}, past the limit of {amount} {DESCRIPTIONS[name]}", span, f"{flag(name)} raises it")


def require(name: str, amount: int, subject: str, span: Span | None = None) -> None:
    """Refuse work that needs `amount` of the limit `name`, before it starts."""
    if amount > getattr(_limits.get(), name):
        size = f"{amount:,}" if amount < 10**15 else f"about 10^{int(math.log10(amount))}"
        raise exceeded(name, f"{subject} needs {size}", span)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def seconds_left() -> float:
    return _deadline.get() - time.monotonic()


def check_time() -> None:
    if time.monotonic() > _deadline.get():
        raise _out_of_time()


def _out_of_time() -> LimitError:
    return exceeded("timeout", "this is taking too long")


class Undecided(Exception):
    """The solver's budget of time or size ran out. This is never evidence either way."""


@contextmanager
def solver_budget(share: float = 1) -> Iterator[None]:
    """Work that raises `Undecided` once it has had this share of the solver's time, or meets a limit on size."""
    outer = _deadline.get()
    own = min(outer, time.monotonic() + current().solver_time * share)
    _deadline.set(own)
    try:
        yield
    except LimitError as error:
        if time.monotonic() > outer:
            raise
        is_late = seconds_left() < 0
        raise Undecided(
            f"the solver's time ran out; {flag('solver_time')} raises it" if is_late else error.full_message
        ) from None
    finally:
        if _deadline.get() == own:  # the alarm can abandon this generator, which is then closed during other work
            _deadline.set(outer)


class _Alarm(BaseException):
    """Not an `Exception`, so that no library on the stack swallows it."""


@contextmanager
def applied(limits: Limits) -> Iterator[None]:
    """Hold one piece of work to `limits`. Work inside other work keeps the outer clock."""
    if _deadline.get() != math.inf:
        yield
        return
    tokens = _limits.set(limits), _deadline.set(time.monotonic() + limits.timeout)
    frames, digits = sys.getrecursionlimit(), sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)  # SymPy sorts terms by their text, however long their numbers are
    sys.setrecursionlimit(max(frames, min(_FRAMES_PER_BRACKET * limits.max_nesting, _MOST_FRAMES)))
    try:
        with _alarm(limits.timeout):
            yield
    except _Alarm:
        raise _out_of_time() from None
    except RecursionError:
        raise exceeded("max_nesting", "this is nested too deeply") from None
    except MemoryError:
        raise LimitError("this needs more memory than there is", hint="a lower --max-cells refuses it sooner") from None
    finally:
        sys.setrecursionlimit(frames)
        sys.set_int_max_str_digits(digits)
        _limits.reset(tokens[0])
        _deadline.reset(tokens[1])


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    """Our own loops call `check_time`; where a timer is free, it also interrupts a library's."""
    usable = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if not usable or not 0 < seconds < 10**8 or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return

    def ring(*_: object) -> None:
        raise _Alarm

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
