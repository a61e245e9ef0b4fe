"""Workers that cannot stop themselves."""

import asyncio

from apps.web.serving import RUNAWAY
from symprob.apps.web.pool import Pool, Settings
from symprob.apps.web.requests import Job
from symprob.limits import Limits


def test_a_worker_that_is_silent_or_dead_is_replaced(tmp_path):
    async def last_message(pool, on_answer=lambda: None):
        async for message in pool.run(Job("answers", f"1 + 1\n{RUNAWAY}"), tmp_path, lambda: False):
            on_answer()
            last = message
        return last

    async def run():
        # Its own clock would allow an hour, as if it were stuck in a library.
        impatient, patient = Pool(Settings(Limits(timeout=3600), margin=-3599.5)), Pool(Settings())
        try:
            assert "Stopped after" in (await last_message(impatient))["text"]
            killed = await last_message(patient, lambda: [worker.kill() for worker in patient._busy])
            assert "ended its worker" in killed["text"]
            messages = [each async for each in patient.run(Job("answers", "1/3 + 1/4"), tmp_path, lambda: False)]
            assert "7/12" in messages[0]["html"]
        finally:
            await impatient.close()
            await patient.close()

    asyncio.run(run())
