"""How far long work has got, for whoever listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[float], None]

_listener = ContextVar[Listener | None]("listener", default=None)


@contextmanager
def reported(listener: Listener | None) -> Iterator[None]:
    """The listener gets the share done, from 0 to 1, of each piece of long work. It may be called on any thread."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class Meter:
    """Counts work towards a `total`, and tells the listener what share is done."""

    def __init__(self, total: float) -> None:
        self._total, self._done, self._listener = total, 0.0, _listener.get()

    def advance(self, amount: float, share: float = 1) -> None:
        self._done += amount * share
        if self._listener and self._total:
            self._listener(min(1.0, self._done / self._total))

    @contextmanager
    def part(self, amount: float) -> Iterator[None]:
        """Work whose own meter counts for `amount` of this one."""
        start = self._done

        def listen(share: float) -> None:
            self._done = start
            self.advance(amount, share)

        with reported(listen):
            yield
        listen(1)
