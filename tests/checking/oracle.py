"""Brute force over every outcome, with nothing from symprob.

An event is `("is", name, value)`, or `not`, `and` or `or` with its parts. A quantity is `("P", events, conditions)`,
`("number", text)`, `("sum", body)` over the values `w` of W, or an arithmetic operator with two operands.
"""

import math
import operator
from fractions import Fraction
from itertools import product

VALUES = {"A": (True, False), "B": (True, False), "C": (True, False), "W": (1, 2, 3)}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def text(node):
    match node:
        case ("is", "W", value):
            return f"W = {value}"
        case ("is", name, value):
            return name if value else f"not {name}"
        case ("not", inner):
            return f"not ({text(inner)})"
        case ("P", events, given):
            return "P(" + " | ".join(", ".join(map(text, side)) for side in (events, given) if side) + ")"
        case ("number", written):
            return f"({written})" if "/" in written else written
        case ("sum", body):
            return f"(sum_w {text(body)})"
    return "(" + f" {node[0]} ".join(map(text, node[1:])) + ")"


def happens(event, outcome, w):
    match event:
        case ("is", name, value):
            return outcome[name] == (w if value == "w" else value)
        case ("not", inner):
            return not happens(inner, outcome, w)
    return (all if event[0] == "and" else any)(happens(part, outcome, w) for part in event[1:])


def mass(events, joint, w):
    return sum(weight for outcome, weight in joint if all(happens(event, outcome, w) for event in events))


def value(node, joint, w=None):
    """Raises `ZeroDivisionError` where it is undefined."""
    match node:
        case ("P", events, given):
            return Fraction(mass(events + given, joint, w), mass(given, joint, w))
        case ("number", written):
            return Fraction(written)
        case ("sum", body):
            return sum(value(body, joint, each) for each in VALUES["W"])
    return ARITHMETIC[node[0]](value(node[1], joint, w), value(node[2], joint, w))


def random_tables(parents, chance, size):
    """A row of positive integer weights for each node, under each combination of its parents."""
    return {
        (name, key): {each: chance.randint(1, size) for each in VALUES[name]}
        for name, its in parents.items()
        for key in product(*(VALUES[parent] for parent in its))
    }


def joint_of(parents, tables):
    outcomes = [dict(zip(VALUES, values, strict=True)) for values in product(*VALUES.values())]

    def entry(name, outcome):
        row = tables[name, tuple(outcome[parent] for parent in parents[name])]
        return Fraction(row[outcome[name]], sum(row.values()))

    weights = [math.prod(entry(name, outcome) for name in parents) for outcome in outcomes]
    scale = math.lcm(*(weight.denominator for weight in weights))
    return [(outcome, int(weight * scale)) for outcome, weight in zip(outcomes, weights, strict=True)]


def may_stand_for(written, number):
    unit, face = Fraction(1, 10 ** len(written.partition(".")[2])), Fraction(written)
    return face - unit / 2 <= abs(number) < face + unit


def parts(node):
    yield node
    if node[0] in ARITHMETIC:
        yield from (part for operand in node[1:] for part in parts(operand))


def readings(node, meanings, joint):
    """Each value that the line can have, with its decimals at face value or standing for one of the meanings."""
    if node[0] == "number" and "." in node[1]:
        return {Fraction(node[1]), *(abs(each) for each in meanings if may_stand_for(node[1], each))}
    if node[0] not in ARITHMETIC:
        return {value(node, joint)}
    pairs = product(*(readings(operand, meanings, joint) for operand in node[1:]))
    return {ARITHMETIC[node[0]](a, b) for a, b in pairs if b or node[0] != "/"}


def verdict(left, right, joints):
    """`proved`, `rounded` or `wrong`. Sides that differ as polynomials almost never agree at large random weights."""
    if all(value(left, joint) == value(right, joint) for joint in joints):
        return "proved"
    meanings = [value(part, joints[0]) for part in parts(left)]
    is_rounded = all(value(left, joint) in readings(right, meanings, joint) for joint in joints)
    return "rounded" if is_rounded else "wrong"
