"""The rounding rule: a decimal may stand for a value in the line before, and then the step must hold exactly.

A tolerance would let most slips in the last digit through.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, islice, product

from symprob import limits
from symprob.checking.decimals import Written, decimals_in, rounded, written
from symprob.checking.numbers import Numbers
from symprob.checking.steps import Step
from symprob.exact.arithmetic import NoValue, Number, order
from symprob.model.operations import apply
from symprob.model.terms import Const, Op, Term, walk, with_children

_MOST_READINGS = 3_000
_MOST_KEPT = 4
_MOST_EARLIER = 32

Meanings = dict[int, tuple[Written, Number]]  # what some of a line's decimals stand for, by the identity of each


def restored(line: Term, meanings: Meanings) -> Term:
    if id(line) in meanings:
        return Const(meanings[id(line)][1])
    return with_children(line, lambda part: restored(part, meanings)) if meanings else line


def _choices(options: dict[int, list[tuple[Written, Number]]]) -> Iterator[Meanings]:
    """No decimal restored, then all of them, then the fewest first."""
    keys = [key for key in options if options[key]]
    for size in dict.fromkeys([0, len(keys), *range(1, len(keys))]):
        for chosen in combinations(keys, size):
            yield from (dict(zip(chosen, picks, strict=True)) for picks in product(*(options[key] for key in chosen)))


def _options(line: Term, values: Sequence[Number]) -> dict[int, list[tuple[Written, Number]]]:
    return {
        id(term): [(decimal, value) for value in values if order(value, decimal.value) and decimal.may_stand_for(value)]
        for term, decimal in decimals_in(line)
    }


@dataclass(frozen=True)
class Rounding:
    step: Step  # with its decimals restored
    before: Meanings
    after: Meanings


def readings(
    numbers: Numbers, step: Step, earlier: Sequence[Meanings], holds: Callable[[Step], bool], is_first_and_about: bool
) -> list[Rounding]:
    """Ways to read the step's decimals so that it holds. `earlier` is what those on its left stood for."""
    options: dict[int, list[tuple[Written, Number]]] = {}
    for meanings in earlier:
        for key, meaning in meanings.items():
            options.setdefault(key, []).extend([meaning] * (meaning not in options.get(key, ())))
    options |= _options(step.left, numbers.parts(step.right)) if is_first_and_about else {}
    found = (each for before in islice(_choices(options), _MOST_EARLIER) for each in _from(numbers, step, before))
    return list(islice((each for each in islice(found, _MOST_READINGS) if holds(each.step)), _MOST_KEPT))


def _from(numbers: Numbers, step: Step, before: Meanings) -> Iterator[Rounding]:
    left = restored(step.left, before)
    may_round = any(decimals_in(step.right)) and not (step.link != "=" and written(step.right))  # 2/3 <= 0.66 is false
    values = list(dict.fromkeys([*numbers.parts(left), *numbers.given()])) if may_round else []
    for after in _choices(_options(step.right, values)):
        limits.check_time()
        if before or after:
            yield Rounding(step.between(left, restored(step.right, after)), before, after)


def is_early_rounding(numbers: Numbers, step: Step) -> bool:
    """Whether rounding the line before to 2, 3 or 4 digits on the way gives the number on the right."""
    line, final = numbers.filled(step.left), written(step.right)
    if final is None or numbers.plain(line) is None:
        return False
    parts = list(islice(walk(line), 40))
    leaves = [part for part in parts if isinstance(part, Const)]
    places: list[Sequence[Term]] = [
        parts,
        leaves,
        [part for part in parts if isinstance(part, Op)],
        *([part] for part in parts),
    ]
    for digits, significant, where in product((2, 3, 4), (False, True), places):
        try:
            value = _rounding_at(line, set(map(id, where)), digits, significant)
        except NoValue:
            continue
        if final.rounds(value):
            return True
    return False


def _rounding_at(term: Term, places: set[int], digits: int, significant: bool) -> Number:
    parts = (_rounding_at(part, places, digits, significant) for part in term.operands) if isinstance(term, Op) else ()
    value = apply(term.operator, *parts) if isinstance(term, Op) else term.value if isinstance(term, Const) else 0
    is_inexact = isinstance(value, Fraction) and value.denominator > 1
    return rounded(Fraction(value), digits, significant) if is_inexact and id(term) in places else value
