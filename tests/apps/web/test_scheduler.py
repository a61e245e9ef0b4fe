"""How each way for a job to end is told to the page."""

import asyncio
import multiprocessing

from apps.web.serving import RUNAWAY
from symprob.apps.web.requests import Job
from symprob.apps.web.scheduler import Scheduler, Settings
from symprob.limits import Limits

HOUR = 3600


def run(settings, folder, *texts, on_answer=lambda: None):
    """The messages for each text in turn."""

    async def messages(scheduler, text):
        found = []
        async for message in scheduler.run(Job("answers", text), folder, lambda: False):
            found.append(message)
            if message["kind"] == "answer" and RUNAWAY in text:
                on_answer()
        return found

    async def each():
        scheduler = Scheduler(settings)
        try:
            return [await messages(scheduler, text) for text in texts]
        finally:
            await scheduler.close()

    return asyncio.run(each())


def test_a_worker_stops_itself_at_the_time_limit(tmp_path):
    ((late, last),) = run(Settings(Limits(timeout=0.2), margin=HOUR), tmp_path, RUNAWAY)
    assert "--timeout" in late["html"] and last == {"kind": "done"}


def test_a_worker_that_is_silent_is_killed(tmp_path):
    # Its own clock would allow an hour, as if it were stuck in a library.
    ((last,),) = run(Settings(Limits(timeout=HOUR), margin=0.2 - HOUR), tmp_path, RUNAWAY)
    assert last["kind"] == "stopped" and "Stopped after" in last["text"]


def test_a_worker_that_dies_is_replaced(tmp_path):
    others = set(multiprocessing.active_children())

    def kill():
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()

    killed, after = run(Settings(Limits(timeout=HOUR)), tmp_path, f"1 + 1\n{RUNAWAY}", "1/3 + 1/4", on_answer=kill)
    assert "ended its worker" in killed[-1]["text"]
    assert "7/12" in after[0]["html"]
