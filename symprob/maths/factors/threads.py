"""Jobs on all cores. NumPy lets go of the interpreter while it works on machine numbers.

Where no thread can start, as in a browser, the caller does all the jobs.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial

from symprob import budget, limits

_MOST_THREADS = 8
_MOST_CELLS_AT_ONCE = 50_000_000  # each thread has tables of its own

_faults = ContextVar[Sequence[BaseException]]("faults", default=())
_blas_lock = threading.Lock()


class _Stopped(Exception):
    """Another thread has failed, or has been interrupted."""


@cache
def _blas_limiter() -> Callable[[], AbstractContextManager[object]]:
    """What holds BLAS to one thread. A platform with no threads has no threadpoolctl, and needs none."""
    try:
        from threadpoolctl import ThreadpoolController
    except ImportError:
        return nullcontext
    return partial(ThreadpoolController().select(user_api="blas").limit, limits=1)


@contextmanager
def without_blas_threads() -> Iterator[None]:
    """BLAS's own threads spin while they wait for each other, which is many times slower on a busy machine.

    Their number belongs to the process, so while one thread has changed it, the others leave it alone.
    """
    with ExitStack() as stack:
        if _blas_lock.acquire(blocking=False):
            stack.callback(_blas_lock.release)
            stack.enter_context(_blas_limiter()())
        yield


def affordable(cells: int) -> int:
    """How many threads may each build a table of this size."""
    return max(1, min(limits.cores(), _MOST_THREADS, _MOST_CELLS_AT_ONCE // cells))


def stop_if_asked() -> None:
    """Jobs call this often, so that all stop soon after one does."""
    budget.check_timeout()
    if _faults.get():
        raise _Stopped


def run(jobs: Sequence[Callable[[], None]], count: int) -> None:
    """Run the jobs on up to `count` threads, and raise the first fault. The caller is one, so Ctrl-C reaches it."""
    pending, faults = iter(jobs), list[BaseException]()

    def work() -> None:
        _faults.set(faults)
        try:
            for job in pending:
                job()
        except BaseException as fault:
            faults.append(fault)

    helpers = []
    try:
        with suppress(RuntimeError):  # no more threads can start
            for _ in range(count - 1):
                helper = threading.Thread(target=copy_context().run, args=(work,))
                helper.start()
                helpers.append(helper)
        copy_context().run(work)
        for helper in helpers:
            helper.join()
    except BaseException as fault:
        faults.append(fault)
    if faults:
        raise faults[0]
