"""The rules of rounding by brute force, on chains given as trees. Nothing here comes from symprob.

A line is a `Number`, a `Quantity`, or a tuple of an operator and its operands. A root is only ever a whole line.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import total_ordering
from itertools import combinations, product


@dataclass(frozen=True, eq=False)
class Number:
    """`meant` is what the writer had in mind. The oracle never looks at it."""

    text: str
    meant: object = None

    @property
    def value(self):
        return Fraction(self.text.rstrip("%")) / (100 if "%" in self.text else 1)

    @property
    def places(self):
        return len(self.text.rstrip("%").partition(".")[2]) + (2 if "%" in self.text else 0)

    @property
    def digits(self):
        return len(self.text.rstrip("%").replace(".", "").lstrip("0"))

    @property
    def spelling(self):
        return self.value, self.places


@dataclass(frozen=True)
class Quantity:
    """A name, or a fraction or a count, which is exact."""

    text: str
    value: object
    is_a_name: bool = True


@total_ordering
@dataclass(frozen=True, eq=False)
class Root:
    square: Fraction

    def _squares(self, other):
        return self.square, other.square if isinstance(other, Root) else other * abs(other)

    def __eq__(self, other):
        return not isinstance(other, tuple) and len(set(self._squares(other))) == 1

    def __lt__(self, other):
        mine, its = self._squares(other)
        return mine < its

    def __hash__(self):
        return hash(self.square)

    def __abs__(self):
        return self


@dataclass
class Facts:
    values: list  # the numbers in them
    decimals: set  # the spellings of those that are decimals
    results: list = field(default_factory=list)  # of accepted chains: the quantity and the number's spelling


def nodes(line):
    yield line
    for operand in line[1:] if isinstance(line, tuple) else ():
        yield from nodes(operand)


def numbers_in(line):
    return list(dict.fromkeys(node for node in nodes(line) if isinstance(node, Number)))


def names_in(line):
    return {node for node in nodes(line) if isinstance(node, Quantity) and node.is_a_name}


def span(line, meanings):
    """The least and the greatest value of the line. A meaning is a pair of those too."""
    if not isinstance(line, tuple):
        return meanings.get(line) or (line.value, line.value)
    operator, *spans = line[0], *(span(operand, meanings) for operand in line[1:])
    low, high = spans[0]
    if operator == "sqrt":
        if high < 0:
            raise ArithmeticError
        return Root(max(low, 0)), Root(high)
    for a, b in spans[1:]:
        if operator == "/" and a <= 0 <= b:
            raise ArithmeticError
        corners = [_OPERATIONS[operator](x, y) for x in {low, high} for y in {a, b}]
        low, high = min(corners), max(corners)
    return low, high


_OPERATIONS = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: Fraction(a) / b,
    "^": lambda a, b: a ** int(b),
}


def value(line, meanings=None):
    return span(line, meanings or {})[0]


def parts(line):
    """Each piece of the line, and each choice of the terms of a sum or the factors of a product."""
    for node in nodes(line):
        yield node
        if isinstance(node, tuple) and node[0] in "+*":
            yield from ((node[0], *some) for size in range(2, len(node) - 1) for some in combinations(node[1:], size))


def is_near(number, size):
    """Rule 1."""
    unit = Fraction(1, 10**number.places)
    is_truncated = number.digits >= 2 and number.value <= size < number.value + unit
    return is_truncated or number.value - unit / 2 <= size <= number.value + unit / 2


def is_within(percent, number, exact):
    shares = Fraction(100 - percent, 100), Fraction(100 + percent, 100)
    ends = [Root(exact.square * share**2) if isinstance(exact, Root) else exact * share for share in shares]
    return min(ends) <= number <= max(ends)


def has_form(number, size, link, is_alone, is_last):
    """Rules 2, 3 and 4."""
    if number.digits < 2 and number.places < 2 and not (is_alone and is_last):
        return False
    if number.value == 0:
        return link == "≈" and size < Fraction(5, 1000)
    if number.places == 0:
        is_nearest = number.value - Fraction(1, 2) <= size <= number.value + Fraction(1, 2)
        return is_alone and is_nearest and is_within(2, number.value, size) and (link == "≈" or number.digits >= 3)
    return True


def held(before, link, after, facts):
    """Rule 5: the spellings that stand for nothing else."""
    if link == "≈":
        return set()
    if not names_in(before) and not names_in(after):
        return {number.spelling for number in numbers_in(before) if number.places}
    return facts.decimals if names_in(before) - names_in(after) else set()


def uses(line, readings):
    """The line with each of its rounded numbers as written or as what it stood for, and what it then comes to."""
    found = {frozenset(): value(line)}
    for meanings, total in readings:
        known = [each for each in meanings.items() if each[1][0] == each[1][1]]
        for some in (some for size in range(1, len(known) + 1) for some in combinations(known, size)):
            found[frozenset(some)] = value(line, dict(some))
        yield meanings, total
    yield from ((dict(some), total) for some, total in found.items())


def step_readings(before, readings, link, after, is_last, facts):
    """Every way to read `after` so that it equals some reading of `before`, with the value that they share."""
    found, fixed, numbers = {}, held(before, link, after, facts), numbers_in(after)
    stated = [*facts.values, *(1 - each for each in facts.values)]
    for meanings, total in uses(before, readings):
        spans = (span(part, meanings) for part in parts(before))
        at_hand = {abs(total), *(abs(low) for low, high in spans if low == high), *map(abs, stated)}
        choices = []
        for number in numbers:
            its = {(number.value, number.value), *(v for n, v in meanings.items() if n.spelling == number.spelling)}
            if number.spelling not in fixed:
                sizes = [
                    size for size in at_hand if is_near(number, size) and (number is after or type(size) is not Root)
                ]
                sizes += [each.value for each, spelling in facts.results if spelling == number.spelling]
                its |= {(size, size) for size in sizes if has_form(number, size, link, number is after, is_last)}
                if number.digits >= 3 and number.places:
                    half = Fraction(1, 2 * 10**number.places)
                    its.add((number.value - half, number.value + half))
            choices.append(its)
        for choice in product(*choices):
            reading = {n: v for n, v in zip(numbers, choice, strict=True) if v != (n.value, n.value)}
            try:
                low, high = span(after, reading)
            except ArithmeticError:
                continue
            if low <= total <= high:
                found[frozenset(reading.items()), total] = reading, total
    return list(found.values())


def verdict(lines, links, facts):
    """`correct`, `rounded` or `wrong`. The results of a rounded chain are added to the facts, by rule 6."""
    readings, is_exact, exact = [], True, value(lines[0])
    for at, link in enumerate(links, 1):
        readings = step_readings(lines[at - 1], readings, link, lines[at], at == len(links), facts)
        is_exact &= value(lines[at - 1]) == value(lines[at])
        if not readings:
            return "wrong"
    if is_exact:
        return "correct"
    if has_strayed(lines[-1], exact, links[-1]):
        return "wrong"
    results = (line for line in lines if isinstance(line, Number) and not has_strayed(line, exact, "≈"))
    facts.results += [(lines[0], number.spelling) for number in results]
    return "rounded"


def has_strayed(result, exact, link):
    """Rule 7."""
    if names_in(result) or is_within(5, value(result), exact):
        return False
    return not (isinstance(result, Number) and is_near(result, exact) and has_form(result, exact, link, True, True))


def floor(number, scale):
    """The whole part of the number times the scale."""
    return math.isqrt(math.floor(number.square * scale**2)) if isinstance(number, Root) else math.floor(number * scale)
