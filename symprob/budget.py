"""Budgets, which are counted in work, and the one wall clock, which can only end a statement with an error.

A loop calls `spend` with the price of what it is about to do. When the budget around it runs out, the `allow` that
opened that budget raises `Undecided`. The same work is counted on any machine, so the same things are decided.

Work whose result outlives its question must not be counted, or the next question would find it cheaper. It calls
`check_timeout` in place of `spend`, or runs `uncounted`. Whoever uses the result pays by its size, each time.
"""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from fractions import Fraction
from types import FrameType, TracebackType
from typing import TypeVar

from symprob.errors import LimitError

T = TypeVar("T")

UNIT = 10**9  # the work in one unit of `--solver-time`


class Share:
    """What each task may spend, as a share of `--solver-time`. A task inside another also draws on that one's."""

    # A verdict, and the tasks inside one. These stay small, so that the solver keeps most of the budget.
    VERDICT = Fraction(1)
    PROOF = Fraction(1, 3)  # a symbolic proof, before the solver is asked
    WITHOUT_LOGS = Fraction(1, 2)  # a step between sums of logs, as one between products
    SMALL_SIZES = Fraction(4)  # a chain about families of unknown size, at each of the first few
    ONE_SIZE = Fraction(1, 4)  # a counterexample with one number of values
    SIDE_QUESTION = Fraction(1, 10)  # whether a case can occur, or a claim holds with fewer facts
    SAMPLES = Fraction(1, 10)  # plain distributions, to see a quantity vary
    OPERAND = Fraction(1, 8)  # the value of a part of a log or a power
    CONSISTENCY = Fraction(1)  # one piece of the facts
    INTEGRALS = Fraction(3)  # all that one quantity with infinitely many values needs
    MOMENTS = Fraction(3)  # the algebra for all the facts on moments, or for one question on them
    ONE_FACT = Fraction(1, 2)  # solved for its parameters there
    ASIDE = Fraction(1, 6)  # the family of a density, or the exact value beside an approximation
    EMPTY_REGION = Fraction(1, 25)  # whether one case of those can occur
    FIXED_VALUE = Fraction(1)  # a threshold, or a number that a statement needs

    # A step that holds only once its rounded numbers are read as what they stand for.
    LIKELY_READINGS = Fraction(1, 4)  # one way of looking for such a reading, before all are tried
    ONE_READING = Fraction(1, 5)

    # What is said beside a verdict or a range.
    RULES = Fraction(1, 2)
    MISTAKES = Fraction(1, 2)
    WITH_AN_ASSUMPTION = Fraction(1, 20)  # whether one more fact would make a wrong step true
    QUOTED_VALUE = Fraction(1, 20)
    GROUNDS = Fraction(1, 5)  # what a step that the tables prove rests on
    PLAINER_EXAMPLE = Fraction(1, 2)
    COUNTEREXAMPLE = Fraction(1)
    HINTS = Fraction(1, 2)
    ONE_HINT = Fraction(1, 8)
    PICTURE = Fraction(1, 2)

    # A worked solution. Its two forms together stay within one verdict's budget.
    FULL_SOLUTION = Fraction(3, 5)
    BRIEF_SOLUTION = Fraction(3, 10)
    LAW_SEARCH = Fraction(2, 5)  # which leaves some for equations


class Turn:
    """What each of the solver's methods may spend before the next is tried, as a share of the work that is left."""

    CASE = Fraction(1, 2)  # of a choice; a hard one is taken up again after the others
    LAST_CASE = Fraction(1)
    Z3_BEFORE_DIVIDING = Fraction(1, 4)
    DIVIDED_CASES = Fraction(1, 2)
    PLAINER_POINT = Fraction(1, 4)
    PRUNING = Fraction(1, 3)
    PRUNING_ONE = Fraction(1, 8)
    COVERING_BEFORE_DIVIDING = Fraction(1, 8)
    SMALL_PROJECTION = Fraction(1, 3)
    COVERING = Fraction(1, 5)
    PROJECTION = Fraction(1, 2)
    CONNECTEDNESS = Fraction(1, 8)
    FILLING_A_GAP = Fraction(1, 8)
    FORMULA_IN_AN_INDEX = Fraction(1, 3)  # of `min{n : …}`, before each n is tried
    FIRST_INDICES = Fraction(1, 50)  # tried one by one, before a formula is looked for


class Price:
    """The work in one of each thing: about its nanoseconds, with those of the uncounted code around it."""

    STEP = 5_000  # a turn of a loop that has no price of its own
    WORD = 20  # added to an operation for each machine word of a long number

    # Terms and facts
    VALUE = 10_000  # of one node of a term
    FACT = 50_000  # sorted into tables and claims
    SPACE = 100_000  # the unknowns of a piece, set up
    CONSTRAINT = 20_000  # in that
    ENCODING = 20_000  # of a node or a comparison, as polynomials
    QUOTIENT = 10_000  # a product of two
    NEW_CELL = 3_000  # of a joint distribution that has no table
    CELL = 200  # the same, read for one variable
    VARIABLE = 10_000  # of a sample distribution
    FILLED_ENTRY = 20_000  # of its tables

    # SymPy's expressions, by the node. Its cache makes these the roughest.
    OPERAND = 10_000  # of an arithmetic operation
    PLOTTED_NODE = 20_000  # at one point of a curve
    ESTIMATED_NODE = 30_000  # in digits
    BALL_STEP = 3_000  # at one point of an integral, or in one term of a sum
    REWRITTEN_NODE = 200_000  # expanded, cancelled or factored

    # Integrals and series
    CASE = 300_000  # one run of a rule on a region or a cell
    SIGN_OF_EXPRESSION = 100_000
    INEQUALITY = 10_000  # in one round of Fourier-Motzkin
    SUBSTITUTION = 100_000
    PRODUCT_OF_TERMS = 25_000
    FACTORED_NODE = 20_000
    EVALUATED_NODE = 8_000  # in one term of a sum that is written out
    DERIVATIVE = 1_000_000
    ANTIDERIVATIVE = 1_000_000
    PARTIAL_FRACTIONS = 500_000  # for each degree, times the square of the number of symbols
    LEADING_TERM = 50_000

    # Tables
    QUERY = 40_000
    MECHANISM = 15_000  # in a query
    ROW = 2_000  # of a result, or a combination in a sweep
    ARRAY_ROW = 200  # a combination in a sweep on arrays
    PLANNED_PAIR = 200  # of variables that meet in a table
    BUCKET = 15_000
    PRODUCT = 50  # of two cells
    TUNED_TABLE = 100_000  # pruned and planned, in a large elimination
    THOUSAND_OF_EFFORT = 5  # of that elimination's tree

    # Polynomials
    POLYNOMIAL = 3_000  # one operation, whatever its size
    TERM = 300  # read once
    TERM_SCAN = 800  # read factor by factor
    TERM_PRODUCT = 500
    TERM_FACTOR = 250  # added to that for each unknown in the two
    SIGN = 5_000  # a condition, simplified or made a row
    ROOT_EXPRESSION = 30_000  # times the square of the degree

    # Linear programs
    LINEAR_PROGRAM = 100_000
    ARRAY_OPERATION = 20_000  # one, whatever its size
    ENTRY = 30  # in that, as a Python integer
    MACHINE_ENTRY = 1  # or as a machine's

    # Other solvers
    SYMPY_RING = 100_000  # one factorization, resultant or the like, set up
    SYMPY_CALL = 800  # in that
    SYMPY_TURN = 100  # of a loop in such a call
    Z3_CONTEXT = 5_000_000
    Z3_CALL = 1_000_000
    Z3_CHARACTER = 100  # of a problem, read in
    Z3_SQUARE_DIGIT = 500  # times the square of the digits in its longest number, which its steps do not count
    Z3_STEP = 400  # a unit of its `rlimit`
    Z3_BLOW_UP = 300_000_000  # added for a run with no answer, since one in five has spent a second or two on that
    Z3_BLOW_UP_STEP = 500  # but no more than this for each step

    # Laws and proofs
    MARGINAL = 20_000
    GRAPH_NODE = 3_000  # searched or placed
    CUBE = 4_000  # a pair of them, met
    TRUTH_ROW = 10_000
    REWRITE = 60_000  # by one law, looked at
    MOVE = 300_000  # planned, in a worked solution


# A value has no budget, but its methods need turns. The first round is as long as the default `--timeout`, which then
# seldom has time for a second; each round is four times the last, so that at most a third more is spent on repeats.
_FIRST_ROUND = 60 * UNIT
_ROUND_GROWTH = 4
_MOST_WORK = 10**9 * UNIT  # thirty years; it stands for an endless `--solver-time`
_BETWEEN_LOOKS = 200_000  # work; reading the clock costs as much as the cheapest things that are counted
_LONGEST_ALARM = 10**8  # seconds; a longer timer overflows on some systems
_SNOOZE = 0.001  # seconds, in which a `with` has long been entered or left


class Undecided(Exception):
    """A budget of work or size ran out. This is never evidence either way."""


class Timeout(BaseException):
    """The statement's time is up. It is no `Exception`, so that nothing between here and `limits.applied` drops it."""


class _Exhausted(BaseException):
    """On its way to the budget that ran out, past any inner handler of `Undecided`."""


class _Allowance:
    """A budget of `limit` work. The budget around it pays for that work too, unless the limit is endless."""

    __slots__ = ("_outer", "_token", "deadline", "limit", "next_look", "solver_time", "spent")

    def __init__(self, limit: float, solver_time: float, deadline: float) -> None:
        self.limit, self.spent = limit, 0
        self.next_look: float = 0  # up to here, `spend` need look at neither the limit nor the clock
        self.solver_time, self.deadline = solver_time, deadline

    def __enter__(self) -> None:
        self._outer, self._token = _current.get(), _current.set(self)

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        _current.reset(self._token)
        if self.limit == math.inf:
            return
        # What was refused was not done, so the outer budget does not pay for it.
        self.spent = min(self.spent, int(self.limit))
        self._outer.spent += self.spent
        if isinstance(error, _Exhausted) and self._outer.spent < self._outer.limit:
            raise _RanOut("the solver's budget ran out; --solver-time raises it") from None
        if isinstance(error, LimitError):
            raise Undecided(error.full_message) from None


class _RanOut(Undecided):
    """More work might have decided it, which is not so of a limit on size."""


_OUTSIDE = _Allowance(math.inf, math.inf, math.inf)
_current = ContextVar("allowance", default=_OUTSIDE)
_is_scratch = ContextVar("is_scratch", default=False)


def spend(work: int) -> None:
    """Count work that is about to be done, and stop here if the budget or the statement's time does not cover it."""
    allowance = _current.get()
    allowance.spent += work
    if allowance.spent > allowance.next_look:
        check_timeout()
        if allowance.spent > allowance.limit:
            raise _Exhausted
        allowance.next_look = min(allowance.spent + _BETWEEN_LOOKS, allowance.limit)


def check_timeout() -> None:
    """Stop here if the statement's time is up. Nothing is counted."""
    if time.monotonic() > _current.get().deadline:
        raise Timeout


def seconds_left() -> float:
    """Until the timeout. This is for a library that needs a timer of its own; nothing may be chosen by it."""
    return _current.get().deadline - time.monotonic()


def spent() -> int:
    """The work counted so far in the innermost budget."""
    return _current.get().spent


def left() -> int:
    """The work that the innermost budget still allows."""
    allowance = _current.get()
    return _MOST_WORK if allowance.limit == math.inf else int(allowance.limit) - allowance.spent


def _up_to(work: float) -> _Allowance:
    outer = _current.get()
    return _Allowance(work if work == math.inf else min(work, left()), outer.solver_time, outer.deadline)


def allow(share: Fraction) -> AbstractContextManager[None]:
    """Work that raises `Undecided` once it has had this `Share`, or when it meets a limit on size."""
    units = min(max(_current.get().solver_time, 0), _MOST_WORK // UNIT)
    return _up_to(int(Fraction(units) * share * UNIT))


@contextmanager
def attempt(turn: Fraction) -> Iterator[None]:
    """Work that is dropped once it has had this `Turn`, or when it meets a limit on size."""
    with suppress(Undecided), _up_to(int(left() * turn)):
        yield


def uncounted() -> AbstractContextManager[None]:
    """Work that no budget around it pays for. Budgets opened inside it are whole."""
    return nullcontext() if _is_scratch.get() else _up_to(math.inf)


@contextmanager
def scratch() -> Iterator[None]:
    """Work whose results are all thrown away, so that none of it is `uncounted`."""
    token = _is_scratch.set(True)
    try:
        yield
    finally:
        _is_scratch.reset(token)


def in_rounds(solve: Callable[[], T]) -> T:
    """What `solve` returns within the budget in force. With none, it gets ever larger ones until the timeout."""
    if _current.get().limit != math.inf:
        with _up_to(left()):
            return solve()
    work = _FIRST_ROUND
    while True:
        with suppress(_RanOut), _up_to(work):
            return solve()
        work *= _ROUND_GROWTH


def is_in_a_statement() -> bool:
    """Whether a `statement` is open around this call."""
    return _current.get() is not _OUTSIDE


def statement(solver_time: float, timeout: float) -> AbstractContextManager[None]:
    """One statement: it raises `Timeout` after `timeout` seconds, and its shares are of `solver_time` units."""
    return _Allowance(math.inf, solver_time, time.monotonic() + timeout)


def with_solver_time(solver_time: float) -> AbstractContextManager[None]:
    """A part of a statement whose shares are of `solver_time` units. It has the statement's deadline."""
    return statement(solver_time, seconds_left())


def _must_go_on(frame: FrameType) -> bool:
    """Whether an exception here would skip the handlers of a `with`'s generator, or leave a roll-back half done."""
    caller: FrameType | None = frame
    while caller and caller.f_code.co_name != "roll_back":
        caller = caller.f_back
    return caller is not None or frame.f_globals.get("__name__") in ("contextlib", __name__)


@contextmanager
def alarm(seconds: float) -> Iterator[None]:
    """Raise `Timeout` after `seconds`, even inside a library, where a signal timer is free to do so.

    Elsewhere this does nothing, and only our own loops look at the clock.
    """
    usable = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if not usable or not 0 < seconds < _LONGEST_ALARM or signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return

    is_set, has_rung = True, False

    def ring(_signal: int, frame: FrameType | None) -> None:
        nonlocal has_rung
        if not is_set:  # it came as the timer was being cleared; a snooze now would end the process
            return
        if frame and _must_go_on(frame):
            signal.setitimer(signal.ITIMER_REAL, _SNOOZE)
        else:
            has_rung = True
            raise Timeout

    before = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    except Exception:
        if has_rung:  # a library in C, such as gmpy2, may put an error of its own in the place of `Timeout`
            raise Timeout from None
        raise
    finally:
        is_set = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
