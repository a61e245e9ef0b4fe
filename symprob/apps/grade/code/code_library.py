"""The functions of R and Python that are plain arithmetic, or that only arrange and write values."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from string import Formatter

from symprob.apps.grade.code import figures, printing
from symprob.apps.grade.code.code_distributions import R_DISTRIBUTIONS, SCIPY_DISTRIBUTIONS
from symprob.apps.grade.code.code_values import (
    MOST_ITEMS,
    CodeItems,
    CodeTable,
    CodeText,
    CodeValue,
    Flavour,
    OwnFunction,
    UnknownValue,
    number_in,
    plain_text,
    string,
    without_levels,
)
from symprob.apps.grade.code.figures import CodeNumber, NotWorkedOut, Storage, combined, exact_integer, whole_figure
from symprob.apps.grade.code.invocation import Builtin, Invocation
from symprob.apps.grade.code.r_tables import TABLE_FUNCTIONS
from symprob.apps.grade.code.vectors import Dialect
from symprob.maths.numbers import Scalar, is_rational

_ZERO, _ONE, _TWO = (whole_figure(value, Storage.INTEGER) for value in range(3))
_LARGEST_DENOMINATOR = 2000  # of a fraction that `MASS::fractions` is sure to find


def _float(number: CodeNumber) -> CodeNumber:
    return figures.stored_as(number, Storage.FLOAT)


def _exact(number: CodeNumber) -> CodeNumber:
    """A whole number as an integer that does not overflow."""
    exact_integer(number)
    return replace(number, value=int(number.value), storage=Storage.INTEGER)


def _mapped(parameters: str, function: Callable[..., CodeValue]) -> Builtin:
    return lambda call: call.dialect.each_number(function, *call.bound(parameters))


def _single(parameters: str, function: Callable[..., CodeValue]) -> Builtin:
    return lambda call: call.dialect.each_number(function, *map(number_in, call.bound(parameters)))


# Arithmetic


def _floor(x: CodeNumber, storage: Storage) -> CodeNumber:
    return whole_figure(figures.floored(x), storage, [x])


def _ceiling(x: CodeNumber, storage: Storage) -> CodeNumber:
    return whole_figure(-figures.floored(figures.negated(x)), storage, [x])


def _truncated(x: CodeNumber) -> CodeNumber:
    return (_floor if figures.ordered(x, _ZERO) >= 0 else _ceiling)(x, Storage.INTEGER)


def _permutations(n: CodeNumber, k: CodeNumber) -> CodeNumber:
    return combined("/", figures.as_meant(figures.factorial(n)), figures.factorial(combined("-", n, k)))


def _perm(n: CodeNumber, k: CodeNumber) -> CodeNumber:
    return _exact(_permutations(n, k))


def _ufunc(sign: str, *operands: CodeNumber) -> CodeNumber:
    if any(x.storage == Storage.TRUTH for x in operands):
        raise NotWorkedOut
    return combined(sign, *(figures.stored_as(x, max(x.storage, Storage.FIXED)) for x in operands))


def _floating(function: Callable[..., CodeNumber]) -> Callable[..., CodeNumber]:
    """A count as a library gives it in a float, which is exact while it is small."""

    def count(*operands: CodeNumber) -> CodeNumber:
        found = function(*operands)
        return _float(found) if found.value < 10**12 else figures.from_library(found)

    return count


def _special(parameters: str, function: Callable[..., CodeNumber], is_exact_if_small: bool = False) -> Builtin:
    def count(call: Invocation) -> CodeValue:
        *operands, exact = call.bound(parameters + " exact")
        if call.is_set(exact):
            return call.dialect.each_number(function, *operands)
        if is_exact_if_small:
            return call.dialect.each_number(_floating(function), *operands)
        return call.dialect.each_number(lambda *row: figures.from_library(function(*row)), *operands)

    return count


def _round(call: Invocation, parameters: str = "x digits") -> CodeValue:
    value, digits = call.bound(parameters)
    places = 0 if digits is None else call.dialect.integer(digits)
    found = call.dialect.each(lambda x: printing.rounded(x, places, is_half_even=places == 0), value)
    if isinstance(found, CodeItems) and isinstance(value, CodeItems) and value.flavour == "array":
        is_whole = all(isinstance(x, CodeNumber) and x.storage == Storage.FIXED for x in value.items)
        return replace(found, identity=value.identity) if is_whole else found  # which NumPy may not copy
    return found


def _python_round(call: Invocation) -> CodeValue:
    value, digits = call.bound("number ndigits")
    places = 0 if digits is None else call.dialect.integer(digits)
    # NumPy's floats, which look like Python's, are scaled before they are rounded. That is exact if the tie is.
    found = printing.rounded(value, places, is_half_even=0 <= places <= 8)
    return _exact(found) if digits is None and isinstance(found, CodeNumber) else found


def _signif(call: Invocation) -> CodeValue:
    value, digits = call.bound("x digits")
    count = 6 if digits is None else call.dialect.integer(digits)
    return call.dialect.each(lambda x: printing.to_significant(x, count), value)


def _total(call: Invocation, sign: str, is_numpy: bool = False) -> CodeValue:
    entries = call.entries()
    if call.dialect.is_r and sign == "*":
        entries = list(map(_float, entries))
    if is_numpy or call.dialect.is_r:
        entries = [figures.stored_as(x, max(x.storage, Storage.FIXED)) for x in entries]
    return call.dialect.total(sign, entries)


def _mean(call: Invocation) -> CodeValue:
    if not call.dialect.is_r:
        return _average(call.dialect, call.entries())
    value, trim, _ = call.bound("x trim na.rm")
    if trim is not None:
        raise NotWorkedOut
    return _average(call.dialect, call.dialect.numbers(call.dialect.vector(value)))


def _average(dialect: Dialect, entries: Sequence[CodeNumber]) -> CodeNumber:
    return combined("/", dialect.total("+", entries), whole_figure(len(entries), Storage.INTEGER))


def _spread(call: Invocation, is_root: bool, lost: int | None = None) -> CodeValue:
    """The variance or its root, over the count less `lost`. NumPy takes that as `ddof`, which is 0 if left out."""
    (value,), named = call.split("na.rm" if call.dialect.is_r else "ddof")
    lost = call.dialect.integer(named.get("ddof", _ZERO)) if lost is None else lost
    entries = call.dialect.numbers(_plain(call, value))
    if len(entries) <= lost:
        raise NotWorkedOut
    mean = _average(call.dialect, entries)
    call.dialect.spend(4 * sum(mean.cost + entry.cost for entry in entries))
    squares = [combined("**", combined("-", entry, mean), _TWO) for entry in entries]
    variance = combined("/", call.dialect.total("+", squares), whole_figure(len(entries) - lost, Storage.INTEGER))
    return figures.from_library(figures.function_at("sqrt", variance) if is_root else variance)


def _statistic(function: Builtin) -> Builtin:
    """Python's `statistics` gives its result the type of the data, which cuts it if that is an integer of NumPy."""

    def checked(call: Invocation) -> CodeValue:
        if any(entry.storage == Storage.FIXED for entry in call.entries()):
            raise NotWorkedOut
        return function(call)

    return checked


def _plain(call: Invocation, value: CodeValue) -> CodeValue:
    """A sequence without names, for a function that does something else with them, or with a list of R."""
    if isinstance(value, CodeItems) and (value.keys or (call.dialect.is_r and value.flavour != "vector")):
        raise NotWorkedOut
    return value


def _sorted(call: Invocation, value: CodeValue, is_falling: bool = False) -> list[CodeNumber]:
    entries = call.dialect.numbers(_plain(call, value))
    return [entries[at] for at in call.dialect.order(entries, is_falling)]


def _sort(call: Invocation) -> CodeValue:
    value, is_falling = call.bound("x decreasing" if call.dialect.is_r else "iterable reverse")
    entries = _sorted(call, value, call.is_set(is_falling))
    return call.dialect.collected(entries) if call.dialect.is_r else CodeItems("list", tuple(entries))


def _median(call: Invocation) -> CodeValue:
    (value,), _ = call.split("na.rm")
    entries = _sorted(call, value)
    middle = entries[(len(entries) - 1) // 2 : len(entries) // 2 + 1]
    return replace(_average(call.dialect, middle), inputs=frozenset[Scalar]().union(*(x.inputs for x in entries)))


def _differences(call: Invocation) -> CodeValue:
    entries = call.dialect.numbers(_plain(call, *call.bound("x")))
    return call.dialect.binary("-", call.dialect.collected(entries[1:]), call.dialect.collected(entries[:-1]))


def _weighted_mean(call: Invocation, parameters: str) -> CodeValue:
    values, *axis, weights = call.bound(parameters)
    entries, shares = call.dialect.numbers(values), call.dialect.numbers(weights)
    if axis not in ([], [None]) or len(entries) != len(shares):
        raise NotWorkedOut
    products = call.dialect.numbers(call.dialect.each_number(partial(combined, "*"), values, weights))
    return combined("/", call.dialect.total("+", products), call.dialect.total("+", shares))


def _dot(call: Invocation) -> CodeValue:
    a, b = (call.dialect.numbers(value) for value in call.bound("a b"))
    if len(a) != len(b):
        raise NotWorkedOut
    products = call.dialect.binary("*", call.dialect.collected(a), call.dialect.collected(b))
    return call.dialect.total("+", call.dialect.numbers(products))


def _running(call: Invocation, sign: str) -> CodeValue:
    (value,) = call.bound("x")
    totals: list[CodeNumber] = []
    for entry in call.dialect.numbers(value):
        totals.append(call.dialect.total(sign, [*totals[-1:], entry]))
    return call.dialect.collected(totals, value.keys if isinstance(value, CodeItems) else ())


def _extreme(call: Invocation, side: int, takes_several: bool = True) -> CodeValue:
    values, _ = call.split("na.rm")
    is_spread = takes_several and len(values) > 1 and not call.dialect.is_r
    best, *others = list(map(number_in, values)) if is_spread else call.entries()
    inputs = best.inputs.union(*(other.inputs for other in others))
    for other in others:
        call.dialect.spend(other.cost)
        best = other if figures.ordered(other, best) == side else best
    storage = max(best.storage, Storage.FIXED) if call.dialect.is_r else best.storage
    return replace(best, inputs=inputs, storage=storage)


def _quantified(call: Invocation, test: Callable[[list[bool]], bool]) -> CodeValue:
    return figures.truth_value(test([call.dialect.holds(entry) for entry in call.entries()]), call.entries())


def _are_close(call: Invocation, is_truth_if_not: bool = True) -> CodeValue:
    a, b = map(number_in, call.bound("a b"))
    if a.value == b.value and (a.error + b.error) * 10**10 <= abs(a.value):
        return figures.truth_value(True, [a, b])
    gap = figures.function_at("abs", combined("-", a, b))
    margin = combined("+", figures.function_at("abs", b), _ONE)
    if not is_truth_if_not or figures.ordered(combined("*", gap, whole_figure(10**4, Storage.INTEGER)), margin) < 0:
        raise NotWorkedOut
    return figures.truth_value(False, [a, b])


def _fraction(call: Invocation) -> CodeValue:
    top, bottom = call.bound("numerator denominator")
    if isinstance(top, CodeText) and bottom is None:
        above, _, below = plain_text(top).strip().partition("/")
        top = figures.typed_number(above, Storage.FRACTION)
        bottom = figures.typed_number(below, Storage.INTEGER) if below else None
    top = number_in(top)
    if bottom is None:  # of a float, it is the float's own binary fraction, which is ours to within the error
        return replace(top, storage=Storage.FRACTION) if not top.error else UnknownValue(ties=(top,))
    if Storage.FLOAT in (top.storage, number_in(bottom).storage):
        raise NotWorkedOut
    return combined("/", figures.as_meant(top), number_in(bottom))


def _simple_fraction(x: CodeNumber, largest: int = _LARGEST_DENOMINATOR) -> CodeNumber:
    """The number, where a search among fractions with denominators up to `largest` ends at it."""
    if not is_rational(x.value) or x.value.denominator > largest or x.error * 4 * largest**2 > 1:
        raise NotWorkedOut
    return figures.as_meant(x)


def _fractions(x: CodeNumber) -> CodeNumber:
    rest = Fraction(_simple_fraction(x).value)
    for _ in range(9):  # it stops after ten terms of the continued fraction
        if not (rest := rest % 1):
            return _simple_fraction(x)
        rest = 1 / rest
    raise NotWorkedOut


def _limit_denominator(call: Invocation) -> CodeValue:
    value, largest = call.bound("self max_denominator")
    value = value.ties[0] if isinstance(value, UnknownValue) and len(value.ties) == 1 else value
    return _simple_fraction(number_in(value), 10**6 if largest is None else call.dialect.integer(largest))


# Collections


def _c(call: Invocation) -> CodeValue:
    items: list[CodeValue] = []
    keys: list[CodeValue] = []
    for name, argument in call.arguments:
        value = call.dialect.vector(argument) if isinstance(argument, CodeTable) else argument
        is_tie = isinstance(value, UnknownValue) and value.ties
        entries = (value,) if is_tie else call.dialect.items(value)
        own = value.keys if isinstance(value, CodeItems) else ()
        if (name and (own or len(entries) != 1)) or (isinstance(value, CodeItems) and value.flavour != "vector"):
            raise NotWorkedOut
        items += without_levels(entries)
        keys += own or [string(name)] * len(entries)
    return call.dialect.combined(items, tuple(keys) if any(map(plain_text, keys)) else ()) if items else None


def _r_list(call: Invocation) -> CodeValue:
    keys = tuple(string(name) for name, _ in call.arguments)
    return CodeItems("list", tuple(value for _, value in call.arguments), keys if any(map(plain_text, keys)) else ())


def _progression(dialect: Dialect, first: CodeNumber, step: CodeNumber, count: int) -> list[CodeNumber]:
    turns = dialect.counting(range(count), Storage.INTEGER, [])
    dialect.spend(3 * count * (first.cost + step.cost))
    values = [combined("+", first, combined("*", turn, step)) if turn.value else first for turn in turns]
    return [whole_figure(exact_integer(x), x.storage, [x]) if not x.error and x.value % 1 == 0 else x for x in values]


def _seq(call: Invocation) -> CodeValue:
    first, last, step, length = call.bound("from to by length.out")
    if length is not None:
        count, first = call.dialect.integer(length), number_in(first)
        if (last is None) == (step is None):
            raise NotWorkedOut
        if step is None:
            step = combined("/", combined("-", number_in(last), first), whole_figure(count - 1, Storage.INTEGER))
        return call.dialect.collected(_progression(call.dialect, first, number_in(step), count))
    first, last = number_in(first), number_in(last)
    if step is None:
        return call.dialect.collected(call.dialect.span(first, last))
    turns = combined("/", combined("-", last, first), number_in(step))
    if turns.value < 0:
        raise NotWorkedOut
    count = math.floor(turns.value) if turns.value % 1 == 0 else figures.floored(turns)  # R allows for the error
    return call.dialect.collected(_progression(call.dialect, first, number_in(step), count + 1))


def _rep(call: Invocation) -> CodeValue:
    value, times, length, repeats = call.bound("x times length.out each")
    if length is not None:
        raise NotWorkedOut
    items, each = call.dialect.items(value), call.dialect.integer(repeats or _ONE)
    counts = [exact_integer(count) for count in call.dialect.numbers(times or _ONE)]
    if min([each, *counts]) < 0 or max(sum(counts), 1) * each * len(items) > 4 * MOST_ITEMS:
        raise NotWorkedOut
    if isinstance(value, CodeItems) and (value.keys or value.flavour != "vector"):
        raise NotWorkedOut
    spread = [item for item in items for _ in range(each)]
    if len(counts) == 1:
        return call.dialect.collected(spread * counts[0])
    return call.dialect.collected([item for item, count in zip(spread, counts, strict=True) for _ in range(count)])


def _ifelse(call: Invocation) -> CodeValue:
    test, yes, no = call.bound("test yes no")
    tests, choices = call.dialect.items(test), (call.dialect.items(no), call.dialect.items(yes))
    picked = (choices[call.dialect.holds(entry)] for entry in tests)
    items = [choice[at % len(choice)] for at, choice in enumerate(picked)]
    return call.dialect.combined(without_levels(items), test.keys if isinstance(test, CodeItems) else ())


def _sapply(call: Invocation, is_list: bool = False) -> CodeValue:
    values, function = call.bound("X FUN")
    if not isinstance(function, OwnFunction) or (isinstance(values, CodeItems) and values.keys):
        raise NotWorkedOut
    results = [call.call(function, [("", entry)]) for entry in call.dialect.numbers(values)]
    if is_list:
        return CodeItems("list", tuple(results))
    return call.dialect.combined([number_in(result) for result in results])


def _length(call: Invocation) -> CodeValue:
    (value,) = call.bound("x")
    if isinstance(value, CodeTable) and value.kind != "matrix":
        return whole_figure(len(value.columns), Storage.FIXED)
    storage = Storage.FIXED if call.dialect.is_r else Storage.INTEGER
    return whole_figure(len(call.dialect.members(call.dialect.flat(value))), storage)


def _up_to(call: Invocation, last: CodeValue) -> CodeValue:
    return call.dialect.collected(call.dialect.counting(range(1, call.dialect.integer(last) + 1), Storage.FIXED, []))


def _which(call: Invocation) -> CodeValue:
    tests = call.dialect.numbers(_plain(call, *call.bound("x")))
    if any(test.storage != Storage.TRUTH for test in tests):
        raise NotWorkedOut
    return call.dialect.collected([whole_figure(at, Storage.FIXED) for at, test in enumerate(tests, 1) if test.value])


def _unique(call: Invocation) -> CodeValue:
    return call.dialect.collected(call.dialect.distinct(call.dialect.items(_plain(call, *call.bound("x")))))


def _r_sets(call: Invocation, sign: str) -> CodeValue:
    a, b = (without_levels(call.dialect.items(_plain(call, value))) for value in call.bound("x y"))
    return call.dialect.combined(call.dialect.set_operation(sign, a, b))


def _set(call: Invocation) -> CodeValue:
    return CodeItems("set", call.dialect.distinct(call.dialect.members(*call.bound("x"))) if call.arguments else ())


def _set_method(call: Invocation, sign: str) -> CodeValue:
    owner, other = call.bound("self other")
    if not isinstance(owner, CodeItems) or owner.flavour != "set":
        raise NotWorkedOut
    return CodeItems("set", call.dialect.set_operation(sign, owner.items, call.dialect.members(other)))


def _as_numeric(call: Invocation) -> CodeValue:
    (value,) = call.bound("x")
    if not (isinstance(value, CodeTable) and value.kind != "matrix" and value.height > 1):
        value = call.dialect.flat(value)
    return call.dialect.collected(list(map(_float, call.dialect.numbers(value))))


def _unlist(call: Invocation) -> CodeValue:
    """The entries of a list or a table. Their names, which R makes up, are left out."""
    (value,), _ = call.split("use.names")
    if isinstance(value, CodeTable) and value.kind == "matrix":
        return value
    parts = call.dialect.items(call.dialect.flat(value))
    items = [item for part in parts for item in call.dialect.items(call.dialect.vector(part))]
    return call.dialect.combined(without_levels(items))


def _filled(call: Invocation, entry: CodeNumber) -> CodeValue:
    count = call.dialect.integer(*call.bound("shape"))
    if not 0 < count <= MOST_ITEMS:
        raise NotWorkedOut
    return call.dialect.collected([_float(entry)] * count)


def _as_array(call: Invocation, value: CodeValue) -> CodeValue:
    """An array is not copied."""
    return value if call.dialect.is_elementwise(value) else call.dialect.collected(call.dialect.numbers(value))


def _repeat(call: Invocation) -> CodeValue:
    values, repeats = call.bound("a repeats")
    entries = call.dialect.numbers(_plain(call, values)) if isinstance(values, CodeItems) else [number_in(values)]
    counts = call.dialect.items(repeats) if isinstance(repeats, CodeItems) else (repeats,) * len(entries)
    times = list(map(call.dialect.integer, counts))
    if min(times) < 0 or sum(times) > MOST_ITEMS:
        raise NotWorkedOut
    return call.dialect.collected([x for x, count in zip(entries, times, strict=True) for _ in range(count)])


def _range(call: Invocation, is_array: bool = False) -> CodeValue:
    ends, _ = call.split()
    values = range(*map(call.dialect.integer, ends)) if 1 <= len(ends) <= 3 else None
    if values is None:
        raise NotWorkedOut
    entries = call.dialect.counting(values, Storage.INTEGER, list(map(number_in, ends)))
    return call.dialect.collected(entries) if is_array else CodeItems("range", tuple(entries))


def _converted(call: Invocation, flavour: Flavour) -> CodeValue:
    return CodeItems(flavour, call.dialect.items(call.bound("x")[0]) if call.arguments else ())


def _tuples(rows: Sequence[Sequence[CodeValue]]) -> CodeValue:
    listed = tuple(CodeItems("tuple", tuple(row)) for row in rows)
    if len(listed) > MOST_ITEMS:
        raise NotWorkedOut
    return CodeItems("iterator", listed)


def _product(call: Invocation) -> CodeValue:
    pools, named = call.split("repeat")
    repeat = call.dialect.integer(named.get("repeat", _ONE))
    listed = [call.dialect.items(pool) for pool in pools]
    if repeat > 12 or (count := math.prod(map(len, listed)) ** repeat) > MOST_ITEMS:
        raise NotWorkedOut
    call.dialect.spend(int(count) * len(listed))
    return _tuples(list(itertools.product(*listed, repeat=repeat)))


def _selections(call: Invocation, is_ordered: bool) -> CodeValue:
    pool, size = call.bound("iterable r")
    items = call.dialect.items(pool)
    count = len(items) if size is None and is_ordered else call.dialect.integer(size)
    if (total := (math.perm if is_ordered else math.comb)(len(items), count)) > MOST_ITEMS:
        raise NotWorkedOut
    call.dialect.spend(total * (1 + count // 10))
    return _tuples(list(itertools.permutations(items, count) if is_ordered else itertools.combinations(items, count)))


def _enumerate(call: Invocation) -> CodeValue:
    values, start = call.bound("iterable start")
    pairs = enumerate(call.dialect.items(values), 0 if start is None else call.dialect.integer(start))
    return _tuples([(whole_figure(at, Storage.INTEGER), item) for at, item in pairs])


def _view(call: Invocation, part: str) -> CodeValue:
    (owner,) = call.bound("self")
    if not isinstance(owner, CodeItems) or owner.flavour != "dict":
        raise NotWorkedOut
    if part == "items":
        return _tuples(list(zip(owner.keys, owner.items, strict=True)))
    return CodeItems("iterator", owner.keys if part == "keys" else owner.items)


def _get(call: Invocation) -> CodeValue:
    owner, key, default = call.bound("self key default")
    if not isinstance(owner, CodeItems) or owner.flavour != "dict":
        raise NotWorkedOut
    place = call.dialect.place_of(key, owner.keys)
    return default if place is None else owner.items[place]


def _count(call: Invocation) -> CodeValue:
    owner, wanted = call.bound("self value")
    if not isinstance(owner, CodeItems) or owner.flavour not in ("list", "tuple"):
        raise NotWorkedOut
    return whole_figure(sum(call.dialect.is_same(item, wanted) for item in owner.items), Storage.INTEGER)


def _of_array(function: Builtin) -> Builtin:
    def method(call: Invocation) -> CodeValue:
        if not call.dialect.is_elementwise(call.arguments[0][1]):
            raise NotWorkedOut
        return function(call)

    return method


def _round_method(call: Invocation) -> CodeValue:
    """Of an array, or of one of NumPy's numbers, which look like Python's."""
    owner = call.arguments[0][1]
    if not (call.dialect.is_elementwise(owner) or number_in(owner).storage in (Storage.FIXED, Storage.FLOAT)):
        raise NotWorkedOut
    return _round(call, "a decimals")


# Text


def _paste(call: Invocation, between: str) -> CodeValue:
    values, named = call.split("sep collapse")
    between = plain_text(named["sep"]) if "sep" in named else between
    lines = call.dialect.each(lambda *row: printing.joined_texts(map(printing.as_text, row), between), *values)
    texts = [printing.as_text(line) for line in (lines.items if isinstance(lines, CodeItems) else [lines])]
    if named.get("collapse") is None:
        return call.dialect.collected(texts)
    return printing.joined_texts(texts, plain_text(named["collapse"]))


def _r_format(call: Invocation) -> CodeValue:
    (value,), named = call.split("digits nsmall scientific big.mark")
    digits = call.dialect.integer(named["digits"]) if "digits" in named else None

    def written(x: CodeValue) -> CodeValue:
        if isinstance(x, CodeNumber) and x.storage == Storage.TRUTH:
            return printing.as_text(x)
        if digits is None or not isinstance(x, CodeNumber):
            return printing.as_text(x if digits is None else printing.to_significant(x, digits), printing.R_DIGITS)
        if "nsmall" in named or isinstance(value, CodeItems):  # these may add digits
            return printing.as_text(x, digits)
        return printing.as_text(printing.rounded(x, max(digits - 1 - figures.leading_place(x.value), 0)))

    return call.dialect.each(written, value)


def _percent(call: Invocation) -> CodeValue:
    value, accuracy = call.bound("x accuracy")
    unit = _ONE if accuracy is None else number_in(accuracy)
    places = -figures.leading_place(unit.value)
    if unit.value != Fraction(10) ** -places or (accuracy is None and isinstance(value, CodeItems)):
        raise NotWorkedOut

    def written(x: CodeValue) -> CodeText:
        return printing.joined_texts(
            [printing.as_text(printing.rounded(printing.times_hundred(x), places)), string("%")]
        )

    return call.dialect.each(written, value)


def _str_format(call: Invocation) -> CodeValue:
    template, *values = (value for name, value in call.arguments if not name)
    fields = {str(at): value for at, value in enumerate(values)} | {name: x for name, x in call.arguments if name}
    parts, turn = [], itertools.count()
    for words, field, form, conversion in Formatter().parse(plain_text(template)):
        parts.append(string(words))
        if field is not None:
            if conversion and form:
                raise NotWorkedOut
            parts.append(printing.formatted(fields[field or str(next(turn))], form or ""))
    return printing.joined_texts(parts)


def _format(call: Invocation) -> CodeValue:
    value, form = call.bound("value form")
    return printing.formatted(value, "" if form is None else plain_text(form))


def _markup(call: Invocation) -> CodeValue:
    return printing.as_text(call.bound("data")[0])


_ANALYTIC = {name: _mapped("x", partial(figures.function_at, name)) for name in ("sqrt", "exp", "log", "abs")}

R_FUNCTIONS: dict[str, Builtin] = {
    **_ANALYTIC,
    "round": _round,
    "signif": _signif,
    "floor": _mapped("x", partial(_floor, storage=Storage.FLOAT)),
    "ceiling": _mapped("x", partial(_ceiling, storage=Storage.FLOAT)),
    "as.numeric": _as_numeric,
    "as.double": _as_numeric,
    "as.vector": lambda call: call.dialect.collected(call.dialect.items(call.dialect.vector(*call.bound("x")))),
    "unname": lambda call: call.dialect.collected(call.dialect.numbers(*call.bound("obj"))),
    "unlist": _unlist,
    "choose": _mapped("n k", _floating(figures.choose)),
    "factorial": _mapped("x", _floating(figures.factorial)),
    "sum": partial(_total, sign="+"),
    "prod": partial(_total, sign="*"),
    "mean": _mean,
    "var": partial(_spread, is_root=False, lost=1),
    "sd": partial(_spread, is_root=True, lost=1),
    "median": _median,
    "diff": _differences,
    "sort": _sort,
    "rev": lambda call: call.dialect.collected(call.dialect.items(_plain(call, *call.bound("x")))[::-1]),
    "unique": _unique,
    "which": _which,
    **{name: partial(_r_sets, sign=sign) for name, sign in (("union", "|"), ("intersect", "&"), ("setdiff", "-"))},
    "seq_len": lambda call: _up_to(call, *call.bound("length.out")),
    "seq_along": lambda call: _up_to(call, _length(call)),
    "lapply": partial(_sapply, is_list=True),
    "weighted.mean": partial(_weighted_mean, parameters="x w"),
    "cumsum": partial(_running, sign="+"),
    "cumprod": partial(_running, sign="*"),
    "min": partial(_extreme, side=-1),
    "max": partial(_extreme, side=1),
    "all": partial(_quantified, test=all),
    "any": partial(_quantified, test=any),
    "all.equal": partial(_are_close, is_truth_if_not=False),
    "isTRUE": _single("x", lambda x: figures.truth_value(x.storage == Storage.TRUTH and x.value == 1, [x])),
    "ifelse": _ifelse,
    **R_DISTRIBUTIONS,
    **TABLE_FUNCTIONS,
    "c": _c,
    "list": _r_list,
    "seq": _seq,
    "rep": _rep,
    "numeric": lambda call: _rep(replace(call, arguments=[("", _float(_ZERO)), ("", call.bound("length")[0])])),
    "sapply": _sapply,
    "length": _length,
    "fractions": _mapped("x", _fractions),
    "paste": partial(_paste, between=" "),
    "paste0": partial(_paste, between=""),
    "sprintf": lambda call: call.dialect.each(lambda form, *row: printing.filled(form, row), *call.split()[0]),
    "format": _r_format,
    "percent": _percent,
}


_NUMPY: dict[str, Builtin] = {
    "sum": partial(_total, sign="+", is_numpy=True),
    "prod": partial(_total, sign="*", is_numpy=True),
    "mean": _mean,
    "cumsum": partial(_running, sign="+"),
    "cumprod": partial(_running, sign="*"),
    "min": partial(_extreme, side=-1, takes_several=False),
    "max": partial(_extreme, side=1, takes_several=False),
    "dot": _dot,
    "var": partial(_spread, is_root=False),
    "std": partial(_spread, is_root=True),
    "round": partial(_round, parameters="a decimals"),
}
_UFUNCS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "**"}

PYTHON_FUNCTIONS: dict[str, Builtin] = {
    "builtins.abs": _ANALYTIC["abs"],
    "builtins.round": _python_round,
    "builtins.sum": partial(_total, sign="+"),
    "builtins.min": partial(_extreme, side=-1),
    "builtins.max": partial(_extreme, side=1),
    "builtins.all": partial(_quantified, test=all),
    "builtins.any": partial(_quantified, test=any),
    "builtins.pow": _single("base exp", partial(combined, "**")),
    "builtins.float": _single("x", _float),
    "builtins.int": _single("x", _truncated),
    "builtins.sorted": _sort,
    "builtins.set": _set,
    "builtins.len": _length,
    "builtins.range": _range,
    "builtins.list": partial(_converted, flavour="list"),
    "builtins.tuple": partial(_converted, flavour="tuple"),
    "builtins.zip": lambda call: _tuples(list(zip(*map(call.dialect.items, call.split()[0]), strict=False))),
    "builtins.enumerate": _enumerate,
    "builtins.str": _markup,
    "builtins.format": _format,
    **{f"math.{name}": _single("x", partial(figures.function_at, name)) for name in ("sqrt", "exp", "log")},
    "math.pow": _single("x y", lambda x, y: combined("**", _float(x), _float(y))),
    "math.floor": _single("x", partial(_floor, storage=Storage.INTEGER)),
    "math.ceil": _single("x", partial(_ceiling, storage=Storage.INTEGER)),
    "math.comb": _single("n k", figures.choose),
    "math.perm": _single("n k", _perm),
    "math.factorial": _single("n", figures.factorial),
    "math.prod": partial(_total, sign="*"),
    "math.isclose": _are_close,
    "statistics.mean": _statistic(_mean),
    "statistics.variance": _statistic(partial(_spread, is_root=False, lost=1)),
    "statistics.stdev": _statistic(partial(_spread, is_root=True, lost=1)),
    "statistics.pvariance": _statistic(partial(_spread, is_root=False, lost=0)),
    "statistics.pstdev": _statistic(partial(_spread, is_root=True, lost=0)),
    "fractions.Fraction": _fraction,
    "itertools.product": _product,
    "itertools.combinations": partial(_selections, is_ordered=False),
    "itertools.permutations": partial(_selections, is_ordered=True),
    **{f"numpy.{name}": function for name, function in (_NUMPY | _ANALYTIC).items()},
    **{f"numpy.{name}": _mapped("x1 x2", partial(_ufunc, sign)) for name, sign in _UFUNCS.items()},
    "numpy.around": _NUMPY["round"],
    "numpy.array": lambda call: call.dialect.collected(call.entries()),
    "numpy.asarray": lambda call: _as_array(call, *call.bound("a")),
    "numpy.zeros": partial(_filled, entry=_ZERO),
    "numpy.ones": partial(_filled, entry=_ONE),
    "numpy.repeat": _repeat,
    "numpy.median": _median,
    "numpy.diff": _differences,
    "numpy.square": _mapped("x", lambda x: _ufunc("**", x, _TWO)),
    "numpy.arange": partial(_range, is_array=True),
    "numpy.average": partial(_weighted_mean, parameters="a axis weights"),
    "numpy.isclose": _are_close,
    "numpy.math.factorial": _single("n", figures.factorial),
    "scipy.special.comb": _special("N k", figures.choose),
    "scipy.special.perm": _special("N k", _perm),
    "scipy.special.factorial": _special("n", figures.factorial, is_exact_if_small=True),
    "scipy.special.binom": _mapped("n k", lambda n, k: figures.from_library(figures.choose(n, k))),
    **SCIPY_DISTRIBUTIONS,
    **{f"IPython.display.{name}": _markup for name in ("Markdown", "Latex", "Math")},
}

PYTHON_METHODS: dict[str, Builtin] = {
    **{name: _of_array(function) for name, function in _NUMPY.items()},
    "round": _round_method,
    "tolist": _of_array(partial(_converted, flavour="list")),
    **{part: partial(_view, part=part) for part in ("keys", "values", "items")},
    **{x: partial(_set_method, sign=sign) for x, sign in (("union", "|"), ("intersection", "&"), ("difference", "-"))},
    "get": _get,
    "count": _count,
    "format": _str_format,
    "limit_denominator": _limit_denominator,
}
