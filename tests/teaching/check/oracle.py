"""Brute force over every outcome, with nothing from symprob.

A part of an outcome is `("is", name, value)`, `("var", name)`, `("int", n)`, or an operator with its parts. A value
such as `"w"` is a symbol, which stands for each value of W. A quantity is `("P", events, conditions)`, a moment in the
same form, `("number", text)`, `("symbol", name)`, `("sum", symbol, body)`, or an operator with two operands.
"""

import math
import operator
from fractions import Fraction
from functools import lru_cache
from itertools import product

VALUES = {"A": (True, False), "B": (True, False), "C": (True, False), "W": (1, 2, 3)}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
LINKS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Impossible(ZeroDivisionError):
    """A condition has probability 0. A factor of 0 beside it makes the product 0."""


class Joint:
    """`weigh` gives each outcome its chance."""

    def __init__(self, values, weigh):
        self.values, self.shape = values, tuple(values.items())
        chances = [weigh(outcome) for outcome in outcomes(self.shape)]
        scale = math.lcm(*(chance.denominator for chance in chances))
        self.weights = [int(chance * scale) for chance in chances]

    def total(self, parts, at):
        """The weighted sum of their product."""
        return sum(self.weights[cell] * size for cell, size in _sizes(self.shape, parts, tuple(at.items())))

    def settings(self, symbols):
        return (dict(zip(symbols, row, strict=True)) for row in product(*(self.values[s.upper()] for s in symbols)))


@lru_cache(maxsize=100)
def outcomes(shape):
    return [dict(zip(dict(shape), row, strict=True)) for row in product(*dict(shape).values())]


@lru_cache(maxsize=20_000)
def _sizes(shape, parts, at):
    sizes = (math.prod(size_of(part, outcome, dict(at)) for part in parts) for outcome in outcomes(shape))
    return [(cell, size) for cell, size in enumerate(sizes) if size]


def text(node):
    match node:
        case ("is", name, bool(value)):
            return name if value else f"not {name}"
        case ("is", name, value):
            return f"{name} = {value}"
        case ("var" | "int" | "symbol", name):
            return str(name)
        case ("not", inner):
            return f"not ({text(inner)})"
        case ("count", *events):
            return f"count({', '.join(map(text, events))})"
        case ("P" | "E" | "Var" | "Cov" as kind, parts, given):
            inside = " | ".join(", ".join(map(text, side)) for side in (parts, given) if side)
            return f"E[{inside}]" if kind == "E" else f"{kind}({inside})"
        case ("number", written):
            return f"({written})" if "/" in written else written
        case ("sum", symbol, body):
            return f"(sum_{symbol} {text(body)})"
        case ("logs", *signed):
            return "".join(f" {sign} log({text(each)})" for sign, each in signed).removeprefix(" +").strip()
    return "(" + f" {node[0]} ".join(map(text, node[1:])) + ")"


def size_of(part, outcome, at):
    match part:
        case ("is", name, value):
            return outcome[name] == at.get(value, value)
        case ("var", name):
            return outcome[name]
        case ("int", number):
            return number
    ways = {"not": operator.not_, "and": min, "or": max, "count": lambda *sizes: sum(sizes)} | ARITHMETIC | LINKS
    return ways[part[0]](*(size_of(each, outcome, at) for each in part[1:]))


def value(node, joint, at=None):
    """Raises `ZeroDivisionError` where it is undefined. Of a sum of logs, it gives what that is the log of."""
    at = at or {}
    match node:
        case ("P" | "E", parts, given):
            if not (below := joint.total(given, at)):
                raise Impossible
            return Fraction(joint.total(parts + given, at), below)
        case ("Var" | "Cov", parts, given):
            both, a, b = (
                value(("E", each, given), joint, at) for each in ((*parts, *parts)[:2], parts[:1], parts[-1:])
            )
            return both - a * b
        case ("number", written):
            return Fraction(written)
        case ("symbol", name):
            return Fraction(at[name])
        case ("sum", symbol, body):
            return sum(_all([(body, at | each) for each in joint.settings([symbol])], joint))
        case ("logs", *signed):
            if min(numbers := [_strictly(each, joint, at) for _, each in signed]) <= 0:
                raise ZeroDivisionError
            return math.prod(n if sign == "+" else 1 / n for (sign, _), n in zip(signed, numbers, strict=True))
        case ("/", top, bottom):
            return 1 / _strictly(bottom, joint, at) * value(top, joint, at)
    return ARITHMETIC[node[0]](*_all([(each, at) for each in node[1:]], joint, may_vanish=node[0] == "*"))


def _strictly(node, joint, at):
    try:
        return value(node, joint, at)
    except Impossible:
        raise ZeroDivisionError from None


def _all(operands, joint, may_vanish=False):
    found = []
    for node, at in operands:
        try:
            found.append(value(node, joint, at))
        except Impossible:
            found.append(None)
    if None in found and not (may_vanish and 0 in found):
        raise Impossible
    return [each or Fraction(0) for each in found]


def random_tables(parents, chance, size, values=VALUES, least=1):
    """A row of integer weights for each node, under each combination of its parents."""

    def row(name):
        weights = {each: chance.randint(least, size) for each in values[name]}
        return weights if any(weights.values()) else row(name)

    return {(name, key): row(name) for name, its in parents.items() for key in product(*map(values.get, its))}


def joint_of(parents, tables, values=VALUES):
    def entry(name, outcome):
        row = tables[name, tuple(outcome[parent] for parent in parents[name])]
        return Fraction(row[outcome[name]], sum(row.values()))

    return Joint(values, lambda outcome: math.prod(entry(name, outcome) for name in parents))


def verdict(left, right, joints):
    """`proved` or `wrong`. Sides that differ as polynomials almost never agree at large random weights."""
    return "proved" if all(value(left, joint) == value(right, joint) for joint in joints) else "wrong"
