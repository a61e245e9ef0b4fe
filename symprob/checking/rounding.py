"""The rounding rule: a decimal may stand for a value in the line before, and then the step must hold exactly.

A tolerance would let most slips in the last digit through.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations, islice, product

from symprob.checking.decimals import Meanings, Options, decimals_in, rounded, written
from symprob.checking.numbers import Numbers
from symprob.checking.ranges import reaching
from symprob.checking.steps import Step
from symprob.exact.arithmetic import NoValue, Number, absolute, order
from symprob.inference.network import Unsettled
from symprob.inference.quantities import Evaluator
from symprob.model.operations import apply
from symprob.model.terms import Const, Op, Over, Term, free_symbols, walk, with_children
from symprob.solving.distribution import Distribution

_MOST_EARLIER = 32


def restored(line: Term, meanings: Meanings) -> Term:
    if id(line) in meanings:
        return Const(meanings[id(line)][1])
    return with_children(line, lambda part: restored(part, meanings)) if meanings else line


def _choices(options: Options) -> Iterator[Meanings]:
    """No decimal restored, then all of them, then the fewest first."""
    keys = [key for key in options if options[key]]
    for size in dict.fromkeys([0, len(keys), *range(1, len(keys))]):
        for chosen in combinations(keys, size):
            yield from (dict(zip(chosen, picks, strict=True)) for picks in product(*(options[key] for key in chosen)))


def _options(line: Term, values: Sequence[Number]) -> Options:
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
    numbers: Numbers, step: Step, earlier: Sequence[Meanings], evaluator: Evaluator, is_first_and_about: bool
) -> Iterator[Rounding]:
    """Ways to read the step's decimals, with each way in which it holds among them.

    `earlier` is what those on its left stood for. The evaluator has the facts, or one distribution that they allow.
    """
    options: Options = {}
    for meanings in earlier:
        for key, meaning in meanings.items():
            if meaning not in options.setdefault(key, []):
                options[key].append(meaning)
    options |= _options(step.left, numbers.parts(step.right)) if is_first_and_about else {}
    mixed = [each for each in islice(_choices(options), _MOST_EARLIER) if each and each not in earlier]
    for before in [{}, *filter(None, earlier), *mixed]:
        yield from _from(numbers, step, before, evaluator)


def _from(numbers: Numbers, step: Step, before: Meanings, evaluator: Evaluator) -> Iterator[Rounding]:
    @cache
    def value_of(term: Term) -> Number | None:
        with suppress(NoValue, Unsettled):
            return None if free_symbols(term) else evaluator.value(term, {})
        return None

    left = restored(step.left, before)
    has_sums = any(isinstance(part, Over) for part in walk(step.right))  # ranges cannot see a decimal under one
    is_an_equation = type(step) is Step and step.link == "=" and not has_sums
    wanted = value_of(left) if is_an_equation else None
    for options in _widening_options(numbers, step.between(left, step.right), evaluator):
        afters = reaching(step.right, options, wanted, value_of)
        tried = (Rounding(step.between(left, restored(step.right, after)), before, after) for after in afters)
        is_found = False
        for each in tried:
            if (each.before or each.after) and _may_hold(each.step, evaluator):
                is_found = True
                yield each
        if is_found and not isinstance(evaluator.knowledge, Distribution):
            return


def _may_hold(step: Step, evaluator: Evaluator) -> bool:
    try:
        return step.read(evaluator).holds
    except NoValue:
        return isinstance(evaluator.knowledge, Distribution)  # it may be defined in another
    except Unsettled:
        return True


def _widening_options(numbers: Numbers, step: Step, evaluator: Evaluator) -> Iterator[Options]:
    """What the decimals on the right may stand for: the likeliest values alone, then more, then all."""
    if not any(decimals_in(step.right)):
        yield {}
    elif written(_unsigned(step.right)):  # 2/3 <= 0.66 is false
        sizes = [numbers.fixed(step.left), _left_side(step, evaluator)] if step.link == "=" else []
        yield _options(step.right, [absolute(size) for size in sizes if size is not None][:1])
    else:
        likely = list(dict.fromkeys([*numbers.parts(step.left, regrouped=False), *numbers.given]))
        options = _options(step.right, likely)
        inexact = {key: its for key, its in options.items() if its and its[0][0].value not in likely}
        yield {
            key: [(decimal, value) for decimal, value in its if decimal.rounds(value)] for key, its in inexact.items()
        }
        yield options
        yield _options(step.right, list(dict.fromkeys([*likely, *numbers.parts(step.left)])))


def _left_side(step: Step, evaluator: Evaluator) -> Number | None:
    """In one distribution. Whether it is the same in all is then a step to decide."""
    with suppress(NoValue, Unsettled):
        return step.read(evaluator).left if type(step) is Step else None
    return None


def _unsigned(line: Term) -> Term:
    return _unsigned(line.operands[0]) if isinstance(line, Op) and line.operator == "neg" else line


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
