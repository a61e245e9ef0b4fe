"""Z3's contexts, which take ten times as long to make as a small problem takes to solve. Z3 is not imported here."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from z3 import Context

spare_contexts: ContextVar[list["Context"] | None] = ContextVar("spare_contexts", default=None)

# Z3 counts its memory for the whole process. So that a run sees only its own, no other context comes or goes.
z3_lock = threading.RLock()


@contextmanager
def sharing_contexts() -> Iterator[None]:
    """Let the runs of one question reuse contexts.

    No other question sees them, since what a context has held changes the course of a search.
    """
    spare: list[Context] = []
    token = spare_contexts.set(spare)
    try:
        yield
    finally:
        spare_contexts.reset(token)
        if spare:
            with z3_lock:
                spare.clear()
