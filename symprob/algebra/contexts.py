"""Z3's contexts, which take ten times as long to make as a small problem takes to solve. Z3 is not imported here."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

spare_contexts: ContextVar[list[Any] | None] = ContextVar("spare_contexts", default=None)


@contextmanager
def sharing_contexts() -> Iterator[None]:
    """One question. No other sees its contexts, since what a context has held changes the course of a search."""
    token = spare_contexts.set([])
    try:
        yield
    finally:
        spare_contexts.reset(token)
