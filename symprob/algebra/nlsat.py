"""Z3, asked in SMT-LIB text. Importing this module imports Z3."""

import itertools
import threading
from typing import Any

import z3
from gmpy2 import mpq

from symprob import budget
from symprob.algebra import reals
from symprob.algebra.conditions import All, Condition, Sign
from symprob.algebra.contexts import spare_contexts
from symprob.algebra.polynomial import Polynomial
from symprob.algebra.problems import unknowns_of
from symprob.algebra.reals import Real, Values
from symprob.budget import Price, Undecided

_FIRST_EFFORT = 100_000
_MOST_EFFORT = 2**32 - 1
_STEPS = "rlimit count"
_GLANCE = 0.02  # seconds between looks at the clock
_GRACE_SECONDS = 0.25  # for Z3 to stop; inside one long multiplication it cannot, and is left to finish
_LONGEST_TIMER = 10**6  # seconds, whose milliseconds fit Z3's 32 bits
# The order of the unknowns decides between an instant and an age, so several orders take turns.
_STRATEGIES: list[tuple[str, dict[str, Any]]] = [
    ("qfnra-nlsat", {}),
    ("qfnra-nlsat", {"reorder": False}),
    ("qfnra-nlsat", {"shuffle_vars": True, "seed": 1}),
]


def _number(number: Any) -> str:
    text = f"(/ {abs(number.numerator)}.0 {number.denominator}.0)"
    return f"(- {text})" if number < 0 else text


def _text(condition: Condition, names: dict[int, str]) -> str:
    if not isinstance(condition, Sign):
        start = "and true" if isinstance(condition, All) else "or false"
        return f"({start} {' '.join(_text(part, names) for part in condition.parts)})"
    condition.polynomial.spend_on_terms()
    terms = (
        f"(* 1.0 {_number(coefficient)} {' '.join(names[u] for u, power in monomial for _ in range(power))})"
        for monomial, coefficient in sorted(condition.polynomial.terms.items())
    )
    return f"({condition.link.replace('!=', 'distinct')} (+ 0.0 {' '.join(terms)}) 0.0)"


def _names(condition: Condition) -> dict[int, str]:
    return {unknown: f"x{place}" for place, unknown in enumerate(sorted(unknowns_of(condition)))}


def solve(condition: Condition, turns: int | None = None) -> Values | None:
    """A point, or None if there is none. The strategies get `turns` in all, or as many as the budget allows."""
    names = _names(condition)
    declared = "".join(f"(declare-const {name} Real)" for name in names.values())
    script = f"{declared}(assert {_text(condition, names)})"
    for turn in itertools.islice(itertools.count(), turns):
        lap, place = divmod(turn, len(_STRATEGIES))
        answer, solver = _check(script, *_STRATEGIES[place], min(_FIRST_EFFORT * 5**lap, _MOST_EFFORT))
        if answer == z3.unsat:
            return None
        if answer == z3.sat:
            model = solver.model()
            return {u: _real(model.eval(z3.Real(name, solver.ctx), model_completion=True)) for u, name in names.items()}
    raise Undecided("the solver found no answer")


def always_solvable(condition: Condition, unknown: int, where: Condition) -> bool:
    """Whether `condition` has a solution for each value of `unknown` at which `where` holds."""
    names = _names(All((condition, where)))
    bound = " ".join(f"({name} Real)" for each, name in names.items() if each != unknown)
    script = (
        f"(declare-const {names[unknown]} Real)(assert {_text(where, names)})"
        f"(assert (forall ({bound}) (not {_text(condition, names)})))"
    )
    answer, _ = _check(script, "nlqsat", {}, _MOST_EFFORT)
    if answer == z3.unknown:
        raise Undecided("the solver found no answer")
    return bool(answer == z3.unsat)


def _check(script: str, tactic: str, options: dict[str, Any], effort: int) -> tuple[Any, Any]:
    """Z3's answer within `effort` of its steps, or as many as the budget pays for, and the solver that gave it."""
    spare = spare_contexts.get()
    budget.spend(Price.Z3_CALL + Price.Z3_CHARACTER * len(script) + (0 if spare else Price.Z3_CONTEXT))
    context = spare.pop() if spare else z3.Context()
    steps = min(effort, budget.left() // Price.Z3_STEP + 1)  # one too many, so that the budget is seen to run out
    solver = z3.With(z3.Tactic(tactic, context), **options).solver()
    milliseconds = int(1000 * min(max(budget.seconds_left(), 0), _LONGEST_TIMER)) + 2  # just after our own timeout
    solver.set(rlimit=steps, ctrl_c=False, timeout=milliseconds)
    solver.from_string(script)
    before = _steps_taken(solver)
    answer = _interruptibly(solver)
    budget.spend(Price.Z3_STEP * (steps if answer == z3.unknown else _steps_taken(solver) - before))
    if spare is not None and answer != z3.unknown:
        spare.append(context)
    return answer, solver


def _steps_taken(solver: Any) -> int:
    """In the whole life of its context."""
    statistics = solver.statistics()
    return int(statistics.get_key_value(_STEPS)) if _STEPS in statistics.keys() else 0  # noqa: SIM118 - it is no dict


def _interruptibly(solver: Any) -> Any:
    """Z3's answer. It works on a thread of its own where there can be one, so that this one hears Ctrl-C."""
    answers, reasons = [z3.unknown], list[str]()
    done = threading.Event()

    def work() -> None:
        try:
            answers[0] = solver.check()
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
    finally:
        if not done.is_set():
            solver.ctx.interrupt()
            done.wait(_GRACE_SECONDS)
    if worker.ident is not None:
        worker.join()  # or it could be the one to free the solver, while this thread uses its context
    if answers[0] == z3.unknown and any("memory" in reason for reason in reasons or [solver.reason_unknown()]):
        raise MemoryError  # an error, since another machine would have gone on
    return answers[0]


def _real(value: Any) -> Real:
    if z3.is_rational_value(value):
        return mpq(value.as_string())
    x = Polynomial.unknown(0)
    found = reals.roots(Polynomial.sum(x**power * _real(each) for power, each in enumerate(value.poly())))
    digits = 10
    while len(found) > 1:
        near, error = _real(value.approx(digits)), mpq(1, 10**digits)
        found = [each for each in found if reals.compare(near - error, each) <= 0 <= reals.compare(near + error, each)]
        digits *= 2
    return found[0]
