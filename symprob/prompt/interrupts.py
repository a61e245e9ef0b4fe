"""Ctrl-C while a statement runs. It must stop the work, and leave the program fit for the next statement."""

import signal
import threading
import time
import traceback
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_RETRY = 0.05
_SECONDS_TO_UNWIND = 1.0


@contextmanager
def interruptible() -> Iterator[None]:
    timers: list[threading.Timer] = []
    quiet_until = 0.0

    def interrupt(_: int, frame: FrameType | None) -> None:
        nonlocal quiet_until
        if time.monotonic() < quiet_until:
            return
        if frame is not None and _is_delicate(frame):
            timers.append(threading.Timer(_RETRY, interrupt_main))
            timers[-1].start()
            return
        quiet_until = time.monotonic() + _SECONDS_TO_UNWIND
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        quiet_until = float("inf")
        for timer in timers:
            timer.cancel()
            timer.join()
        signal.signal(signal.SIGINT, before)


def _is_delicate(frame: FrameType) -> bool:
    """Half an import or half a roll-back cannot be mended, and a finaliser would print the interrupt and drop it."""
    codes = (each.f_code for each, _ in traceback.walk_stack(frame))
    return any(code.co_name in ("_find_and_load", "roll_back", "__del__") for code in codes)
