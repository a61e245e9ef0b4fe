"""The pool, with workers that do as they are told. A task that must not time out is given an hour."""

import multiprocessing
import os
import signal
import sys
import time
from contextlib import closing

import pytest

from symprob.apps.workers import Pool, Reply, Stopped, Task

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and a limit on memory")

HOUR = 3600
DEEDS = {
    "hang": lambda: time.sleep(HOUR),
    "die": lambda: os._exit(1),
    "fill": lambda: bytes(10**10),
    "fail": lambda: 1 / 0,
    "interrupt": lambda: signal.raise_signal(signal.SIGINT),
}


def work(request):
    if request == "count":
        yield from (Reply(number, is_last=False) for number in range(3))
    DEEDS.get(request, lambda: None)()
    yield Reply(os.getpid(), is_spent=request == "spend")


def pool_of(prepare=lambda: work, **options):
    return closing(Pool(multiprocessing.get_context("fork"), prepare, 100, **options))


def heard(task):
    while not (reply := task.poll()):
        Task.wait([task])
    return reply


def worker_for(pool, request="answer"):
    return heard(pool.give(request, HOUR)).value


@pytest.mark.parametrize(
    ("deed", "seconds", "cause"),
    [("hang", 0.05, "silent"), ("die", HOUR, "died"), ("fill", HOUR, "memory"), ("fail", HOUR, "bug")],
)
def test_a_task_that_is_stopped_costs_no_other(deed, seconds, cause):
    with pool_of() as pool:
        other, task = pool.give("answer", HOUR), pool.give(deed, seconds)
        stopped = heard(task)
        assert (stopped.cause, "ZeroDivisionError" in stopped.report) == (cause, cause == "bug")
        assert heard(other).value == worker_for(pool)


def test_replies_come_in_order():
    with pool_of() as pool:
        task = pool.give("count", HOUR)
        assert [heard(task).value for _ in range(3)] == [0, 1, 2] and not task.is_over
        assert heard(task).is_last and task.is_over


def test_a_reply_that_has_come_counts_however_late_it_is_read(monkeypatch):
    with pool_of() as pool:
        task = pool.give("answer", HOUR)
        Task.wait([task], HOUR)
        later = time.monotonic() + 2 * HOUR
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda: later)
            assert isinstance(task.poll(), Reply)


def test_a_worker_is_kept_until_it_is_spent_or_has_had_its_tasks():
    with pool_of(most_tasks=3) as pool:
        workers = [worker_for(pool, each) for each in ["interrupt", "spend", "answer", "answer", "answer", "answer"]]
    assert [workers.index(worker) for worker in workers] == [0, 0, 2, 2, 2, 5]


def test_no_more_workers_wait_than_are_wanted():
    with pool_of(most_idle=1) as pool:
        rounds = [{heard(task).value for task in [pool.give("answer", HOUR) for _ in range(3)]} for _ in range(2)]
    assert len(rounds[0] & rounds[1]) == 1


@pytest.mark.parametrize(("prepare", "patience"), [(DEEDS["die"], None), (DEEDS["hang"], 0.05)])
def test_a_worker_that_never_gets_ready_is_dead(prepare, patience):
    with pool_of(prepare, patience=patience) as pool:
        assert heard(pool.give("answer", HOUR)) == Stopped("died")


def test_closing_stops_every_task_and_leaves_no_process():
    with pool_of() as pool:
        busy = worker_for(pool)
        task = pool.give("hang", HOUR)
        idle = worker_for(pool)
    for worker in (busy, idle):
        with pytest.raises(ChildProcessError):
            os.waitpid(worker, os.WNOHANG)
    assert heard(task) == heard(pool.give("answer", HOUR)) == Stopped("closed")
