"""Jobs on all cores. NumPy lets go of the interpreter while it works on machine numbers."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any

from symprob import budget, limits

_MOST_THREADS = 8
_MOST_CELLS_AT_ONCE = 50_000_000  # each thread has tables of its own

_faults = ContextVar[Sequence[BaseException]]("faults", default=())
_blas_lock = threading.Lock()


class _Stopped(Exception):
    """Another thread has failed, or has been interrupted."""


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def without_blas_threads() -> Iterator[None]:
    """BLAS's own threads spin while they wait for each other, which is many times slower on a busy machine.

    Their number belongs to the process, so while one thread has changed it, the others leave it alone.
    """
    with ExitStack() as stack:
        if _blas_lock.acquire(blocking=False):
            stack.callback(_blas_lock.release)
            stack.enter_context(_libraries().limit(limits=1))
        yield


def affordable(cells: int) -> int:
    """How many threads may each build a table of this size."""
    return max(1, min(limits.cores(), _MOST_THREADS, _MOST_CELLS_AT_ONCE // cells))


def check() -> None:
    """Jobs call this often, so that all stop soon after one does."""
    budget.check_timeout()
    if _faults.get():
        raise _Stopped


def run(jobs: Sequence[Callable[[], None]], count: int) -> None:
    """The caller is one of the `count` threads, so Ctrl-C reaches it. The first fault is raised."""
    pending, faults = iter(jobs), list[BaseException]()

    def work() -> None:
        _faults.set(faults)
        try:
            for job in pending:
                job()
        except BaseException as fault:
            faults.append(fault)

    helpers = [threading.Thread(target=copy_context().run, args=(work,)) for _ in range(count - 1)]
    try:
        for helper in helpers:
            helper.start()
        copy_context().run(work)
        for helper in helpers:
            helper.join()
    except BaseException as fault:
        faults.append(fault)
    if faults:
        raise faults[0]
