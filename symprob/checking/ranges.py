"""Ways to read a line's decimals that can give it a wanted value.

Ten decimals have thousands of readings. Most go unseen, since the range of values that is left misses the one wanted.
"""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

from symprob import limits
from symprob.checking.decimals import Meanings, Options
from symprob.exact.arithmetic import Number, is_rational
from symprob.model.terms import Const, Op, Term

Range = tuple[Fraction, Fraction]


class _Unbounded(Exception):
    """Nothing can be ruled out."""


def _combined(operation: Callable[[Fraction, Fraction], Fraction], parts: Sequence[Range]) -> Range:
    def both(first: Range, second: Range) -> Range:
        corners = [operation(a, b) for a in set(first) for b in set(second)]
        return min(corners), max(corners)

    return reduce(both, parts)


def _range(term: Term, open_to: Mapping[int, Sequence[Number]], value_of: Callable[[Term], Number | None]) -> Range:
    match term:
        case Op("+" | "*" as name, operands):
            parts = [_range(part, open_to, value_of) for part in operands]
            return _combined(operator.add if name == "+" else operator.mul, parts)
        case Op("neg", (inner,)):
            low, high = _range(inner, open_to, value_of)
            return -high, -low
        case Op("/", operands):
            above, below = (_range(part, open_to, value_of) for part in operands)
            if below[0] <= 0 <= below[1]:
                raise _Unbounded
            return _combined(operator.truediv, [above, below])
        case Op("^", (base, Const(int(power)) as exponent)) if 0 < power <= 100 and id(exponent) not in open_to:
            return _combined(operator.mul, [_range(base, open_to, value_of)] * power)
        case Op():
            raise _Unbounded
    values: Sequence[Any] = open_to.get(id(term)) or [term.value if isinstance(term, Const) else value_of(term)]
    if not all(map(is_rational, values)):
        raise _Unbounded
    return Fraction(min(values)), Fraction(max(values))


def reaching(
    line: Term, options: Options, wanted: Number | None, value_of: Callable[[Term], Number | None]
) -> Iterator[Meanings]:
    """Every reading that gives the line the wanted value, and maybe others. Face values come first."""
    keys = [key for key in options if options[key]]
    open_to = {key: [options[key][0][0].value, *(value for _, value in options[key])] for key in keys}
    # The decimal with the fewest digits widens the range the most, so it is settled first.
    keys.sort(key=lambda key: options[key][0][0].significant_digits)

    def is_in_reach(chosen: Mapping[int, Sequence[Number]]) -> bool:
        try:
            low, high = _range(line, {**open_to, **chosen}, value_of)
        except _Unbounded:
            return True
        return wanted is None or bool(low <= wanted <= high)

    pending: list[dict[int, list[Number]]] = [{}]
    while pending:
        limits.check_time()
        chosen = pending.pop()
        if is_rational(wanted) and not is_in_reach(chosen):
            continue
        if len(chosen) < len(keys):
            key = keys[len(chosen)]
            pending += ({**chosen, key: [value]} for value in reversed(open_to[key]))
        else:
            yield {key: (options[key][0][0], value) for key, (value,) in chosen.items() if value is not open_to[key][0]}
