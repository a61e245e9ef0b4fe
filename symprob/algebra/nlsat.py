"""Z3, asked in SMT-LIB text. Importing this module imports Z3."""

import itertools
from typing import Any

import z3
from gmpy2 import mpq

from symprob.algebra import reals
from symprob.algebra.conditions import All, Condition, Sign
from symprob.algebra.contexts import z3_lock
from symprob.algebra.polynomial import Polynomial
from symprob.algebra.problems import unknowns_of
from symprob.algebra.reals import Real, RealPoint
from symprob.algebra.z3_runs import check
from symprob.budget import Undecided

_FIRST_EFFORT = 100_000
_MOST_EFFORT = 2**32 - 1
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


def solve(condition: Condition, turns: int | None = None) -> RealPoint | None:
    """A point, or None if there is none. The strategies get `turns` in all, or as many as the budget allows."""
    names = _names(condition)
    declared = "".join(f"(declare-const {name} Real)" for name in names.values())
    script = f"{declared}(assert {_text(condition, names)})"
    with z3_lock:
        return _search(script, names, turns)


def _search(script: str, names: dict[int, str], turns: int | None) -> RealPoint | None:
    for turn in itertools.islice(itertools.count(), turns):
        lap, place = divmod(turn, len(_STRATEGIES))
        answer, solver = check(script, *_STRATEGIES[place], min(_FIRST_EFFORT * 5**lap, _MOST_EFFORT))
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
    with z3_lock:
        answer = check(script, "nlqsat", {}, _MOST_EFFORT)[0]
    if answer == z3.unknown:
        raise Undecided("the solver found no answer")
    return bool(answer == z3.unsat)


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
