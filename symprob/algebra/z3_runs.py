"""One run of Z3 within the budget. Importing this module imports Z3.

Z3 counts its steps, and `rlimit` stops it after so many. But one step multiplies a whole polynomial, and where a
projection blows up, fifty thousand steps take minutes. Its memory shows that, so a run is also held to a size.
"""

import math
import threading
from collections.abc import Mapping
from functools import cache
from typing import Any

import z3

from symprob import budget
from symprob.algebra.contexts import spare_contexts
from symprob.budget import Price

_MEGABYTE = 2**20
# Of runs that gave an answer within three million steps, nearly all grew by under 3 MB. A blow-up passes 6 MB in about
# a second, and its time goes with the square of its size.
_LEAST_MEGABYTES = 4
_STEPS_FOR_A_SQUARE_MEGABYTE = 150_000
_BYTES_FOR_A_CHARACTER = 10  # of the problem's text
_MARGIN = 2 * _MEGABYTE  # more than Z3 gives back between two of its own looks at its memory

_STEPS = "rlimit count"
_GLANCE = 0.01  # seconds between looks at the clock and the memory
_GRACE_SECONDS = 0.25  # for Z3 to stop at the timeout; inside a long step it cannot, and is left to finish that
_LONGEST_TIMER = 10**6  # seconds, whose milliseconds fit Z3's 32 bits


def check(script: str, tactic: str, options: Mapping[str, Any], effort: int) -> tuple[Any, Any]:
    """Z3's answer within `effort` steps, or as many as the budget pays for, and the solver that gave it.

    The caller holds `z3_lock` for as long as it holds the solver.
    """
    spare = spare_contexts.get()
    budget.spend(Price.Z3_CALL + Price.Z3_CHARACTER * len(script) + (0 if spare else Price.Z3_CONTEXT))
    steps = min(effort, budget.left() // Price.Z3_STEP + 1)  # one too many, so that the budget is seen to run out
    answer, solver, taken = _run(spare.pop() if spare else z3.Context(), script, tactic, options, steps)
    if answer == z3.unknown:
        # Which limit stopped it can depend on when we looked, so the price is the same for both.
        budget.spend(Price.Z3_STEP * steps + min(Price.Z3_BLOW_UP, Price.Z3_BLOW_UP_STEP * steps))
        return answer, None
    if spare is not None:
        spare.append(solver.ctx)
    budget.spend(Price.Z3_STEP * taken)
    return answer, solver


def _run(context: Any, script: str, tactic: str, options: Mapping[str, Any], steps: int) -> tuple[Any, Any, int]:
    """The answer, and if there is one, the solver and the steps that it took."""
    room = max(_LEAST_MEGABYTES, math.isqrt(steps // _STEPS_FOR_A_SQUARE_MEGABYTE))
    megabytes = (z3.Z3_get_estimated_alloc_size() + _BYTES_FOR_A_CHARACTER * len(script)) // _MEGABYTE + 1 + room
    solver = z3.With(z3.Tactic(tactic, context), **options).solver()
    milliseconds = int(1000 * min(max(budget.seconds_left(), 0), _LONGEST_TIMER)) + 2  # just after our own timeout
    solver.set(rlimit=steps, max_memory=megabytes * _memory_unit(), ctrl_c=False, timeout=milliseconds)
    solver.from_string(script)
    before = _steps_taken(solver)
    answer = _watched(solver, megabytes * _MEGABYTE + _MARGIN)
    return (answer, None, 0) if answer == z3.unknown else (answer, solver, _steps_taken(solver) - before)


@cache
def _memory_unit() -> int:
    """What a megabyte is to nlsat's `max_memory`, which Z3 4.13 reads as bytes."""
    solver = z3.Tactic("qfnra-nlsat", z3.Context()).solver()
    solver.set(max_memory=_MEGABYTE, ctrl_c=False)  # all too little as bytes, and a terabyte otherwise
    solver.from_string("(declare-const x Real)(declare-const y Real)(assert (< (+ (* x x) (* x y) (* y y)) 0))")
    return _MEGABYTE if solver.check() == z3.unknown else 1


def _steps_taken(solver: Any) -> int:
    """In the whole life of its context."""
    statistics = solver.statistics()
    return int(statistics.get_key_value(_STEPS)) if _STEPS in statistics.keys() else 0  # noqa: SIM118 - it is no dict


def _watched(solver: Any, most_bytes: int) -> Any:
    """Z3's answer. Where there can be a thread, Z3 works on that, so that this one hears Ctrl-C and watches the memory.

    Z3 looks at its memory only between projections. Past `most_bytes` it will give up at the next look, so
    interrupting it then saves the wait, and changes no answer.
    """
    answers, reasons, done, is_too_large = [z3.unknown], list[str](), threading.Event(), False

    def work() -> None:
        try:
            answers[0] = solver.check()
            reasons.append(solver.reason_unknown())
        except z3.Z3Exception as error:
            reasons.append(str(error))
        finally:
            done.set()

    worker = threading.Thread(target=work, daemon=True)
    try:
        try:
            worker.start()
        except RuntimeError:  # as in a browser
            work()
        while not done.wait(_GLANCE):
            budget.check_timeout()
            if z3.Z3_get_estimated_alloc_size() > most_bytes:
                is_too_large = True
                solver.ctx.interrupt()
    finally:
        if not done.is_set():
            solver.ctx.interrupt()
            done.wait(_GRACE_SECONDS)
    if worker.ident is not None:
        worker.join()  # or it could be the one to free the solver, while this thread uses its context
    if any("out of memory" in reason for reason in reasons):
        raise MemoryError  # an error, since another machine would have gone on
    return z3.unknown if is_too_large else answers[0]
